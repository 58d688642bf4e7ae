/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The fast source for a picture that moves. A block of threads filters the rows that it needs
 * vertically into shared memory, with wide loads, and then each pixel filters those horizontally.
 */
#pragma once

#include <cudapipe/samplers/gather.cuh>

namespace cudapipe
{

constexpr int N_KINDS = is_subsampled (recipe.in, 1) ? 2 : 1; // full-size and subsampled components
constexpr int TILE_WIDTH = recipe.threads_x * recipe.block_width,
              TILE_HEIGHT = recipe.threads_y * recipe.block_height;

// A line is cut into chunks, each of which is one wide load for each tap.
template <int KIND> constexpr int CHUNK = KIND ? recipe.chunk >> recipe.in.sub_x : recipe.chunk;

// For each component, a line for each v.
struct Tile {
  int first_v, n_lines;
  int left[2];
  float *lines[4];
};

template <int KIND, typename Visit>
CUDAPIPE_INLINE void
for_each_of_kind (const Visit &visit)
{
  for_each_component ([&] (auto c) ALWAYS_INLINE {
    if constexpr (is_subsampled (recipe.in, c) == KIND)
      visit (c);
  });
}

template <int KIND, bool INSIDE>
CUDAPIPE_INLINE void
filter_chunk (const Pass &pass, const Tile &tile, int line, int chunk, int last_x)
{
  constexpr int COUNT = CHUNK<KIND>;
  constexpr float GAIN = recipe.in.packing == PACKING_FLOAT ? 1.0f : TINY_GAIN;
  int x = tile.left[KIND] + chunk * COUNT, y = __ldg (pass.y[KIND].first + tile.first_v + line);
  float sums[4][COUNT] = {};

  for_each_tap<INSIDE ? recipe.taps_y[KIND] : 0> (
      pass.y[KIND], tile.first_v + line, [&] (int tap, float weight) ALWAYS_INLINE {
        for_each_of_kind<KIND> ([&] (auto c) ALWAYS_INLINE {
          float codes[COUNT];
          load_run<COUNT, INSIDE> (
              c, input_row (pass, c, y + tap * pass.row_step), x, last_x, codes, TINY);
#pragma unroll
          for (int i = 0; i < COUNT; i++)
            sums[c][i] = fmaf (weight * GAIN, codes[i], sums[c][i]);
        });
      });

  for_each_of_kind<KIND> ([&] (auto c) ALWAYS_INLINE {
    float *to = tile.lines[c] + line * pass.tile_pitches[KIND] + chunk * COUNT;
#pragma unroll
    for (int i = 0; i < COUNT; i += COUNT % 4 ? 1 : 4) {
      if constexpr (COUNT % 4 == 0)
        *(float4 *) (to + i) =
            make_float4 (sums[c][i], sums[c][i + 1], sums[c][i + 2], sums[c][i + 3]);
      else
        to[i] = sums[c][i];
    }
  });
}

template <int KIND>
CUDAPIPE_INLINE void
filter_lines (const Pass &pass, const Tile &tile)
{
  constexpr int N_THREADS = recipe.threads_x * recipe.threads_y;
  int n_chunks = pass.tile_chunks[KIND],
      width = subsampled (pass.in_width, KIND ? recipe.in.sub_x : 0);
  int thread = threadIdx.y * recipe.threads_x + threadIdx.x;

  // The two kinds start from opposite ends, so that their odd chunks fall to different warps.
#pragma unroll 1
  for (int item = KIND ? N_THREADS - 1 - thread : thread; item < tile.n_lines * n_chunks;
       item += N_THREADS) {
    int line = __umulhi (2 * item, pass.tile_reciprocals[KIND]), chunk = item - line * n_chunks;
    int x = tile.left[KIND] + chunk * CHUNK<KIND>;

    if (x + CHUNK<KIND> <= width)
      filter_chunk<KIND, true> (pass, tile, line, chunk, width - 1);
    else if (x < width)
      filter_chunk<KIND, false> (pass, tile, line, chunk, width - 1);
  }
}

// All the threads of a block call this together. It gives false if the tile is all border.
CUDAPIPE_INLINE bool
fill_tile (const Pass &pass, Tile &tile)
{
  extern __shared__ float4 shared_lines[];
  constexpr int MAX_LINES = recipe.transposed ? TILE_WIDTH + MARGIN_X : TILE_HEIGHT + MARGIN_Y;
  int right = (blockIdx.x + 1) * TILE_WIDTH, bottom = (blockIdx.y + 1) * TILE_HEIGHT;
  int left = right - TILE_WIDTH - MARGIN_X, top = bottom - TILE_HEIGHT - MARGIN_Y;

  if (recipe.borders &&
      (right <= pass.left || bottom <= pass.top || left >= pass.left + pass.width ||
          top >= pass.top + pass.height))
    return false;

  Entry first = find_entry (pass, left, top), last = find_entry (pass, right - 1, bottom - 1);
  float *unused = (float *) shared_lines;
  tile.first_v = first.v;
  tile.n_lines = last.v - first.v + 1;
  for_each_component ([&] (auto c) ALWAYS_INLINE {
    constexpr int kind = is_subsampled (recipe.in, c);
    tile.lines[c] = unused;
    unused += MAX_LINES * pass.tile_pitches[kind];
  });
  repeat (FIX (0), FIX (N_KINDS), [&] (auto kind) ALWAYS_INLINE {
    unsigned leftmost =
        min (__ldg (pass.x[kind].first + first.u), __ldg (pass.x[kind].first + last.u));
    tile.left[kind] = leftmost / CHUNK<kind> * CHUNK<kind>;
  });
  repeat (
      FIX (0), FIX (N_KINDS), [&] (auto kind) ALWAYS_INLINE { filter_lines<kind> (pass, tile); });
  __syncthreads ();
  return true;
}

// The pixels of one column ask for the same weights, which the compiler loads once.
CUDAPIPE_INLINE void
read_tile (const Pass &pass, const Tile &tile, Block &block)
{
  constexpr float GAIN = recipe.in.packing == PACKING_FLOAT ? 1.0f : MAGIC;

  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    Entry entry = find_entry (pass, block.x + column, block.y_of (row));

    for_each_component ([&] (auto c) ALWAYS_INLINE {
      constexpr int kind = is_subsampled (recipe.in, c);
      const float *from = tile.lines[c] + (entry.v - tile.first_v) * pass.tile_pitches[kind] +
          (__ldg (pass.x[kind].first + entry.u) - tile.left[kind]);
      float sum = 0;

      for_each_tap<recipe.taps_x[kind]> (pass.x[kind], entry.u,
          [&] (int tap, float weight)
              ALWAYS_INLINE { sum = fmaf (weight * GAIN, from[tap], sum); });
      channel (color, c) = sum;
    });
  });
}

} // namespace cudapipe
