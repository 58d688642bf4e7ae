/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds what can be seen in a tile. All the threads of a warp look for its layers together. */
#pragma once

#include <cudapipe/layers/read.cuh>

namespace cudapipe
{
using Canvas = CudapipeLayersArg;

CUDAPIPE_INLINE float4
background_at (const Canvas &canvas, int x, int y)
{
  auto color_of = [&] (int i) ALWAYS_INLINE {
    const float *color = canvas.background[i];
    return make_float4 (color[0], color[1], color[2], color[3]);
  };

  return (x ^ y) & CUDAPIPE_CHECKER_SIZE ? color_of (1) : color_of (0);
}

// A bit for each of 32 layers, from `first`. Each lane tests one.
struct Found {
  unsigned touching, hiding; // all of the tile
  unsigned blending;         // those that planes.cuh cannot draw

  __device__ __forceinline__ Found (const Canvas &canvas, int first)
  {
    int number = first + threadIdx.x % WARP;
    bool touches = false, hides = false, blends = false;

    if (number < canvas.n_layers) {
      const Layer &layer = canvas.layers[number];
      Area area = area_of (layer), tile = area_of_tile (canvas.pass), seen = area.within (tile);
      bool splits_row_pair = (seen.top | seen.bottom) & 1;

      touches = area.touches (tile);
      if (touches) {
        hides = (__ldg (&layer.hides) != 0) & area.covers (tile);
        blends = !__ldg (&layer.plane_columns) | splits_row_pair;
      }
    }
    touching = __ballot_sync (~0u, touches);
    hiding = __ballot_sync (~0u, hides);
    blending = __ballot_sync (~0u, blends);
  }
};

// There must be one.
CUDAPIPE_INLINE int
next_touching (const Canvas &canvas, int first)
{
#pragma unroll 1
  for (;; first += WARP) {
    if (unsigned touching = Found (canvas, first).touching)
      return first + __ffs (touching) - 1;
  }
}

// Each is the number of the last such layer, or -1 if there is none.
struct Stack {
  int base; // that hides all of the tile
  int top;  // that touches it
  int blended;

  __device__ __forceinline__ Stack (const Canvas &canvas) : base (-1), top (-1), blended (-1)
  {
#pragma unroll 1
    for (int first = 0; first < canvas.n_layers; first += WARP) {
      Found found (canvas, first);
      auto last_of = [&] (unsigned bits, int before)
                         ALWAYS_INLINE { return bits ? first + WARP - 1 - __clz (bits) : before; };

      top = last_of (found.touching, top);
      base = last_of (found.hiding, base);
      blended = last_of (found.blending, blended);
    }
  }

  // The first layer that can be seen. There must be one.
  __device__ __forceinline__ int bottom (const Canvas &canvas) const
  {
    return base >= 0 ? base : next_touching (canvas, 0);
  }

  __device__ __forceinline__ bool can_scale_planes () const
  {
    return top >= 0 && blended < max (base, 0);
  }
};
} // namespace cudapipe
