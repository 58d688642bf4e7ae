/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/taps.h"

#include <math.h>

#define NEGLIGIBLE 1e-9

/* A progressive axis, or one field of an interlaced one. */
typedef struct {
  const CudapipeAxis *axis;
  int step;
  int first_row; /* of the plane */
  int crop_start, crop_length;
  int n_samples;
  double site;    /* the pixel coordinate of sample 0 */
  int first_line; /* of the cropped and mirrored picture */
} Line;

/* The weights of one output pixel, on the samples from `low` to `high`. */
typedef struct {
  double *on_sample;
  int low, high;
} Sum;

typedef struct {
  int low, high;
  guint start; /* of its weights in a shared array */
  int first, n_samples, first_row;
} Entry;

static double
site_of (CudapipeChroma mode, int sub, int parity)
{
  if (mode == CUDAPIPE_CHROMA_FIELD)
    return parity ? 0.75 : 0.25;
  return mode == CUDAPIPE_CHROMA_COSITED ? 0 : ((1 << sub) - 1) / 2.0;
}

static int
lines_of_field (int length, int parity)
{
  return (length + 1 - parity) / 2;
}

/* An output field comes from the input field of the same parity, so that the field order stays. */
static Line
find_line (const CudapipeAxis *axis, int out_parity)
{
  int n_rows = GST_VIDEO_SUB_SCALE (axis->sub, axis->frame_length);
  int parity = axis->fields && axis->crop_length > 1 ? out_parity : 0;
  Line line = { axis, 1, 0, axis->crop_start, axis->crop_length, n_rows,
    site_of (axis->mode, axis->sub, parity) };

  if (axis->fields) {
    line.step = 2;
    line.first_row = MIN (parity, n_rows - 1);
    line.crop_start /= 2;
    line.crop_length = lines_of_field (axis->crop_length, parity);
    line.n_samples = lines_of_field (n_rows, line.first_row);
    line.first_line = axis->mirrored ? (axis->crop_length - 1 - parity) % 2 : parity;
  }
  return line;
}

static void
add_sample (Sum *sum, const Line *line, int sample, double weight)
{
  sample = CLAMP (sample, 0, line->n_samples - 1);
  sum->on_sample[sample] += weight;
  sum->low = MIN (sum->low, sample);
  sum->high = MAX (sum->high, sample);
}

/* `pixel` counts along the cropped and mirrored picture, whose edge repeats. */
static void
add_pixel (Sum *sum, const Line *line, int pixel, double weight)
{
  const CudapipeAxis *axis = line->axis;

  pixel = CLAMP (pixel, 0, line->crop_length - 1);
  pixel = line->crop_start + (axis->mirrored ? line->crop_length - 1 - pixel : pixel);
  if (axis->sub == 0 || axis->mode == CUDAPIPE_CHROMA_KEPT) {
    add_sample (sum, line, pixel >> axis->sub, weight);
    return;
  }
  double place = (pixel - line->site) / (1 << axis->sub), before = floor (place);
  add_sample (sum, line, (int) before, weight * (1 - (place - before)));
  if (place > before)
    add_sample (sum, line, (int) before + 1, weight * (place - before));
}

static double
filter_radius (const CudapipeAxis *axis)
{
  if (axis->method == CUDAPIPE_METHOD_LANCZOS)
    return axis->antialias ? 3 : 4;
  return axis->method == CUDAPIPE_METHOD_BICUBIC ? 2 : 1;
}

static double
sinc (double x)
{
  return x == 0 ? 1 : sin (G_PI * x) / (G_PI * x);
}

static double
filter (const CudapipeAxis *axis, double distance)
{
  double x = fabs (distance), radius = filter_radius (axis), a = axis->antialias ? -0.5 : -0.75;

  if (x >= radius)
    return 0;
  if (axis->method == CUDAPIPE_METHOD_LANCZOS)
    return sinc (x) * sinc (x / radius);
  if (axis->method == CUDAPIPE_METHOD_BICUBIC)
    return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * a;
  return 1 - x;
}

/* The weights are not yet normalised. */
static void
add_output_pixel (Sum *sum, const Line *line, int index)
{
  const CudapipeAxis *axis = line->axis;
  double ratio = (double) axis->crop_length / axis->length;
  double in_frame = (index + 0.5) * axis->crop_length / axis->length;
  double centre = axis->fields ? (in_frame - line->first_line + 0.5) / 2 : in_frame;
  gboolean is_area = axis->method == CUDAPIPE_METHOD_AREA;
  double widening = axis->antialias ? MAX (ratio, 1) : 1;
  double reach = is_area ? ratio / 2 : filter_radius (axis) * widening, total = 0;

  if (axis->crop_length != axis->length && axis->method != CUDAPIPE_METHOD_NEAREST) {
    for (int pixel = (int) floor (centre - reach); pixel <= (int) ceil (centre + reach); pixel++) {
      if ((axis->antialias || is_area) && (pixel < 0 || pixel >= line->crop_length))
        continue;
      double weight = is_area
          ? MAX (MIN (pixel + 1, centre + reach) - MAX (pixel, centre - reach), 0)
          : filter (axis, (pixel + 0.5 - centre) / widening);
      if (fabs (weight) > NEGLIGIBLE)
        add_pixel (sum, line, pixel, weight);
      total += fabs (weight) > NEGLIGIBLE;
    }
  }
  if (total == 0)
    add_pixel (sum, line, (int) floor (centre), 1);
}

static Entry
weigh_entry (const Line *line, int index, double *zeros, GArray *weights)
{
  Sum sum = { zeros, G_MAXINT, -1 };
  double total = 0;

  add_output_pixel (&sum, line, index);
  Entry entry = { sum.low, sum.high, weights->len, sum.low, line->n_samples, line->first_row };
  for (int sample = sum.low; sample <= sum.high; sample++)
    total += zeros[sample];
  for (int sample = sum.low; sample <= sum.high; sample++) {
    float weight = zeros[sample] / total;
    g_array_append_val (weights, weight);
    zeros[sample] = 0;
  }
  return entry;
}

/* A tile finds its samples from its two ends, so no entry between them may start outside those. */
static int
line_up (Entry *entries, const CudapipeAxis *axis)
{
  int count = 1;

  for (int n = 0; n < axis->length; n++) {
    int i = axis->mirrored ? n : axis->length - 1 - n, later = axis->mirrored ? i - 1 : i + 1;
    if (n && !axis->fields)
      entries[i].first = MIN (entries[i].first, entries[later].first);
    count = MAX (count, entries[i].high - entries[i].first + 1);
  }
  return count;
}

void
cudapipe_taps_init (CudapipeTaps *taps, const CudapipeAxis *axis)
{
  g_autofree Entry *entries = g_new (Entry, axis->length);
  g_autofree double *zeros = g_new0 (double, axis->frame_length);
  g_autoptr (GArray) weights = g_array_new (FALSE, FALSE, sizeof (float));
  Line lines[2] = { find_line (axis, 0), find_line (axis, 1) };

  for (int i = 0; i < axis->length; i++)
    entries[i] = weigh_entry (&lines[i % 2], i, zeros, weights);

  taps->length = axis->length;
  taps->count = line_up (entries, axis);
  taps->first = g_new (int, taps->length);
  taps->weights = g_new0 (float, (gsize) taps->length * taps->count);
  for (int i = 0; i < axis->length; i++) {
    const Entry *entry = &entries[i];
    int first = MAX (MIN (entry->first, entry->n_samples - taps->count), 0);

    taps->first[i] = first * lines[0].step + entry->first_row;
    for (int sample = entry->low; sample <= entry->high; sample++)
      taps->weights[(gsize) (sample - first) * taps->length + i] =
          g_array_index (weights, float, entry->start + sample - entry->low);
  }
}

void
cudapipe_taps_clear (CudapipeTaps *taps)
{
  g_clear_pointer (&taps->first, g_free);
  g_clear_pointer (&taps->weights, g_free);
}

gboolean
cudapipe_axis_keeps_chroma (const CudapipeAxis *axis, CudapipeChroma out_mode)
{
  /* A mirror keeps the groups only if the samples lie in the middle of them. */
  if (axis->mirrored && axis->mode != CUDAPIPE_CHROMA_CENTRED)
    return FALSE;
  for (int parity = 0; parity <= axis->fields; parity++) {
    Line line = find_line (axis, parity);
    double site = site_of (out_mode, axis->sub, parity);
    double place = line.crop_start + (axis->mirrored ? line.crop_length - 1 - site : site);
    if (fmod (place - line.site, 1 << axis->sub) != 0)
      return FALSE;
  }
  return axis->crop_length == axis->length;
}
