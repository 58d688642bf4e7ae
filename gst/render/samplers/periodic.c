/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For scaling by a simple ratio, in a kernel that is specialised to it. */
#include "render/samplers/sampler.h"

#include "render/axis.h"

#define BLOCK_WIDTH 4
/* Past these, a thread runs out of registers, or its code takes too long to compile. */
#define MAX_WEIGHTS 120
#define MAX_PRODUCTS 2600
#define MAX_LOADS 200
/* A large picture fills the GPU even with tall blocks, which repeat the least work. A small one
 * needs all the threads that it can get. */
#define MANY_PIXELS 1000000

static int
count_entries (const CudapipeAxis *axis, int margin)
{
  return axis->period.entries + margin;
}

/* For one line. A block that starts at an odd byte must load its samples one by one. */
static int
count_loads (const CudapipeAxis *x, int step)
{
  int advance = x->period.advance * step;

  return (advance + x->count * step) / MIN (advance & -advance, CUDAPIPE_WIDEST_ACCESS) + 1;
}

static gboolean
is_affordable (const CudapipeRecipe *recipe, const CudapipeWeightsArg *weights)
{
  int products = 0, loads[4] = { 0 };

  for (int c = 0; c < 4; c++) {
    int kind = cudapipe_count_kinds (recipe) == 2 && (c == 1 || c == 2);
    const CudapipeAxis *x = &weights->axes[0][kind], *y = &weights->axes[1][kind];
    int columns = count_entries (x, recipe->margin_x), rows = count_entries (y, recipe->margin_y);

    if (!recipe->in.components[c].depth)
      continue;
    if (columns * x->count + rows * y->count > MAX_WEIGHTS)
      return FALSE;
    int n_lines = (rows - 1) * y->period.advance / y->period.entries + y->count;

    products += columns * (x->count * n_lines + rows * y->count);
    /* The components of a plane share their loads. */
    loads[recipe->in.components[c].plane] =
        n_lines * count_loads (x, recipe->in.components[c].step);
  }
  return products <= MAX_PRODUCTS && loads[0] + loads[1] + loads[2] + loads[3] <= MAX_LOADS;
}

static gboolean
find_periods (const CudapipeRecipe *recipe, int block_height, CudapipeWeightsArg *weights)
{
  for (int kind = 0; kind < cudapipe_count_kinds (recipe); kind++) {
    if (!cudapipe_axis_find_period (&weights->axes[0][kind], BLOCK_WIDTH) ||
        !cudapipe_axis_find_period (&weights->axes[1][kind], block_height))
      return FALSE;
  }
  return is_affordable (recipe, weights);
}

/* Gives the block's height, or 0 if there is none that will do. */
static int
choose_block (const CudapipePass *pass, CudapipeWeightsArg *weights)
{
  gboolean is_large = (gint64) pass->argument.width * pass->argument.height >= MANY_PIXELS;
  const int heights[] = { is_large ? 4 : 2, is_large ? 2 : 4 };

  for (guint i = 0; i < G_N_ELEMENTS (heights); i++) {
    *weights = pass->weights;
    if (find_periods (&pass->argument.recipe, heights[i], weights))
      return heights[i];
  }
  return 0;
}

static gboolean
serves (const CudapipePass *pass, const CudapipePassJob *job)
{
  const CudapipeRecipe *recipe = &pass->argument.recipe;
  CudapipeWeightsArg weights;

  return pass->code == CUDAPIPE_CODE_RECIPE && !recipe->is_general &&
      !recipe->geometry.transposed && !recipe->may_weight &&
      recipe->in.packing < CUDAPIPE_PACKING_V210 && recipe->out.packing != CUDAPIPE_PACKING_V210 &&
      choose_block (pass, &weights) != 0;
}

static void
shape (CudapipePass *pass, const CudapipePassJob *job, gsize *tables_size)
{
  CudapipeRecipe *recipe = &pass->argument.recipe;
  CudapipeWeightsArg weights;
  int height = choose_block (pass, &weights);

  pass->weights = weights;
  for (int i = 0; i < 4; i++)
    recipe->geometry.periods[i / 2][i % 2] = weights.axes[i / 2][i % 2].period;
  cudapipe_shape_blocks (pass, BLOCK_WIDTH, height);
  cudapipe_place_tables (pass, pass->argument.out_width, pass->argument.out_height, tables_size);
}

const CudapipeSampler cudapipe_periodic_sampler = { "periodic", serves, shape };
