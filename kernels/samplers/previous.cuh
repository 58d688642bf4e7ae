/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sampler for a pixel effect that declares //!previous, on a frame in the stream's format. The
 * effect reads the last frame through a window, and each thread copies its block for the next. */
#pragma once

#include <cudapipe/pass/store.cuh>
#include <cudapipe/samplers/window.cuh>

#define CUDAPIPE_READS_PREVIOUS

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
  Block block = window_block (pass, threadIdx.x + 1, threadIdx.y + 1);
  Pass last = pass;

#pragma unroll
  for (int plane = 0; plane < 4; plane++) {
    last.in[plane] = pass.history.last[plane];
    last.in_pitch[plane] = pass.history.last_pitch[plane];
  }
  fill_window (last);
  if (block.x >= 0 && !block.is_outside (pass)) {
    read_direct (pass, block);
    if (owns_block (pass, block)) {
      prefetch_ahead (pass, block);
      keep_block (pass, block);
    }
  }
  finish (block);
}
} // namespace cudapipe
