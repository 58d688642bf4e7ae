/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each built-in effect against its reference, and chains of them. */
#include "reference/effects.h"
#include "support/scratch.h"

#include <cudapipe/cudapipe.h>
#include <math.h>
#include <png.h>

#define PARAMS(...) ((const double[]){ __VA_ARGS__ })

/* In 16-bit codes. Resampling noise magnifies the rounding of a float coordinate. */
#define CLOSE 1.0
#define RESAMPLED 4.0
#define HALF_A_BYTE 130.0

static Picture *
noise (void)
{
  return picture_new_random (45, 23, 1);
}

static void
check (const char *effects, Model model, const double *params, double tolerance)
{
  g_autoptr (Stage) stage = stage_new ("effects", effects, NULL);
  g_autoptr (Picture) in = noise ();

  stage_assert_gives (stage, in, model, params, tolerance);
}

static void
invert (void)
{
  check ("invert", ref_invert, NULL, 0.01);
}

static void
grayscale (void)
{
  check ("grayscale", ref_grayscale, NULL, CLOSE);
}

static void
balance (void)
{
  check ("balance", ref_identity, NULL, 0);
  check ("balance, brightness=0.1, contrast=0.8, saturation=1.3, hue=-0.3", ref_balance,
      PARAMS (0.1, 0.8, 1.3, -0.3), CLOSE);
}

static void
gamma_curve (void)
{
  check ("gamma, gamma=2.2", ref_gamma, PARAMS (2.2), CLOSE);
}

static void
chromakey (void)
{
  check ("chromakey", ref_chromakey, PARAMS (0, 1, 0, 0.25, 0.1), CLOSE);
  check ("chromakey, color=#3366ff, tolerance=0.2, softness=0", ref_chromakey,
      PARAMS (0.2, 0.4, 1, 0.2, 0), CLOSE);
}

static void
blur (void)
{
  /* Wider than a tile, narrower than the filter, and with the widest filter. */
  static const double cases[][3] = { { 523, 19, 3 }, { 1, 1, 2 }, { 45, 23, 0 }, { 45, 23, 0.3 },
    { 256, 8, 1.5 }, { 261, 3, 20 } };
  g_autoptr (Stage) stage = stage_new ("effects", "blur", NULL);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Picture) in = picture_new_random (cases[i][0], cases[i][1], i);
    gst_child_proxy_set (GST_CHILD_PROXY (stage->process), "blur::sigma", cases[i][2], NULL);
    stage_assert_gives (stage, in, ref_blur, &cases[i][2], CLOSE);
  }
}

static void
blur_of_bytes_is_one_launch (void)
{
  g_autoptr (Stage) stage = stage_new ("effects", "blur, sigma=3", NULL);
  g_autoptr (Picture) in = picture_new_random (300, 21, 1);

  stage_set_caps (stage, GST_VIDEO_FORMAT_RGBA, GST_VIDEO_FORMAT_RGBA, in->width, in->height);
  stage_assert_gives (stage, in, ref_blur, PARAMS (3), HALF_A_BYTE);
  assert_equals_uint64 (stage_launches (stage), 1);
}

static void
sharpen (void)
{
  check ("sharpen, amount=0.7", ref_sharpen, PARAMS (0.7), CLOSE);
}

static void
median (void)
{
  check ("median", ref_median, PARAMS (1), 0);
  check ("median, radius=2", ref_median, PARAMS (2), 0);
}

static void
bilateral (void)
{
  static const double cases[][2] = { { 1.4, 0.3 }, { 2, 0.1 }, { 8, 2 }, { 0.1, 0.001 } };
  g_autoptr (Stage) stage = stage_new ("effects", "bilateral", NULL);
  g_autoptr (Picture) in = picture_new_random (45, 35, 1);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    gst_child_proxy_set (GST_CHILD_PROXY (stage->process), "bilateral::sigma-space", cases[i][0],
        "bilateral::sigma-color", cases[i][1], NULL);
    stage_assert_gives (stage, in, ref_bilateral, cases[i], CLOSE);
  }
}

static void
sobel (void)
{
  check ("sobel, gain=2", ref_sobel, PARAMS (2), CLOSE);
}

static void
pixelate_a_rectangle (void)
{
  check ("pixelate", ref_pixelate, PARAMS (16, 0, 0, 45, 23), CLOSE);
  check ("pixelate, size=5, x=-2, y=3, width=29, height=12", ref_pixelate,
      PARAMS (5, -2, 3, 29, 12), CLOSE);
}

static void
pixelate_regions (void)
{
  g_autoptr (Stage) stage = stage_new ("effects", "pixelate, size=4, area=regions", NULL);
  g_autoptr (Picture) in = noise ();
  GstBuffer *buffer = stage_pack (stage, in);

  gst_buffer_add_video_region_of_interest_meta (buffer, "face", 5, 2, 6, 7);
  gst_buffer_add_video_region_of_interest_meta (buffer, "face", 40, 16, 5, 7);
  g_autoptr (GstBuffer) out = stage_run_buffer (stage, buffer);
  g_autoptr (Picture) got = stage_unpack (stage, out);
  g_autoptr (Picture) first = picture_apply (in, ref_pixelate, PARAMS (4, 4, 0, 8, 12));
  g_autoptr (Picture) both = picture_apply (first, ref_pixelate, PARAMS (4, 40, 16, 8, 8));

  assert_pictures_close (got, both, CLOSE);
  stage_assert_gives (stage, in, ref_identity, NULL, 0);
}

static void
warp (void)
{
  check ("warp", ref_identity, NULL, 0);
  check ("warp, matrix=<0.91,0.23,1.7, -0.13,1.07,2.3, 0.0031,-0.0043,1>", ref_warp,
      PARAMS (0.91, 0.23, 1.7, -0.13, 1.07, 2.3, 0.0031, -0.0043, 1), RESAMPLED);
}

static void
undistort (void)
{
  check ("undistort, k1=0.4", ref_undistort, PARAMS (45, 45, 22, 11, 0.4, 0, 0, 0, 0, 0, 0, 0),
      RESAMPLED);
  check ("undistort, fx=30, fy=33, cx=20, cy=12.5, k1=-0.3, k2=0.1, p1=0.02, p2=-0.03, k3=0.05, "
         "k4=0.04, k5=-0.06, k6=0.07",
      ref_undistort, PARAMS (30, 33, 20, 12.5, -0.3, 0.1, 0.02, -0.03, 0.05, 0.04, -0.06, 0.07),
      RESAMPLED);
}

static void
append_entries (GString *cube, const Picture *entries)
{
  for (int i = 0; i < 3 * entries->width; i++) {
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append (cube, g_ascii_dtostr (number, sizeof number, entries->pixels[i / 3].c[i % 3]));
    g_string_append_c (cube, i % 3 == 2 ? '\n' : ' ');
  }
}

static Color
look_up_curves (const Picture *curves, Color color, double low, double high)
{
  for (int c = 0; c < 3; c++) {
    double place = CLAMP ((color.c[c] - low) / (high - low), 0, 1) * (curves->width - 1);
    double fraction = place - floor (place);
    color.c[c] = picture_at (curves, place, 0).c[c] * (1 - fraction) +
        picture_at (curves, place + 1, 0).c[c] * fraction;
  }
  return color;
}

/* The file changes while it plays: a 1D table, a 3D one, and both. */
static void
lut3d (void)
{
  g_autoptr (Stage) stage = stage_new ("effects", "lut3d, strength=0.75", NULL);
  g_autoptr (Picture) in = noise ();
  g_autoptr (Picture) curves = picture_new_random (4, 1, 2);
  g_autoptr (Picture) cube = picture_new_random (5 * 5 * 5, 1, 3);

  stage_assert_gives (stage, in, ref_identity, NULL, 0);
  for (int tables = 1; tables <= 3; tables++) {
    g_autoptr (GString) text = g_string_new (NULL);
    g_autoptr (Picture) expected = noise ();

    g_string_printf (text, "%s%s", tables & 1 ? "LUT_1D_SIZE 4\nLUT_1D_INPUT_RANGE 0.1 1.5\n" : "",
        tables & 2 ? "LUT_3D_SIZE 5\n" : "");
    if (tables & 1)
      append_entries (text, curves);
    if (tables & 2)
      append_entries (text, cube);
    for (int i = 0; i < in->width * in->height; i++) {
      Color color = tables & 1 ? look_up_curves (curves, in->pixels[i], 0.1, 1.5) : in->pixels[i];
      color = tables & 2 ? ref_tetrahedral (cube->pixels, 5, color) : color;
      for (int c = 0; c < 3; c++)
        expected->pixels[i].c[c] = 0.75 * color.c[c] + 0.25 * in->pixels[i].c[c];
    }
    gst_child_proxy_set (
        GST_CHILD_PROXY (stage->process), "lut3d::file", scratch_write ("a.cube", text->str), NULL);
    g_autoptr (Picture) got = stage_run (stage, in);
    assert_pictures_close (got, expected, CLOSE);
  }
}

static const char *
save_png (const Picture *picture)
{
  png_image image = { .version = PNG_IMAGE_VERSION,
    .width = picture->width,
    .height = picture->height,
    .format = PNG_FORMAT_RGBA };
  guint8 *bytes = g_alloca (4 * picture->width * picture->height);

  for (int i = 0; i < 4 * picture->width * picture->height; i++)
    bytes[i] = lround (picture->pixels[i / 4].c[i % 4] * 255);
  fail_unless (png_image_write_to_file (&image, scratch_path ("logo.png"), 0, bytes, 0, NULL));
  return scratch_path ("logo.png");
}

static void
overlay (void)
{
  g_autoptr (Picture) logo = picture_new_random (13, 9, 2);
  g_autoptr (Picture) in = noise ();
  g_autoptr (Picture) expected = noise ();
  g_autoptr (Stage) stage = stage_new (
      "effects", "overlay, x=-3, y=17, opacity=0.75", "overlay::file", save_png (logo), NULL);

  for (int y = 17; y < in->height; y++) {
    for (int x = 0; x < 10; x++) {
      Color top = picture_at (logo, x + 3, y - 17);
      top.c[3] *= 0.75;
      expected->pixels[y * in->width + x] = ref_over (top, picture_at (in, x, y));
    }
  }
  g_autoptr (Picture) got = stage_run (stage, in);
  assert_pictures_close (got, expected, CLOSE);
}

static void
denoise (void)
{
  g_autoptr (Stage) stage = stage_new ("effects", "denoise, strength=0.8, threshold=0.6", NULL);

  for (int frame = 0; frame < 4; frame++) {
    g_autoptr (Picture) in = picture_new_random (45, 23, frame);
    g_autoptr (Picture) expected = picture_new_random (45, 23, MAX (frame - 1, 0));
    g_autoptr (Picture) got = stage_run (stage, in);

    for (int i = 0; i < in->width * in->height; i++)
      expected->pixels[i] = ref_denoise (in->pixels[i], expected->pixels[i], 0.8, 0.6);
    assert_pictures_close (got, expected, CLOSE);
  }
}

static guint
bin_of (const GstStructure *results, const char *name, guint level)
{
  const GstStructure *own =
      gst_value_get_structure (gst_structure_get_value (results, "histogram"));
  return g_value_get_uint (gst_value_array_get_value (gst_structure_get_value (own, name), level));
}

static void
assert_histogram (const GstStructure *results, const Picture *in, const char *name, int channel)
{
  int below = 0;

  /* By running totals, since a luma that is half way between two levels may go to either. */
  for (int level = 0; level < 256; level++) {
    int surely = 0, perhaps = 0;
    for (int i = 0; i < in->width * in->height; i++) {
      double value = 255 * (channel < 3 ? in->pixels[i].c[channel] : ref_luma (in->pixels[i]));
      surely += value < level + 0.4999;
      perhaps += value < level + 0.5001;
    }
    below += bin_of (results, name, level);
    fail_unless (below >= surely && below <= perhaps, "%s, up to level %d", name, level);
  }
}

static void
histogram (void)
{
  static const char *const names[] = { "red", "green", "blue", "luma" };
  g_autoptr (Stage) stage = stage_new ("effects", "histogram", NULL);

  for (int frame = 0; frame < 2; frame++) {
    g_autoptr (GError) error = NULL;
    g_autoptr (Picture) in = picture_new_random (270, 37, frame);
    g_autoptr (GstBuffer) out = stage_run_buffer (stage, stage_pack (stage, in));
    g_autoptr (Picture) got = stage_unpack (stage, out);
    g_autoptr (GstStructure) results = cudapipe_buffer_get_results (out, &error);

    assert_ok (results);
    assert_pictures_close (got, in, 0);
    for (int c = 0; c < 4; c++)
      assert_histogram (results, in, names[c], c);
  }
}

/* Bytes go in and come out, and blur can take bytes, but the range between must not be clamped. */
static void
colours_stay_unclamped_between_launches (void)
{
  g_autoptr (Stage) stage = stage_new (
      "effects", "balance, contrast=4; blur, sigma=1; sharpen; balance, contrast=0.25", NULL);
  g_autoptr (Picture) in = noise ();
  g_autoptr (Picture) blurred = picture_apply (in, ref_blur, PARAMS (1));
  g_autoptr (Picture) expected = picture_apply (blurred, ref_sharpen, PARAMS (1));

  stage_set_caps (stage, GST_VIDEO_FORMAT_RGBA, GST_VIDEO_FORMAT_RGBA, in->width, in->height);
  g_autoptr (Picture) got = stage_run (stage, in);
  assert_pictures_close (got, expected, HALF_A_BYTE);
}

static void
blur_keeps_the_precision_of_a_deeper_output (void)
{
  g_autoptr (Stage) stage = stage_new ("effects", "blur", NULL);
  g_autoptr (Picture) in = noise ();

  stage_set_caps (stage, GST_VIDEO_FORMAT_RGBA, GST_VIDEO_FORMAT_RGBA64_LE, in->width, in->height);
  stage_assert_gives (stage, in, ref_blur, PARAMS (2), CLOSE);
}

static Picture *
run_on_nv12 (const char *between, guint64 *launches)
{
  static const char *const effects[] = { "balance, contrast=1.3, hue=0.2", "invert",
    "gamma, gamma=0.8", "chromakey", "balance, saturation=0.5", NULL };
  g_autofree char *chain = g_strjoinv (between, (char **) effects);
  g_autoptr (Stage) stage = stage_new ("effects", chain, NULL);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  stage_set_caps (stage, GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_RGBA64_LE, 46, 22);
  guint8 *data = g_malloc (stage->in.size);
  for (gsize i = 0; i < stage->in.size; i++)
    data[i] = g_rand_int (random);
  g_autoptr (GstBuffer) out =
      stage_run_buffer (stage, gst_buffer_new_wrapped (data, stage->in.size));
  *launches = stage_launches (stage);
  return stage_unpack (stage, out);
}

/* A filter that changes nothing keeps the effects apart. */
static void
five_pixel_effects_are_one_launch_and_equal_five (void)
{
  guint64 fused_launches, split_launches;
  g_autoptr (Picture) fused = run_on_nv12 (";", &fused_launches);
  g_autoptr (Picture) split = run_on_nv12 ("; sharpen, amount=0;", &split_launches);

  assert_equals_uint64 (fused_launches, 1);
  fail_unless (split_launches >= 5);
  assert_pictures_close (fused, split, CLOSE + 0.01);
}

TEST_MAIN (TEST (invert), TEST (grayscale), TEST (balance), TEST (gamma_curve), TEST (chromakey),
    TEST (blur), TEST (blur_of_bytes_is_one_launch), TEST (sharpen), TEST (median),
    TEST (bilateral), TEST (sobel), TEST (pixelate_a_rectangle), TEST (pixelate_regions),
    TEST (warp), TEST (undistort), TEST (lut3d), TEST (overlay), TEST (denoise), TEST (histogram),
    TEST (colours_stay_unclamped_between_launches),
    TEST (blur_keeps_the_precision_of_a_deeper_output),
    TEST (five_pixel_effects_are_one_launch_and_equal_five))
