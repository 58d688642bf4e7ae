/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks the reference itself against GStreamer and published figures. Needs no GPU. */
#include "reference/convert.h"
#include "support/suite.h"

#include <math.h>

#define assert_near(got, expected, tolerance) \
  fail_unless (fabs ((got) - (expected)) <= (tolerance), "%s is %f, not %f", #got, (double) (got), \
      (double) (expected))

static RefFrame *
frame_of (const char *fields, int width, int height)
{
  g_autofree char *text =
      g_strdup_printf ("video/x-raw,format=%s,width=%d,height=%d", fields, width, height);
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);

  return ref_frame_new (caps);
}

static void
compare_with_unpacked_row (
    const RefFrame *frame, const GstVideoFormatInfo *info, const void *row, int y)
{
  int bits = gst_video_format_get_info (info->unpack_format)->bits;

  for (int c = 0; c < 4; c++) {
    int depth = ref_format_depth (&frame->format, c);

    assert_equals_int (depth, (int) info->depth[c] * (c < (int) info->n_components));
    for (int x = 0; depth && x < frame->width; x++) {
      int index = 4 * x + (c + 1) % 4;
      int code = (bits == 8 ? ((const guint8 *) row)[index] : ((const guint16 *) row)[index]) >>
          (bits - depth);

      fail_unless (code == *ref_at (&frame->channels[c], x >> info->w_sub[c], y >> info->h_sub[c]),
          "%s differs in channel %d at %d,%d", info->name, c, x, y);
    }
  }
}

static void
formats_agree_with_gstreamer (void)
{
  enum {
    WIDTH = 24,
    HEIGHT = 4
  };
  guint n_formats;
  const RefFormat *formats = ref_formats (&n_formats);

  for (guint i = 0; i < n_formats; i++) {
    const GstVideoFormatInfo *info =
        gst_video_format_get_info (gst_video_format_from_string (formats[i].name));
    g_autoptr (RefFrame) frame = frame_of (formats[i].name, WIDTH, HEIGHT);
    guint16 row[4 * WIDTH];
    gpointer planes[4];
    GstMapInfo map;

    ref_frame_fill (frame, REF_NOISE, i);
    g_autoptr (GstBuffer) buffer = ref_frame_to_buffer (frame);
    fail_unless (gst_buffer_map (buffer, &map, GST_MAP_READ));
    for (int p = 0; p < 4; p++)
      planes[p] = map.data + frame->offsets[p];
    for (int y = 0; y < HEIGHT; y++) {
      info->unpack_func (info, 0, row, planes, frame->strides, 0, y, WIDTH);
      compare_with_unpacked_row (frame, info, row, y);
    }
    gst_buffer_unmap (buffer, &map);
  }
}

static void
expect_color (const char *from, const double codes[3], const char *properties, const char *to,
    const double expected[3], double tolerance)
{
  g_autoptr (RefFrame) in = frame_of (from, 2, 2);
  g_autoptr (RefFrame) out = frame_of (to, 2, 2);
  RefOptions options = ref_options_parse (properties);

  ref_frame_fill_flat (in, codes[0], codes[1], codes[2], 0);
  ref_convert (in, &options, out);
  for (int c = 0; c < 3; c++)
    assert_near (out->channels[c].values[0], expected[c], tolerance);
}

#define CODES(...) ((const double[]){ __VA_ARGS__ })

static void
matrices_give_the_colour_bar_codes (void)
{
  expect_color ("RGB", CODES (255, 0, 0), "", "NV12,colorimetry=bt709", CODES (63, 102, 240), 0.5);
  expect_color ("RGB", CODES (255, 0, 0), "", "NV12,colorimetry=bt601", CODES (81, 90, 240), 0.5);
  expect_color ("RGB", CODES (255, 0, 0), "", "NV12,colorimetry=1:3:5:1", CODES (54, 99, 255), 0.5);
  expect_color ("RGB", CODES (0, 255, 0), "", "v210,colorimetry=bt709", CODES (691, 167, 105), 0.5);
  expect_color (
      "RGB", CODES (255, 0, 0), "", "P010_10LE,colorimetry=bt2020", CODES (294, 387, 960), 0.5);
  expect_color ("I420,colorimetry=bt601", CODES (41, 240, 110), "", "RGB", CODES (0, 0, 255), 0.6);
}

static void
primaries_give_the_bt2087_matrix (void)
{
  expect_color ("ARGB64,colorimetry=1:1:1:1", CODES (10000, 0, 0), "primaries-mode=fast",
      "ARGB64,colorimetry=1:1:1:7", CODES (6274, 691, 164), 0.6);
  expect_color ("ARGB64,colorimetry=1:1:1:1", CODES (0, 10000, 0), "primaries-mode=fast",
      "ARGB64,colorimetry=1:1:1:7", CODES (3293, 9195, 880), 0.6);
  expect_color ("RGB,colorimetry=1:1:7:2", CODES (99, 99, 99), "primaries-mode=fast", "RGB",
      CODES (99, 99, 99), 1e-9);
}

static void
reference_white_is_where_bt2408_puts_it (void)
{
  expect_color ("RGB", CODES (255, 255, 255), "", "Y444_10LE,colorimetry=bt2100-hlg",
      CODES (721, 512, 512), 0.5);
  expect_color ("RGB", CODES (255, 255, 255), "", "Y444_10LE,colorimetry=bt2100-pq",
      CODES (573, 512, 512), 0.5);
  expect_color ("Y444_10LE,colorimetry=bt2100-hlg", CODES (940, 512, 512), "",
      "Y444_10LE,colorimetry=bt2100-pq", CODES (723, 512, 512), 0.5);
  expect_color ("Y444_10LE,colorimetry=bt2100-pq", CODES (723, 512, 512), "", "RGB",
      CODES (255, 255, 255), 0.01);
}

/* The filters are exact on a plane of any slope, whatever the pattern. */
static void
demosaicking_restores_a_ramp (void)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string ("video/x-bayer,format=grbg,width=8,height=8");
  g_autoptr (RefFrame) in = ref_frame_new (caps);
  g_autoptr (RefFrame) out = frame_of ("RGB", 8, 8);
  const int base[] = { 100, 50, 10 }, channel_at[2][2] = { { 1, 0 }, { 2, 1 } };
  RefOptions options = ref_options_parse ("");

  for (int y = 0; y < 8; y++) {
    for (int x = 0; x < 8; x++)
      *ref_at (&in->channels[0], x, y) = base[channel_at[y % 2][x % 2]] + 3 * x + 7 * y;
  }
  ref_convert (in, &options, out);
  for (int y = 2; y < 6; y++) {
    for (int i = 2 * 3; i < 6 * 3; i++) {
      int x = i / 3, c = i % 3;
      assert_near (*ref_at (&out->channels[c], x, y), base[c] + 3 * x + 7 * y, 1e-9);
    }
  }
}

static void
scaled_fields_keep_a_still_ramp_straight (void)
{
  g_autoptr (RefFrame) in = frame_of ("GRAY8,interlace-mode=interleaved", 1, 16);
  g_autoptr (RefFrame) out = frame_of ("GRAY8,interlace-mode=interleaved", 1, 40);
  RefOptions options = ref_options_parse ("add-borders=false");

  for (int y = 0; y < 16; y++)
    *ref_at (&in->channels[0], 0, y) = 10 * (y + 0.5);
  ref_convert (in, &options, out);
  for (int y = 4; y < 36; y++)
    assert_near (*ref_at (&out->channels[0], 0, y), 4 * (y + 0.5), 1e-9);
}

TEST_MAIN (TEST (formats_agree_with_gstreamer), TEST (matrices_give_the_colour_bar_codes),
    TEST (primaries_give_the_bt2087_matrix), TEST (reference_white_is_where_bt2408_puts_it),
    TEST (demosaicking_restores_a_ramp), TEST (scaled_fields_keep_a_still_ramp_straight))
