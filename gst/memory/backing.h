/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What lies behind one of our GstMemory objects, on the device or on the host. */
#pragma once

#include "cuda/allocation.h"
#include "memory/fence.h"

typedef struct CudapipeRecycler CudapipeRecycler;

typedef struct {
  CudapipeFence fence;
  gsize size;
  CudapipeAllocation
      *allocation;            /* NULL in wrapped memory, and in host memory that is not pinned */
  CudapipeRecycler *recycler; /* where it returns to; set only while it is handed out */
  gboolean has_zero_padding;  /* of a frame in a stage's pool of host memory */
} CudapipeBacking;

/* NULL if the memory is not ours. */
CudapipeBacking *cudapipe_memory_get_backing (GstMemory *memory);

static inline CudapipeFence *
cudapipe_memory_get_fence (GstMemory *memory)
{
  CudapipeBacking *backing = cudapipe_memory_get_backing (memory);
  return backing ? &backing->fence : NULL;
}
