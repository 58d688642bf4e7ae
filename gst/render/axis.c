/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/axis.h"

#include <math.h>

static double
ratio_of (const CudapipeAxis *axis)
{
  return (double) axis->crop_length / axis->length;
}

static double
filter_width (const CudapipeAxis *axis)
{
  double width = axis->method == CUDAPIPE_METHOD_BICUBIC ? 4 : 2;

  if (axis->method == CUDAPIPE_METHOD_AREA)
    return ratio_of (axis) + 1;
  if (axis->method == CUDAPIPE_METHOD_LANCZOS)
    width = axis->antialias ? 6 : 8;
  return axis->antialias ? width * MAX (ratio_of (axis), 1) : width;
}

/* The pixel coordinate of chroma sample 0. */
static double
site_of (CudapipeChroma mode, int sub, int parity)
{
  if (mode == CUDAPIPE_CHROMA_FIELD)
    return parity ? 0.75 : 0.25;
  return mode == CUDAPIPE_CHROMA_COSITED ? 0 : ((1 << sub) - 1) / 2.0;
}

/* The most samples that `n_pixels` neighbouring pixels are interpolated from. */
static int
count_samples (const CudapipeAxis *axis, int n_pixels)
{
  int group = 1 << axis->sub, most = 1;

  if (axis->sub == 0)
    return n_pixels;
  /* Where chroma is kept, an entry and its partner lie within one group. */
  for (int i = 0; axis->mode != CUDAPIPE_CHROMA_KEPT && i < 2 * group; i++) {
    double first = i % group - site_of (axis->mode, axis->sub, i / group);
    most = MAX (most, (int) (ceil ((first + n_pixels - 1) / group) - floor (first / group)) + 1);
  }
  return most;
}

static gboolean
is_filtered (const CudapipeAxis *axis)
{
  return axis->crop_length != axis->length && axis->method != CUDAPIPE_METHOD_NEAREST;
}

int
cudapipe_axis_count_taps (const CudapipeAxis *axis)
{
  int n_rows = GST_VIDEO_SUB_SCALE (axis->sub, axis->frame_length);
  int spread = axis->partner ? 1 : 0; /* from the first output pixel that counts to the last */

  if (axis->out_sub)
    spread = axis->out_mode == CUDAPIPE_CHROMA_COSITED ? 2 : 1;
  double span = spread * ratio_of (axis) + (is_filtered (axis) ? filter_width (axis) : 1);
  return MIN (
      count_samples (axis, (int) ceil (span - 1e-10)), axis->fields ? (n_rows + 1) / 2 : n_rows);
}

int
cudapipe_axis_count_lines (const CudapipeAxis *axis, int n_pixels)
{
  int step = axis->fields ? 2 : 1;
  int advance = (int) ceil (n_pixels * ratio_of (axis) / step) + 2 * axis->fields;
  int n_lines = step * (GST_VIDEO_SUB_SCALE (axis->sub, advance) + axis->count);

  return MIN (n_lines, GST_VIDEO_SUB_SCALE (axis->sub, axis->frame_length) + step);
}

/* The first sample that an output pixel draws on if `side` is -1, or the last if it is 1, in a
 * frame that has no edges. */
static int
outermost_sample (const CudapipeAxis *axis, int out_pixel, int side)
{
  double centre = (out_pixel + 0.5) * ratio_of (axis), pixel = floor (centre);

  if (is_filtered (axis))
    pixel = side * floor (side * (centre - 0.5) + filter_width (axis) / 2 - 1e-9);
  if (axis->mode == CUDAPIPE_CHROMA_KEPT)
    return (int) floor (pixel / (1 << axis->sub));
  return side * (int) ceil (side * (pixel - site_of (axis->mode, axis->sub, 0)) / (1 << axis->sub));
}

gboolean
cudapipe_axis_find_period (CudapipeAxis *axis, int n_pixels)
{
  int advance_times_length = axis->frame_length * n_pixels, low = G_MAXINT, high = G_MININT;

  if (axis->mirrored || axis->fields || axis->one_field ||
      axis->crop_length != axis->frame_length || axis->start % n_pixels ||
      axis->length % n_pixels || advance_times_length % (axis->length << axis->sub))
    return FALSE;
  CudapipePeriod period = { n_pixels >> axis->out_sub,
    advance_times_length / (axis->length << axis->sub) };

  for (int entry = 0; entry < period.entries; entry++) {
    int origin = entry * period.advance / period.entries, pixel = entry << axis->out_sub;

    low = MIN (low,
        outermost_sample (axis, pixel - (axis->out_mode == CUDAPIPE_CHROMA_COSITED), -1) - origin);
    high = MAX (high, outermost_sample (axis, pixel + axis->out_sub, 1) - origin);
  }
  period.lead = low;
  axis->period = period;
  axis->count = high - low + 1;
  return TRUE;
}

gboolean
cudapipe_axis_keeps_chroma (const CudapipeAxis *axis, CudapipeChroma out_mode)
{
  int start = axis->fields ? axis->crop_start / 2 : axis->crop_start;

  if (axis->crop_length != axis->length || (axis->sub && axis->mode != (int) out_mode))
    return FALSE;
  /* A mirror keeps the groups only if the samples lie in the middle of them. */
  if (axis->mirrored && axis->sub && axis->mode != CUDAPIPE_CHROMA_CENTRED)
    return FALSE;
  return (axis->mirrored ? start + axis->crop_length : start) % (1 << axis->sub) == 0;
}

CudapipeTaps
cudapipe_axis_find_taps (const CudapipeAxis *axis, guint64 tables)
{
  return (CudapipeTaps){ (int *) (tables + GPOINTER_TO_SIZE (axis->taps.first)),
    (float *) (tables + GPOINTER_TO_SIZE (axis->taps.weights)), axis->taps.stride };
}
