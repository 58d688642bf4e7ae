/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One thread's block of output pixels, from the source's colours to the bytes in memory. */
#pragma once

#include "color.cuh"
#include "format.cuh"

namespace cudapipe
{

#ifdef CUDAPIPE_GENERIC
constexpr int MAX_WIDTH = 6, MAX_HEIGHT = 2;
#else
constexpr int MAX_WIDTH = recipe.block_width, MAX_HEIGHT = recipe.block_height;
#endif

// Co-sited chroma also depends on pixels before the block: half a group, so at most these.
constexpr int MAX_MARGIN_X = 2, MAX_MARGIN_Y = 1;

CUDAPIPE_INLINE constexpr int
margin (int mode, int sub)
{
  return mode == CHROMA_COSITED ? (1 << sub) / 2 : 0;
}

#define MARGIN_X (margin (recipe.write_x, recipe.out.sub_x))
#define MARGIN_Y (margin (recipe.write_y, recipe.out.sub_y))

struct Block {
  int x, y, chroma_y;
  float4 pixels[MAX_MARGIN_Y + MAX_HEIGHT][MAX_MARGIN_X + MAX_WIDTH];

  __device__ __forceinline__ Block ()
  {
    int number_y = blockIdx.y * recipe.threads_y + threadIdx.y;

    x = (blockIdx.x * recipe.threads_x + threadIdx.x) * recipe.block_width;
    y = recipe.fields ? number_y / 2 * 2 * recipe.block_height + number_y % 2
                      : number_y * recipe.block_height;
    chroma_y = number_y * (recipe.block_height >> recipe.out.sub_y);
  }

  __device__ __forceinline__ float4 &at (int column, int row)
  {
    return pixels[MAX_MARGIN_Y + row][MAX_MARGIN_X + column];
  }
  __device__ __forceinline__ int y_of (int row) const { return y + row * (recipe.fields ? 2 : 1); }

  __device__ __forceinline__ bool is_outside (const Pass &pass) const
  {
    return x >= pass.out_width || y >= pass.out_height;
  }

  // Calls visit (pixel, column, row) for each pixel that the output depends on.
  template <typename Visit> __device__ __forceinline__ void for_each (const Visit &visit)
  {
    repeat (FIX (-MARGIN_Y), FIX (recipe.block_height), [&] (int row) ALWAYS_INLINE {
      repeat (FIX (-MARGIN_X), FIX (recipe.block_width),
          [&] (int column) ALWAYS_INLINE { visit (at (column, row), column, row); });
    });
  }

  __device__ __forceinline__ void clear ()
  {
    for_each ([] (float4 &color, int, int) ALWAYS_INLINE { color = make_float4 (0, 0, 0, 0); });
  }
};

// The nearest place in the picture, relative to its corner.
CUDAPIPE_INLINE int
picture_x (const Pass &pass, int x)
{
  return clamp (recipe.borders ? x - pass.left : x, 0, pass.width - 1);
}

CUDAPIPE_INLINE int
picture_y (const Pass &pass, int y)
{
  return clamp (recipe.borders ? y - pass.top : y, 0, pass.height - 1);
}

CUDAPIPE_INLINE void
decode_block (const Pass &pass, Block &block)
{
  block.for_each (
      [&] (float4 &color, int, int) ALWAYS_INLINE { color = decode (pass.decode, color); });
}

// Takes each pixel through effects (color, x, y) and into the output's colour space.
template <typename Effects>
CUDAPIPE_INLINE void
finish_block (const Pass &pass, Block &block, const Effects &effects)
{
  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    int x = block.x + column, y = block.y_of (row);
    bool in_picture = (unsigned) (x - pass.left) < (unsigned) pass.width &&
        (unsigned) (y - pass.top) < (unsigned) pass.height;

    if (!recipe.exactly_once || in_picture)
      color = effects (color, picture_x (pass, x), picture_y (pass, y));
    FIXED_IF (recipe.light != LIGHT_UNCHANGED)
      color = convert_light (pass.light, color);
    if (recipe.clamp)
      color = make_float4 (
          __saturatef (color.x), __saturatef (color.y), __saturatef (color.z), color.w);
    if (recipe.encode)
      color = apply (pass.encode, recipe.out.model == MODEL_RGB, false, color);
    if (recipe.borders && !in_picture)
      color = make_float4 (pass.border[0], pass.border[1], pass.border[2], pass.border[3]);
  });
}

// Chroma is averaged over pixels that may lie beyond the frame, where the edge repeats.
CUDAPIPE_INLINE void
repeat_edges (const Pass &pass, Block &block)
{
  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    if (column < 0 && block.x == 0)
      color = block.at (0, row);
    else if (column > 0 && block.x + column >= pass.out_width)
      color = block.at (column - 1, row);
  });
  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    if (row < 0 && block.y == 0)
      color = block.at (column, 0);
    else if (row > 0 && block.y_of (row) >= pass.out_height)
      color = block.at (column, row - 1);
  });
}

// The share that a chroma sample takes of the pixel `place` after its group's first.
CUDAPIPE_INLINE float
chroma_share (int mode, int sub, int place, bool bottom_field)
{
  int reach = margin (mode, sub);

  if (mode == CHROMA_FIELD)
    return (place == 1) == bottom_field ? 0.75f : 0.25f;
  return (reach && (place == -reach || place == reach) ? 0.5f : 1.0f) / (1 << sub);
}

CUDAPIPE_INLINE float
average_chroma (Block &block, int c, int i, int j)
{
  FIXED int across = recipe.out.sub_x, down = recipe.out.sub_y;
  float sum = 0;

  repeat (FIX (-MARGIN_Y), FIX (MARGIN_Y ? MARGIN_Y + 1 : 1 << down), [&] (int row) ALWAYS_INLINE {
    repeat (FIX (-MARGIN_X), FIX (MARGIN_X ? MARGIN_X + 1 : 1 << across),
        [&] (int column) ALWAYS_INLINE {
          float share = chroma_share (recipe.write_y, down, row, block.y & 1) *
              chroma_share (recipe.write_x, across, column, false);
          sum =
              fmaf (share, channel (block.at ((i << across) + column, (j << down) + row), c), sum);
        });
  });
  return sum;
}

// The 8x8 Bayer matrix, from -1/2 to 1/2.
CUDAPIPE_INLINE float
dither (int x, int y)
{
  int mixed = x ^ y;
  int rank = (mixed & 1) << 5 | (y & 1) << 4 | (mixed & 2) << 2 | (y & 2) << 1 | (mixed & 4) >> 1 |
      (y & 4) >> 2;
  return (rank - 31.5f) * (1 / 64.0f);
}

template <typename C>
CUDAPIPE_INLINE void
pack_component (Block &block, C component, int row, int y, unsigned *words)
{
  FIXED int c = component, across = sub_x (recipe.out, c);

  repeat (FIX (0), FIX (recipe.block_width >> across), [&] (auto i) ALWAYS_INLINE {
    float value;
    FIXED_IF (is_subsampled (recipe.out, c))
      value = average_chroma (block, c, i, row);
    else
      value = channel (block.at (i, row), c);
    FIXED_IF (recipe.dither && c < 3) {
      FIXED float code = 1.0f / ((1ull << recipe.out.components[c].depth) - 1);
      value += dither ((block.x >> across) + i, y) * code;
    }
    insert (FIX (c), i, value, words);
  });
}

// The component that gives a plane its rows and their length, or -1 if there is no such plane.
CUDAPIPE_INLINE constexpr int
first_component (const Format &format, int plane)
{
  for (int c = 0; c < 4; c++) {
    if (format.components[c].depth && format.components[c].plane == plane)
      return c;
  }
  return -1;
}

// A block that is WHOLE lies within the frame, and is stored with the widest accesses.
template <bool WHOLE, typename C>
CUDAPIPE_INLINE void
store_row (const Pass &pass, Block &block, C first, int row)
{
  FIXED int plane = recipe.out.components[first].plane, down = sub_y (recipe.out, first);
  FIXED int bytes = run_bytes (recipe.out, first, recipe.block_width >> sub_x (recipe.out, first));
  int y = down ? block.chroma_y + row : block.y_of (row),
      offset = (unsigned) block.x / recipe.block_width * bytes;
  unsigned words[4 * MAX_WIDTH];

  if (!WHOLE && block.y_of (row << down) >= pass.out_height)
    return;
  // The last line of a bottom field may have no chroma row of its own.
  if (!WHOLE && recipe.fields && y >= subsampled (pass.out_height, down))
    return;
  // An x byte is written as 255. Samples of 8 bits replace their byte; others are added to zeros.
  repeat (FIX (0), FIX ((bytes + 3) / 4),
      [&] (int i) ALWAYS_INLINE { words[i] = recipe.out.word_size == 1 ? ~0u : 0; });
  repeat (FIX (0), FIX (4), [&] (auto c) ALWAYS_INLINE {
    FIXED_IF (recipe.out.components[c].depth && recipe.out.components[c].plane == plane)
      pack_component (block, c, row, y, words);
  });
  store_run (pass.out[plane] + (long long) y * pass.out_pitch[plane] + offset, FIX (bytes),
      FIX (WHOLE ? access_size (bytes) : recipe.out.word_size),
      WHOLE ? bytes : pass.out_row_bytes[plane] - offset, words);
}

template <bool WHOLE>
CUDAPIPE_INLINE void
store_planes (const Pass &pass, Block &block)
{
  repeat (FIX (0), FIX (4), [&] (auto plane) ALWAYS_INLINE {
    FIXED int first = first_component (recipe.out, plane);
    FIXED_IF (first >= 0) {
      repeat (FIX (0), FIX (recipe.block_height >> sub_y (recipe.out, first)),
          [&] (int row) ALWAYS_INLINE { store_row<WHOLE> (pass, block, FIX (first), row); });
    }
  });
}

CUDAPIPE_INLINE void
store_block (const Pass &pass, Block &block)
{
#ifndef CUDAPIPE_GENERIC
  // Elsewhere, a margin beyond the frame was read as its edge to begin with.
  constexpr bool margin_may_be_wrong = recipe.borders || recipe.source == SOURCE_DEMOSAIC ||
      (recipe.source == SOURCE_DIRECT && is_subsampled (recipe.in, 1));
  bool margin_is_wrong =
      margin_may_be_wrong && ((MARGIN_X && block.x == 0) || (MARGIN_Y && block.y == 0));

  if (pass.out_aligned && block.x + recipe.block_width <= pass.out_width &&
      block.y_of (recipe.block_height - 1) < pass.out_height && !margin_is_wrong)
    return store_planes<true> (pass, block);
#endif
  FIXED_IF (is_subsampled (recipe.out, 1))
    repeat_edges (pass, block);
  store_planes<false> (pass, block);
}

} // namespace cudapipe
