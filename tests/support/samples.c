/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the samples of the frames that a pipeline puts out, and compares them. */
#include "support/samples.h"

#include <gst/app/gstappsink.h>

static GstFlowReturn
take_sample (GstAppSink *sink, gpointer frames)
{
  g_autoptr (GstSample) sample = gst_app_sink_pull_sample (sink);
  GByteArray *samples = g_byte_array_new ();
  GstVideoFrame frame;
  GstVideoInfo info;

  fail_unless (gst_video_info_from_caps (&info, gst_sample_get_caps (sample)));
  fail_unless (gst_video_frame_map (&frame, &info, gst_sample_get_buffer (sample), GST_MAP_READ));
  for (int c = 0; c < 3; c++) {
    for (int y = 0; y < GST_VIDEO_FRAME_COMP_HEIGHT (&frame, c); y++) {
      const guint8 *row = GST_VIDEO_FRAME_COMP_DATA (&frame, c) +
          (gsize) y * GST_VIDEO_FRAME_COMP_STRIDE (&frame, c);
      for (int x = 0; x < GST_VIDEO_FRAME_COMP_WIDTH (&frame, c); x++)
        g_byte_array_append (samples, row + x * GST_VIDEO_FRAME_COMP_PSTRIDE (&frame, c), 1);
    }
  }
  gst_video_frame_unmap (&frame);
  g_ptr_array_add (frames, g_byte_array_free_to_bytes (samples));
  return GST_FLOW_OK;
}

GPtrArray *
play_for_samples (Playback *playback)
{
  GPtrArray *frames = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);

  gst_app_sink_set_callbacks (GST_APP_SINK (child_named (playback, "sink")),
      &(GstAppSinkCallbacks){ .new_sample = take_sample }, frames, NULL);
  playback_finish (playback);
  fail_unless (frames->len > 0);
  return frames;
}

void
assert_similar_samples (GPtrArray *got, GPtrArray *expected, double tolerance)
{
  assert_equals_int (got->len, expected->len);
  for (guint i = 0; i < got->len; i++) {
    gsize size = 0, expected_size = 0;
    const guint8 *one = g_bytes_get_data (got->pdata[i], &size);
    const guint8 *other = g_bytes_get_data (expected->pdata[i], &expected_size);
    double error = 0;

    assert_equals_uint64 (size, expected_size);
    for (gsize at = 0; at < size; at++)
      error += ABS (one[at] - other[at]);
    fail_unless (error / size <= tolerance, "frame %u is off by %g on average", i, error / size);
  }
}

static GstBusSyncReply
keep_notice (GstBus *bus, GstMessage *message, gpointer unused)
{
  g_autoptr (GError) notice = NULL;
  GPtrArray *notices = GST_MESSAGE_TYPE (message) == GST_MESSAGE_INFO
      ? g_object_get_data (G_OBJECT (message->src), "notices")
      : NULL;

  if (notices) {
    gst_message_parse_info (message, &notice, NULL);
    g_ptr_array_add (notices, g_strdup (notice->message));
  }
  return GST_BUS_PASS;
}

GPtrArray *
collect_notices (Playback *playback, const char *name)
{
  GPtrArray *notices = g_ptr_array_new_with_free_func (g_free);

  g_object_set_data_full (G_OBJECT (child_named (playback, name)), "notices", notices,
      (GDestroyNotify) g_ptr_array_unref);
  gst_bus_set_sync_handler (GST_ELEMENT_BUS (playback), keep_notice, NULL, NULL);
  return notices;
}
