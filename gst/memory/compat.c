/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a GstCudaMemory of our own pointer, before and after libgstcuda's ABI changed. */
#include "memory/compat.h"

#if GST_CHECK_VERSION(1, 24, 0)

/* With no callback at all, libgstcuda would free the device pointer. */
static void
leave_alone (gpointer state)
{
}

GstMemory *
cudapipe_compat_memory_new (GstAllocator *allocator, GstCudaContext *context,
    const GstVideoInfo *info, CUdeviceptr pointer, gpointer state)
{
  return gst_cuda_allocator_alloc_wrapped (
      GST_CUDA_ALLOCATOR (allocator), context, NULL, info, pointer, state, leave_alone);
}

gpointer
cudapipe_compat_memory_get_state (GstMemory *memory)
{
  return gst_cuda_memory_get_user_data (GST_CUDA_MEMORY_CAST (memory));
}

void
cudapipe_compat_memory_free (GstAllocator *allocator, GstMemory *memory)
{
  GstAllocatorClass *stock = g_type_class_peek (GST_TYPE_CUDA_ALLOCATOR);
  stock->free (allocator, memory);
}

CUstream
cudapipe_compat_memory_get_stream (GstMemory *memory)
{
  GstCudaStream *stream = gst_cuda_memory_get_stream (GST_CUDA_MEMORY_CAST (memory));
  return stream ? gst_cuda_stream_get_handle (stream) : CU_STREAM_LEGACY;
}

#else

/* 1.22 cannot wrap a pointer, but only the allocator's own functions read a memory's private part,
 * and ours replaces them all. */
typedef struct {
  GstCudaMemory stock;
  gpointer state;
} Memory;

GstMemory *
cudapipe_compat_memory_new (GstAllocator *allocator, GstCudaContext *context,
    const GstVideoInfo *info, CUdeviceptr pointer, gpointer state)
{
  Memory *memory = g_new0 (Memory, 1);

  gst_memory_init (&memory->stock.mem, 0, allocator, NULL, info->size, 0, 0, info->size);
  memory->stock.context = gst_object_ref (context);
  memory->stock.info = *info;
  memory->state = state;
  return &memory->stock.mem;
}

gpointer
cudapipe_compat_memory_get_state (GstMemory *memory)
{
  return ((Memory *) memory)->state;
}

void
cudapipe_compat_memory_free (GstAllocator *allocator, GstMemory *memory)
{
  gst_object_unref (GST_CUDA_MEMORY_CAST (memory)->context);
  g_free (memory);
}

CUstream
cudapipe_compat_memory_get_stream (GstMemory *memory)
{
  return CU_STREAM_LEGACY;
}

#endif
