/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What travels beside the frames: events, queries, metas and flow returns. */
#include "support/rig.h"

static Rig *
new_rig (void)
{
  return rig_new (UP_AND_DOWN, numbered_caps ("NV12", 64, 48));
}

/* Long enough for frames to be still on their way when the next event arrives. */
static void
slow_down_the_emulator (void)
{
  if (on_emulator ())
    CUDAPIPE_EMULATOR (set_setting) (CUDAPIPE_EMULATOR_DELAY_US, 3000);
}

static GstPadProbeReturn
write_to_log (GstPad *pad, GstPadProbeInfo *info, gpointer log)
{
  if (info->type & GST_PAD_PROBE_TYPE_BUFFER)
    g_string_append_printf (log, "%lu ", GST_BUFFER_OFFSET (info->data));
  else if (info->type & GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM)
    g_string_append_printf (log, "%s ", GST_EVENT_TYPE_NAME (info->data));
  else if ((info->type & GST_PAD_PROBE_TYPE_PUSH) && GST_QUERY_TYPE (info->data) == GST_QUERY_DRAIN)
    g_string_append (log, "drain ");
  return GST_PAD_PROBE_OK;
}

static GString *
log_output (Rig *rig)
{
  GString *log = g_string_new (NULL);

  gst_pad_add_probe (rig->harness->sinkpad,
      GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, write_to_log, log,
      NULL);
  return log;
}

static void
push_event (Rig *rig, GstEvent *event)
{
  fail_unless (gst_harness_push_event (rig->harness, event));
}

static void
drain (Rig *rig)
{
  g_autoptr (GstQuery) query = gst_query_new_drain ();
  gst_pad_peer_query (rig->harness->srcpad, query);
}

static void
events_and_queries_keep_their_place (void)
{
  g_autoptr (Rig) rig = new_rig ();
  g_autoptr (GString) log = log_output (rig);
  GstSegment segment;

  slow_down_the_emulator ();
  gst_segment_init (&segment, GST_FORMAT_TIME);
  rig_push_numbered (rig, 0, 2);
  push_event (rig, gst_event_new_tag (gst_tag_list_new (GST_TAG_TITLE, "title", NULL)));
  rig_push_numbered (rig, 2, 3);
  push_event (rig, gst_event_new_gap (3 * NUMBERED_DURATION, NUMBERED_DURATION));
  push_event (
      rig, gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty ("a")));
  rig_push_numbered (rig, 3, 5);
  drain (rig);
  rig_push_numbered (rig, 5, 6);
  push_event (rig, gst_event_new_segment (&segment));
  rig_push_numbered (rig, 6, 7);
  push_event (rig, gst_event_new_segment_done (GST_FORMAT_TIME, 0));
  rig_push_numbered (rig, 7, 9);
  push_event (rig, gst_event_new_eos ());

  assert_equals_string (
      log->str, "0 1 tag 2 gap custom-downstream 3 4 drain 5 segment 6 segment-done 7 8 eos ");
  rig_expect_numbered (rig, 0, 9);
}

static void
an_empty_gap_buffer_becomes_a_gap_event (void)
{
  g_autoptr (Rig) rig = new_rig ();
  g_autoptr (GString) log = log_output (rig);
  GstBuffer *gap = gst_buffer_new ();

  slow_down_the_emulator ();
  GST_BUFFER_FLAG_SET (gap, GST_BUFFER_FLAG_GAP);
  GST_BUFFER_PTS (gap) = NUMBERED_DURATION;
  rig_push_numbered (rig, 0, 1);
  rig_push (rig, gap);
  rig_push_numbered (rig, 1, 2);
  push_event (rig, gst_event_new_eos ());
  assert_equals_string (log->str, "0 gap 1 eos ");
  rig_expect_numbered (rig, 0, 2);
}

static void
a_new_stream_can_follow_the_end (void)
{
  g_autoptr (Rig) rig = new_rig ();
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  rig_push_numbered (rig, 0, 3);
  push_event (rig, gst_event_new_eos ());
  push_event (rig, gst_event_new_stream_start ("second"));
  push_event (rig, gst_event_new_segment (&segment));
  rig_push_numbered (rig, 3, 6);
  push_event (rig, gst_event_new_eos ());
  rig_flush (rig);
  rig_push_numbered (rig, 6, 9);
  rig_expect_numbered (rig, 0, 9);
}

static void
timestamps_flags_and_metas_survive (void)
{
  const guint flags = GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_MARKER | GST_BUFFER_FLAG_GAP |
      GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF;
  g_autoptr (Rig) rig = new_rig ();
  g_autoptr (GstCaps) clock = gst_caps_new_empty_simple ("timestamp/x-ntp");
  GstBuffer *in = new_numbered (rig->caps, 7);

  GST_BUFFER_DTS (in) = 11;
  GST_BUFFER_OFFSET_END (in) = 8;
  GST_BUFFER_FLAG_SET (in, flags);
  gst_buffer_add_video_meta (in, 0, GST_VIDEO_FORMAT_NV12, 64, 48);
  gst_buffer_add_reference_timestamp_meta (in, clock, 1234, 5);
  gst_buffer_add_video_region_of_interest_meta (in, "face", 1, 2, 3, 4);
  g_autoptr (GstBuffer) out = rig_run (rig, in);

  assert_numbered (out, rig->caps, 7);
  fail_unless (out->pts == 7 * NUMBERED_DURATION && out->duration == NUMBERED_DURATION);
  fail_unless (out->dts == 11 && out->offset_end == 8);
  assert_equals_int (GST_BUFFER_FLAGS (out) & ~GST_BUFFER_FLAG_TAG_MEMORY, flags);
  assert_equals_int (gst_buffer_get_n_meta (out, GST_VIDEO_META_API_TYPE), 1);
  assert_equals_uint64 (gst_buffer_get_reference_timestamp_meta (out, clock)->timestamp, 1234);
  assert_equals_int (gst_buffer_get_video_region_of_interest_meta_id (out, 0)->h, 4);
  gst_clear_buffer (&out);

  /* Nothing clings to the recycled memory. */
  out = rig_run (rig, new_numbered (rig->caps, 8));
  assert_equals_int (GST_BUFFER_FLAGS (out) & flags, 0);
  fail_if (gst_buffer_get_reference_timestamp_meta (out, clock));
}

static GstPadProbeReturn
check_against_current_caps (GstPad *pad, GstPadProbeInfo *info, gpointer count)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  gboolean on_gpu =
      gst_caps_features_contains (gst_caps_get_features (caps, 0), "memory:CUDAMemory");

  assert_equals_int (
      gst_memory_is_type (gst_buffer_peek_memory (info->data, 0), "gst.cuda.memory"), on_gpu);
  assert_numbered (info->data, caps, (*(guint *) count)++);
  return GST_PAD_PROBE_DROP;
}

static void
caps_change_between_queued_frames (void)
{
  static const char *const formats[] = { "NV12", "RGBA", "I420" };
  g_autoptr (Rig) rig = new_rig ();
  guint n_seen = 0;

  slow_down_the_emulator ();
  gst_pad_add_probe (
      rig->harness->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, check_against_current_caps, &n_seen, NULL);
  for (int i = 0; i < 12; i++) {
    rig_set_caps (rig, numbered_caps (formats[i % 3], 31 + 8 * (i / 2), 17));
    rig_push_numbered (rig, 5 * i, 5 * i + 5);
  }
  push_event (rig, gst_event_new_eos ());
  assert_equals_int (n_seen, 60);
  cudapipe_wait_for_cleanup ();
  assert_counted (COUNT (DEVICE_ALLOCATIONS) <= 5 && COUNT (PINNED_ALLOCATIONS) <= 10);
}

static void
reconfiguring_switches_between_copying_and_passing_through (void)
{
  g_autoptr (Rig) rig = new_rig ();
  guint n_seen = 0;

  slow_down_the_emulator ();
  gst_pad_add_probe (
      rig->harness->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, check_against_current_caps, &n_seen, NULL);
  for (int i = 0; i < 8; i++) {
    gst_harness_set_sink_caps_str (
        rig->harness, i % 2 ? "video/x-raw(memory:CUDAMemory)" : "video/x-raw");
    rig_push_numbered (rig, 4 * i, 4 * i + 4);
  }
  push_event (rig, gst_event_new_eos ());
  assert_equals_int (n_seen, 32);
  assert_equals_uint64 (stat_of_child (rig->bin, "down", "bytes"), 16 * 4608);
}

static GstPadProbeReturn
refuse (GstPad *pad, GstPadProbeInfo *info, gpointer flow)
{
  gst_buffer_unref (info->data);
  GST_PAD_PROBE_INFO_FLOW_RETURN (info) = GPOINTER_TO_INT (flow);
  return GST_PAD_PROBE_HANDLED;
}

static gulong
refuse_with (Rig *rig, GstFlowReturn flow)
{
  return gst_pad_add_probe (
      rig->harness->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, refuse, GINT_TO_POINTER (flow), NULL);
}

static void
downstream_refusals_reach_upstream (void)
{
  static const GstFlowReturn flows[] = { GST_FLOW_ERROR, GST_FLOW_NOT_NEGOTIATED, GST_FLOW_EOS,
    GST_FLOW_FLUSHING, GST_FLOW_NOT_LINKED };
  g_autoptr (Rig) rig = new_rig ();

  for (guint i = 0; i < G_N_ELEMENTS (flows); i++) {
    gulong probe = refuse_with (rig, flows[i]);
    gst_harness_push (rig->harness, new_numbered (rig->caps, 0));
    drain (rig);
    assert_equals_int (gst_harness_push (rig->harness, new_numbered (rig->caps, 1)), flows[i]);

    rig_flush (rig);
    gst_pad_remove_probe (rig->harness->sinkpad, probe);
    rig_push_numbered (rig, 2, 4);
    rig_expect_numbered (rig, 2, 4);
    drain (rig);
  }
}

static void
a_refusal_of_the_last_frame_is_not_lost (void)
{
  g_autoptr (Rig) rig = new_rig ();

  refuse_with (rig, GST_FLOW_NOT_NEGOTIATED);
  GstFlowReturn flow = gst_harness_push (rig->harness, new_numbered (rig->caps, 0));
  gst_harness_push_event (rig->harness, gst_event_new_eos ());
  g_auto (GStrv) errors = take_bus_texts (rig->bus, GST_MESSAGE_ERROR);
  assert_equals_int (g_strv_length (errors) + (flow != GST_FLOW_OK), 1);
}

static void
latency_passes_through_and_no_frame_is_held_back (void)
{
  g_autoptr (Rig) rig = new_rig ();

  gst_harness_set_upstream_latency (rig->harness, 7 * GST_MSECOND);
  assert_equals_uint64 (gst_harness_query_latency (rig->harness), 7 * GST_MSECOND);
  for (int i = 0; i < 10; i++) {
    rig_push_numbered (rig, i, i + 1);
    rig_expect_numbered (rig, i, i + 1);
  }
}

static void
late_frames_are_dropped_when_qos_is_on (void)
{
  g_autoptr (Rig) rig =
      rig_new ("cudapipeupload ! cudapipedownload qos=true", numbered_caps ("NV12", 64, 48));

  rig_push_numbered (rig, 0, 2);
  rig_expect_numbered (rig, 0, 2);
  gst_harness_push_upstream_event (rig->harness,
      gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 2, NUMBERED_DURATION + 1, 2 * NUMBERED_DURATION));
  rig_push_numbered (rig, 2, 10);

  g_autoptr (GstBuffer) next = gst_harness_pull (rig->harness);
  guint64 number = GST_BUFFER_OFFSET (next);
  fail_unless (number >= 4 && number < 9, "frame %lu came next", number);
  assert_numbered (next, rig->caps, number);
  fail_unless (GST_BUFFER_IS_DISCONT (next));
  g_autoptr (GstBuffer) after = gst_harness_pull (rig->harness);
  fail_if (GST_BUFFER_IS_DISCONT (after));
}

static gboolean
offer_pull_mode (GstPad *pad, GstObject *parent, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) != GST_QUERY_SCHEDULING)
    return FALSE;
  gst_query_add_scheduling_mode (query, GST_PAD_MODE_PUSH);
  gst_query_add_scheduling_mode (query, GST_PAD_MODE_PULL);
  return TRUE;
}

static void
frames_cannot_be_pulled (void)
{
  g_autoptr (Rig) rig = new_rig ();
  g_autoptr (GstQuery) query = gst_query_new_scheduling ();

  gst_pad_set_query_function (rig->harness->srcpad, offer_pull_mode);
  fail_unless (gst_pad_peer_query (rig->harness->sinkpad, query));
  fail_unless (gst_query_has_scheduling_mode (query, GST_PAD_MODE_PUSH));
  fail_if (gst_query_has_scheduling_mode (query, GST_PAD_MODE_PULL));
}

static void
a_stopped_element_refuses_serialized_queries (void)
{
  g_autoptr (Rig) rig = new_rig ();
  g_autoptr (GstQuery) allocation = gst_query_new_allocation (rig->caps, TRUE);
  g_autoptr (GstQuery) draining = gst_query_new_drain ();

  rig_push_numbered (rig, 0, 1);
  rig_expect_numbered (rig, 0, 1);
  gst_element_set_state (rig->bin, GST_STATE_READY);
  fail_if (gst_pad_query (pad_of_child (rig->bin, "up", "sink"), allocation));
  fail_if (gst_pad_query (pad_of_child (rig->bin, "up", "sink"), draining));
  fail_if (gst_pad_query (pad_of_child (rig->bin, "down", "sink"), draining));
}

static void
an_unlinked_pad_does_not_bring_passthrough (void)
{
  g_autoptr (Rig) rig = new_rig ();
  GstPad *pad = pad_of_child (rig->bin, "down", "src");
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);

  gst_pad_unlink (pad, peer);
  rig_set_caps (rig, numbered_caps ("RGBA", 20, 10));
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  fail_unless (gst_caps_is_equal (caps, rig->caps));
  gst_pad_link_full (pad, peer, GST_PAD_LINK_CHECK_NOTHING);
  rig_push_numbered (rig, 0, 2);
  rig_expect_numbered (rig, 0, 2);
}

TEST_MAIN (TEST (an_unlinked_pad_does_not_bring_passthrough),
    TEST (a_stopped_element_refuses_serialized_queries), TEST (events_and_queries_keep_their_place),
    TEST (an_empty_gap_buffer_becomes_a_gap_event), TEST (a_new_stream_can_follow_the_end),
    TEST (timestamps_flags_and_metas_survive), TEST (caps_change_between_queued_frames),
    TEST (reconfiguring_switches_between_copying_and_passing_through),
    TEST (downstream_refusals_reach_upstream), TEST (a_refusal_of_the_last_frame_is_not_lost),
    TEST (latency_passes_through_and_no_frame_is_held_back),
    TEST (late_frames_are_dropped_when_qos_is_on), TEST (frames_cannot_be_pulled))
