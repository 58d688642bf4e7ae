/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The fastest source for scaling, by a simple ratio such as 2:1, 3:1 or 3:2. Every block's taps
 * then lie at the same places in its own stretch of the input, so a thread filters in registers,
 * with all its loads in flight at once and no barrier.
 *
 * Here a table's `first` gives, for each block along the axis, where its weights start: pixel by
 * pixel, margin included. Taps beyond the frame weigh nothing. */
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

CUDAPIPE_INLINE constexpr int
divide_down (int value, int unit)
{
  return (value < 0 ? value - unit + 1 : value) / unit;
}

// A block's taps along one axis. Its pixels count from -MARGIN.
template <int LENGTH, int MARGIN, int ADVANCE, int LEAD, int N_TAPS> struct Window {
  static constexpr int N_PIXELS = MARGIN + LENGTH;
  static constexpr int BEGIN = (LENGTH - MARGIN) * ADVANCE / LENGTH - ADVANCE + LEAD;
  static constexpr int END = (LENGTH - 1) * ADVANCE / LENGTH + LEAD + N_TAPS;
  Run<(N_PIXELS * N_TAPS + 3) / 4 * 16> weights;

  __device__ __forceinline__ Window (const Taps &taps, unsigned block)
      : weights ((const char *) (taps.weights + (unsigned) __ldg (taps.first + block)))
  {
  }
  __device__ __forceinline__ int first_tap (int pixel) const
  {
    return (LENGTH + pixel) * ADVANCE / LENGTH - ADVANCE + LEAD;
  }
  __device__ __forceinline__ float weight (int pixel, int tap) const
  {
    return __uint_as_float (weights.words[(MARGIN + pixel) * N_TAPS + tap]);
  }
};

// The samples of a window along a row, by the widest loads that every block is aligned for.
template <int ADVANCE, int BEGIN, int END, int STEP> struct Stretch {
  static constexpr int RUN = run_length (ADVANCE, STEP), FIRST_RUN = divide_down (BEGIN, RUN);
  static constexpr int N_RUNS = divide_down (END - 1, RUN) + 1 - FIRST_RUN;
  float codes[N_RUNS * RUN];

  template <typename C>
  __device__ __forceinline__ Stretch (C c, const char *row, unsigned row_length, int block)
  {
#pragma unroll
    for (int i = 0; i < N_RUNS; i++) {
      int run = clamp (block * (ADVANCE / RUN) + FIRST_RUN + i, 0, row_length / RUN - 1);
      load_whole_run<RUN> (c, row, run * RUN, codes + i * RUN, TINY);
    }
  }
  __device__ __forceinline__ void add_to (float *sums, float weight) const
  {
#pragma unroll
    for (int i = 0; i < END - BEGIN; i++)
      sums[i] = fmaf (weight, codes[BEGIN - FIRST_RUN * RUN + i], sums[i]);
  }
};

// `across` and `down` count blocks from the picture's corner.
template <typename C>
CUDAPIPE_INLINE void
filter_component (const Pass &pass, Block &block, C c, int across, int down)
{
  constexpr int KIND = is_subsampled (recipe.in, C{});
  constexpr int ADVANCE_X = recipe.period_x[KIND].advance,
                ADVANCE_Y = recipe.period_y[KIND].advance;
  constexpr int TAPS_X = recipe.taps_x[KIND], TAPS_Y = recipe.taps_y[KIND];
  using X = Window<recipe.block_width, MARGIN_X, ADVANCE_X, recipe.period_x[KIND].lead, TAPS_X>;
  using Y = Window<recipe.block_height, MARGIN_Y, ADVANCE_Y, recipe.period_y[KIND].lead, TAPS_Y>;
  using Codes = Stretch<ADVANCE_X, X::BEGIN, X::END, recipe.in.components[C{}].step>;

  int width = pass.in_width >> sub_x (recipe.in, c),
      height = pass.in_height >> sub_y (recipe.in, c);
  X x (pass.x[KIND], across);
  Y y (pass.y[KIND], down);
  float sums[Y::N_PIXELS][X::END - X::BEGIN] = {};

  repeat (FIX (Y::BEGIN), FIX (Y::END), [&] (int j) ALWAYS_INLINE {
    Codes codes (
        c, input_row (pass, c, clamp (down * ADVANCE_Y + j, 0, height - 1)), width, across);

#pragma unroll
    for (int row = -MARGIN_Y; row < recipe.block_height; row++) {
      int tap = j - y.first_tap (row);
      if (tap >= 0 && tap < TAPS_Y)
        codes.add_to (sums[MARGIN_Y + row], y.weight (row, tap));
    }
  });

  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    const float *from = &sums[MARGIN_Y + row][x.first_tap (column) - X::BEGIN];

#pragma unroll
    for (int tap = 0; tap < TAPS_X; tap++)
      channel (color, c) = fmaf (x.weight (column, tap), from[tap], channel (color, c));
  });
}

CUDAPIPE_INLINE void
read_periodic (const Pass &pass, Block &block)
{
  unsigned x = recipe.borders ? block.x - pass.left : block.x;
  unsigned y = recipe.borders ? block.y - pass.top : block.y;

  // The block just past the picture may have its margin within it.
  if (recipe.borders && (x > (unsigned) pass.width || y > (unsigned) pass.height))
    return;
  for_each_component ([&] (auto c) ALWAYS_INLINE {
    filter_component (pass, block, c, x / recipe.block_width, y / recipe.block_height);
  });
}

} // namespace cudapipe
