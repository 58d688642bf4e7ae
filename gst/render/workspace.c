/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/workspace.h"

#include "cuda/deferred.h"
#include "memory/pinned-memory.h"

/* Small uploads can come with every frame. Larger ones are files, which come once. */
#define MIN_STAGING_SIZE (4 << 10)
#define MAX_STAGING_SIZE (1 << 20)

typedef struct {
  GDestroyNotify function;
  gpointer data;
} Release;

void
cudapipe_workspace_init (CudapipeWorkspace *workspace, const CudapipeStream *stream)
{
  *workspace = (CudapipeWorkspace){ stream,
    .staged = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_memory_unref) };
}

void
cudapipe_workspace_clear (CudapipeWorkspace *workspace)
{
  g_ptr_array_unref (workspace->staged);
  g_clear_pointer (&workspace->staging, cudapipe_recycler_close);
  cudapipe_mark_replace (&workspace->last_frame, NULL);
}

/* Off the stream's own queue, which a function that blocks would hold up. */
static void
pass_on (gpointer data)
{
  g_autofree Release *release = data;

  cudapipe_defer (NULL, release->function, release->data);
}

void
cudapipe_workspace_release_later (
    CudapipeWorkspace *workspace, GDestroyNotify function, gpointer data)
{
  cudapipe_defer (
      workspace->last_frame, pass_on, g_memdup2 (&(Release){ function, data }, sizeof (Release)));
}

void
cudapipe_workspace_release (CudapipeWorkspace *workspace, CudapipeArea *area)
{
  if (area->allocation)
    cudapipe_defer (
        workspace->last_frame, (GDestroyNotify) cudapipe_allocation_release, area->allocation);
  *area = (CudapipeArea){ 0 };
}

gboolean
cudapipe_workspace_reserve (
    CudapipeWorkspace *workspace, CudapipeArea *area, gsize size, GError **error)
{
  if (size <= (area->allocation ? area->allocation->size : 0))
    return TRUE;
  cudapipe_workspace_release (workspace, area);
  area->allocation =
      cudapipe_allocation_new (workspace->stream->context, CUDAPIPE_ALLOCATION_DEVICE, size, error);
  area->pointer = area->allocation ? (CUdeviceptr) area->allocation->data : 0;
  return area->allocation != NULL;
}

static GstMemory *
take_staging_memory (CudapipeWorkspace *workspace, gsize size, GError **error)
{
  CudapipeContext *context = workspace->stream->context;

  if (size > MAX_STAGING_SIZE)
    return cudapipe_pinned_memory_new (context, size, error);
  if (!workspace->staging || cudapipe_recycler_get_memory_size (workspace->staging) < size) {
    g_clear_pointer (&workspace->staging, cudapipe_recycler_close);
    workspace->staging = cudapipe_recycler_new_pinned (
        context, MAX ((gsize) 1 << g_bit_storage (size - 1), MIN_STAGING_SIZE));
  }
  return cudapipe_recycler_take (workspace->staging, error);
}

gboolean
cudapipe_workspace_upload (CudapipeWorkspace *workspace, CudapipeArea *area, gconstpointer data,
    gsize size, GError **error)
{
  if (size == 0)
    return TRUE;
  GstMemory *memory = cudapipe_workspace_reserve (workspace, area, size, error)
      ? take_staging_memory (workspace, size, error)
      : NULL;
  if (!memory)
    return FALSE;

  guint8 *pinned = cudapipe_pinned_memory_get_data (memory);
  memcpy (pinned, data, size);
  g_ptr_array_add (workspace->staged, memory);
  return CUDAPIPE_CALL (
      error, cuMemcpyHtoDAsync, area->pointer, pinned, size, workspace->stream->handle);
}

gboolean
cudapipe_workspace_update (CudapipeWorkspace *workspace, CudapipeArea *area, GByteArray *known,
    gconstpointer data, gsize size, GError **error)
{
  if (size == 0 || (size == known->len && memcmp (data, known->data, size) == 0))
    return TRUE;
  g_byte_array_set_size (known, 0);
  if (!cudapipe_workspace_upload (workspace, area, data, size, error))
    return FALSE;
  g_byte_array_append (known, data, size);
  return TRUE;
}

void
cudapipe_workspace_end_frame (CudapipeWorkspace *workspace, CudapipeMark *end)
{
  for (guint i = 0; end && i < workspace->staged->len; i++)
    cudapipe_fence_add (cudapipe_memory_get_fence (workspace->staged->pdata[i]), GST_MAP_READ, end);
  g_ptr_array_set_size (workspace->staged, 0);
  if (end)
    cudapipe_mark_replace (&workspace->last_frame, end);
}
