/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ThreadSanitizer cannot see the futexes and atomics inside GLib and GStreamer. Linked into a test
 * program, these wrappers take the place of their functions, and report the ordering each gives. */
#include <dlfcn.h>
#include <gst/gst.h>
#include <sanitizer/tsan_interface.h>

#define REAL(name) \
  ({ \
    static void *_Atomic real; \
    if (!real) \
      real = dlsym (RTLD_NEXT, #name); \
    (__typeof__ (&(name))) real; \
  })

/* NOLINTBEGIN(bugprone-macro-parentheses): Type is a type. */
#define WRAP_LOCK(Type, lock, try_lock, unlock) \
  void (lock) (Type * object) \
  { \
    REAL (lock) (object); \
    __tsan_acquire (object); \
  } \
  gboolean (try_lock) (Type * object) \
  { \
    gboolean locked = REAL (try_lock) (object); \
    if (locked) \
      __tsan_acquire (object); \
    return locked; \
  } \
  void (unlock) (Type * object) \
  { \
    __tsan_release (object); \
    REAL (unlock) (object); \
  }

WRAP_LOCK (GMutex, g_mutex_lock, g_mutex_trylock, g_mutex_unlock)
WRAP_LOCK (GRecMutex, g_rec_mutex_lock, g_rec_mutex_trylock, g_rec_mutex_unlock)
WRAP_LOCK (GRWLock, g_rw_lock_reader_lock, g_rw_lock_reader_trylock, g_rw_lock_reader_unlock)
WRAP_LOCK (GRWLock, g_rw_lock_writer_lock, g_rw_lock_writer_trylock, g_rw_lock_writer_unlock)
/* NOLINTEND(bugprone-macro-parentheses) */

void
g_cond_wait (GCond *cond, GMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_cond_wait) (cond, mutex);
  __tsan_acquire (mutex);
}

gboolean
g_cond_wait_until (GCond *cond, GMutex *mutex, gint64 end_time)
{
  __tsan_release (mutex);
  gboolean signalled = REAL (g_cond_wait_until) (cond, mutex, end_time);
  __tsan_acquire (mutex);
  return signalled;
}

/* The quick path is inline, and is an atomic load of the same location. */
gboolean (g_once_init_enter) (volatile void *location)
{
  gboolean first = REAL (g_once_init_enter) (location);
  __tsan_acquire ((void *) location);
  return first;
}

void (g_once_init_leave) (volatile void *location, gsize result)
{
  __tsan_release ((void *) location);
  REAL (g_once_init_leave) (location, result);
}

static gpointer
acquire (gpointer item)
{
  if (item)
    __tsan_acquire (item);
  return item;
}

static gpointer
release (gpointer item)
{
  if (item)
    __tsan_release (item);
  return item;
}

typedef struct {
  GThreadFunc function;
  gpointer argument;
  gpointer status;
} OnceTask;

static gpointer
run_once_task (gpointer data)
{
  const OnceTask *task = data;
  gpointer result = task->function (task->argument);

  release (task->status);
  return result;
}

/* The quick path of g_once is inline, and is an atomic load of the status. */
gpointer
g_once_impl (GOnce *once, GThreadFunc function, gpointer argument)
{
  OnceTask task = { function, argument, (gpointer) &once->status };
  gpointer result = REAL (g_once_impl) (once, run_once_task, &task);

  acquire (task.status);
  return result;
}

void
g_async_queue_push (GAsyncQueue *queue, gpointer item)
{
  REAL (g_async_queue_push) (queue, release (item));
}

gpointer
g_async_queue_pop (GAsyncQueue *queue)
{
  return acquire (REAL (g_async_queue_pop) (queue));
}

gpointer
g_async_queue_try_pop (GAsyncQueue *queue)
{
  return acquire (REAL (g_async_queue_try_pop) (queue));
}

gpointer
g_async_queue_timeout_pop (GAsyncQueue *queue, guint64 timeout)
{
  return acquire (REAL (g_async_queue_timeout_pop) (queue, timeout));
}

typedef struct {
  GFunc function;
  gpointer user_data;
} PoolTask;

/* Also orders a pool's tasks among themselves, which is true only where it has one thread. */
static void
run_pool_task (gpointer item, gpointer data)
{
  const PoolTask *task = acquire (data);

  task->function (item, task->user_data);
  release (data);
}

GThreadPool *
g_thread_pool_new (
    GFunc function, gpointer user_data, gint max_threads, gboolean exclusive, GError **error)
{
  PoolTask *task = g_memdup2 (&(PoolTask){ function, user_data }, sizeof *task);

  return REAL (g_thread_pool_new) (run_pool_task, task, max_threads, exclusive, error);
}

gboolean
g_thread_pool_push (GThreadPool *pool, gpointer item, GError **error)
{
  release (pool->user_data);
  return REAL (g_thread_pool_push) (pool, item, error);
}

void
g_thread_pool_free (GThreadPool *pool, gboolean immediate, gboolean wait)
{
  gpointer task = pool->user_data;

  REAL (g_thread_pool_free) (pool, immediate, wait);
  acquire (task);
}

/* Whoever drops the last reference must see what the others did before they dropped theirs. */
static gboolean
drop_unless_last (gpointer object, gint *references)
{
  release (object);
  for (gint count; (count = g_atomic_int_get (references)) > 1;)
    if (g_atomic_int_compare_and_exchange (references, count, count - 1))
      return TRUE;
  acquire (object);
  return FALSE;
}

void
g_object_unref (gpointer object)
{
  if (!drop_unless_last (object, (gint *) &((GObject *) object)->ref_count))
    REAL (g_object_unref) (object);
}

void
gst_mini_object_unref (GstMiniObject *object)
{
  if (!drop_unless_last (object, &object->refcount))
    REAL (gst_mini_object_unref) (object);
}

static __thread GDestroyNotify clear_box;

static void
acquire_and_clear_box (gpointer box)
{
  acquire (box);
  if (clear_box)
    clear_box (box);
}

void
g_atomic_rc_box_release_full (gpointer box, GDestroyNotify clear)
{
  clear_box = clear;
  REAL (g_atomic_rc_box_release_full) (release (box), acquire_and_clear_box);
}
