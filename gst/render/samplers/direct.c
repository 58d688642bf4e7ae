/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For a picture that stays where it is, and so needs no taps. */
#include "render/samplers/sampler.h"

#define COMMON_WIDTH 4

static gboolean
serves (const CudapipePass *pass, const CudapipePassJob *job)
{
  gboolean by_field =
      (job->interlaced || job->field) && (job->in.format.sub_y || job->out.format.sub_y);

  if (by_field || !cudapipe_placement_is_identity (&job->placement, &job->in, &job->out))
    return FALSE;
  if (pass->code == CUDAPIPE_CODE_COMMON)
    return job->in.width % COMMON_WIDTH == 0 && job->in.height % 2 == 0 && !job->in.cosited_y;
  return pass->code == CUDAPIPE_CODE_RECIPE && !pass->argument.recipe.is_general;
}

static void
shape (CudapipePass *pass, const CudapipePassJob *job, gsize *tables_size)
{
  CudapipeRecipe *recipe = &pass->argument.recipe;

  recipe->geometry.read_x = pass->weights.axes[0][1].mode;
  recipe->geometry.read_y = pass->weights.axes[1][1].mode;
  cudapipe_shape_blocks (pass,
      pass->code == CUDAPIPE_CODE_COMMON
          ? COMMON_WIDTH
          : cudapipe_widest_block (recipe, cudapipe_format_group_width (&recipe->in)),
      2);
}

const CudapipeSampler cudapipe_direct_sampler = { "direct", serves, shape };
