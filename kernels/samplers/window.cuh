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

template <typename Finish>
CUDAPIPE_INLINE void
sample_window (const Pass &pass, const Finish &finish)
{
  Block block = block_of_thread (pass);

  fill_window (pass);
  if (!block.is_outside (pass))
    finish (block);
}
} // namespace cudapipe

static __device__ __forceinline__ float4
cudapipe_native_at (const Image &image, int x, int y)
{
  return cudapipe::read_window (
      (unsigned) x - image.pitch, (unsigned) y - (image.native - cudapipe::TOP_BIAS));
}
