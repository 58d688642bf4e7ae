/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "memory/pinned-memory.h"

#include "cuda/debug.h"
#include "cuda/janitor.h"
#include "cuda/right-of-way.h"

#include <unistd.h>

#define BUDGET_VARIABLE "CUDAPIPE_PINNED_LIMIT_MB"

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-pinned", "Page-locked host memory")

typedef struct {
  GstMemory memory;
  guint8 *data;
  CudapipeBlock block; /* unused in a part, which has a parent */
} PinnedMemory;

G_DECLARE_FINAL_TYPE (
    CudapipePinnedAllocator, cudapipe_pinned_allocator, CUDAPIPE, PINNED_ALLOCATOR, GstAllocator)

struct _CudapipePinnedAllocator {
  GstAllocator parent;
};

G_DEFINE_TYPE (CudapipePinnedAllocator, cudapipe_pinned_allocator, GST_TYPE_ALLOCATOR)

static guint64 budget_used;
G_LOCK_DEFINE_STATIC (budget_used);

static gboolean
read_budget (guint64 *bytes, GError **error)
{
  const char *text = g_getenv (BUDGET_VARIABLE);
  guint64 megabytes = 0;

  if (text && !g_ascii_string_to_unsigned (text, 10, 0, G_MAXUINT32, &megabytes, NULL))
    return CUDAPIPE_FAIL (error, MISUSE, BUDGET_VARIABLE "=%s is not a whole number.", text);
  *bytes = text ? megabytes << 20 : (guint64) sysconf (_SC_PHYS_PAGES) * sysconf (_SC_PAGESIZE) / 2;
  return TRUE;
}

static gboolean
take_below (guint64 limit, gsize size, guint64 *used)
{
  G_LOCK (budget_used);
  *used = budget_used;
  if (*used + size <= limit)
    budget_used += size;
  G_UNLOCK (budget_used);
  return *used + size <= limit;
}

gboolean
cudapipe_pinned_budget_take_spare (gsize size)
{
  guint64 budget = 0, used = 0;

  return read_budget (&budget, NULL) && take_below (budget / 2, size, &used);
}

static gboolean
take_from_budget (gsize size, GError **error)
{
  guint64 budget = 0, used = 0;

  if (!read_budget (&budget, error))
    return FALSE;
  return take_below (budget, size, &used) ||
      CUDAPIPE_FAIL (error, NO_MEMORY,
          "Cannot pin %" G_GSIZE_FORMAT " more bytes of host memory: %" G_GUINT64_FORMAT
          " MiB are pinned, and the limit is %" G_GUINT64_FORMAT " MiB. " BUDGET_VARIABLE
          " sets it.",
          size, used >> 20, budget >> 20);
}

void
cudapipe_pinned_budget_return (gsize size)
{
  G_LOCK (budget_used);
  budget_used -= size;
  G_UNLOCK (budget_used);
}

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

CudapipeBlock *
cudapipe_pinned_memory_get_block (GstMemory *memory)
{
  return memory->allocator == the_allocator () ? &whole_of (memory)->block : NULL;
}

guint8 *
cudapipe_pinned_memory_get_data (GstMemory *memory)
{
  return memory->allocator == the_allocator () ? whole_of (memory)->data + memory->offset : NULL;
}

static gboolean
allocate (CudapipeContext *context, gsize size, void **data, GError **error)
{
  CUDAPIPE_GUARD_OR_RETURN (context, error, FALSE);
  if (!take_from_budget (size, error))
    return FALSE;
  CUDAPIPE_RIGHT_OF_WAY;
  if (CUDAPIPE_CALL (error, cuMemHostAlloc, data, size, CU_MEMHOSTALLOC_PORTABLE))
    return TRUE;
  g_prefix_error (error, "Cannot allocate %" G_GSIZE_FORMAT " bytes of pinned memory: ", size);
  cudapipe_pinned_budget_return (size);
  return FALSE;
}

GstMemory *
cudapipe_pinned_memory_new (CudapipeContext *context, gsize size, GError **error)
{
  g_autoptr (GError) cause = NULL;
  void *data = NULL;

  /* Memory that was dropped a moment ago may be all that is missing. */
  if (!allocate (context, size, &data, &cause)) {
    if (cause->code != CUDAPIPE_ERROR_NO_MEMORY) {
      g_propagate_error (error, g_steal_pointer (&cause));
      return NULL;
    }
    cudapipe_wait_for_cleanup ();
    if (!allocate (context, size, &data, error))
      return NULL;
  }

  PinnedMemory *pinned = g_new0 (PinnedMemory, 1);
  gst_memory_init (&pinned->memory, 0, the_allocator (), NULL, size, 63, 0, size);
  pinned->data = data;
  pinned->block.size = size;
  cudapipe_fence_init (&pinned->block.fence, context);
  return &pinned->memory;
}

static void
free_whole (gpointer data)
{
  g_autofree PinnedMemory *pinned = data;
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;

  cudapipe_guard_enter_to_clean (&guard, pinned->block.fence.context);
  cudapipe_fence_clear (&pinned->block.fence);
  CUDAPIPE_RIGHT_OF_WAY;
  CUDAPIPE_CALL (NULL, cuMemFreeHost, pinned->data);
  cudapipe_pinned_budget_return (pinned->block.size);
}

static void
free_memory (GstAllocator *allocator, GstMemory *memory)
{
  if (memory->parent)
    g_free (memory);
  else
    cudapipe_janitor_add (free_whole, memory);
}

static gpointer
map_memory (GstMemory *memory, gsize maxsize, GstMapFlags flags)
{
  PinnedMemory *whole = whole_of (memory);
  g_autoptr (GError) error = NULL;

  if (cudapipe_fence_wait_on_host (&whole->block.fence, flags, &error))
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
