/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts the threads that are queueing work, and pauses them for a call that is overdue. */
#include "cuda/right-of-way.h"

#include "cuda/debug.h"

/* How long an allocation, a free or a module load may take before other threads give way. It is
 * longer than they take when nothing hinders them. */
#define PATIENCE (100 * G_TIME_SPAN_MILLISECOND)
/* The longest that threads give way. It is enough for queued work to drain, so a call that outlasts
 * it is waiting for something else. */
#define LONGEST_PAUSE (200 * G_TIME_SPAN_MILLISECOND)

/* Fewer busy threads than this cannot starve a call, so a slow call among them has some other
 * cause. */
#define CROWD 8

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-right-of-way", "Pauses for a starved driver call")

struct CudapipeClaim {
  GList link;
  gint64 overdue_at;
};

static GMutex lock;
static GCond released;
static GQueue claims = G_QUEUE_INIT; /* the oldest first */
static int n_claims, n_in_traffic;
static gint64 last_release_of_oldest;
static _Thread_local gboolean in_traffic;

CudapipeClaim *
cudapipe_claim_right_of_way (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  CudapipeClaim *claim = g_new (CudapipeClaim, 1);

  *claim = (CudapipeClaim){ { claim }, g_get_monotonic_time () + PATIENCE };
  g_queue_push_tail_link (&claims, &claim->link);
  g_atomic_int_inc (&n_claims);
  return claim;
}

void
cudapipe_claim_release (CudapipeClaim *claim)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if (claims.head == &claim->link) {
    last_release_of_oldest = g_get_monotonic_time ();
    g_cond_broadcast (&released);
  }
  g_queue_unlink (&claims, &claim->link);
  g_atomic_int_add (&n_claims, -1);
  g_free (claim);
}

void
cudapipe_traffic_enter (void)
{
  in_traffic = TRUE;
  if (g_atomic_int_add (&n_in_traffic, 1) < CROWD || g_atomic_int_get (&n_claims) == 0)
    return;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  for (const CudapipeClaim *oldest; (oldest = g_queue_peek_head (&claims));) {
    if (g_get_monotonic_time () < oldest->overdue_at)
      return;
    GST_INFO ("Giving way, as one of %d busy streams", cudapipe_traffic_count ());
    gint64 end = MAX (oldest->overdue_at, last_release_of_oldest) + LONGEST_PAUSE;
    if (!g_cond_wait_until (&released, &lock, end))
      return;
  }
}

void
cudapipe_traffic_leave (void)
{
  in_traffic = FALSE;
  g_atomic_int_add (&n_in_traffic, -1);
}

int
cudapipe_traffic_count (void)
{
  return g_atomic_int_get (&n_in_traffic);
}

CudapipeTrafficBreak
cudapipe_traffic_break_begin (void)
{
  if (!in_traffic)
    return FALSE;
  cudapipe_traffic_leave ();
  return TRUE;
}

/* The thread may hold locks here, so it does not give way. */
void
cudapipe_traffic_break_end (CudapipeTrafficBreak was_in_traffic)
{
  in_traffic = TRUE;
  g_atomic_int_inc (&n_in_traffic);
}
