/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the GPU still has to do with one memory. Reading waits for the last write; writing
 * also waits for every reader. Any thread may call. */
#pragma once

#include "cuda/stream.h"

typedef struct {
  CudapipeContext *context; /* of the memory; a reference */
  GMutex lock;
  CudapipeMark *write;
  GPtrArray *reads;
  GstMapFlags foreign; /* access by code that knows no fences, which no mark covers yet */
} CudapipeFence;

void cudapipe_fence_init (CudapipeFence *fence, CudapipeContext *context);
/* For memory that nobody holds any more. Once the GPU has finished with it, clears the fence and
 * calls `function`, as deferred work with no mark. */
void cudapipe_fence_retire (CudapipeFence *fence, GDestroyNotify function, gpointer data);

/* `access` is what the caller is about to do: GST_MAP_READ, GST_MAP_WRITE or both. */
gboolean cudapipe_fence_wait_on_gpu (
    CudapipeFence *fence, GstMapFlags access, const CudapipeStream *stream, GError **error);
gboolean cudapipe_fence_wait_on_host (CudapipeFence *fence, GstMapFlags access, GError **error);
/* A new reference to a mark that `access` would have to wait for, or NULL if there is none. */
CudapipeMark *cudapipe_fence_find_pending (CudapipeFence *fence, GstMapFlags access);
/* Whether a write would not have to wait. */
gboolean cudapipe_fence_is_idle (CudapipeFence *fence);

/* Notes an access that waited for the fence and ends at `mark`. */
void cudapipe_fence_add (CudapipeFence *fence, GstMapFlags access, CudapipeMark *mark);
/* Notes that someone may have queued work on the default stream, or one that it waits for. */
void cudapipe_fence_add_foreign (CudapipeFence *fence, GstMapFlags access);
