/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Work queues and their threads. GThreadPool is not used: making one starts a thread of GLib's that
 * a forked child lacks, and every pool in that child then hangs, GStreamer's too. */
#include "cuda/deferred.h"

#include "cuda/right-of-way.h"

#include <pthread.h>
#include <stdlib.h>

#define IDLE_THREAD_LIFETIME (200 * G_TIME_SPAN_MILLISECOND)
#define MAX_BACKGROUND_THREADS 64
/* How long exit waits for deferred work. It needs a limit, since a mark may never pass, and a
 * callback may need an interpreter that has ended. */
#define PATIENCE_AT_EXIT (2 * G_TIME_SPAN_SECOND)

typedef struct {
  GList in_queue, in_unfinished;
  CudapipeMark *mark;
  GDestroyNotify function;
  gpointer data;
  guint64 serial; /* 0 unless it came from cudapipe_defer */
} Job;

/* Each of its threads holds a reference. */
struct CudapipeWorkQueue {
  const char *thread_name;
  guint max_threads;
  gconstpointer key; /* NULL in a private queue */

  GMutex *lock, own_lock;
  GCond work, progress;
  GQueue waiting;
  guint n_threads, n_unfinished;
  gboolean interrupted, closed;
};

/* One lock serves all the shared queues, so that a fork can find them at rest. */
static GMutex shared_lock;
static GCond deferred_finished;
static GHashTable *shared_queues;
static GQueue unfinished = G_QUEUE_INIT; /* deferred jobs, by serial */
static guint64 last_serial;
static const char unmarked_key, background_key;

static _Thread_local Job *current_job;
static _Thread_local gboolean others_wait_for_this_thread;

static void
queue_clear (gpointer data)
{
  CudapipeWorkQueue *queue = data;

  g_mutex_clear (&queue->own_lock);
  g_cond_clear (&queue->work);
  g_cond_clear (&queue->progress);
}

static void
run_job (Job *job)
{
  current_job = job;
  if (job->mark) {
    cudapipe_mark_wait (job->mark, NULL);
    cudapipe_mark_unref (job->mark);
  }
  if (job->function)
    job->function (job->data);
  current_job = NULL;
}

/* Under the lock. NULL when the thread is to end. */
static Job *
wait_for_job (CudapipeWorkQueue *queue)
{
  gint64 end = queue->waiting.length ? 0 : g_get_monotonic_time () + IDLE_THREAD_LIFETIME;

  while (!queue->waiting.length && !queue->closed &&
      g_cond_wait_until (&queue->work, queue->lock, end))
    continue;
  return queue->waiting.length ? g_queue_pop_head_link (&queue->waiting)->data : NULL;
}

static gpointer
run_thread (gpointer data)
{
  CudapipeWorkQueue *queue = data;

  others_wait_for_this_thread = queue->key != &background_key;
  g_mutex_lock (queue->lock);
  for (Job *job; (job = wait_for_job (queue)); g_free (job)) {
    g_mutex_unlock (queue->lock);
    run_job (job);
    g_mutex_lock (queue->lock);
    queue->n_unfinished--;
    if (job->serial)
      g_queue_unlink (&unfinished, &job->in_unfinished);
    g_cond_broadcast (job->serial ? &deferred_finished : &queue->progress);
  }
  if (--queue->n_threads == 0 && queue->key) {
    g_hash_table_remove (shared_queues, queue->key);
    g_atomic_rc_box_release (queue);
  }
  g_mutex_unlock (queue->lock);
  g_atomic_rc_box_release_full (queue, queue_clear);
  return NULL;
}

static Job *
job_new (CudapipeMark *mark, GDestroyNotify function, gpointer data)
{
  Job *job = g_new (Job, 1);

  *job = (Job){ { job }, { job }, mark ? cudapipe_mark_ref (mark) : NULL, function, data };
  return job;
}

/* Under the lock. */
static void
push (CudapipeWorkQueue *queue, Job *job)
{
  g_queue_push_tail_link (&queue->waiting, &job->in_queue);
  if (++queue->n_unfinished > queue->n_threads && queue->n_threads < queue->max_threads) {
    queue->n_threads++;
    g_thread_unref (g_thread_new (queue->thread_name, run_thread, g_atomic_rc_box_acquire (queue)));
  }
  g_cond_signal (&queue->work);
}

CudapipeWorkQueue *
cudapipe_work_queue_new (const char *thread_name, guint max_threads)
{
  CudapipeWorkQueue *queue = g_atomic_rc_box_new0 (CudapipeWorkQueue);

  queue->thread_name = thread_name;
  queue->max_threads = max_threads;
  queue->lock = &queue->own_lock;
  g_mutex_init (&queue->own_lock);
  g_cond_init (&queue->work);
  g_cond_init (&queue->progress);
  return queue;
}

void
cudapipe_work_queue_free (CudapipeWorkQueue *queue)
{
  if (cudapipe_driver_is_lost_to_fork ())
    return;
  g_mutex_lock (queue->lock);
  while (queue->n_unfinished)
    g_cond_wait (&queue->progress, queue->lock);
  queue->closed = TRUE;
  g_cond_broadcast (&queue->work);
  g_mutex_unlock (queue->lock);
  g_atomic_rc_box_release_full (queue, queue_clear);
}

void
cudapipe_work_queue_add (
    CudapipeWorkQueue *queue, CudapipeMark *mark, GDestroyNotify function, gpointer data)
{
  if (!queue) {
    cudapipe_defer (mark, function, data);
    return;
  }
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (queue->lock);
  push (queue, job_new (mark, function, data));
}

gboolean
cudapipe_work_queue_wait_for_mark (CudapipeWorkQueue *queue, CudapipeMark *mark)
{
  if (cudapipe_mark_is_passed (mark))
    return TRUE;

  CUDAPIPE_OUT_OF_TRAFFIC;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (queue->lock);
  push (queue, job_new (mark, NULL, NULL));
  while (!queue->interrupted && !cudapipe_mark_was_seen (mark))
    g_cond_wait (&queue->progress, queue->lock);
  return !queue->interrupted;
}

gboolean
cudapipe_work_queue_drain (CudapipeWorkQueue *queue)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (queue->lock);

  while (!queue->interrupted && queue->n_unfinished)
    g_cond_wait (&queue->progress, queue->lock);
  return !queue->interrupted;
}

void
cudapipe_work_queue_set_interrupted (CudapipeWorkQueue *queue, gboolean interrupted)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (queue->lock);

  queue->interrupted = interrupted;
  g_cond_broadcast (&queue->progress);
}

gboolean
cudapipe_work_queue_is_interrupted (CudapipeWorkQueue *queue)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (queue->lock);
  return queue->interrupted;
}

/* Gives up once no job has finished for `patience`. */
static void
wait_for_deferred (GTimeSpan patience)
{
  if (others_wait_for_this_thread)
    return;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&shared_lock);
  guint64 last = last_serial;
  while (unfinished.head && ((Job *) unfinished.head->data)->serial <= last) {
    if (!patience)
      g_cond_wait (&deferred_finished, &shared_lock);
    else if (!g_cond_wait_until (
                 &deferred_finished, &shared_lock, g_get_monotonic_time () + patience))
      return;
  }
}

/* The driver tears itself down at exit, and must not find a free under way. */
static void
finish_at_exit (void)
{
  wait_for_deferred (PATIENCE_AT_EXIT);
}

static void
lock_shared (void)
{
  g_mutex_lock (&shared_lock);
}

static void
unlock_shared (void)
{
  g_mutex_unlock (&shared_lock);
}

/* The child has none of the threads, and their jobs are the parent's to run. */
static void
forget_shared (void)
{
  g_hash_table_remove_all (shared_queues);
  g_queue_init (&unfinished);
  current_job = NULL;
  unlock_shared ();
}

static void
start_sharing (void)
{
  shared_queues = g_hash_table_new (NULL, NULL);
  pthread_atfork (lock_shared, unlock_shared, forget_shared);
  atexit (finish_at_exit);
}

/* Unlike GLib's, this once-only start is safe against a fork in the middle of it. */
static GMutexLocker *
shared_locker_new (void)
{
  static pthread_once_t started = PTHREAD_ONCE_INIT;

  pthread_once (&started, start_sharing);
  return g_mutex_locker_new (&shared_lock);
}

static CudapipeWorkQueue *
find_shared_queue (gconstpointer key, const char *thread_name, guint max_threads)
{
  CudapipeWorkQueue *queue = g_hash_table_lookup (shared_queues, key);

  if (!queue) {
    queue = cudapipe_work_queue_new (thread_name, max_threads);
    queue->key = key;
    queue->lock = &shared_lock;
    g_hash_table_insert (shared_queues, (gpointer) key, queue);
  }
  return queue;
}

void
cudapipe_defer (CudapipeMark *mark, GDestroyNotify function, gpointer data)
{
  g_autoptr (GMutexLocker) locker = shared_locker_new ();
  Job *job = job_new (mark, function, data);

  /* A job that another job defers takes that one's place in line, so whoever waits for the first
   * also waits for the second. */
  if (current_job && current_job->serial) {
    job->serial = current_job->serial;
    g_queue_insert_after_link (&unfinished, &current_job->in_unfinished, &job->in_unfinished);
  } else {
    job->serial = ++last_serial;
    g_queue_push_tail_link (&unfinished, &job->in_unfinished);
  }
  push (mark ? find_shared_queue (cudapipe_mark_get_stream_key (mark), "cudapipe-wait", 1)
             : find_shared_queue (&unmarked_key, "cudapipe-free", 1),
      job);
}

void
cudapipe_wait_for_deferred (void)
{
  g_mutex_locker_free (shared_locker_new ());
  wait_for_deferred (0);
}

void
cudapipe_run_in_background (GDestroyNotify function, gpointer data)
{
  g_autoptr (GMutexLocker) locker = shared_locker_new ();

  push (find_shared_queue (&background_key, "cudapipe-job", MAX_BACKGROUND_THREADS),
      job_new (NULL, function, data));
}
