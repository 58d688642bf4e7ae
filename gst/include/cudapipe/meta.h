/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading what cudaprocess and cudabatch attach to a buffer. */
#pragma once

#include <cudapipe/error.h>
#include <gst/gst.h>

G_BEGIN_DECLS

/**
 * cudapipe_buffer_get_results:
 * @buffer: a buffer from cudaprocess, on the GPU or after cudadownload
 * @error: return location for an error
 *
 * The `//!result` values that effects gave for this frame. Sleeps until the GPU has produced them.
 * Any thread may call.
 *
 * Returns: (transfer full): a `cudapipe-results` structure, with a structure field named after each
 *   effect that holds its results by name: a number, or a #GstValueArray of them
 */
CUDAPIPE_API GstStructure *cudapipe_buffer_get_results (GstBuffer *buffer, GError **error);

/**
 * cudapipe_buffer_get_letterbox:
 * @buffer: a tensor from cudaprocess, on the GPU or after cudadownload
 * @scale_x: (out): tensor pixels for each input pixel, across
 * @scale_y: (out): and down
 * @pad_x: (out): where the input's left edge lies in the tensor; negative if it was cropped
 * @pad_y: (out): and its top edge
 *
 * A point of the tensor lies at (x - @pad_x) / @scale_x, (y - @pad_y) / @scale_y of the input, as
 * that looks after `video-direction`. The same four doubles are the fields `scale-x`, `scale-y`,
 * `pad-x` and `pad-y` of the #GstCustomMeta `CudapipeLetterboxMeta`.
 *
 * Returns: whether @buffer has that meta
 */
CUDAPIPE_API gboolean cudapipe_buffer_get_letterbox (
    GstBuffer *buffer, double *scale_x, double *scale_y, double *pad_x, double *pad_y);

/**
 * cudapipe_buffer_get_n_rows:
 * @buffer: a tensor from cudabatch, on the GPU or after cudadownload
 *
 * Returns: how many of its rows, from the first, hold a frame; 0 for any other buffer
 */
CUDAPIPE_API guint cudapipe_buffer_get_n_rows (GstBuffer *buffer);

/**
 * cudapipe_buffer_get_row:
 * @buffer: a tensor from cudabatch, on the GPU or after cudadownload
 * @row: a row's number
 *
 * The frame that a row was made of: on the GPU, at its own size, and with its own caps, segment and
 * timestamps. Others hold it too, so do not change it.
 *
 * The sample's info has `pad`, the number of its sink pad (a guint); `arrival`, the
 * g_get_monotonic_time() at which it was queued (a gint64); and the doubles `scale-x`, `scale-y`,
 * `pad-x` and `pad-y`, as for cudapipe_buffer_get_letterbox().
 *
 * Returns: (transfer full) (nullable): the frame, or %NULL for a row that is not in use
 */
CUDAPIPE_API GstSample *cudapipe_buffer_get_row (GstBuffer *buffer, guint row);

G_END_DECLS
