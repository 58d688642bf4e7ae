/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copying a frame's planes. */
#pragma once

#include "memory/access.h"

/* Queues the copy, under the stream's guard. At least one side is on a device, and a host side
 * that is not pinned makes the call block. */
gboolean cudapipe_copy_async (const CudapipePlanes *to, const CudapipePlanes *from,
    const CudapipeLayout *layout, const CudapipeStream *stream, GError **error);

/* Copies between host memories, on several threads if the frame is large. */
void cudapipe_copy_on_host (
    const CudapipePlanes *to, const CudapipePlanes *from, const CudapipeLayout *layout);

/* Zeroes the bytes that no copy writes, in a host frame with the layout's own offsets and strides.
 */
void cudapipe_zero_padding (guint8 *frame, const CudapipeLayout *layout);

/* The planes of a frame that lies at `base` with the offsets and strides of `placed`. */
CudapipePlanes cudapipe_planes_at (
    gpointer base, const GstVideoInfo *placed, guint n_planes, CudapipeContext *context);
