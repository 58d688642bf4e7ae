/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The fastest sampler for scaling, by a simple ratio such as 2:1, 3:1 or 3:2. Every block's taps
 * then lie at the same places in its own stretch of the input, so a thread filters in registers,
 * with all its loads in flight at once and no barrier. Taps beyond the frame weigh nothing.
 *
 * It adds the same taps in the same order as the tiled sampler, and so gives the same bytes. */
#pragma once

#include <cudapipe/pass/block.cuh>

namespace cudapipe
{
// The most samples in one load, such that every block starts with a whole one.
CUDAPIPE_INLINE constexpr int
run_length (int advance, int step)
{
  int length = advance & -advance;

  while (length > 1 && length * step > 16)
    length /= 2;
  return length;
}

// A block's taps along the output's x or y. Its entries are pixels, which count from -MARGIN, or
// with a SUB of 1 the output's chroma samples.
template <int AXIS, int KIND> struct Window {
  static constexpr CudapipePeriod PERIOD = recipe.geometry.periods[AXIS][KIND];
  static constexpr int SUB = (AXIS ? recipe.block_height : recipe.block_width) / PERIOD.entries / 2;
  static constexpr int MARGIN = AXIS ? recipe.margin_y : recipe.margin_x;
  static constexpr int N_TAPS = AXIS ? recipe.geometry.taps_y[KIND] : recipe.geometry.taps_x[KIND];
  static constexpr int LENGTH = PERIOD.entries, ADVANCE = PERIOD.advance, LEAD = PERIOD.lead;
  static constexpr int BEGIN = first_periodic_tap ({ LENGTH, ADVANCE, LEAD }, -MARGIN),
                       END = first_periodic_tap ({ LENGTH, ADVANCE, LEAD }, LENGTH - 1) + N_TAPS;

  float4 weights[MARGIN + LENGTH][(N_TAPS + 3) / 4];

  // Blocks away from the edges have the same weights. They all read the first one's, so that a warp
  // loads them once.
  __device__ __forceinline__ Window (const CudapipeTaps &taps, int start, int block, int n_samples)
  {
    constexpr int FIRST_INSIDE = BEGIN < 0 ? (ADVANCE - 1 - BEGIN) / ADVANCE : 0;
    int like = block * ADVANCE + END <= n_samples ? min (block, FIRST_INSIDE + 1) : block;
    const float4 *from = (const float4 *) taps.weights + ((start >> SUB) + like * LENGTH - MARGIN);

#pragma unroll
    for (int group = 0; group < (N_TAPS + 3) / 4; group++) {
#pragma unroll
      for (int i = 0; i < MARGIN + LENGTH; i++)
        weights[i][group] = __ldg (from + group * taps.stride + i);
    }
  }

  __device__ __forceinline__ int first_tap (int entry) const
  {
    return first_periodic_tap ({ LENGTH, ADVANCE, LEAD }, entry);
  }

  __device__ __forceinline__ float weight (int entry, int tap)
  {
    return channel (weights[MARGIN + entry][tap / 4], tap % 4);
  }
};

// The samples of a window along a row, by the widest loads that every block is aligned for.
template <typename X, int STEP> struct Stretch {
  static constexpr int RUN = run_length (X::ADVANCE, STEP), FIRST_RUN = divide_down (X::BEGIN, RUN);
  static constexpr int N_RUNS = divide_down (X::END - 1, RUN) + 1 - FIRST_RUN;

  float codes[N_RUNS * RUN];

  template <typename C>
  __device__ __forceinline__ Stretch (C c, const char *row, unsigned row_length, int block)
  {
#pragma unroll
    for (int i = 0; i < N_RUNS; i++) {
      int run = clamp (block * (X::ADVANCE / RUN) + FIRST_RUN + i, 0, row_length / RUN - 1);
      load_whole_run<RUN> (c, row, run * RUN, codes + i * RUN, TINY);
    }
  }

  __device__ __forceinline__ float filter (X &x, int entry) const
  {
    float sum = 0;

#pragma unroll
    for (int tap = 0; tap < X::N_TAPS; tap++)
      sum = fmaf (x.weight (entry, tap), codes[x.first_tap (entry) + tap - FIRST_RUN * RUN], sum);
    return sum;
  }
};

// `across` and `down` count blocks from the picture's corner.
template <typename C>
CUDAPIPE_INLINE void
filter_component (const Pass &pass, Block &block, C c, int across, int down)
{
  constexpr int KIND = is_subsampled (recipe.in, C{});
  using X = Window<0, KIND>;
  using Y = Window<1, KIND>;

  int width = pass.in_width >> sub_x (recipe.in, c),
      height = pass.in_height >> sub_y (recipe.in, c);
  X x (pass.x[KIND], recipe.geometry.borders ? pass.left : 0, across, width);
  Y y (pass.y[KIND], recipe.geometry.borders ? pass.top : 0, down, height);

  repeat (FIX (Y::BEGIN), FIX (Y::END), [&] (int j) ALWAYS_INLINE {
    Stretch<X, recipe.in.components[C{}].step> stretch (
        c, input_row (pass, c, clamp (down * Y::ADVANCE + j, 0, height - 1)), width, across);

#pragma unroll
    for (int column = -X::MARGIN; column < X::LENGTH; column++) {
      float value = stretch.filter (x, column);

#pragma unroll
      for (int row = -Y::MARGIN; row < Y::LENGTH; row++) {
        int tap = j - y.first_tap (row);
        float &sum = channel (block.at (column * (1 << X::SUB), row * (1 << Y::SUB)), c);

        if (tap >= 0 && tap < Y::N_TAPS)
          sum = fmaf (y.weight (row, tap), value, sum);
      }
    }
  });
}

template <typename Finish>
CUDAPIPE_INLINE void
sample_periodic (const Pass &pass, const Finish &finish)
{
  Block block = block_of_thread (pass);
  unsigned x = recipe.geometry.borders ? block.x - pass.left : block.x;
  unsigned y = recipe.geometry.borders ? block.y - pass.top : block.y;

  if (block.is_outside (pass))
    return;
  // The block just past the picture may have its margin within it.
  if (!recipe.geometry.borders || (x <= (unsigned) pass.width && y <= (unsigned) pass.height)) {
    for_each_component ([&] (auto c) ALWAYS_INLINE {
      filter_component (pass, block, c, x / recipe.block_width, y / recipe.block_height);
    });
  }
  finish (block);
}
} // namespace cudapipe
