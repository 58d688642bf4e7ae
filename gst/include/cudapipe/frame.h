/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Using a buffer's planes on a stream of your own. */
#pragma once

#include <cudapipe/context.h>

G_BEGIN_DECLS

/**
 * CudapipeFrame:
 *
 * The planes of a buffer on the GPU, ready for work on one of the caller's streams. Any thread may
 * use a frame, one at a time.
 */
typedef struct _CudapipeFrame CudapipeFrame;

#define CUDAPIPE_TYPE_FRAME (cudapipe_frame_get_type ())
CUDAPIPE_API GType cudapipe_frame_get_type (void);

/**
 * cudapipe_frame_begin:
 * @buffer: a buffer in CUDA memory, made by this plugin or the stock one
 * @caps: its caps
 * @access: %GST_MAP_READ, %GST_MAP_WRITE or both. Writing needs a writable buffer.
 * @stream: (nullable): a CUstream of the buffer's context; %NULL is that context's default stream
 * @error: return location for an error
 *
 * Makes @stream wait, on the GPU, until the frame may be used. The calling thread does not wait,
 * and needs no current context. Queue work on @stream, and then end the frame. To capture a
 * graph, start after this call and finish before the frame ends.
 *
 * Returns: (transfer full): a frame that holds @buffer until it ends
 */
CUDAPIPE_API CudapipeFrame *cudapipe_frame_begin (
    GstBuffer *buffer, GstCaps *caps, GstMapFlags access, gpointer stream, GError **error);

/**
 * cudapipe_frame_end:
 * @frame: a frame that has not ended, whose stream still exists
 * @error: return location for an error
 *
 * Makes every later user of the buffer, and its pool, wait for what is queued on the stream now.
 * It does not block. Dropping the last reference also ends a frame, but cannot report an error. If
 * the stream is capturing a graph then, it must last until a cudapipe_wait_for_cleanup() after the
 * capture.
 *
 * Returns: %FALSE if the stream's work has failed, and the frame has ended all the same; or if the
 *   stream is capturing a graph, and it has not
 */
CUDAPIPE_API gboolean cudapipe_frame_end (CudapipeFrame *frame, GError **error);

/**
 * cudapipe_frame_ref:
 * @frame: a frame
 *
 * Returns: (transfer full): @frame
 */
CUDAPIPE_API CudapipeFrame *cudapipe_frame_ref (CudapipeFrame *frame);

/**
 * cudapipe_frame_unref:
 * @frame: (nullable) (transfer full): a frame
 */
CUDAPIPE_API void cudapipe_frame_unref (CudapipeFrame *frame);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudapipeFrame, cudapipe_frame_unref)

/**
 * cudapipe_frame_get_context:
 * @frame: a frame
 *
 * Returns: (transfer none): the context to take a guard of
 */
CUDAPIPE_API CudapipeContext *cudapipe_frame_get_context (CudapipeFrame *frame);

/**
 * cudapipe_frame_get_stream:
 * @frame: a frame
 *
 * Bindings need this in a handler of the `process` signal, whose own argument they cannot read.
 *
 * Returns: (nullable) (transfer none): the CUstream on which to use the frame
 */
CUDAPIPE_API gpointer cudapipe_frame_get_stream (CudapipeFrame *frame);

/**
 * cudapipe_frame_get_format:
 * @frame: a frame
 *
 * Returns: the caps' format, such as "NV12" or "rggb", or a tensor's type, such as "float16"
 */
CUDAPIPE_API const char *cudapipe_frame_get_format (CudapipeFrame *frame);

/**
 * cudapipe_frame_get_width:
 * @frame: a frame
 *
 * Returns: the width in pixels; 0 for a tensor that is not a picture
 */
CUDAPIPE_API int cudapipe_frame_get_width (CudapipeFrame *frame);

/**
 * cudapipe_frame_get_height:
 * @frame: a frame
 *
 * Returns: the height in pixels; 0 for a tensor that is not a picture
 */
CUDAPIPE_API int cudapipe_frame_get_height (CudapipeFrame *frame);

/**
 * cudapipe_frame_get_n_planes:
 * @frame: a frame
 *
 * Returns: the number of planes, which are in GStreamer's order. A tensor is one plane of one row.
 */
CUDAPIPE_API guint cudapipe_frame_get_n_planes (CudapipeFrame *frame);

/**
 * cudapipe_frame_get_plane:
 * @frame: a frame that has not ended
 * @plane: a plane's number
 *
 * Returns: its CUdeviceptr
 */
CUDAPIPE_API guint64 cudapipe_frame_get_plane (CudapipeFrame *frame, guint plane);

/**
 * cudapipe_frame_get_pitch:
 * @frame: a frame that has not ended
 * @plane: a plane's number
 *
 * Returns: the bytes from one of its rows to the next
 */
CUDAPIPE_API gsize cudapipe_frame_get_pitch (CudapipeFrame *frame, guint plane);

G_END_DECLS
