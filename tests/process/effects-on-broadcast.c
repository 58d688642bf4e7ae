/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The built-in effects on interlaced frames and on HDR. */
#include "support/converter.h"
#include "support/scratch.h"

#include <math.h>
#include <png.h>

#define INTERLACED "GRAY8 24x22 interlace-mode=interleaved"
#define PQ "RGBA64_LE 4x2 colorimetry=1:1:14:7"
#define HLG "RGBA64_LE 4x2 colorimetry=1:1:15:7"

static RefFrame *
run_effects (const char *caps, const RefFrame *in, const char *out, const char *effects)
{
  g_autofree char *chain = g_strdup_printf (
      "cudapipeupload ! cudaprocess name=process effects=\"%s\" ! cudapipedownload", effects);

  use_kernels ("specialized");
  g_autoptr (Converter) converter = converter_new_around (chain);
  gst_harness_set_sink_caps (converter->harness, caps_from_shorthand (out));
  gst_harness_set_src_caps (converter->harness, caps_from_shorthand (caps));
  return converter_convert (converter, in);
}

static double
level (const RefFrame *frame, int x, int y)
{
  return *ref_at (&frame->channels[0], x, y);
}

static void
no_effect_mixes_the_fields (void)
{
  const char *effects[] = { "blur, sigma=1", "sharpen", "median", "bilateral, sigma-color=2",
    "pixelate, size=6, y=1", "warp, matrix=<2,0,0, 0,1.3,-0.7, 0,0,1>", "undistort, k1=-0.2",
    "sobel" };
  g_autoptr (RefFrame) in = frame_from_shorthand (INTERLACED, REF_NOISE);

  for (int i = 0; i < 24 * 22; i++)
    in->channels[0].values[i] = i / 24 % 2 ? 16 : 235;
  for (guint i = 0; i < G_N_ELEMENTS (effects); i++) {
    g_autoptr (RefFrame) got = run_effects (INTERLACED, in, INTERLACED, effects[i]);

    /* Neither field has an edge. */
    if (g_str_equal (effects[i], "sobel"))
      ref_frame_fill_flat (in, 0, 0, 0, 0);
    assert_same_samples (got, in, effects[i]);
  }
}

static void
distances_count_the_lines_of_the_frame (void)
{
  g_autoptr (RefFrame) in = frame_from_shorthand (INTERLACED, REF_NOISE);
  g_autoptr (RefFrame) moved =
      run_effects (INTERLACED, in, INTERLACED, "warp, matrix=<1,0,0, 0,1,4, 0,0,1>");
  g_autoptr (RefFrame) squares =
      run_effects (INTERLACED, in, INTERLACED, "pixelate, size=4, y=3, width=1, height=8");

  for (int y = 0; y < 22; y++) {
    int twin = y + ((y - 3) % 4 < 2 ? 2 : -2);
    double mean =
        y >= 3 && y < 11 ? (level (in, 0, y) + level (in, 0, twin)) / 2 : level (in, 0, y);

    assert_equals_float (level (moved, 5, y), y < 4 ? 0 : level (in, 5, y - 4));
    fail_unless (fabs (level (squares, 0, y) - mean) <= 0.5, "line %d", y);
  }

  ref_frame_fill_flat (in, 0, 0, 0, 0);
  *ref_at (&in->channels[0], 12, 11) = 255;
  g_autoptr (RefFrame) blurred = run_effects (INTERLACED, in, INTERLACED, "blur, sigma=1.5");
  fail_unless (level (blurred, 14, 11) > 10);
  assert_equals_float (level (blurred, 12, 13), level (blurred, 14, 11));
  assert_equals_float (level (blurred, 12, 12), 0);
}

static const char *
overlay_of (guint8 red, guint8 green, guint8 blue)
{
  png_image image = {
    .version = PNG_IMAGE_VERSION, .width = 1, .height = 1, .format = PNG_FORMAT_RGB
  };

  fail_if (chdir (scratch_path (".")));
  fail_unless (
      png_image_write_to_file (&image, "dot.png", 0, (guint8[]){ red, green, blue }, 0, NULL));
  return "overlay, file=dot.png";
}

static void
white_is_reference_white (void)
{
  const char *pq = "P010_10LE 4x2 colorimetry=bt2100-pq";
  g_autoptr (RefFrame) in = frame_from_shorthand (pq, REF_MUTED);
  const char *overlay = overlay_of (255, 255, 255);
  g_autoptr (RefFrame) got = run_effects (pq, in, pq, overlay);

  assert_equals_float (level (got, 0, 0), 573);
}

/* A graphic must come out as the same colour does when SDR video is converted. */
static void
graphics_keep_their_colour (void)
{
  const char *spaces[] = { PQ, HLG };
  const char *overlay = overlay_of (200, 60, 40);
  const char *effects[] = { overlay, "warp, matrix=<1,0,9, 0,1,0, 0,0,1>, fill=#c83c28",
    "undistort, k1=1000, fill=#c83c28" };
  g_autoptr (RefFrame) sdr = frame_from_shorthand ("RGBA 4x2 colorimetry=1:1:5:1", REF_NOISE);

  ref_frame_fill_flat (sdr, 200, 60, 40, 255);
  for (guint s = 0; s < G_N_ELEMENTS (spaces); s++) {
    g_autoptr (RefFrame) in = frame_from_shorthand (spaces[s], REF_NOISE);
    g_autoptr (RefFrame) expected = frame_from_shorthand (spaces[s], REF_NOISE);
    RefOptions options = ref_options_parse ("");

    ref_convert (sdr, &options, expected);
    for (guint i = 0; i < G_N_ELEMENTS (effects); i++) {
      g_autoptr (RefFrame) got = run_effects (spaces[s], in, spaces[s], effects[i]);

      /* In 16-bit codes. */
      for (int c = 0; c < 3; c++)
        fail_unless (fabs (got->channels[c].values[0] - expected->channels[c].values[0]) < 8,
            "%s on %s: channel %d is %g", effects[i], spaces[s], c, got->channels[c].values[0]);
    }
    g_autoptr (RefFrame) keyed = run_effects (
        spaces[s], expected, spaces[s], "chromakey, color=#c83c28, tolerance=0.01, softness=0");
    assert_equals_float (keyed->channels[3].values[0], 0);
  }
}

TEST_MAIN (TEST (no_effect_mixes_the_fields), TEST (distances_count_the_lines_of_the_frame),
    TEST (white_is_reference_white), TEST (graphics_keep_their_colour))
