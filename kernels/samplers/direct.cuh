/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sampler for a picture that stays where it is. Each thread reads its own block with wide
 * loads. */
#pragma once

#include <cudapipe/pass/block.cuh>
#include <cudapipe/samplers/between.cuh>

namespace cudapipe
{

constexpr int PREFETCH_ROWS = 384;

CUDAPIPE_INLINE constexpr int
last_sample (int mode, int sub, int pixel)
{
  return find_samples (mode, sub, pixel).first +
      (find_samples (mode, sub, pixel).share_of_second > 0);
}

// Interpolates between RAISED codes. A share of a quarter or a half keeps each step exact, and the
// first is common to the two rows on either side of a sample.
CUDAPIPE_INLINE float
interpolate_raised (const float &first, const float &second, float share_of_second)
{
  if (share_of_second == 0)
    return first - MAGIC;
  return share_of_second <= 0.5f
      ? fmaf (second, share_of_second, fmaf (first, 1 - share_of_second, -MAGIC))
      : fmaf (first, 1 - share_of_second, fmaf (second, share_of_second, -MAGIC));
}

template <bool INSIDE, int C>
CUDAPIPE_INLINE void
read_component (const Pass &pass, Block &block, Fixed<C> c)
{
  constexpr int ACROSS = sub_x (recipe.in, C), DOWN = sub_y (recipe.in, C),
                COUNT = recipe.block_width >> ACROSS;
  constexpr int LEFT = find_samples (recipe.geometry.read_x, ACROSS, -recipe.margin_x).first,
                RIGHT = last_sample (recipe.geometry.read_x, ACROSS, recipe.block_width - 1);
  constexpr int TOP = find_samples (recipe.geometry.read_y, DOWN, -recipe.margin_y).first,
                BOTTOM = last_sample (recipe.geometry.read_y, DOWN, recipe.block_height - 1);
  int x = block.x >> ACROSS, y = block.y >> DOWN;
  int last_x = subsampled (pass.in_width, ACROSS) - 1,
      last_y = subsampled (pass.in_height, DOWN) - 1;
  constexpr Form FORM = DOWN ? RAISED : EXACT;
  float codes[BOTTOM - TOP + 2][RIGHT - LEFT + 2];

  repeat (FIX (TOP), FIX (BOTTOM + 1), [&] (int j) ALWAYS_INLINE {
    const char *row = input_row (pass, c,
        j < 0        ? max (y + j, 0)
            : j == 0 ? y
                     : min (y + j, last_y));
    float *line = &codes[j - TOP][-LEFT];

    load_run<COUNT, INSIDE> (c, row, x, last_x, line, FORM);
    repeat (FIX (LEFT), FIX (0),
        [&] (int i) ALWAYS_INLINE { line[i] = load_sample (c, row, max (x + i, 0), FORM); });
    if constexpr (RIGHT == COUNT)
      line[COUNT] = load_sample (c, row, min (x + COUNT, last_x), FORM);
  });

  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    Between u = find_samples (recipe.geometry.read_x, ACROSS, column),
            v = find_samples (recipe.geometry.read_y, DOWN, row);
    const float *upper = &codes[v.first - TOP][u.first - LEFT],
                *lower = &codes[v.first - TOP + 1][u.first - LEFT];
    auto down = [&] (int i) ALWAYS_INLINE {
      return DOWN ? interpolate_raised (upper[i], lower[i], v.share_of_second) : upper[i];
    };

    channel (color, C) =
        u.share_of_second == 0 ? down (0) : interpolate (down (0), down (1), u.share_of_second);
  });
}

// Under a flood of writes, a read from memory is slow. Asking for the rows of a later wave of
// threads lets that wave find them in the cache.
CUDAPIPE_INLINE void
prefetch_ahead (const Pass &pass, const Block &block)
{
  int y = block.y + PREFETCH_ROWS;

  if (y + recipe.block_height > pass.in_height)
    return;
  for_each_component ([&] (auto c) ALWAYS_INLINE {
    constexpr int DOWN = sub_y (recipe.in, c);
    constexpr int BYTES = run_bytes (recipe.in, c, recipe.block_width >> sub_x (recipe.in, c));

    if constexpr (first_component (recipe.in, recipe.in.components[c].plane) == c) {
#pragma unroll
      for (int j = 0; j < recipe.block_height >> DOWN; j++)
        prefetch (
            input_row (pass, c, (y >> DOWN) + j) + (unsigned) block.x / recipe.block_width * BYTES);
    }
  });
}

CUDAPIPE_INLINE void
read_direct (const Pass &pass, Block &block)
{
  if (block.x + recipe.block_width <= pass.in_width)
    for_each_component ([&] (auto c) ALWAYS_INLINE { read_component<true> (pass, block, c); });
  else
    for_each_component ([&] (auto c) ALWAYS_INLINE { read_component<false> (pass, block, c); });
}

template <typename Finish>
CUDAPIPE_INLINE void
sample_direct (const Pass &pass, const Finish &finish)
{
  Block block = block_of_thread (pass);

  if (block.is_outside (pass))
    return;
  prefetch_ahead (pass, block);
  read_direct (pass, block);
  finish (block);
}
} // namespace cudapipe
