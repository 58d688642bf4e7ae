/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The allocator of our device memory. The CPU maps it through a pinned mirror. */
#include "memory/device-memory.h"

#include "memory/compat.h"
#include "cuda/debug.h"
#include "memory/pinned-memory.h"
#include "memory/recycler.h"

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-memory", "Fenced device memory")

typedef enum {
  MIRROR_STALE,
  MIRROR_CURRENT,
  MIRROR_NEWER, /* the CPU has written to it */
} MirrorState;

typedef struct {
  CudapipeBacking backing;
  CUdeviceptr pointer;

  GDestroyNotify release; /* of wrapped memory */
  gpointer user_data;

  GMutex mirror_lock;
  GstMemory *mirror; /* the pinned copy that CPU maps see */
  MirrorState mirror_state;
} State;

typedef struct {
  GstCudaAllocator parent;
} CudapipeDeviceAllocator;

typedef struct {
  GstCudaAllocatorClass parent_class;
} CudapipeDeviceAllocatorClass;

static GType cudapipe_device_allocator_get_type (void);
G_DEFINE_TYPE (CudapipeDeviceAllocator, cudapipe_device_allocator, GST_TYPE_CUDA_ALLOCATOR)

static GstAllocator *
the_allocator (void)
{
  static GstAllocator *allocator;

  if (g_once_init_enter (&allocator)) {
    GstAllocator *made = g_object_new (cudapipe_device_allocator_get_type (), NULL);
    GST_OBJECT_FLAG_SET (made, GST_OBJECT_FLAG_MAY_BE_LEAKED);
    g_once_init_leave (&allocator, gst_object_ref_sink (made));
  }
  return allocator;
}

static State *
state_of (GstMemory *memory)
{
  return cudapipe_compat_memory_get_state (memory);
}

CudapipeBacking *
cudapipe_device_memory_get_backing (GstMemory *memory)
{
  return memory->allocator == the_allocator () ? &state_of (memory)->backing : NULL;
}

CudapipeBacking *
cudapipe_memory_get_backing (GstMemory *memory)
{
  CudapipeBacking *backing = cudapipe_device_memory_get_backing (memory);
  return backing ? backing : cudapipe_pinned_memory_get_backing (memory);
}

static GstMemory *
memory_new (CudapipeContext *context, const GstVideoInfo *info, const State *initial)
{
  State *state = g_memdup2 (initial, sizeof *initial);

  state->backing.size = info->size;
  cudapipe_fence_init (&state->backing.fence, context);
  g_mutex_init (&state->mirror_lock);
  return cudapipe_compat_memory_new (
      the_allocator (), context->gst_context, info, state->pointer, state);
}

GstMemory *
cudapipe_device_memory_new (CudapipeContext *context, const GstVideoInfo *info, GError **error)
{
  State state = { 0 };

  state.backing.allocation =
      cudapipe_allocation_new (context, CUDAPIPE_ALLOCATION_DEVICE, info->size, error);
  if (!state.backing.allocation)
    return NULL;
  state.pointer = (CUdeviceptr) state.backing.allocation->data;
  return memory_new (context, info, &state);
}

GstMemory *
cudapipe_device_memory_wrap (CudapipeContext *context, const GstVideoInfo *info,
    CUdeviceptr pointer, GDestroyNotify release, gpointer user_data)
{
  return memory_new (
      context, info, &(State){ .pointer = pointer, .release = release, .user_data = user_data });
}

static void
free_state (gpointer data)
{
  g_autofree State *state = data;
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;

  g_clear_pointer (&state->backing.allocation, cudapipe_allocation_release);
  if (state->release) {
    cudapipe_guard_enter_to_clean (&guard, state->backing.fence.context);
    state->release (state->user_data);
  }
  g_clear_pointer (&state->mirror, gst_memory_unref);
  g_mutex_clear (&state->mirror_lock);
}

static void
free_memory (GstAllocator *allocator, GstMemory *memory)
{
  State *state = state_of (memory);

  cudapipe_compat_memory_free (allocator, memory);
  cudapipe_fence_retire (&state->backing.fence, free_state, state);
}

/* Copies between any two addresses of this context and sleeps until that is done. Exactly one of
 * each pair is set. */
static gboolean
copy_now (CudapipeContext *context, CUdeviceptr to, void *to_host, CUdeviceptr from,
    const void *from_host, gsize size, GError **error)
{
  CudapipeStream stream = { context };
  gboolean queued;

  CUDAPIPE_GUARD_OR_RETURN (context, error, FALSE);
  if (!cudapipe_context_get_map_stream (context, &stream.handle, error))
    return FALSE;
  if (to_host)
    queued = CUDAPIPE_CALL (error, cuMemcpyDtoHAsync, to_host, from, size, stream.handle);
  else if (from_host)
    queued = CUDAPIPE_CALL (error, cuMemcpyHtoDAsync, to, from_host, size, stream.handle);
  else
    queued = CUDAPIPE_CALL (error, cuMemcpyDtoDAsync, to, from, size, stream.handle);

  g_autoptr (CudapipeMark) mark = queued ? cudapipe_stream_mark (&stream, error) : NULL;
  return mark && cudapipe_mark_wait (mark, error);
}

gboolean
cudapipe_device_memory_get_pointer (
    GstMemory *memory, GstMapFlags access, CUdeviceptr *pointer, GError **error)
{
  State *state = state_of (memory);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&state->mirror_lock);

  if (state->mirror_state == MIRROR_NEWER) {
    if (!copy_now (state->backing.fence.context, state->pointer, NULL, 0,
            cudapipe_pinned_memory_get_data (state->mirror), state->backing.size, error))
      return FALSE;
    state->mirror_state = MIRROR_CURRENT;
  }
  if (access & GST_MAP_WRITE)
    state->mirror_state = MIRROR_STALE;
  *pointer = state->pointer + memory->offset;
  return TRUE;
}

void
cudapipe_device_memory_forget_contents (GstMemory *memory)
{
  state_of (memory)->mirror_state = MIRROR_STALE;
}

static gpointer
map_for_cpu (State *state, GstMapFlags access, GError **error)
{
  CudapipeContext *context = state->backing.fence.context;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&state->mirror_lock);

  if (!state->mirror &&
      !(state->mirror = cudapipe_pinned_memory_new (context, state->backing.size, error)))
    return NULL;
  guint8 *data = cudapipe_pinned_memory_get_data (state->mirror);
  if (state->mirror_state == MIRROR_STALE) {
    if (!copy_now (context, 0, data, state->pointer, NULL, state->backing.size, error))
      return NULL;
    state->mirror_state = MIRROR_CURRENT;
  }
  if (access & GST_MAP_WRITE)
    state->mirror_state = MIRROR_NEWER;
  return data;
}

static gpointer
map_memory (GstMemory *memory, gsize maxsize, GstMapFlags flags)
{
  State *state = state_of (memory);
  g_autoptr (GError) error = NULL;
  CUdeviceptr pointer = 0;
  gpointer data = NULL;

  if (cudapipe_fence_wait_on_host (&state->backing.fence, flags, &error)) {
    if (!(flags & GST_MAP_CUDA))
      data = map_for_cpu (state, flags, &error);
    else if (cudapipe_device_memory_get_pointer (memory, flags, &pointer, &error))
      data = (gpointer) state->pointer;
  }
  if (error)
    GST_ERROR ("Cannot map: %s", error->message);
  return data;
}

/* The stock elements unmap while their work is still queued. */
static void
unmap_memory (GstMemory *memory, GstMapInfo *map)
{
  State *state = state_of (memory);

  if (map->flags & GST_MAP_CUDA)
    cudapipe_fence_add_foreign (&state->backing.fence, map->flags);
  if (map->flags & GST_MAP_WRITE) {
    g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&state->mirror_lock);
    state->mirror_state = map->flags & GST_MAP_CUDA ? MIRROR_STALE : MIRROR_NEWER;
  }
}

/* A part of a frame is no frame, so it can only be had in system memory. */
static GstMemory *
copy_part (GstMemory *memory, gssize offset, gssize size)
{
  GstMapInfo map;

  if (!gst_memory_map (memory, &map, GST_MAP_READ))
    return NULL;
  gsize length = size < 0 ? map.size - offset : (gsize) size;
  gpointer data = g_memdup2 (map.data + offset, length);
  gst_memory_unmap (memory, &map);
  return gst_memory_new_wrapped (0, data, length, 0, length, data, g_free);
}

static GstMemory *
copy_whole (GstMemory *memory, GError **error)
{
  CudapipeBacking *backing = &state_of (memory)->backing;
  CudapipeContext *context = backing->fence.context;
  g_autoptr (GstMemory) copy = backing->recycler
      ? cudapipe_recycler_take (backing->recycler, error)
      : cudapipe_device_memory_new (context, &GST_CUDA_MEMORY_CAST (memory)->info, error);
  CUdeviceptr from = 0, to = 0;

  if (!copy ||
      !cudapipe_fence_wait_on_host (&state_of (copy)->backing.fence, GST_MAP_WRITE, error) ||
      !cudapipe_fence_wait_on_host (&backing->fence, GST_MAP_READ, error) ||
      !cudapipe_device_memory_get_pointer (copy, GST_MAP_WRITE, &to, error) ||
      !cudapipe_device_memory_get_pointer (memory, GST_MAP_READ, &from, error) ||
      !copy_now (context, to, NULL, from, NULL, backing->size, error))
    return NULL;
  return g_steal_pointer (&copy);
}

static GstMemory *
copy_memory (GstMemory *memory, gssize offset, gssize size)
{
  if (offset != 0 || (size >= 0 && (gsize) size != memory->size) || memory->size != memory->maxsize)
    return copy_part (memory, offset, size);

  g_autoptr (GError) error = NULL;
  GstMemory *copy = copy_whole (memory, &error);
  if (error)
    GST_ERROR ("Cannot copy: %s", error->message);
  return copy;
}

static void
cudapipe_device_allocator_class_init (CudapipeDeviceAllocatorClass *klass)
{
  GST_ALLOCATOR_CLASS (klass)->free = free_memory;
}

static void
cudapipe_device_allocator_init (CudapipeDeviceAllocator *self)
{
  GstAllocator *allocator = GST_ALLOCATOR (self);

  allocator->mem_map = map_memory;
  allocator->mem_unmap_full = unmap_memory;
  allocator->mem_copy = copy_memory;
  allocator->mem_share = copy_memory;
}
