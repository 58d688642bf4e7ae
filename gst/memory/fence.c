/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps the marks of a memory's last write and of its readers, and waits for them. */
#include "memory/fence.h"

#include "cuda/deferred.h"

typedef struct {
  CudapipeFence *fence;
  GDestroyNotify function;
  gpointer data;
} Retirement;

void
cudapipe_fence_init (CudapipeFence *fence, CudapipeContext *context)
{
  *fence = (CudapipeFence){
    .context = g_object_ref (context),
    .reads = g_ptr_array_new_with_free_func ((GDestroyNotify) cudapipe_mark_unref),
  };
  g_mutex_init (&fence->lock);
}

static void retire_if_idle (gpointer data);

static void
look_again (gpointer retirement)
{
  cudapipe_defer (NULL, retire_if_idle, retirement);
}

static void
retire_if_idle (gpointer data)
{
  Retirement *retirement = data;
  CudapipeFence *fence = retirement->fence;
  g_autoptr (CudapipeMark) pending = cudapipe_fence_find_pending (fence, GST_MAP_WRITE);

  if (pending) {
    cudapipe_defer (pending, look_again, retirement);
    return;
  }
  /* The function may free the fence, and may need the context. */
  g_autoptr (CudapipeContext) context = fence->context;
  cudapipe_mark_replace (&fence->write, NULL);
  g_ptr_array_unref (fence->reads);
  g_mutex_clear (&fence->lock);
  retirement->function (retirement->data);
  g_free (retirement);
}

void
cudapipe_fence_retire (CudapipeFence *fence, GDestroyNotify function, gpointer data)
{
  if (!cudapipe_driver_is_lost_to_fork ())
    look_again (g_memdup2 (&(Retirement){ fence, function, data }, sizeof (Retirement)));
}

/* Keeps the list as short as the number of streams that are still reading. */
static void
add_read (CudapipeFence *fence, CudapipeMark *mark)
{
  for (guint i = fence->reads->len; i-- > 0;) {
    CudapipeMark *earlier = fence->reads->pdata[i];
    if (cudapipe_mark_supersedes (mark, earlier) || cudapipe_mark_is_passed (earlier))
      g_ptr_array_remove_index_fast (fence->reads, i);
  }
  g_ptr_array_add (fence->reads, cudapipe_mark_ref (mark));
}

/* Turns foreign access into a mark, if `access` has to wait for it. The foreign map itself waited
 * on the host for whatever it conflicted with. */
static gboolean
mark_foreign (CudapipeFence *fence, GstMapFlags access, GError **error)
{
  if (!fence->foreign || !((fence->foreign | access) & GST_MAP_WRITE))
    return TRUE;

  CUDAPIPE_GUARD_OR_RETURN (fence->context, error, FALSE);
  CudapipeStream default_stream = { fence->context, CU_STREAM_LEGACY };
  g_autoptr (CudapipeMark) mark = cudapipe_stream_mark (&default_stream, error);
  if (!mark)
    return FALSE;
  if (fence->foreign & GST_MAP_WRITE)
    cudapipe_mark_replace (&fence->write, mark);
  else
    add_read (fence, mark);
  fence->foreign = 0;
  return TRUE;
}

static guint
count_conflicting_reads (const CudapipeFence *fence, GstMapFlags access)
{
  return access & GST_MAP_WRITE ? fence->reads->len : 0;
}

gboolean
cudapipe_fence_wait_on_gpu (
    CudapipeFence *fence, GstMapFlags access, const CudapipeStream *stream, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&fence->lock);

  if (!mark_foreign (fence, access, error))
    return FALSE;
  for (guint i = 0; i < count_conflicting_reads (fence, access); i++) {
    if (!cudapipe_stream_wait (stream, fence->reads->pdata[i], error))
      return FALSE;
  }
  return !fence->write || cudapipe_stream_wait (stream, fence->write, error);
}

gboolean
cudapipe_fence_wait_on_host (CudapipeFence *fence, GstMapFlags access, GError **error)
{
  if (!cudapipe_driver_check_not_forked (error))
    return FALSE;

  g_autoptr (GPtrArray) reads =
      g_ptr_array_new_with_free_func ((GDestroyNotify) cudapipe_mark_unref);

  g_mutex_lock (&fence->lock);
  gboolean ok = mark_foreign (fence, access, error);
  g_autoptr (CudapipeMark) write = fence->write ? cudapipe_mark_ref (fence->write) : NULL;
  for (guint i = 0; i < count_conflicting_reads (fence, access); i++)
    g_ptr_array_add (reads, cudapipe_mark_ref (fence->reads->pdata[i]));
  g_mutex_unlock (&fence->lock);

  /* A read that failed has ended and spoilt nothing. It is for its reader to report. */
  for (guint i = 0; i < reads->len; i++)
    cudapipe_mark_wait (reads->pdata[i], NULL);
  return (!write || cudapipe_mark_wait (write, ok ? error : NULL)) && ok;
}

CudapipeMark *
cudapipe_fence_find_pending (CudapipeFence *fence, GstMapFlags access)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&fence->lock);

  /* A failure can be ignored: where no mark can be made, the work has been waited for. */
  mark_foreign (fence, access, NULL);
  for (guint i = 0; i < count_conflicting_reads (fence, access); i++) {
    if (!cudapipe_mark_is_passed (fence->reads->pdata[i]))
      return cudapipe_mark_ref (fence->reads->pdata[i]);
  }
  return fence->write && !cudapipe_mark_is_passed (fence->write) ? cudapipe_mark_ref (fence->write)
                                                                 : NULL;
}

gboolean
cudapipe_fence_is_idle (CudapipeFence *fence)
{
  g_autoptr (CudapipeMark) pending = cudapipe_fence_find_pending (fence, GST_MAP_WRITE);
  return !pending;
}

void
cudapipe_fence_add (CudapipeFence *fence, GstMapFlags access, CudapipeMark *mark)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&fence->lock);

  if (access & GST_MAP_WRITE) {
    cudapipe_mark_replace (&fence->write, mark);
    g_ptr_array_set_size (fence->reads, 0);
  } else {
    add_read (fence, mark);
  }
}

void
cudapipe_fence_add_foreign (CudapipeFence *fence, GstMapFlags access)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&fence->lock);
  fence->foreign |= access & GST_MAP_READWRITE;
}
