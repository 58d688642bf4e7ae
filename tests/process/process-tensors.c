/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tensors as the input of cudaprocess, and tensors of one channel. */
#include "process/helpers.h"

#include <math.h>

/* Sixty-fourths, which every type holds exactly, and some of which lie outside the picture's range.
 */
static RefFrame *
new_tensor (const char *shorthand)
{
  g_autoptr (GstCaps) caps = caps_from_shorthand (shorthand);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  RefFrame *tensor = ref_frame_new (caps);

  for (int c = 0; c < 3 && tensor->channels[c].values; c++) {
    for (int i = 0; i < tensor->width * tensor->height; i++)
      tensor->channels[c].values[i] = tensor->format.depth == 8
          ? g_rand_int_range (random, 0, 256)
          : g_rand_int_range (random, -8, 72) / 64.0;
  }
  return tensor;
}

/* `picture` is the video that the tensor stands for. */
static void
check_input (const char *in, const char *picture, const char *out, const char *properties)
{
  g_autoptr (RefFrame) tensor = new_tensor (in);
  g_autoptr (RefFrame) video = frame_from_shorthand (picture, REF_NOISE);
  RefOptions options = ref_options_parse (properties);
  double largest = (1 << video->format.depth) - 1, unit = tensor->format.depth == 8 ? 255 : 1;

  ref_frame_fill_flat (video, 0, 0, 0, largest);
  for (int c = 0; c < 3 && tensor->channels[c].values; c++) {
    RefPlane *plane = &video->channels[options.bgr && video->channels[2].values ? 2 - c : c];

    for (int i = 0; i < tensor->width * tensor->height; i++) {
      double value = tensor->channels[c].values[i] / unit * options.std[c] + options.mean[c];
      plane->values[i] = CLAMP (value, 0, 1) * largest;
    }
  }
  use_generic_kernels ();
  g_autoptr (Converter) converter = converter_new (in, out, properties);
  g_autoptr (RefFrame) got = converter_convert (converter, tensor);
  assert_matches_reference (got, video, properties, in);
  assert_equals_int (converter_statistic (converter, "slow-frames"), !g_str_equal (picture, out));
}

static void
tensors_become_video (void)
{
  check_input ("float32 71:19:3:1", "RGBA64_LE 71x19", "NV12", "");
  check_input ("float16 3:71:19:1", "RGBA64_LE 71x19", "RGBA64_LE 71x19", "");
  check_input ("float16 9:7:3:1", "RGBA64_LE 9x7", "BGRx 20x20 pixel-aspect-ratio=1/1",
      "channel-order=bgr mean=<0.4,0.5,0.6> std=<0.25,0.5,-0.3> video-direction=90r crop-top=1");
  check_input ("uint8 3:9:7:1", "RGBA 9x7", "RGBA 9x7", "channel-order=bgr");
  check_input ("uint8 9:7:3:1", "RGBA 9x7", "I420 12x10", "");
  check_input ("float32 8:4:3:1 colorimetry=bt2100-pq", "RGBA64_LE 8x4 colorimetry=1:1:14:7",
      "P010_10LE colorimetry=bt2100-pq", "");
}

static void
a_matte_becomes_grey (void)
{
  check_input ("float16 33:18:1:1", "GRAY16_LE 33x18", "GRAY8 66x36", "channel-order=bgr");
  check_input ("float32 1:33:18:1", "GRAY16_LE 33x18", "GRAY16_LE 33x18", "mean=<0.1> std=<0.5>");
  check_input ("uint8 5:4:1:1", "GRAY8 5x4", "GRAY8 5x4", "");
}

static void
free_caps_get_eight_bits (void)
{
  const char *cases[][2] = { { "float32 8:4:3:1", "RGB" }, { "float16 8:4:1:1", "GRAY8" } };

  use_generic_kernels ();
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (RefFrame) tensor = new_tensor (cases[i][0]);
    g_autoptr (Converter) converter =
        converter_new_around ("cudapipeupload ! cudaprocess name=process ! cudapipedownload");

    gst_harness_set_src_caps (converter->harness, caps_from_shorthand (cases[i][0]));
    g_autoptr (RefFrame) got = converter_convert (converter, tensor);
    assert_equals_string (got->format.name, cases[i][1]);
    assert_equals_int (got->width, 8);
  }
}

static void
values_that_are_no_numbers_are_clamped (void)
{
  const float values[] = { NAN, INFINITY, -INFINITY, 1e30f };

  use_generic_kernels ();
  g_autoptr (Converter) converter = converter_new ("float32 2:2:1:1", "GRAY16_LE", "");
  g_autoptr (GstBuffer) out =
      converter_run (converter, gst_buffer_new_memdup (values, sizeof values));

  assert_equals_int (gst_buffer_memcmp (out, 0, (guint16[]){ 0, 65535, 0, 65535 }, 8), 0);
}

static void
effects_run_on_a_tensor (void)
{
  g_autoptr (RefFrame) tensor = new_tensor ("uint8 6:5:3:1");
  g_autoptr (Converter) converter =
      converter_new_started_with ("uint8 6:5:3:1", "RGBA", "effects=invert");
  g_autoptr (RefFrame) got = converter_convert (converter, tensor);

  for (int i = 0; i < 3 * 6 * 5; i++)
    assert_equals_float (
        got->channels[i % 3].values[i / 3], 255 - tensor->channels[i % 3].values[i / 3]);
}

static void
video_becomes_one_channel (void)
{
  use_generic_kernels ();
  check ("RGB 31x17 > float32 31:17:1:1");
  check ("NV12 32x18 colorimetry=bt709 > float16 1:20:20:1 | mean=<0.5> std=<0.25>");
  check ("GRAY8 31x17 > uint8 9:8:1:1 | border-color=0xff808080");

  g_autoptr (RefFrame) in = frame_from_shorthand ("RGB 8x4", REF_NOISE);
  g_autoptr (Converter) converter =
      converter_new ("RGB 8x4", "float32 8:4:1:1", "channel-order=bgr");
  g_autoptr (RefFrame) got = converter_convert (converter, in);
  assert_matches_reference (got, in, "", "one channel has no order");
}

static void
one_channel_has_its_own_kernels (void)
{
  use_kernels ("specialized");
  check ("NV12 32x18 > float16 32:18:1:1");
}

static void
expect_refusal (
    const char *in, gsize size, const char *out, const char *properties, const char *why)
{
  g_autoptr (Converter) converter = converter_new (in, out, properties);
  g_autofree char *text =
      converter_refusal (converter, gst_buffer_new_wrapped (g_malloc0 (size), size));

  assert_contains (text, why);
}

static void
refusals_say_why (void)
{
  use_generic_kernels ();
  expect_refusal ("float32 8:8:4:1", 1024, "RGB", "", "8:8:4:1 is not a picture");
  expect_refusal ("float32 1000:1:1:1", 4000, "RGB", "", "is not a picture");
  expect_refusal ("int32 8:8:3:1", 768, "RGB", "", "types=int32");
  expect_refusal ("float32 8:8:3:1 colorimetry=vivid", 768, "RGB", "", "vivid");
  expect_refusal ("float32 8:8:3:1", 767, "RGB", "", "bytes");
  expect_refusal ("float32 8:8:3:1", 768, "RGB", "std=<0.0>", "std");
  expect_refusal ("float32 8:8:1:1", 256, "RGB", "mean=<0.1,0.2,0.3>", "one channel");
  expect_refusal ("RGB 8x8", 192, "float32 8:8:1:1", "std=<0.1,0.2,0.3>", "one channel");
}

TEST_MAIN (TEST (tensors_become_video), TEST (a_matte_becomes_grey),
    TEST (free_caps_get_eight_bits), TEST (values_that_are_no_numbers_are_clamped),
    TEST (effects_run_on_a_tensor), TEST (video_becomes_one_channel),
    TEST (one_channel_has_its_own_kernels), TEST (refusals_say_why))
