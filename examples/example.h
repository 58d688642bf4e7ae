/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the examples share: giving up, and the two ends of a pipeline. */
#pragma once

#include <cudapipe/cudapipe.h>
#include <gst/app/gstappsink.h>
#include <stdlib.h>

/* R'G'B'A of 16, 32, 48, 255. */
#define SOLID_COLOR \
  "videotestsrc pattern=solid-color foreground-color=0xff102030 " \
  "! video/x-raw,format=RGBA,width=64,height=64 "
#define INVERTED_COLOR ((const guint8[]){ 239, 223, 207, 255 })

static inline void
require (gboolean condition, const char *otherwise)
{
  if (!condition) {
    g_printerr ("%s\n", otherwise);
    exit (1);
  }
}

/* For a call that has just been given `&error`. */
#define REQUIRE_OK(call) \
  G_STMT_START \
  { \
    gboolean succeeded = !!(call); \
    require (succeeded, error ? error->message : #call); \
  } \
  G_STMT_END

static inline GstBusSyncReply
exit_on_error (GstBus *bus, GstMessage *message, gpointer unused)
{
  GError *error = NULL;

  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR) {
    gst_message_parse_error (message, &error, NULL);
    require (FALSE, error->message);
  }
  gst_message_unref (message);
  return GST_BUS_DROP;
}

static inline GstElement *
play (const char *description)
{
  g_autoptr (GError) error = NULL;
  GstElement *pipeline = gst_parse_launch (description, &error);

  REQUIRE_OK (pipeline && !error);
  gst_bus_set_sync_handler (GST_ELEMENT_BUS (pipeline), exit_on_error, NULL, NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  return pipeline;
}

static inline void
stop (GstElement *pipeline)
{
  gst_element_set_state (pipeline, GST_STATE_NULL);
  gst_object_unref (pipeline);
}

static inline GstSample *
pull (GstElement *pipeline, const char *name)
{
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), name);
  return gst_app_sink_pull_sample (GST_APP_SINK (sink));
}

/* Mapping works on any thread, wherever the frame is, and waits until it has been written. */
static inline void
require_color (GstSample *sample, const guint8 color[4])
{
  GstMapInfo map;

  require (gst_buffer_map (gst_sample_get_buffer (sample), &map, GST_MAP_READ), "Cannot map.");
  for (gsize i = 0; i < map.size; i++)
    require (map.data[i] == color[i % 4], "A pixel is wrong.");
  gst_buffer_unmap (gst_sample_get_buffer (sample), &map);
}
