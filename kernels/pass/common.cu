/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The common conversions at any geometry, in one module that is compiled when the project is built.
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
  made.threads_x = 32;
  made.threads_y = 4;
  made.is_general = true;
  return made;
}
} // namespace cudapipe

#define CUDAPIPE_RECIPE common_recipe ()

#include <cudapipe/pass/store.cuh>
#include <cudapipe/samplers/common-direct.cuh>
#include <cudapipe/samplers/tiled.cuh>

namespace cudapipe
{
constexpr int ALL_TERMS = 0777, LUMA_APART_TERMS = 0661;
constexpr int NV12 = 5, YUY2 = 8; // in the list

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

// The same arithmetic as decode_block, finish_block and subsample_chroma, so that the bytes are the
// same.
CUDAPIPE_INLINE void
convert_block (const Pass &pass, Block &block)
{
  bool has_alpha = pass.recipe.in.components[3].depth;

  if (geometry (pass).write_x == CUDAPIPE_CHROMA_READY) {
    block.for_each ([&] (float4 &color, int, int)
                        ALWAYS_INLINE { color = apply (pass.decode, LUMA_APART_TERMS, color); });
    return;
  }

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
  if (pass.recipe.out.sub_y)
    subsample_chroma<Common<NV12>> (pass, block);
  else if (pass.recipe.out.sub_x)
    subsample_chroma<Common<YUY2>> (pass, block);
}

CUDAPIPE_INLINE void
convert_and_store (const Pass &pass, Block &block)
{
  convert_block (pass, block);
  with_format<CUDAPIPE_FIRST_COMMON_OUTPUT, CUDAPIPE_N_COMMON_FORMATS> (pass.common_out,
      [&] (auto out) ALWAYS_INLINE { store_samples<decltype (out)> (pass, block); });
}

// rows/common-rows.cu has an entry point of its own.
#ifndef CUDAPIPE_COMMON_ROWS
extern "C" __global__ void __launch_bounds__ (128, 8)
    cudapipe_common_direct (CUDAPIPE_ARGUMENT Pass pass)
{
  Block block = block_of_thread (pass);

  if (block.is_outside (pass))
    return;
  with_format<0, CUDAPIPE_N_COMMON_INPUTS> (pass.common_in,
      [&] (auto in) ALWAYS_INLINE { read_common_direct<decltype (in)> (pass, block); });
  convert_and_store (pass, block);
}

extern "C" __global__ void
__launch_bounds__ (CUDAPIPE_TILE_THREADS, 4) cudapipe_common_tiled (CUDAPIPE_ARGUMENT Pass pass)
{
  auto fill = [&] (const Tile &tile) ALWAYS_INLINE {
    with_format<0, CUDAPIPE_N_COMMON_INPUTS> (
        pass.common_in, [&] (auto in) ALWAYS_INLINE { fill_tile<decltype (in)> (pass, tile); });
  };

  sample_tiled (pass, fill, [&] (Block &block) ALWAYS_INLINE { convert_and_store (pass, block); });
}
#endif
} // namespace cudapipe
