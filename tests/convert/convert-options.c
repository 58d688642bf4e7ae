/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Legal codes, scaling weighted by alpha, and borders on HDR. */
#include "support/converter.h"

#include <math.h>

static void
legal_codes_match_the_reference (void)
{
  const char *outputs[] = { "UYVY", "v210", "P016_LE", "AYUV", "RGB colorimetry=2:1:5:1", "RGBA" };

  use_generic_kernels ();
  for (guint i = 0; i < G_N_ELEMENTS (outputs); i++) {
    check_pattern (REF_EXTREMES, "AYUV 24x8 > %s | legalize=reserved", outputs[i]);
    check_pattern (REF_EXTREMES, "AYUV 24x8 > %s | legalize=nominal", outputs[i]);
  }
}

static void
an_effect_makes_no_timing_codes (void)
{
  static const struct {
    const char *legalize;
    int white;
  } cases[] = { { "legalize=none", 255 }, { "legalize=reserved", 254 },
    { "legalize=nominal", 235 } };
  g_autoptr (RefFrame) in = frame_from_shorthand ("UYVY 8x2", REF_NOISE);
  g_autoptr (Converter) converter = converter_new_around (
      "cudapipeupload ! cudaprocess name=process effects=balance,contrast=1.3 ! cudapipedownload");

  gst_harness_set_src_caps (converter->harness, caps_from_shorthand ("UYVY 8x2"));
  ref_frame_fill_flat (in, 235, 128, 128, 0);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    converter_set (converter, cases[i].legalize);
    g_autoptr (RefFrame) got = converter_convert (converter, in);
    assert_equals_float (*ref_at (&got->channels[0], 3, 1), cases[i].white);
  }
}

/* Gives the darkest pixel of the result, once that is put over white. */
static double
scale_white_disc (const char *properties)
{
  g_autoptr (RefFrame) in = frame_from_shorthand ("RGBA 32x32", REF_NOISE);
  g_autoptr (Converter) converter = converter_new ("RGBA 32x32", "RGBA 13x13", properties);
  double darkest = 255;

  for (int i = 0; i < 4 * 32 * 32; i++)
    in->channels[i % 4].values[i / 4] = hypot (i / 4 % 32 - 15.5, (i >> 7) - 15.5) < 12 ? 255 : 0;
  g_autoptr (RefFrame) got = converter_convert (converter, in);
  for (int i = 0; i < 13 * 13; i++)
    darkest =
        fmin (darkest, 255 - (255 - got->channels[1].values[i]) * got->channels[3].values[i] / 255);
  return round (darkest);
}

static void
weighted_alpha_leaves_no_dark_rim (void)
{
  assert_equals_float (scale_white_disc ("alpha-mode=weighted"), 255);
  assert_equals_float (scale_white_disc ("alpha-mode=weighted method=lanczos"), 255);
  fail_unless (scale_white_disc ("") < 200);
}

static void
weighted_alpha_matches_the_reference (void)
{
  const char *kernels[] = { "generic", "general", "specialized" };

  for (guint i = 0; i < G_N_ELEMENTS (kernels); i++) {
    use_kernels (kernels[i]);
    check ("ABGR 90x41 > RGBA 37x19 | alpha-mode=weighted");
    check ("ABGR 30x21 > RGBA 37x49 | alpha-mode=weighted video-direction=90r");
  }
  use_generic_kernels ();
  check ("AYUV 50x41 > NV12 36x20 | alpha-mode=weighted method=area");
  check ("A420 50x41 > GBRA 37x19 | alpha-mode=weighted");
  check ("RGBA 50x41 > BGRA | alpha-mode=weighted crop-left=3");
}

static void
a_border_on_hdr_is_an_sdr_graphic (void)
{
  g_autoptr (RefFrame) in = frame_from_shorthand ("P010_10LE 8x8 colorimetry=bt2100-pq", REF_MUTED);

  use_generic_kernels ();
  g_autoptr (Converter) converter = converter_new ("P010_10LE 8x8 colorimetry=bt2100-pq",
      "P010_10LE 16x8 pixel-aspect-ratio=1/1", "border-color=0xffffffff");
  g_autoptr (RefFrame) got = converter_convert (converter, in);
  assert_equals_float (*ref_at (&got->channels[0], 0, 0), 573);
  check ("P010_10LE 8x8 colorimetry=bt2100-hlg > P010_10LE 16x8 pixel-aspect-ratio=1/1 | "
         "border-color=0xffc83c28");
}

TEST_MAIN (TEST (legal_codes_match_the_reference), TEST (an_effect_makes_no_timing_codes),
    TEST (weighted_alpha_leaves_no_dark_rim), TEST (weighted_alpha_matches_the_reference),
    TEST (a_border_on_hdr_is_an_sdr_graphic))
