/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What our device memory and our pinned memory have in common. */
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
} CudapipeBlock;

/* The block behind a memory, or NULL if the memory is not ours. */
CudapipeBlock *cudapipe_memory_get_block (GstMemory *memory);
