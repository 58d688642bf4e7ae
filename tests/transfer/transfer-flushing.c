/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Preroll, seeks, flushes and stops, while frames are on their way. */
#include "support/rig.h"

#include <gst/app/gstappsink.h>

#define SETTLE_US 30000

static const char *const memories[] = { "offered", "own", "fresh" };

static void
assert_prerolls_with (Playback *playback, guint64 number)
{
  g_autoptr (GstSample) sample =
      gst_app_sink_pull_preroll (GST_APP_SINK (child_named (playback, "sink")));

  assert_numbered (gst_sample_get_buffer (sample), gst_sample_get_caps (sample), number);
}

static void
seeks_while_paused_preroll_the_right_frame (void)
{
  shared_context ();
  for (guint i = 0; i < G_N_ELEMENTS (memories); i++) {
    g_autoptr (Playback) playback =
        playback_new ("numberedsrc memory=%s ! " UP_AND_DOWN " ! appsink name=sink", memories[i]);

    playback_set_state (playback, GST_STATE_PAUSED);
    assert_prerolls_with (playback, 0);
    for (guint64 frame = 1000; frame > 0; frame -= 100) {
      gint64 position = 0;
      playback_seek (playback, frame);
      playback_set_state (playback, GST_STATE_PAUSED);
      assert_prerolls_with (playback, frame);
      fail_unless (gst_element_query_position (playback, GST_FORMAT_TIME, &position));
      assert_equals_int64 (position, frame * NUMBERED_DURATION);
    }
  }
}

static void
seeks_while_playing_let_no_old_frame_through (void)
{
  shared_context ();
  for (guint i = 0; i < G_N_ELEMENTS (memories); i++) {
    g_autoptr (Playback) playback = playback_new (
        "numberedsrc memory=%s ! " UP_AND_DOWN " ! numberedsink name=sink", memories[i]);

    playback_set_state (playback, GST_STATE_PLAYING);
    for (int seek = 0; seek < 40; seek++) {
      playback_seek (playback, seek * 7919 % 1000);
      wait_for_frames (playback, "sink", seek % 4);
    }
    playback_assert_no_error (playback);
  }
}

static void
a_stream_of_one_frame_or_none_prerolls_and_ends (void)
{
  shared_context ();
  for (guint n_frames = 0; n_frames < 3; n_frames++) {
    g_autoptr (Playback) playback = playback_new (
        "numberedsrc num-buffers=%u ! " UP_AND_DOWN " ! numberedsink name=sink", n_frames);

    for (guint run = 1; run <= 2; run++) {
      playback_set_state (playback, GST_STATE_PAUSED);
      playback_finish (playback);
      assert_equals_uint64 (frames_checked (playback, "sink"), run * n_frames);
      playback_set_state (playback, GST_STATE_READY);
    }
  }
}

static gpointer
push_until_refused (gpointer data)
{
  Rig *rig = data;
  GstFlowReturn flow = GST_FLOW_OK;

  while (flow == GST_FLOW_OK)
    flow = gst_pad_push (rig->harness->srcpad, new_numbered (rig->caps, 1000));
  return GINT_TO_POINTER (flow);
}

static gpointer
push_eos (gpointer data)
{
  gst_pad_push_event (((Rig *) data)->harness->srcpad, gst_event_new_eos ());
  return GINT_TO_POINTER (GST_FLOW_FLUSHING);
}

static gpointer
push_drain_query (gpointer data)
{
  g_autoptr (GstQuery) query = gst_query_new_drain ();

  gst_pad_peer_query (((Rig *) data)->harness->srcpad, query);
  return GINT_TO_POINTER (GST_FLOW_FLUSHING);
}

/* These caps never take effect, and the stream goes on with the old ones. */
static gpointer
push_other_caps (gpointer data)
{
  g_autoptr (GstCaps) caps = numbered_caps ("NV12", 32, 16);

  gst_pad_push_event (((Rig *) data)->harness->srcpad, gst_event_new_caps (caps));
  return GINT_TO_POINTER (GST_FLOW_FLUSHING);
}

static void
check_flush_wakes (GThreadFunc blocked)
{
  require_emulator ();
  g_autoptr (Rig) rig = rig_new (UP_AND_DOWN, numbered_caps ("NV12", 64, 48));

  CUDAPIPE_EMULATOR (pause) ();
  rig_push_numbered (rig, 1000, 1002);
  GThread *thread = g_thread_new ("streaming", blocked, rig);
  g_usleep (SETTLE_US);
  fail_unless (gst_harness_push_event (rig->harness, gst_event_new_flush_start ()));
  assert_equals_int (GPOINTER_TO_INT (g_thread_join (thread)), GST_FLOW_FLUSHING);
  gst_harness_push_event (rig->harness, gst_event_new_flush_stop (TRUE));
  rig_set_caps (rig, gst_caps_ref (rig->caps));
  rig_end_flush (rig);
  fail_unless (COUNT (DEVICE_ALLOCATIONS) <= 6, "back-pressure did not hold");
  CUDAPIPE_EMULATOR (resume) ();

  rig_push_numbered (rig, 0, 12);
  rig_expect_numbered (rig, 0, 12);
  for (GstEvent *event; (event = gst_harness_try_pull_event (rig->harness));) {
    fail_if (GST_EVENT_TYPE (event) == GST_EVENT_EOS, "EOS overtook the frames before it");
    gst_event_unref (event);
  }
}

static void
a_flush_wakes_a_frame_that_waits_for_the_gpu (void)
{
  check_flush_wakes (push_until_refused);
}

static void
a_flush_wakes_an_eos_that_waits_for_the_gpu (void)
{
  check_flush_wakes (push_eos);
}

static void
a_flush_wakes_a_query_that_waits_for_the_gpu (void)
{
  check_flush_wakes (push_drain_query);
}

static void
a_flush_wakes_caps_that_wait_for_the_gpu (void)
{
  check_flush_wakes (push_other_caps);
}

static void
a_flush_keeps_memory_that_is_being_copied (void)
{
  require_emulator ();
  g_autoptr (Rig) rig = rig_new (UP_AND_DOWN, numbered_caps ("NV12", 64, 48));
  g_autoptr (GstBuffer) reused = new_numbered (rig->caps, 0);
  g_autoptr (GstQuery) drain = gst_query_new_drain ();

  gst_buffer_unref (rig_run (rig, gst_buffer_ref (reused)));
  CUDAPIPE_EMULATOR (pause) ();
  rig_push (rig, gst_buffer_ref (reused));
  rig_flush (rig);
  fail_if (
      gst_buffer_is_writable (reused), "the source may overwrite what the GPU has yet to read");
  CUDAPIPE_EMULATOR (resume) ();
  gst_pad_peer_query (rig->harness->srcpad, drain);
  fail_unless (gst_buffer_is_writable (reused));
}

static void
a_flush_keeps_queued_tags (void)
{
  require_emulator ();
  g_autoptr (Rig) rig = rig_new (UP_AND_DOWN, numbered_caps ("NV12", 64, 48));

  CUDAPIPE_EMULATOR (pause) ();
  rig_push_numbered (rig, 9, 10);
  gst_harness_push_event (rig->harness, gst_event_new_tag (gst_tag_list_new_empty ()));
  rig_flush (rig);
  CUDAPIPE_EMULATOR (resume) ();
  rig_push_numbered (rig, 0, 1);
  rig_expect_numbered (rig, 0, 1);
  g_autoptr (GstEvent) tag = gst_pad_get_sticky_event (rig->harness->sinkpad, GST_EVENT_TAG, 0);
  fail_unless (tag != NULL);
}

static void
a_lone_flush_stop_drops_queued_frames (void)
{
  require_emulator ();
  g_autoptr (Rig) rig = rig_new (UP_AND_DOWN, numbered_caps ("NV12", 64, 48));

  CUDAPIPE_EMULATOR (pause) ();
  rig_push_numbered (rig, 1000, 1002);
  gst_harness_push_event (rig->harness, gst_event_new_flush_stop (TRUE));
  CUDAPIPE_EMULATOR (resume) ();
  rig_end_flush (rig);
  rig_push_numbered (rig, 0, 1);
  rig_expect_numbered (rig, 0, 1);
}

static void
after_a_flush_frames_and_errors_flow_again (void)
{
  g_autoptr (Rig) rig = rig_new (UP_AND_DOWN, numbered_caps ("NV12", 64, 48));

  for (int i = 0; i < 2; i++) {
    g_autofree char *error = rig_refusal (rig, gst_buffer_new_allocate (NULL, 10, NULL));
    assert_contains (error, "too short");
    rig_flush (rig);
    rig_push_numbered (rig, 0, 3);
    rig_expect_numbered (rig, 0, 3);
  }
}

static void
stopping_wakes_a_blocked_pipeline (void)
{
  g_autoptr (Playback) playback =
      playback_new ("numberedsrc memory=own ! " UP_AND_DOWN " ! numberedsink name=sink");

  playback_set_state (playback, GST_STATE_PLAYING);
  wait_for_frames (playback, "sink", 5);
  gulong probe = gst_pad_add_probe (pad_of_child (playback, "down", "src"),
      GST_PAD_PROBE_TYPE_BLOCK_DOWNSTREAM, NULL, NULL, NULL);
  while (!gst_pad_is_blocking (pad_of_child (playback, "down", "src")))
    g_usleep (1000);
  playback_set_state (playback, GST_STATE_READY);

  gst_pad_remove_probe (pad_of_child (playback, "down", "src"), probe);
  playback_set_state (playback, GST_STATE_PLAYING);
  wait_for_frames (playback, "sink", 5);
}

TEST_MAIN (TEST (seeks_while_paused_preroll_the_right_frame),
    TEST (seeks_while_playing_let_no_old_frame_through),
    TEST (a_stream_of_one_frame_or_none_prerolls_and_ends),
    TEST (a_flush_wakes_a_frame_that_waits_for_the_gpu),
    TEST (a_flush_wakes_an_eos_that_waits_for_the_gpu),
    TEST (a_flush_wakes_a_query_that_waits_for_the_gpu),
    TEST (a_flush_wakes_caps_that_wait_for_the_gpu),
    TEST (a_flush_keeps_memory_that_is_being_copied), TEST (a_flush_keeps_queued_tags),
    TEST (a_lone_flush_stop_drops_queued_frames), TEST (after_a_flush_frames_and_errors_flow_again),
    TEST (stopping_wakes_a_blocked_pipeline))
