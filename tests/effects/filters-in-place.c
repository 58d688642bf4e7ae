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
  const char *const inputs[] = { "NV12 131x35 chroma-site=mpeg2", "I420 124x18 chroma-site=cosited",
    "Y41B 64x5 chroma-site=mpeg2", "v210 96x4 chroma-site=mpeg2", "A420 60x16 chroma-site=mpeg2" };

  for (guint i = 0; i < test_length (2, G_N_ELEMENTS (inputs)); i++)
    assert_agrees_with_a_float_image (inputs[i], "effects=\"sharpen; invert\"", 1);
}

/* The last places run up to the frame's far edges, an eighth of a pixel at a time. */
static void
a_sample_may_be_asked_for_anywhere (void)
{
  assert_agrees_with_a_float_image ("NV12 64x64 chroma-site=jpeg",
      "kernel-source=\"__device__ float4 filter (Image in, Position at, Params p) {\n"
      "  auto place = [] (int i) {\n"
      "    float infinity = __int_as_float (0x7f800000);\n"
      "    return i == 0 ? __int_as_float (0x7fc00000) : i == 1 ? infinity : i == 2 ? -infinity\n"
      "        : i == 3 ? 3e9f : i == 4 ? -3e9f : i < 16 ? (i - 7) * 0.625f : 56.5f + i / 8.0f;\n"
      "  };\n"
      "  return in.sample (place (at.x), place (at.y));\n"
      "}\"",
      1);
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
    { "NV12 40x24 interlace-mode=interleaved", "1.5", 2 }, { "BGRx 270x9", "20", 1 },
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
  static const struct {
    const char *caps, *sigma;
    guint n_launches;
  } cases[] = { { "NV12 94x38 chroma-site=mpeg2", "2", 1 }, { "BGRx 35x9", "2", 1 },
    { "I420 34x12 chroma-site=jpeg interlace-mode=interleaved", "1.5", 2 },
    { "P010_10LE 36x6 chroma-site=jpeg colorimetry=bt2020", "8", 1 }, { "RGBA 9x35", "2", 1 },
    { "RGBA 9x9 colorimetry=2:1:0:0", "2", 3 }, { "UYVY 62x3 chroma-site=mpeg2", "1", 1 },
    { "GRAY8 33x33", "3", 1 }, { "RGB 1x1", "2", 1 }, { "A420 2x70 chroma-site=mpeg2", "1", 1 },
    { "NV21 300x2 chroma-site=mpeg2 colorimetry=1:4:0:0", "0.1", 1 }, { "VUYA 7x5", "1", 1 },
    { "RGB10A2_LE 5x5", "1", 1 }, { "GRAY16_BE 5x5", "1", 1 }, { "GBR_10LE 5x5", "1", 1 },
    { "NV12 7x5", "1", 3 }, { "v210 12x4", "1", 3 }, { "Y41B 12x4", "1", 3 } };

  for (guint i = 0; i < test_length (6, G_N_ELEMENTS (cases)); i++) {
    g_autofree char *effects =
        g_strdup_printf ("effects=\"bilateral, sigma-color=0.4, sigma-space=%s\"", cases[i].sigma);

    assert_agrees_with_a_float_image (cases[i].caps, effects, cases[i].n_launches);
  }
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

typedef struct {
  int size, x, y, width, height;
  gboolean is_region; /* the rectangle is a region of interest */
} Squares;

/* The mean of a pixel's square, or the pixel itself. Each pixel has the chroma of its group. */
static void
model_pixelate (const RefFrame *in, int c, const Squares *squares, double *pixels)
{
  const RefPlane *plane = &in->channels[c];
  int across = c % 3 ? in->format.group_width : 1, down = c % 3 ? in->format.group_height : 1;
  int size = squares->size, n_fields = 1 + in->interlaced;
  GstVideoRectangle box = { squares->x, squares->y, squares->width, squares->height };
  GstVideoRectangle area = squares->is_region ? (GstVideoRectangle){ 0 } : box;
  int right = MIN (area.w ? area.x + area.w : G_MAXINT, in->width);
  int bottom = MIN (area.h ? area.y + area.h : G_MAXINT, in->height);

  for (int i = 0; i < in->width * in->height; i++) {
    int y = i / in->width, row = y / n_fields / down * n_fields + y % n_fields;

    /* The last line of a bottom field may have no row of chroma. */
    pixels[i] = *ref_at (plane, i % in->width / across, row < plane->height ? row : row - 2);
  }
  for (int top = area.y; top < bottom; top += size) {
    for (int left = area.x; left < right; left += size) {
      double sums[2] = { 0 }, counts[2] = { 0 };

      if (squares->is_region &&
          (left >= box.x + box.w || left + size <= box.x || top >= box.y + box.h ||
              top + size <= box.y))
        continue;
      for (int is_summed = 0; is_summed < 2; is_summed++) {
        for (int y = MAX (top, 0); y < MIN (top + size, bottom); y++) {
          for (int x = MAX (left, 0); x < MIN (left + size, right); x++) {
            if (is_summed)
              pixels[y * in->width + x] = sums[y % n_fields] / counts[y % n_fields];
            else
              sums[y % n_fields] += pixels[y * in->width + x], counts[y % n_fields]++;
          }
        }
      }
    }
  }
}

/* Each sample is the rounded mean of its group's pixels, so one that is not hidden is exact. */
static void
assert_pixelated (const RefFrame *got, const RefFrame *in, const Squares *squares, const char *what)
{
  g_autofree double *pixels = g_new0 (double, (gsize) in->width * in->height);
  int n_fields = 1 + in->interlaced;

  for (int c = 0; c < 4 && in->channels[c].values; c++) {
    const RefPlane *plane = &got->channels[c];
    int across = c % 3 ? in->format.group_width : 1, down = c % 3 ? in->format.group_height : 1;

    model_pixelate (in, c, squares, pixels);
    for (int i = 0; i < plane->width * plane->height; i++) {
      int x = i % plane->width, y = i / plane->width;
      int top = y / n_fields * down * n_fields + y % n_fields;
      double mean = 0;

      for (int k = 0; k < across * down; k++) {
        int line = top + k / across * n_fields;
        mean += pixels[(line < in->height ? line : top) * in->width +
                    MIN (x * across + k % across, in->width - 1)] /
            (across * down);
      }
      fail_unless (fabs (plane->values[i] - mean) <= 0.55,
          "%s, size %d at %d,%d: channel %d at %d,%d is %g, not %g", what, squares->size,
          squares->x, squares->y, c, x, y, plane->values[i], mean);
    }
  }
}

static void
pixelate_works_on_the_planes_of_any_format (void)
{
  static const struct {
    const char *caps;
    guint n_launches;
  } inputs[] = { { "NV12 531x135", 1 }, { "I420 250x140 interlace-mode=interleaved", 2 },
    { "BGRx 259x35", 1 }, { "v210 235x9", 1 }, { "P010_10LE 19x300", 1 }, { "UYVY 451x34", 1 },
    { "Y41B 601x70 interlace-mode=interleaved", 2 }, { "RGB 229x33", 1 }, { "A420 1x1", 1 },
    { "NV21 37x22 interlace-mode=interleaved", 4 }, { "YV12 33x7 interlace-mode=interleaved", 4 },
    { "P012_LE 9x6 interlace-mode=interleaved", 4 }, { "RGBA64_BE 230x5", 1 }, { "NV24 230x5", 1 },
    { "RGB10A2_LE 9x9", 1 }, { "xRGB 9x9", 1 }, { "GBR_12LE 17x9", 1 }, { "GRAY8 700x3", 1 },
    { "I422_10LE 21x40", 1 } };
  static const Squares cases[] = { { 16 }, { 1 }, { 2, -1, 1 }, { 3, 5, 2, 230, 61 },
    { 21, -20, -19 }, { 42, -41, -41 }, { 256, -1, -255 }, { 255, 3, 1 },
    { 113, -32768, -32768, 33001, 65536 }, { 40, 32768, 0 }, { 9, 225, 33, 20, 30 },
    { 64, 449, 65, 1, 1 }, { 7, 222, 30, 5, 4, TRUE }, { 200, 2, 2, 2, 2, TRUE } };

  use_kernels ("specialized");
  for (guint i = 0; i < test_length (4, G_N_ELEMENTS (inputs)); i++) {
    const char *caps = inputs[i].caps;
    g_autoptr (RefFrame) in = frame_from_shorthand (caps, REF_NOISE);
    g_autoptr (Converter) converter = converter_new_started_with (caps, caps, "effects=pixelate");

    for (const Squares *squares = cases; squares < cases + G_N_ELEMENTS (cases); squares++) {
      GstBuffer *buffer = ref_frame_to_buffer (in);

      gst_child_proxy_set (GST_CHILD_PROXY (converter->process), "pixelate::size", squares->size,
          "pixelate::area", squares->is_region, "pixelate::x", squares->x, "pixelate::y",
          squares->y, "pixelate::width", squares->width, "pixelate::height", squares->height, NULL);
      gst_buffer_add_video_region_of_interest_meta (
          buffer, "face", squares->x, squares->y, squares->width, squares->height);
      g_autoptr (GstBuffer) out = converter_run (converter, buffer);
      g_autoptr (GstCaps) out_caps = converter_output_caps (converter);
      g_autoptr (RefFrame) got = read_frame (out_caps, out);

      /* A region that is outside the frame is dropped. */
      gboolean is_seen = !squares->is_region || (squares->x < in->width && squares->y < in->height);
      assert_pixelated (got, in, is_seen ? squares : &cases[1], caps);
    }
    assert_equals_uint64 (
        converter_statistic (converter, "launches"), inputs[i].n_launches * G_N_ELEMENTS (cases));
  }
}

/* Two negatives change nothing. After another effect, pixelate works on floats, in place. */
static void
pixelate_works_within_a_chain (void)
{
  static const char *const cases[][2] = { { "NV12 470x70", "%s; invert; invert" },
    { "RGBA 470x70", "invert; %s; invert" } };
  const Squares squares = { 5, 3, -2, 460, 66 };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GString) effects = g_string_new (NULL);
    g_autoptr (RefFrame) in = frame_from_shorthand (cases[i][0], REF_NOISE);
    guint64 unused;

    g_string_printf (effects, "effects=\"%s\"", cases[i][1]);
    g_string_replace (effects, "%s", "pixelate, size=5, x=3, y=-2, width=460, height=66", 1);
    g_autoptr (RefFrame) got = run ("specialized", cases[i][0], cases[i][0], effects->str, &unused);
    assert_pixelated (got, in, &squares, effects->str);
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

TEST_MAIN (TEST (a_sample_may_be_asked_for_anywhere), TEST (a_blur_is_dithered),
    TEST (bilateral_of_bytes_is_that_of_the_picture),
    TEST (blur_of_the_planes_is_that_of_the_picture), TEST (previous_is_kept_in_the_streams_format),
    TEST (previous_outlasts_a_change_of_interlacing),
    TEST (background_sees_no_motion_in_sharp_colours),
    TEST (pixelate_works_on_the_planes_of_any_format), TEST (pixelate_works_within_a_chain),
    TEST (pixelate_keeps_the_bytes_outside_its_rectangle),
    TEST (a_filter_sees_the_decoded_picture_in_one_launch),
    TEST (subsampled_output_is_the_same_as_from_a_float_image), TEST (histogram_keeps_every_byte))
