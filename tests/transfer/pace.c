/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* When a stream gives up its interrupts, and how its marks are waited for then. */
#include "stage/pace.h"
#include "cuda/stream.h"
#include "support/application.h"

/* Gives the last frame's nap. */
static guint
feed (CudapipePace *pace, guint n_frames, gint64 interval, gboolean runs_ahead)
{
  guint nap = 0;

  for (guint i = 0; i < n_frames; i++)
    nap = cudapipe_pace_note_frame (pace, pace->last_frame + interval, runs_ahead);
  return nap;
}

static void
a_fast_stream_naps_for_about_one_frame (void)
{
  CudapipePace pace = { 0 };

  assert_equals_int (feed (&pace, 8, 300, TRUE), 0);
  guint nap = feed (&pace, 100, 300, TRUE);
  fail_unless (nap >= 270 && nap <= 300, "%u", nap);
  nap = feed (&pace, 100, 60, TRUE);
  fail_unless (nap >= 60 && nap <= 70, "%u", nap);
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
a_pause_or_a_waiter_ends_the_naps (void)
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
  CudapipeStream stream = { .nap = 60 };
  CudapipeMark *mark = NULL;

  assert_ok (cudapipe_guard_enter (&guard, shared_context (), &error));
  assert_ok (cudapipe_stream_open (&stream, shared_context (), &error));
  stall (stream.handle);
  assert_ok (mark = cudapipe_stream_mark (&stream, &error));
  cudapipe_stream_close (&stream);
  return mark;
}

static void
naps_outlast_a_stall_and_grow (void)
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
a_failure_between_naps_is_reported_once_the_work_has_ended (void)
{
  require_emulator ();
  g_autoptr (CudapipeMark) mark = mark_after_a_stall ();
  g_autoptr (GError) error = NULL;

  CUDAPIPE_EMULATOR (fail_call) ("cuEventQuery", 1, CUDA_ERROR_UNKNOWN);
  fail_if (cudapipe_mark_wait (mark, &error));
  assert_contains (error->message, "cuEventQuery");
  assert_equals_int (count_finished_stalls (), 1);
}

TEST_MAIN (TEST (a_fast_stream_naps_for_about_one_frame),
    TEST (slow_streams_and_awaited_frames_interrupt), TEST (a_pause_or_a_waiter_ends_the_naps),
    TEST (naps_outlast_a_stall_and_grow),
    TEST (a_failure_between_naps_is_reported_once_the_work_has_ended))
