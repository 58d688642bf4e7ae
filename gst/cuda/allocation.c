/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The driver's allocators, the limit on pinned memory, and the cache in front of both. */
#include "cuda/allocation.h"

#include "cuda/debug.h"
#include "cuda/deferred.h"
#include "cuda/right-of-way.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#define LIMIT_VARIABLE "CUDAPIPE_PINNED_LIMIT_MB"
#define MIB ((gsize) 1 << 20)

/* The driver packs smaller allocations together, and gives larger ones whole pages of the GPU. */
#define LARGEST_PACKED MIB
#define GPU_PAGE (2 * MIB)

/* Of one context's cache. It also keeps to an eighth of the GPU's memory, and to a quarter of the
 * limit on pinned memory. */
#define MAX_CACHED_DEVICE_BYTES (1024 * MIB)
#define MAX_CACHED_PINNED_BYTES (512 * MIB)
#define MAX_CACHED 4096
/* How many times larger than the request a cached allocation may be. */
#define MAX_OVERSIZE 2

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-allocation", "Driver allocations and their cache")

/* The cached allocations of all contexts, the oldest first. */
static GQueue cached = G_QUEUE_INIT;
static GMutex cache_lock;

static _Atomic guint64 pinned_bytes;

static const char *
name_of (CudapipeAllocationKind kind)
{
  return kind == CUDAPIPE_ALLOCATION_DEVICE ? "device" : "pinned";
}

static gboolean
read_pinned_limit (guint64 *bytes, GError **error)
{
  const char *text = g_getenv (LIMIT_VARIABLE);
  guint64 megabytes = 0;

  if (text && !g_ascii_string_to_unsigned (text, 10, 0, G_MAXUINT32, &megabytes, NULL))
    return CUDAPIPE_FAIL (error, MISUSE, LIMIT_VARIABLE "=%s is not a whole number.", text);
  *bytes = text ? megabytes * MIB : (guint64) sysconf (_SC_PHYS_PAGES) * getpagesize () / 2;
  return TRUE;
}

static gboolean
count_as_pinned (gsize size, guint64 limit, GError **error)
{
  guint64 used = pinned_bytes;

  while (used + size <= limit) {
    if (atomic_compare_exchange_weak (&pinned_bytes, &used, used + size))
      return TRUE;
  }
  return CUDAPIPE_FAIL (error, NO_MEMORY,
      "Cannot pin %" G_GSIZE_FORMAT " more bytes of host memory: %" G_GUINT64_FORMAT
      " MiB are pinned, and the limit is %" G_GUINT64_FORMAT " MiB. " LIMIT_VARIABLE " sets it.",
      size, used / MIB, limit / MIB);
}

static gboolean
register_pages (guint8 *data, gsize size)
{
  CUDAPIPE_RIGHT_OF_WAY;
  return CUDAPIPE_CALL (NULL, cuMemHostRegister, data, size, CU_MEMHOSTREGISTER_PORTABLE);
}

/* cuMemHostAlloc holds up the context while the system finds and clears the pages, which is most of
 * its time. Here that is done before the driver is called. */
static gboolean
map_and_register (CudapipeAllocation *allocation)
{
  gsize size = allocation->size, page = getpagesize ();
  guint8 *data = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  if (data == MAP_FAILED)
    return FALSE;
  madvise (data, size, MADV_HUGEPAGE);
  for (gsize offset = 0; offset < size; offset += page)
    data[offset] = 0;
  /* After a fork, copy-on-write would part the CPU's view of these pages from the GPU's. */
  allocation->registered = madvise (data, size, MADV_DONTFORK) == 0 && register_pages (data, size);
  if (allocation->registered)
    allocation->data = data;
  else
    munmap (data, size);
  return allocation->registered;
}

static gboolean
allocate_pinned (CudapipeAllocation *allocation, GError **error)
{
  guint64 limit = 0;

  if (!read_pinned_limit (&limit, error) || !count_as_pinned (allocation->size, limit, error))
    return FALSE;
  if (allocation->size > LARGEST_PACKED && map_and_register (allocation))
    return TRUE;

  CUDAPIPE_RIGHT_OF_WAY;
  if (CUDAPIPE_CALL (error, cuMemHostAlloc, (void **) &allocation->data, allocation->size,
          CU_MEMHOSTALLOC_PORTABLE))
    return TRUE;
  g_prefix_error (
      error, "Cannot allocate %" G_GSIZE_FORMAT " bytes of pinned memory: ", allocation->size);
  pinned_bytes -= allocation->size;
  return FALSE;
}

static gboolean
allocate_on_device (CudapipeAllocation *allocation, GError **error)
{
  gsize wanted = allocation->size;
  CUdeviceptr pointer = 0;

  if (wanted > LARGEST_PACKED)
    allocation->size = GST_ROUND_UP_N (wanted, GPU_PAGE);
  CUDAPIPE_RIGHT_OF_WAY;
  if (CUDAPIPE_CALL (error, cuMemAlloc, &pointer, allocation->size)) {
    allocation->data = (guint8 *) pointer;
    return TRUE;
  }
  g_prefix_error (error, "Cannot allocate %" G_GSIZE_FORMAT " bytes on GPU %d: ", wanted,
      allocation->context->device_id);
  return FALSE;
}

static CudapipeAllocation *
keep (const CudapipeAllocation *made)
{
  CudapipeAllocation *allocation = g_memdup2 (made, sizeof *made);

  g_object_ref (allocation->context);
  allocation->link.data = allocation;
  GST_DEBUG ("Took %" G_GSIZE_FORMAT " bytes of %s memory from the driver", made->size,
      name_of (made->kind));
  return allocation;
}

static CudapipeAllocation *
allocate (CudapipeContext *context, CudapipeAllocationKind kind, gsize size, GError **error)
{
  CudapipeAllocation made = { context, kind, .size = size };

  CUDAPIPE_GUARD_OR_RETURN (context, error, NULL);
  gboolean allocated = kind == CUDAPIPE_ALLOCATION_DEVICE ? allocate_on_device (&made, error)
                                                          : allocate_pinned (&made, error);
  return allocated ? keep (&made) : NULL;
}

CudapipeAllocation *
cudapipe_allocation_register (CudapipeContext *context, guint8 *data, gsize size)
{
  guint64 limit = 0;

  CUDAPIPE_GUARD_OR_RETURN (context, NULL, NULL);
  if (!read_pinned_limit (&limit, NULL) || !count_as_pinned (size, limit / 2, NULL))
    return NULL;
  if (register_pages (data, size))
    return keep (&(CudapipeAllocation){
        context, CUDAPIPE_ALLOCATION_PINNED, data, size, .registered = TRUE, .foreign = TRUE });
  pinned_bytes -= size;
  return NULL;
}

void
cudapipe_allocation_free (CudapipeAllocation *taken)
{
  g_autofree CudapipeAllocation *allocation = taken;
  g_autoptr (CudapipeContext) context = allocation->context;
  g_autoptr (GstMemory) owner = allocation->owner;
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;

  if (cudapipe_driver_is_lost_to_fork ())
    return;
  GST_DEBUG ("Freeing %" G_GSIZE_FORMAT " bytes of %s memory, which waits for the whole context",
      allocation->size, name_of (allocation->kind));
  cudapipe_guard_enter_to_clean (&guard, context);
  CUDAPIPE_RIGHT_OF_WAY;
  if (allocation->kind == CUDAPIPE_ALLOCATION_DEVICE) {
    CUDAPIPE_CALL (NULL, cuMemFree, (CUdeviceptr) allocation->data);
    return;
  }
  if (allocation->registered)
    CUDAPIPE_CALL (NULL, cuMemHostUnregister, allocation->data);
  else
    CUDAPIPE_CALL (NULL, cuMemFreeHost, allocation->data);
  if (allocation->registered && !allocation->foreign)
    munmap (allocation->data, allocation->size);
  pinned_bytes -= allocation->size;
}

static gboolean
is_of (const CudapipeAllocation *allocation, const CudapipeContext *context,
    CudapipeAllocationKind kinds)
{
  return (!context || allocation->context == context) && (allocation->kind & kinds);
}

/* Takes the smallest cached allocation that serves this size. `outgrown` tells whether the cache
 * has one that is only a little too small. */
static CudapipeAllocation *
take_cached (CudapipeContext *context, CudapipeAllocationKind kind, gsize size, gboolean *outgrown)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache_lock);
  CudapipeAllocation *best = NULL;

  for (GList *item = cached.tail; item; item = item->prev) {
    CudapipeAllocation *allocation = item->data;
    if (!is_of (allocation, context, kind) || allocation->foreign)
      continue;
    if (allocation->size < size)
      *outgrown |= allocation->size * MAX_OVERSIZE >= size;
    else if (allocation->size <= size * MAX_OVERSIZE && (!best || allocation->size < best->size))
      best = allocation;
  }
  if (best)
    g_queue_unlink (&cached, &best->link);
  return best;
}

/* The classes are the powers of two, and the sizes half way between them. */
static gsize
round_up_to_class (gsize size)
{
  gsize step = MAX (((gsize) 1 << g_bit_storage (size)) / 4, 1);
  return GST_ROUND_UP_N (size, step);
}

CudapipeAllocation *
cudapipe_allocation_new (
    CudapipeContext *context, CudapipeAllocationKind kind, gsize size, GError **error)
{
  g_autoptr (GError) cause = NULL;
  gboolean outgrown = FALSE;

  g_assert (context);
  if (!cudapipe_driver_check_not_forked (error))
    return NULL;
  CudapipeAllocation *allocation = take_cached (context, kind, size, &outgrown);
  if (allocation) {
    GST_DEBUG ("The cache serves %" G_GSIZE_FORMAT " bytes of %s memory with %" G_GSIZE_FORMAT,
        size, name_of (kind), allocation->size);
    return allocation;
  }

  /* A size that holds still takes no more than it needs. One that creeps up gets room to grow. */
  allocation = allocate (context, kind, outgrown ? round_up_to_class (size) : size, &cause);
  if (allocation)
    return allocation;
  if (cause->code != CUDAPIPE_ERROR_NO_MEMORY) {
    g_propagate_error (error, g_steal_pointer (&cause));
    return NULL;
  }

  GST_INFO ("Emptying the cache to make room. %s", cause->message);
  /* Ordinary memory can stand in for pinned memory, so a request for pinned memory waits only if
   * the cache did give some up. */
  if (kind == CUDAPIPE_ALLOCATION_DEVICE)
    cudapipe_wait_for_cleanup ();
  else if (cudapipe_allocations_evict (NULL, kind))
    cudapipe_wait_for_deferred ();
  return allocate (context, kind, size, error);
}

/* Under the cache's lock. Keeps the newest allocations that fit within the bounds, evicts the rest,
 * and says whether it evicted any. */
static gboolean
evict_beyond (
    CudapipeContext *context, CudapipeAllocationKind kinds, gsize room_in_bytes, guint room)
{
  gboolean evicted = FALSE;

  for (GList *item = cached.tail; item;) {
    CudapipeAllocation *allocation = item->data;
    item = item->prev;
    if (!is_of (allocation, context, kinds))
      continue;
    if (room > 0 && allocation->size <= room_in_bytes) {
      room--;
      room_in_bytes -= allocation->size;
    } else {
      g_queue_unlink (&cached, &allocation->link);
      cudapipe_defer (NULL, (GDestroyNotify) cudapipe_allocation_free, allocation);
      evicted = TRUE;
    }
  }
  return evicted;
}

static gsize
cache_capacity (const CudapipeContext *context, CudapipeAllocationKind kind)
{
  guint64 limit = 0;

  if (kind == CUDAPIPE_ALLOCATION_DEVICE)
    return MIN (MAX_CACHED_DEVICE_BYTES, context->device.memory / 8);
  read_pinned_limit (&limit, NULL);
  return MIN (MAX_CACHED_PINNED_BYTES, limit / 4);
}

void
cudapipe_allocation_release (CudapipeAllocation *allocation)
{
  if (cudapipe_driver_is_lost_to_fork ())
    return;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache_lock);
  CudapipeContext *context = allocation->context;
  CudapipeAllocationKind kind = allocation->kind;

  if (g_atomic_int_get (&context->n_streams) == 0) {
    cudapipe_defer (NULL, (GDestroyNotify) cudapipe_allocation_free, allocation);
    return;
  }
  g_queue_push_tail_link (&cached, &allocation->link);
  if (evict_beyond (context, kind, cache_capacity (context, kind), MAX_CACHED))
    GST_INFO ("The cache of %s memory is full, so running streams wait for a free", name_of (kind));
}

gboolean
cudapipe_allocations_evict (CudapipeContext *context, CudapipeAllocationKind kinds)
{
  /* The cache is empty until the driver has started. Not taking the lock then means that a fork
   * cannot find it held. */
  if (!cudapipe_driver_is_usable ())
    return FALSE;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache_lock);
  return evict_beyond (context, kinds, 0, 0);
}
