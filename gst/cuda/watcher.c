/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/watcher.h"

#include "cuda/janitor.h"

#define MAX_SHARED_THREADS 64

struct CudapipeWatcher {
  GThreadPool *threads; /* so there is a thread only while there is work */
  GMutex lock;
  GCond progress;
  guint n_pending;
  gboolean interrupted;
  gboolean shared; /* so no element drains it */
};

typedef struct {
  CudapipeMark *mark;
  CudapipeWatchFunction function;
  gpointer data;
  gpointer ticket;
} Watch;

static void
watch_mark (gpointer data, gpointer user_data)
{
  CudapipeWatcher *watcher = user_data;
  g_autofree Watch *watch = data;
  g_autoptr (GError) error = NULL;

  cudapipe_mark_wait (watch->mark, &error);
  cudapipe_mark_unref (watch->mark);
  if (watch->function)
    watch->function (watch->data, error);
  g_clear_pointer (&watch->ticket, cudapipe_janitor_stop_expecting);

  g_mutex_lock (&watcher->lock);
  watcher->n_pending--;
  g_mutex_unlock (&watcher->lock);
  g_cond_broadcast (&watcher->progress);
}

static CudapipeWatcher *
watcher_new (gboolean shared)
{
  CudapipeWatcher *watcher = g_new0 (CudapipeWatcher, 1);

  g_mutex_init (&watcher->lock);
  g_cond_init (&watcher->progress);
  watcher->shared = shared;
  watcher->threads =
      g_thread_pool_new (watch_mark, watcher, shared ? MAX_SHARED_THREADS : 1, FALSE, NULL);
  return watcher;
}

CudapipeWatcher *
cudapipe_watcher_new (void)
{
  return watcher_new (FALSE);
}

void
cudapipe_watcher_free (CudapipeWatcher *watcher)
{
  g_thread_pool_free (watcher->threads, FALSE, TRUE);
  g_mutex_clear (&watcher->lock);
  g_cond_clear (&watcher->progress);
  g_free (watcher);
}

CudapipeWatcher *
cudapipe_watcher_get_shared (void)
{
  static CudapipeWatcher *shared;

  if (g_once_init_enter (&shared))
    g_once_init_leave (&shared, watcher_new (TRUE));
  return shared;
}

void
cudapipe_watcher_add (
    CudapipeWatcher *watcher, CudapipeMark *mark, CudapipeWatchFunction function, gpointer data)
{
  Watch watch = { cudapipe_mark_ref (mark), function, data };

  if (watcher->shared)
    watch.ticket = cudapipe_janitor_expect ();
  g_mutex_lock (&watcher->lock);
  watcher->n_pending++;
  g_mutex_unlock (&watcher->lock);
  g_thread_pool_push (watcher->threads, g_memdup2 (&watch, sizeof watch), NULL);
}

gboolean
cudapipe_watcher_wait (CudapipeWatcher *watcher, CudapipeMark *mark)
{
  if (cudapipe_mark_is_passed (mark))
    return TRUE;
  cudapipe_watcher_add (watcher, mark, NULL, NULL);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&watcher->lock);
  while (!watcher->interrupted && !cudapipe_mark_is_passed (mark))
    g_cond_wait (&watcher->progress, &watcher->lock);
  return !watcher->interrupted;
}

gboolean
cudapipe_watcher_drain (CudapipeWatcher *watcher)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&watcher->lock);

  while (!watcher->interrupted && watcher->n_pending)
    g_cond_wait (&watcher->progress, &watcher->lock);
  return !watcher->interrupted;
}

void
cudapipe_watcher_set_interrupted (CudapipeWatcher *watcher, gboolean interrupted)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&watcher->lock);

  watcher->interrupted = interrupted;
  g_cond_broadcast (&watcher->progress);
}

gboolean
cudapipe_watcher_is_interrupted (CudapipeWatcher *watcher)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&watcher->lock);
  return watcher->interrupted;
}
