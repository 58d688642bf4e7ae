/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/samplers/periodic.h"

#define BLOCK_WIDTH 4
#define MAX_BLOCK_HEIGHT 4

/* Past these, a thread runs out of registers, or its code takes too long to compile. */
#define MAX_SUMS 64
#define MAX_PRODUCTS 1500

/* Together they make up for tiny codes, as kernels/pass/format.cuh explains. */
#define VERTICAL_GAIN 0x1p126F
#define HORIZONTAL_GAIN 0x1p23F

/* One axis, for one kind of component. */
typedef struct {
  const CudapipeTaps *taps;
  int block, margin; /* in pixels */
  CudapipePeriod period;
  int n_taps;
} Pattern;

static int
first_tap (const Pattern *pattern, int pixel)
{
  CudapipePeriod period = pattern->period;
  return (pixel + pattern->block) * period.advance / pattern->block - period.advance + period.lead;
}

static float
weight_on (const CudapipeTaps *taps, int pixel, int sample)
{
  if (pixel < 0 || pixel >= taps->length)
    return 0;
  int tap = sample - taps->first[pixel];
  return tap >= 0 && tap < taps->count ? taps->weights[(gsize) tap * taps->length + pixel] : 0;
}

static gboolean
find_pattern (Pattern *pattern, const CudapipeAxis *axis, int border)
{
  const CudapipeTaps *taps = pattern->taps;
  int advance_times_length = axis->frame_length * pattern->block;
  int low = G_MAXINT, high = G_MININT;

  if (axis->mirrored || axis->fields || axis->crop_length != axis->frame_length ||
      border % pattern->block || axis->length % pattern->block ||
      advance_times_length % (axis->length << axis->sub))
    return FALSE;

  pattern->period = (CudapipePeriod){ advance_times_length / (axis->length << axis->sub), 0 };
  for (int pixel = 0; pixel < taps->length; pixel++) {
    for (int sample = taps->first[pixel]; sample < taps->first[pixel] + taps->count; sample++) {
      if (weight_on (taps, pixel, sample) != 0) {
        low = MIN (low, sample - first_tap (pattern, pixel));
        high = MAX (high, sample - first_tap (pattern, pixel));
      }
    }
  }
  pattern->period.lead = low;
  pattern->n_taps = high - low + 1;
  return TRUE;
}

static gboolean
is_affordable (const CudapipeFormat *format, const Pattern *x, const Pattern *y, int n_kinds)
{
  gint64 products = 0;

  for (int c = 0; c < 4; c++) {
    int kind = n_kinds == 2 && (c == 1 || c == 2);
    const Pattern *across = &x[kind], *down = &y[kind];
    gint64 rows = format->components[c].depth ? down->margin + down->block : 0;
    gint64 columns = first_tap (across, across->block - 1) + across->n_taps -
        first_tap (across, -across->margin);

    if (rows * columns > MAX_SUMS)
      return FALSE;
    products += rows * (columns * down->n_taps + (across->margin + across->block) * across->n_taps);
  }
  return products <= MAX_PRODUCTS;
}

/* Blocks away from the edges share one set of weights, so that a warp loads it once. */
static CudapipeTapsArg
add_weights (GByteArray *tables, const Pattern *pattern, float gain)
{
  int n_blocks = pattern->taps->length / pattern->block + 1;
  int n_weights = (pattern->margin + pattern->block) * pattern->n_taps;
  gsize size = GST_ROUND_UP_4 (n_weights) * sizeof (float);
  g_autofree int *starts = g_new (int, n_blocks);
  g_autofree float *weights = g_malloc0 (size);
  CudapipeTapsArg argument = { .weights = GST_ROUND_UP_16 (tables->len) };

  g_byte_array_append (tables, (guint8 *) weights, argument.weights - tables->len);
  for (int block = 0; block < n_blocks; block++) {
    for (int i = 0; i < n_weights; i++) {
      int pixel = block * pattern->block - pattern->margin + i / pattern->n_taps;
      weights[i] =
          gain * weight_on (pattern->taps, pixel, first_tap (pattern, pixel) + i % pattern->n_taps);
    }
    if (block == 0 || memcmp (tables->data + tables->len - size, (guint8 *) weights, size) != 0)
      g_byte_array_append (tables, (guint8 *) weights, size);
    starts[block] = (tables->len - size - argument.weights) / sizeof (float);
  }
  argument.first = tables->len;
  g_byte_array_append (tables, (guint8 *) starts, n_blocks * sizeof *starts);
  return argument;
}

static void
adopt (CudapipeStep *step, const Pattern *x, const Pattern *y, int n_kinds, GByteArray *tables)
{
  CudapipeRecipe *recipe = &step->recipe;

  recipe->source = CUDAPIPE_SOURCE_PERIODIC;
  recipe->block_width = x->block;
  recipe->block_height = y->block;
  for (int kind = 0; kind < n_kinds; kind++) {
    recipe->period_x[kind] = x[kind].period;
    recipe->period_y[kind] = y[kind].period;
    recipe->taps_x[kind] = x[kind].n_taps;
    recipe->taps_y[kind] = y[kind].n_taps;
    step->pass.x[kind] = add_weights (tables, &x[kind], HORIZONTAL_GAIN);
    step->pass.y[kind] = add_weights (tables, &y[kind], VERTICAL_GAIN);
  }
}

gboolean
cudapipe_plan_periodic (CudapipeStep *step, const CudapipeAxis *x_axes, const CudapipeAxis *y_axes,
    const CudapipeTaps *x, const CudapipeTaps *y, int n_kinds, GByteArray *tables)
{
  const CudapipeRecipe *recipe = &step->recipe;
  int margin_x = cudapipe_chroma_margin (recipe->write_x, recipe->out.sub_x);
  int margin_y = cudapipe_chroma_margin (recipe->write_y, recipe->out.sub_y);

  if (step->generic || recipe->transposed || recipe->in.packing >= CUDAPIPE_PACKING_V210 ||
      recipe->out.packing == CUDAPIPE_PACKING_V210)
    return FALSE;

  for (int height = 2; height <= MAX_BLOCK_HEIGHT; height *= 2) {
    Pattern across[2] = { { &x[0], BLOCK_WIDTH, margin_x }, { &x[1], BLOCK_WIDTH, margin_x } };
    Pattern down[2] = { { &y[0], height, margin_y }, { &y[1], height, margin_y } };
    gboolean repeats = TRUE;

    for (int kind = 0; kind < n_kinds; kind++) {
      repeats = repeats && find_pattern (&across[kind], &x_axes[kind], step->pass.left) &&
          find_pattern (&down[kind], &y_axes[kind], step->pass.top);
    }
    if (repeats && is_affordable (&recipe->in, across, down, n_kinds)) {
      adopt (step, across, down, n_kinds, tables);
      return TRUE;
    }
  }
  return FALSE;
}
