/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a whole pipeline for a test, and reads its bus. */
#include "support/playback.h"

#define PATIENCE (200 * GST_SECOND)

Playback *
playback_new (const char *description, ...)
{
  static gsize registered;
  g_autoptr (GError) error = NULL;
  va_list arguments;

  if (g_once_init_enter (&registered)) {
    audit_at_exit ();
    register_numbered_source ();
    register_numbered_sink ();
    g_once_init_leave (&registered, TRUE);
  }
  va_start (arguments, description);
  g_autofree char *text = g_strdup_vprintf (description, arguments);
  va_end (arguments);
  GstElement *pipeline = gst_parse_launch (text, &error);
  assert_ok (pipeline && !error);
  return gst_object_ref_sink (pipeline);
}

void
playback_free (Playback *playback)
{
  assert_equals_int (gst_element_set_state (playback, GST_STATE_NULL), GST_STATE_CHANGE_SUCCESS);
  gst_bus_set_flushing (GST_ELEMENT_BUS (playback), TRUE);
  /* GStreamer's own thread for asynchronous state changes lets go a moment later. */
  while (g_atomic_int_get (&G_OBJECT (playback)->ref_count) > 1)
    g_usleep (1000);
  gst_object_unref (playback);
}

static char *
text_of (GstMessage *message)
{
  g_autoptr (GError) error = NULL;

  gst_structure_get (gst_message_get_structure (message), "gerror", G_TYPE_ERROR, &error, NULL);
  return g_strdup_printf ("%s: %s", GST_MESSAGE_SRC_NAME (message), error->message);
}

char *
describe_error (GstMessage *message)
{
  g_autofree char *text = text_of (message), *details = NULL;

  gst_message_parse_error (message, NULL, &details);
  return g_strjoin (" ", text, details, NULL);
}

gboolean
is_follow_up (GstMessage *message)
{
  g_autofree char *text = text_of (message);

  return strstr (text, "Internal data stream error") &&
      (GST_OBJECT_FLAG_IS_SET (message->src, GST_ELEMENT_FLAG_SOURCE) ||
          g_str_equal (G_OBJECT_TYPE_NAME (message->src), "GstQueue"));
}

GStrv
take_bus_texts (GstBus *bus, GstMessageType types)
{
  g_autoptr (GStrvBuilder) texts = g_strv_builder_new ();

  for (GstMessage *message; (message = gst_bus_pop_filtered (bus, types));) {
    g_autofree char *text = text_of (message);
    if (!is_follow_up (message))
      g_strv_builder_add (texts, text);
    gst_message_unref (message);
  }
  return g_strv_builder_end (texts);
}

static void
assert_not_an_error (GstMessage *message)
{
  if (message && GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    fail ("%s", describe_error (message));
}

void
playback_assert_no_error (Playback *playback)
{
  assert_not_an_error (gst_bus_pop_filtered (GST_ELEMENT_BUS (playback), GST_MESSAGE_ERROR));
}

void
playback_set_state (Playback *playback, GstState state)
{
  GstStateChangeReturn result = gst_element_set_state (playback, state);

  if (result == GST_STATE_CHANGE_ASYNC)
    result = gst_element_get_state (playback, NULL, NULL, PATIENCE);
  if (result == GST_STATE_CHANGE_FAILURE || result == GST_STATE_CHANGE_ASYNC) {
    playback_assert_no_error (playback);
    fail ("%s was not reached", gst_element_state_get_name (state));
  }
}

static GstMessage *
play_until_it_ends (Playback *playback)
{
  gst_element_set_state (playback, GST_STATE_PLAYING);
  GstMessage *message = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (playback), PATIENCE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  fail_unless (message != NULL, "the pipeline hangs");
  return message;
}

void
playback_finish (Playback *playback)
{
  g_autoptr (GstMessage) message = play_until_it_ends (playback);
  assert_not_an_error (message);
}

char *
playback_fail (Playback *playback)
{
  g_autoptr (GstMessage) message = play_until_it_ends (playback);

  fail_unless (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR, "there was no error");
  gst_pipeline_set_auto_flush_bus (GST_PIPELINE (playback), FALSE);
  playback_set_state (playback, GST_STATE_NULL);
  gst_pipeline_set_auto_flush_bus (GST_PIPELINE (playback), TRUE);
  g_auto (GStrv) others = take_bus_texts (GST_ELEMENT_BUS (playback), GST_MESSAGE_ERROR);
  char *text = text_of (message);
  fail_if (others[0], "after \"%s\" came \"%s\"", text, others[0]);
  return text;
}

void
playback_seek (Playback *playback, guint64 frame)
{
  fail_unless (gst_element_seek_simple (
      playback, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, frame * NUMBERED_DURATION));
}

GstElement *
child_named (GstElement *bin, const char *name)
{
  GstElement *child = gst_bin_get_by_name (GST_BIN (bin), name);

  if (!child)
    fail ("there is no element %s", name);
  gst_object_unref (child);
  return child;
}

GstPad *
pad_of_child (GstElement *bin, const char *name, const char *pad)
{
  GstPad *found = gst_element_get_static_pad (child_named (bin, name), pad);

  gst_object_unref (found);
  return found;
}

guint64
stat_of_child (GstElement *bin, const char *name, const char *field)
{
  g_autoptr (GstStructure) stats = NULL;

  g_object_get (child_named (bin, name), "stats", &stats, NULL);
  const GValue *value = gst_structure_get_value (stats, field);
  return G_VALUE_HOLDS_UINT (value) ? g_value_get_uint (value) : g_value_get_uint64 (value);
}
