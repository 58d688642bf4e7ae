/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For a pass that starts with a filter kernel, which reads its input for itself. */
#include "render/samplers/sampler.h"

static gboolean
serves (const CudapipePass *pass, const CudapipePassJob *job)
{
  return job->has_filter;
}

static void
shape (CudapipePass *pass, const CudapipePassJob *job, gsize *tables_size)
{
  const CudapipeFormat *out = &job->out.format;

  cudapipe_shape_blocks (pass, cudapipe_format_group_width (out), 1 << out->sub_y);
}

const CudapipeSampler cudapipe_filter_sampler = { "filter", serves, shape };
