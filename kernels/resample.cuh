/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sources for a picture that moves. Cropping, mirroring, scaling, fields and chroma siting are all
 * in the host's tables of taps; only a swap of the axes shows here. */
#pragma once

#include "direct.cuh"

namespace cudapipe
{

// Where an output pixel is in the tables of the input's x and y axes.
struct Entry {
  int u, v;
};

CUDAPIPE_INLINE Entry
find_entry (const Recipe &recipe, const Pass &pass, int x, int y)
{
  x = picture_x (recipe, pass, x), y = picture_y (recipe, pass, y);
  return recipe.transposed ? Entry{ y, x } : Entry{ x, y };
}

// Calls visit (tap, weight) for each tap of one entry.
template <typename Visit>
CUDAPIPE_INLINE void
for_each_tap (const Taps &taps, int known_count, int entry, Visit visit)
{
  if (known_count) {
    CUDAPIPE_UNROLL
    for (int tap = 0; tap < known_count; tap++)
      visit (tap, __ldg (taps.weights + (tap * taps.length + entry)));
  } else {
    _Pragma ("unroll 4") for (int tap = 0; tap < taps.count; tap++)
        visit (tap, __ldg (taps.weights + (tap * taps.length + entry)));
  }
}

// Each pixel by itself, straight from memory. It serves any ratio and the generic kernel.
template <int WIDTH, int HEIGHT>
CUDAPIPE_INLINE void
read_gather (const Recipe &recipe, const Pass &pass, Block<WIDTH, HEIGHT> &block)
{
  const Format &format = recipe.in;

  block.for_each (recipe, [&] (float4 &color, int column, int row) {
    Entry entry = find_entry (recipe, pass, block.x + column, block.y_of (row));

    color = make_float4 (0, 0, 0, 0);
    CUDAPIPE_UNROLL
    for (int c = 0; c < 4; c++) {
      if (!format.components[c].depth)
        continue;
      int kind = is_subsampled (format, c);
      int x = __ldg (pass.x[kind].first + entry.u), y = __ldg (pass.y[kind].first + entry.v);
      float sum = 0;
      for_each_tap (pass.y[kind], 0, entry.v, [&] (int j, float weight_y) {
        // The bottom field may be too short for all the taps. Those past its end weigh nothing.
        int line_y = y + j * pass.row_step;
        const char *line = input_row (format, pass, c, weight_y != 0 ? line_y : y);
        float across = 0;
        for_each_tap (pass.x[kind], 0, entry.u, [&] (int i, float weight_x) {
          across = fmaf (weight_x, load_sample (format, c, line, x + i), across);
        });
        sum = fmaf (weight_y, across, sum);
      });
      set_channel (color, c, sum);
    }
    color = decode (recipe, pass.decode, color);
  });
}

#ifndef CUDAPIPE_GENERIC

// The rows that a block of threads needs, filtered vertically, in shared memory: for each
// component, a line for each v. A line is cut into chunks, each of which is one wide load for each
// tap.
template <int CHUNK> struct Tile {
  int first_v, n_lines;
  int left[2], pitch[2]; // in samples, for full-size and subsampled components
  float *lines[4];

  static __device__ __forceinline__ int chunk_size (const Format &format, int kind)
  {
    return kind ? CHUNK >> format.sub_x : CHUNK;
  }
};

template <int CHUNK>
CUDAPIPE_INLINE void
filter_chunk (const Recipe &recipe, const Pass &pass, const Tile<CHUNK> &tile, int kind, int line,
    int chunk, bool inside)
{
  const Format &format = recipe.in;
  int count = tile.chunk_size (format, kind), x = tile.left[kind] + chunk * count;
  int last_x = subsampled (pass.in_width, kind ? format.sub_x : 0) - 1;
  int y = __ldg (pass.y[kind].first + tile.first_v + line);
  float gain = format.packing == PACKING_FLOAT ? 1.0f : TINY_GAIN;
  float sums[4][CHUNK] = {};

  auto add_row = [&] (int tap, float weight) {
    CUDAPIPE_UNROLL
    for (int c = 0; c < 4; c++) {
      if (!format.components[c].depth || is_subsampled (format, c) != kind)
        continue;
      float codes[CHUNK];
      load_run<CHUNK> (format, c, input_row (format, pass, c, y + tap * pass.row_step), x, count,
          inside, last_x, codes, true);
      CUDAPIPE_UNROLL
      for (int i = 0; i < CHUNK; i++) {
        if (i < count)
          sums[c][i] = fmaf (weight * gain, codes[i], sums[c][i]);
      }
    }
  };
  if (inside) {
    for_each_tap (pass.y[kind], recipe.taps_y[kind], tile.first_v + line, add_row);
  } else {
    _Pragma ("unroll 1") for (int tap = 0; tap < pass.y[kind].count; tap++) add_row (
        tap, __ldg (pass.y[kind].weights + (tap * pass.y[kind].length + tile.first_v + line)));
  }

  CUDAPIPE_UNROLL
  for (int c = 0; c < 4; c++) {
    if (!format.components[c].depth || is_subsampled (format, c) != kind)
      continue;
    float *to = tile.lines[c] + line * tile.pitch[kind] + chunk * count;
    CUDAPIPE_UNROLL
    for (int i = 0; i < CHUNK; i++) {
      if (i < count && count % 4)
        to[i] = sums[c][i];
      else if (i < count && i % 4 == 0 && i + 3 < CHUNK)
        *(float4 *) (to + i) =
            make_float4 (sums[c][i], sums[c][i + 1], sums[c][i + 2], sums[c][i + 3]);
    }
  }
}

template <int CHUNK>
CUDAPIPE_INLINE void
filter_lines (const Recipe &recipe, const Pass &pass, const Tile<CHUNK> &tile, int kind)
{
  int count = tile.chunk_size (recipe.in, kind), n_chunks = pass.tile_chunks[kind];
  int width = subsampled (pass.in_width, kind ? recipe.in.sub_x : 0);
  int n_threads = recipe.threads_x * recipe.threads_y,
      thread = threadIdx.y * recipe.threads_x + threadIdx.x;

  // The two kinds start from opposite ends, so that their odd chunks fall to different warps.
  _Pragma ("unroll 1") for (int item = kind ? n_threads - 1 - thread : thread;
                            item < tile.n_lines * n_chunks; item += n_threads)
  {
    int line = __umulhi (2 * item, pass.tile_reciprocals[kind]), chunk = item - line * n_chunks;
    int x = tile.left[kind] + chunk * count;

    if (x + count <= width)
      filter_chunk (recipe, pass, tile, kind, line, chunk, true);
    else if (x < width)
      filter_chunk (recipe, pass, tile, kind, line, chunk, false);
  }
}

// All the threads of a block call this together. It gives false if the tile is all border.
template <int WIDTH, int HEIGHT, int CHUNK>
CUDAPIPE_INLINE bool
fill_tile (const Recipe &recipe, const Pass &pass, Tile<CHUNK> &tile, float *shared)
{
  const Format &format = recipe.in;
  int right = (blockIdx.x + 1) * recipe.threads_x * WIDTH,
      bottom = (blockIdx.y + 1) * recipe.threads_y * HEIGHT;
  int left = right - recipe.threads_x * WIDTH - margin (recipe.write_x, recipe.out.sub_x);
  int top = bottom - recipe.threads_y * HEIGHT - margin (recipe.write_y, recipe.out.sub_y);

  if (recipe.borders &&
      (right <= pass.left || bottom <= pass.top || left >= pass.left + pass.width ||
          top >= pass.top + pass.height))
    return false;

  Entry first = find_entry (recipe, pass, left, top),
        last = find_entry (recipe, pass, right - 1, bottom - 1);
  int n_kinds = is_subsampled (format, 1) ? 2 : 1;
  tile.first_v = first.v;
  tile.n_lines = last.v - first.v + 1;
  CUDAPIPE_UNROLL
  for (int kind = 0; kind < n_kinds; kind++) {
    unsigned count = tile.chunk_size (format, kind);
    tile.left[kind] =
        min (__ldg (pass.x[kind].first + first.u), __ldg (pass.x[kind].first + last.u)) / count *
        count;
    tile.pitch[kind] = pass.tile_pitches[kind];
  }
  CUDAPIPE_UNROLL
  for (int c = 0; c < 4; c++) {
    tile.lines[c] = shared;
    if (format.components[c].depth)
      shared +=
          (recipe.transposed ? right - left : bottom - top) * tile.pitch[is_subsampled (format, c)];
  }

  CUDAPIPE_UNROLL
  for (int kind = 0; kind < n_kinds; kind++)
    filter_lines (recipe, pass, tile, kind);
  __syncthreads ();
  return true;
}

// The pixels of one column ask for the same weights, which the compiler loads once.
template <int WIDTH, int HEIGHT, int CHUNK>
CUDAPIPE_INLINE void
read_tile (
    const Recipe &recipe, const Pass &pass, const Tile<CHUNK> &tile, Block<WIDTH, HEIGHT> &block)
{
  const Format &format = recipe.in;
  float gain = format.packing == PACKING_FLOAT ? 1.0f : MAGIC;

  block.for_each (recipe, [&] (float4 &color, int column, int row) {
    Entry entry = find_entry (recipe, pass, block.x + column, block.y_of (row));

    color = make_float4 (0, 0, 0, 0);
    CUDAPIPE_UNROLL
    for (int c = 0; c < 4; c++) {
      if (!format.components[c].depth)
        continue;
      int kind = is_subsampled (format, c);
      const float *from = tile.lines[c] + (entry.v - tile.first_v) * tile.pitch[kind] +
          (__ldg (pass.x[kind].first + entry.u) - tile.left[kind]);
      float sum = 0;
      for_each_tap (pass.x[kind], recipe.taps_x[kind], entry.u,
          [&] (int tap, float weight) { sum = fmaf (weight * gain, from[tap], sum); });
      set_channel (color, c, sum);
    }
    color = decode (recipe, pass.decode, color);
  });
}

#endif

} // namespace cudapipe
