/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The allocator of our host memory, which is pinned whenever that is possible. */
#include "memory/pinned-memory.h"

#include "cuda/debug.h"

#include <stdlib.h>
#include <unistd.h>

/* How long memory that could not be pinned is reused. It is then replaced, in case there is room to
 * pin by then. */
#define UNPINNED_LIFETIME G_TIME_SPAN_SECOND

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-pinned", "Page-locked host memory")

typedef struct {
  GstMemory memory;
  guint8 *data;
  gint64 made_at;
  CudapipeBacking backing; /* unused in a part, which has a parent */
} PinnedMemory;

G_DECLARE_FINAL_TYPE (
    CudapipePinnedAllocator, cudapipe_pinned_allocator, CUDAPIPE, PINNED_ALLOCATOR, GstAllocator)

struct _CudapipePinnedAllocator {
  GstAllocator parent;
};

G_DEFINE_TYPE (CudapipePinnedAllocator, cudapipe_pinned_allocator, GST_TYPE_ALLOCATOR)

static GstAllocator *
the_allocator (void)
{
  static GstAllocator *allocator;

  if (g_once_init_enter (&allocator)) {
    GstAllocator *made = g_object_new (cudapipe_pinned_allocator_get_type (), NULL);
    GST_OBJECT_FLAG_SET (made, GST_OBJECT_FLAG_MAY_BE_LEAKED);
    g_once_init_leave (&allocator, gst_object_ref_sink (made));
  }
  return allocator;
}

static PinnedMemory *
whole_of (GstMemory *memory)
{
  return (PinnedMemory *) (memory->parent ? memory->parent : memory);
}

CudapipeBacking *
cudapipe_pinned_memory_get_backing (GstMemory *memory)
{
  return memory->allocator == the_allocator () ? &whole_of (memory)->backing : NULL;
}

guint8 *
cudapipe_pinned_memory_get_data (GstMemory *memory)
{
  return memory->allocator == the_allocator () ? whole_of (memory)->data + memory->offset : NULL;
}

gboolean
cudapipe_pinned_memory_is_pageable (GstMemory *memory)
{
  return memory->allocator == the_allocator () && !whole_of (memory)->backing.allocation;
}

gboolean
cudapipe_pinned_memory_has_expired (GstMemory *memory)
{
  return cudapipe_pinned_memory_is_pageable (memory) &&
      g_get_monotonic_time () - whole_of (memory)->made_at > UNPINNED_LIFETIME;
}

GstMemory *
cudapipe_pinned_memory_new (CudapipeContext *context, gsize size, GError **error)
{
  g_autoptr (GError) cause = NULL;
  CudapipeAllocation *allocation =
      cudapipe_allocation_new (context, CUDAPIPE_ALLOCATION_PINNED, size, &cause);
  gpointer data = allocation ? allocation->data : NULL;

  if (!allocation) {
    if (cause->code != CUDAPIPE_ERROR_NO_MEMORY ||
        posix_memalign (&data, getpagesize (), size) != 0) {
      g_propagate_error (error, g_steal_pointer (&cause));
      return NULL;
    }
    GST_WARNING ("Using ordinary memory, which is slower. %s", cause->message);
  }

  PinnedMemory *pinned = g_new0 (PinnedMemory, 1);
  gst_memory_init (&pinned->memory, 0, the_allocator (), NULL, size, 63, 0, size);
  pinned->data = data;
  pinned->made_at = g_get_monotonic_time ();
  pinned->backing.size = size;
  pinned->backing.allocation = allocation;
  cudapipe_fence_init (&pinned->backing.fence, context);
  return &pinned->memory;
}

static void
free_whole (gpointer data)
{
  g_autofree PinnedMemory *pinned = data;

  if (pinned->backing.allocation)
    cudapipe_allocation_release (pinned->backing.allocation);
  else
    free (pinned->data);
}

static void
free_memory (GstAllocator *allocator, GstMemory *memory)
{
  if (memory->parent)
    g_free (memory);
  else
    cudapipe_fence_retire (&whole_of (memory)->backing.fence, free_whole, memory);
}

static gpointer
map_memory (GstMemory *memory, gsize maxsize, GstMapFlags flags)
{
  PinnedMemory *whole = whole_of (memory);
  g_autoptr (GError) error = NULL;

  if (cudapipe_fence_wait_on_host (&whole->backing.fence, flags, &error))
    return whole->data;
  GST_ERROR ("Cannot map: %s", error->message);
  return NULL;
}

static void
unmap_memory (GstMemory *memory)
{
}

static GstMemory *
share_memory (GstMemory *memory, gssize offset, gssize size)
{
  PinnedMemory *part = g_new0 (PinnedMemory, 1);

  gst_memory_init (&part->memory, GST_MEMORY_FLAG_READONLY, memory->allocator,
      &whole_of (memory)->memory, memory->maxsize, memory->align, memory->offset + offset,
      size < 0 ? memory->size - offset : (gsize) size);
  return &part->memory;
}

static void
cudapipe_pinned_allocator_class_init (CudapipePinnedAllocatorClass *klass)
{
  GST_ALLOCATOR_CLASS (klass)->free = free_memory;
}

static void
cudapipe_pinned_allocator_init (CudapipePinnedAllocator *self)
{
  GstAllocator *allocator = GST_ALLOCATOR (self);

  allocator->mem_type = "CudapipePinnedMemory";
  allocator->mem_map = map_memory;
  allocator->mem_unmap = unmap_memory;
  allocator->mem_share = share_memory;
  GST_OBJECT_FLAG_SET (self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
}
