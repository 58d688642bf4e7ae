/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filters and buffers that read the frame in the stream's format, with no float image before them.
 */
#include "process/helpers.h"
#include "support/ledger.h"

#include <math.h>

/* Each stripe of rows reads in another way: within the window, beyond it, between pixels, and by
 * patches. */
#define READER \
  "__device__ float4 filter (Image in, Position at, Params p) {\n" \
  "  int way = at.y / 2 % 4, x = at.x * 7 % (at.width + 6) - 3, y = at.x % (at.height + 4) - 2;\n" \
  "  if (way == 3) return in.patch (x >> 2, y >> 1).pixels[y & 1][x & 3];\n" \
  "  return way == 0 ? in.at (at.x + at.x % 7 - 3, at.y + at.x % 5 - 2)\n" \
  "      : way == 1 ? in.at (x, y) : in.sample (x + 0.25f, y + 0.625f);\n" \
  "}\n"

static RefFrame *
run (const char *kernels, const char *in_caps, const char *out_caps, const char *properties,
    guint64 *n_launches)
{
  use_kernels (kernels);
  g_autoptr (RefFrame) in = frame_from_shorthand (in_caps, REF_NOISE);
  g_autoptr (Converter) converter = converter_new_started_with (in_caps, out_caps, properties);
  RefFrame *out = converter_convert (converter, in);

  *n_launches = converter_statistic (converter, "launches");
  return out;
}

static double
clamped (const RefPlane *plane, int x, int y)
{
  return *ref_at (plane, CLAMP (x, 0, plane->width - 1), CLAMP (y, 0, plane->height - 1));
}

/* What READER makes of a plane of decoded pixels. */
static double
model_reader (const RefPlane *in, int column, int row)
{
  int way = row / 2 % 4, x = column * 7 % (in->width + 6) - 3, y = column % (in->height + 4) - 2;

  if (way == 0)
    return clamped (in, column + column % 7 - 3, row + column % 5 - 2);
  if (way == 1 || way == 3)
    return clamped (in, x, y);
  return 0.375 * (0.75 * clamped (in, x, y) + 0.25 * clamped (in, x + 1, y)) +
      0.625 * (0.75 * clamped (in, x, y + 1) + 0.25 * clamped (in, x + 1, y + 1));
}

/* Muted colours are never clipped, so the reference's 16-bit picture is what the filter sees. */
static void
assert_reads_the_decoded_picture (const char *caps)
{
  g_autoptr (RefFrame) in = frame_from_shorthand (caps, REF_MUTED);

  use_generic_kernels ();
  g_autoptr (Converter) decoder = converter_new (caps, "RGBA64_LE", "");
  g_autoptr (RefFrame) decoded = converter_convert (decoder, in);
  assert_matches_reference (decoded, in, "", caps);

  use_kernels ("specialized");
  g_autoptr (Converter) converter =
      converter_new_started_with (caps, "RGBA64_LE", "kernel-source=\"" READER "\"");
  g_autoptr (RefFrame) got = converter_convert (converter, in);
  assert_equals_uint64 (converter_statistic (converter, "launches"), 1);
  for (int i = 0; i < 4 * in->width * in->height; i++) {
    int c = i % 4, x = i / 4 % in->width, y = i / 4 / in->width;
    double error = *ref_at (&got->channels[c], x, y) - model_reader (&decoded->channels[c], x, y);

    fail_unless (fabs (error) <= 1.5, "%s: channel %d at %d,%d is out by %g", caps, c, x, y, error);
  }
}

static void
a_filter_sees_the_decoded_picture_in_one_launch (void)
{
  const char *const inputs[] = { "NV12 135x37 chroma-site=mpeg2", "A420 67x18 chroma-site=jpeg",
    "v210 70x9", "BGR 66x17", "P010_10LE 64x16 chroma-site=cosited", "UYVY 130x33", "Y41B 71x7",
    "GRAY16_BE 3x2", "GBRA 65x17", "NV21 1x1" };

  for (guint i = 0; i < test_length (4, G_N_ELEMENTS (inputs)); i++)
    assert_reads_the_decoded_picture (inputs[i]);
}

static void
assert_within_one_code (const RefFrame *got, const RefFrame *expected, const char *what)
{
  for (int c = 0; c < 4; c++) {
    const RefPlane *plane = &got->channels[c];

    for (int i = 0; plane->values && i < plane->width * plane->height; i++) {
      double error = fabs (plane->values[i] - expected->channels[c].values[i]);

      fail_unless (error <= 1, "%s: channel %d at %d,%d is out by %g", what, c, i % plane->width,
          i / plane->width, error);
    }
  }
}

/* A general kernel always works from a float image. */
static void
assert_agrees_with_a_float_image (const char *caps, const char *effects, guint64 expected_launches)
{
  guint64 n_launches, unused;
  g_autoptr (RefFrame) got = run ("specialized", caps, caps, effects, &n_launches);
  g_autoptr (RefFrame) expected = run ("general", caps, caps, effects, &unused);

  assert_equals_uint64 (n_launches, expected_launches);
  assert_within_one_code (got, expected, caps);
}

static void
subsampled_output_is_the_same_as_from_a_float_image (void)
{
  assert_agrees_with_a_float_image (
      "NV12 131x35 chroma-site=mpeg2", "effects=\"sharpen; invert\"", 1);
}

static void
blur_of_the_planes_is_that_of_the_picture (void)
{
  /* Where chroma does not come in whole groups between the rows, it takes floats and three
   * launches. */
  static const struct {
    const char *caps, *sigma;
    guint n_launches;
  } cases[] = { { "NV12 1002x22 chroma-site=mpeg2", "3", 1 },
    { "UYVY 518x9 chroma-site=mpeg2", "20", 1 }, { "P010_10LE 34x18 chroma-site=jpeg", "1", 1 },
    { "RGB 331x10", "2", 1 }, { "I420 6x2 chroma-site=mpeg2", "0.7", 1 },
    { "NV12 40x24 interlace-mode=interleaved", "1.5", 4 }, { "BGRx 270x9", "20", 1 },
    { "NV12 40x22 interlace-mode=interleaved", "1.5", 4 }, { "I420 5x3", "1", 3 },
    { "YUY2 34x7 chroma-site=jpeg", "0", 1 }, { "YV12 1930x4 chroma-site=mpeg2", "20", 1 },
    { "NV12 8x8 chroma-site=cosited", "1", 3 }, { "YUY2 2x1 chroma-site=mpeg2", "3", 1 },
    { "xRGB 7x20", "1", 1 }, { "GRAY8 1x1", "5", 1 }, { "NV21 962x6", "20", 1 },
    { "BGR 2x2", "9", 1 }, { "RGBx 9x9", "1", 1 }, { "xBGR 9x9", "1", 1 }, { "ABGR 9x9", "1", 1 } };

  for (guint i = 0; i < test_length (6, G_N_ELEMENTS (cases)); i++) {
    g_autofree char *effects = g_strdup_printf ("effects=\"blur, sigma=%s\"", cases[i].sigma);

    assert_agrees_with_a_float_image (cases[i].caps, effects, cases[i].n_launches);
  }
}

static void
bilateral_of_bytes_is_that_of_the_picture (void)
{
  const char *effects = "effects=\"bilateral, sigma-color=0.4\"";

  assert_agrees_with_a_float_image ("BGRx 35x9", effects, 1);
  assert_agrees_with_a_float_image ("RGBA 9x35", effects, 1);
  assert_agrees_with_a_float_image ("RGBA 9x9 colorimetry=2:1:0:0", effects, 3);
}

static void
a_blur_is_dithered (void)
{
  const char *caps = "NV12 40x24 chroma-site=jpeg";
  guint64 unused;
  g_autoptr (RefFrame) plain = run ("specialized", caps, caps, "effects=blur", &unused);
  g_autoptr (RefFrame) got = run ("specialized", caps, caps, "effects=blur dither=bayer", &unused);
  int n_changed = 0;

  assert_within_one_code (got, plain, caps);
  for (int i = 0; i < 40 * 24; i++)
    n_changed += got->channels[0].values[i] != plain->channels[0].values[i];
  /* A dither of up to half a code changes a quarter of the samples. */
  fail_unless (n_changed > 40 * 24 / 8, "only %d samples are dithered", n_changed);
}

/* Stripes read the pixel's own place, one near it, one far off, and one between pixels. */
#define RECALLER \
  "//!previous\n" \
  "__device__ float4 pixel (float4 color, Position at, Params p) {\n" \
  "  int way = at.y / 2 % 4, x = at.x * 7 % (at.width + 6) - 3, y = at.x % (at.height + 4) - 2;\n" \
  "  float4 last = way == 3 ? p.previous.sample (x + 0.25f, y + 0.625f)\n" \
  "      : p.previous.at (way == 2 ? x : at.x - 2 * way, way == 2 ? y : at.y + way);\n" \
  "  return make_float4 (last.x, last.y, (last.z + color.z) / 2, last.w);\n" \
  "}\n"
#define N_RECALLED 3

static guint64
recall (const char *kernels, const char *caps, RefFrame *outs[N_RECALLED])
{
  use_kernels (kernels);
  g_autoptr (RefFrame) in = frame_from_shorthand (caps, REF_NOISE);
  g_autoptr (Converter) converter =
      converter_new_started_with (caps, caps, "kernel-source=\"" RECALLER "\"");

  for (int i = 0; i < N_RECALLED; i++) {
    ref_frame_fill (in, REF_NOISE, i);
    outs[i] = converter_convert (converter, in);
  }
  return converter_statistic (converter, "launches");
}

static void
previous_is_kept_in_the_streams_format (void)
{
  const char *const inputs[] = { "NV12 135x37 chroma-site=mpeg2", "UYVY 67x18", "RGB 43x9",
    "A420 66x17 chroma-site=jpeg", "P010_10LE 64x16 chroma-site=cosited", "GRAY16_BE 3x2",
    "BGRA 65x17", "NV21 1x1" };

  for (guint i = 0; i < test_length (2, G_N_ELEMENTS (inputs)); i++) {
    RefFrame *got[N_RECALLED], *expected[N_RECALLED];

    assert_equals_uint64 (recall ("specialized", inputs[i], got), N_RECALLED);
    recall ("general", inputs[i], expected);
    for (int j = 0; j < N_RECALLED; j++) {
      assert_within_one_code (got[j], expected[j], inputs[i]);
      ref_frame_free (got[j]);
      ref_frame_free (expected[j]);
    }
  }
}

static void
previous_outlasts_a_change_of_interlacing (void)
{
  const char *caps = "RGBA 8x4 interlace-mode=mixed";
  g_autoptr (RefFrame) in = frame_from_shorthand (caps, REF_NOISE);

  use_kernels ("specialized");
  g_autoptr (Converter) converter = converter_new_started_with (caps, caps,
      "deinterlace=never kernel-source=\"//!previous\n"
      "__device__ float4 pixel (float4 color, Position at, Params p) {\n"
      "  return p.previous.at (at.x, at.y);\n"
      "}\n\"");

  for (int i = 0; i < 3; i++) {
    ref_frame_fill (in, REF_NOISE, i);
    GstBuffer *buffer = ref_frame_to_buffer (in);

    if (i == 1)
      GST_BUFFER_FLAG_SET (buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED);
    g_autoptr (GstBuffer) out = converter_run (converter, buffer);
    g_autoptr (GstCaps) out_caps = converter_output_caps (converter);
    g_autoptr (RefFrame) got = read_frame (out_caps, out);

    ref_frame_fill (in, REF_NOISE, MAX (i - 1, 0));
    assert_same_samples (got, in, caps);
  }
}

static void
histogram_keeps_every_byte (void)
{
  const char *const inputs[] = { "NV12 131x35 chroma-site=mpeg2", "v210 50x7",
    "I420 20x12 interlace-mode=interleaved", "P010_10LE 33x18", "RGBA64_LE 9x5" };

  for (guint i = 0; i < test_length (1, G_N_ELEMENTS (inputs)); i++) {
    guint64 unused;
    g_autoptr (RefFrame) in = frame_from_shorthand (inputs[i], REF_NOISE);
    g_autoptr (RefFrame) got =
        run ("specialized", inputs[i], inputs[i], "effects=histogram", &unused);

    assert_same_samples (got, in, inputs[i]);
  }
}

static void
pixelate_keeps_the_bytes_outside_its_rectangle (void)
{
  const char *caps = "NV12 70x36 chroma-site=mpeg2";
  guint64 unused;
  g_autoptr (RefFrame) in = frame_from_shorthand (caps, REF_NOISE);
  g_autoptr (RefFrame) got = run ("specialized", caps, caps,
      "effects=\"pixelate, size=8, x=10, y=4, width=24, height=16\"", &unused);

  for (int c = 0; c < 3; c++) {
    const RefPlane *plane = &got->channels[c];
    int step = c ? 2 : 1;

    for (int i = 0; i < plane->width * plane->height; i++) {
      int x = i % plane->width * step - 10, y = i / plane->width * step - 4;
      gboolean is_inside = x >= 0 && x < 24 && y >= 0 && y < 16;

      assert_equals_float (plane->values[i],
          is_inside ? *ref_at (plane, (x / 8 * 8 + 10) / step, (y / 8 * 8 + 4) / step)
                    : in->channels[c].values[i]);
    }
  }
}

static void
background_sees_no_motion_in_sharp_colours (void)
{
  const char *caps = "NV12 20x12 chroma-site=jpeg";
  guint64 unused;
  g_autoptr (RefFrame) got = run ("specialized", caps, caps, "effects=background", &unused);

  for (int i = 0; i < 20 * 12; i++)
    assert_equals_float (got->channels[0].values[i], 16);
}

TEST_MAIN (TEST (a_blur_is_dithered), TEST (bilateral_of_bytes_is_that_of_the_picture),
    TEST (blur_of_the_planes_is_that_of_the_picture), TEST (previous_is_kept_in_the_streams_format),
    TEST (previous_outlasts_a_change_of_interlacing),
    TEST (background_sees_no_motion_in_sharp_colours),
    TEST (pixelate_keeps_the_bytes_outside_its_rectangle),
    TEST (a_filter_sees_the_decoded_picture_in_one_launch),
    TEST (subsampled_output_is_the_same_as_from_a_float_image), TEST (histogram_keeps_every_byte))
