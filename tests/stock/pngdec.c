/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* pngdec writes a 16-bit colour image two bytes after the start of its buffer. So it overruns the
 * buffer by as much, and never writes the first pixel's alpha. */
#include "support/playback.h"
#include "support/scratch.h"

#include <gst/app/gstappsink.h>
#include <png.h>

/* The frame ends where a page does. */
#define WIDTH 64
#define HEIGHT 32
#define N_PIXELS (WIDTH * HEIGHT)

static guint16
sample_at (guint index)
{
  return index * 40503 + 7;
}

static void
write_png (void)
{
  png_image image = {
    .version = PNG_IMAGE_VERSION, .width = WIDTH, .height = HEIGHT, .format = PNG_FORMAT_LINEAR_RGB
  };
  guint16 samples[3 * N_PIXELS];

  for (guint i = 0; i < G_N_ELEMENTS (samples); i++)
    samples[i] = sample_at (i);
  fail_unless (png_image_write_to_file (&image, scratch_path ("deep.png"), 0, samples, 0, NULL));
}

static gboolean
is_the_image (GstSample *sample)
{
  guint16 argb[N_PIXELS][4];
  gboolean same = TRUE;

  assert_equals_uint64 (
      gst_buffer_extract (gst_sample_get_buffer (sample), 0, argb, sizeof argb), sizeof argb);
  for (guint i = 0; i < N_PIXELS; i++) {
    guint16 right[] = { G_MAXUINT16, sample_at (3 * i), sample_at (3 * i + 1),
      sample_at (3 * i + 2) };
    same &= memcmp (argb[i], right, sizeof right) == 0;
  }
  return same;
}

/* The colours are wrong in some releases, whatever follows the decoder. */
static void
check_decoder (const char *decoder)
{
  require_element ("pngdec");
  g_autoptr (Playback) playback = playback_new (
      "filesrc name=file ! %s ! " UP_AND_DOWN " ! appsink name=sink wait-on-eos=false", decoder);

  write_png ();
  g_object_set (child_named (playback, "file"), "location", scratch_path ("deep.png"), NULL);
  playback_set_state (playback, GST_STATE_PAUSED);
  g_auto (GStrv) warnings = take_bus_texts (GST_ELEMENT_BUS (playback), GST_MESSAGE_WARNING);
  g_autoptr (GstSample) sample =
      gst_app_sink_pull_preroll (GST_APP_SINK (child_named (playback, "sink")));

  assert_equals_int (g_strv_length (warnings), is_the_image (sample) ? 0 : 1);
  if (warnings[0])
    assert_contains (warnings[0], "pngdec");
  assert_equals_uint64 (stat_of_child (playback, "up", "slow-frames"), 0);
}

static void
a_16_bit_png_is_right_or_gets_a_warning (void)
{
  check_decoder ("pngdec");
  check_decoder ("decodebin ! queue");
}

static void
pool_buffers_have_room_after_the_frame (void)
{
  g_autoptr (GstCaps) caps = numbered_caps ("RGBA", WIDTH, HEIGHT);
  g_autoptr (GstBufferPool) pool = cudapipe_buffer_pool_new (shared_context (), caps, NULL);
  g_autoptr (GstBuffer) buffer = NULL;
  gsize offset = 0, room = 0;

  assert_equals_int (gst_buffer_pool_acquire_buffer (pool, &buffer, NULL), GST_FLOW_OK);
  assert_equals_uint64 (gst_buffer_get_sizes (buffer, &offset, &room), 4 * N_PIXELS);
  fail_unless (room >= offset + 4 * N_PIXELS + 64);
}

TEST_MAIN (
    TEST (a_16_bit_png_is_right_or_gets_a_warning), TEST (pool_buffers_have_room_after_the_frame))
