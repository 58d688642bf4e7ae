/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plain source for a picture that moves: each pixel by itself, straight from memory. It serves
 * any ratio, and the generic kernel. Cropping, mirroring, scaling, fields and chroma siting are all
 * in the host's tables of taps; only a swap of the axes shows here. */
#pragma once

#include <cudapipe/pass/block.cuh>

namespace cudapipe
{

// Where an output pixel is in the tables of the input's x and y axes.
struct Entry {
  int u, v;
};

CUDAPIPE_INLINE Entry
find_entry (const Pass &pass, int x, int y)
{
  x = picture_x (pass, x), y = picture_y (pass, y);
  return recipe.transposed ? Entry{ y, x } : Entry{ x, y };
}

// Calls visit (tap, weight) for each tap of one entry, of which there are COUNT unless that is 0.
template <int COUNT, typename Visit>
CUDAPIPE_INLINE void
for_each_tap (const Taps &taps, int entry, const Visit &visit)
{
#pragma unroll(COUNT ? COUNT : 2)
  for (int tap = 0; tap < (COUNT ? COUNT : taps.count); tap++)
    visit (tap, __ldg (taps.weights + (tap * taps.length + entry)));
}

template <typename C>
CUDAPIPE_INLINE float
gather_component (const Pass &pass, C c, Entry entry)
{
  FIXED int kind = is_subsampled (recipe.in, c);
  int x = __ldg (pass.x[kind].first + entry.u), y = __ldg (pass.y[kind].first + entry.v);
  float sum = 0;

  for_each_tap<0> (pass.y[kind], entry.v, [&] (int j, float weight_y) ALWAYS_INLINE {
    // The bottom field may be too short for all the taps. Those past its end weigh nothing.
    const char *row = input_row (pass, c, weight_y != 0 ? y + j * pass.row_step : y);
    float across = 0;

    for_each_tap<0> (pass.x[kind], entry.u, [&] (int i, float weight_x) ALWAYS_INLINE {
      across = fmaf (weight_x, load_sample (c, row, x + i), across);
    });
    sum = fmaf (weight_y, across, sum);
  });
  return sum;
}

CUDAPIPE_INLINE void
read_gather (const Pass &pass, Block &block)
{
  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    Entry entry = find_entry (pass, block.x + column, block.y_of (row));
    for_each_component (
        [&] (auto c) ALWAYS_INLINE { channel (color, c) = gather_component (pass, c, entry); });
  });
}

} // namespace cudapipe
