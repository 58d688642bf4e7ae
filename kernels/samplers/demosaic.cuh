/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sampler for a Bayer mosaic. */
#pragma once

#include <cudapipe/pass/block.cuh>

namespace cudapipe
{

// Mirroring keeps the colour of a place. In a frame of 1 pixel that cannot be had.
CUDAPIPE_INLINE int
mirror (int at, int length)
{
  at = abs (at);
  at = at < length ? at : 2 * (length - 1) - at;
  return clamp (abs (at), 0, length - 1);
}

// Malvar, He and Cutler: bilinear interpolation, corrected by the gradient of the known colour.
template <typename Sample>
CUDAPIPE_INLINE float4
demosaic (bool red_column, bool red_row, const Sample &s)
{
  float centre = s (0, 0), diagonal = (s (-1, -1) + s (-1, 1)) + (s (1, -1) + s (1, 1));
  float near_x = s (-1, 0) + s (1, 0), near_y = s (0, -1) + s (0, 1);
  float far_x = s (-2, 0) + s (2, 0), far_y = s (0, -2) + s (0, 2);

  if (red_column == red_row) {
    float green = 0.5f * centre + 0.25f * (near_x + near_y) - 0.125f * (far_x + far_y);
    float opposite = 0.75f * centre + 0.25f * diagonal - 0.1875f * (far_x + far_y);
    return red_row ? make_float4 (centre, green, opposite, 0)
                   : make_float4 (opposite, green, centre, 0);
  }
  float shared = 0.625f * centre - 0.125f * diagonal;
  float beside = shared + 0.5f * near_x - 0.125f * far_x + 0.0625f * far_y;
  float above = shared + 0.5f * near_y - 0.125f * far_y + 0.0625f * far_x;
  return red_row ? make_float4 (beside, centre, above, 0) : make_float4 (above, centre, beside, 0);
}

// Blocks start at even coordinates, so each pixel's colour is known when this is compiled.
CUDAPIPE_INLINE void
read_mosaic (const Pass &pass, Block &block)
{
  constexpr int LEFT = MAX_MARGIN_X + 2, TOP = MAX_MARGIN_Y + 2;
  float codes[TOP + MAX_HEIGHT + 2][LEFT + MAX_WIDTH + 2];

  auto read_pairs = [&] (const auto &read_pair) ALWAYS_INLINE {
    repeat (FIX (-recipe.margin_y - 2), FIX (recipe.block_height + 2), [&] (int j) ALWAYS_INLINE {
      const char *row = input_row (pass, FIX (0), mirror (block.y + j, pass.in_height));
      repeat (FIX (recipe.margin_x ? -2 : -1), FIX (recipe.block_width / 2 + 1),
          [&] (int i)
              ALWAYS_INLINE { read_pair (row, block.x + 2 * i, &codes[TOP + j][LEFT + 2 * i]); });
    });
  };
#ifndef CUDAPIPE_GENERIC
  if (block.x >= LEFT && block.x + recipe.block_width + 2 <= pass.in_width)
    read_pairs ([] (const char *row, int x, float *pair)
                    ALWAYS_INLINE { load_whole_run<2> (FIX (0), row, x, pair); });
  else
#endif
    read_pairs ([&] (const char *row, int x, float *pair) ALWAYS_INLINE {
      pair[0] = load_sample (FIX (0), row, mirror (x, pass.in_width));
      pair[1] = load_sample (FIX (0), row, mirror (x + 1, pass.in_width));
    });

  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    color = demosaic ((column & 1) == recipe.in.red_x, (row & 1) == recipe.in.red_y,
        [&] (int i, int j) ALWAYS_INLINE { return codes[TOP + row + j][LEFT + column + i]; });
  });
}

template <typename Finish>
CUDAPIPE_INLINE void
sample_demosaic (const Pass &pass, const Finish &finish)
{
  Block block = block_of_thread (pass);

  if (block.is_outside (pass))
    return;
  read_mosaic (pass, block);
  finish (block);
}
} // namespace cudapipe
