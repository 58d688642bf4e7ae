/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/workspace.h"

#include "memory/device-memory.h"
#include "cuda/janitor.h"
#include "memory/pinned-memory.h"

/* Small uploads can come with every frame. Larger ones are files, which come once. */
#define MIN_COURIER_SIZE (4 << 10)
#define MAX_COURIER_SIZE (1 << 20)

typedef struct {
  CudapipeMark *mark;
  GDestroyNotify function;
  gpointer data;
} Retiree;

typedef struct {
  CudapipeContext *context;
  CUdeviceptr pointer;
} Allocation;

void
cudapipe_workspace_init (CudapipeWorkspace *workspace, const CudapipeStream *stream)
{
  *workspace = (CudapipeWorkspace){ stream,
    .couriers_out = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_memory_unref) };
}

void
cudapipe_workspace_clear (CudapipeWorkspace *workspace)
{
  g_ptr_array_unref (workspace->couriers_out);
  g_clear_pointer (&workspace->couriers, cudapipe_recycler_close);
  cudapipe_mark_replace (&workspace->last_frame, NULL);
}

static void
wait_and_free (gpointer data)
{
  g_autofree Retiree *retiree = data;
  g_autoptr (CudapipeMark) mark = retiree->mark;

  if (mark)
    cudapipe_mark_wait (mark, NULL);
  retiree->function (retiree->data);
}

void
cudapipe_workspace_retire (CudapipeWorkspace *workspace, GDestroyNotify function, gpointer data)
{
  Retiree retiree = { NULL, function, data };

  cudapipe_mark_replace (&retiree.mark, workspace->last_frame);
  cudapipe_janitor_add (wait_and_free, g_memdup2 (&retiree, sizeof retiree));
}

static void
free_allocation (gpointer data)
{
  g_autofree Allocation *allocation = data;
  g_autoptr (CudapipeContext) context = allocation->context;
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;

  cudapipe_guard_enter_to_clean (&guard, context);
  cudapipe_device_free (allocation->pointer);
}

void
cudapipe_workspace_release (CudapipeWorkspace *workspace, CudapipeArea *area)
{
  if (area->size) {
    Allocation allocation = { g_object_ref (workspace->stream->context), area->pointer };
    cudapipe_workspace_retire (
        workspace, free_allocation, g_memdup2 (&allocation, sizeof allocation));
  }
  *area = (CudapipeArea){ 0 };
}

/* Sizes that creep up, as with a moving crop, should not allocate for every frame. */
static gsize
with_room_to_grow (gsize size)
{
  return size > MAX_COURIER_SIZE ? size
                                 : MAX ((gsize) 1 << g_bit_storage (size - 1), MIN_COURIER_SIZE);
}

gboolean
cudapipe_workspace_reserve (
    CudapipeWorkspace *workspace, CudapipeArea *area, gsize size, GError **error)
{
  if (size <= area->size)
    return TRUE;
  cudapipe_workspace_release (workspace, area);
  size = with_room_to_grow (size);
  if (!cudapipe_device_allocate (workspace->stream->context, size, &area->pointer, error))
    return FALSE;
  area->size = size;
  return TRUE;
}

static GstMemory *
take_courier (CudapipeWorkspace *workspace, gsize size, GError **error)
{
  CudapipeContext *context = workspace->stream->context;

  if (size > MAX_COURIER_SIZE)
    return cudapipe_pinned_memory_new (context, size, error);
  if (!workspace->couriers || cudapipe_recycler_get_memory_size (workspace->couriers) < size) {
    g_clear_pointer (&workspace->couriers, cudapipe_recycler_close);
    workspace->couriers = cudapipe_recycler_new_pinned (context, with_room_to_grow (size));
  }
  return cudapipe_recycler_take (workspace->couriers, error);
}

gboolean
cudapipe_workspace_upload (CudapipeWorkspace *workspace, CudapipeArea *area, gconstpointer data,
    gsize size, GError **error)
{
  if (size == 0)
    return TRUE;
  GstMemory *courier = cudapipe_workspace_reserve (workspace, area, size, error)
      ? take_courier (workspace, size, error)
      : NULL;
  if (!courier)
    return FALSE;

  guint8 *pinned = cudapipe_pinned_memory_get_data (courier);
  memcpy (pinned, data, size);
  g_ptr_array_add (workspace->couriers_out, courier);
  return CUDAPIPE_CALL (
      error, cuMemcpyHtoDAsync, area->pointer, pinned, size, workspace->stream->handle);
}

void
cudapipe_workspace_end_frame (CudapipeWorkspace *workspace, CudapipeMark *end)
{
  for (guint i = 0; end && i < workspace->couriers_out->len; i++)
    cudapipe_fence_add (
        &cudapipe_memory_get_block (workspace->couriers_out->pdata[i])->fence, GST_MAP_READ, end);
  g_ptr_array_set_size (workspace->couriers_out, 0);
  cudapipe_mark_replace (&workspace->last_frame, end);
}
