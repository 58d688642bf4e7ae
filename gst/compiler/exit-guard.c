/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps exit, fork and signals from pulling NVRTC apart under a thread that is inside it.
 *
 * exit runs the destructors of NVRTC's static objects while other threads go on, so a handler of
 * ours waits for those threads first. But handlers run newest first, and NVRTC registers more
 * destructors in the middle of a compile, which would come before ours. So its calls to register
 * them are diverted, and those objects are left for the end of the process to free.
 * The ones that it registers while it loads come too early to divert. For those, the main thread
 * also waits in a thread-local destructor, which exit runs before any handler.
 *
 * NVRTC also takes over SIGINT and SIGTERM while it compiles, with a handler that calls exit (4).
 * Those calls are diverted too, so that signals stay the application's. */
#include "compiler/exit-guard.h"

#include "cuda/fail.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* A thread that is turned away waits so long before it says so. Its error might otherwise make the
 * application exit a second time, with another status. It must not wait for ever, since a later
 * exit handler may join it. */
#define LINGER_MICROSECONDS (2 * G_USEC_PER_SEC)

static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local gboolean holds_opening;

static GMutex lock;
static GCond thread_left;
static int n_inside;
static gboolean exiting, forked_while_in_use;
static _Thread_local int depth; /* how often this thread has entered and not left */

/* A signal's handler may call exit on a thread that is itself inside, and that holds a lock which
 * the others need. Then the wait has a limit. */
static void
wait_for_threads (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  gboolean is_inside = depth > 0;
  static gint64 deadline;

  if (!exiting)
    deadline = g_get_monotonic_time () + LINGER_MICROSECONDS;
  g_atomic_int_set (&exiting, TRUE);
  while (n_inside > is_inside) {
    if (!is_inside)
      g_cond_wait (&thread_left, &lock);
    else if (!g_cond_wait_until (&thread_left, &lock, deadline))
      break;
  }
}

/* A child that is forked while NVRTC registers its destructors finds libc's list of them locked,
 * and hangs at exit. The wait has a limit, since the forking thread may hold the loader's lock. */
static void
hold_off_opening (void)
{
  gint64 deadline = g_get_real_time () + LINGER_MICROSECONDS;
  struct timespec until = { deadline / G_USEC_PER_SEC, deadline % G_USEC_PER_SEC * 1000 };

  holds_opening = pthread_mutex_timedlock (&opening, &until) == 0;
}

static void
allow_opening (void)
{
  if (holds_opening)
    pthread_mutex_unlock (&opening);
}

static void
forget_parents_threads (void)
{
  pthread_mutex_init (&opening, NULL);
  g_mutex_init (&lock);
  g_cond_init (&thread_left);
  forked_while_in_use |= n_inside > (depth > 0);
  n_inside = depth > 0;
}

static void
wait_on_main_thread (void *unused)
{
  wait_for_threads ();
}

__attribute__ ((constructor)) static void
install_hooks (void)
{
  int (*at_thread_exit) (void (*) (void *), void *, void *);

  pthread_atfork (hold_off_opening, allow_opening, forget_parents_threads);
  /* glibc's hook for C++'s thread_local. Only the main thread can tell exit from its own end. */
  *(void **) &at_thread_exit = dlsym (RTLD_DEFAULT, "__cxa_thread_atexit_impl");
  if (at_thread_exit && gettid () == getpid ())
    at_thread_exit (wait_on_main_thread, NULL, &lock);
}

static gpointer
guard_exit (gpointer unused)
{
  (void) atexit (wait_for_threads);
  return NULL;
}

gboolean
cudapipe_exit_guard_is_waiting (void)
{
  return g_atomic_int_get (&exiting);
}

gboolean
cudapipe_exit_guard_enter (GError **error)
{
  static GOnce once = G_ONCE_INIT;

  if (forked_while_in_use)
    return CUDAPIPE_FAIL (error, UNAVAILABLE,
        "NVRTC cannot be used here, because this process was made by fork during a compile. Start "
        "it with exec, or with Python's \"spawn\" method.");

  g_mutex_lock (&lock);
  n_inside += depth++ == 0;
  g_mutex_unlock (&lock);
  g_once (&once, guard_exit, NULL);
  return !cudapipe_exit_guard_is_waiting () || cudapipe_exit_guard_leave (error);
}

gboolean
cudapipe_exit_guard_leave (GError **error)
{
  g_mutex_lock (&lock);
  n_inside -= --depth == 0;
  g_cond_broadcast (&thread_left);
  g_mutex_unlock (&lock);

  if (!cudapipe_exit_guard_is_waiting ())
    return TRUE;
  if (depth == 0)
    g_usleep (LINGER_MICROSECONDS);
  g_clear_error (error);
  return CUDAPIPE_FAIL (error, UNAVAILABLE, "Nothing can be compiled while the process exits.");
}

static int
skip_destructor (void (*destructor) (void *), void *object, void *library)
{
  return 0;
}

static sighandler_t
skip_signal (int number, sighandler_t handler)
{
  return SIG_DFL;
}

static int
skip_sigaction (int number, const struct sigaction *action, struct sigaction *old)
{
  return sigaction (number, NULL, old);
}

/* A child that was forked during a compile has NVRTC's objects as a lost thread left them, locked
 * or half changed. Their destructors come next and cannot be taken off the list, so exit ends here.
 */
static void
end_if_forked_while_in_use (int status, void *unused)
{
  if (!forked_while_in_use)
    return;
  (void) fflush (NULL);
  _exit (status);
}

static gsize
dynamic_entry (const struct link_map *map, int tag)
{
  for (const ElfW (Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == tag)
      return entry->d_un.d_ptr;
  }
  return 0;
}

/* glibc has added the library's base to these addresses already, and other loaders have not. */
static const void *
dynamic_table (const struct link_map *map, int tag)
{
  gsize address = dynamic_entry (map, tag);

  return GSIZE_TO_POINTER (address < map->l_addr ? map->l_addr + address : address);
}

/* Points the library's own slot for an imported function somewhere else. */
static void
divert_import (const struct link_map *map, const char *name, void *replacement)
{
  const ElfW (Rela) *imports = dynamic_table (map, DT_JMPREL);
  const ElfW (Sym) *symbols = dynamic_table (map, DT_SYMTAB);
  const char *names = dynamic_table (map, DT_STRTAB);
  gsize page_size = sysconf (_SC_PAGESIZE);

  for (gsize i = 0; i < dynamic_entry (map, DT_PLTRELSZ) / sizeof *imports; i++) {
    gsize slot = map->l_addr + imports[i].r_offset;

    if (g_str_equal (names + symbols[ELF64_R_SYM (imports[i].r_info)].st_name, name) &&
        mprotect (GSIZE_TO_POINTER (slot & -page_size), page_size, PROT_READ | PROT_WRITE) == 0)
      *(void **) GSIZE_TO_POINTER (slot) = replacement;
  }
}

static void
protect (void *library)
{
  struct link_map *map;

  if (dlinfo (library, RTLD_DI_LINKMAP, &map) == 0) {
    divert_import (map, "__cxa_atexit", skip_destructor);
    divert_import (map, "signal", skip_signal);
    divert_import (map, "sigaction", skip_sigaction);
  }
  /* wait_for_threads is registered again, so that it runs before the destructors that NVRTC
   * registered as it loaded. */
  (void) on_exit (end_if_forked_while_in_use, NULL);
  (void) atexit (wait_for_threads);
}

void *
cudapipe_exit_guard_open (const char *name)
{
  pthread_mutex_lock (&opening);
  void *library = dlopen (name, RTLD_LAZY);

  if (library)
    protect (library);
  pthread_mutex_unlock (&opening);
  return library;
}
