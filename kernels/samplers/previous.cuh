/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sampler for a pixel effect that declares //!previous, on a frame in the stream's format. The
 * effect reads the last frame through a window, and each thread copies its block for the next. */
#pragma once

#include <cudapipe/pass/store.cuh>
#include <cudapipe/samplers/window-memory.cuh>

namespace cudapipe
{
CUDAPIPE_INLINE void
keep_block (const Pass &pass, const Block &block)
{
  const CudapipeHistoryArg &history = pass.history;

  for_each_row<Input> (block, [&] (auto first, int row, unsigned y) ALWAYS_INLINE {
    constexpr int PLANE = recipe.in.components[first].plane;
    constexpr int BYTES = block_bytes (recipe.in, first, BLOCK_X);
    unsigned offset = (unsigned) block.x / BLOCK_X * BYTES;
    const char *from = input_row (pass, first, y) + offset;
    char *to = history.kept[PLANE] + (unsigned long long) y * (unsigned) history.kept_pitch[PLANE] +
        offset;

    if (block.is_inside (pass)) {
      store_run (to, FIX (BYTES), FIX (access_size (BYTES)), BYTES, Run<BYTES> (from).words);
    } else if (block.y_of (row << sub_y (recipe.in, first)) < pass.in_height) {
#pragma unroll 1
      for (int i = 0; i < min (BYTES, history.row_bytes[PLANE] - (int) offset); i++)
        to[i] = from[i];
    }
  });
}

template <typename Finish>
CUDAPIPE_INLINE void
sample_previous (const Pass &pass, const Finish &finish)
{
  Block block = block_of_thread (pass);
  Pass last = pass;

#pragma unroll
  for (int plane = 0; plane < 4; plane++) {
    last.in[plane] = pass.history.last[plane];
    last.in_pitch[plane] = pass.history.last_pitch[plane];
  }
  fill_window (last);
  if (block.is_outside (pass))
    return;
  read_direct (pass, block);
  keep_block (pass, block);
  finish (block);
}
} // namespace cudapipe

static __device__ __forceinline__ float4
cudapipe_native_at (const Image &, int x, int y)
{
  using namespace cudapipe;
  return read_window (x - (blockIdx.x * recipe.threads_x + threadIdx.x - 1) * BLOCK_X,
      y - (blockIdx.y * recipe.threads_y + threadIdx.y - 1) * BLOCK_Y);
}
