/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel of one pass. Before this, the host defines:
 *
 *   CUDAPIPE_RECIPE      the initialiser of a Recipe
 *   CUDAPIPE_EFFECTS(X)  X (namespace) for each pixel effect, in order
 *   CUDAPIPE_FILTER      the namespace of the filter that comes before them, if there is one */
#pragma once

#include "resample.cuh"

#ifdef CUDAPIPE_NATIVE_IMAGE
static __device__ __forceinline__ float4
cudapipe_read_native (const char *row, int x)
{
  constexpr cudapipe::Recipe recipe = CUDAPIPE_RECIPE;
  float4 color = make_float4 (0, 0, 0, 1);

  CUDAPIPE_UNROLL
  for (int c = 0; c < 4; c++) {
    int depth = recipe.in.components[c].depth;
    if (depth)
      cudapipe::set_channel (
          color, c, cudapipe::load_sample (recipe.in, c, row, x) * (1.0f / ((1 << depth) - 1)));
  }
  return color;
}
#endif

namespace cudapipe
{

constexpr Recipe RECIPE = CUDAPIPE_RECIPE;
constexpr int N_THREADS = RECIPE.threads_x * RECIPE.threads_y;

#define CUDAPIPE_PARAMETER(effect) , CUDAPIPE_ARGUMENT ::effect::Params effect##_params
#define CUDAPIPE_APPLY(effect) color = ::effect::pixel (color, at, effect##_params);

#ifdef CUDAPIPE_FILTER
#define CUDAPIPE_FILTER_PARAMETER , CUDAPIPE_ARGUMENT ::CUDAPIPE_FILTER::Params filter_params
#else
#define CUDAPIPE_FILTER_PARAMETER
#endif

extern "C" __global__ void
__launch_bounds__ (N_THREADS) cudapipe_pass (
    CUDAPIPE_ARGUMENT Pass pass CUDAPIPE_FILTER_PARAMETER CUDAPIPE_EFFECTS (CUDAPIPE_PARAMETER))
{
  constexpr Recipe recipe = CUDAPIPE_RECIPE;
  constexpr int WIDTH = recipe.block_width, HEIGHT = recipe.block_height;
  Block<WIDTH, HEIGHT> block (recipe);

  if constexpr (recipe.source == SOURCE_TILED) {
    extern __shared__ float4 shared_lines[];
    Tile<recipe.chunk> tile;
    bool has_picture = fill_tile<WIDTH, HEIGHT> (recipe, pass, tile, (float *) shared_lines);
    if (block.is_outside (pass))
      return;
    if (has_picture)
      read_tile (recipe, pass, tile, block);
    else
      block.for_each (recipe, [] (float4 &color, int, int) { color = make_float4 (0, 0, 0, 0); });
  } else if (block.is_outside (pass)) {
    return;
  } else if constexpr (recipe.source == SOURCE_DIRECT) {
    read_direct (recipe, pass, block);
  } else if constexpr (recipe.source == SOURCE_DEMOSAIC) {
    read_demosaic (recipe, pass, block);
  } else if constexpr (recipe.source == SOURCE_GATHER) {
    read_gather (recipe, pass, block);
  } else {
    block.for_each (recipe, [] (float4 &color, int, int) { color = make_float4 (0, 0, 0, 0); });
  }

  finish_block (recipe, pass, block, [&] (float4 color, int x, int y) {
    [[maybe_unused]] Position at = { x, y, pass.width, pass.height, pass.time, pass.index,
      pass.pass, pass.primaries, pass.transfer };
#ifdef CUDAPIPE_FILTER
    constexpr Recipe fixed = CUDAPIPE_RECIPE;
    Image in = { pass.in[0], pass.in_pitch[0], pass.width, pass.height,
      fixed.in.packing != PACKING_FLOAT };
    color = ::CUDAPIPE_FILTER::filter (in, at, filter_params);
    at.pass = 0;
#endif
    CUDAPIPE_EFFECTS (CUDAPIPE_APPLY)
    return color;
  });
  store_block (recipe, pass, block);
}

} // namespace cudapipe
