/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/janitor.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
  GDestroyNotify function;
  gpointer data;
} Chore;

static GMutex lock;
static GCond progress;
static GQueue chores = G_QUEUE_INIT, postponed = G_QUEUE_INIT;
static guint64 n_added, n_done;
/* Chores that were added by a chore: freeing one thing lets go of the next. */
static guint64 last_follow_up;
static GThread *janitor; /* runs only while there is work */
static pid_t owner;
static GQueue tickets = G_QUEUE_INIT; /* their numbers, oldest first */
static gsize n_tickets;

static gpointer
work (gpointer unused)
{
  g_mutex_lock (&lock);
  for (Chore *chore; (chore = g_queue_pop_head (&chores)); g_free (chore)) {
    g_mutex_unlock (&lock);
    chore->function (chore->data);
    g_mutex_lock (&lock);
    n_done++;
    g_cond_broadcast (&progress);
  }
  g_clear_pointer (&janitor, g_thread_unref);
  g_mutex_unlock (&lock);
  return NULL;
}

static void
wait_for_chores (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  gsize last_ticket = n_tickets;

  if (janitor == g_thread_self ())
    return;
  while (tickets.head && GPOINTER_TO_SIZE (tickets.head->data) <= last_ticket)
    g_cond_wait (&progress, &lock);

  guint64 wanted = n_added;
  while (n_done < MAX (wanted, last_follow_up))
    g_cond_wait (&progress, &lock);
}

/* The driver tears itself down at exit, and must not find a free under way. A forked child has no
 * janitor to wait for. */
static void
finish_at_exit (void)
{
  if (getpid () == owner)
    wait_for_chores ();
}

static void
arrange_exit (void)
{
  if (!owner) {
    owner = getpid ();
    atexit (finish_at_exit);
  }
}

void
cudapipe_janitor_add (GDestroyNotify function, gpointer data)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  g_queue_push_tail (&chores, g_memdup2 (&(Chore){ function, data }, sizeof (Chore)));
  n_added++;
  arrange_exit ();
  if (!janitor)
    janitor = g_thread_new ("cudapipe-free", work, NULL);
  else if (janitor == g_thread_self ())
    last_follow_up = n_added;
}

gpointer
cudapipe_janitor_expect (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  arrange_exit ();
  g_queue_push_tail (&tickets, GSIZE_TO_POINTER (++n_tickets));
  return tickets.tail;
}

void
cudapipe_janitor_stop_expecting (gpointer ticket)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  g_queue_delete_link (&tickets, ticket);
  g_cond_broadcast (&progress);
}

void
cudapipe_janitor_postpone (GDestroyNotify function, gpointer data)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  g_queue_push_tail (&postponed, g_memdup2 (&(Chore){ function, data }, sizeof (Chore)));
}

void
cudapipe_janitor_retry (void)
{
  g_mutex_lock (&lock);
  GQueue due = postponed;
  g_queue_init (&postponed);
  g_mutex_unlock (&lock);

  for (Chore *chore; (chore = g_queue_pop_head (&due)); g_free (chore))
    chore->function (chore->data);
}

void
cudapipe_wait_for_cleanup (void)
{
  cudapipe_janitor_retry ();
  wait_for_chores ();
}
