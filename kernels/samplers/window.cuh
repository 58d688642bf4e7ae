/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sampler for a filter on a frame in the stream's format, which reads it through a window. */
#pragma once

#include <cudapipe/samplers/window-memory.cuh>

namespace cudapipe
{
// Keeps an Image's `native` from being 0 while it holds a row's number.
constexpr int TOP_BIAS = 1 << 20;

// The image holds the corner of the thread's part of the window, worked out from the very position
// that the filter is given. For a read at a fixed distance from that, the compiler then knows the
// place, drops the test of its bounds, and shares the load between pixels. The corner is wrong only
// for pixels beyond the frame, which are never stored.
CUDAPIPE_INLINE Image
input_image (const Pass &pass, const Position &at, int column, int row)
{
  int left = at.x - column - BLOCK_X, top = at.y - row - BLOCK_Y;

  __builtin_assume (top + TOP_BIAS != 0);
  return { pass.in[0], left, pass.in_width, pass.in_height, top + TOP_BIAS };
}

// Gives whether the thread has a block to store.
template <typename Filter>
CUDAPIPE_INLINE bool
filter_block (const Pass &pass, Block &block, const Filter &filter)
{
  if (!LENDERS && block.is_outside (pass))
    return false;
  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    if (column >= 0)
      filter (color, column, row);
  });
  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
#pragma unroll
    for (int c = 0; c < 4 && column < 0; c++)
      channel (color, c) = __shfl_up_sync (~0u, channel (block.at (BLOCK_X + column, row), c), 1);
  });
  return owns_block (pass, block);
}

template <typename Finish>
CUDAPIPE_INLINE void
sample_window (const Pass &pass, const Finish &finish)
{
  Block block = window_block (pass, threadIdx.x + 1, threadIdx.y + 1);

  fill_window (pass);
  finish (block);
}
} // namespace cudapipe

static __device__ __forceinline__ float4
cudapipe_native_at (const Image &image, int x, int y)
{
  return cudapipe::read_window (
      (unsigned) x - image.pitch, (unsigned) y - (image.native - cudapipe::TOP_BIAS));
}
