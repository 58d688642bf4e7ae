/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames in device memory of our own, for code that has no pool of one size to take them from. The
 * context's cache of allocations serves them. Any thread may call. */
#pragma once

#include "memory/access.h"

/* A buffer with a video meta. */
GstBuffer *cudapipe_own_frame_new (
    CudapipeContext *context, const CudapipeLayout *layout, GError **error);

/* Whether a kernel in this context can read the planes where they are. */
gboolean cudapipe_planes_suit_kernels (
    const CudapipePlanes *planes, const CudapipeContext *context);

/* Takes `from`, which may be anywhere, and queues a copy with its flags, timestamps and metas. */
GstBuffer *cudapipe_own_frame_copy (CudapipeAccess *from, const CudapipeLayout *layout,
    const CudapipeStream *stream, GError **error);
