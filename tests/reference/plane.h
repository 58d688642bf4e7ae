/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One channel of a picture in double precision, and linear maps along its axes. */
#pragma once

#include <glib.h>

typedef enum {
  REF_X,
  REF_Y,
} RefAxis;

typedef struct {
  int width, height;
  double *values; /* NULL if the frame has no such channel */
} RefPlane;

/* Sample `to` of the result gains `weight` times sample `from`. */
typedef struct {
  int to, from;
  double weight;
} RefTap;

RefPlane ref_plane_new (int width, int height, double value);
RefPlane ref_plane_copy (const RefPlane *plane);
void ref_plane_clear (RefPlane *plane);

static inline double *
ref_at (const RefPlane *plane, int x, int y)
{
  return &plane->values[(gsize) y * plane->width + x];
}

GArray *ref_taps_new (void);
void ref_taps_add (GArray *taps, int to, int from, double weight);

/* These replace the plane. Each result of `taps` is divided by the sum of its weights. */
void ref_plane_resample (RefPlane *plane, RefAxis axis, int size, const GArray *taps);
void ref_plane_crop (RefPlane *plane, int left, int top, int width, int height);
