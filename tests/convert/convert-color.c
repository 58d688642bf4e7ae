/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Matrices, ranges, siting, primaries, transfer functions, tone mapping and dither. */
#include "support/converter.h"

#include <math.h>

#define MASTERED_AT(nits) \
  "mastering-display-info=(string)35400:14600:8500:39850:6550:2300:15635:16450:" nits "0000:50"

static void
expect_flat (int red, int green_and_blue, const char *colorimetry, int y, int u, int v)
{
  g_autofree char *out_caps = g_strconcat ("NV12 16x8 colorimetry=", colorimetry, NULL);
  g_autoptr (Converter) converter = converter_new ("RGBA 16x8", out_caps, "");
  g_autoptr (RefFrame) in = frame_from_shorthand ("RGBA 16x8", REF_NOISE);
  g_autoptr (RefFrame) expected = frame_from_shorthand (out_caps, REF_NOISE);

  ref_frame_fill_flat (in, red, green_and_blue, green_and_blue, 255);
  ref_frame_fill_flat (expected, y, u, v, 0);
  g_autoptr (RefFrame) got = converter_convert (converter, in);
  assert_same_samples (got, expected, out_caps);
}

static void
red_and_gray_get_the_standard_codes (void)
{
  expect_flat (255, 0, "bt709", 63, 102, 240);
  expect_flat (255, 0, "bt601", 81, 90, 240);
  expect_flat (255, 0, "1:3:5:1", 54, 99, 255);
  expect_flat (128, 128, "bt709", 126, 128, 128);
  expect_flat (128, 128, "bt601", 126, 128, 128);
  expect_flat (128, 128, "1:3:5:1", 128, 128, 128);
}

static void
matrices_and_ranges (void)
{
  const char *yuv[] = { "2:2:5:1", "2:3:5:1", "2:4:5:1", "2:5:5:1", "2:6:5:1", "1:3:5:1", "1:4:5:1",
    "1:6:5:1" };

  use_generic_kernels ();
  for (guint a = 0; a < G_N_ELEMENTS (yuv); a++) {
    check ("Y444 24x16 colorimetry=%s > RGB10A2_LE", yuv[a]);
    check ("Y444_16LE 24x16 colorimetry=%s > RGB colorimetry=2:1:5:1", yuv[a]);
    check ("RGB 24x16 > Y444_10LE colorimetry=%s", yuv[a]);
    check ("GBR_10LE 24x16 colorimetry=2:1:5:1 > Y444_16LE colorimetry=%s", yuv[a]);
    check ("RGB 24x16 > GRAY8 colorimetry=%s", yuv[a]);
    check ("GRAY8 24x16 colorimetry=%s > RGB", yuv[a]);
    for (guint b = 0; b < G_N_ELEMENTS (yuv); b++)
      check ("NV12 24x16 colorimetry=%s > P010_10LE colorimetry=%s", yuv[a], yuv[b]);
  }
  check ("NV12 24x16 colorimetry=bt709 > GRAY8 colorimetry=1:0:0:0");
  check ("RGB 24x16 > GRAY8 colorimetry=1:0:0:0");
  check ("NV12 24x16 colorimetry=0:3:0:0 > RGB");
}

static void
defaults_follow_the_height (void)
{
  use_generic_kernels ();
  check ("NV12 8x576 > RGB");
  check ("NV12 8x578 > RGB");
  check ("RGB 8x578 > NV12");
  check ("NV12 8x578 > NV12 8x100");
}

static void
defaults_are_not_replaced_by_what_downstream_wants (void)
{
  use_generic_kernels ();
  check ("NV12 24x16 > NV12 colorimetry=bt709");
  check ("NV12 24x16 > NV12 chroma-site=mpeg2");
  check ("NV12 24x16 > NV12 24x16 pixel-aspect-ratio=2/1");
}

static void
every_siting_in_and_out (void)
{
  const char *formats[] = { "I420", "YUY2", "Y41B" };
  const char *sites[] = { "jpeg", "mpeg2", "cosited", "dv", "v-cosited" };

  use_generic_kernels ();
  for (guint f = 0; f < G_N_ELEMENTS (formats); f++) {
    for (guint a = 0; a < G_N_ELEMENTS (sites); a++) {
      check ("%s 21x9 chroma-site=%s > Y444_10LE", formats[f], sites[a]);
      check ("RGB 21x9 > %s chroma-site=%s", formats[f], sites[a]);
      for (guint b = 0; b < G_N_ELEMENTS (sites); b++)
        check ("NV12 22x10 chroma-site=%s > %s chroma-site=%s", sites[a], formats[f], sites[b]);
    }
  }
}

static RefFrame *
convert_and_check (const char *in_caps, const char *out_caps)
{
  g_autoptr (RefFrame) in = frame_from_shorthand (in_caps, REF_NOISE);
  g_autoptr (Converter) converter = converter_new (in_caps, out_caps, "");
  RefFrame *got = converter_convert (converter, in);

  assert_matches_reference (got, in, "", out_caps);
  return got;
}

static void
siting_changes_the_chroma (void)
{
  g_autoptr (RefFrame) mpeg2 = convert_and_check ("RGB 8x2", "NV12 chroma-site=mpeg2");
  g_autoptr (RefFrame) jpeg = convert_and_check ("RGB 8x2", "NV12 chroma-site=jpeg");
  double difference = 0;

  for (int x = 0; x < 4; x++)
    difference =
        fmax (difference, fabs (mpeg2->channels[1].values[x] - jpeg->channels[1].values[x]));
  fail_unless (difference > 2);
}

static void
primaries_change_only_on_request (void)
{
  use_generic_kernels ();
  check ("RGB 24x16 > RGB colorimetry=1:1:5:7");
  check ("NV12 24x16 colorimetry=bt2020 > NV12 colorimetry=bt709");
  for (int p = GST_VIDEO_COLOR_PRIMARIES_BT709; p <= GST_VIDEO_COLOR_PRIMARIES_EBU3213; p++) {
    check (
        "RGB 24x16 colorimetry=1:1:7:%d > GBR_10LE colorimetry=1:1:7:1 | primaries-mode=fast", p);
    check (
        "RGB 24x16 colorimetry=1:1:5:7 > RGB colorimetry=1:1:7:%d | primaries-mode=merge-only", p);
  }
  check ("RGB 24x16 colorimetry=1:1:7:0 > RGB colorimetry=1:1:7:7 | primaries-mode=fast");
  check ("Y444 24x16 colorimetry=bt2020 > Y444 colorimetry=bt709 | primaries-mode=fast "
         "gamma-mode=remap");
  check ("RGB 24x16 > RGB 20x20 colorimetry=1:1:1:7 pixel-aspect-ratio=1/1 | primaries-mode=fast "
         "gamma-mode=remap border-color=0xff804020");
}

static void
transfer_changes_only_on_request (void)
{
  use_generic_kernels ();
  for (int t = GST_VIDEO_TRANSFER_UNKNOWN; t <= GST_VIDEO_TRANSFER_BT601; t++) {
    if (t == GST_VIDEO_TRANSFER_SMPTE2084 || t == GST_VIDEO_TRANSFER_ARIB_STD_B67)
      continue;
    check ("RGB 24x16 colorimetry=1:1:%d:1 > GBR_10LE colorimetry=1:1:7:7 | gamma-mode=remap", t);
    check ("GBR_10LE 24x16 > RGB colorimetry=1:1:%d:1 | gamma-mode=remap", t);
  }
  check ("RGB 24x16 > ARGB64 colorimetry=1:1:1:1 | gamma-mode=remap");
  check ("rggb12le 24x16 colorimetry=1:1:1:1 > RGB colorimetry=sRGB | gamma-mode=remap");
  check ("Y444 24x16 colorimetry=bt709 > Y444_10LE colorimetry=2:3:7:1 | gamma-mode=remap");
}

static void
hdr_is_tone_mapped (void)
{
  const char *hdr[] = { "1:1:15:7", "1:1:14:7", "1:1:14:11", "1:1:14:7 " MASTERED_AT ("4000"),
    "1:1:14:7 content-light-level=(string)600:200 " MASTERED_AT ("4000"),
    "1:1:14:7 content-light-level=(string)0:0 " MASTERED_AT ("2000"),
    "1:1:14:7 content-light-level=(string)150:100",
    "1:1:14:7 content-light-level=(string)10000:100" };
  const char *targets[] = { "sRGB", "1:1:5:1", "1:1:13:7", "1:1:4:1", "1:1:15:7" };

  use_generic_kernels ();
  for (guint h = 0; h < G_N_ELEMENTS (hdr); h++) {
    for (guint t = 0; t < G_N_ELEMENTS (targets); t++)
      check ("GBR_10LE 24x16 colorimetry=%s > RGB10A2_LE colorimetry=%s", hdr[h], targets[t]);
  }
  check_pattern (
      REF_MUTED, "P010_10LE 48x32 colorimetry=bt2100-hlg > NV12 24x16 colorimetry=bt709");
  /* Illegal codes decode to signals far outside 0..1, where PQ's formula has a pole. */
  check_pattern (REF_EXTREMES, "Y444_10LE 24x16 colorimetry=bt2100-pq > RGB colorimetry=sRGB");
  check ("Y444_10LE 24x16 colorimetry=bt2100-hlg > RGB colorimetry=sRGB");
}

/* PQ and the tone curve are fitted, and 16 bits show how well. */
static void
every_pq_grey_is_right_in_16_bits (void)
{
  const char *peaks[] = { "204", "1000", "10000" };

  use_generic_kernels ();
  for (guint i = 0; i < G_N_ELEMENTS (peaks); i++) {
    g_autofree char *caps = g_strdup_printf (
        "GRAY16_LE 256x256 colorimetry=1:0:14:1 content-light-level=(string)%s:100", peaks[i]);
    g_autoptr (RefFrame) in = frame_from_shorthand (caps, REF_NOISE);
    g_autoptr (Converter) converter = converter_new (caps, "ARGB64 colorimetry=1:1:5:1", "");

    for (int code = 0; code < 65536; code++)
      in->channels[0].values[code] = code;
    g_autoptr (RefFrame) got = converter_convert (converter, in);
    assert_matches_reference (got, in, "", caps);
  }
}

static void
sdr_and_hlg_are_lifted (void)
{
  use_generic_kernels ();
  check ("RGB 24x16 > RGB10A2_LE colorimetry=1:1:14:7");
  check ("RGB 24x16 colorimetry=1:1:5:1 > RGB10A2_LE colorimetry=1:1:15:7");
  check ("GBR_10LE 24x16 colorimetry=1:1:15:7 > RGB10A2_LE colorimetry=1:1:14:7");
  check_pattern (REF_MUTED, "NV12 24x16 colorimetry=bt709 > P010_10LE colorimetry=bt2100-pq");
}

static void
hdr_can_be_left_alone (void)
{
  use_generic_kernels ();
  check ("P010_10LE 24x16 colorimetry=bt2100-pq > NV12 colorimetry=bt709 | tone-map=none");

  g_autoptr (RefFrame) got =
      convert_and_check ("P010_10LE 24x16 colorimetry=bt2100-pq", "RGB10A2_LE 12x8");
  assert_equals_int (got->color.transfer, GST_VIDEO_TRANSFER_SMPTE2084);
  assert_equals_int (got->color.primaries, GST_VIDEO_COLOR_PRIMARIES_BT2020);
}

/* The first sample that a grey of this code becomes. */
static double
convert_gray (const char *colorimetry, int code, const char *out_caps, const char *properties)
{
  g_autofree char *in_caps = g_strconcat ("Y444_10LE 8x4 colorimetry=", colorimetry, NULL);
  g_autoptr (RefFrame) in = frame_from_shorthand (in_caps, REF_NOISE);
  g_autoptr (Converter) converter = converter_new (in_caps, out_caps, properties);

  ref_frame_fill_flat (in, code, 512, 512, 0);
  g_autoptr (RefFrame) got = converter_convert (converter, in);
  return got->channels[0].values[0];
}

/* Code 573 is PQ's reference white. Left as PQ, it is 148 of 255. */
static void
what_cannot_say_hdr_gets_sdr (void)
{
  use_generic_kernels ();
  assert_equals_float (convert_gray ("bt2100-pq", 573, "RGB", ""), 229);
  assert_equals_float (convert_gray ("bt2100-pq", 573, "GRAY8", ""), 229);
  assert_equals_float (convert_gray ("bt2100-pq", 573, "uint8 8:4:3:1", ""), 229);
  assert_equals_float (convert_gray ("bt2100-pq", 573, "uint8 8:4:3:1 colorimetry=sRGB", ""), 229);
  assert_equals_float (convert_gray ("bt2100-pq", 573, "RGB", "tone-map=none"), 148);
  assert_equals_float (convert_gray ("bt2100-pq", 573, "uint8 8:4:3:1", "tone-map=none"), 148);
  assert_equals_float (convert_gray ("bt2100-pq", 573, "RGB colorimetry=1:1:14:7", ""), 148);
  assert_equals_float (
      convert_gray ("bt2100-pq", 573, "uint8 8:4:3:1 colorimetry=bt2100-pq", ""), 148);
  assert_equals_float (convert_gray ("bt709", 940, "uint8 8:4:3:1 colorimetry=bt2100-pq", ""), 148);
  check ("GBR_10LE 24x16 colorimetry=1:1:14:7 > float16 24:16:3:1");
  check ("GBR_10LE 24x16 colorimetry=1:1:15:7 > uint8 3:12:8:1");

  g_autoptr (RefFrame) got = convert_and_check ("GBR_10LE 24x16 colorimetry=1:1:15:7", "NV12");
  assert_equals_int (got->color.transfer, GST_VIDEO_TRANSFER_BT709);
  assert_equals_int (got->color.primaries, GST_VIDEO_COLOR_PRIMARIES_BT709);
  assert_equals_int (got->color.matrix, GST_VIDEO_COLOR_MATRIX_BT709);
}

static void
hdr_peak_outranks_the_caps (void)
{
  const char *in_caps = "GBR_10LE 24x16 colorimetry=1:1:14:7 content-light-level=(string)600:200";

  use_generic_kernels ();
  g_autoptr (RefFrame) in = frame_from_shorthand (in_caps, REF_NOISE);
  g_autoptr (Converter) converter = converter_new (in_caps, "RGB", "hdr-peak=4000");
  g_autoptr (RefFrame) got = converter_convert (converter, in);

  in->pq_peak = 4000;
  assert_matches_reference (got, in, "", "hdr-peak=4000");
  /* HLG's reference white is code 721, and needs no mapping if nothing is brighter. */
  assert_equals_float (convert_gray ("bt2100-hlg", 721, "RGB", "hdr-peak=203"), 255);
  assert_equals_float (convert_gray ("bt2100-hlg", 721, "RGB", ""), 229);
}

static void
assert_dithered (const RefPlane *plane, double level)
{
  double sum = 0;

  for (int y = 0; y < plane->height; y++) {
    for (int x = 0; x < plane->width; x++) {
      double code = *ref_at (plane, x, y);

      fail_unless (fabs (code - level) < 1, "%g stands for %g", code, level);
      fail_unless (code == *ref_at (plane, x % 8, y % 8));
      sum += code;
    }
  }
  double mean = sum / (plane->width * plane->height);
  fail_unless (fabs (mean - level) <= 1 / 100.0, "the mean is %g, not %g", mean, level);
}

static void
dither_keeps_the_mean_level (void)
{
  const char *names[] = { "dither=bayer", "dither=floyd-steinberg" };
  g_autoptr (RefFrame) in = frame_from_shorthand ("ARGB64 32x16", REF_NOISE);

  use_generic_kernels ();
  for (int step = 0; step < 257; step += 16) {
    g_autoptr (Converter) converter = converter_new ("ARGB64 32x16", "RGBA", names[step / 16 % 2]);

    ref_frame_fill_flat (in, step, 100 * 257 + step, 254 * 257 + step, 50 * 257 + 100);
    g_autoptr (RefFrame) got = converter_convert (converter, in);
    for (int c = 0; c < 3; c++)
      assert_dithered (&got->channels[c], in->channels[c].values[0] / 257);
    assert_dithered (&got->channels[3], 50);
  }
}

static void
dither_reaches_subsampled_chroma (void)
{
  g_autoptr (RefFrame) in = frame_from_shorthand ("P016_LE 32x32", REF_NOISE);
  g_autoptr (Converter) converter = converter_new ("P016_LE 32x32", "NV12", "dither=bayer");

  ref_frame_fill_flat (in, 100.25 * 256, 90.125 * 256, 140.75 * 256, 0);
  g_autoptr (RefFrame) got = converter_convert (converter, in);
  for (int c = 0; c < 3; c++)
    assert_dithered (&got->channels[c], in->channels[c].values[0] / 256);
}

static void
dither_leaves_exact_codes_alone (void)
{
  use_generic_kernels ();

  g_autoptr (RefFrame) in = frame_from_shorthand ("NV12 40x24", REF_NOISE);
  g_autoptr (Converter) converter = converter_new ("NV12 40x24", "I420", "dither=bayer");
  g_autoptr (RefFrame) got = converter_convert (converter, in);
  assert_same_samples (got, in, "dithered repacking");
}

TEST_MAIN (TEST (red_and_gray_get_the_standard_codes), TEST (matrices_and_ranges),
    TEST (defaults_follow_the_height), TEST (defaults_are_not_replaced_by_what_downstream_wants),
    TEST (every_siting_in_and_out), TEST (siting_changes_the_chroma),
    TEST (primaries_change_only_on_request), TEST (transfer_changes_only_on_request),
    TEST (hdr_is_tone_mapped), TEST (every_pq_grey_is_right_in_16_bits),
    TEST (sdr_and_hlg_are_lifted), TEST (hdr_can_be_left_alone),
    TEST (what_cannot_say_hdr_gets_sdr), TEST (hdr_peak_outranks_the_caps),
    TEST (dither_keeps_the_mean_level), TEST (dither_reaches_subsampled_chroma),
    TEST (dither_leaves_exact_codes_alone))
