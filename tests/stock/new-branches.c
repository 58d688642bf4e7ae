/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A branch that is linked to a running pipeline must get its caps before its first frame. If it
 * does not, its capsfilter fails with "Filter caps do not completely specify the output format".
 * These tests force each order of events that leads there. */
#include "support/playback.h"

#define NO_CAPS "Filter caps do not completely specify the output format"
#define SOURCE "numberedsrc num-buffers=30 ! "
#define FIRST_BRANCH " ! tee name=tee ! fakesink async=false"
/* How long a thread is held for another, which can only come if there is a fault. */
#define HOLD_MICROSECONDS (200 * 1000)

static Playback *pipeline;
static GstPad *tee_pad;

/* The branch is running before anything is linked to it. */
static Playback *
pipeline_with_spare_branch (const char *chain)
{
  pipeline = playback_new ("%s capsfilter name=branch caps=video/x-raw ! "
                           "numberedsink name=sink async=false join=true",
      chain);
  return pipeline;
}

static void
link_branch (GstPad *from)
{
  assert_equals_int (gst_pad_link (from, pad_of_child (pipeline, "branch", "sink")), 0);
}

static GstPadProbeReturn
request_pad (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  tee_pad = gst_element_request_pad_simple (child_named (pipeline, "tee"), "src_%u");
  gst_object_unref (tee_pad);
  return GST_PAD_PROBE_REMOVE;
}

static GstPadProbeReturn
add_branch (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  request_pad (pad, info, NULL);
  link_branch (tee_pad);
  return GST_PAD_PROBE_REMOVE;
}

static void
before_first_frame (GstPadProbeCallback callback)
{
  gst_pad_add_probe (
      pad_of_child (pipeline, "tee", "sink"), GST_PAD_PROBE_TYPE_BUFFER, callback, NULL, NULL);
}

/* For a fault of GStreamer's, which a later release may have mended. */
static void
expect_no_caps_or_skip (void)
{
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_autoptr (GstMessage) end = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);

  if (GST_MESSAGE_TYPE (end) == GST_MESSAGE_EOS)
    skip_test ("this release of GStreamer does not have that fault");
  g_autofree char *text = describe_error (end);
  assert_contains (text, NO_CAPS);
}

static GstPadEventFunction tee_event_function;

/* tee copies a new pad's events from its sink pad, which stores each only after this returns. */
static gboolean
add_branch_after_caps_pass (GstPad *pad, GstObject *tee, GstEvent *event)
{
  gboolean is_caps = GST_EVENT_TYPE (event) == GST_EVENT_CAPS;
  gboolean handled = tee_event_function (pad, tee, event);

  if (is_caps)
    add_branch (pad, NULL, NULL);
  return handled;
}

static void
tee_alone_loses_caps_that_pass_while_a_pad_is_requested (void)
{
  g_autoptr (Playback) playback = pipeline_with_spare_branch (SOURCE "identity" FIRST_BRANCH);
  GstPad *pad = pad_of_child (playback, "tee", "sink");

  tee_event_function = GST_PAD_EVENTFUNC (pad);
  gst_pad_set_event_function (pad, add_branch_after_caps_pass);
  expect_no_caps_or_skip ();
}

/* Some releases unlock a pad to call tracers, between finding it unlinked and marking the event as
 * dealt with. A tracer can therefore do what another thread might. */
typedef GstTracer Linker;
typedef GstTracerClass LinkerClass;

static GType linker_get_type (void);
G_DEFINE_TYPE (Linker, linker, GST_TYPE_TRACER)

static gboolean pushing_caps;

static void
before_event (Linker *self, GstClockTime time, GstPad *pad, GstEvent *event)
{
  pushing_caps = pad == tee_pad && GST_EVENT_TYPE (event) == GST_EVENT_CAPS;
}

static void
after_event (Linker *self, GstClockTime time, GstPad *pad, gboolean result)
{
  if (pad == tee_pad && pushing_caps && !gst_pad_is_linked (pad))
    link_branch (pad);
}

static void
linker_class_init (LinkerClass *klass)
{
}

static void
linker_init (Linker *self)
{
  gst_tracing_register_hook (self, "pad-push-event-pre", G_CALLBACK (before_event));
  gst_tracing_register_hook (self, "pad-push-event-post", G_CALLBACK (after_event));
}

static GstPadProbeReturn
link_at_last (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  if (GST_BUFFER_OFFSET (info->data) == 5 && !gst_pad_is_linked (tee_pad))
    link_branch (tee_pad);
  return GST_PAD_PROBE_OK;
}

static void
tee_alone_loses_caps_that_it_offers_while_the_pad_is_linked (void)
{
  g_autoptr (Playback) playback = pipeline_with_spare_branch (SOURCE "identity" FIRST_BRANCH);
  g_autoptr (GstObject) linker = gst_object_ref_sink (g_object_new (linker_get_type (), NULL));

  before_first_frame (request_pad);
  before_first_frame (link_at_last);
  expect_no_caps_or_skip ();
}

/* The tee's stream lock is held there, so neither of those can happen. */
static void
a_branch_that_is_added_in_a_buffer_probe_gets_every_frame (void)
{
  g_autoptr (Playback) playback = pipeline_with_spare_branch (SOURCE UP_AND_DOWN FIRST_BRANCH);

  before_first_frame (add_branch);
  playback_finish (playback);
  assert_equals_uint64 (frames_checked (playback, "sink"), 30);
}

static GAsyncQueue *relinked, *caps_are_held;

/* The third frame waits until the first two are in cudadownload and its pad has a new peer. */
static GstPadProbeReturn
wait_for_relink (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  if (GST_BUFFER_OFFSET (info->data) < 2)
    return GST_PAD_PROBE_OK;
  g_async_queue_pop (relinked);
  return GST_PAD_PROBE_REMOVE;
}

static GstPadProbeReturn
hold_caps (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  if (GST_EVENT_TYPE (info->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  g_async_queue_push (caps_are_held, pad);
  g_usleep (HOLD_MICROSECONDS);
  return GST_PAD_PROBE_REMOVE;
}

/* This is on cudadownload's own thread, which has the second frame to push next. Meanwhile the
 * streaming thread renegotiates, and its allocation query sends the events to the new peer. */
static GstPadProbeReturn
relink_during_first_frame (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  GstPad *output = pad_of_child (pipeline, "down", "src");

  gst_pad_unlink (output, pad);
  link_branch (output);
  gst_pad_add_probe (output, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, hold_caps, NULL, NULL);
  g_async_queue_push (relinked, pad);
  g_async_queue_timeout_pop (caps_are_held, HOLD_MICROSECONDS);
  return GST_PAD_PROBE_REMOVE;
}

static void
frames_do_not_overtake_the_caps_after_a_relink (void)
{
  g_autoptr (Playback) playback =
      pipeline_with_spare_branch (SOURCE UP_AND_DOWN " ! identity name=old drop-probability=1");

  relinked = g_async_queue_new ();
  caps_are_held = g_async_queue_new ();
  gst_pad_add_probe (pad_of_child (playback, "down", "sink"), GST_PAD_PROBE_TYPE_BUFFER,
      wait_for_relink, NULL, NULL);
  gst_pad_add_probe (pad_of_child (playback, "old", "sink"), GST_PAD_PROBE_TYPE_BUFFER,
      relink_during_first_frame, NULL, NULL);
  playback_finish (playback);
  assert_equals_uint64 (frames_checked (playback, "sink"), 29);
}

TEST_MAIN (TEST (tee_alone_loses_caps_that_pass_while_a_pad_is_requested),
    TEST (tee_alone_loses_caps_that_it_offers_while_the_pad_is_linked),
    TEST (a_branch_that_is_added_in_a_buffer_probe_gets_every_frame),
    TEST (frames_do_not_overtake_the_caps_after_a_relink))
