/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/samplers/sampler.h"

#define WIDEST_ACCESS 16
#define V210_GROUP 6

/* The last serves whatever the others do not. */
static const CudapipeSampler *const samplers[] = {
  &cudapipe_filter_sampler,
  &cudapipe_demosaic_sampler,
  &cudapipe_direct_sampler,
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

  while (least > 1 && least * step > WIDEST_ACCESS)
    least /= 2;
  if (in_group == V210_GROUP || out_group == V210_GROUP)
    least = V210_GROUP;
  int width = least;
  while (width % in_group || width % out_group)
    width += least;
  return width;
}

void
cudapipe_shape_blocks (CudapipePass *pass, int width, int height)
{
  CudapipeRecipe *recipe = &pass->argument.recipe;
  /* Two fields take turns, so their blocks come in pairs. */
  int rows = GST_ROUND_UP_N (pass->argument.out_height, recipe->geometry.fields ? 2 * height : 1);

  recipe->block_width = width;
  recipe->block_height = height;
  pass->block[0] = recipe->threads_x = 32;
  pass->block[1] = recipe->threads_y = 4;
  pass->grid[0] = (pass->argument.out_width - 1) / (recipe->threads_x * width) + 1;
  pass->grid[1] = (rows - 1) / (recipe->threads_y * height) + 1;
}
