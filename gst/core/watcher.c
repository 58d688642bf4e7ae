/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/watcher.h"

#define MAX_SHARED_THREADS 64

/* A watcher is a GThreadPool, so it has a thread only while it has work. */

typedef struct {
  CudapipeMark *mark;
  CudapipeWatchFunction function;
  gpointer data;
} Watch;

static void
watch_mark (gpointer data, gpointer unused)
{
  g_autofree Watch *watch = data;
  g_autoptr (GError) error = NULL;

  cudapipe_mark_wait (watch->mark, &error);
  cudapipe_mark_unref (watch->mark);
  watch->function (watch->data, error);
}

CudapipeWatcher *
cudapipe_watcher_new (void)
{
  return (CudapipeWatcher *) g_thread_pool_new (watch_mark, NULL, 1, FALSE, NULL);
}

void
cudapipe_watcher_free (CudapipeWatcher *watcher)
{
  g_thread_pool_free ((GThreadPool *) watcher, FALSE, TRUE);
}

CudapipeWatcher *
cudapipe_watcher_get_shared (void)
{
  static GThreadPool *shared;

  if (g_once_init_enter (&shared))
    g_once_init_leave (
        &shared, g_thread_pool_new (watch_mark, NULL, MAX_SHARED_THREADS, FALSE, NULL));
  return (CudapipeWatcher *) shared;
}

void
cudapipe_watcher_add (
    CudapipeWatcher *watcher, CudapipeMark *mark, CudapipeWatchFunction function, gpointer data)
{
  Watch watch = { cudapipe_mark_ref (mark), function, data };
  g_thread_pool_push ((GThreadPool *) watcher, g_memdup2 (&watch, sizeof watch), NULL);
}
