/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the stock NVENC elements on the emulator's stand-in for their library. What comes out of one
 * is the bytes that it read from the GPU, so a test can see what a real encoder would have got.
 * The stand-in refuses a pitch that is not a multiple of 4, a frame that changes while it is being
 * encoded, and one that the element would have to take through host memory.
 *
 *   for (const char *const *encoder = require_encoders (); *encoder; encoder++) {
 *     g_autoptr (Playback) playback = playback_new ("... ! %s ! " TO_ENCODED, *encoder);
 *     ... play it ...
 *     assert_encoded_numbered (playback, caps, n_frames, 0);
 *   }
 */
#pragma once

#include "support/playback.h"

#include <gst/app/gstappsink.h>

#define TO_ENCODED \
  "video/x-h264,stream-format=byte-stream ! appsink name=encoded sync=false wait-on-eos=false"

/* Call it before anything loads the nvcodec plugin. It gives the names of this release's H.264
 * encoders, or skips. The first one gives our memory itself to the library. On GStreamer 1.22,
 * nvh264enc copies each frame first. */
static inline const char *const *
require_encoders (void)
{
  static const char *const old[] = { "nvcudah264enc", "nvautogpuh264enc", "nvh264enc", NULL };
  static const char *const new[] = { "nvh264enc", "nvautogpuh264enc", NULL };

  require_emulator ();
  audit_at_exit ();
  void *library = dlopen ("libnvidia-encode.so.1", RTLD_NOW);
  void (*enable) (void) = library ? dlsym (library, "cudapipe_emulator_enable_encoder") : NULL;
  if (enable)
    enable ();
  g_autoptr (GstPlugin) stock = gst_plugin_load_by_name ("nvcodec");
  if (!stock)
    skip_test ("needs the stock nvcodec plugin");
  fail_unless (g_type_from_name ("GstNvEncoder") != 0, "the encoders were not registered");

  g_autoptr (GstElementFactory) separate = gst_element_factory_find (old[0]);
  return separate ? old : new;
}

/* Says in a video meta that the planes follow each other with no padding. */
static inline void
describe_as_dense (GstBuffer *buffer, const GstCaps *caps)
{
  GstVideoInfo info;
  gsize size = 0;

  fail_unless (gst_video_info_from_caps (&info, caps));
  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES (&info); plane++) {
    info.offset[plane] = size;
    info.stride[plane] =
        GST_VIDEO_INFO_COMP_WIDTH (&info, plane) * GST_VIDEO_INFO_COMP_PSTRIDE (&info, plane);
    size += (gsize) info.stride[plane] * GST_VIDEO_INFO_COMP_HEIGHT (&info, plane);
  }
  assert_equals_uint64 (gst_buffer_get_size (buffer), size);
  gst_buffer_add_video_meta_full (buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT (&info),
      info.width, info.height, GST_VIDEO_INFO_N_PLANES (&info), info.offset, info.stride);
}

/* After the end of the stream: the encoder got exactly the first `n_frames` numbered frames of
 * these caps, each XORed with `mask`. */
static inline void
assert_encoded_numbered (Playback *playback, const GstCaps *caps, guint n_frames, guint mask)
{
  GstAppSink *sink = GST_APP_SINK (child_named (playback, "encoded"));
  guint number = 0;

  for (GstSample *sample; (sample = gst_app_sink_try_pull_sample (sink, 0)); number++) {
    g_autoptr (GstBuffer) frame = gst_buffer_copy (gst_sample_get_buffer (sample));

    gst_sample_unref (sample);
    describe_as_dense (frame, caps);
    GST_BUFFER_OFFSET (frame) = number;
    assert_equals_int (assert_numbered_masked (frame, caps, number, mask), mask);
  }
  assert_equals_int (number, n_frames);
}
