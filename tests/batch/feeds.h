/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A cudabatch whose sources are pads that the test pushes into. Nothing waits by the clock unless a
 * test sets max-wait. */
#pragma once

#include "support/application.h"
#include "support/converter.h"

#include <gst/app/app.h>

#define TENSORS "other/tensors(memory:CUDAMemory)"
#define FOR_EVER "9000000000000000000"

typedef struct {
  GstPad *source, *sink; /* the test's own, and the element's */
  RefFrame *frame;
  gboolean is_live;
} Feed;

static inline Playback *
batch_new (const char *type, const char *dimensions, const char *properties)
{
  Playback *playback = playback_new (
      "cudabatch name=batch max-wait=" FOR_EVER " max-age=0 %s ! " TENSORS
      ",types=%s,dimensions=(string)%s ! appsink name=sink sync=false async=false max-buffers=1",
      properties, type, dimensions);

  playback_set_state (playback, GST_STATE_PLAYING);
  return playback;
}

static inline gboolean
answer_for_feed (GstPad *pad, GstObject *parent, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) != GST_QUERY_LATENCY)
    return FALSE;
  gst_query_set_latency (query, ((Feed *) gst_pad_get_element_private (pad))->is_live, 0, -1);
  return TRUE;
}

static inline GstCaps *
device_caps_from_shorthand (const char *shorthand)
{
  GstCaps *caps = caps_from_shorthand (shorthand);

  gst_caps_set_features_simple (caps, gst_caps_features_from_string ("memory:CUDAMemory"));
  return caps;
}

static inline void
feed_set_caps (Feed *feed, const char *shorthand)
{
  g_autoptr (GstCaps) caps = device_caps_from_shorthand (shorthand);
  GstSegment segment;

  g_clear_pointer (&feed->frame, ref_frame_free);
  feed->frame = frame_from_shorthand (shorthand, REF_NOISE);
  gst_segment_init (&segment, GST_FORMAT_TIME);
  fail_unless (gst_pad_push_event (feed->source, gst_event_new_caps (caps)));
  fail_unless (gst_pad_push_event (feed->source, gst_event_new_segment (&segment)));
}

static inline Feed *
feed_new (Playback *playback, const char *shorthand)
{
  Feed *feed = g_new0 (Feed, 1);

  feed->source = gst_object_ref_sink (gst_pad_new ("feed", GST_PAD_SRC));
  feed->sink = gst_element_request_pad_simple (child_named (playback, "batch"), "sink_%u");
  gst_pad_set_element_private (feed->source, feed);
  gst_pad_set_query_function (feed->source, answer_for_feed);
  gst_pad_set_active (feed->source, TRUE);
  assert_equals_int (
      gst_pad_link_full (feed->source, feed->sink, GST_PAD_LINK_CHECK_NOTHING), GST_PAD_LINK_OK);
  fail_unless (gst_pad_push_event (feed->source, gst_event_new_stream_start (shorthand)));
  feed_set_caps (feed, shorthand);
  return feed;
}

static inline void
feed_release_pad (Feed *feed)
{
  g_autoptr (GstElement) batch = gst_pad_get_parent_element (feed->sink);

  if (batch)
    gst_element_release_request_pad (batch, feed->sink);
}

static inline void
feed_free (Feed *feed)
{
  feed_release_pad (feed);
  gst_object_unref (feed->sink);
  gst_object_unref (feed->source);
  ref_frame_free (feed->frame);
  g_free (feed);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Feed, feed_free)

/* In system memory, which the element has to copy. */
static inline GstFlowReturn
feed_try_push (Feed *feed, GstClockTime pts)
{
  GstBuffer *buffer = ref_frame_to_buffer (feed->frame);

  GST_BUFFER_PTS (buffer) = pts;
  return gst_pad_push (feed->source, buffer);
}

static inline void
feed_push (Feed *feed, GstClockTime pts)
{
  assert_equals_int (feed_try_push (feed, pts), GST_FLOW_OK);
}

static inline void
feed_end (Feed *feed)
{
  fail_unless (gst_pad_push_event (feed->source, gst_event_new_eos ()));
}

static inline guint64
feed_statistic (Feed *feed, const char *name)
{
  g_autoptr (GstStructure) stats = NULL;
  guint64 value = 0;

  g_object_get (feed->sink, "stats", &stats, NULL);
  fail_unless (gst_structure_get_uint64 (stats, name, &value));
  return value;
}

/* NULL at the end. */
static inline GstSample *
pull_batch (Playback *playback)
{
  return gst_app_sink_pull_sample (GST_APP_SINK (child_named (playback, "sink")));
}

static inline guint
pad_of_row (GstSample *row)
{
  guint pad = 0;

  fail_unless (gst_structure_get_uint (gst_sample_get_info (row), "pad", &pad));
  return pad;
}

/* One row of a tensor. `shorthand` describes a tensor of only that row. */
static inline RefFrame *
read_row (GstBuffer *tensor, guint number, const char *shorthand)
{
  g_autoptr (GstCaps) caps = caps_from_shorthand (shorthand);
  g_autoptr (RefFrame) blank = ref_frame_new (caps);
  gpointer bytes = NULL;
  gsize size = 0;

  gst_buffer_extract_dup (tensor, number * blank->size, blank->size, &bytes, &size);
  g_autoptr (GstBuffer) row = gst_buffer_new_wrapped (bytes, size);
  return read_frame (caps, row);
}

static inline void
assert_row_is_zero (GstBuffer *tensor, guint number, const char *shorthand)
{
  g_autoptr (RefFrame) got = read_row (tensor, number, shorthand);
  g_autoptr (RefFrame) zeros = frame_from_shorthand (shorthand, REF_NOISE);

  ref_frame_fill_flat (zeros, 0, 0, 0, 0);
  assert_same_samples (got, zeros, "a row that should be zero");
}
