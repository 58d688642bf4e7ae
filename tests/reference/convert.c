/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "reference/steps.h"

#include <math.h>

typedef struct {
  GstVideoRectangle crop, target;
  gboolean kept[2];
} Geometry;

/* A code is zero + value * span. */
typedef struct {
  double zero, span;
} Quantizer;

typedef struct {
  double red, green, blue;
} LumaWeights;

static Quantizer
quantizer_of (const RefFrame *frame, int channel)
{
  double codes = ldexp (1, ref_format_depth (&frame->format, channel)), unit = codes / 256;
  gboolean chroma = ref_format_is_yuv (&frame->format) && (channel == 1 || channel == 2);

  gboolean limited = frame->color.range ? frame->color.range == GST_VIDEO_COLOR_RANGE_16_235
                                        : ref_format_is_yuv (&frame->format);

  if (channel == 3 || !limited)
    return (Quantizer){ chroma ? codes / 2 : 0, codes - 1 };
  return chroma ? (Quantizer){ 128 * unit, 224 * unit } : (Quantizer){ 16 * unit, 219 * unit };
}

static LumaWeights
luma_weights (GstVideoColorMatrix matrix)
{
  switch (matrix) {
    case GST_VIDEO_COLOR_MATRIX_BT709:
      return (LumaWeights){ 0.2126, 0.7152, 0.0722 };
    case GST_VIDEO_COLOR_MATRIX_BT2020:
      return (LumaWeights){ 0.2627, 0.6780, 0.0593 };
    case GST_VIDEO_COLOR_MATRIX_SMPTE240M:
      return (LumaWeights){ 0.212, 0.701, 0.087 };
    case GST_VIDEO_COLOR_MATRIX_FCC:
      return (LumaWeights){ 0.30, 0.59, 0.11 };
    default:
      return (LumaWeights){ 0.299, 0.587, 0.114 };
  }
}

static gsize
area_of (const RefPlane *plane)
{
  return (gsize) plane->width * plane->height;
}

static void
yuv_to_rgb (RefPlane picture[4], LumaWeights k)
{
  for (gsize i = 0; i < area_of (&picture[0]); i++) {
    double luma = picture[0].values[i];
    double blue = luma + 2 * (1 - k.blue) * picture[1].values[i];
    double red = luma + 2 * (1 - k.red) * picture[2].values[i];

    picture[0].values[i] = red;
    picture[1].values[i] = (luma - k.red * red - k.blue * blue) / k.green;
    picture[2].values[i] = blue;
  }
}

static void
rgb_to_yuv (RefPlane picture[4], LumaWeights k)
{
  for (gsize i = 0; i < area_of (&picture[0]); i++) {
    double red = picture[0].values[i], blue = picture[2].values[i];
    double luma = k.red * red + k.green * picture[1].values[i] + k.blue * blue;

    picture[0].values[i] = luma;
    picture[1].values[i] = (blue - luma) / (2 * (1 - k.blue));
    picture[2].values[i] = (red - luma) / (2 * (1 - k.red));
  }
}

static RefPlane
decode_channel (const RefFrame *in, int channel, const gboolean kept[2])
{
  if (channel == 3 && !in->channels[3].values)
    return ref_plane_new (in->width, in->height, 1);

  int stored = in->channels[channel].values ? channel : 0;
  Quantizer quantizer = quantizer_of (in, stored);
  RefPlane plane = ref_format_is_mosaic (&in->format) ? ref_demosaic (in, channel)
                                                      : ref_plane_copy (&in->channels[stored]);

  for (gsize i = 0; i < area_of (&plane); i++)
    plane.values[i] = (plane.values[i] - quantizer.zero) / quantizer.span;
  if (stored == 1 || stored == 2) {
    ref_read_chroma (&plane, in, REF_X, kept[REF_X]);
    ref_read_chroma (&plane, in, REF_Y, kept[REF_Y]);
  }
  return plane;
}

void
ref_encode_video (RefPlane picture[4], const RefFrame *in, RefFrame *out, const gboolean kept[2],
    RefLegalize legalize)
{
  GstVideoColorMatrix matrix = out->color.matrix ? out->color.matrix : in->color.matrix;

  if (ref_format_is_yuv (&out->format) || ref_format_is_gray (&out->format))
    rgb_to_yuv (picture, luma_weights (matrix));

  for (int c = 0; c < 4; c++) {
    Quantizer quantizer = quantizer_of (out, c);
    double lowest = 0, highest = ldexp (1, ref_format_depth (&out->format, c)) - 1;
    double unit = (highest + 1) / 256;

    if (legalize && c < 3 && quantizer.span < highest) {
      lowest = legalize == REF_NOMINAL_CODES ? 16 * unit : unit;
      highest = legalize == REF_NOMINAL_CODES ? lowest + quantizer.span : highest - unit;
    }

    if (c == 1 || c == 2) {
      ref_write_chroma (&picture[c], out, REF_X, kept[REF_X]);
      ref_write_chroma (&picture[c], out, REF_Y, kept[REF_Y]);
    }
    for (gsize i = 0; i < area_of (&out->channels[c]); i++)
      out->channels[c].values[i] =
          CLAMP (quantizer.zero + picture[c].values[i] * quantizer.span, lowest, highest);
  }
}

static void
encode_tensor (RefPlane picture[4], const RefFrame *in, const RefOptions *options, RefFrame *out)
{
  gboolean is_grey = ref_format_is_gray (&out->format);

  for (int c = 0; c < 3; c++) {
    for (gsize i = 0; i < area_of (&picture[c]); i++)
      picture[c].values[i] = CLAMP (picture[c].values[i], 0, 1);
  }
  if (is_grey)
    rgb_to_yuv (picture, luma_weights (in->color.matrix));
  for (int c = 0; c < (is_grey ? 1 : 3); c++) {
    const RefPlane *plane = &picture[options->bgr && !is_grey ? 2 - c : c];

    for (gsize i = 0; i < area_of (plane); i++) {
      double value = (plane->values[i] - options->mean[c]) / options->std[c];
      out->channels[c].values[i] = out->format.depth == 8 ? CLAMP (value * 255, 0, 255) : value;
    }
  }
}

static GstVideoRectangle
fit_picture (const GstVideoRectangle *crop, const RefFrame *in, const RefFrame *out,
    const RefOptions *options)
{
  double shape = crop->w * in->pixel_aspect_ratio / crop->h;
  int width = out->width, height = out->height;

  if (ref_direction_transposes (options->direction))
    shape = 1 / shape;
  shape /= out->pixel_aspect_ratio;
  if (options->add_borders) {
    width = (int) CLAMP (round (out->height * shape + 1e-9), 1, out->width);
    height = (int) CLAMP (round (out->width / shape + 1e-9), 1, out->height);
  }
  if (in->interlaced && height < out->height)
    height = MAX (height & ~1, 2);

  int top = (out->height - height) / 2;
  return (GstVideoRectangle){ (out->width - width) / 2, in->interlaced ? top & ~1 : top, width,
    height };
}

/* Whether the output's chroma groups, and the samples in them, are the input's. */
static gboolean
chroma_is_kept (RefAxis axis, const Geometry *geometry, const RefFrame *in, const RefFrame *out,
    GstVideoOrientationMethod direction)
{
  const GstVideoRectangle *crop = &geometry->crop, *target = &geometry->target;
  gboolean across = axis == REF_X;
  int group = across ? in->format.group_width : in->format.group_height;
  int start = across ? crop->x : crop->y, size = across ? crop->w : crop->h;
  gboolean mirrored = direction == GST_VIDEO_ORIENTATION_180 ||
      direction == (across ? GST_VIDEO_ORIENTATION_HORIZ : GST_VIDEO_ORIENTATION_VERT);

  if (group != (across ? out->format.group_width : out->format.group_height) ||
      size != (across ? target->w : target->h) || target->w != out->width ||
      target->h != out->height || ref_direction_transposes (direction))
    return FALSE;
  if (!across && in->interlaced)
    return !mirrored && start % (2 * group) == 0;
  if (mirrored)
    return (start + size) % group == 0 && !in->cosited[axis] && !out->cosited[axis];
  return start % group == 0 && !in->cosited[axis] == !out->cosited[axis];
}

static Geometry
plan_geometry (const RefFrame *in, const RefFrame *out, const RefOptions *options)
{
  Geometry geometry = { .crop = { options->crop_left,
                            in->interlaced ? options->crop_top & ~1 : options->crop_top,
                            in->width - options->crop_left - options->crop_right,
                            in->height - options->crop_top - options->crop_bottom } };

  geometry.target = fit_picture (&geometry.crop, in, out, options);
  geometry.kept[REF_X] = chroma_is_kept (REF_X, &geometry, in, out, options->direction);
  geometry.kept[REF_Y] = chroma_is_kept (REF_Y, &geometry, in, out, options->direction);
  return geometry;
}

static void
add_borders (RefPlane *plane, const GstVideoRectangle *target, const RefFrame *out, double value)
{
  RefPlane result = ref_plane_new (out->width, out->height, value);

  for (int y = 0; y < target->h; y++) {
    for (int x = 0; x < target->w; x++)
      *ref_at (&result, target->x + x, target->y + y) = *ref_at (plane, x, y);
  }
  ref_plane_clear (plane);
  *plane = result;
}

/* Multiplies each colour by its weight, or with a power of -1 divides it. */
static void
weight_by_alpha (RefPlane picture[4], int power)
{
  for (gsize i = 0; i < area_of (&picture[0]); i++) {
    for (int c = 0; c < 3; c++)
      picture[c].values[i] *= pow (fmax (picture[3].values[i], 0) + ldexp (1, -20), power);
  }
}

void
ref_read_picture (RefPlane picture[4], const RefFrame *in, const GstVideoRectangle *crop,
    const GstVideoRectangle *target, const gboolean kept[2], const RefOptions *options)
{
  for (int c = 0; c < 4; c++)
    picture[c] = decode_channel (in, c, kept);
  if (ref_format_is_yuv (&in->format))
    yuv_to_rgb (picture, luma_weights (in->color.matrix));

  if (options->weights_by_alpha)
    weight_by_alpha (picture, 1);
  for (int c = 0; c < 4; c++) {
    ref_plane_crop (&picture[c], crop->x, crop->y, crop->w, crop->h);
    ref_orient (&picture[c], options->direction);
    ref_scale (&picture[c], REF_X, target->w, FALSE, options);
    ref_scale (&picture[c], REF_Y, target->h, in->interlaced, options);
  }
  if (options->weights_by_alpha)
    weight_by_alpha (picture, -1);
}

void
ref_convert (const RefFrame *in, const RefOptions *options, RefFrame *out)
{
  const int border_shifts[] = { 16, 8, 0, 24 };
  const Geometry geometry = plan_geometry (in, out, options);
  const GstVideoRectangle *crop = &geometry.crop, *target = &geometry.target;
  RefPlane picture[4];
  double border[4];

  ref_read_picture (picture, in, crop, target, geometry.kept, options);
  ref_convert_light (picture, in, out, options);
  for (int c = 0; c < 4; c++)
    border[c] = (options->border_color >> border_shifts[c] & 0xff) / 255.0;
  ref_place_graphic (border, out);
  for (int c = 0; c < 4; c++)
    add_borders (&picture[c], target, out, border[c]);

  if (out->is_tensor)
    encode_tensor (picture, in, options, out);
  else
    ref_encode_video (picture, in, out, geometry.kept, options->legalize);
  for (int c = 0; c < 4; c++)
    ref_plane_clear (&picture[c]);
}
