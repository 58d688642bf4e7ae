/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes memories back through their dispose function, and keeps as many as the stream needs. */
#include "memory/recycler.h"

#include "cuda/debug.h"
#include "memory/device-memory.h"
#include "memory/pinned-memory.h"

/* Enough for a stream that keeps the GPU busy, so a pool never shrinks below it. */
#define USUAL_COUNT (CUDAPIPE_FRAMES_IN_FLIGHT + 1)
/* Spares that were not needed for this many frames are given up. A large pool waits longer. */
#define SHORTEST_REVIEW 64

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-recycler", "The growth and shrinking of pools")

struct CudapipeRecycler {
  CudapipeContext *context;
  gboolean on_device;
  GstVideoInfo info; /* only the size, for pinned memory */

  GMutex lock;
  GQueue spare; /* the one that came back first is the likeliest to be idle */
  gboolean closed, resting;
  guint count;
  guint64 bytes;
  guint n_taken, fewest_spare; /* since the last review */
};

static CudapipeRecycler *
recycler_new (CudapipeContext *context, gboolean on_device, const GstVideoInfo *info)
{
  CudapipeRecycler *recycler = g_atomic_rc_box_new0 (CudapipeRecycler);

  recycler->context = g_object_ref (context);
  recycler->on_device = on_device;
  recycler->info = *info;
  g_mutex_init (&recycler->lock);
  return recycler;
}

CudapipeRecycler *
cudapipe_recycler_new_device (CudapipeContext *context, const GstVideoInfo *info)
{
  return recycler_new (context, TRUE, info);
}

CudapipeRecycler *
cudapipe_recycler_new_pinned (CudapipeContext *context, gsize size)
{
  return recycler_new (context, FALSE, &(GstVideoInfo){ .size = size });
}

static void
recycler_clear (gpointer data)
{
  CudapipeRecycler *recycler = data;

  g_mutex_clear (&recycler->lock);
  g_object_unref (recycler->context);
}

static gsize
bytes_of (GstMemory *memory)
{
  const CudapipeBacking *backing = cudapipe_memory_get_backing (memory);
  return backing->allocation ? backing->allocation->size : backing->size;
}

/* Under the lock. */
static void
forget (CudapipeRecycler *recycler, GstMemory *memory)
{
  recycler->count--;
  recycler->bytes -= bytes_of (memory);
}

/* A memory is freed outside the lock, since that runs the destructors of what encoders attach. */
static void
shrink (CudapipeRecycler *recycler, guint n_unneeded)
{
  GQueue dropped = G_QUEUE_INIT;

  g_mutex_lock (&recycler->lock);
  while (dropped.length < n_unneeded && recycler->spare.length && recycler->count > USUAL_COUNT) {
    g_queue_push_tail (&dropped, g_queue_pop_tail (&recycler->spare));
    forget (recycler, dropped.tail->data);
  }
  g_mutex_unlock (&recycler->lock);

  if (dropped.length)
    GST_DEBUG ("Pool %p gives up %u frames", (gpointer) recycler, dropped.length);
  g_queue_clear_full (&dropped, (GDestroyNotify) gst_memory_unref);
}

void
cudapipe_recycler_rest (CudapipeRecycler *recycler)
{
  g_mutex_lock (&recycler->lock);
  recycler->resting = TRUE;
  g_mutex_unlock (&recycler->lock);
  shrink (recycler, G_MAXUINT);
}

void
cudapipe_recycler_close (CudapipeRecycler *recycler)
{
  if (cudapipe_driver_is_lost_to_fork ())
    return;
  g_mutex_lock (&recycler->lock);
  GQueue spare = recycler->spare;
  g_queue_init (&recycler->spare);
  recycler->closed = TRUE;
  g_mutex_unlock (&recycler->lock);

  g_queue_clear_full (&spare, (GDestroyNotify) gst_memory_unref);
  g_atomic_rc_box_release_full (recycler, recycler_clear);
}

/* The memory's dispose function: gives whether to free it. */
static gboolean
come_back (GstMiniObject *object)
{
  GstMemory *memory = GST_MEMORY_CAST (object);
  CudapipeRecycler *recycler = g_steal_pointer (&cudapipe_memory_get_backing (memory)->recycler);

  object->dispose = NULL;
  if (cudapipe_driver_is_lost_to_fork ())
    return TRUE;
  g_mutex_lock (&recycler->lock);
  gboolean unwanted = recycler->closed || (recycler->resting && recycler->count > USUAL_COUNT) ||
      cudapipe_pinned_memory_has_expired (memory);
  if (unwanted)
    forget (recycler, memory);
  else
    g_queue_push_tail (&recycler->spare, gst_memory_ref (memory));
  g_mutex_unlock (&recycler->lock);

  g_atomic_rc_box_release_full (recycler, recycler_clear);
  return unwanted;
}

/* Under the lock, before each frame. Gives how many spares have proved unneeded. */
static guint
review (CudapipeRecycler *recycler)
{
  guint fewest = recycler->fewest_spare = MIN (recycler->fewest_spare, recycler->spare.length);

  recycler->resting = FALSE;
  if (++recycler->n_taken < MAX (SHORTEST_REVIEW, 2 * recycler->count))
    return 0;
  recycler->n_taken = 0;
  recycler->fewest_spare = G_MAXUINT;
  return fewest - MIN (fewest, CUDAPIPE_FRAMES_IN_FLIGHT);
}

/* Reusing a busy device memory makes the next write wait on the GPU. That costs nothing once enough
 * frames lie between the two, and it bounds the memory when a reader is slow. */
static GstMemory *
take_spare (CudapipeRecycler *recycler, guint *n_unneeded)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&recycler->lock);
  GstMemory *oldest = g_queue_peek_head (&recycler->spare);

  *n_unneeded = review (recycler);
  if (recycler->on_device && recycler->spare.length >= CUDAPIPE_FRAMES_IN_FLIGHT)
    return g_queue_pop_head (&recycler->spare);
  if (oldest && cudapipe_fence_is_idle (cudapipe_memory_get_fence (oldest)))
    return g_queue_pop_head (&recycler->spare);
  return NULL;
}

static GstMemory *
make (CudapipeRecycler *recycler, GError **error)
{
  GstMemory *memory = recycler->on_device
      ? cudapipe_device_memory_new (recycler->context, &recycler->info, error)
      : cudapipe_pinned_memory_new (recycler->context, recycler->info.size, error);

  if (!memory)
    return NULL;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&recycler->lock);
  recycler->count++;
  recycler->bytes += bytes_of (memory);
  GST_DEBUG ("Pool %p grows to %u frames of %" G_GSIZE_FORMAT " bytes", (gpointer) recycler,
      recycler->count, recycler->info.size);
  return memory;
}

/* A stream that has come to need most of its frames would otherwise allocate the last at some
 * hiccup much later. */
static GstMemory *
grow (CudapipeRecycler *recycler, GError **error)
{
  g_autoptr (GstMemory) needed = make (recycler, error);
  g_autoptr (GError) cause = NULL;

  if (!needed || cudapipe_recycler_measure (recycler, NULL) != CUDAPIPE_FRAMES_IN_FLIGHT)
    return g_steal_pointer (&needed);

  g_autoptr (GstMemory) extra = make (recycler, &cause);
  if (!extra && cause->code != CUDAPIPE_ERROR_NO_MEMORY) {
    g_propagate_error (error, g_steal_pointer (&cause));
    return NULL;
  }
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&recycler->lock);
  if (extra && !recycler->closed)
    g_queue_push_head (&recycler->spare, g_steal_pointer (&extra));
  return g_steal_pointer (&needed);
}

GstMemory *
cudapipe_recycler_take (CudapipeRecycler *recycler, GError **error)
{
  if (!cudapipe_driver_check_not_forked (error))
    return NULL;

  guint n_unneeded = 0;
  GstMemory *memory = take_spare (recycler, &n_unneeded);
  if (n_unneeded)
    shrink (recycler, n_unneeded);
  if (!memory && !(memory = grow (recycler, error)))
    return NULL;
  if (recycler->on_device)
    cudapipe_device_memory_forget_contents (memory);
  memory->offset = 0;
  memory->size = memory->maxsize;
  GST_MINI_OBJECT_FLAGS (memory) = GST_MINI_OBJECT_FLAG_LOCKABLE;
  memory->mini_object.dispose = come_back;
  cudapipe_memory_get_backing (memory)->recycler = g_atomic_rc_box_acquire (recycler);
  return memory;
}

gsize
cudapipe_recycler_get_memory_size (const CudapipeRecycler *recycler)
{
  return recycler->info.size;
}

guint
cudapipe_recycler_measure (CudapipeRecycler *recycler, guint64 *bytes)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&recycler->lock);

  if (bytes)
    *bytes += recycler->bytes;
  return recycler->count;
}
