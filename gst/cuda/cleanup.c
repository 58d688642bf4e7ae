/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Postponed clean-ups, and cudapipe_wait_for_cleanup. */
#include "cuda/cleanup.h"

#include "cuda/allocation.h"
#include "cuda/deferred.h"

#include <stdatomic.h>

typedef struct Postponed {
  GDestroyNotify function;
  gpointer data;
  struct Postponed *next;
} Postponed;

static Postponed *_Atomic postponed;

void
cudapipe_postpone (GDestroyNotify function, gpointer data)
{
  Postponed *added = g_memdup2 (&(Postponed){ function, data }, sizeof (Postponed));

  while (!atomic_compare_exchange_weak (&postponed, &added->next, added))
    continue;
}

void
cudapipe_retry_postponed (void)
{
  for (Postponed *next = postponed ? atomic_exchange (&postponed, NULL) : NULL; next;) {
    g_autofree Postponed *due = next;
    next = due->next;
    due->function (due->data);
  }
}

void
cudapipe_wait_for_cleanup (void)
{
  cudapipe_retry_postponed ();
  cudapipe_wait_for_deferred ();
  cudapipe_allocations_evict (NULL, CUDAPIPE_ALLOCATION_ANY);
  cudapipe_wait_for_deferred ();
}
