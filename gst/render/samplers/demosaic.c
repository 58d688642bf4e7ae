/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For a Bayer mosaic. It reads the whole frame in place, so the planner moves nothing in its pass.
 */
#include "render/samplers/sampler.h"

static gboolean
serves (const CudapipePass *pass, const CudapipePassJob *job)
{
  return job->in.format.model == CUDAPIPE_MODEL_BAYER;
}

static void
shape (CudapipePass *pass, const CudapipePassJob *job, gsize *tables_size)
{
  const CudapipeRecipe *recipe = &pass->argument.recipe;
  int width = cudapipe_widest_block (recipe, 2);

  /* The generic kernel has room for no more. */
  cudapipe_shape_blocks (pass, pass->code == CUDAPIPE_CODE_GENERIC && width > 6 ? 4 : width, 2);
}

const CudapipeSampler cudapipe_demosaic_sampler = { "demosaic", serves, shape };
