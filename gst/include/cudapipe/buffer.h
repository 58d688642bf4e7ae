/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Waiting for buffers, and making buffers to push into a pipeline. */
#pragma once

#include <cudapipe/context.h>

G_BEGIN_DECLS

/**
 * cudapipe_buffer_wait:
 * @buffer: any buffer
 * @error: return location for an error
 *
 * Sleeps until the GPU has finished writing @buffer. Mapping a buffer waits too, and
 * cudapipe_frame_begin() waits on the GPU instead. Any thread may call.
 *
 * Returns: %FALSE if that work failed
 */
CUDAPIPE_API gboolean cudapipe_buffer_wait (GstBuffer *buffer, GError **error);

/**
 * CudapipeReadyFunc:
 * @buffer: the buffer, which the GPU has finished writing
 * @error: (nullable): set if that work failed
 * @user_data: (closure): as given
 */
typedef void (*CudapipeReadyFunc) (GstBuffer *buffer, const GError *error, gpointer user_data);

/**
 * cudapipe_buffer_when_ready:
 * @buffer: any buffer, which is held until @callback has returned
 * @callback: (scope async): called once, on a thread of the library's. It may call CUDA, under a
 *   guard. Callbacks for different buffers run in no fixed order, and at the same time.
 * @user_data: passed to @callback
 *
 * Like cudapipe_buffer_wait(), but returns at once.
 */
CUDAPIPE_API void cudapipe_buffer_when_ready (
    GstBuffer *buffer, CudapipeReadyFunc callback, gpointer user_data);

/**
 * cudapipe_buffer_pool_new:
 * @context: the context to allocate in
 * @caps: fixed caps: with memory:CUDAMemory for device frames, and without for pinned host frames
 * @error: return location for an error
 *
 * A pool of frames to push into appsrc. It grows as needed and never makes its user wait. Fill a
 * device frame between cudapipe_frame_begin() and cudapipe_frame_end().
 *
 * Returns: (transfer full): an active pool
 */
CUDAPIPE_API GstBufferPool *cudapipe_buffer_pool_new (
    CudapipeContext *context, GstCaps *caps, GError **error);

/**
 * CudapipeReleaseFunc:
 * @user_data: (closure): as given
 */
typedef void (*CudapipeReleaseFunc) (gpointer user_data);

/**
 * cudapipe_buffer_new_wrapped:
 * @context: the context that owns @pointer
 * @caps: fixed caps that describe the frame
 * @pointer: the CUdeviceptr of the first plane. Other planes follow it with no rows between.
 * @pitch: the bytes from one row to the next, in every plane; 0 for the length of the longest row.
 *   A tensor is dense, so this is 0.
 * @stream: (nullable): the CUstream on which the frame is being written; %NULL is the default
 * stream
 * @release: (nullable) (scope async): called once, on a thread of the library's, when the buffer
 *   is gone and the GPU has finished with it. It is not called on failure.
 * @user_data: passed to @release
 * @error: return location for an error
 *
 * Makes a buffer of the application's own device memory, with no copy. cudaprocess reads it in
 * place if @pointer and @pitch are multiples of 16, and through a copy on the device otherwise.
 *
 * Returns: (transfer full): a buffer for appsrc
 */
CUDAPIPE_API GstBuffer *cudapipe_buffer_new_wrapped (CudapipeContext *context, GstCaps *caps,
    guint64 pointer, gsize pitch, gpointer stream, CudapipeReleaseFunc release, gpointer user_data,
    GError **error);

G_END_DECLS
