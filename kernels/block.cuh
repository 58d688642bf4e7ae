/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One thread's block of output pixels, from the source's colours to the bytes in memory. */
#pragma once

#include "color.cuh"
#include "format.cuh"

namespace cudapipe
{

// Co-sited chroma also depends on pixels before the block: half a group, so at most these.
constexpr int MARGIN_X = 2, MARGIN_Y = 1;

CUDAPIPE_INLINE int
margin (int mode, int sub)
{
  return mode == CHROMA_COSITED ? (1 << sub) / 2 : 0;
}

template <int WIDTH, int HEIGHT> struct Block {
  int x, y, row_step;
  int chroma_y;
  float4 pixels[MARGIN_Y + HEIGHT][MARGIN_X + WIDTH];

  __device__ __forceinline__ Block (const Recipe &recipe)
  {
    int number_y = blockIdx.y * recipe.threads_y + threadIdx.y;

    x = (blockIdx.x * recipe.threads_x + threadIdx.x) * WIDTH;
    y = recipe.fields ? number_y / 2 * 2 * HEIGHT + number_y % 2 : number_y * HEIGHT;
    row_step = recipe.fields ? 2 : 1;
    chroma_y = number_y * (HEIGHT >> recipe.out.sub_y);
  }

  __device__ __forceinline__ float4 &at (int column, int row)
  {
    return pixels[MARGIN_Y + row][MARGIN_X + column];
  }
  __device__ __forceinline__ int y_of (int row) const { return y + row * row_step; }

  __device__ __forceinline__ bool is_outside (const Pass &pass) const
  {
    return x >= pass.out_width || y >= pass.out_height;
  }

  // Calls visit (pixel, column, row) for each pixel that the output depends on.
  template <typename Visit>
  __device__ __forceinline__ void for_each (const Recipe &recipe, Visit visit)
  {
    CUDAPIPE_UNROLL
    for (int row = -MARGIN_Y; row < HEIGHT; row++) {
      CUDAPIPE_UNROLL
      for (int column = -MARGIN_X; column < WIDTH; column++) {
        if (row >= -margin (recipe.write_y, recipe.out.sub_y) &&
            column >= -margin (recipe.write_x, recipe.out.sub_x))
          visit (at (column, row), column, row);
      }
    }
  }
};

CUDAPIPE_INLINE bool
is_in_picture (const Pass &pass, int x, int y)
{
  return (unsigned) (x - pass.left) < (unsigned) pass.width &&
      (unsigned) (y - pass.top) < (unsigned) pass.height;
}

// The nearest place in the picture, relative to its corner.
CUDAPIPE_INLINE int
picture_x (const Recipe &recipe, const Pass &pass, int x)
{
  return clamp (recipe.borders ? x - pass.left : x, 0, pass.width - 1);
}

CUDAPIPE_INLINE int
picture_y (const Recipe &recipe, const Pass &pass, int y)
{
  return clamp (recipe.borders ? y - pass.top : y, 0, pass.height - 1);
}

// Takes each pixel through effects (color, x, y) and into the output's colour space.
template <int WIDTH, int HEIGHT, typename Effects>
CUDAPIPE_INLINE void
finish_block (const Recipe &recipe, const Pass &pass, Block<WIDTH, HEIGHT> &block, Effects effects)
{
  block.for_each (recipe, [&] (float4 &color, int column, int row) {
    int x = block.x + column, y = block.y_of (row);
    bool in_picture = is_in_picture (pass, x, y);

    if (!recipe.exactly_once || in_picture)
      color = effects (color, picture_x (recipe, pass, x), picture_y (recipe, pass, y));
    if (recipe.light)
      color = convert_light (recipe, pass.light, color);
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
template <int WIDTH, int HEIGHT>
CUDAPIPE_INLINE void
repeat_edges (const Recipe &recipe, const Pass &pass, Block<WIDTH, HEIGHT> &block)
{
  block.for_each (recipe, [&] (float4 &color, int column, int row) {
    if (column < 0 && block.x == 0)
      color = block.at (0, row);
    else if (column > 0 && block.x + column >= pass.out_width)
      color = block.at (column - 1, row);
  });
  block.for_each (recipe, [&] (float4 &color, int column, int row) {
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

CUDAPIPE_INLINE bool
is_in_window (int mode, int sub, int place)
{
  int reach = margin (mode, sub);
  return reach ? place >= -reach && place <= reach : place >= 0 && place < 1 << sub;
}

template <int WIDTH, int HEIGHT>
CUDAPIPE_INLINE float
average_chroma (const Recipe &recipe, Block<WIDTH, HEIGHT> &block, int c, int i, int j)
{
  const Format &format = recipe.out;
  float sum = 0;

  CUDAPIPE_UNROLL
  for (int down = -MARGIN_Y; down < 2; down++) {
    CUDAPIPE_UNROLL
    for (int across = -MARGIN_X; across < 4; across++) {
      if (!is_in_window (recipe.write_y, format.sub_y, down) ||
          !is_in_window (recipe.write_x, format.sub_x, across))
        continue;
      float share = chroma_share (recipe.write_y, format.sub_y, down, block.y & 1) *
          chroma_share (recipe.write_x, format.sub_x, across, false);
      sum = fmaf (share,
          channel (block.at ((i << format.sub_x) + across, (j << format.sub_y) + down), c), sum);
    }
  }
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

// The component that gives a plane's row its height and its length.
CUDAPIPE_INLINE int
first_component (const Format &format, int plane)
{
  int first = -1;

  CUDAPIPE_UNROLL
  for (int c = 3; c >= 0; c--) {
    if (format.components[c].depth && format.components[c].plane == plane)
      first = c;
  }
  return first;
}

template <int WIDTH, int HEIGHT>
CUDAPIPE_INLINE void
pack_row (const Recipe &recipe, Block<WIDTH, HEIGHT> &block, int plane, int row, int y,
    unsigned (&words)[4 * WIDTH])
{
  const Format &format = recipe.out;

  // An x byte is written as 255. Samples of 8 bits replace their byte; others are added to zeros.
  CUDAPIPE_UNROLL
  for (int i = 0; i < 4 * WIDTH; i++)
    words[i] = format.word_size == 1 ? ~0u : 0;

  CUDAPIPE_UNROLL
  for (int c = 0; c < 4; c++) {
    const Component &component = format.components[c];
    CUDAPIPE_UNROLL
    for (int i = 0; i < WIDTH; i++) {
      if (!component.depth || component.plane != plane || i >= WIDTH >> sub_x (format, c))
        break;
      float value = is_subsampled (format, c) ? average_chroma (recipe, block, c, i, row)
                                              : channel (block.at (i, row), c);
      if (recipe.dither && c < 3)
        value +=
            dither ((block.x >> sub_x (format, c)) + i, y) * (1.0f / ((1u << component.depth) - 1));
      insert (format, c, i, value, words);
    }
  }
}

// A block that is `whole` lies within the frame, and is stored with the widest accesses.
template <int WIDTH, int HEIGHT>
CUDAPIPE_INLINE void
store_block (const Recipe &recipe, const Pass &pass, Block<WIDTH, HEIGHT> &block, bool whole)
{
  const Format &format = recipe.out;

  if (!whole && (format.sub_x || format.sub_y))
    repeat_edges (recipe, pass, block);

  CUDAPIPE_UNROLL
  for (int plane = 0; plane < 4; plane++) {
    int c = first_component (format, plane);
    CUDAPIPE_UNROLL
    for (int row = 0; row < HEIGHT; row++) {
      if (c < 0 || row >= HEIGHT >> sub_y (format, c) ||
          (!whole && block.y_of (row << sub_y (format, c)) >= pass.out_height))
        break;
      int y = sub_y (format, c) ? block.chroma_y + row : block.y_of (row);
      // The last line of a bottom field may have no chroma row of its own.
      if (!whole && recipe.fields && y >= subsampled (pass.out_height, sub_y (format, c)))
        break;
      int offset = run_bytes (format, c, block.x >> sub_x (format, c));
      unsigned words[4 * WIDTH];

      pack_row (recipe, block, plane, row, y, words);
      store_words (pass.out[plane] + (long long) y * pass.out_pitch[plane] + offset,
          run_bytes (format, c, WIDTH >> sub_x (format, c)), pass.out_row_bytes[plane] - offset,
          format.word_size, whole, words);
    }
  }
}

template <int WIDTH, int HEIGHT>
CUDAPIPE_INLINE void
store_block (const Recipe &recipe, const Pass &pass, Block<WIDTH, HEIGHT> &block)
{
#ifndef CUDAPIPE_GENERIC
  // Elsewhere, a margin beyond the frame was read as its edge to begin with.
  bool margin_is_wrong = (recipe.borders || recipe.source == SOURCE_DEMOSAIC ||
                             (recipe.source == SOURCE_DIRECT && is_subsampled (recipe.in, 1))) &&
      ((recipe.write_x == CHROMA_COSITED && block.x == 0) ||
          (recipe.write_y == CHROMA_COSITED && block.y == 0));
  if (pass.out_aligned && block.x + WIDTH <= pass.out_width &&
      block.y_of (HEIGHT - 1) < pass.out_height && !margin_is_wrong)
    return store_block (recipe, pass, block, true);
#endif
  store_block (recipe, pass, block, false);
}

} // namespace cudapipe
