/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sampler of a pass that starts with a filter kernel, which reads the input for itself. */
#pragma once

#include <cudapipe/kernel.cuh>
#include <cudapipe/pass/block.cuh>

#ifdef CUDAPIPE_NATIVE_IMAGE
static __device__ __forceinline__ float4
cudapipe_read_native (const char *row, int x)
{
  using namespace cudapipe;
  float4 color = make_float4 (0, 0, 0, 1);

  for_each_component ([&] (auto c) ALWAYS_INLINE {
    constexpr float scale = 1.0f / ((1 << recipe.in.components[c].depth) - 1);
    channel (color, c) = load_sample (c, row, x) * scale;
  });
  return color;
}
#endif

namespace cudapipe
{
CUDAPIPE_INLINE Image
input_image (const Pass &pass)
{
  return { pass.in[0], pass.in_pitch[0], pass.width, pass.height,
    recipe.in.packing != CUDAPIPE_PACKING_FLOAT };
}

template <typename Finish>
CUDAPIPE_INLINE void
sample_filter (const Pass &pass, const Finish &finish)
{
  Block block = block_of_thread (pass);

  if (!block.is_outside (pass))
    finish (block);
}
} // namespace cudapipe
