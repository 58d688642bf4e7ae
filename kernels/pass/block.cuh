/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One thread's block of output pixels, from the source's codes to the output's colours. */
#pragma once

#include <cudapipe/pass/color.cuh>
#include <cudapipe/pass/format.cuh>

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
      color = apply (pass.encode, recipe.encode_terms, color);
    // As an argument and not a constant, an opaque alpha packs in one instruction with its
    // neighbour.
    if (recipe.out.word_size == 1)
      color.w *= pass.encode.alpha_scale;
    if (recipe.borders && !in_picture)
      color = make_float4 (pass.border[0], pass.border[1], pass.border[2], pass.border[3]);
  });
}

} // namespace cudapipe
