/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Primaries, transfer functions and tone mapping: SMPTE ST 2084, BT.2100 and BT.2390. */
#include "reference/steps.h"

#include <math.h>

#define SDR_WHITE 203.0
#define HLG_PEAK 1000.0
#define PQ_PEAK 10000.0
#define HLG_GAMMA 1.2

typedef struct {
  double at[3][3];
} Matrix;

static const Matrix identity = { { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } };
static const Matrix bradford = { { { 0.8951, 0.2664, -0.1614 }, { -0.7502, 1.7135, 0.0367 },
    { 0.0389, -0.0685, 1.0296 } } };

static void
apply (Matrix matrix, double vector[3])
{
  const double v[] = { vector[0], vector[1], vector[2] };

  for (int row = 0; row < 3; row++)
    vector[row] = matrix.at[row][0] * v[0] + matrix.at[row][1] * v[1] + matrix.at[row][2] * v[2];
}

static Matrix
multiply (Matrix a, Matrix b)
{
  Matrix product = { 0 };

  for (int i = 0; i < 27; i++)
    product.at[i / 9][i % 3] += a.at[i / 9][i / 3 % 3] * b.at[i / 3 % 3][i % 3];
  return product;
}

static Matrix
invert (Matrix m)
{
  Matrix inverse;
  double determinant = 0;

  for (int i = 0; i < 9; i++) {
    int r1 = (i / 3 + 1) % 3, r2 = (i / 3 + 2) % 3, c1 = (i + 1) % 3, c2 = (i + 2) % 3;
    inverse.at[i % 3][i / 3] = m.at[r1][c1] * m.at[r2][c2] - m.at[r1][c2] * m.at[r2][c1];
  }
  for (int i = 0; i < 3; i++)
    determinant += m.at[0][i] * inverse.at[i][0];
  for (int i = 0; i < 9; i++)
    inverse.at[i / 3][i % 3] /= determinant;
  return inverse;
}

static Matrix
diagonal (const double v[3])
{
  return (Matrix){ { { v[0], 0, 0 }, { 0, v[1], 0 }, { 0, 0, v[2] } } };
}

/* To Bradford's cone responses, each relative to that of the space's own white. */
static Matrix
to_adapted_cones (GstVideoColorPrimaries primaries)
{
  const GstVideoColorPrimariesInfo *p = gst_video_color_primaries_get_info (primaries);
  /* GStreamer's table has 0 where ST 428 has a third. */
  double x = p->Wy > 0 ? p->Wx : 1 / 3.0, y = p->Wy > 0 ? p->Wy : 1 / 3.0;
  double amounts[] = { x / y, 1, (1 - x - y) / y },
         white[] = { amounts[0], amounts[1], amounts[2] };
  Matrix corners = { { { p->Rx, p->Gx, p->Bx }, { p->Ry, p->Gy, p->By },
      { 1 - p->Rx - p->Ry, 1 - p->Gx - p->Gy, 1 - p->Bx - p->By } } };

  apply (invert (corners), amounts);
  apply (bradford, white);
  return multiply (
      multiply (invert (diagonal (white)), bradford), multiply (corners, diagonal (amounts)));
}

static Matrix
between_primaries (GstVideoColorPrimaries from, GstVideoColorPrimaries to)
{
  return multiply (invert (to_adapted_cones (to)), to_adapted_cones (from));
}

static double
decode (GstVideoTransferFunction transfer, double signal)
{
  return copysign (gst_video_transfer_function_decode (transfer, fabs (signal)), signal);
}

static double
encode (GstVideoTransferFunction transfer, double light)
{
  return copysign (gst_video_transfer_function_encode (transfer, fabs (light)), light);
}

static gboolean
is_pq (GstVideoTransferFunction transfer)
{
  return transfer == GST_VIDEO_TRANSFER_SMPTE2084;
}

static gboolean
is_hlg (GstVideoTransferFunction transfer)
{
  return transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67;
}

static gboolean
is_shown_by_bt1886 (GstVideoTransferFunction transfer)
{
  return transfer == GST_VIDEO_TRANSFER_UNKNOWN || transfer == GST_VIDEO_TRANSFER_BT601 ||
      transfer == GST_VIDEO_TRANSFER_BT709 || transfer == GST_VIDEO_TRANSFER_BT2020_10 ||
      transfer == GST_VIDEO_TRANSFER_BT2020_12;
}

static double
nominal_peak (GstVideoTransferFunction transfer)
{
  if (is_pq (transfer))
    return PQ_PEAK;
  return is_hlg (transfer) ? HLG_PEAK : SDR_WHITE;
}

static void
raise_luminance (double rgb[3], double gamma)
{
  double luminance = 0.2627 * rgb[0] + 0.6780 * rgb[1] + 0.0593 * rgb[2];

  for (int c = 0; c < 3; c++)
    rgb[c] *= luminance > 0 ? pow (luminance, gamma - 1) : 0;
}

static void
to_display (GstVideoTransferFunction transfer, double rgb[3])
{
  for (int c = 0; c < 3; c++) {
    double signal = is_pq (transfer) ? CLAMP (rgb[c], -1, 1) : rgb[c];
    rgb[c] = is_shown_by_bt1886 (transfer) ? copysign (pow (fabs (signal), 2.4), signal)
                                           : decode (transfer, signal);
  }
  if (is_hlg (transfer))
    raise_luminance (rgb, HLG_GAMMA);
  for (int c = 0; c < 3; c++)
    rgb[c] *= nominal_peak (transfer);
}

static void
from_display (GstVideoTransferFunction transfer, double rgb[3])
{
  for (int c = 0; c < 3; c++)
    rgb[c] /= nominal_peak (transfer);
  if (is_hlg (transfer))
    raise_luminance (rgb, 1 / HLG_GAMMA);
  for (int c = 0; c < 3; c++)
    rgb[c] = is_shown_by_bt1886 (transfer) ? pow (rgb[c], 1 / 2.4) : encode (transfer, rgb[c]);
}

static double
pq_signal (double light)
{
  return encode (GST_VIDEO_TRANSFER_SMPTE2084, light / PQ_PEAK);
}

/* BT.2390's EETF: a Hermite spline from the knee up to the new peak, in PQ signal. */
static double
roll_off (double light, double from_peak, double to_peak)
{
  double range = pq_signal (from_peak), top = pq_signal (to_peak) / range, knee = 1.5 * top - 0.5;
  double signal = fmin (pq_signal (light) / range, 1), t = (signal - knee) / (1 - knee);

  if (signal < knee)
    return light;
  signal = (2 * pow (t, 3) - 3 * t * t + 1) * knee + (pow (t, 3) - 2 * t * t + t) * (1 - knee) +
      (3 * t * t - 2 * pow (t, 3)) * top;
  return PQ_PEAK * decode (GST_VIDEO_TRANSFER_SMPTE2084, signal * range);
}

static double
largest (const double rgb[3])
{
  return fmax (fabs (rgb[0]), fmax (fabs (rgb[1]), fabs (rgb[2])));
}

static void
change_primaries (Matrix primaries, double rgb[3], const RefOptions *options)
{
  double error = options->light_error * largest (rgb);

  apply (primaries, rgb);
  for (int c = 0; c < 3; c++)
    rgb[c] += error;
}

static void
convert_through_display (double rgb[3], const RefFrame *in, const RefFrame *out, Matrix primaries,
    const RefOptions *options)
{
  double from_peak = is_pq (in->color.transfer) ? in->pq_peak : nominal_peak (in->color.transfer);
  double to_peak = nominal_peak (out->color.transfer);

  to_display (in->color.transfer, rgb);
  change_primaries (primaries, rgb, options);
  for (int c = 0; c < 3; c++)
    rgb[c] = fmax (rgb[c], 0);

  double brightest = largest (rgb);
  for (int c = 0; c < 3 && from_peak > to_peak && brightest > 0; c++)
    rgb[c] *= roll_off (brightest, from_peak, to_peak) / brightest;
  from_display (out->color.transfer, rgb);
}

static void
convert_linearly (double rgb[3], GstVideoTransferFunction from, GstVideoTransferFunction to,
    Matrix primaries, const RefOptions *options)
{
  for (int c = 0; c < 3; c++)
    rgb[c] = decode (from, rgb[c]);
  change_primaries (primaries, rgb, options);
  for (int c = 0; c < 3; c++)
    rgb[c] = encode (to, rgb[c]);
}

/* A tensor that names no colorimetry has the input's, or sRGB in place of HDR. */
static GstVideoColorimetry
color_of_output (const RefFrame *in, const RefFrame *out)
{
  GstVideoColorimetry srgb = { .transfer = GST_VIDEO_TRANSFER_SRGB,
    .primaries = GST_VIDEO_COLOR_PRIMARIES_BT709 };

  if (!out->is_tensor || out->color.transfer)
    return out->color;
  return is_pq (in->color.transfer) || is_hlg (in->color.transfer) ? srgb : in->color;
}

void
ref_convert_light (
    RefPlane picture[4], const RefFrame *in, const RefFrame *output, const RefOptions *options)
{
  const RefFrame *out = &(RefFrame){ .color = color_of_output (in, output) };
  GstVideoTransferFunction from = in->color.transfer, to = out->color.transfer;
  gboolean hdr = from != to && (is_pq (from) || is_hlg (from) || is_pq (to) || is_hlg (to));
  gboolean new_primaries = (hdr || options->convert_primaries) &&
      in->color.primaries != out->color.primaries && in->color.primaries && out->color.primaries;
  gboolean new_transfer = hdr || (options->remap_gamma && from != to && from && to);
  Matrix primaries =
      new_primaries ? between_primaries (in->color.primaries, out->color.primaries) : identity;

  if ((hdr && !options->tone_map) || !(new_primaries || new_transfer))
    return;

  for (int i = 0; i < picture[0].width * picture[0].height; i++) {
    double rgb[] = { picture[0].values[i], picture[1].values[i], picture[2].values[i] };

    if (hdr)
      convert_through_display (rgb, in, out, primaries, options);
    else
      convert_linearly (rgb, from, new_transfer ? to : from, primaries, options);
    for (int c = 0; c < 3; c++)
      picture[c].values[i] = rgb[c];
  }
}

void
ref_place_graphic (double rgb[3], const RefFrame *frame)
{
  RefFrame graphic = { 0 };

  gst_video_colorimetry_from_string (&graphic.color, GST_VIDEO_COLORIMETRY_BT709);
  if (is_pq (frame->color.transfer) || is_hlg (frame->color.transfer))
    convert_through_display (rgb, &graphic, frame,
        between_primaries (graphic.color.primaries, frame->color.primaries), &(RefOptions){ 0 });
}
