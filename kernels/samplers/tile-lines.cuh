/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The first half of the tiled sampler: filters the input along the output's x, from memory into a
 * tile. A thread takes one column, so its weights stay in registers for all the lines. */
#pragma once

#include <cudapipe/samplers/tile.cuh>

namespace cudapipe
{
constexpr int MOST_TAPS_AT_ONCE = 16;

// What a sample's colour is weighted by, given the code of its alpha.
struct AlphaWeight {
  bool is_used;
  float scale;

  __device__ __forceinline__ AlphaWeight (const Pass &pass)
      : is_used (geometry (pass).weighted), scale (0x1p23f * pass.decode.alpha_scale)
  {
  }

  __device__ __forceinline__ float operator() (float code) const
  {
    if (recipe.in.packing != CUDAPIPE_PACKING_FLOAT)
      code = code * 0x1p126f * scale;
    return is_used ? code + LEAST_WEIGHT : 1;
  }
};

// Adds TAPS taps, from `first_tap`, to one column of every `line_step`th line.
template <int TAPS, typename In, int KIND>
CUDAPIPE_INLINE void
filter_taps (const Pass &pass, const Tile &tile, int column, int first_tap, int line, int line_step)
{
  // The loads of this many lines are in flight together.
  constexpr int BATCH = IS_GENERIC ? 1 : IS_GENERAL || TAPS > 4 ? 2 : TAPS > 1 || KIND ? 4 : 8;
  const Band &band = KIND ? tile.chroma : tile.full;
  int x = __ldg (pass.x[KIND].first + band.left + column) + first_tap;
  int count = geometry (pass).taps_x[KIND] - first_tap;
  // The bottom field may be too short for all the taps. Those past its end weigh nothing.
  int last_row = keep (subsampled (pass.in_height, KIND ? In::format ().sub_y : 0) - 1);
  int place = line * band.pitch + column, stride = keep (line_step * band.pitch);
  Strip<TAPS, In, KIND, !IS_GENERAL && KNOWN_GEOMETRY.taps_x[KIND] % TAPS == 0> strip;
  AlphaWeight weight_of_alpha (pass);
  float4 weights[(TAPS + 3) / 4];

  strip.start (pass, x, count);
#pragma unroll
  for (int i = 0; i < (TAPS + 3) / 4; i++)
    weights[i] = 4 * i < count ? load_weights (pass.x[KIND], first_tap / 4 + i, band.left + column)
                               : make_float4 (0, 0, 0, 0);
#pragma unroll 1
  for (; line < band.height; line += BATCH * line_step, place += BATCH * stride) {
    float codes[BATCH][4][TAPS];

#pragma unroll
    for (int b = 0; b < BATCH; b++)
      strip.load (min (band.top + line + b * line_step, last_row), codes[b]);
#pragma unroll
    for (int b = 0; b < BATCH; b++) {
      bool is_wanted = b == 0 || line + b * line_step < band.height;

      for_each_of_kind<In, KIND> ([&] (auto c) ALWAYS_INLINE {
        float *to = tile.lines[c] + (place + b * stride);
        float sum = first_tap && is_wanted ? *to : 0;

#pragma unroll
        for (int i = 0; i < TAPS; i++) {
          float weight = channel (weights[i / 4], i % 4);
          if (recipe.may_weight && c < 3)
            weight *= weight_of_alpha (codes[b][3][i]);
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
  AlphaWeight weight_of_alpha (pass);
  // Where entries have one tap, they all give it the same weight.
  constexpr bool IS_LONE = !IS_GENERAL && KNOWN_GEOMETRY.taps_x[KIND] == 1;
  float lone_weight = IS_LONE ? __ldg (pass.x[KIND].weights) : 0;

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
        float weight = IS_LONE ? lone_weight : __ldg (weights + 4 * i + tap % 4), codes[4];

        for_each_of_kind<In, KIND> ([&] (auto c) ALWAYS_INLINE {
          codes[c] =
              load_sample<In> (c, input_row<In> (pass, c, rows[i] + tap), band.top + line, TINY);
        });
        for_each_of_kind<In, KIND> ([&] (auto c) ALWAYS_INLINE {
          float &sum = channel (sums[c], i);
          sum = add_tap (recipe.may_weight && c < 3 ? weight * weight_of_alpha (codes[3]) : weight,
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
  int2 along = make_int2 (band.first_sample, band.end_sample);
  int2 lines = make_int2 (band.top, band.top + band.height);
  int2 columns = geometry (pass).transposed ? lines : along;
  int2 rows = geometry (pass).transposed ? along : lines;

  rows.y = min (rows.y, subsampled (pass.in_height, KIND ? In::format ().sub_y : 0));
  for_each_of_kind<In, KIND> ([&] (auto c) ALWAYS_INLINE {
    FIXED int plane = In::format ().components[c].plane, step = In::format ().components[c].step;

    FIXED_IF (first_component (In::format (), plane) == c) {
#pragma unroll 1
      for (int at = (columns.x * step & -CACHE_LINE) + threadIdx.x % ACROSS * CACHE_LINE;
           at < columns.y * step; at += ACROSS * CACHE_LINE) {
        const char *from = pass.in[plane] + (unsigned) at;
        unsigned pitch = pass.in_pitch[plane];

#pragma unroll 1
        for (int y = rows.x + threadIdx.x / ACROSS; y < rows.y; y += CUDAPIPE_TILE_THREADS / ACROSS)
          prefetch (go_down (from, y, pitch));
      }
    }
  });
}

// All the threads of a tile call this together.
template <typename In = Input>
CUDAPIPE_INLINE void
fill_tile (const Pass &pass, const Tile &tile)
{
  if (!IS_GENERIC) {
    prefetch_rows<In, 0> (pass, tile);
    FIXED_IF (is_subsampled (In::format (), 1))
      prefetch_rows<In, 1> (pass, tile);
  }
  if (geometry (pass).transposed) {
    filter_turned<In, 0> (pass, tile);
    FIXED_IF (is_subsampled (In::format (), 1))
      filter_turned<In, 1> (pass, tile);
    return;
  }
  filter_rows<In, 0> (pass, tile);
  FIXED_IF (is_subsampled (In::format (), 1))
    filter_rows<In, 1> (pass, tile);
}
} // namespace cudapipe
