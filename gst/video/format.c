/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "video/format.h"

#define FORMAT(name) GST_VIDEO_FORMAT_##name

static const GstVideoFormat video_formats[] = {
  FORMAT (NV12),
  FORMAT (I420),
  FORMAT (RGBA),
  FORMAT (BGRA),
  FORMAT (YV12),
  FORMAT (NV21),
  FORMAT (P010_10LE),
  FORMAT (P012_LE),
  FORMAT (P016_LE),
  FORMAT (I420_10LE),
  FORMAT (I420_12LE),
  FORMAT (Y42B),
  FORMAT (I422_10LE),
  FORMAT (I422_12LE),
  FORMAT (YUY2),
  FORMAT (UYVY),
  FORMAT (Y444),
  FORMAT (Y444_10LE),
  FORMAT (Y444_12LE),
  FORMAT (Y444_16LE),
  FORMAT (VUYA),
  FORMAT (RGBx),
  FORMAT (BGRx),
  FORMAT (ARGB),
  FORMAT (ABGR),
  FORMAT (RGB),
  FORMAT (BGR),
  FORMAT (BGR10A2_LE),
  FORMAT (RGB10A2_LE),
  FORMAT (RGBP),
  FORMAT (BGRP),
  FORMAT (GBR),
  FORMAT (GBR_10LE),
  FORMAT (GBR_12LE),
  FORMAT (GBRA),
  FORMAT (NV16),
  FORMAT (NV24),
  FORMAT (YVYU),
  FORMAT (Y41B),
  FORMAT (AYUV),
  FORMAT (A420),
  FORMAT (xRGB),
  FORMAT (xBGR),
  FORMAT (ARGB64),
  FORMAT (RGBA64_LE),
  FORMAT (RGBA64_BE),
  FORMAT (v210),
  FORMAT (GRAY8),
  FORMAT (GRAY16_LE),
  FORMAT (GRAY16_BE),
#if GST_CHECK_VERSION(1, 24, 0)
  FORMAT (GBR_16LE),
#endif
};

static const char *const bayer_patterns[] = { "rggb", "grbg", "gbrg", "bggr" };

static const struct {
  const char *suffix;
  int depth;
  CudapipePacking packing;
} bayer_depths[] = {
  { "", 8, CUDAPIPE_PACKING_LITTLE_ENDIAN },
  { "10le", 10, CUDAPIPE_PACKING_LITTLE_ENDIAN },
  { "10be", 10, CUDAPIPE_PACKING_BIG_ENDIAN },
  { "12le", 12, CUDAPIPE_PACKING_LITTLE_ENDIAN },
  { "12be", 12, CUDAPIPE_PACKING_BIG_ENDIAN },
  { "14le", 14, CUDAPIPE_PACKING_LITTLE_ENDIAN },
  { "14be", 14, CUDAPIPE_PACKING_BIG_ENDIAN },
  { "16le", 16, CUDAPIPE_PACKING_LITTLE_ENDIAN },
  { "16be", 16, CUDAPIPE_PACKING_BIG_ENDIAN },
};

const GstVideoFormat *
cudapipe_video_formats (guint *n_formats)
{
  *n_formats = G_N_ELEMENTS (video_formats);
  return video_formats;
}

GstVideoFormat
cudapipe_video_format_from_name (const char *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (video_formats); i++) {
    if (g_strcmp0 (name, gst_video_format_to_string (video_formats[i])) == 0)
      return video_formats[i];
  }
  return GST_VIDEO_FORMAT_UNKNOWN;
}

/* GStreamer's table does not describe formats whose samples share a 32-bit word. */
static void
describe_shared_words (GstVideoFormat video_format, CudapipeFormat *format)
{
  if (video_format == GST_VIDEO_FORMAT_v210) {
    format->packing = CUDAPIPE_PACKING_V210;
    format->word_size = 4;
    for (int c = 0; c < 3; c++)
      format->components[c] = (CudapipeComponent){ .depth = 10 };
  } else if (video_format == FORMAT (RGB10A2_LE) || video_format == FORMAT (BGR10A2_LE)) {
    format->word_size = 4;
    for (int c = 0; c < 3; c++) {
      int place = video_format == FORMAT (RGB10A2_LE) ? c : 2 - c;
      format->components[c] = (CudapipeComponent){ .step = 4, .shift = 10 * place, .depth = 10 };
    }
    format->components[3] = (CudapipeComponent){ .step = 4, .shift = 30, .depth = 2 };
  }
}

CudapipeFormat
cudapipe_format_of_video (GstVideoFormat video_format)
{
  const GstVideoFormatInfo *info = gst_video_format_get_info (video_format);
  gboolean big_endian = video_format == FORMAT (GRAY16_BE) || video_format == FORMAT (RGBA64_BE);
  CudapipeFormat format = {
    .model = CUDAPIPE_MODEL_GRAY,
    .packing = big_endian ? CUDAPIPE_PACKING_BIG_ENDIAN : CUDAPIPE_PACKING_LITTLE_ENDIAN,
    .word_size = info->depth[0] > 8 ? 2 : 1,
    .sub_x = info->w_sub[1],
    .sub_y = info->h_sub[1],
  };

  if (!GST_VIDEO_FORMAT_INFO_IS_GRAY (info))
    format.model = GST_VIDEO_FORMAT_INFO_IS_YUV (info) ? CUDAPIPE_MODEL_YUV : CUDAPIPE_MODEL_RGB;
  for (guint c = 0; c < info->n_components; c++) {
    format.components[c] = (CudapipeComponent){ info->plane[c], info->poffset[c],
      info->pixel_stride[c], info->shift[c], info->depth[c] };
  }
  /* For P010 and its kin, GStreamer gives the offset of V in words. */
  format.components[2].offset = GST_ROUND_UP_N (format.components[2].offset, format.word_size);
  describe_shared_words (video_format, &format);
  return format;
}

CudapipeFormat
cudapipe_format_of_float4 (void)
{
  CudapipeFormat format = {
    .model = CUDAPIPE_MODEL_RGB, .packing = CUDAPIPE_PACKING_FLOAT, .word_size = 4
  };
  for (int c = 0; c < 4; c++)
    format.components[c] = (CudapipeComponent){ .offset = 4 * c, .step = 16, .depth = 32 };
  return format;
}

gboolean
cudapipe_format_of_bayer (const char *name, CudapipeFormat *format)
{
  for (guint p = 0; name && p < G_N_ELEMENTS (bayer_patterns); p++) {
    for (guint d = 0; d < G_N_ELEMENTS (bayer_depths); d++) {
      if (!g_str_has_prefix (name, bayer_patterns[p]) ||
          !g_str_equal (name + 4, bayer_depths[d].suffix))
        continue;
      int word_size = bayer_depths[d].depth > 8 ? 2 : 1;
      *format = (CudapipeFormat){
        .model = CUDAPIPE_MODEL_BAYER,
        .packing = bayer_depths[d].packing,
        .word_size = word_size,
        .red_x = p % 2,
        .red_y = p / 2,
        .components = { { .step = word_size, .depth = bayer_depths[d].depth } },
      };
      return TRUE;
    }
  }
  return FALSE;
}

GStrv
cudapipe_bayer_format_names (void)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  for (guint d = 0; d < G_N_ELEMENTS (bayer_depths); d++) {
    for (guint p = 0; p < G_N_ELEMENTS (bayer_patterns); p++) {
      g_autofree char *name = g_strconcat (bayer_patterns[p], bayer_depths[d].suffix, NULL);
      g_strv_builder_add (names, name);
    }
  }
  return g_strv_builder_end (names);
}

guint
cudapipe_format_n_planes (const CudapipeFormat *format)
{
  int last = 0;
  for (int c = 0; c < 4; c++)
    last = MAX (last, format->components[c].plane);
  return last + 1;
}

static int
subsampled (int length, int component, int sub)
{
  return component == 1 || component == 2 ? GST_VIDEO_SUB_SCALE (sub, length) : length;
}

gsize
cudapipe_format_row_bytes (const CudapipeFormat *format, guint plane, int width)
{
  if (format->packing == CUDAPIPE_PACKING_V210)
    return (gsize) (width + 5) / 6 * 16;

  gsize bytes = 0;
  for (int c = 0; c < 4; c++) {
    const CudapipeComponent *component = &format->components[c];
    if (component->depth && component->plane == (int) plane)
      bytes = MAX (bytes, (gsize) subsampled (width, c, format->sub_x) * component->step);
  }
  return bytes;
}

int
cudapipe_format_rows (const CudapipeFormat *format, guint plane, int height, gboolean interlaced)
{
  /* GStreamer gives both fields as many rows of chroma, except in P010 and its like. */
  gboolean is_like_p010 = format->word_size == 2 && cudapipe_format_n_planes (format) == 2;

  if (interlaced && format->sub_y && (plane == 1 || plane == 2) && !is_like_p010)
    height = GST_ROUND_UP_4 (height);
  for (int c = 0; c < 4; c++) {
    if (format->components[c].depth && format->components[c].plane == (int) plane)
      return subsampled (height, c, format->sub_y);
  }
  return 0;
}
