/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converting, cropping and drawing with no pipeline. */
#pragma once

#include <cudapipe/context.h>

G_BEGIN_DECLS

/**
 * CudapipeConverter:
 *
 * Queues work on frames in one context, on the caller's stream. Any thread may call, also several
 * at once. A call waits on the GPU for its frames' fences, and leaves its own mark in them. It
 * waits on the host only for the compiler, the first time that it meets a format.
 *
 * A frame is a sample with a buffer on the converter's GPU and the caps of video, as appsink and
 * cudapipe_buffer_get_row() give it. cudapipe_buffer_new_wrapped() makes a buffer of any device
 * memory. An output that the caller gives must be writable, and must not overlap an input.
 *
 * Boxes and classes are samples too, on that GPU or in system memory. Their caps are
 * `other/tensors`, with `types` of float16, float32, float64, uint8, int32 or int64.
 *
 * Options are named as cudaprocess's properties are. Each has that property's type, or is a string
 * as gst-launch-1.0 takes it.
 */
#define CUDAPIPE_TYPE_CONVERTER (cudapipe_converter_get_type ())
CUDAPIPE_API
G_DECLARE_FINAL_TYPE (CudapipeConverter, cudapipe_converter, CUDAPIPE, CONVERTER, GObject)

/**
 * cudapipe_converter_new:
 * @context: the context of the frames
 * @error: return location for an error
 *
 * Keep it for as long as there are frames, since it holds their kernels and scratch memory.
 * Dropping it does not wait for its work.
 *
 * Returns: (transfer full): a converter
 */
CUDAPIPE_API CudapipeConverter *cudapipe_converter_new (CudapipeContext *context, GError **error);

/**
 * cudapipe_converter_convert:
 * @converter: a converter
 * @frame: a frame, which may be a Bayer mosaic
 * @caps: the fixed caps of the result: video, or a tensor of one picture
 * @out: (nullable): the buffer to fill, or %NULL for a new one
 * @options: (nullable): any of cudaprocess's options for geometry, colour and tensors
 * @stream: (nullable): a CUstream of the context; %NULL is its default stream
 * @error: return location for an error
 *
 * Does what cudaprocess does with no effects, except that it does not deinterlace. A new buffer has
 * the frame's timestamps, and a new tensor has its letterbox too.
 *
 * Returns: (transfer full): the result
 */
CUDAPIPE_API GstSample *cudapipe_converter_convert (CudapipeConverter *converter, GstSample *frame,
    GstCaps *caps, GstBuffer *out, const GstStructure *options, gpointer stream, GError **error);

/**
 * cudapipe_converter_crop:
 * @converter: a converter
 * @frames: (array length=n_frames): frames of any sizes and formats
 * @n_frames: from 1 to 4096
 * @boxes: `dimensions=5:N`, with rows of a frame's number and x1, y1, x2, y2 in its pixels; or
 *   `7:N`, with the number and a 2x3 matrix from the crop's pixels to the frame's
 * @caps: the tensor's, with dimensions W:H:3:N or 3:W:H:N. N is at most 4096.
 * @out: (nullable): the buffer to fill, or %NULL for a new one
 * @options: (nullable): cudaprocess's options for colour and tensors, `antialias`, `border-color`,
 *   and `add-borders`, which is false here unless it is given
 * @stream: (nullable): a CUstream of the context; %NULL is its default stream
 * @error: return location for an error
 *
 * Scales each box into a row of a tensor. What lies off the frame has the border's colour. A box
 * that is empty, is not finite or names no frame gives a row of zeros.
 *
 * Returns: (transfer full): the tensor
 */
CUDAPIPE_API GstSample *cudapipe_converter_crop (CudapipeConverter *converter, GstSample **frames,
    guint n_frames, GstSample *boxes, GstCaps *caps, GstBuffer *out, const GstStructure *options,
    gpointer stream, GError **error);

/**
 * cudapipe_converter_draw:
 * @converter: a converter
 * @frames: (array length=n_frames): frames of any sizes and formats
 * @n_frames: from 1 to 4096
 * @boxes: (nullable): `dimensions=5:N`, as for cudapipe_converter_crop(); %NULL if there are none
 * @classes: (nullable): `dimensions=N`; with %NULL, every box has class 0
 * @names: (array zero-terminated=1) (nullable): the label of each class, as plain text
 * @hidden: (array length=n_hidden) (nullable): the classes to hide, from 0 to 4095
 * @n_hidden: their number
 * @out: (array length=n_out) (nullable): a buffer of the same caps for each frame. It may be the
 *   frame's own memory, to draw in place.
 * @n_out: @n_frames, or 0 for new buffers
 * @options: (nullable): `thickness`, 2 unless given, and `text-size`, 16 unless given, in pixels.
 *   0 leaves out the outlines or the labels.
 * @stream: (nullable): a CUstream of the context; %NULL is its default stream
 * @error: return location for an error
 *
 * Copies the frames, and draws an outline and a label for each box. A box of a hidden class is
 * blurred instead. A box that is empty, holds a NaN or names no frame draws nothing.
 *
 * Returns: (transfer container) (element-type GstSample): a result for each frame, which the array
 *   owns
 */
CUDAPIPE_API GPtrArray *cudapipe_converter_draw (CudapipeConverter *converter, GstSample **frames,
    guint n_frames, GstSample *boxes, GstSample *classes, const char *const *names,
    const int *hidden, guint n_hidden, GstBuffer **out, guint n_out, const GstStructure *options,
    gpointer stream, GError **error);

G_END_DECLS
