/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes an image from a video frame in memory. */
#include "effects/table.h"

#include "cuda/fail.h"

#include <gst/video/video.h>

static gboolean
read_caps (GstSample *sample, GstVideoInfo *info, GError **error)
{
  GstCaps *caps = gst_sample_get_caps (sample);

  if (!gst_sample_get_buffer (sample) || !caps || !gst_caps_is_fixed (caps) ||
      !gst_video_info_from_caps (info, caps) || !GST_VIDEO_INFO_IS_RGB (info) ||
      GST_VIDEO_INFO_IS_INTERLACED (info) || GST_VIDEO_FORMAT_INFO_HAS_PALETTE (info->finfo))
    return CUDAPIPE_FAIL (error, EFFECT,
        "the sample must have a buffer, and the caps of progressive video in an RGB format");
  if (MAX (info->width, info->height) > CUDAPIPE_MAX_IMAGE_SIDE ||
      (gint64) info->width * info->height > CUDAPIPE_MAX_IMAGE_PIXELS)
    return CUDAPIPE_FAIL (error, EFFECT,
        "the image is %dx%d, but the limits are %d a side and %d pixels in all", info->width,
        info->height, CUDAPIPE_MAX_IMAGE_SIDE, CUDAPIPE_MAX_IMAGE_PIXELS);
  return TRUE;
}

/* GStreamer unpacks every RGB format to A, R, G and B, in 8 or 16 bits. */
static void
unpack (const GstVideoFrame *frame, float *pixels)
{
  const GstVideoFormatInfo *format = frame->info.finfo;
  int width = frame->info.width;
  g_autofree guint16 *row = g_new (guint16, 4 * (gsize) width);

  for (int y = 0; y < frame->info.height; y++) {
    format->unpack_func (format, GST_VIDEO_PACK_FLAG_NONE, row, (gpointer *) frame->data,
        frame->info.stride, 0, y, width);
    for (int i = 0; i < 4 * width; i++) {
      int from = i / 4 * 4 + (i + 1) % 4;

      *pixels++ = format->unpack_format == GST_VIDEO_FORMAT_ARGB ? ((guint8 *) row)[from] / 255.0f
                                                                 : row[from] / 65535.0f;
    }
  }
}

CudapipeTable *
cudapipe_table_from_sample (GstSample *sample, GError **error)
{
  GstVideoInfo info;
  GstVideoFrame frame;
  float *pixels;

  if (!read_caps (sample, &info, error))
    return NULL;
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  if ((!gst_buffer_get_video_meta (buffer) && gst_buffer_get_size (buffer) < info.size) ||
      !gst_video_frame_map (&frame, &info, buffer, GST_MAP_READ)) {
    g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_EFFECT,
        "the sample's buffer does not hold a %dx%d image", info.width, info.height);
    return NULL;
  }
  /* A video meta may describe a larger frame. */
  frame.info.width = info.width;
  frame.info.height = info.height;

  CudapipeTable *table = cudapipe_table_new ((gsize) info.width * info.height, &pixels, error);
  if (table) {
    table->width = info.width;
    table->height = info.height;
    unpack (&frame, pixels);
  }
  gst_video_frame_unmap (&frame);
  return table;
}
