/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pushes frames through a chain of elements, one at a time. */
#include "support/rig.h"

static void
push_segment (Rig *rig)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_pad_push_event (rig->harness->srcpad, gst_event_new_segment (&segment));
}

Rig *
rig_new (const char *chain, GstCaps *caps)
{
  g_autoptr (GError) error = NULL;
  Rig *rig = g_new0 (Rig, 1);

  shared_context ();
  rig->bin = gst_parse_bin_from_description (chain, TRUE, &error);
  assert_ok (rig->bin && !error);
  gst_object_ref_sink (rig->bin);
  rig->bus = gst_bus_new ();
  gst_element_set_bus (rig->bin, rig->bus);
  rig->harness = gst_harness_new_with_element (rig->bin, "sink", "src");
  rig->caps = caps;
  gst_pad_push_event (rig->harness->srcpad, gst_event_new_caps (caps));
  push_segment (rig);
  return rig;
}

void
rig_set_caps (Rig *rig, GstCaps *caps)
{
  gst_caps_take (&rig->caps, caps);
  fail_unless (gst_harness_push_event (rig->harness, gst_event_new_caps (caps)));
}

void
rig_free (Rig *rig)
{
  gst_bus_set_flushing (rig->bus, TRUE);
  gst_harness_teardown (rig->harness);
  gst_object_unref (rig->bin);
  gst_object_unref (rig->bus);
  gst_caps_unref (rig->caps);
  g_free (rig);
}

void
rig_push (Rig *rig, GstBuffer *buffer)
{
  GstFlowReturn flow = gst_pad_push (rig->harness->srcpad, buffer);

  if (flow != GST_FLOW_OK) {
    GStrv errors = take_bus_texts (rig->bus, GST_MESSAGE_ERROR);
    fail ("%s for %s: %s", gst_flow_get_name (flow), gst_caps_to_string (rig->caps),
        errors[0] ? errors[0] : "no error was posted");
  }
}

GstBuffer *
rig_run (Rig *rig, GstBuffer *buffer)
{
  rig_push (rig, buffer);
  GstBuffer *out = gst_harness_pull (rig->harness);
  fail_unless (out != NULL, "no frame came out");
  return out;
}

char *
rig_refusal (Rig *rig, GstBuffer *buffer)
{
  fail_unless (gst_pad_push (rig->harness->srcpad, buffer) < GST_FLOW_EOS, "it was not refused");
  g_auto (GStrv) errors = take_bus_texts (rig->bus, GST_MESSAGE_ERROR);
  assert_equals_int (g_strv_length (errors), 1);
  return g_strdup (errors[0]);
}

void
rig_push_numbered (Rig *rig, guint64 first, guint64 end)
{
  for (guint64 number = first; number < end; number++)
    rig_push (rig, new_numbered (rig->caps, number));
}

void
rig_expect_numbered (Rig *rig, guint64 first, guint64 end)
{
  for (guint64 number = first; number < end; number++) {
    g_autoptr (GstBuffer) buffer = gst_harness_pull (rig->harness);
    assert_numbered (buffer, rig->caps, number);
  }
}

void
rig_end_flush (Rig *rig)
{
  fail_unless (gst_harness_push_event (rig->harness, gst_event_new_flush_stop (TRUE)));
  push_segment (rig);
}

void
rig_flush (Rig *rig)
{
  fail_unless (gst_harness_push_event (rig->harness, gst_event_new_flush_start ()));
  rig_end_flush (rig);
}
