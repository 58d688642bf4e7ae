/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Deferred work, and who waits for whom. */
#include "cuda/deferred.h"
#include "cuda/right-of-way.h"
#include "support/driver-calls.h"
#include "support/ledger.h"

#define PATIENCE (100 * G_TIME_SPAN_SECOND)

static void
wait_at_gate (gpointer gate)
{
  g_async_queue_timeout_pop (gate, PATIENCE);
}

static void
signal_queue (gpointer queue)
{
  g_async_queue_push (queue, queue);
}

/* On a new stream, which waits at the gate first if there is one. */
static CudapipeMark *
new_mark (CudapipeStream *stream, GAsyncQueue *gate)
{
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;

  fail_unless (cudapipe_guard_enter (&guard, shared_context (), NULL));
  fail_unless (cudapipe_stream_open (stream, shared_context (), NULL));
  if (gate)
    assert_cuda (cuLaunchHostFunc, stream->handle, wait_at_gate, gate);
  return cudapipe_stream_mark (stream, NULL);
}

static void
a_stalled_stream_delays_only_its_own_work (void)
{
  require_emulator ();
  g_autoptr (GAsyncQueue) gate = g_async_queue_new (), late = g_async_queue_new (),
                          early = g_async_queue_new ();
  CudapipeStream slow = { 0 }, fast = { 0 };
  g_autoptr (CudapipeMark) stalled = new_mark (&slow, gate), passing = new_mark (&fast, NULL);

  for (int i = 0; i < 100; i++)
    cudapipe_defer (stalled, signal_queue, late);
  cudapipe_defer (passing, signal_queue, early);
  cudapipe_defer (NULL, signal_queue, early);
  for (int i = 0; i < 2; i++)
    fail_unless (g_async_queue_timeout_pop (early, PATIENCE / 2) != NULL);
  assert_equals_int (g_async_queue_length (late), 0);

  signal_queue (gate);
  cudapipe_wait_for_cleanup ();
  assert_equals_int (g_async_queue_length (late), 100);
  cudapipe_stream_close (&slow);
  cudapipe_stream_close (&fast);
}

static void
signal_slowly (gpointer queue)
{
  g_usleep (20000);
  signal_queue (queue);
}

static void
wait_for_cleanup_and_defer (gpointer done)
{
  cudapipe_wait_for_cleanup ();
  g_usleep (20000);
  cudapipe_defer (NULL, signal_slowly, done);
}

static void
deferred_work_may_wait_for_cleanup_and_defer_more (void)
{
  g_autoptr (GAsyncQueue) done = g_async_queue_new ();
  CudapipeStream stream = { 0 };
  g_autoptr (CudapipeMark) mark = new_mark (&stream, NULL);

  cudapipe_defer (mark, wait_for_cleanup_and_defer, done);
  cudapipe_defer (NULL, wait_for_cleanup_and_defer, done);
  cudapipe_wait_for_cleanup ();
  assert_equals_int (g_async_queue_length (done), 2);
  cudapipe_stream_close (&stream);
}

static GAsyncQueue *job_gate, *job_done;

static void
run_long_job (gpointer unused)
{
  wait_at_gate (job_gate);
  signal_queue (job_done);
}

static void
nothing_waits_for_a_background_job (void)
{
  job_gate = g_async_queue_new ();
  job_done = g_async_queue_new ();
  cudapipe_run_in_background (run_long_job, NULL);
  cudapipe_defer (NULL, signal_queue, job_done);
  cudapipe_wait_for_cleanup ();
  assert_equals_int (g_async_queue_length (job_done), 1);

  cudapipe_run_in_background (signal_queue, job_gate);
  for (int i = 0; i < 2; i++)
    fail_unless (g_async_queue_timeout_pop (job_done, PATIENCE / 2) != NULL);
}

static gpointer
sleep_in_a_frame (gpointer mark)
{
  cudapipe_traffic_enter ();
  cudapipe_mark_wait (mark, NULL);
  cudapipe_traffic_leave ();
  return NULL;
}

static void
a_sleeping_stream_is_not_traffic (void)
{
  require_emulator ();
  g_autoptr (GAsyncQueue) gate = g_async_queue_new ();
  CudapipeStream stream = { 0 };
  g_autoptr (CudapipeMark) mark = new_mark (&stream, gate);
  GThread *sleeper = g_thread_new ("sleeper", sleep_in_a_frame, mark);

  while (ledger_calls ("cuEventSynchronize") == 0)
    g_usleep (1000);
  cudapipe_traffic_enter ();
  assert_equals_int (cudapipe_traffic_count (), 1);
  cudapipe_traffic_leave ();
  signal_queue (gate);
  g_thread_join (sleeper);
  assert_equals_int (cudapipe_traffic_count (), 0);
  cudapipe_stream_close (&stream);
}

TEST_MAIN (TEST (a_stalled_stream_delays_only_its_own_work),
    TEST (deferred_work_may_wait_for_cleanup_and_defer_more),
    TEST (nothing_waits_for_a_background_job), TEST (a_sleeping_stream_is_not_traffic))
