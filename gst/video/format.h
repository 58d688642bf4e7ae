/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one table of pixel formats, and how each lays out its samples. */
#pragma once

#include <gst/video/video.h>

typedef enum {
  CUDAPIPE_MODEL_YUV,
  CUDAPIPE_MODEL_RGB,
  CUDAPIPE_MODEL_GRAY,
  CUDAPIPE_MODEL_BAYER,
} CudapipeModel;

/* The numbers are shared with kernels/pass/format.cuh. */
typedef enum {
  CUDAPIPE_PACKING_LITTLE_ENDIAN,
  CUDAPIPE_PACKING_BIG_ENDIAN,
  CUDAPIPE_PACKING_V210,
  CUDAPIPE_PACKING_HALF,
  CUDAPIPE_PACKING_FLOAT,
} CudapipePacking;

/* Sample x is `depth` bits, from bit `shift`, of the word at byte offset + x * step of its row. */
typedef struct {
  gint32 plane, offset, step, shift;
  gint32 depth; /* 0 if the format has no such component */
} CudapipeComponent;

/* Laid out as Format in kernels/pass/format.cuh, with no padding, so it can be compared as bytes.
 */
typedef struct {
  gint32 model;   /* CudapipeModel */
  gint32 packing; /* CudapipePacking */
  gint32 word_size;
  gint32 sub_x, sub_y;             /* log2 of the subsampling of components 1 and 2 */
  gint32 red_x, red_y;             /* where a Bayer pattern has its first red sample */
  CudapipeComponent components[4]; /* Y U V A, or R G B A */
} CudapipeFormat;

/* The supported video/x-raw formats, best first. */
const GstVideoFormat *cudapipe_video_formats (guint *n_formats);
/* GST_VIDEO_FORMAT_UNKNOWN unless it is supported. */
GstVideoFormat cudapipe_video_format_from_name (const char *name);

CudapipeFormat cudapipe_format_of_video (GstVideoFormat format);
/* Four floats a pixel: what travels between launches. */
CudapipeFormat cudapipe_format_of_float4 (void);
/* `name` is the format field of video/x-bayer caps. */
gboolean cudapipe_format_of_bayer (const char *name, CudapipeFormat *format);
/* Every such name, NULL-terminated. */
GStrv cudapipe_bayer_format_names (void);

guint cudapipe_format_n_planes (const CudapipeFormat *format);
gsize cudapipe_format_row_bytes (const CudapipeFormat *format, guint plane, int width);
int cudapipe_format_rows (
    const CudapipeFormat *format, guint plane, int height, gboolean interlaced);
