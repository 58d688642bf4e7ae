/* SPDX-License-Identifier: LGPL-2.1-or-later */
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
  g_auto (GStrv) parts = g_regex_split_simple ("^(\\w+):(\\d+)x(\\d+)$", text, 0, 0);

  if (strchr (text, '/'))
    return g_strdup (text);
  if (g_strv_length (parts) < 4)
    fail_row ("\"%s\" is neither caps nor FORMAT:WIDTHxHEIGHT", text);

  const char *format = parts[1];
  int width = g_ascii_strtoll (parts[2], NULL, 10), height = g_ascii_strtoll (parts[3], NULL, 10);
  if (options.shrink > 1) {
    width = shrunk (width);
    height = shrunk (height);
  }
  if (g_str_has_prefix (format, "float") || g_str_equal (format, "uint8"))
    return g_strdup_printf (
        "other/tensors,format=static,num_tensors=1,types=%s,dimensions=(string)%d:%d:3:1", format,
        width, height);

  GstVideoFormat known = gst_video_format_from_string (format);
  gboolean yuv = known && GST_VIDEO_FORMAT_INFO_IS_YUV (gst_video_format_get_info (known));
  return g_strdup_printf ("video/x-%s,format=%s,width=%d,height=%d%s", known ? "raw" : "bayer",
      format, width, height, yuv ? ",colorimetry=bt709" : "");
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
compare_bytes (const Footage *footage, guint index, const GstVideoFrame *frame)
{
  const GstVideoInfo *info = &footage->info;

  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES (info); plane++) {
    int components[GST_VIDEO_MAX_COMPONENTS];
    gst_video_format_info_component (info->finfo, plane, components);
    gsize row_bytes = GST_VIDEO_INFO_COMP_WIDTH (info, components[0]) *
        GST_VIDEO_INFO_COMP_PSTRIDE (info, components[0]);

    for (int y = 0; y < plane_rows (info, plane); y++) {
      if (memcmp (footage->frames[index] + info->offset[plane] + (gsize) y * info->stride[plane],
              (guint8 *) frame->data[plane] + (gsize) y * frame->info.stride[plane],
              row_bytes) != 0)
        return g_strdup_printf ("row %d of plane %u differs", y, plane);
    }
  }
  return NULL;
}

static char *
compare_patches (
    const Footage *footage, guint index, double found[N_PATCHES][3], ColorChange change)
{
  for (guint patch = 0; patch < N_PATCHES; patch++) {
    double rgb[3];
    patch_color (footage, index, patch, rgb);
    if (change)
      change (rgb);
    for (int c = 0; c < 3; c++) {
      if (!(fabs (found[patch][c] - rgb[c]) <= TOLERANCE))
        return g_strdup_printf (
            "%c of patch %u is %.3f, not %.3f", "RGB"[c], patch, found[patch][c], rgb[c]);
    }
  }
  return NULL;
}

/* A tensor's picture is letterboxed. */
static char *
compare_tensor (
    const Footage *footage, GstBuffer *buffer, const TensorShape *shape, ColorChange change)
{
  int width = footage->info.width, height = footage->info.height;
  double scale = MIN ((double) shape->width / width, (double) shape->height / height);
  double x, y, found[N_PATCHES][3];
  GstMapInfo map;

  if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
    return g_strdup ("the tensor cannot be mapped");
  for (guint patch = 0; patch < N_PATCHES; patch++) {
    patch_centre (patch, &x, &y);
    tensor_read (shape, map.data, shape->width / 2.0 + (x - 0.5) * width * scale,
        shape->height / 2.0 + (y - 0.5) * height * scale, found[patch]);
  }
  gst_buffer_unmap (buffer, &map);
  return compare_patches (footage, GST_BUFFER_OFFSET (buffer), found, change);
}

char *
footage_compare (const Footage *footage, GstBuffer *buffer, GstCaps *caps, ColorChange change)
{
  guint64 index = GST_BUFFER_OFFSET (buffer);
  double x, y, found[N_PATCHES][3];
  TensorShape shape;
  GstVideoFrame frame;

  if (index >= footage->n_frames)
    return g_strdup ("the frame has lost its offset");
  if (tensor_shape_from_caps (&shape, caps))
    return compare_tensor (footage, buffer, &shape, change);

  GstVideoInfo info = info_of (caps);
  if (!gst_video_frame_map (&frame, &info, buffer, GST_MAP_READ))
    return g_strdup ("the frame cannot be mapped");
  for (guint patch = 0; patch < N_PATCHES; patch++) {
    patch_centre (patch, &x, &y);
    frame_read (&frame, x * info.width, y * info.height, found[patch]);
  }
  gboolean untouched = !change && info.finfo == footage->info.finfo &&
      info.width == footage->info.width && info.height == footage->info.height;
  char *fault = untouched ? compare_bytes (footage, index, &frame)
                          : compare_patches (footage, index, found, change);
  gst_video_frame_unmap (&frame);
  return fault;
}
