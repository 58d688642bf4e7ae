/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sampler of a pass that starts with a filter kernel, which reads the input for itself. */
#pragma once

#include <cudapipe/kernel.cuh>
#include <cudapipe/pass/block.cuh>

#ifdef CUDAPIPE_NATIVE_IMAGE
#include <cudapipe/samplers/native.cuh>

// A thread makes several pixels from many reads each. A copy for each read would take seconds to
// compile.
static __device__ __noinline__ float4
cudapipe_call_read_clamped (int x, int y)
{
  return cudapipe::read_clamped (x, y);
}

static __device__ __forceinline__ float4
cudapipe_native_at (const Image &, int x, int y)
{
  using namespace cudapipe;
  return is_subsampled (recipe.in, 1) ? cudapipe_call_read_clamped (x, y) : read_clamped (x, y);
}
#endif

namespace cudapipe
{
CUDAPIPE_INLINE Image
input_image (const Pass &pass, const Position &, int, int)
{
  return { pass.in[0], pass.in_pitch[0], pass.in_width, pass.in_height,
    recipe.in.packing != CUDAPIPE_PACKING_FLOAT };
}

template <typename Filter>
CUDAPIPE_INLINE bool
filter_block (const Pass &, Block &block, const Filter &filter)
{
  block.for_each (filter);
  return true;
}

template <typename Finish>
CUDAPIPE_INLINE void
sample_filter (const Pass &pass, const Finish &finish)
{
  Block block = block_of_thread (pass);

#ifdef CUDAPIPE_NATIVE_IMAGE
  share_native_frame (pass);
#endif
  if (!block.is_outside (pass))
    finish (block);
}
} // namespace cudapipe
