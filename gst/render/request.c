/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Works out a request from caps and properties: the two pictures, the crop and the borders. */
#include "render/request.h"

#include "render/color.h"
#include "cuda/fail.h"

#include <math.h>

#define DEFAULT_PQ_PEAK 1000

static int
find_peak (const GstCaps *caps)
{
  GstVideoContentLightLevel level;
  GstVideoMasteringDisplayInfo display;

  if (gst_video_content_light_level_from_caps (&level, caps) && level.max_content_light_level)
    return level.max_content_light_level;
  /* In units of 0.0001 cd/m². */
  if (gst_video_mastering_display_info_from_caps (&display, caps) &&
      display.max_display_mastering_luminance >= 10000)
    return display.max_display_mastering_luminance / 10000;
  return DEFAULT_PQ_PEAK;
}

/* What the caps themselves say, or else `fallback`, which may be NULL. */
static GstVideoColorimetry
stated_colorimetry (const GstCaps *caps, const char *fallback)
{
  const char *text = gst_structure_get_string (gst_caps_get_structure (caps, 0), "colorimetry");
  GstVideoColorimetry stated = { 0 };

  gst_video_colorimetry_from_string (&stated, text ? text : fallback);
  return stated;
}

static gboolean
is_yuv_matrix (GstVideoColorMatrix matrix)
{
  return matrix != GST_VIDEO_COLOR_MATRIX_UNKNOWN && matrix != GST_VIDEO_COLOR_MATRIX_RGB;
}

static CudapipePicture
describe (const CudapipeLayout *layout, const GstCaps *caps)
{
  int height = layout->media == CUDAPIPE_MEDIA_TENSOR ? layout->height : layout->info.height;
  gboolean is_hd = height > CUDAPIPE_LARGEST_SD_HEIGHT,
           is_yuv = layout->format.model == CUDAPIPE_MODEL_YUV;
  GstVideoChromaSite site = cudapipe_chroma_site_of (gst_caps_get_structure (caps, 0));
  CudapipePicture picture = {
    .format = layout->format,
    .width = layout->width,
    .height = height,
    .colorimetry = layout->info.colorimetry,
    .peak = find_peak (caps),
    .is_tensor = layout->media == CUDAPIPE_MEDIA_TENSOR,
  };

  /* A mosaic's info is that of a grey frame, but its colours are those of an RGB one. */
  if (layout->media == CUDAPIPE_MEDIA_BAYER)
    picture.colorimetry = stated_colorimetry (caps, GST_VIDEO_COLORIMETRY_SRGB);
  if (picture.colorimetry.range == GST_VIDEO_COLOR_RANGE_UNKNOWN)
    picture.colorimetry.range = is_yuv ? GST_VIDEO_COLOR_RANGE_16_235 : GST_VIDEO_COLOR_RANGE_0_255;
  if (layout->format.model == CUDAPIPE_MODEL_RGB || layout->format.model == CUDAPIPE_MODEL_BAYER)
    picture.colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_RGB;
  else if (!is_yuv_matrix (picture.colorimetry.matrix))
    picture.colorimetry.matrix =
        is_yuv && is_hd ? GST_VIDEO_COLOR_MATRIX_BT709 : GST_VIDEO_COLOR_MATRIX_BT601;

  picture.cosited_x = layout->format.sub_x && (site & GST_VIDEO_CHROMA_SITE_H_COSITED);
  picture.cosited_y = layout->format.sub_y && (site & GST_VIDEO_CHROMA_SITE_V_COSITED);
  return picture;
}

gboolean
cudapipe_check_tensor_picture (const CudapipeLayout *layout, const GstStructure *tensor,
    GstVideoColorimetry *stated, GError **error)
{
  const char *name = gst_structure_get_string (tensor, "colorimetry");

  *stated = (GstVideoColorimetry){ 0 };
  if (layout->width == 0)
    return CUDAPIPE_FAIL (error, FRAME,
        "types=%s, dimensions=%s is not a picture. A tensor must be float32, float16 or uint8, "
        "with dimensions W:H:C:1 (NCHW) or C:W:H:1 (NHWC), where C is 3 or 1.",
        gst_structure_get_string (tensor, "types"),
        gst_structure_get_string (tensor, "dimensions"));
  if (name && !gst_video_colorimetry_from_string (stated, name))
    return CUDAPIPE_FAIL (error, FRAME,
        "The tensor's colorimetry=%s is not a colorimetry, such as sRGB or bt2100-pq.", name);
  return TRUE;
}

/* A model cannot tell that its input is HDR, so it gets sRGB unless its caps ask for something
 * else. */
static void
describe_tensor_light (CudapipeRequest *request, GstVideoColorimetry stated)
{
  GstVideoColorimetry usual = request->in.colorimetry;

  if (cudapipe_transfer_is_hdr (usual.transfer) && !cudapipe_transfer_is_hdr (stated.transfer))
    gst_video_colorimetry_from_string (&usual, GST_VIDEO_COLORIMETRY_SRGB);
  request->out.colorimetry.primaries = stated.primaries ? stated.primaries : usual.primaries;
  request->out.colorimetry.transfer = stated.transfer ? stated.transfer : usual.transfer;
}

gboolean
cudapipe_request_set_caps (CudapipeRequest *request, const CudapipeLayout *in,
    const GstCaps *in_caps, const CudapipeLayout *out, const GstCaps *out_caps, GError **error)
{
  GstVideoColorimetry stated = { 0 };

  if (out->media == CUDAPIPE_MEDIA_TENSOR &&
      !cudapipe_check_tensor_picture (out, gst_caps_get_structure (out_caps, 0), &stated, error))
    return FALSE;
  request->in = describe (in, in_caps);
  request->out = describe (out, out_caps);

  GstVideoColorimetry *colorimetry = &request->out.colorimetry;
  if (out->format.model == CUDAPIPE_MODEL_GRAY && in->format.model == CUDAPIPE_MODEL_YUV &&
      (request->out.is_tensor || !is_yuv_matrix (stated_colorimetry (out_caps, NULL).matrix)))
    colorimetry->matrix = request->in.colorimetry.matrix;
  if (request->out.is_tensor)
    describe_tensor_light (request, stated);
  return TRUE;
}

static gboolean
crop (CudapipeRequest *request, const GstVideoRectangle *visible, const CudapipeFraming *framing,
    GError **error)
{
  gint64 left = (gint64) visible->x + framing->crop_left,
         top = (gint64) visible->y + framing->crop_top;
  gint64 right = (gint64) visible->x + visible->w - framing->crop_right;
  gint64 bottom = (gint64) visible->y + visible->h - framing->crop_bottom;

  if (visible->x < 0 || visible->y < 0 || visible->w < 1 || visible->h < 1 ||
      visible->w > request->in.width - visible->x || visible->h > request->in.height - visible->y)
    return CUDAPIPE_FAIL (error, FRAME,
        "The crop meta, %ux%u at %u,%u, is not within the %dx%d frame.", visible->w, visible->h,
        visible->x, visible->y, request->in.width, request->in.height);
  if (left >= right || top >= bottom)
    return CUDAPIPE_FAIL (error, FRAME,
        "crop-left=%d, crop-right=%d, crop-top=%d and crop-bottom=%d leave nothing of a %dx%d "
        "picture.",
        framing->crop_left, framing->crop_right, framing->crop_top, framing->crop_bottom,
        visible->w, visible->h);
  request->placement.source = (GstVideoRectangle){ left, top, right - left, bottom - top };
  if (request->interlaced)
    request->placement.source.y = GST_ROUND_DOWN_2 (top);
  return TRUE;
}

static void
letterbox (CudapipeRequest *request, const GstVideoInfo *in, const GstVideoInfo *out)
{
  const GstVideoRectangle *source = &request->placement.source;
  GstVideoRectangle *target = &request->placement.target;
  double across = (double) source->w * in->par_n, down = (double) source->h * in->par_d;
  gboolean transposed = cudapipe_turn_of_direction (request->placement.direction).transposed;
  double wide = (transposed ? down : across) * out->par_d,
         tall = (transposed ? across : down) * out->par_n;
  int width = target->w, height = target->h;

  if (wide * height > tall * width)
    target->h = CLAMP (floor (width * tall / wide + 0.5), 1, height);
  else
    target->w = CLAMP (floor (height * wide / tall + 0.5), 1, width);
  if (request->interlaced && target->h < height)
    target->h = MAX (GST_ROUND_DOWN_2 (target->h), 2);
  target->x = (width - target->w) / 2;
  target->y = (height - target->h) / 2;
  if (request->interlaced)
    target->y = GST_ROUND_DOWN_2 (target->y);
}

gboolean
cudapipe_request_place (CudapipeRequest *request, const GstVideoRectangle *visible,
    const CudapipeFraming *framing, const GstVideoInfo *in, const GstVideoInfo *out, GError **error)
{
  if (request->interlaced && cudapipe_turn_of_direction (framing->direction).transposed)
    return CUDAPIPE_FAIL (error, FRAME,
        "Interlaced frames cannot be given a quarter turn or a diagonal flip. Let the output be "
        "progressive, so that they can be deinterlaced.");
  if (!crop (request, visible, framing, error))
    return FALSE;
  request->placement.direction = framing->direction;
  request->placement.target = (GstVideoRectangle){ 0, 0, request->out.width, request->out.height };
  if (framing->add_borders)
    letterbox (request, in, out);
  return TRUE;
}

void
cudapipe_request_narrow_to_field (CudapipeRequest *request, CudapipeParity field)
{
  request->interlaced = FALSE;
  request->field = field;
  request->in.height = (request->in.height + 1) / 2;
  request->out.height = (request->out.height + 1) / 2;
  request->placement = cudapipe_placement_of_field (&request->placement);
}

gboolean
cudapipe_placement_is_identity (
    const CudapipePlacement *placement, const CudapipePicture *in, const CudapipePicture *out)
{
  GstVideoRectangle whole = { 0, 0, in->width, in->height };

  return placement->direction == GST_VIDEO_ORIENTATION_IDENTITY && in->width == out->width &&
      in->height == out->height && memcmp (&placement->source, &whole, sizeof whole) == 0 &&
      memcmp (&placement->target, &whole, sizeof whole) == 0;
}

gboolean
cudapipe_request_changes_nothing (const CudapipeRequest *request)
{
  const CudapipePicture *in = &request->in, *out = &request->out;
  CudapipeRecipe recipe = { 0 };
  CudapipeLightArg light;

  cudapipe_plan_light (request, &recipe, &light);
  gboolean legalizes = request->options.legalize != CUDAPIPE_LEGALIZE_NONE &&
      out->colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235;
  return !out->is_tensor && !legalizes && recipe.light == CUDAPIPE_LIGHT_UNCHANGED &&
      cudapipe_placement_is_identity (&request->placement, in, out) &&
      memcmp (&in->format, &out->format, sizeof in->format) == 0 &&
      in->colorimetry.range == out->colorimetry.range &&
      (in->format.model != CUDAPIPE_MODEL_YUV ||
          in->colorimetry.matrix == out->colorimetry.matrix) &&
      in->cosited_x == out->cosited_x && in->cosited_y == out->cosited_y;
}
