/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For a float image that an earlier pass has brought to its size. It serves every geometry, and
 * compiles in a fraction of the tiled sampler's time. */
#include "render/samplers/sampler.h"

static gboolean
serves (const CudapipePass *pass, const CudapipePassJob *job)
{
  return pass->code == CUDAPIPE_CODE_RECIPE && job->is_placed &&
      job->in.format.packing == CUDAPIPE_PACKING_FLOAT &&
      !cudapipe_placement_scales (&job->placement);
}

const CudapipeSampler cudapipe_placed_sampler = { "placed", serves, cudapipe_shape_groups };
