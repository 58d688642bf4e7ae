/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel of one pass. Before this, the host defines:
 *
 *   CUDAPIPE_RECIPE      the initialiser of a Recipe
 *   CUDAPIPE_SOURCE      the recipe's source, by number, so that only its header is compiled
 *   CUDAPIPE_EFFECTS(X)  X (namespace) for each pixel effect, in order
 *   CUDAPIPE_FILTER      the namespace of the filter that comes before them, if there is one */
#pragma once

#if CUDAPIPE_SOURCE == 0
#include <cudapipe/samplers/direct.cuh>
#define CUDAPIPE_READ read_direct
#elif CUDAPIPE_SOURCE == 1
#include <cudapipe/samplers/demosaic.cuh>
#define CUDAPIPE_READ read_demosaic
#elif CUDAPIPE_SOURCE == 2
#include <cudapipe/samplers/gather.cuh>
#define CUDAPIPE_READ read_gather
#elif CUDAPIPE_SOURCE == 3
#include <cudapipe/samplers/tiled.cuh>
#elif CUDAPIPE_SOURCE == 4
#include <cudapipe/samplers/periodic.cuh>
#define CUDAPIPE_READ read_periodic
#endif
#include <cudapipe/pass/store.cuh>

#ifdef CUDAPIPE_NATIVE_IMAGE
static __device__ __forceinline__ float4
cudapipe_read_native (const char *row, int x)
{
  using namespace cudapipe;
  float4 color = make_float4 (0, 0, 0, 1);

  for_each_component ([&] (auto c) ALWAYS_INLINE {
    constexpr float scale = 1.0f / ((1 << recipe.in.components[c].depth) - 1);
    channel (color, c) = load_sample (c, row, x) * scale;
  });
  return color;
}
#endif

namespace cudapipe
{

#define CUDAPIPE_PARAMETER(effect) , CUDAPIPE_ARGUMENT ::effect::Params effect##_params
#define CUDAPIPE_APPLY(effect) color = ::effect::pixel (color, at, effect##_params);

#ifdef CUDAPIPE_FILTER
#define CUDAPIPE_FILTER_PARAMETER , CUDAPIPE_ARGUMENT ::CUDAPIPE_FILTER::Params filter_params
#else
#define CUDAPIPE_FILTER_PARAMETER
#endif

// Gives false for a thread that has no pixels.
CUDAPIPE_INLINE bool
read_block (const Pass &pass, Block &block)
{
  block.clear ();
#if CUDAPIPE_SOURCE == 3
  Tile tile;
  bool has_picture = fill_tile (pass, tile);
  if (block.is_outside (pass))
    return false;
  if (has_picture)
    read_tile (pass, tile, block);
#else
  if (block.is_outside (pass))
    return false;
#endif
#ifdef CUDAPIPE_READ
  CUDAPIPE_READ (pass, block);
#endif
  if constexpr (recipe.source != SOURCE_FILTER)
    decode_block (pass, block);
  return true;
}

constexpr int THREADS_PER_BLOCK = recipe.threads_x * recipe.threads_y;

extern "C" __global__ void
__launch_bounds__ (THREADS_PER_BLOCK) cudapipe_pass (
    CUDAPIPE_ARGUMENT Pass pass CUDAPIPE_FILTER_PARAMETER CUDAPIPE_EFFECTS (CUDAPIPE_PARAMETER))
{
  Block block;

  if (!read_block (pass, block))
    return;
  finish_block (pass, block, [&] (float4 color, int x, int y) ALWAYS_INLINE {
    [[maybe_unused]] Position at = { x, y, pass.width, pass.height, pass.time, pass.index,
      pass.pass, pass.primaries, pass.transfer };
#ifdef CUDAPIPE_FILTER
    Image in = { pass.in[0], pass.in_pitch[0], pass.width, pass.height,
      recipe.in.packing != PACKING_FLOAT };
    color = ::CUDAPIPE_FILTER::filter (in, at, filter_params);
    at.pass = 0;
#endif
    CUDAPIPE_EFFECTS (CUDAPIPE_APPLY)
    return color;
  });
  store_block (pass, block);
}

} // namespace cudapipe
