/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads caps and video metas into layouts. */
#include "video/layout.h"

#include "cuda/fail.h"
#include "video/planes.h"

#include <gst/cuda/gstcudamemory.h>

/* The stock elements read planes as textures, which need these. */
#define PITCH_ALIGNMENT 64
#define PLANE_ALIGNMENT 512

static const struct {
  const char *name;
  int size;
  int packing; /* -1 if it cannot hold a picture */
} tensor_types[] = {
  { "float32", 4, CUDAPIPE_PACKING_FLOAT },
  { "float16", 2, CUDAPIPE_PACKING_HALF },
  { "uint8", 1, CUDAPIPE_PACKING_LITTLE_ENDIAN },
  { "int8", 1, -1 },
  { "int16", 2, -1 },
  { "uint16", 2, -1 },
  { "int32", 4, -1 },
  { "uint32", 4, -1 },
  { "int64", 8, -1 },
  { "uint64", 8, -1 },
  { "float64", 8, -1 },
};

static void
measure_planes (CudapipeLayout *layout)
{
  gboolean holds_both_fields = GST_VIDEO_INFO_IS_INTERLACED (&layout->info) &&
      layout->info.interlace_mode != GST_VIDEO_INTERLACE_MODE_ALTERNATE;

  layout->width = layout->info.width;
  layout->height = GST_VIDEO_INFO_FIELD_HEIGHT (&layout->info);
  layout->n_planes = cudapipe_format_n_planes (&layout->format);
  for (guint plane = 0; plane < layout->n_planes; plane++) {
    layout->row_bytes[plane] = cudapipe_format_row_bytes (&layout->format, plane, layout->width);
    layout->rows[plane] =
        cudapipe_format_rows (&layout->format, plane, layout->height, holds_both_fields);
  }
}

static gboolean
check_size (GstVideoFormat format, gint64 width, gint64 height, GError **error)
{
  GstVideoInfo info;

  if (width >= 1 && height >= 1 && MAX (width, height) <= CUDAPIPE_MAX_DIMENSION &&
      gst_video_info_set_format (&info, format, width, height) && info.size <= G_MAXUINT32)
    return TRUE;
  return CUDAPIPE_FAIL (error, FRAME,
      "A %s frame of %" G_GINT64_FORMAT "x%" G_GINT64_FORMAT
      " is outside the limits: from 1 to %d pixels each way, and under 4 GiB.",
      gst_video_format_to_string (format), width, height, CUDAPIPE_MAX_DIMENSION);
}

static gboolean
read_frame (CudapipeLayout *layout, const GstCaps *caps, GstVideoFormat format, GError **error)
{
  g_autoptr (GstCaps) video_caps = gst_caps_copy (caps);
  GstStructure *structure = gst_caps_get_structure (video_caps, 0);
  int width = 0, height = 0;

  gst_structure_get_int (structure, "width", &width);
  gst_structure_get_int (structure, "height", &height);
  if (!check_size (format, width, height, error))
    return FALSE;
  gst_structure_set_name (structure, "video/x-raw");
  gst_structure_set (structure, "format", G_TYPE_STRING, gst_video_format_to_string (format), NULL);
  if (g_strcmp0 (gst_structure_get_string (structure, "interlace-mode"), "alternate") == 0 &&
      !cudapipe_features_are_alternate (gst_caps_get_features (caps, 0)))
    return CUDAPIPE_FAIL (
        error, FRAME, "Caps with interlace-mode=alternate need the feature format:Interlaced.");
  if (!gst_video_info_from_caps (&layout->info, video_caps))
    return CUDAPIPE_FAIL (error, FRAME, "The caps are not valid video caps.");
  if (layout->info.interlace_mode == GST_VIDEO_INTERLACE_MODE_FIELDS)
    return CUDAPIPE_FAIL (
        error, FRAME, "Fields must be interleaved in one frame, or alternate, not \"fields\".");
  measure_planes (layout);
  return TRUE;
}

static gboolean
read_video (CudapipeLayout *layout, const GstCaps *caps, const char *name, GError **error)
{
  GstVideoFormat format = cudapipe_video_format_from_name (name);

  if (format == GST_VIDEO_FORMAT_UNKNOWN)
    return CUDAPIPE_FAIL (error, FRAME, "The format %s is not supported.", GST_STR_NULL (name));
  layout->media = CUDAPIPE_MEDIA_VIDEO;
  layout->format = cudapipe_format_of_video (format);
  return read_frame (layout, caps, format, error);
}

static gboolean
read_bayer (CudapipeLayout *layout, const GstCaps *caps, const char *name, GError **error)
{
  if (!cudapipe_format_of_bayer (name, &layout->format))
    return CUDAPIPE_FAIL (
        error, FRAME, "The Bayer format %s is not supported.", GST_STR_NULL (name));
  layout->media = CUDAPIPE_MEDIA_BAYER;

  int word_size = layout->format.word_size;
  if (!read_frame (layout, caps,
          word_size == 1 ? GST_VIDEO_FORMAT_GRAY8 : GST_VIDEO_FORMAT_GRAY16_LE, error))
    return FALSE;
  layout->info.stride[0] = GST_ROUND_UP_4 (layout->width) * word_size;
  layout->info.size = (gsize) layout->info.stride[0] * layout->height;
  return TRUE;
}

/* Gives the number of elements, or 0 for text that is not a list of dimensions. */
static guint64
read_dimensions (const char *text, guint64 dimensions[CUDAPIPE_MAX_TENSOR_RANK])
{
  g_auto (GStrv) parts = g_strsplit (text ? text : "", ":", 0);
  guint rank = g_strv_length (parts);
  guint64 count = rank >= 1 && rank <= CUDAPIPE_MAX_TENSOR_RANK;

  for (guint i = 0; i < CUDAPIPE_MAX_TENSOR_RANK; i++) {
    dimensions[i] = 1;
    if (i < rank &&
        !g_ascii_string_to_unsigned (g_strstrip (parts[i]), 10, 1, G_MAXINT, &dimensions[i], NULL))
      return 0;
    count = MIN (count * dimensions[i], G_MAXUINT32);
  }
  return count;
}

/* Gives the number of channels, or 0. A single row or column of one channel is only a vector. */
static int
count_channels (const guint64 *dimensions, gboolean *interleaved)
{
  *interleaved = dimensions[0] == 3 || (dimensions[0] == 1 && dimensions[2] != 3);
  if (dimensions[0] == 3 || dimensions[2] == 3)
    return 3;
  return dimensions[*interleaved] > 1 && dimensions[*interleaved + 1] > 1;
}

static void
find_tensor_picture (CudapipeLayout *layout, guint type, const guint64 *dimensions, guint64 count)
{
  gboolean interleaved;
  int n_channels = count_channels (dimensions, &interleaved), size = tensor_types[type].size;
  guint64 width = dimensions[interleaved], height = dimensions[interleaved + 1];

  if (tensor_types[type].packing < 0 || count != n_channels * width * height ||
      MAX (width, height) > CUDAPIPE_MAX_DIMENSION)
    return;
  layout->width = width;
  layout->height = height;
  layout->format =
      (CudapipeFormat){ .model = n_channels == 1 ? CUDAPIPE_MODEL_GRAY : CUDAPIPE_MODEL_RGB,
        .packing = tensor_types[type].packing,
        .word_size = size };
  for (int c = 0; c < n_channels; c++) {
    layout->format.components[c] = interleaved
        ? (CudapipeComponent){ .offset = c * size, .step = n_channels * size, .depth = 8 * size }
        : (CudapipeComponent){ .plane = c, .step = size, .depth = 8 * size };
  }
}

static gboolean
read_tensor (CudapipeLayout *layout, const GstStructure *structure, GError **error)
{
  const char *type_name = gst_structure_get_string (structure, "types");
  const char *shape = gst_structure_get_string (structure, "dimensions");
  guint64 dimensions[CUDAPIPE_MAX_TENSOR_RANK];
  guint type = 0;

  while (type < G_N_ELEMENTS (tensor_types) && g_strcmp0 (type_name, tensor_types[type].name))
    type++;
  if (type == G_N_ELEMENTS (tensor_types))
    return CUDAPIPE_FAIL (error, FRAME, "types=%s is not one tensor type, such as float32.",
        GST_STR_NULL (type_name));

  guint64 count = read_dimensions (shape, dimensions);
  guint64 size = count * tensor_types[type].size;
  if (size == 0 || size > G_MAXINT32)
    return CUDAPIPE_FAIL (error, FRAME,
        "dimensions=%s is not the shape of one tensor under 2 GiB, such as 640:640:3:1.",
        GST_STR_NULL (shape));

  layout->media = CUDAPIPE_MEDIA_TENSOR;
  gst_video_info_set_format (&layout->info, GST_VIDEO_FORMAT_GRAY8, 1, 1);
  gst_structure_get_fraction (structure, "framerate", &layout->info.fps_n, &layout->info.fps_d);
  layout->info.width = layout->info.stride[0] = size;
  layout->info.size = layout->row_bytes[0] = size;
  layout->n_planes = layout->rows[0] = 1;
  find_tensor_picture (layout, type, dimensions, count);
  return TRUE;
}

gboolean
cudapipe_layout_from_caps (CudapipeLayout *layout, const GstCaps *caps, GError **error)
{
  if (!caps || !gst_caps_is_fixed (caps))
    return CUDAPIPE_FAIL (error, FRAME, "The caps are missing or not fixed.");

  const GstStructure *structure = gst_caps_get_structure (caps, 0);
  const char *format = gst_structure_get_string (structure, "format");
  memset (layout, 0, sizeof *layout);
  layout->on_device = gst_caps_features_contains (
      gst_caps_get_features (caps, 0), GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY);

  if (gst_structure_has_name (structure, "video/x-raw"))
    return read_video (layout, caps, format, error);
  if (gst_structure_has_name (structure, "video/x-bayer"))
    return read_bayer (layout, caps, format, error);
  if (gst_structure_has_name (structure, "other/tensors"))
    return read_tensor (layout, structure, error);
  return CUDAPIPE_FAIL (error, FRAME, "%s is not video/x-raw, video/x-bayer or other/tensors.",
      gst_structure_get_name (structure));
}

gboolean
cudapipe_layout_for_buffer (
    CudapipeLayout *layout, const CudapipeLayout *of_caps, GstBuffer *buffer, GError **error)
{
  const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);
  GstVideoFormat format = GST_VIDEO_INFO_FORMAT (&of_caps->info);

  *layout = *of_caps;
  if (!meta || layout->media != CUDAPIPE_MEDIA_VIDEO)
    return TRUE;

  gboolean cropped = gst_buffer_get_video_crop_meta (buffer) != NULL;
  if (meta->format != format || meta->n_planes != layout->n_planes ||
      (!cropped && (meta->width < (guint) layout->width || meta->height < (guint) layout->height)))
    return CUDAPIPE_FAIL (error, FRAME,
        "The buffer's video meta says %s %ux%u in %u planes, but the caps say %s %dx%d.",
        gst_video_format_to_string (meta->format), meta->width, meta->height, meta->n_planes,
        gst_video_format_to_string (format), layout->width, layout->height);
  if (!cropped)
    return TRUE;

  if (!check_size (format, meta->width, meta->height, error))
    return FALSE;
  GstVideoInfo whole;
  gst_video_info_set_interlaced_format (
      &whole, format, layout->info.interlace_mode, meta->width, meta->height);
  layout->info.width = whole.width;
  layout->info.height = whole.height;
  layout->info.size = whole.size;
  memcpy (layout->info.offset, whole.offset, sizeof whole.offset);
  memcpy (layout->info.stride, whole.stride, sizeof whole.stride);
  measure_planes (layout);
  return TRUE;
}

gboolean
cudapipe_buffer_is_interlaced (GstBuffer *buffer, const GstVideoInfo *info)
{
  if (info->interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED)
    return buffer && GST_BUFFER_FLAG_IS_SET (buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED);
  return GST_VIDEO_INFO_IS_INTERLACED (info);
}

GstVideoRectangle
cudapipe_buffer_find_visible (GstBuffer *buffer, int width, int height)
{
  const GstVideoCropMeta *crop = buffer ? gst_buffer_get_video_crop_meta (buffer) : NULL;

  return crop ? (GstVideoRectangle){ crop->x, crop->y, crop->width, crop->height }
              : (GstVideoRectangle){ 0, 0, width, height };
}

CudapipeLayout
cudapipe_layout_deinterlaced (const CudapipeLayout *layout)
{
  CudapipeLayout whole = *layout;

  whole.info.interlace_mode = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
  measure_planes (&whole);
  return whole;
}

gsize
cudapipe_layout_longest_row (const CudapipeLayout *layout)
{
  gsize longest = 0;

  for (guint plane = 0; plane < layout->n_planes; plane++)
    longest = MAX (longest, layout->row_bytes[plane]);
  return longest;
}

GstVideoInfo
cudapipe_layout_with_pitch (const CudapipeLayout *layout, gsize pitch)
{
  GstVideoInfo placed = layout->info;

  for (guint plane = 0; plane < layout->n_planes; plane++)
    placed.stride[plane] = pitch;
  cudapipe_stack_planes (&placed, layout->n_planes, layout->rows, 1);
  return placed;
}

/* Stock encoders need one pitch and no rows between planes. The pitch is as tight as possible: the
 * usual sizes then have no padding, and cross the link as one linear copy. */
GstVideoInfo
cudapipe_layout_device_info (const CudapipeLayout *layout)
{
  if (layout->media == CUDAPIPE_MEDIA_TENSOR)
    return layout->info;

  gsize longest = cudapipe_layout_longest_row (layout);
  GstVideoInfo tight =
      cudapipe_layout_with_pitch (layout, GST_ROUND_UP_N (longest, PITCH_ALIGNMENT));
  for (guint plane = 0; plane < layout->n_planes; plane++) {
    if (tight.offset[plane] % PLANE_ALIGNMENT)
      return cudapipe_layout_with_pitch (layout, GST_ROUND_UP_N (longest, PLANE_ALIGNMENT));
  }
  return tight;
}

GstVideoChromaSite
cudapipe_chroma_site_of (const GstStructure *structure)
{
  const char *name = gst_structure_get_string (structure, "chroma-site");
  GstVideoChromaSite stated = name ? gst_video_chroma_site_from_string (name) : 0;
  int height = 0;

  if (stated != GST_VIDEO_CHROMA_SITE_UNKNOWN)
    return stated;
  gst_structure_get_int (structure, "height", &height);
  return height > CUDAPIPE_LARGEST_SD_HEIGHT ? GST_VIDEO_CHROMA_SITE_MPEG2
                                             : GST_VIDEO_CHROMA_SITE_JPEG;
}

gsize
cudapipe_layout_payload (const CudapipeLayout *layout)
{
  gsize bytes = 0;
  for (guint plane = 0; plane < layout->n_planes; plane++)
    bytes += layout->row_bytes[plane] * layout->rows[plane];
  return bytes;
}

GstVideoMeta *
cudapipe_layout_add_meta (
    const CudapipeLayout *layout, GstBuffer *buffer, const GstVideoInfo *placed)
{
  if (layout->media != CUDAPIPE_MEDIA_VIDEO)
    return NULL;
  return gst_buffer_add_video_meta_full (buffer, GST_VIDEO_FRAME_FLAG_NONE,
      GST_VIDEO_INFO_FORMAT (placed), layout->width, layout->info.height, layout->n_planes,
      (gsize *) placed->offset, (gint *) placed->stride);
}

gboolean
cudapipe_features_are_alternate (const GstCapsFeatures *features)
{
  return !gst_caps_features_is_any (features) &&
      gst_caps_features_contains (features, GST_CAPS_FEATURE_FORMAT_INTERLACED);
}

GstCapsFeatures *
cudapipe_features_new (const char *memory, gboolean alternate)
{
  GstCapsFeatures *features = gst_caps_features_new_empty ();

  /* Other elements leave system memory unnamed beside format:Interlaced. */
  if (memory && !(alternate && g_str_equal (memory, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY)))
    gst_caps_features_add (features, memory);
  if (alternate)
    gst_caps_features_add (features, GST_CAPS_FEATURE_FORMAT_INTERLACED);
  return features;
}
