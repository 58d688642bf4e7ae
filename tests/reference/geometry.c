/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "reference/steps.h"

#include <math.h>

gboolean
ref_direction_transposes (GstVideoOrientationMethod direction)
{
  return direction == GST_VIDEO_ORIENTATION_90R || direction == GST_VIDEO_ORIENTATION_90L ||
      direction == GST_VIDEO_ORIENTATION_UL_LR || direction == GST_VIDEO_ORIENTATION_UR_LL;
}

static double
oriented_value (const RefPlane *plane, GstVideoOrientationMethod direction, int x, int y)
{
  int right = plane->width - 1, bottom = plane->height - 1;

  switch (direction) {
    case GST_VIDEO_ORIENTATION_90R:
      return *ref_at (plane, y, bottom - x);
    case GST_VIDEO_ORIENTATION_180:
      return *ref_at (plane, right - x, bottom - y);
    case GST_VIDEO_ORIENTATION_90L:
      return *ref_at (plane, right - y, x);
    case GST_VIDEO_ORIENTATION_HORIZ:
      return *ref_at (plane, right - x, y);
    case GST_VIDEO_ORIENTATION_VERT:
      return *ref_at (plane, x, bottom - y);
    case GST_VIDEO_ORIENTATION_UL_LR:
      return *ref_at (plane, y, x);
    case GST_VIDEO_ORIENTATION_UR_LL:
      return *ref_at (plane, right - y, bottom - x);
    default:
      return *ref_at (plane, x, y);
  }
}

void
ref_orient (RefPlane *plane, GstVideoOrientationMethod direction)
{
  RefPlane result = ref_direction_transposes (direction)
      ? ref_plane_new (plane->height, plane->width, 0)
      : ref_plane_new (plane->width, plane->height, 0);

  for (int y = 0; y < result.height; y++) {
    for (int x = 0; x < result.width; x++)
      *ref_at (&result, x, y) = oriented_value (plane, direction, x, y);
  }
  ref_plane_clear (plane);
  *plane = result;
}

static double
keys (double distance, double a)
{
  if (distance < 1)
    return (a + 2) * pow (distance, 3) - (a + 3) * pow (distance, 2) + 1;
  if (distance < 2)
    return a * (pow (distance, 3) - 5 * pow (distance, 2) + 8 * distance - 4);
  return 0;
}

static double
sinc (double x)
{
  return x == 0 ? 1 : sin (G_PI * x) / (G_PI * x);
}

static double
lanczos (double distance, int lobes)
{
  return distance < lobes ? sinc (distance) * sinc (distance / lobes) : 0;
}

/* Input pixel i spans i to i + 1, and the output pixel is `ratio` wide. */
static double
weight_of (int pixel, double centre, double ratio, const RefOptions *options)
{
  double distance = fabs (pixel + 0.5 - centre) / (options->antialias ? fmax (ratio, 1) : 1);

  switch (options->method) {
    case REF_NEAREST:
      return pixel == floor (centre);
    case REF_BILINEAR:
      return fmax (0, 1 - distance);
    case REF_BICUBIC:
      return keys (distance, options->antialias ? -0.5 : -0.75);
    case REF_LANCZOS:
      return lanczos (distance, options->antialias ? 3 : 4);
    default:
      return fmax (0, fmin (pixel + 1, centre + ratio / 2) - fmax (pixel, centre - ratio / 2));
  }
}

/* The input lines that one output line draws on: `count` of them, `step` apart. */
typedef struct {
  int first, step, count;
} Lines;

static void
add_filter (
    GArray *taps, int to, Lines lines, double centre, double ratio, const RefOptions *options)
{
  gboolean repeats_edge = !options->antialias && options->method != REF_AREA;
  double reach = 4 * fmax (ratio, 1) + 1;
  guint n_before = taps->len;

  for (int line = (int) (centre - reach); ratio != 1 && line <= centre + reach; line++) {
    int inside = CLAMP (line, 0, lines.count - 1);

    if (inside == line || repeats_edge)
      ref_taps_add (
          taps, to, lines.first + inside * lines.step, weight_of (line, centre, ratio, options));
  }
  if (taps->len == n_before)
    ref_taps_add (taps, to, lines.first + CLAMP ((int) centre, 0, lines.count - 1) * lines.step, 1);
}

void
ref_scale (RefPlane *plane, RefAxis axis, int size, gboolean by_field, const RefOptions *options)
{
  int from_size = axis == REF_X ? plane->width : plane->height;
  gboolean upside_down = options->direction == GST_VIDEO_ORIENTATION_VERT ||
      options->direction == GST_VIDEO_ORIENTATION_180;
  g_autoptr (GArray) taps = ref_taps_new ();

  for (int to = 0; to < size; to++) {
    /* One division, so that a centre on the edge between two pixels is exactly there. */
    double centre = (2.0 * to + 1) * from_size / (2.0 * size);
    Lines lines = { 0, 1, from_size };

    if (by_field && from_size > 1) {
      int first = (upside_down ? to + from_size - 1 : to) % 2;

      lines = (Lines){ first, 2, (from_size - first + 1) / 2 };
      centre = (centre - first + 0.5) / 2;
    }
    add_filter (taps, to, lines, centre, (double) from_size / size, options);
  }
  ref_plane_resample (plane, axis, size, taps);
}
