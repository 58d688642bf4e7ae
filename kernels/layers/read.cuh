/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads one layer's part of a tile, through the engine's samplers. The host defines:
 *
 *   CUDAPIPE_LAYER_FORMATS  the initialisers of the formats that layers may have
 *   CUDAPIPE_LAYER_LIGHT    1 if any layer's light may need converting, and else 0 */
#pragma once

#include <cudapipe/samplers/common-direct.cuh>
#include <cudapipe/samplers/tiled.cuh>

#include <cudapipe/layers/abi.h>

namespace cudapipe
{
using Layer = CudapipeLayerArg;

static __device__ constexpr Format layer_formats[] = { CUDAPIPE_LAYER_FORMATS };
constexpr int N_LAYER_FORMATS = sizeof layer_formats / sizeof (Format);
constexpr int TILE_WIDTH = CUDAPIPE_LAYER_TILE_BLOCKS * recipe.block_width;
constexpr int TILE_HEIGHT = CUDAPIPE_LAYER_TILE_BLOCKS * recipe.block_height;
constexpr int EVERY_TERM = 0777;
// The host sets a layer's is_direct only if this holds.
constexpr bool CAN_READ_DIRECTLY =
    recipe.block_width == 4 && recipe.margin_x <= 1 && recipe.margin_y == 0;

CUDAPIPE_INLINE constexpr bool
any_format_has_alpha ()
{
  for (int i = 0; i < N_LAYER_FORMATS; i++) {
    if (layer_formats[i].components[3].depth)
      return true;
  }
  return false;
}

template <int NUMBER> struct LayerFormat {
  CUDAPIPE_INLINE constexpr const Format &format () { return layer_formats[NUMBER]; }
};

template <typename Visit>
CUDAPIPE_INLINE void
with_format_of (const Layer &layer, const Visit &visit)
{
  repeat (FIX (0), FIX (N_LAYER_FORMATS), [&] (auto number) ALWAYS_INLINE {
    if (N_LAYER_FORMATS == 1 || layer.format == number)
      visit (LayerFormat<decltype (number){}>{});
  });
}

// Whether the layer has any pixel that this tile's output depends on.
CUDAPIPE_INLINE bool
touches_tile (const Pass &canvas, const Layer &layer)
{
  int left = blockIdx.x * TILE_WIDTH, top = blockIdx.y * TILE_HEIGHT;
  int above = recipe.margin_y * canvas.row_step;

  return layer.left < left + TILE_WIDTH && layer.right > max (left - recipe.margin_x, 0) &&
      layer.top < top + TILE_HEIGHT && layer.bottom > max (top - above, 0);
}

// Whether it has all the pixels of the tile, and those this far before it.
CUDAPIPE_INLINE bool
covers_tile (const Pass &canvas, const Layer &layer, int before, int above)
{
  int left = blockIdx.x * TILE_WIDTH, top = blockIdx.y * TILE_HEIGHT;

  return layer.left <= max (left - before, 0) && layer.top <= max (top - above, 0) &&
      layer.right >= min (left + TILE_WIDTH, canvas.out_width) &&
      layer.bottom >= min (top + TILE_HEIGHT, canvas.out_height);
}

// Out of line, so that a thread's pixels share its code.
static __device__ __noinline__ float4
convert_light_of (const Pass &pass, float4 color)
{
  return convert_light (pass.recipe, pass.light, color);
}

// From codes to R'G'B'A in the canvas's space, not premultiplied.
CUDAPIPE_INLINE void
decode_layer (const Pass &pass, Block &block)
{
  const CudapipeAffineArg decoder = pass.decode;
  constexpr bool MAY_HAVE_ALPHA = any_format_has_alpha ();
  bool has_alpha = MAY_HAVE_ALPHA && pass.recipe.in.components[3].depth;

  block.for_each ([&] (float4 &color, int, int) ALWAYS_INLINE {
    color = apply (decoder, EVERY_TERM, color);
    color.w = has_alpha ? __saturatef (color.w * decoder.alpha_scale) : 1.0f;
  });
  if (CUDAPIPE_LAYER_LIGHT && pass.recipe.light != CUDAPIPE_LIGHT_UNCHANGED)
    block.for_each (
        [&] (float4 &color, int, int) ALWAYS_INLINE { color = convert_light_of (pass, color); });
}

CUDAPIPE_INLINE Block
block_of_tile (const Pass &canvas)
{
  return Block (canvas,
      blockIdx.x * TILE_WIDTH + threadIdx.x % CUDAPIPE_LAYER_TILE_BLOCKS * recipe.block_width,
      blockIdx.y * CUDAPIPE_LAYER_TILE_BLOCKS + threadIdx.x / CUDAPIPE_LAYER_TILE_BLOCKS);
}

// All the threads of a tile call this together. Each whose block is on the canvas is called back
// with the layer's codes for it.
template <typename Finish>
CUDAPIPE_INLINE void
sample_layer (const Pass &canvas, const Layer &layer, const Finish &finish)
{
  const Pass &pass = layer.pass;

  if (CAN_READ_DIRECTLY && layer.is_direct && covers_tile (canvas, layer, 0, 0)) {
    Block block = block_of_tile (canvas);

    if (block.is_outside (canvas))
      return;
    block.x -= pass.left, block.y -= pass.top;
    with_format_of (layer, [&] (auto in) ALWAYS_INLINE {
      constexpr Format format = decltype (in)::format ();

      if constexpr (CAN_READ_DIRECTLY && format.packing != CUDAPIPE_PACKING_V210 &&
          format.sub_x <= 1)
        read_common_direct<decltype (in)> (pass, block);
    });
    block.x += pass.left, block.y += pass.top;
    return finish (block);
  }

  auto fill = [&] (const Tile &tile) ALWAYS_INLINE {
    with_format_of (layer, [&] (auto in) ALWAYS_INLINE { fill_tile<decltype (in)> (pass, tile); });
  };
  sample_tiled (pass, fill, finish);
  // The next layer fills the same shared memory.
  __syncthreads ();
}
} // namespace cudapipe
