/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* To allocate, free or load, the driver needs a moment when no other thread is queueing work, and
 * it does not make one. Among a hundred busy streams that moment never comes, so they give way to a
 * call that has been kept waiting. Any thread may call. */
#pragma once

#include <glib.h>

typedef struct CudapipeClaim CudapipeClaim;

CudapipeClaim *cudapipe_claim_right_of_way (void);
void cudapipe_claim_release (CudapipeClaim *claim);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudapipeClaim, cudapipe_claim_release)

/* For the rest of the scope. */
#define CUDAPIPE_RIGHT_OF_WAY g_autoptr (CudapipeClaim) claim = cudapipe_claim_right_of_way ()

/* Around the work on each frame. Entering takes no lock unless there is a claim, and waits only in
 * a crowd, for a moment. */
void cudapipe_traffic_enter (void);
void cudapipe_traffic_leave (void);
/* How many threads are between the two, and awake. */
int cudapipe_traffic_count (void);

typedef gboolean CudapipeTrafficBreak;

CudapipeTrafficBreak cudapipe_traffic_break_begin (void);
void cudapipe_traffic_break_end (CudapipeTrafficBreak was_in_traffic);

G_DEFINE_AUTO_CLEANUP_FREE_FUNC (CudapipeTrafficBreak, cudapipe_traffic_break_end, FALSE)

/* For a scope that sleeps, since a sleeping thread is in nobody's way. */
#define CUDAPIPE_OUT_OF_TRAFFIC \
  g_auto (CudapipeTrafficBreak) traffic_break = cudapipe_traffic_break_begin ()
