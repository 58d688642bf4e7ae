/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one table of pixel formats, and how each lays out its samples. */
#pragma once

#include "pass/abi.h"

#include <gst/video/video.h>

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
