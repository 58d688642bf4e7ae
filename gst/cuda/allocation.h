/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Device and pinned memory from the driver, and each context's cache of what has been released.
 * A free stalls every stream in the context, so while any of our streams is open there, released
 * allocations are kept and serve later requests. Any thread may call, with or without a guard. */
#pragma once

#include "cuda/context.h"

typedef enum {
  CUDAPIPE_ALLOCATION_DEVICE = 1 << 0,
  CUDAPIPE_ALLOCATION_PINNED = 1 << 1,
  CUDAPIPE_ALLOCATION_ANY = CUDAPIPE_ALLOCATION_DEVICE | CUDAPIPE_ALLOCATION_PINNED,
} CudapipeAllocationKind;

typedef struct {
  CudapipeContext *context; /* a reference */
  CudapipeAllocationKind kind;
  guint8 *data;
  gsize size; /* what it really takes, which may be more than was asked for */

  gboolean registered; /* pages that were pinned afterwards, not by the driver's allocator */
  gboolean foreign;    /* someone else's pages, which never serve another request */
  GstMemory *owner;    /* a reference that keeps foreign pages allocated, or NULL */
  GList link;
} CudapipeAllocation;

/* The error is CUDAPIPE_ERROR_NO_MEMORY if the GPU is full, or no more can be pinned. */
CudapipeAllocation *cudapipe_allocation_new (
    CudapipeContext *context, CudapipeAllocationKind kind, gsize size, GError **error);
/* Pins someone else's pages, or gives NULL. That can be done without, so it may take only the first
 * half of the limit on pinned memory, and leaves the rest to the pools. */
CudapipeAllocation *cudapipe_allocation_register (
    CudapipeContext *context, guint8 *data, gsize size);

/* Only once the GPU has finished with it. Never blocks. Someone else's pages need an `owner`. */
void cudapipe_allocation_release (CudapipeAllocation *allocation);
/* Gives it back to the driver now, which waits for all work in the context. */
void cudapipe_allocation_free (CudapipeAllocation *allocation);

/* Defers the freeing of what is cached in a context, or in all for NULL. Gives whether there was
 * anything. */
gboolean cudapipe_allocations_evict (CudapipeContext *context, CudapipeAllocationKind kinds);
