/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The first half of the tiled sampler: filters the input along the output's x, from memory into a
 * tile. A thread takes one column, so its weights stay in registers for all the lines. */
#pragma once

#include <cudapipe/samplers/tile.cuh>

namespace cudapipe
{
constexpr int MOST_TAPS_AT_ONCE = 16;

// Calls visit (c) for the input's full-size components if KIND is 0, and else for the others.
template <typename In, int KIND, typename Visit>
CUDAPIPE_INLINE void
for_each_of_kind (const Visit &visit)
{
  for_each_component<In> ([&] (auto c) ALWAYS_INLINE {
    FIXED_IF (is_subsampled (In::format (), c) == KIND)
      visit (c);
  });
}

// The tiny codes of `count` samples from x, which is at most TAPS. The rest get any finite value.
template <int TAPS, typename In, typename C>
CUDAPIPE_INLINE void
load_window (C c, const char *row, int x, int count, float *codes)
{
#ifndef CUDAPIPE_GENERIC
  constexpr int STEP = In::format ().components[C{}].step, N_WORDS = (TAPS * STEP + 3) / 4;

  // The cache serves a word as fast as a byte, so narrow samples are cut out of aligned words.
  if constexpr (STEP == 3 || ((STEP == 1 || STEP == 2) && N_WORDS + 1 < TAPS)) {
    unsigned start = x * STEP, skipped = start & 3, words[N_WORDS + 1];
    const unsigned *from = (const unsigned *) (row + (start - skipped));

#pragma unroll
    for (int i = 0; i <= N_WORDS; i++)
      words[i] = i == 0 || 4 * i < skipped + count * STEP ? __ldg (from + i) : 0;
    repeat (FIX (0), FIX (TAPS), [&] (auto i) ALWAYS_INLINE {
      constexpr Place place = locate (In::format (), C{}, i);
      unsigned word =
          __funnelshift_r (words[place.offset / 4], words[place.offset / 4 + 1], 8 * skipped);

      codes[i] = extract<In> (C{}, word, place.offset % 4, place.shift, TINY);
    });
  } else
#endif
  {
    FIXED int step = In::format ().components[c].step;

    // From the first sample's address, the others are at constant distances. v210 has no step.
    row += (unsigned) x * step;
#pragma unroll
    for (int i = 0; i < TAPS; i++)
      codes[i] = i == 0 || i < count ? load_sample<In> (c, row, step ? i : x + i, TINY) : 0;
  }
}

// What a sample's colour is weighted by.
CUDAPIPE_INLINE float
weight_of_alpha (const Pass &pass, float code)
{
  if (recipe.in.packing != CUDAPIPE_PACKING_FLOAT)
    code = code * 0x1p126f * (0x1p23f * pass.decode.alpha_scale);
  return geometry (pass).weighted ? code + LEAST_WEIGHT : 1;
}

// Adds TAPS taps, from `first_tap`, to one column of every `line_step`th line.
template <int TAPS, typename In, int KIND>
CUDAPIPE_INLINE void
filter_taps (const Pass &pass, const Tile &tile, int column, int first_tap, int line, int line_step)
{
  // The loads of this many lines are in flight together.
  constexpr int BATCH = IS_GENERIC ? 1 : TAPS <= 4 && !IS_GENERAL ? 4 : 2;
  const Band &band = KIND ? tile.chroma : tile.full;
  int x = __ldg (pass.x[KIND].first + band.left + column) + first_tap;
  int count = geometry (pass).taps_x[KIND] - first_tap;
  // The bottom field may be too short for all the taps. Those past its end weigh nothing.
  int last_row = subsampled (pass.in_height, KIND ? In::format ().sub_y : 0) - 1;
  float4 weights[(TAPS + 3) / 4];

#pragma unroll
  for (int i = 0; i < (TAPS + 3) / 4; i++)
    weights[i] = 4 * i < count ? load_weights (pass.x[KIND], first_tap / 4 + i, band.left + column)
                               : make_float4 (0, 0, 0, 0);
#pragma unroll 1
  for (; line < band.height; line += BATCH * line_step) {
    float codes[BATCH][4][TAPS];

#pragma unroll
    for (int b = 0; b < BATCH; b++) {
      int y = min (band.top + line + b * line_step, last_row);
      for_each_of_kind<In, KIND> ([&] (auto c) ALWAYS_INLINE {
        load_window<TAPS, In> (c, input_row<In> (pass, c, y), x, count, codes[b][c]);
      });
    }
#pragma unroll
    for (int b = 0; b < BATCH; b++) {
      bool is_wanted = b == 0 || line + b * line_step < band.height;

      for_each_of_kind<In, KIND> ([&] (auto c) ALWAYS_INLINE {
        float *to = tile.lines[c] + (line + b * line_step) * band.pitch + column;
        float sum = first_tap && is_wanted ? *to : 0;

#pragma unroll
        for (int i = 0; i < TAPS; i++) {
          float weight = channel (weights[i / 4], i % 4);
          if (recipe.may_weight && c < 3)
            weight *= weight_of_alpha (pass, codes[b][3][i]);
          sum = add_tap (weight, codes[b][c][i], sum);
        }
        if (is_wanted)
          *to = sum;
      });
    }
  }
}

template <typename In, int KIND>
CUDAPIPE_INLINE void
filter_column (const Pass &pass, const Tile &tile, int column, int line, int line_step)
{
  constexpr int KNOWN = KNOWN_GEOMETRY.taps_x[KIND];
  constexpr int TAPS = IS_GENERAL ? 4 : KNOWN < MOST_TAPS_AT_ONCE ? KNOWN : MOST_TAPS_AT_ONCE;
  int count = geometry (pass).taps_x[KIND];

  if (IS_GENERAL && !IS_GENERIC && count == 1)
    return filter_taps<1, In, KIND> (pass, tile, column, 0, line, line_step);
#pragma unroll 1
  for (int tap = 0; tap < count; tap += TAPS)
    filter_taps<TAPS, In, KIND> (pass, tile, column, tap, line, line_step);
}

template <typename In, int KIND>
CUDAPIPE_INLINE void
filter_rows (const Pass &pass, const Tile &tile)
{
  const Band &band = KIND ? tile.chroma : tile.full;

  // The margin is a second job, in which threads go down the lines.
#pragma unroll 1
  for (int job = 0; job < (band.margin ? 2 : 1); job++) {
    int width = job ? band.margin : band.width;
    int thread = job ? CUDAPIPE_TILE_THREADS - 1 - threadIdx.x : threadIdx.x;
    int line = job ? thread >> (width - 1) : divide_by_width (thread, band.width);
    int line_step = job ? CUDAPIPE_TILE_THREADS >> (width - 1)
                        : divide_by_width (CUDAPIPE_TILE_THREADS, band.width);

    if (line < min (line_step, band.height))
      filter_column<In, KIND> (pass, tile, thread - (line + job) * width, line, line_step);
  }
}

// After a quarter turn, neighbouring threads take neighbouring lines, which lie side by side in
// memory. Each takes four columns, and so stores with no conflict of banks.
template <typename In, int KIND>
CUDAPIPE_INLINE void
filter_turned (const Pass &pass, const Tile &tile)
{
  const Band &band = KIND ? tile.chroma : tile.full;
  int before = band.margin ? CUDAPIPE_LEAD : 0, n_items = (before + band.width) / 4 * band.height;

#pragma unroll 1
  for (int item = threadIdx.x; item < n_items; item += CUDAPIPE_TILE_THREADS) {
    int across = divide_small (item, band.height), line = item - across * band.height;
    int column = 4 * across - before, entry = band.left + column;
    int4 first = __ldg ((const int4 *) (pass.x[KIND].first + entry));
    int rows[] = { first.x, first.y, first.z, first.w };
    float4 sums[4] = {};

#pragma unroll(IS_GENERAL ? 1 : 4)
    for (int tap = 0; tap < geometry (pass).taps_x[KIND]; tap++) {
      const float *weights = pass.x[KIND].weights + (tap / 4 * pass.x[KIND].stride + entry) * 4;

#pragma unroll
      for (int i = 0; i < 4; i++) {
        float weight = __ldg (weights + 4 * i + tap % 4), codes[4];

        for_each_of_kind<In, KIND> ([&] (auto c) ALWAYS_INLINE {
          codes[c] =
              load_sample<In> (c, input_row<In> (pass, c, rows[i] + tap), band.top + line, TINY);
        });
        for_each_of_kind<In, KIND> ([&] (auto c) ALWAYS_INLINE {
          float &sum = channel (sums[c], i);
          sum = add_tap (
              recipe.may_weight && c < 3 ? weight * weight_of_alpha (pass, codes[3]) : weight,
              codes[c], sum);
        });
      }
    }
    for_each_of_kind<In, KIND> ([&] (auto c) ALWAYS_INLINE {
      *(float4 *) (tile.lines[c] + line * band.pitch + column) = sums[c];
    });
  }
}

// The filter takes a few lines at a time, and would wait for memory each time.
template <typename In, int KIND>
CUDAPIPE_INLINE void
prefetch_rows (const Pass &pass, const Tile &tile)
{
  constexpr int ACROSS = 4, CACHE_LINE = 128;
  const Band &band = KIND ? tile.chroma : tile.full;
  const int *first = pass.x[KIND].first + band.left;
  int one = __ldg (first), other = __ldg (first + band.width - 1);
  int last_row = subsampled (pass.in_height, KIND ? In::format ().sub_y : 0) - 1;

  for_each_of_kind<In, KIND> ([&] (auto c) ALWAYS_INLINE {
    FIXED_IF (first_component (In::format (), In::format ().components[c].plane) == c) {
      int step = In::format ().components[c].step;
      int end = (max (one, other) + geometry (pass).taps_x[KIND]) * step;

#pragma unroll 1
      for (int line = threadIdx.x / ACROSS; line < band.height;
           line += CUDAPIPE_TILE_THREADS / ACROSS) {
        const char *row = input_row<In> (pass, c, min (band.top + line, last_row));
#pragma unroll 1
        for (int at = (min (one, other) * step & -CACHE_LINE) + threadIdx.x % ACROSS * CACHE_LINE;
             at < end; at += ACROSS * CACHE_LINE)
          prefetch (row + at);
      }
    }
  });
}

// All the threads of a tile call this together.
template <typename In = Input>
CUDAPIPE_INLINE void
fill_tile (const Pass &pass, const Tile &tile)
{
  if (geometry (pass).transposed) {
    filter_turned<In, 0> (pass, tile);
    FIXED_IF (is_subsampled (In::format (), 1))
      filter_turned<In, 1> (pass, tile);
    return;
  }
  if (!IS_GENERIC) {
    prefetch_rows<In, 0> (pass, tile);
    FIXED_IF (is_subsampled (In::format (), 1))
      prefetch_rows<In, 1> (pass, tile);
  }
  filter_rows<In, 0> (pass, tile);
  FIXED_IF (is_subsampled (In::format (), 1))
    filter_rows<In, 1> (pass, tile);
}
} // namespace cudapipe
