/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Everything that differs between versions of libgstcuda, whose ABI changed at 1.24. */
#pragma once

#include <gst/cuda/gstcudamemory.h>

/* A GstCudaMemory of `allocator` around device memory that it does not own. The allocator must do
 * its own mapping and copying. */
GstMemory *cudapipe_compat_memory_new (GstAllocator *allocator, GstCudaContext *context,
    const GstVideoInfo *info, CUdeviceptr pointer, gpointer state);
gpointer cudapipe_compat_memory_get_state (GstMemory *memory);
void cudapipe_compat_memory_free (GstAllocator *allocator, GstMemory *memory);

/* The stream on which the stock elements order their work on a memory of theirs. */
CUstream cudapipe_compat_memory_get_stream (GstMemory *memory);
