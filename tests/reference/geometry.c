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

void
ref_scale (RefPlane *plane, RefAxis axis, int size, gboolean by_field, const RefOptions *options)
{
  int from_size = axis == REF_X ? plane->width : plane->height;
  if (from_size == size)
    return;

  g_autoptr (GArray) taps = ref_taps_new ();
  gboolean repeats_edge =
      options->method == REF_NEAREST || (!options->antialias && options->method != REF_AREA);
  int n_fields = by_field && from_size > 1 ? 2 : 1;
  double ratio = (double) from_size / size, reach = 4 * fmax (ratio, 1) + 1;

  for (int to = 0; to < size; to++) {
    int field = to % n_fields, lines = (from_size - field + n_fields - 1) / n_fields;
    /* One division, so that a centre on the edge between two pixels is exactly there. */
    double centre = (2.0 * to + 1) * from_size / (2.0 * size);

    if (n_fields == 2)
      centre = (centre - field + 0.5) / 2;
    for (int pixel = (int) (centre - reach); pixel <= centre + reach; pixel++) {
      int inside = CLAMP (pixel, 0, lines - 1);

      if (inside == pixel || repeats_edge)
        ref_taps_add (
            taps, to, inside * n_fields + field, weight_of (pixel, centre, ratio, options));
    }
  }
  ref_plane_resample (plane, axis, size, taps);
}
