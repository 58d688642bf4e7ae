/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads an upright layer that has few taps. Each thread fetches all the taps of its own block. That
 * filters some lines twice, but needs no barrier, and far less setting up than a tile does. */
#pragma once

#include <cudapipe/samplers/taps.cuh>

namespace cudapipe
{
// Adds to the block's columns from BEGIN to before END. Its two rows share their lines.
template <typename In, int KIND, int BEGIN, int END>
CUDAPIPE_INLINE void
gather_columns (const Pass &pass, Block &block)
{
  const CudapipeTaps across = pass.x[KIND], down = pass.y[KIND];
  int n_taps = geometry (pass).taps_x[KIND], n_lines = geometry (pass).taps_y[KIND];
  int first_line = __ldg (down.first + block.y);

#pragma unroll 1
  for (int tap = 0; tap < n_taps; tap += 4) {
    Strip<4, In, KIND, false> strips[END - BEGIN];
    float4 weights[END - BEGIN];

#pragma unroll
    for (int i = 0; i < END - BEGIN; i++) {
      strips[i].start (pass, __ldg (across.first + block.x + BEGIN + i) + tap, n_taps - tap);
      weights[i] = load_weights (across, tap / 4, block.x + BEGIN + i);
    }
#pragma unroll 1
    for (int line = 0; line < n_lines; line++) {
      const float *of_line = down.weights + ((line >> 2) * down.stride + block.y) * 4 + (line & 3);
      float shares[] = { __ldg (of_line), __ldg (of_line + 4) };

#pragma unroll
      for (int i = 0; i < END - BEGIN; i++) {
        float codes[4][4];

        strips[i].load (first_line + line, codes);
        for_each_of_kind<In, KIND> ([&] (auto c) ALWAYS_INLINE {
          float value = 0;

#pragma unroll
          for (int t = 0; t < 4; t++)
            value = fmaf (channel (weights[i], t), codes[c][t], value);
#pragma unroll
          for (int row = 0; row < 2; row++) {
            float &sum = channel (block.at (BEGIN + i, row), c);
            sum = fmaf (shares[row], value, sum);
          }
        });
      }
    }
  }
}

// The columns go in two turns, since the weights of all would not fit in registers.
template <typename In>
CUDAPIPE_INLINE void
gather (const Pass &pass, Block &block)
{
  constexpr int LEFT = -recipe.margin_x, MIDDLE = recipe.block_width / 2;

  repeat (FIX (0), FIX (1 + is_subsampled (In::format (), 1)), [&] (auto kind) ALWAYS_INLINE {
    gather_columns<In, decltype (kind){}, LEFT, MIDDLE> (pass, block);
    gather_columns<In, decltype (kind){}, MIDDLE, recipe.block_width> (pass, block);
  });
}
} // namespace cudapipe
