/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Scaling, cropping, orientation, borders, interlacing and tensors. */
#include "support/converter.h"

#include <math.h>

#define SQUARE "pixel-aspect-ratio=1/1"
#define INTERLACED "interlace-mode=interleaved"

static const char *const methods[] = { "nearest", "bilinear", "bicubic", "lanczos", "area" };
static const char *const directions[] = { "identity", "90r", "180", "90l", "horiz", "vert", "ul-lr",
  "ur-ll" };

static void
check_every_filter (RefPattern pattern, const char *conversion)
{
  for (guint m = 0; m < G_N_ELEMENTS (methods); m++) {
    check_pattern (pattern, "%s | method=%s", conversion, methods[m]);
    check_pattern (pattern, "%s | method=%s antialias=false", conversion, methods[m]);
  }
}

static void
every_method_up_and_down (void)
{
  use_generic_kernels ();
  check_every_filter (REF_NOISE, "RGBA 31x17 > RGBA64_LE 75x40");
  check_every_filter (REF_NOISE, "RGBA 150x90 > RGBA64_LE 67x35");
  check_every_filter (REF_NOISE, "NV12 64x48 > RGB 32x24");
  check_every_filter (REF_NOISE, "NV12 50x20 > I420 23x47");
  check_every_filter (REF_NOISE, "RGB 40x20 > NV12 40x13");
  check_every_filter (REF_NOISE, "NV12 40x20 > NV12 41x20");
  check_every_filter (REF_EXTREMES, "GRAY8 20x20 > GRAY8 45x15");
}

static void
extreme_ratios (void)
{
  use_generic_kernels ();
  check_every_filter (REF_NOISE, "RGBA 1x1 > RGBA 70x35");
  check_every_filter (REF_NOISE, "RGBA 2x3 > RGBA 900x2");
  check_every_filter (REF_NOISE, "I420 211x157 > RGBA64_LE 1x1");
  check_every_filter (REF_NOISE, "GRAY8 9001x2 > GRAY16_LE 3x200");
  check_every_filter (REF_NOISE, "GRAY8 2x9001 > GRAY16_LE 70x2");
}

/* Single precision cannot place a tap this far from the origin. */
static void
the_longest_rows_and_columns (void)
{
  use_generic_kernels ();
  check ("GRAY8 32768x1 > GRAY16_LE 30001x1");
  check ("GRAY8 1x30001 > GRAY16_LE 1x32768 | method=nearest");
  check ("GRAY8 32768x1 > GRAY16_LE 1x1 | method=lanczos");
}

static void
a_checkerboard_shrinks_to_flat_gray (void)
{
  g_autoptr (RefFrame) in = frame_from_shorthand ("GRAY8 960x540", REF_NOISE);

  for (int i = 0; i < in->width * in->height; i++)
    in->channels[0].values[i] = 255 * ((i + i / in->width) % 2);
  use_generic_kernels ();

  g_autoptr (Converter) converter = converter_new ("GRAY8 960x540", "GRAY8 56x56", "");
  g_autoptr (RefFrame) got = converter_convert (converter, in);
  for (int i = 0; i < 56 * 56; i++)
    fail_unless (fabs (got->channels[0].values[i] - 127.5) == 0.5);
}

static void
crops_at_every_phase (void)
{
  const char *formats[] = { "NV12", "v210", "Y41B", "RGB" };

  use_generic_kernels ();
  for (guint f = 0; f < G_N_ELEMENTS (formats); f++) {
    for (int crop = 1; crop <= 6; crop++) {
      check ("%s 30x20 > %s | crop-left=%d crop-top=%d crop-right=3", formats[f], formats[f], crop,
          crop / 2);
      check ("%s 30x20 > RGB 17x31 | crop-left=%d crop-top=%d crop-bottom=%d method=bicubic",
          formats[f], crop, crop, crop);
    }
  }
  check ("NV12 30x20 > RGB 1x1 | crop-left=29 crop-bottom=19");
}

static void
cropping_whole_groups_is_lossless (void)
{
  use_generic_kernels ();

  g_autoptr (RefFrame) in = frame_from_shorthand ("NV12 40x30 chroma-site=mpeg2", REF_NOISE);
  g_autoptr (Converter) converter =
      converter_new ("NV12 40x30 chroma-site=mpeg2", "NV12", "crop-left=6 crop-right=2 crop-top=4");
  g_autoptr (RefFrame) got = converter_convert (converter, in);

  ref_plane_crop (&in->channels[0], 6, 4, 32, 26);
  ref_plane_crop (&in->channels[1], 3, 2, 16, 13);
  ref_plane_crop (&in->channels[2], 3, 2, 16, 13);
  assert_same_samples (got, in, "crop");
}

static void
every_direction (void)
{
  use_generic_kernels ();
  for (guint d = 0; d < G_N_ELEMENTS (directions); d++) {
    const char *direction = directions[d];

    check ("RGBA 71x37 > BGRA | video-direction=%s", direction);
    check ("RGBA 16x16 > RGBA 16x16 | video-direction=%s", direction);
    check ("NV12 22x14 chroma-site=jpeg > I420 | video-direction=%s", direction);
    check ("NV12 22x14 chroma-site=mpeg2 > I420 | video-direction=%s", direction);
    check ("NV12 21x13 chroma-site=cosited > I420 | video-direction=%s", direction);
    check ("NV12 21x13 chroma-site=jpeg > I420 | video-direction=%s", direction);
    check ("NV12 22x14 chroma-site=mpeg2 > I420 | video-direction=%s crop-left=1 crop-right=1",
        direction);
    check ("YUY2 50x30 > RGB 33x47 | video-direction=%s crop-left=3 crop-bottom=5 method=bicubic",
        direction);
    check ("RGB 40x20 > RGB 10x10 | video-direction=%s method=nearest", direction);
    check (
        "RGB 40x20 pixel-aspect-ratio=4/3 > NV12 32x32 " SQUARE " | video-direction=%s", direction);
  }
}

static void
borders (void)
{
  const char *outputs[] = { "RGBA", "NV12", "v210", "GRAY8", "A420 colorimetry=1:3:5:1" };

  use_generic_kernels ();
  for (guint i = 0; i < G_N_ELEMENTS (outputs); i++) {
    check ("NV12 64x36 > %s 40x40 " SQUARE, outputs[i]);
    check ("RGBA 21x50 > %s 47x31 " SQUARE " | border-color=0x80ff4010", outputs[i]);
    check ("NV12 20x10 > %s 20x17 " SQUARE " | border-color=0xff00ff00", outputs[i]);
  }
  check ("RGB 36x29 pixel-aspect-ratio=64/45 > RGB 40x40 pixel-aspect-ratio=10/11");
  check ("RGB 500x1 > RGB 9x9 " SQUARE);
  check ("RGB 64x36 > RGB 40x40 " SQUARE " | add-borders=false");
  check ("RGB 20x20 pixel-aspect-ratio=2/1 > RGB 20x20 " SQUARE);
}

static void
fields_are_converted_apart (void)
{
  use_generic_kernels ();
  for (int height = 1; height <= 12; height++) {
    check ("NV12 10x%d " INTERLACED " > RGB", height);
    check ("RGB 10x%d " INTERLACED " > I420", height);
  }
  check ("UYVY 30x24 " INTERLACED " > NV12");
  check ("NV12 30x24 " INTERLACED " > NV12 | crop-top=2 crop-bottom=2");
  check ("NV12 30x24 " INTERLACED " > NV12 | crop-top=4");
  check ("NV12 30x24 " INTERLACED " > RGB | crop-top=3 crop-bottom=1");
  check ("NV12 30x24 " INTERLACED " > RGB | video-direction=horiz");
  check ("NV12 30x24 " INTERLACED " > NV12 | video-direction=vert");
  check ("NV12 30x23 " INTERLACED " > NV12 | video-direction=180");
}

static void
fields_are_scaled_apart (void)
{
  use_generic_kernels ();
  check_every_filter (REF_NOISE, "NV12 30x48 " INTERLACED " > I420 20x20");
  check_every_filter (REF_NOISE, "RGB 12x14 " INTERLACED " > RGB 12x36");
  check_every_filter (REF_NOISE, "RGB 12x15 " INTERLACED " > RGB 7x9");
  check_every_filter (REF_NOISE, "RGB 4x4 " INTERLACED " > RGB 4x50");
  check ("NV12 30x26 " INTERLACED " > I420 20x38 | video-direction=vert");
  check ("RGB 12x1 " INTERLACED " > RGB 7x9");
  check ("RGB 12x9 " INTERLACED " > RGB 7x1");
  check ("NV12 64x36 " INTERLACED " > NV12 38x36 " SQUARE);
}

static void
mixed_streams_follow_the_flag (void)
{
  const char *in_caps = "NV12 30x24 interlace-mode=mixed";

  use_generic_kernels ();
  g_autoptr (RefFrame) in = frame_from_shorthand (in_caps, REF_NOISE);
  g_autoptr (Converter) converter = converter_new (in_caps, "I420 20x16", "");

  for (int i = 0; i < 4; i++) {
    GstBuffer *buffer = ref_frame_to_buffer (in);

    in->interlaced = i % 2;
    if (in->interlaced)
      GST_BUFFER_FLAG_SET (buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED);
    g_autoptr (GstBuffer) result = converter_run (converter, buffer);
    g_autoptr (GstCaps) caps = converter_output_caps (converter);
    g_autoptr (RefFrame) got = read_frame (caps, result);

    got->interlaced = GST_BUFFER_FLAG_IS_SET (result, GST_VIDEO_BUFFER_FLAG_INTERLACED);
    assert_equals_int (got->interlaced, in->interlaced);
    assert_matches_reference (got, in, "", in_caps);
  }
}

static void
tensors_of_every_type_and_layout (void)
{
  const char *types[] = { "float32", "float16", "uint8" };
  const char *shapes[] = { "33:21:3:1", "3:33:21:1", "3:24:24", "24:24:3", "1:1:3:1", "3:5:3:1" };

  use_generic_kernels ();
  for (guint t = 0; t < G_N_ELEMENTS (types); t++) {
    for (guint s = 0; s < G_N_ELEMENTS (shapes); s++) {
      check ("NV12 33x21 > %s %s", types[t], shapes[s]);
      check ("RGBA 50x20 > %s %s | mean=<0.1,0.2,0.4> std=<0.9,0.5,0.25> channel-order=bgr "
             "border-color=0xff727280",
          types[t], shapes[s]);
    }
    check ("GRAY8 20x10 pixel-aspect-ratio=2/1 > %s", types[t]);
    check ("rggb 20x10 > %s | video-direction=90l crop-left=2", types[t]);
  }
}

/* Six lines have three rows of chroma, but GStreamer reads the last line's from a fourth. */
static void
the_bottom_field_gets_its_last_row_of_chroma (void)
{
  const guint8 red[] = { 255, 0, 0, 255 };
  g_autoptr (Converter) converter =
      converter_new ("RGBA 8x6 interlace-mode=interleaved", "NV12 colorimetry=bt709", "");
  GstBuffer *in = gst_buffer_new_allocate (NULL, 8 * 6 * sizeof red, NULL);

  for (int i = 0; i < 8 * 6; i++)
    gst_buffer_fill (in, i * sizeof red, red, sizeof red);
  g_autoptr (GstBuffer) out = converter_run (converter, in);
  for (int i = 0; i < 4 * 4; i++)
    fail_if (gst_buffer_memcmp (out, 8 * 6 + 2 * i, (guint8[]){ 102, 240 }, 2),
        "sample %d is not red", i);
}

TEST_MAIN (TEST (the_bottom_field_gets_its_last_row_of_chroma), TEST (every_method_up_and_down),
    TEST (extreme_ratios), TEST (the_longest_rows_and_columns),
    TEST (a_checkerboard_shrinks_to_flat_gray), TEST (crops_at_every_phase),
    TEST (cropping_whole_groups_is_lossless), TEST (every_direction), TEST (borders),
    TEST (fields_are_converted_apart), TEST (fields_are_scaled_apart),
    TEST (mixed_streams_follow_the_flag), TEST (tensors_of_every_type_and_layout))
