/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and writes R'G'B' colours in frames of any format, with no help from the plugin. */
#pragma once

#include <gst/video/video.h>

typedef struct {
  int width, height, sample_size;
  gboolean planar;
} TensorShape;

/* FALSE unless the caps are those of a tensor that holds a picture. */
gboolean tensor_shape_from_caps (TensorShape *shape, const GstCaps *caps);
void tensor_read (const TensorShape *shape, const guint8 *data, int x, int y, double rgb[3]);

void frame_read (const GstVideoFrame *frame, int x, int y, double rgb[3]);
void frame_fill (
    GstVideoFrame *frame, int left, int top, int width, int height, const double rgb[3]);
