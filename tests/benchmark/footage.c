/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the frames that the benchmark sends, and checks those that come out. */
#include "footage.h"

#include "pixels.h"
#include "report.h"
#include "row.h"

#include <math.h>

#define N_PATCHES 4
#define TOLERANCE (4 / 255.0)

char *
caps_from_shorthand (const char *text)
{
  g_auto (GStrv) parts = g_regex_split_simple ("^(\\w+):(\\d+)x(\\d+)(|,.*)$", text, 0, 0);

  if (g_strv_length (parts) < 5 && strchr (text, '/'))
    return g_strdup (text);
  if (g_strv_length (parts) < 5)
    fail_row ("\"%s\" is neither caps nor FORMAT:WIDTHxHEIGHT", text);

  const char *format = parts[1];
  int width = g_ascii_strtoll (parts[2], NULL, 10), height = g_ascii_strtoll (parts[3], NULL, 10);
  if (options.shrink > 1) {
    width = shrunk (width);
    height = shrunk (height);
  }
  if (g_str_has_prefix (format, "float") || g_str_equal (format, "uint8"))
    return g_strdup_printf (
        "other/tensors,format=static,num_tensors=1,types=%s,dimensions=(string)%d:%d:3:1%s", format,
        width, height, parts[4]);

  GstVideoFormat known = gst_video_format_from_string (format);
  gboolean yuv = known && GST_VIDEO_FORMAT_INFO_IS_YUV (gst_video_format_get_info (known));
  return g_strdup_printf ("video/x-%s,format=%s,width=%d,height=%d%s%s", known ? "raw" : "bayer",
      format, width, height, yuv && !strstr (parts[4], "colorimetry") ? ",colorimetry=bt709" : "",
      parts[4]);
}

char *
caps_in_memory (const char *caps, const char *feature)
{
  int name_length = strcspn (caps, ",");
  return g_strdup_printf ("%.*s(%s)%s", name_length, caps, feature, caps + name_length);
}

static GstCaps *
parse_caps (const char *text)
{
  GstCaps *caps = gst_caps_from_string (text);

  if (!caps || !gst_caps_is_fixed (caps))
    fail_row ("\"%s\" are not fixed caps", text);
  return caps;
}

static GstVideoInfo
info_of (const GstCaps *caps)
{
  g_autoptr (GstCaps) raw = gst_caps_copy (caps);
  GstStructure *fields = gst_caps_get_structure (raw, 0);
  const char *format = gst_structure_get_string (fields, "format");
  GstVideoInfo info;

  if (format && gst_structure_has_name (fields, "video/x-bayer")) {
    gst_structure_set_name (fields, "video/x-raw");
    gst_structure_set (
        fields, "format", G_TYPE_STRING, strlen (format) > 4 ? "GRAY16_LE" : "GRAY8", NULL);
  }
  if (!gst_video_info_from_caps (&info, raw))
    fail_row ("%s needs a format, a width and a height", gst_caps_to_string (caps));
  return info;
}

gboolean
caps_are_grey (const char *caps)
{
  return strstr (caps, "GRAY") || strstr (caps, "bayer");
}

gsize
caps_frame_bytes (const char *text)
{
  g_autoptr (GstCaps) caps = parse_caps (text);
  TensorShape shape;

  if (tensor_shape_from_caps (&shape, caps))
    return (gsize) 3 * shape.width * shape.height * shape.sample_size;
  return info_of (caps).size;
}

GstVideoInfo
caps_video_info (const char *text)
{
  g_autoptr (GstCaps) caps = parse_caps (text);
  return info_of (caps);
}

/* As fractions of the picture. */
static void
patch_centre (guint patch, double *x, double *y)
{
  *x = patch & 1 ? 0.75 : 0.25;
  *y = patch & 2 ? 0.75 : 0.25;
}

static void
patch_color (const Footage *footage, guint index, guint patch, double rgb[3])
{
  for (int c = 0; c < 3; c++)
    rgb[c] = 0.2 + 0.06 * ((index + 3 * patch + (footage->grey_patches ? 0 : 4 * c)) % 11);
}

static guint8 *
new_noise (gsize size, guint64 seed)
{
  gsize n_words = size / 8 + 1;
  guint64 *words = g_new (guint64, n_words);

  for (gsize i = 0; i < n_words; i++) {
    guint64 mixed = (i + (seed << 40)) * 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    words[i] = mixed ^ mixed >> 27;
  }
  return (guint8 *) words;
}

static void
paint_patches (Footage *footage, guint index)
{
  GstVideoFrame frame = { footage->info };
  int width = footage->info.width, height = footage->info.height;

  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES (&footage->info); plane++)
    frame.data[plane] = footage->frames[index] + footage->info.offset[plane];
  for (guint patch = 0; patch < N_PATCHES; patch++) {
    double x, y, rgb[3];
    patch_centre (patch, &x, &y);
    patch_color (footage, index, patch, rgb);
    frame_fill (&frame, (int) (x * width) - width / 16, (int) (y * height) - height / 16, width / 8,
        height / 8, rgb);
  }
}

Footage *
footage_new (const char *caps, guint n_frames, gboolean grey_patches)
{
  Footage *footage = g_new0 (Footage, 1);

  footage->caps = parse_caps (caps);
  footage->info = info_of (footage->caps);
  footage->grey_patches = grey_patches;
  footage->n_frames = n_frames;
  for (guint i = 0; i < n_frames; i++) {
    footage->frames[i] = new_noise (footage->info.size, i + 1);
    paint_patches (footage, i);
  }
  return footage;
}

void
footage_free (Footage *footage)
{
  for (guint i = 0; i < footage->n_frames; i++)
    g_free (footage->frames[i]);
  gst_caps_unref (footage->caps);
  g_free (footage);
}

GstMemory *
footage_wrap (const Footage *footage, guint index)
{
  gsize size = footage->info.size;
  return gst_memory_new_wrapped (0, footage->frames[index], size, 0, size, NULL, NULL);
}

void
keep_flat_colors (double rgb[3])
{
}

static char *
compare_bytes (const Footage *footage, guint index, const GstVideoFrame *frame,
    const GstVideoRectangle *changed)
{
  const GstVideoInfo *info = &footage->info;

  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES (info); plane++) {
    int components[GST_VIDEO_MAX_COMPONENTS];
    gst_video_format_info_component (info->finfo, plane, components);
    int step = GST_VIDEO_INFO_COMP_PSTRIDE (info, components[0]);
    int across = info->finfo->w_sub[components[0]], down = info->finfo->h_sub[components[0]];
    int row_bytes = GST_VIDEO_INFO_COMP_WIDTH (info, components[0]) * step;
    int gap_start = MIN ((changed->x >> across) * step, row_bytes);
    int gap_end = MIN (((changed->x + changed->w) >> across) * step, row_bytes);

    for (int y = 0; y < plane_rows (info, plane); y++) {
      const guint8 *sent =
          footage->frames[index] + info->offset[plane] + (gsize) y * info->stride[plane];
      const guint8 *got = (guint8 *) frame->data[plane] + (gsize) y * frame->info.stride[plane];
      gboolean has_gap = y >= changed->y >> down && y < (changed->y + changed->h) >> down;
      int resume = has_gap ? gap_end : gap_start;

      if (memcmp (sent, got, gap_start) != 0 ||
          memcmp (sent + resume, got + resume, row_bytes - resume) != 0)
        return g_strdup_printf ("row %d of plane %u differs", y, plane);
    }
  }
  return NULL;
}

/* Where a patch's centre comes out, as fractions of the picture. FALSE if it is cropped away. */
static gboolean
locate_patch (guint patch, const View *view, double *x, double *y)
{
  /* By GstVideoOrientationMethod. The flips follow the transposition. */
  static const struct {
    gboolean transposed, flips_x, flips_y;
  } turns[] = { { 0, 0, 0 }, { 1, 1, 0 }, { 0, 1, 1 }, { 1, 0, 1 }, { 0, 1, 0 }, { 0, 0, 1 },
    { 1, 0, 0 }, { 1, 1, 1 } };
  guint turn = view->direction < G_N_ELEMENTS (turns) ? view->direction : 0;
  double u, v;

  patch_centre (patch, &u, &v);
  u = (u - view->left) / (1 - view->left - view->right);
  v = (v - view->top) / (1 - view->top - view->bottom);
  *x = turns[turn].transposed ? v : u;
  *y = turns[turn].transposed ? u : v;
  *x = turns[turn].flips_x ? 1 - *x : *x;
  *y = turns[turn].flips_y ? 1 - *y : *y;
  return fabs (u - 0.5) < 0.49 && fabs (v - 0.5) < 0.49;
}

/* A mapped result: a video frame, or a tensor with a letterboxed picture. */
typedef struct {
  const GstVideoFrame *frame;
  const guint8 *tensor;
  TensorShape shape;
  double aspect; /* of the tensor's picture */
} Picture;

static void
read_picture (const Picture *picture, double x, double y, double rgb[3])
{
  const TensorShape *shape = &picture->shape;

  if (picture->frame) {
    frame_read (
        picture->frame, x * picture->frame->info.width, y * picture->frame->info.height, rgb);
    return;
  }
  double height = MIN (shape->width / picture->aspect, shape->height);
  tensor_read (shape, picture->tensor, shape->width / 2.0 + (x - 0.5) * height * picture->aspect,
      shape->height / 2.0 + (y - 0.5) * height, rgb);
}

static char *
compare_patches (const Footage *footage, guint index, const Picture *picture, ColorChange change,
    const View *view)
{
  guint n_seen = 0;

  for (guint patch = 0; patch < N_PATCHES; patch++) {
    double x, y, found[3], rgb[3];

    if (!locate_patch (patch, view, &x, &y))
      continue;
    n_seen++;
    read_picture (picture, x, y, found);
    patch_color (footage, index, patch, rgb);
    if (change)
      change (rgb);
    for (int c = 0; c < 3; c++) {
      if (!(fabs (found[c] - rgb[c]) <= TOLERANCE))
        return g_strdup_printf (
            "%c of patch %u is %.3f, not %.3f", "RGB"[c], patch, found[c], rgb[c]);
    }
  }
  return n_seen ? NULL : g_strdup ("no patch is in view");
}

static char *
compare_tensor (const Footage *footage, GstBuffer *buffer, const TensorShape *shape,
    ColorChange change, const View *view)
{
  double aspect = footage->info.width * (1 - view->left - view->right) /
      (footage->info.height * (1 - view->top - view->bottom));
  GstMapInfo map;

  if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
    return g_strdup ("the tensor cannot be mapped");
  char *fault = compare_patches (footage, GST_BUFFER_OFFSET (buffer),
      &(Picture){ NULL, map.data, *shape, aspect }, change, view);
  gst_buffer_unmap (buffer, &map);
  return fault;
}

char *
footage_compare (
    const Footage *footage, GstBuffer *buffer, GstCaps *caps, ColorChange change, const View *view)
{
  guint64 index = GST_BUFFER_OFFSET (buffer);
  TensorShape shape;
  GstVideoFrame frame;

  if (index >= footage->n_frames)
    return g_strdup ("the frame has lost its offset");
  if (tensor_shape_from_caps (&shape, caps))
    return compare_tensor (footage, buffer, &shape, change, view);

  GstVideoInfo info = info_of (caps);
  if (!change && info.finfo == footage->info.finfo && info.width == footage->info.width &&
      info.height == footage->info.height)
    return footage_compare_outside (footage, buffer, &(GstVideoRectangle){ 0 });
  if (!gst_video_frame_map (&frame, &info, buffer, GST_MAP_READ))
    return g_strdup ("the frame cannot be mapped");
  char *fault = compare_patches (footage, index, &(Picture){ &frame }, change, view);
  gst_video_frame_unmap (&frame);
  return fault;
}

char *
footage_compare_outside (
    const Footage *footage, GstBuffer *buffer, const GstVideoRectangle *changed)
{
  GstVideoFrame frame;

  if (GST_BUFFER_OFFSET (buffer) >= footage->n_frames)
    return g_strdup ("the frame has lost its offset");
  if (!gst_video_frame_map (&frame, &footage->info, buffer, GST_MAP_READ))
    return g_strdup ("the frame cannot be mapped");
  char *fault = compare_bytes (footage, GST_BUFFER_OFFSET (buffer), &frame, changed);
  gst_video_frame_unmap (&frame);
  return fault;
}
