/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The common conversions at any geometry, in one kernel that is compiled when the project is built.
 * The input's format matters only until the tile is full, and the output's only in the store, so
 * the code grows with the sum of the two lists and not their product. */
#define CUDAPIPE_COMMON

#include <cudapipe/pass/basics.cuh>
#include <cudapipe/pass/common-formats.h>

namespace cudapipe
{
static __device__ constexpr Format common_formats[CUDAPIPE_N_COMMON_FORMATS] =
    CUDAPIPE_COMMON_FORMATS;

// It has room for all that any of the formats needs.
CUDAPIPE_INLINE constexpr CudapipeRecipe
common_recipe ()
{
  CudapipeRecipe made = {};

  made.out.sub_x = 1;
  made.block_width = 4;
  made.block_height = 2;
  made.margin_x = 1;
  made.is_general = true;
  return made;
}
} // namespace cudapipe

#define CUDAPIPE_RECIPE common_recipe ()

#include <cudapipe/pass/store.cuh>
#include <cudapipe/samplers/tiled.cuh>

namespace cudapipe
{
constexpr int ALL_TERMS = 0x1ff;

template <int NUMBER> struct Common {
  CUDAPIPE_INLINE constexpr const Format &format () { return common_formats[NUMBER]; }
};

// Calls visit (Common<number> {}).
template <int BEGIN, int END, typename Visit>
CUDAPIPE_INLINE void
with_format (int number, const Visit &visit)
{
  if constexpr (BEGIN + 1 == END)
    visit (Common<BEGIN>{});
  else if (number < (BEGIN + END) / 2)
    with_format<BEGIN, (BEGIN + END) / 2> (number, visit);
  else
    with_format<(BEGIN + END) / 2, END> (number, visit);
}

// The same arithmetic as decode_block and finish_block, so that the bytes are the same.
CUDAPIPE_INLINE void
convert_block (const Pass &pass, Block &block)
{
  bool has_alpha = pass.recipe.in.components[3].depth;

  block.for_each ([&] (float4 &color, int, int) ALWAYS_INLINE {
    color.w = (has_alpha ? color.w * pass.decode.alpha_scale : 1.0f) * pass.encode.alpha_scale;
    color = apply (pass.decode, ALL_TERMS, color);
  });
  if (pass.recipe.clamp) {
    block.for_each ([&] (float4 &color, int column, int) ALWAYS_INLINE {
      if (column >= 0)
        color = apply (pass.encode, ALL_TERMS, saturate (color));
    });
  }
  draw_borders (pass, block);
}

extern "C" __global__ void
__launch_bounds__ (CUDAPIPE_TILE_THREADS, 3) cudapipe_common (CUDAPIPE_ARGUMENT Pass pass)
{
  auto fill = [&] (const Tile &tile) ALWAYS_INLINE {
    with_format<0, CUDAPIPE_N_COMMON_INPUTS> (
        pass.common_in, [&] (auto in) ALWAYS_INLINE { fill_tile<decltype (in)> (pass, tile); });
  };

  sample_tiled (pass, fill, [&] (Block &block) ALWAYS_INLINE {
    convert_block (pass, block);
    with_format<CUDAPIPE_FIRST_COMMON_OUTPUT, CUDAPIPE_N_COMMON_FORMATS> (pass.common_out,
        [&] (auto out) ALWAYS_INLINE { store_block<decltype (out)> (pass, block); });
  });
}
} // namespace cudapipe
