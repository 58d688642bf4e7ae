/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A small production that stays on the GPU. A ball in front of a green screen is keyed over colour
 * bars, a wipe then goes to the bars in a mirror, and a logo and a clock lie above it all. The
 * script examples/studio builds and runs it. */
#include "example.h"

#include <gst/controller/controller.h>

#define FRAME_RATE 30
#define VIDEO \
  "format=NV12,width=%1$d,height=%2$d,framerate=30/1,colorimetry=bt709,chroma-site=mpeg2"

/* The arguments are the width, the height, the number of frames, the logo's side, the clock and the
 * encoder. Test patterns stand in for cameras, and the logo is one frame that is held. */
#define STUDIO \
  "cudamix name=switcher effects=\"key; transition, type=wipe, softness=0.1\" " \
  "  sink_1::input=background sink_2::input=to sink_2::video-direction=horiz " \
  "  ! %5$s cudamix name=graphics sink_1::repeat-after-eos=true sink_1::alpha=0.8 " \
  "  ! video/x-raw(memory:CUDAMemory)," VIDEO " ! cudapipedownload " \
  "  ! videoconvert ! video/x-raw,format=I420 ! %6$s ! filesink name=file " \
  "videotestsrc num-buffers=%3$d pattern=ball background-color=0xff00ff00 " \
  "  ! video/x-raw," VIDEO " ! cudapipeupload ! switcher.sink_0 " \
  "videotestsrc num-buffers=%3$d horizontal-speed=2 " \
  "  ! video/x-raw," VIDEO " ! cudapipeupload ! tee name=bars " \
  "bars. ! queue ! switcher.sink_1 " \
  "bars. ! queue ! switcher.sink_2 " \
  "videotestsrc num-buffers=1 pattern=spokes foreground-color=0xffff8000 background-color=0 " \
  "  ! video/x-raw,format=RGBA,width=%4$d,height=%4$d ! cudapipeupload ! graphics.sink_1"

static gboolean
has_element (const char *name)
{
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (name);
  return factory != NULL;
}

/* Takes a property of the mixer's child from `from` to `to`, between two frames. */
static void
animate (GstElement *pipeline, const char *path, int first, int last, double from, double to)
{
  g_autoptr (GstControlSource) ramp = gst_interpolation_control_source_new ();
  GstTimedValueControlSource *points = GST_TIMED_VALUE_CONTROL_SOURCE (ramp);
  g_autoptr (GObject) child = NULL;
  GParamSpec *property = NULL;

  require (gst_child_proxy_lookup (GST_CHILD_PROXY (pipeline), path, &child, &property), path);
  g_object_set (ramp, "mode", GST_INTERPOLATION_MODE_LINEAR, NULL);
  gst_timed_value_control_source_set (points, 0, from);
  gst_timed_value_control_source_set (points, first * GST_SECOND / FRAME_RATE, from);
  gst_timed_value_control_source_set (points, last * GST_SECOND / FRAME_RATE, to);
  gst_object_add_control_binding (GST_OBJECT (child),
      gst_direct_control_binding_new_absolute (GST_OBJECT (child), property->name, ramp));
}

int
main (int argc, char **argv)
{
  int height = 360, n_frames = 120;
  g_autoptr (GError) error = NULL;
  g_autoptr (GOptionContext) parser = g_option_context_new ("OUTPUT.mkv");

  g_option_context_add_main_entries (parser,
      (GOptionEntry[]){ { "height", 0, 0, G_OPTION_ARG_INT, &height, "From 72 to 2160 (360)", "N" },
          { "frames", 0, 0, G_OPTION_ARG_INT, &n_frames, "From 4 to 100000 (120)", "N" },
          { NULL } },
      NULL);
  REQUIRE_OK (g_option_context_parse (parser, &argc, &argv, &error));
  require (argc == 2 && height >= 72 && height <= 2160 && n_frames >= 4 && n_frames <= 100000,
      "Usage: studio [--height=72..2160] [--frames=4..100000] OUTPUT.mkv");
  gst_init (NULL, NULL);

  gboolean has_clock = has_element ("timeoverlay");
  int width = GST_ROUND_UP_4 (height * 16 / 9), logo = height / 6;
  g_autofree char *description = g_strdup_printf (STUDIO, width, GST_ROUND_UP_2 (height), n_frames,
      logo, has_clock ? "timeoverlay valignment=bottom ! " : "",
      has_element ("vp8enc") ? "vp8enc deadline=1 cpu-used=8 target-bitrate=8000000 ! matroskamux"
                             : "jpegenc ! matroskamux");
  GstElement *pipeline = gst_parse_launch (description, &error);

  REQUIRE_OK (pipeline && !error);
  if (!has_clock)
    g_printerr ("There is no clock, because GStreamer's timeoverlay is not installed.\n");
  gst_child_proxy_set (GST_CHILD_PROXY (pipeline), "file::location", argv[1],
      "graphics::sink_1::ypos", logo / 4, NULL);
  animate (pipeline, "graphics::sink_1::xpos", 0, n_frames / 4, width, width - logo * 1.25);
  animate (pipeline, "switcher::transition::progress", n_frames / 2, n_frames * 3 / 4, 0, 1);

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_autoptr (GstMessage) end = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  if (GST_MESSAGE_TYPE (end) == GST_MESSAGE_ERROR)
    gst_message_parse_error (end, &error, NULL);
  stop (pipeline);
  REQUIRE_OK (!error);
  g_print ("Wrote %s\n", argv[1]);
  return 0;
}
