/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For effects that read a frame in the stream's format through a window in shared memory, and leave
 * each pixel in its place. A filter reads the input so, and //!previous the last frame. */
#include "render/samplers/sampler.h"

/* The window takes 5.6 KB of shared memory for each pixel of a block's width. */
#define MIN_BLOCK_WIDTH 4
#define MAX_BLOCK_WIDTH 6
#define THREADS_X 16
#define THREADS_Y 8

static int
find_block_width (const CudapipeRecipe *recipe)
{
  int width = MIN_BLOCK_WIDTH;

  while (width % cudapipe_format_group_width (&recipe->in) ||
      width % cudapipe_format_group_width (&recipe->out))
    width++;
  return width;
}

static gboolean
serves (const CudapipePass *pass, const CudapipePassJob *job)
{
  const CudapipeRecipe *recipe = &pass->argument.recipe;

  return job->wants_window && !recipe->is_general && !recipe->geometry.fields &&
      recipe->in.packing != CUDAPIPE_PACKING_FLOAT &&
      find_block_width (recipe) <= MAX_BLOCK_WIDTH &&
      cudapipe_placement_is_identity (&job->placement, &job->in, &job->out);
}

static void
shape (CudapipePass *pass, const CudapipePassJob *job, gsize *tables_size)
{
  int width = find_block_width (&pass->argument.recipe);

  cudapipe_shape_threads (pass, width, 2, THREADS_X, THREADS_Y);
  /* The first thread of each row only makes the margin of the second. */
  if (pass->argument.recipe.margin_x)
    pass->grid[0] = (pass->argument.out_width - 1) / ((THREADS_X - 1) * width) + 1;
}

/* The planner asks for it only where it can serve. */
static gboolean
serves_previous (const CudapipePass *pass, const CudapipePassJob *job)
{
  return pass->kept != 0;
}

const CudapipeSampler cudapipe_window_sampler = { "window", serves, shape };
const CudapipeSampler cudapipe_previous_sampler = { "previous", serves_previous, shape };
