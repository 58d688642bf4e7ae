/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The built-in effects that have buffers, do their own scaling or take a mosaic, each against its
 * definition in double precision. */
#include "reference/effects.h"
#include "support/scratch.h"

#include <cudapipe/cudapipe.h>
#include <math.h>

#define DEEP GST_VIDEO_FORMAT_RGBA64_LE

static Stage *
stage_of (const char *effects)
{
  g_setenv ("CUDAPIPE_KERNELS", "specialized", FALSE);
  return stage_new ("effects", effects, "add-borders", FALSE, NULL);
}

static Color
mix (Color a, Color b, double t)
{
  for (int c = 0; c < 4; c++)
    a.c[c] += (b.c[c] - a.c[c]) * t;
  return a;
}

static Color
sample (const Picture *picture, double x, double y)
{
  int left = (int) floor (x), top = (int) floor (y);

  return mix (mix (picture_at (picture, left, top), picture_at (picture, left + 1, top), x - left),
      mix (picture_at (picture, left, top + 1), picture_at (picture, left + 1, top + 1), x - left),
      y - top);
}

static void
bloom (void)
{
  g_autoptr (Stage) stage = stage_of ("bloom, threshold=0.6, sigma=6, strength=1.5");
  g_autoptr (Picture) in = picture_new_random (37, 22, 1);
  g_autoptr (Picture) bright = picture_new (10, 6);

  for (int i = 0; i < 40 * 24 * 3; i++) {
    int x = i / 3 % 40, y = i / 3 / 40;
    bright->pixels[y / 4 * 10 + x / 4].c[i % 3] +=
        fmax (picture_at (in, x, y).c[i % 3] - 0.6, 0) / 16;
  }
  g_autoptr (Picture) glow = picture_apply (bright, ref_blur, (double[]){ 1.5 });
  g_autoptr (Picture) out = stage_run (stage, in);
  for (int i = 0; i < in->width * in->height; i++) {
    int x = i % in->width, y = i / in->width;
    for (int c = 0; c < 3; c++)
      in->pixels[i].c[c] += 1.5 * sample (glow, (x - 1.5) / 4, (y - 1.5) / 4).c[c];
  }
  assert_pictures_close (out, in, 2);
}

/* Sobel's derivatives of a grey picture, in 8-bit codes, and the sum of their sizes. */
static DECLARE_MODEL (gradient)
{
  static const int smooth[] = { 1, 2, 1 };
  Color found = { 0 };

  for (int i = -1; i <= 1; i++) {
    found.c[0] +=
        smooth[i + 1] * (picture_at (in, x + 1, y + i).c[0] - picture_at (in, x - 1, y + i).c[0]);
    found.c[1] +=
        smooth[i + 1] * (picture_at (in, x + i, y + 1).c[0] - picture_at (in, x + i, y - 1).c[0]);
  }
  found.c[0] = round (255 * found.c[0]);
  found.c[1] = round (255 * found.c[1]);
  found.c[2] = fabs (found.c[0]) + fabs (found.c[1]);
  return found;
}

static double
size_at (const Picture *gradients, int x, int y)
{
  gboolean inside = x >= 0 && y >= 0 && x < gradients->width && y < gradients->height;
  return inside ? picture_at (gradients, x, y).c[2] : 0;
}

static gboolean
is_peak (const Picture *gradients, int x, int y)
{
  static const int steps[][2] = { { 1, 0 }, { 1, 1 }, { 0, 1 }, { -1, 1 } };
  Color here = picture_at (gradients, x, y);
  int direction = (int) lround (atan2 (here.c[1], here.c[0]) / G_PI_4 + 4) % 4;
  const int *step = steps[direction];

  return here.c[2] > size_at (gradients, x - step[0], y - step[1]) &&
      here.c[2] >= size_at (gradients, x + step[0], y + step[1]) + direction % 2;
}

/* Returns how many pixels it whitens. */
static int
trace_edge (const Picture *gradients, Picture *edges, int x, int y, double threshold)
{
  int count = 1;

  if (size_at (gradients, x, y) <= threshold || !is_peak (gradients, x, y) ||
      picture_at (edges, x, y).c[0])
    return 0;
  edges->pixels[y * edges->width + x] = (Color){ { 1, 1, 1, 1 } };
  for (int i = 0; i < 9; i++)
    count += trace_edge (gradients, edges, x + i % 3 - 1, y + i / 3 - 1, 300);
  return count;
}

/* The picture is within the effect's reach, so it must agree with the full algorithm. */
static void
canny (void)
{
  g_autoptr (Stage) stage = stage_of ("canny, low=300, high=750");
  g_autoptr (Picture) in = picture_new_random (16, 16, 1);
  g_autoptr (Picture) edges = picture_new (16, 16);
  int n_strong = 0, n_edges = 0, n_peaks = 0;

  for (int i = 0; i < 256; i++) {
    double grey = in->pixels[i].c[0];
    in->pixels[i] = (Color){ { grey, grey, grey, 1 } };
    edges->pixels[i].c[3] = 1;
  }
  g_autoptr (Picture) gradients = picture_apply (in, gradient, NULL);
  for (int i = 0; i < 256; i++) {
    n_peaks += is_peak (gradients, i % 16, i / 16) && gradients->pixels[i].c[2] > 300;
    n_strong += is_peak (gradients, i % 16, i / 16) && gradients->pixels[i].c[2] > 750;
    n_edges += trace_edge (gradients, edges, i % 16, i / 16, 750);
  }
  fail_unless (0 < n_strong && n_strong < n_edges && n_edges < n_peaks, "%d %d %d", n_strong,
      n_edges, n_peaks);
  g_autoptr (Picture) out = stage_run (stage, in);
  assert_pictures_close (out, edges, 0);
}

static DECLARE_MODEL (stretched) /* the input that becomes black, and the gain */
{
  Color color = picture_at (in, x, y);

  for (int c = 0; c < 3; c++)
    color.c[c] = (color.c[c] - p[0]) * p[1];
  return color;
}

/* A ramp from 60 to 187, and one pixel at either extreme. */
static void
autolevels (void)
{
  g_autoptr (Stage) stage = stage_of ("autolevels");
  g_autoptr (Picture) in = picture_new (128, 8);

  for (int i = 0; i < 128 * 8; i++) {
    double grey = (i == 300 ? 0 : i == 700 ? 255 : 60 + i % 128) / 255.0;
    in->pixels[i] = (Color){ { grey, grey, grey, 0.5 } };
  }
  stage_assert_gives (stage, in, stretched, (double[]){ 60 / 255.0, 255 / 127.0 }, 2);

  /* A flat frame has nothing to stretch, and keeps its level. */
  for (int i = 0; i < 128 * 8; i++)
    in->pixels[i] = (Color){ { 0.2, 0.2, 0.2, 1 } };
  stage_assert_gives (stage, in, ref_identity, NULL, 2);
}

static guint
count_moving (GstBuffer *buffer)
{
  g_autoptr (GstStructure) results = cudapipe_buffer_get_results (buffer, NULL);
  guint count = G_MAXUINT;

  gst_structure_get_uint (
      gst_value_get_structure (gst_structure_get_value (results, "background")), "moving", &count);
  return count;
}

static void
background (void)
{
  g_autoptr (Stage) stage = stage_of ("background, rate=0.25, threshold=0.401");
  g_autoptr (Picture) average = picture_new_random (45, 6, 0);
  g_autoptr (Picture) expected = picture_new (45, 6);

  for (guint frame = 0; frame < 4; frame++) {
    g_autoptr (Picture) in = picture_new_random (45, 6, frame);
    guint count = 0;

    for (int i = 0; i < 45 * 6; i++) {
      Color mean = average->pixels[i] = mix (average->pixels[i], in->pixels[i], 0.25);
      double moves = 0;

      for (int c = 0; c < 3; c++)
        moves = fmax (moves, fabs (in->pixels[i].c[c] - mean.c[c]) > 0.401);
      count += moves > 0;
      expected->pixels[i] = frame == 3 ? mean : (Color){ { moves, moves, moves } };
      expected->pixels[i].c[3] = in->pixels[i].c[3];
    }
    if (frame == 3)
      gst_child_proxy_set (GST_CHILD_PROXY (stage->process), "background::show", 1, NULL);
    g_autoptr (GstBuffer) buffer = stage_run_buffer (stage, stage_pack (stage, in));
    g_autoptr (Picture) out = stage_unpack (stage, buffer);
    assert_pictures_close (out, expected, 1);
    assert_equals_int (count_moving (buffer), count);
    fail_unless ((count > 0) == (frame > 0));
  }
}

/* The model is given the output's size. */
static void
assert_resized (
    Stage *stage, const Picture *in, int width, int height, Model model, double tolerance)
{
  g_autoptr (Picture) expected = picture_new (width, height);

  gst_video_info_set_format (&stage->in, DEEP, in->width, in->height);
  gst_video_info_set_format (&stage->out, DEEP, width, height);
  gst_harness_set_caps (
      stage->harness, gst_video_info_to_caps (&stage->in), gst_video_info_to_caps (&stage->out));
  for (int i = 0; i < width * height; i++)
    expected->pixels[i] = model (in, i % width, i / width, (double[]){ width, height });
  g_autoptr (Picture) out = stage_run (stage, in);
  assert_pictures_close (out, expected, tolerance);
}

static Color
sample_or_black (const Picture *in, double x, double y)
{
  gboolean inside = x >= -0.5 && y >= -0.5 && x <= in->width - 0.5 && y <= in->height - 0.5;
  return inside ? sample (in, x, y) : (Color){ { 0, 0, 0, 1 } };
}

static DECLARE_MODEL (sheared)
{
  return sample_or_black (in, 1.25 * x + y - 2.1, 0.75 * y);
}

static DECLARE_MODEL (mirrored)
{
  return picture_at (in, in->width - 1 - x, y);
}

/* Its rows run from the bottom. */
static const char *
save_map (const char *name, int width, int height, gboolean is_st)
{
  g_autoptr (GString) file = g_string_new (NULL);

  g_string_printf (file, "PF\n%d %d\n-1\n", width, height);
  for (int y = height - 1; y >= 0; y--) {
    for (int x = 0; x < width; x++) {
      float shear[] = { 1.25f * x + y - 2.1f, 0.75f * y, 0 };
      float mirror[] = { 1 - (x + 0.5f) / width, 1 - (y + 0.5f) / height, 0 };
      g_string_append_len (file, (const char *) (is_st ? mirror : shear), sizeof shear);
    }
  }
  return scratch_write_data (name, file->str, file->len);
}

static void
remap (void)
{
  g_autoptr (Stage) stage = stage_of ("remap");
  g_autoptr (Picture) in = picture_new_random (14, 9, 1);

  gst_child_proxy_set (
      GST_CHILD_PROXY (stage->process), "remap::map", save_map ("a.pfm", 10, 12, FALSE), NULL);
  assert_resized (stage, in, 10, 12, sheared, 2);
  gst_child_proxy_set (GST_CHILD_PROXY (stage->process), "remap::map",
      save_map ("b.pfm", 14, 9, TRUE), "remap::units", 1, NULL);
  assert_resized (stage, in, 14, 9, mirrored, 2);
}

static DECLARE_MODEL (unrolled)
{
  double longitude = ((x + 0.5) / p[0] - 0.5) * 2 * G_PI,
         latitude = ((y + 0.5) / p[1] - 0.5) * G_PI;
  double off_axis = acos (cos (latitude) * cos (longitude)) / (100 * G_PI / 180);
  double around = atan2 (sin (latitude), cos (latitude) * sin (longitude));
  double reach = off_axis * 0.45 * in->height;

  if (off_axis > 1)
    return (Color){ { 0, 0, 0, 1 } };
  return sample_or_black (in, 0.4 * in->width - 0.5 + reach * cos (around),
      0.5 * in->height - 0.5 + reach * sin (around));
}

static void
dewarp (void)
{
  g_autoptr (Stage) stage =
      stage_of ("dewarp, fov=200, center=<0.4,0.5>, radius=0.45, view=<360,180>");
  g_autoptr (Picture) in = picture_new_random (24, 20, 1);

  assert_resized (stage, in, 32, 16, unrolled, 8);
}

static DECLARE_MODEL (balanced)
{
  Color color = picture_at (in, x, y);

  for (int c = 0; c < 3; c++)
    color.c[c] = 0.2 + (color.c[c] - 0.2) * p[c];
  return color;
}

static void
whitebalance (void)
{
  static const char *const patterns[] = { "grbg", "bggr" };
  const double gains[] = { 2, 1, 0 };
  g_autoptr (Stage) stage = stage_of ("whitebalance, red=2, blue=0, black=0.2");
  g_autoptr (Picture) in = picture_new_random (8, 4, 1);

  stage_assert_gives (stage, in, balanced, gains, 1);
  for (int i = 0; i < 32; i++)
    in->pixels[i] = (Color){ { 0.4, 0.4, 0.4, 1 } };
  g_autoptr (Picture) expected = picture_apply (in, balanced, gains);
  for (guint i = 0; i < G_N_ELEMENTS (patterns); i++) {
    g_autofree char *caps =
        g_strdup_printf ("video/x-bayer,format=%s,width=8,height=4,framerate=0/1", patterns[i]);
    g_autoptr (GstBuffer) raw = gst_buffer_new_wrapped (g_strnfill (32, 102), 32);

    gst_harness_set_src_caps_str (stage->harness, caps);
    g_autoptr (GstBuffer) buffer = stage_run_buffer (stage, gst_buffer_ref (raw));
    g_autoptr (Picture) out = stage_unpack (stage, buffer);
    assert_pictures_close (out, expected, 1);
  }
}

TEST_MAIN (TEST (bloom), TEST (canny), TEST (autolevels), TEST (background), TEST (remap),
    TEST (dewarp), TEST (whitebalance))
