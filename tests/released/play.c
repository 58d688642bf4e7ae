/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plays three known frames, each with two regions, through a kernel file. It prints the results,
 * and then the samples that come out, in decimal and a row a line. It links only GStreamer, so it
 * suits any build.
 *
 *   play FORMAT KERNEL */
#include <gst/app/app.h>
#include <gst/video/video.h>

#define WIDTH 16
#define HEIGHT 6
#define N_FRAMES 3

static GstBuffer *
make_frame (const GstVideoInfo *info, guint number)
{
  guint8 *bytes = g_malloc (info->size);

  for (gsize i = 0; i < info->size; i++)
    bytes[i] = 32 + (i * 37 + i / 16 * 11 + (gsize) number * 53) % 192;

  GstBuffer *buffer = gst_buffer_new_wrapped (bytes, info->size);
  GST_BUFFER_PTS (buffer) = number * GST_SECOND / 4;
  gst_buffer_add_video_region_of_interest_meta (buffer, "face", 1 + number, 1, 4, 2);
  gst_buffer_add_video_region_of_interest_meta (buffer, "plate", 10, 2, 3, 4);
  return buffer;
}

static void
print_frame (const GstVideoInfo *info, GstSample *sample)
{
  GstMapInfo map;

  if (!gst_buffer_map (gst_sample_get_buffer (sample), &map, GST_MAP_READ))
    g_error ("The frame cannot be read.");
  for (gsize i = 0; i < map.size; i++)
    g_print ("%u%c", map.data[i], (i + 1) % info->stride[0] ? ' ' : '\n');
  gst_buffer_unmap (gst_sample_get_buffer (sample), &map);
}

static void
print_results (GstMessage *message)
{
  g_autoptr (GstStructure) results = NULL;

  if (gst_message_has_name (message, "cudapipe-results") &&
      gst_structure_get (
          gst_message_get_structure (message), "kernel", GST_TYPE_STRUCTURE, &results, NULL)) {
    g_autofree char *text = gst_structure_to_string (results);
    g_print ("%s\n", text);
  }
}

/* Prints what the bus has, up to the end of the stream. */
static gboolean
follow_bus (GstElement *pipeline)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);

  for (;;) {
    g_autoptr (GstMessage) message = gst_bus_timed_pop (bus, GST_CLOCK_TIME_NONE);
    g_autoptr (GError) error = NULL;

    print_results (message);
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS)
      return TRUE;
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR) {
      gst_message_parse_error (message, &error, NULL);
      g_printerr ("%s\n", error->message);
      return FALSE;
    }
  }
}

int
main (int argc, char **argv)
{
  gst_init (NULL, NULL);
  g_autoptr (GstElement) pipeline =
      gst_parse_launch ("appsrc name=source format=time ! cudapipeupload ! cudaprocess name=process"
                        " ! cudapipedownload ! appsink name=sink sync=false wait-on-eos=false",
          NULL);
  if (argc != 3 || !pipeline)
    return 2;

  GstVideoInfo info;
  gst_video_info_set_format (&info, gst_video_format_from_string (argv[1]), WIDTH, HEIGHT);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);
  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), "source");
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  gst_child_proxy_set (GST_CHILD_PROXY (pipeline), "source::caps", caps, "sink::caps", caps,
      "process::kernel", argv[2], NULL);

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  for (guint number = 0; number < N_FRAMES; number++)
    gst_app_src_push_buffer (GST_APP_SRC (source), make_frame (&info, number));
  gst_app_src_end_of_stream (GST_APP_SRC (source));

  gboolean played = follow_bus (pipeline);
  for (GstSample *sample;
       played && (sample = gst_app_sink_try_pull_sample (GST_APP_SINK (sink), 0));
       gst_sample_unref (sample))
    print_frame (&info, sample);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return !played;
}
