/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Primaries, transfer functions and the tone curve. */
#include "render/color.h"

#include <math.h>

#define SDR_WHITE 203.0
#define HLG_PEAK 1000.0
#define PQ_PEAK 10000.0
#define HLG_GAMMA 1.2
#define BT1886_GAMMA 2.4

static CudapipeCurveArg
pure_power (float gamma)
{
  return (CudapipeCurveArg){ .gamma = gamma, .alpha = 1, .slope = 1 };
}

gboolean
cudapipe_transfer_is_hdr (GstVideoTransferFunction transfer)
{
  return transfer == GST_VIDEO_TRANSFER_SMPTE2084 || transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67;
}

/* On a display, the camera curves of the broadcast standards give way to BT.1886. */
static CudapipeCurveKind
find_curve (GstVideoTransferFunction transfer, gboolean on_display, CudapipeCurveArg *curve)
{
  switch (transfer) {
    case GST_VIDEO_TRANSFER_SMPTE2084:
      return CUDAPIPE_CURVE_PQ;
    case GST_VIDEO_TRANSFER_ARIB_STD_B67:
      return CUDAPIPE_CURVE_HLG;
    case GST_VIDEO_TRANSFER_LOG100:
      *curve = (CudapipeCurveArg){ .gamma = 2, .linear_knee = 0.01F, .coded_knee = 1e-6F };
      return CUDAPIPE_CURVE_LOG;
    case GST_VIDEO_TRANSFER_LOG316:
      *curve =
          (CudapipeCurveArg){ .gamma = 2.5F, .linear_knee = 0.0031622777F, .coded_knee = 1e-6F };
      return CUDAPIPE_CURVE_LOG;
    case GST_VIDEO_TRANSFER_GAMMA10:
      *curve = pure_power (1);
      break;
    case GST_VIDEO_TRANSFER_GAMMA18:
      *curve = pure_power (1.8F);
      break;
    case GST_VIDEO_TRANSFER_GAMMA20:
      *curve = pure_power (2);
      break;
    case GST_VIDEO_TRANSFER_GAMMA22:
      *curve = pure_power (2.2F);
      break;
    case GST_VIDEO_TRANSFER_GAMMA28:
      *curve = pure_power (2.8F);
      break;
    case GST_VIDEO_TRANSFER_ADOBERGB:
      *curve = pure_power (2.19921875F);
      break;
    case GST_VIDEO_TRANSFER_SRGB:
      *curve = (CudapipeCurveArg){ 2.4F, 1.055F, 12.92F, 0.0031308F, 0.04045F };
      break;
    case GST_VIDEO_TRANSFER_SMPTE240M:
      *curve = (CudapipeCurveArg){ 1 / 0.45F, 1.1115F, 4, 0.0228F, 0.0913F };
      break;
    case GST_VIDEO_TRANSFER_BT2020_12:
      *curve = on_display ? pure_power (2.4F)
                          : (CudapipeCurveArg){ 1 / 0.45F, 1.0993F, 4.5F, 0.0181F, 0.08145F };
      break;
    default:
      *curve = on_display ? pure_power (2.4F)
                          : (CudapipeCurveArg){ 1 / 0.45F, 1.099F, 4.5F, 0.018F, 0.081F };
  }
  return CUDAPIPE_CURVE_POWER;
}

static void
set_curves (CudapipeRecipe *recipe, CudapipeLightArg *light, GstVideoTransferFunction in,
    GstVideoTransferFunction out)
{
  gboolean on_display = recipe->light != CUDAPIPE_LIGHT_SCENE;

  recipe->curve_in = find_curve (in, on_display, &light->in);
  recipe->curve_out = find_curve (out, on_display, &light->out);
  if (!cudapipe_transfer_is_hdr (out))
    light->out.inverse_gamma = 1 / light->out.gamma;
}

static CudapipeAffine
diagonal (const double values[3])
{
  return (CudapipeAffine){ { { values[0], 0, 0 }, { 0, values[1], 0 }, { 0, 0, values[2] } } };
}

/* Linear RGB to Bradford's cone responses, scaled so that white is (1, 1, 1). Going in through one
 * set of primaries and out through another is then the chromatic adaptation. */
static CudapipeAffine
rgb_to_cones (GstVideoColorPrimaries primaries)
{
  static const CudapipeAffine bradford = { { { 0.8951, 0.2664, -0.1614 },
      { -0.7502, 1.7135, 0.0367 }, { 0.0389, -0.0685, 1.0296 } } };
  const GstVideoColorPrimariesInfo *p = gst_video_color_primaries_get_info (primaries);
  CudapipeAffine chromaticities = { { { p->Rx, p->Gx, p->Bx }, { p->Ry, p->Gy, p->By },
      { 1 - p->Rx - p->Ry, 1 - p->Gx - p->Gy, 1 - p->Bx - p->By } } };
  CudapipeAffine inverse = cudapipe_affine_invert_matrix (&chromaticities);
  /* GStreamer's table has zeros for the equal-energy white of ST 428. */
  double x = p->Wy > 0 ? p->Wx : 1 / 3.0, y = p->Wy > 0 ? p->Wy : 1 / 3.0;
  double white[3] = { x / y, 1, (1 - x - y) / y }, amounts[3], cones[3];

  cudapipe_affine_apply (&inverse, white, amounts);
  cudapipe_affine_apply (&bradford, white, cones);
  CudapipeAffine result = diagonal (amounts),
                 unit_white = diagonal ((double[]){ 1 / cones[0], 1 / cones[1], 1 / cones[2] });
  result = cudapipe_affine_then (&result, &chromaticities);
  result = cudapipe_affine_then (&result, &bradford);
  return cudapipe_affine_then (&result, &unit_white);
}

static CudapipeAffine
between_primaries (GstVideoColorPrimaries from, GstVideoColorPrimaries to)
{
  CudapipeAffine in = rgb_to_cones (from), out = rgb_to_cones (to);

  out = cudapipe_affine_invert_matrix (&out);
  return cudapipe_affine_then (&in, &out);
}

static void
set_matrix (CudapipeLightArg *light, const CudapipeRequest *request, gboolean convert, double scale)
{
  CudapipeAffine matrix = convert
      ? between_primaries (request->in.colorimetry.primaries, request->out.colorimetry.primaries)
      : diagonal ((double[]){ 1, 1, 1 });

  for (int i = 0; i < 9; i++)
    light->matrix[i / 3][i % 3] = matrix.rows[i / 3][i % 3] * scale;
}

/* The light, in cd/m², of a linear value of 1. */
static double
full_scale (GstVideoTransferFunction transfer)
{
  if (transfer == GST_VIDEO_TRANSFER_SMPTE2084)
    return PQ_PEAK;
  return transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67 ? HLG_PEAK : SDR_WHITE;
}

static double
to_pq (double light)
{
  return gst_video_transfer_function_encode (GST_VIDEO_TRANSFER_SMPTE2084, light / PQ_PEAK);
}

static double
from_pq (double signal)
{
  return PQ_PEAK * gst_video_transfer_function_decode (GST_VIDEO_TRANSFER_SMPTE2084, signal);
}

/* Finds the polynomial through `n` points by Newton's method, and leaves its factors in `y`, from
 * the lowest power up. */
static void
fit_polynomial (const double *x, double *y, int n)
{
  for (int order = 1; order < n; order++) {
    for (int i = n - 1; i >= order; i--)
      y[i] = (y[i] - y[i - 1]) / (x[i] - x[i - order]);
  }
  for (int order = n - 2; order >= 0; order--) {
    for (int i = order; i < n - 1; i++)
      y[i] -= x[order] * y[i + 1];
  }
}

/* In PQ, BT.2390's spline is a cubic that is flat at the peak. The polynomial follows it to within
 * three parts in a million of the light. */
static void
set_tone_curve (CudapipeLightArg *light, double in_peak, double out_peak)
{
  enum {
    N = G_N_ELEMENTS (light->roll_off)
  };
  double top = to_pq (in_peak), ceiling = to_pq (out_peak), knee = 1.5 * ceiling - 0.5 * top;
  double stops = log2 (in_peak / from_pq (knee)), depths[N], values[N];

  for (int i = 0; i < N; i++) {
    depths[i] = 1 - i / (N + 1.0);
    double fall = (top - to_pq (in_peak * exp2 (-stops * depths[i]))) / (top - knee);
    double mapped = from_pq (ceiling - (ceiling - knee) * pow (fall, 3));

    values[i] = log2 (mapped / out_peak) / pow (depths[i], 3);
  }
  fit_polynomial (depths, values, N);
  for (int i = 0; i < N; i++)
    light->roll_off[i] = values[N - 1 - i];
  light->peak_stops = log2 (in_peak / out_peak);
  light->depth_per_stop = 1 / stops;
}

/* The brightest light in the input, in cd/m². */
static double
input_peak (const CudapipeRequest *request)
{
  GstVideoTransferFunction transfer = request->in.colorimetry.transfer;

  if (cudapipe_transfer_is_hdr (transfer) && request->options.hdr_peak)
    return MIN (request->options.hdr_peak, full_scale (transfer));
  return transfer == GST_VIDEO_TRANSFER_SMPTE2084 ? MIN (request->in.peak, PQ_PEAK)
                                                  : full_scale (transfer);
}

static void
plan_display_light (const CudapipeRequest *request, gboolean primaries_differ,
    CudapipeRecipe *recipe, CudapipeLightArg *light)
{
  GstVideoTransferFunction in = request->in.colorimetry.transfer,
                           out = request->out.colorimetry.transfer;
  double peak = input_peak (request);

  recipe->light = peak > full_scale (out) ? CUDAPIPE_LIGHT_TONE_MAPPED : CUDAPIPE_LIGHT_DISPLAY;
  set_curves (recipe, light, in, out);
  set_matrix (light, request, primaries_differ, full_scale (in) / full_scale (out));
  if (recipe->light == CUDAPIPE_LIGHT_TONE_MAPPED)
    set_tone_curve (light, peak, full_scale (out));
}

static gboolean
are_same_curve (GstVideoTransferFunction one, GstVideoTransferFunction other)
{
  return one == other || gst_video_transfer_function_is_equivalent (one, 10, other, 10);
}

void
cudapipe_plan_light (
    const CudapipeRequest *request, CudapipeRecipe *recipe, CudapipeLightArg *light)
{
  const GstVideoColorimetry *in = &request->in.colorimetry, *out = &request->out.colorimetry;
  const CudapipeOptions *options = &request->options;
  gboolean primaries_differ = in->primaries && out->primaries &&
      !gst_video_color_primaries_is_equivalent (in->primaries, out->primaries);

  *light = (CudapipeLightArg){ 0 };
  if (in->transfer != out->transfer &&
      (cudapipe_transfer_is_hdr (in->transfer) || cudapipe_transfer_is_hdr (out->transfer))) {
    if (options->tone_map != CUDAPIPE_TONE_MAP_NONE)
      plan_display_light (request, primaries_differ, recipe, light);
    return;
  }

  gboolean convert = primaries_differ && options->primaries_mode != GST_VIDEO_PRIMARIES_MODE_NONE;
  gboolean remap = out->transfer && options->gamma_mode == GST_VIDEO_GAMMA_MODE_REMAP &&
      !are_same_curve (in->transfer, out->transfer);
  if (!in->transfer || !(convert || remap))
    return;
  recipe->light = CUDAPIPE_LIGHT_SCENE;
  set_curves (recipe, light, in->transfer, remap ? out->transfer : in->transfer);
  set_matrix (light, request, convert, 1);
}

void
cudapipe_light_place_graphic (const CudapipePicture *picture, double rgb[3])
{
  const GstVideoColorimetry *to = &picture->colorimetry;
  double linear[3], light[3], gain = 1;

  if (!cudapipe_transfer_is_hdr (to->transfer))
    return;
  CudapipeAffine matrix = between_primaries (GST_VIDEO_COLOR_PRIMARIES_BT709,
      to->primaries ? to->primaries : GST_VIDEO_COLOR_PRIMARIES_BT709);
  for (int c = 0; c < 3; c++)
    linear[c] = pow (MAX (rgb[c], 0), BT1886_GAMMA) * SDR_WHITE / full_scale (to->transfer);
  cudapipe_affine_apply (&matrix, linear, light);

  /* HLG codes the scene's light, so the display's gamma on luminance is undone. */
  double luminance = 0.2627 * light[0] + 0.6780 * light[1] + 0.0593 * light[2];
  if (to->transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67 && luminance > 0)
    gain = pow (luminance, 1 / HLG_GAMMA - 1);
  for (int c = 0; c < 3; c++)
    rgb[c] = gst_video_transfer_function_encode (to->transfer, MAX (light[c] * gain, 0));
}
