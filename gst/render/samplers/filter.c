/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For a pass that starts with a filter kernel, which reads its input for itself. */
#include "render/samplers/sampler.h"

static gboolean
serves (const CudapipePass *pass, const CudapipePassJob *job)
{
  return job->has_filter;
}

const CudapipeSampler cudapipe_filter_sampler = { "filter", serves, cudapipe_shape_groups };
