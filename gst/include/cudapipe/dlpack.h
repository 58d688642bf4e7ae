/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Exchanging frames with array libraries, with no copy. */
#pragma once

#include <cudapipe/buffer.h>

G_BEGIN_DECLS

/**
 * CUDAPIPE_WHOLE_FRAME:
 *
 * In place of a plane's number: all the planes, as one array.
 */
#define CUDAPIPE_WHOLE_FRAME (-1)

/**
 * cudapipe_buffer_to_dlpack:
 * @buffer: a frame or a tensor, on a GPU or in system memory
 * @caps: its caps
 * @plane: a plane's number, or %CUDAPIPE_WHOLE_FRAME
 * @stream: (nullable): the consumer's CUstream, which must outlive the result; %NULL is the default
 *   stream. It is ignored for system memory.
 * @versioned: whether to make a DLManagedTensorVersioned rather than a DLManagedTensor
 * @release: (nullable) (scope async): called once, on a thread of the library's, when @stream is no
 *   longer needed. It is not called on failure.
 * @user_data: passed to @release
 * @error: return location for an error
 *
 * Shares @buffer's memory for reading, as cudapipe_frame_begin() does. The deleter ends the frame:
 * any thread may call it, and it does not block. If @stream is capturing a graph then, it must last
 * until @release is called, which a cudapipe_wait_for_cleanup() after the capture brings about.
 *
 * A versioned tensor is marked read-only if anything else holds @buffer or its memory.
 *
 * A tensor has its caps' dimensions, slowest first. A plane is (rows, columns), or (rows, columns,
 * channels) if it interleaves several. A whole frame of like planes is (planes, rows, columns), and
 * one such as NV12 has its planes' rows one after another.
 *
 * Returns: (transfer none): a managed tensor, which the caller frees through its deleter
 */
CUDAPIPE_API gpointer cudapipe_buffer_to_dlpack (GstBuffer *buffer, GstCaps *caps, int plane,
    gpointer stream, gboolean versioned, CudapipeReleaseFunc release, gpointer user_data,
    GError **error);

/**
 * cudapipe_buffer_new_from_dlpack:
 * @tensor: (not nullable): a DLTensor in a GPU's primary context, with the type and shape that
 *   cudapipe_buffer_to_dlpack() gives a whole frame of @caps. Axes of length 1 do not matter.
 * @caps: fixed caps that describe the frame
 * @stream: (nullable): the CUstream on which it is being written; %NULL is the default stream
 * @release: (nullable) (scope async): as for cudapipe_buffer_new_wrapped()
 * @user_data: passed to @release
 * @error: return location for an error
 *
 * Returns: (transfer full): a buffer for appsrc that shares the tensor's memory
 */
CUDAPIPE_API GstBuffer *cudapipe_buffer_new_from_dlpack (gconstpointer tensor, GstCaps *caps,
    gpointer stream, CudapipeReleaseFunc release, gpointer user_data, GError **error);

/**
 * cudapipe_dlpack_to_capsule: (skip)
 * @managed: a result of cudapipe_buffer_to_dlpack(), which this takes
 * @versioned: as given there
 *
 * For the Python package: call it in a Python process, holding the interpreter's lock.
 *
 * Returns: a new reference to the PyCapsule that `__dlpack__` returns, or %NULL with Python's
 *   exception set
 */
CUDAPIPE_API gpointer cudapipe_dlpack_to_capsule (gpointer managed, gboolean versioned);

G_END_DECLS
