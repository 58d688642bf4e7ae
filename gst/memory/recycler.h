/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Hands out memories of one kind and size, which come back by themselves when their last reference
 * goes. It never waits and has no maximum, and shrinks again after a burst. Any thread may call. */
#pragma once

#include "memory/backing.h"

#include <gst/video/video.h>

/* How many frames an element keeps queued on the GPU. Four fill the link in both directions. */
#define CUDAPIPE_FRAMES_IN_FLIGHT 4

/* The GPU may still be using a device memory that is handed out: wait for its fence. */
CudapipeRecycler *cudapipe_recycler_new_device (CudapipeContext *context, const GstVideoInfo *info);
/* A pinned memory that is handed out is idle. */
CudapipeRecycler *cudapipe_recycler_new_pinned (CudapipeContext *context, gsize size);
/* Frees the spare memories now, and the others when they come back. */
void cudapipe_recycler_close (CudapipeRecycler *recycler);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudapipeRecycler, cudapipe_recycler_close)

/* For a stream that has ended: keeps only a few memories, until the next is taken. */
void cudapipe_recycler_rest (CudapipeRecycler *recycler);

GstMemory *cudapipe_recycler_take (CudapipeRecycler *recycler, GError **error);

gsize cudapipe_recycler_get_memory_size (const CudapipeRecycler *recycler);
/* How many memories it has, handed out or spare. Adds what they take to `bytes`, unless NULL. */
guint cudapipe_recycler_measure (CudapipeRecycler *recycler, guint64 *bytes);
