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
constexpr bool CAN_READ_DIRECTLY = recipe.margin_x <= 1 && recipe.margin_y == 0;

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

// A part of the canvas.
struct Area {
  int left, top, right, bottom;

  __device__ __forceinline__ bool touches (const Area &other) const
  {
    return (left < other.right) & (right > other.left) & (top < other.bottom) &
        (bottom > other.top);
  }

  __device__ __forceinline__ bool covers (const Area &other) const
  {
    return (left <= other.left) & (right >= other.right) & (top <= other.top) &
        (bottom >= other.bottom);
  }

  __device__ __forceinline__ Area within (const Area &other) const
  {
    return { max (left, other.left), max (top, other.top), min (right, other.right),
      min (bottom, other.bottom) };
  }
};

CUDAPIPE_INLINE Area
area_of (const Layer &layer)
{
  int4 edges = __ldg ((const int4 *) &layer.left);

  return { edges.x, edges.y, edges.z, edges.w };
}

// The tile's own pixels, and with `margin` those before them that its output depends on too.
CUDAPIPE_INLINE Area
area_of_tile (const Pass &canvas, bool margin = true)
{
  int left = blockIdx.x * TILE_WIDTH, top = blockIdx.y * TILE_HEIGHT;

  return { max (left - margin * recipe.margin_x, 0),
    max (top - margin * recipe.margin_y * canvas.row_step, 0),
    min (left + TILE_WIDTH, canvas.out_width), min (top + TILE_HEIGHT, canvas.out_height) };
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

CUDAPIPE_INLINE Block
read_unscaled (const Pass &canvas, const Layer &layer)
{
  const Pass &pass = layer.pass;
  Block block = block_of_tile (canvas);

  if (block.is_outside (canvas))
    return block;
  block.x -= pass.left, block.y -= pass.top;
  with_format_of (layer, [&] (auto in) ALWAYS_INLINE {
    constexpr Format format = decltype (in)::format ();

    if constexpr (CAN_READ_DIRECTLY && format.sub_x <= 1)
      read_common_direct<decltype (in)> (pass, block);
  });
  block.x += pass.left, block.y += pass.top;
  return block;
}

// As sample_tiled, for one block a thread.
CUDAPIPE_INLINE Block
read_through_tile (const Pass &canvas, const Layer &layer)
{
  const Pass &pass = layer.pass;
  Tile tile (pass);
  ParkedBlock carried;
  int last_part = tile.last_part (pass);

#pragma unroll 1
  for (int part = 0;; part++) {
    tile.take_part (pass, part);
    with_format_of (layer, [&] (auto in) ALWAYS_INLINE { fill_tile<decltype (in)> (pass, tile); });
    __syncthreads ();

    Block block = block_of_tile (canvas);
    if (part > 0)
      carried.restore (block);
    if (!block.is_outside (canvas))
      read_tile (pass, tile, block);
    // The next part, or the next layer, fills the same shared memory.
    __syncthreads ();
    if (part == last_part) {
      if (recipe.may_weight && geometry (pass).weighted)
        undo_weighting (pass, block);
      return block;
    }
    carried.save (block);
  }
}

// The layer's R'G'B'A for a thread's block. All the threads of a tile call this together.
CUDAPIPE_INLINE Block
read_layer (const Pass &canvas, const Layer &layer)
{
  bool is_direct = layer.is_direct & area_of (layer).covers (area_of_tile (canvas, false));
  Block block = CAN_READ_DIRECTLY && is_direct ? read_unscaled (canvas, layer)
                                               : read_through_tile (canvas, layer);

  decode_layer (layer.pass, block);
  return block;
}
} // namespace cudapipe
