/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/samplers/sampler.h"

#define V210_GROUP 6

/* The last serves whatever the others do not. */
static const CudapipeSampler *const samplers[] = {
  &cudapipe_previous_sampler,
  &cudapipe_window_sampler,
  &cudapipe_filter_sampler,
  &cudapipe_demosaic_sampler,
  &cudapipe_direct_sampler,
  &cudapipe_placed_sampler,
  &cudapipe_periodic_sampler,
  &cudapipe_tiled_sampler,
};

const CudapipeSampler *
cudapipe_sampler_for (const CudapipePass *pass, const CudapipePassJob *job)
{
  guint i = 0;

  while (i + 1 < G_N_ELEMENTS (samplers) && !samplers[i]->serves (pass, job))
    i++;
  return samplers[i];
}

int
cudapipe_format_group_width (const CudapipeFormat *format)
{
  return format->packing == CUDAPIPE_PACKING_V210 ? V210_GROUP : 1 << format->sub_x;
}

int
cudapipe_widest_block (const CudapipeRecipe *recipe, int in_group)
{
  int out_group = cudapipe_format_group_width (&recipe->out);
  int step = MAX (recipe->in.components[0].step, recipe->out.components[0].step), least = 8;

  while (least > 1 && least * step > CUDAPIPE_WIDEST_ACCESS)
    least /= 2;
  if (in_group == V210_GROUP || out_group == V210_GROUP)
    least = V210_GROUP;
  int width = least;
  while (width % in_group || width % out_group)
    width += least;
  return width;
}

int
cudapipe_count_kinds (const CudapipeRecipe *recipe)
{
  return recipe->in.sub_x || recipe->in.sub_y ? 2 : 1;
}

static void
place_table (CudapipeAxis *axis, int n_pixels, gsize *tables_size)
{
  gsize stride = CUDAPIPE_LEAD + GST_ROUND_UP_4 (GST_VIDEO_SUB_SCALE (axis->out_sub, n_pixels));
  gsize first = *tables_size, weights = first + stride * sizeof (int);

  axis->taps = (CudapipeTaps){ GSIZE_TO_POINTER (first + CUDAPIPE_LEAD * sizeof (int)),
    GSIZE_TO_POINTER (weights + CUDAPIPE_LEAD * 4 * sizeof (float)), stride };
  *tables_size = weights + stride * GST_ROUND_UP_4 (axis->count) * sizeof (float);
}

void
cudapipe_place_tables (CudapipePass *pass, int width, int height, gsize *tables_size)
{
  CudapipeRecipe *recipe = &pass->argument.recipe;
  gboolean is_float = recipe->in.packing == CUDAPIPE_PACKING_FLOAT;

  for (int kind = 0; kind < cudapipe_count_kinds (recipe); kind++) {
    CudapipeAxis *x = &pass->weights.axes[0][kind], *y = &pass->weights.axes[1][kind];

    recipe->geometry.taps_x[kind] = x->count;
    recipe->geometry.taps_y[kind] = y->count;
    /* Together they make up for tiny codes, which kernels/pass/format.cuh explains. */
    x->gain = is_float ? 1 : 0x1p126F;
    y->gain = is_float ? 1 : 0x1p23F;
    place_table (x, width, tables_size);
    place_table (y, height, tables_size);
    pass->n_entries = MAX (pass->n_entries, (guint) MAX (x->taps.stride, y->taps.stride));
  }
}

void
cudapipe_shape_threads (CudapipePass *pass, int width, int height, int threads_x, int threads_y)
{
  CudapipeRecipe *recipe = &pass->argument.recipe;
  /* Two fields take turns, so their blocks come in pairs. */
  int rows = GST_ROUND_UP_N (pass->argument.out_height, recipe->geometry.fields ? 2 * height : 1);

  recipe->block_width = width;
  recipe->block_height = height;
  pass->block[0] = recipe->threads_x = threads_x;
  pass->block[1] = recipe->threads_y = threads_y;
  pass->grid[0] = (pass->argument.out_width - 1) / (recipe->threads_x * width) + 1;
  pass->grid[1] = (rows - 1) / (recipe->threads_y * height) + 1;
}

void
cudapipe_shape_blocks (CudapipePass *pass, int width, int height)
{
  cudapipe_shape_threads (pass, width, height, 32, 4);
}

void
cudapipe_shape_groups (CudapipePass *pass, const CudapipePassJob *job, gsize *tables_size)
{
  const CudapipeFormat *out = &job->out.format;

  cudapipe_shape_blocks (pass, cudapipe_format_group_width (out), 1 << out->sub_y);
}
