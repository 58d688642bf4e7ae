/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One thread's block of output pixels, from the input's codes to the output's colours. */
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

struct Block {
  int x, y;
  int number_y; // counts blocks down the output; two fields take turns
  int row_step;
  float4 pixels[MAX_MARGIN_Y + MAX_HEIGHT][MAX_MARGIN_X + MAX_WIDTH];

  __device__ __forceinline__ Block (const Pass &pass, int left, int down)
      : x (left), number_y (down), row_step (geometry (pass).fields ? 2 : 1)
  {
    y = geometry (pass).fields ? (down & ~1) * recipe.block_height + (down & 1)
                               : down * recipe.block_height;
    for_each ([] (float4 &color, int, int) ALWAYS_INLINE { color = make_float4 (0, 0, 0, 0); });
  }

  __device__ __forceinline__ float4 &at (int column, int row)
  {
    return pixels[MAX_MARGIN_Y + row][MAX_MARGIN_X + column];
  }

  __device__ __forceinline__ int y_of (int row) const { return y + row * row_step; }

  __device__ __forceinline__ bool is_outside (const Pass &pass) const
  {
    return x >= pass.out_width || y >= pass.out_height;
  }

  __device__ __forceinline__ bool is_inside (const Pass &pass) const
  {
    return x + recipe.block_width <= pass.out_width &&
        y_of (recipe.block_height - 1) < pass.out_height;
  }

  // Calls visit (pixel, column, row) for each pixel that the output depends on. As a loop, its body
  // is optimised once before it is copied, which halves the time to compile.
  template <typename Visit> __device__ __forceinline__ void for_each (const Visit &visit)
  {
#pragma unroll(IS_GENERIC ? 1 : MAX_MARGIN_Y + MAX_HEIGHT)
    for (int row = -recipe.margin_y; row < recipe.block_height; row++) {
#pragma unroll(IS_GENERIC ? 1 : MAX_MARGIN_X + MAX_WIDTH)
      for (int column = -recipe.margin_x; column < recipe.block_width; column++)
        visit (at (column, row), column, row);
    }
  }
};

// For a launch that has one thread for each block.
CUDAPIPE_INLINE Block
block_of_thread (const Pass &pass)
{
  return Block (pass, (blockIdx.x * recipe.threads_x + threadIdx.x) * recipe.block_width,
      blockIdx.y * recipe.threads_y + threadIdx.y);
}

CUDAPIPE_INLINE void
decode_block (const Pass &pass, Block &block)
{
  block.for_each (
      [&] (float4 &color, int, int) ALWAYS_INLINE { color = decode (pass.decode, color); });
}

CUDAPIPE_INLINE float4
saturate (float4 color)
{
  return make_float4 (__saturatef (color.x), __saturatef (color.y), __saturatef (color.z), color.w);
}

CUDAPIPE_INLINE bool
is_in_picture (const Pass &pass, int x, int y)
{
  return (unsigned) (x - pass.left) < (unsigned) pass.width &&
      (unsigned) (y - pass.top) < (unsigned) pass.height;
}

CUDAPIPE_INLINE void
draw_borders (const Pass &pass, Block &block)
{
  if (!geometry (pass).borders)
    return;
  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    if (!is_in_picture (pass, block.x + column, block.y_of (row)))
      color = make_float4 (pass.border[0], pass.border[1], pass.border[2], pass.border[3]);
  });
}

// Calls visit (x, y) with the nearest place in the picture, relative to its corner, unless effects
// would then see that place twice.
template <typename Visit>
CUDAPIPE_INLINE void
visit_nearest_place (const Pass &pass, const Block &block, int column, int row, const Visit &visit)
{
  int left = geometry (pass).borders ? pass.left : 0, top = geometry (pass).borders ? pass.top : 0;
  int x = block.x + column, y = block.y_of (row);

  if (!recipe.exactly_once || is_in_picture (pass, x, y))
    visit (clamp (x - left, 0, pass.width - 1), clamp (y - top, 0, pass.height - 1));
}

// Takes each pixel through effects (color, x, y) and into the output's colour space.
template <typename Effects>
CUDAPIPE_INLINE void
finish_block (const Pass &pass, Block &block, const Effects &effects)
{
  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    visit_nearest_place (pass, block, column, row,
        [&] (int x, int y) ALWAYS_INLINE { color = effects (color, x, y); });
    FIXED_IF (recipe.light != CUDAPIPE_LIGHT_UNCHANGED)
      color = convert_light (pass.light, color);
    if (recipe.clamp)
      color = saturate (color);
    if (recipe.encode)
      color = apply (pass.encode, recipe.encode_terms, color);
    // As an argument and not a constant, an opaque alpha packs in one instruction with its
    // neighbour.
    if (recipe.out.word_size == 1)
      color.w *= pass.encode.alpha_scale;
  });
  draw_borders (pass, block);
}
} // namespace cudapipe
