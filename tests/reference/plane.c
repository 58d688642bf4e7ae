/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "reference/plane.h"

RefPlane
ref_plane_new (int width, int height, double value)
{
  gsize count = (gsize) width * height;
  RefPlane plane = { width, height, g_new (double, count) };

  for (gsize i = 0; i < count; i++)
    plane.values[i] = value;
  return plane;
}

RefPlane
ref_plane_copy (const RefPlane *plane)
{
  gsize bytes = sizeof (double) * plane->width * plane->height;

  return (RefPlane){ plane->width, plane->height, g_memdup2 (plane->values, bytes) };
}

void
ref_plane_clear (RefPlane *plane)
{
  g_free (plane->values);
  *plane = (RefPlane){ 0 };
}

GArray *
ref_taps_new (void)
{
  return g_array_new (FALSE, FALSE, sizeof (RefTap));
}

void
ref_taps_add (GArray *taps, int to, int from, double weight)
{
  RefTap tap = { to, from, weight };

  if (weight != 0)
    g_array_append_val (taps, tap);
}

void
ref_plane_resample (RefPlane *plane, RefAxis axis, int size, const GArray *taps)
{
  const RefTap *first = (const RefTap *) taps->data, *end = first + taps->len;
  RefPlane sums = ref_plane_new (size, 1, 0);
  RefPlane result = axis == REF_X ? ref_plane_new (size, plane->height, 0)
                                  : ref_plane_new (plane->width, size, 0);

  for (const RefTap *tap = first; tap < end; tap++)
    sums.values[tap->to] += tap->weight;

  for (const RefTap *tap = first; tap < end; tap++) {
    double weight = tap->weight / sums.values[tap->to];

    for (int y = 0; axis == REF_X && y < plane->height; y++)
      *ref_at (&result, tap->to, y) += weight * *ref_at (plane, tap->from, y);
    for (int x = 0; axis == REF_Y && x < plane->width; x++)
      *ref_at (&result, x, tap->to) += weight * *ref_at (plane, x, tap->from);
  }
  ref_plane_clear (&sums);
  ref_plane_clear (plane);
  *plane = result;
}

void
ref_plane_crop (RefPlane *plane, int left, int top, int width, int height)
{
  RefPlane result = ref_plane_new (width, height, 0);

  for (int y = 0; y < height; y++) {
    for (int x = 0; x < width; x++)
      *ref_at (&result, x, y) = *ref_at (plane, left + x, top + y);
  }
  ref_plane_clear (plane);
  *plane = result;
}
