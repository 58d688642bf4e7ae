/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sampler for a picture that moves, by any crop, turn and ratio. The threads of a tile filter
 * the input along x into shared memory, and then each filters its block of pixels along y.
 *
 * Every kernel adds the same taps in the same order, and a weight of 0 changes nothing. So a
 * general kernel and a specialised one give the same bytes. */
#pragma once

#include <cudapipe/samplers/tile-lines.cuh>

namespace cudapipe
{
// `from` is aligned for the widest load that divides the count.
template <typename Count>
CUDAPIPE_INLINE void
load_floats (const float *from, Count count, float *values)
{
  FIXED int width = count % 4 ? 2 : 4;

  repeat (FIX (0), FIX (count / width), [&] (int i) ALWAYS_INLINE {
    FIXED_IF (width == 4) {
      float4 four = ((const float4 *) from)[i];
      values[4 * i] = four.x, values[4 * i + 1] = four.y;
      values[4 * i + 2] = four.z, values[4 * i + 3] = four.w;
    } else {
      float2 two = ((const float2 *) from)[i];
      values[2 * i] = two.x, values[2 * i + 1] = two.y;
    }
  });
}

// Adds the lines that are in shared memory to components FIRST to LAST of N_ROWS rows of the block,
// from `row`. Two rows share their taps' lines, so each is loaded once. With a SUB_X of 1, the
// values are chroma samples, which go to every other pixel.
template <int FIRST, int LAST, int N_ROWS, int SUB_X>
CUDAPIPE_INLINE void
add_lines (const Pass &pass, const Tile &tile, Block &block, int row, int entry)
{
  const Band &band = FIRST == 1 ? tile.chroma : tile.full;
  int kind = FIRST == 1 ? tile.chroma_kind : 0, count = geometry (pass).taps_y[kind];
  int line = __ldg (pass.y[kind].first + entry) - band.top, column = (block.x >> SUB_X) - band.left;
  int begin = 0, end = count, shift = pass.row_step - 1, stride = band.pitch << shift;

  if (geometry (pass).in_parts) {
    begin = max ((shift - line) >> shift, 0);
    end = min ((band.height + shift - line) >> shift, count);
  }
  int place = line * band.pitch + column + (begin & ~3) * stride;
#pragma unroll(IS_GENERAL ? 1 : 4)
  for (int group = begin / 4; 4 * group < end; group++) {
    float4 weights[N_ROWS];

#pragma unroll
    for (int j = 0; j < N_ROWS; j++)
      weights[j] = load_weights (pass.y[kind], group, entry + j * block.row_step);
#pragma unroll(IS_GENERIC ? 1 : 4)
    for (int tap = 0; tap < 4; tap++, place += stride) {
      if (4 * group + tap < begin || 4 * group + tap >= end)
        continue;
#pragma unroll(IS_GENERIC ? 1 : 2)
      for (int c = FIRST; c <= LAST; c++) {
        const float *from = tile.lines[c] + place;
        float values[MAX_WIDTH];
        auto add = [&] (int x, float value) ALWAYS_INLINE {
#pragma unroll
          for (int j = 0; j < N_ROWS; j++) {
            float &sum = channel (block.at (x, row + j), c);
            sum = add_tap (channel (weights[j], tap), value, sum);
          }
        };

        load_floats (from, FIX (recipe.block_width >> SUB_X), values);
        repeat (FIX (0), FIX (recipe.block_width >> SUB_X),
            [&] (int i) ALWAYS_INLINE { add (i << SUB_X, values[i]); });
        if (!SUB_X && band.margin)
          repeat (FIX (-recipe.margin_x), FIX (0), [&] (int i) ALWAYS_INLINE { add (i, from[i]); });
      }
    }
  }
}

template <int FIRST, int LAST>
CUDAPIPE_INLINE void
add_pixel_lines (const Pass &pass, const Tile &tile, Block &block)
{
  add_lines<FIRST, LAST, 2, 0> (pass, tile, block, 0, block.y);
  FIXED_IF (recipe.margin_y != 0) {
    if (geometry (pass).write_y == CUDAPIPE_CHROMA_COSITED)
      add_lines<FIRST, LAST, 1, 0> (pass, tile, block, -1, block.y_of (-1));
  }
}

CUDAPIPE_INLINE void
read_tile (const Pass &pass, const Tile &tile, Block &block)
{
  // Only then can the host fold the output's chroma filter into the weights.
  FIXED bool is_linear = !recipe.encode && recipe.out.sub_x == 1 && recipe.block_width == 4;

  add_pixel_lines<0, 0> (pass, tile, block);
  if (is_linear && tile.chroma.sub_y)
    add_lines<1, 2, 1, 1> (pass, tile, block, 0, block.number_y);
  else if (is_linear && tile.chroma.sub_x)
    add_lines<1, 2, 2, 1> (pass, tile, block, 0, block.y);
  else if (input_format (pass).components[1].depth)
    add_pixel_lines<1, 2> (pass, tile, block);
  if (input_format (pass).components[3].depth)
    add_pixel_lines<3, 3> (pass, tile, block);
}

CUDAPIPE_INLINE void
undo_weighting (const Pass &pass, Block &block)
{
  float scale = recipe.in.packing == CUDAPIPE_PACKING_FLOAT ? 1 : pass.decode.alpha_scale;

  block.for_each ([&] (float4 &color, int, int) ALWAYS_INLINE {
    // A filter's negative lobes can leave an alpha of 0 or less.
    float factor = 1 / fmaxf (fmaf (color.w, scale, LEAST_WEIGHT), LEAST_WEIGHT);
    color = make_float4 (color.x * factor, color.y * factor, color.z * factor, color.w);
  });
}

CUDAPIPE_INLINE bool
tile_is_all_border (const Pass &pass)
{
  int left = blockIdx.x * geometry (pass).tile_width, top = blockIdx.y * pass.tile_height;

  return geometry (pass).borders &&
      (left + geometry (pass).tile_width <= pass.left || top + pass.tile_height <= pass.top ||
          left - recipe.margin_x >= pass.left + pass.width ||
          top - recipe.margin_y >= pass.top + pass.height);
}

// A block that waits while a tile is filled. It does so in memory, since that needs the registers.
struct ParkedBlock {
  float4 pixels[MAX_MARGIN_Y + MAX_HEIGHT][MAX_MARGIN_X + MAX_WIDTH];

  // The compiler does not know that threadIdx.z is 0, and so cannot move the array to registers.
  __device__ __forceinline__ float4 &at (int column, int row)
  {
    return pixels[MAX_MARGIN_Y + row][MAX_MARGIN_X + column + (int) threadIdx.z];
  }

  __device__ __forceinline__ void save (Block &block)
  {
    block.for_each (
        [&] (float4 &color, int column, int row) ALWAYS_INLINE { at (column, row) = color; });
  }

  __device__ __forceinline__ void restore (Block &block)
  {
    block.for_each (
        [&] (float4 &color, int column, int row) ALWAYS_INLINE { color = at (column, row); });
  }
};

// fill (tile) does what fill_tile does.
template <typename Fill, typename Finish>
CUDAPIPE_INLINE void
sample_tiled (const Pass &pass, const Fill &fill, const Finish &finish)
{
  ParkedBlock carried;
  int across = geometry (pass).tile_width / recipe.block_width, down = pass.tile_height / 2;
  bool has_picture = !tile_is_all_border (pass);

#pragma unroll 1
  for (int part = 0, last_part = 0; part <= last_part; part++) {
    Tile tile (pass);

    // A tile that comes in parts has no more blocks than threads.
    last_part = has_picture ? tile.last_part (pass) : 0;
    tile.take_part (pass, part);
    if (part > 0)
      __syncthreads ();
    if (has_picture) {
      fill (tile);
      __syncthreads ();
    }
#pragma unroll 1
    for (int number = threadIdx.x; number < across * down; number += CUDAPIPE_TILE_THREADS) {
      int row = divide_by_width (number, across);
      Block block (pass, ((blockIdx.x - row) * across + number) * recipe.block_width,
          blockIdx.y * down + row);

      if (block.is_outside (pass))
        continue;
      if (part > 0)
        carried.restore (block);
      if (has_picture)
        read_tile (pass, tile, block);
      if (part < last_part) {
        carried.save (block);
        continue;
      }
      if (recipe.may_weight && geometry (pass).weighted)
        undo_weighting (pass, block);
      finish (block);
    }
  }
}

template <typename Finish>
CUDAPIPE_INLINE void
sample_tiled (const Pass &pass, const Finish &finish)
{
  sample_tiled (
      pass, [&] (const Tile &tile) ALWAYS_INLINE { fill_tile (pass, tile); }, finish);
}
} // namespace cudapipe
