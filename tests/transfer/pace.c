/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* When a stream gives up its interrupts, and how its marks are waited for then. */
#include "stage/pace.h"
#include "cuda/stream.h"
#include "support/application.h"

/* Gives the last frame's poll interval. */
static guint
feed (CudapipePace *pace, guint n_frames, gint64 interval, gboolean runs_ahead)
{
  guint poll_interval = 0;

  for (guint i = 0; i < n_frames; i++)
    poll_interval = cudapipe_pace_note_frame (pace, pace->last_frame + interval, runs_ahead);
  return poll_interval;
}

static void
a_fast_stream_polls_about_once_a_frame (void)
{
  CudapipePace pace = { 0 };

  assert_equals_int (feed (&pace, 8, 300, TRUE), 0);
  guint poll_interval = feed (&pace, 100, 300, TRUE);
  fail_unless (poll_interval >= 270 && poll_interval <= 300, "%u", poll_interval);
  poll_interval = feed (&pace, 100, 60, TRUE);
  fail_unless (poll_interval >= 60 && poll_interval <= 70, "%u", poll_interval);
  fail_unless (feed (&pace, 2, 60, FALSE) > 0);
}

static void
slow_streams_and_awaited_frames_interrupt (void)
{
  CudapipePace live = { 0 }, brisk = { 0 }, awaited = { 0 };

  for (int i = 0; i < 100; i++) {
    assert_equals_int (feed (&live, 1, G_USEC_PER_SEC / 60, TRUE), 0);
    assert_equals_int (feed (&brisk, 1, 3000, TRUE), 0);
    assert_equals_int (feed (&awaited, 1, 60, FALSE), 0);
  }
}

static void
a_pause_or_a_waiter_ends_the_polling (void)
{
  CudapipePace pace = { 0 };

  fail_unless (feed (&pace, 1000, 60, TRUE) > 0);
  assert_equals_int (feed (&pace, 1, G_USEC_PER_SEC / 30, TRUE), 0);
  fail_unless (feed (&pace, 1000, 60, TRUE) > 0);
  assert_equals_int (feed (&pace, 4, G_USEC_PER_SEC / 144, TRUE), 0);
  fail_unless (feed (&pace, 1000, 60, TRUE) > 0);
  assert_equals_int (feed (&pace, 20, 60, FALSE), 0);
}

static CudapipeMark *
mark_after_a_stall (void)
{
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;
  g_autoptr (GError) error = NULL;
  CudapipeStream stream = { .poll_interval = 60 };
  CudapipeMark *mark = NULL;

  assert_ok (cudapipe_guard_enter (&guard, shared_context (), &error));
  assert_ok (cudapipe_stream_open (&stream, shared_context (), &error));
  stall (stream.handle);
  assert_ok (mark = cudapipe_stream_mark (&stream, &error));
  cudapipe_stream_close (&stream);
  return mark;
}

static void
polling_outlasts_a_stall_and_slows_down (void)
{
  g_autoptr (CudapipeMark) mark = mark_after_a_stall ();
  g_autoptr (GError) error = NULL;
  gint64 start = g_get_monotonic_time ();

  assert_ok (cudapipe_mark_wait (mark, &error));
  assert_equals_int (count_finished_stalls (), 1);
  gint64 milliseconds = (g_get_monotonic_time () - start) / G_TIME_SPAN_MILLISECOND;
  assert_counted (COUNT (HOST_WAITS) == 0 && ledger_calls ("cuEventQuery") < 40 + milliseconds);
}

static void
a_failure_while_polling_is_reported_once_the_work_has_ended (void)
{
  require_emulator ();
  g_autoptr (CudapipeMark) mark = mark_after_a_stall ();
  g_autoptr (GError) error = NULL;

  CUDAPIPE_EMULATOR (fail_call) ("cuEventQuery", 1, CUDA_ERROR_UNKNOWN);
  fail_if (cudapipe_mark_wait (mark, &error));
  assert_contains (error->message, "cuEventQuery");
  assert_equals_int (count_finished_stalls (), 1);
}

TEST_MAIN (TEST (a_fast_stream_polls_about_once_a_frame),
    TEST (slow_streams_and_awaited_frames_interrupt), TEST (a_pause_or_a_waiter_ends_the_polling),
    TEST (polling_outlasts_a_stall_and_slows_down),
    TEST (a_failure_while_polling_is_reported_once_the_work_has_ended))
