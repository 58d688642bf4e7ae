/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel that draws a picture from layers, runs pixel effects on it, and stores it once. Before
 * this, the host defines what read.cuh asks for, and:
 *
 *   CUDAPIPE_RECIPE      the initialiser of the output's CudapipeRecipe
 *   CUDAPIPE_EFFECTS(X)  X (namespace) for each pixel effect, in order */
#pragma once

// The samplers take the input's format from their argument.
#define CUDAPIPE_COMMON

#include <cudapipe/kernel.cuh>
#include <cudapipe/layers/blend.cuh>
#include <cudapipe/layers/planes.cuh>

namespace cudapipe
{
#define CUDAPIPE_PARAMETER(effect) , CUDAPIPE_ARGUMENT ::effect::Params effect##_params
#define CUDAPIPE_APPLY(effect) color = ::effect::pixel (color, at, effect##_params);
#define CUDAPIPE_COUNT(effect) +1

constexpr bool HAS_EFFECTS = 0 CUDAPIPE_EFFECTS (CUDAPIPE_COUNT) > 0;
// A tile waits for memory several times, so others must run meanwhile. That limits its registers.
constexpr int TILES_AT_ONCE =
    HAS_EFFECTS || CUDAPIPE_LAYER_LIGHT || !CAN_READ_DIRECTLY || MAX_WIDTH > 4 ? 2 : 4;

extern "C" __global__ void
__launch_bounds__ (CUDAPIPE_TILE_THREADS, TILES_AT_ONCE)
    cudapipe_layers (CUDAPIPE_ARGUMENT Canvas canvas CUDAPIPE_EFFECTS (CUDAPIPE_PARAMETER))
{
  const Pass &pass = canvas.pass;
  Stack stack (canvas);

  if constexpr (CAN_READ_DIRECTLY && !HAS_EFFECTS && recipe.out.model == CUDAPIPE_MODEL_YUV) {
    bool is_alone = stack.base >= 0 && stack.base == stack.top;

    if (is_alone && canvas.layers[stack.base].can_copy)
      return copy_layer (pass, canvas.layers[stack.base]);
    if constexpr (CAN_SCALE_PLANES) {
      is_alone =
          is_alone && canvas.layers[stack.base].plane_columns >= TILE_WIDTH + recipe.margin_x;
      if (stack.can_scale_planes ())
        return is_alone ? scale_planes<true> (canvas, stack) : scale_planes<false> (canvas, stack);
    }
  }

  Mixed mixed = draw_layers (canvas, stack);
  Block &block = mixed.block;
  if (block.is_outside (pass))
    return;

  if constexpr (HAS_EFFECTS) {
    block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
      const CudapipeMoment &now = pass.moment;
      [[maybe_unused]] Position at = { clamp (block.x + column, 0, pass.width - 1),
        clamp (block.y_of (row), 0, pass.height - 1), pass.width, pass.height, now.time, now.index,
        0, now.primaries, now.transfer, now.time_ns, now.interlaced, now.field };
      float4 before = color;

      CUDAPIPE_EFFECTS (CUDAPIPE_APPLY)
      if (color.x != before.x || color.y != before.y || color.z != before.z)
        mixed.kept &= ~Mixed::bit (column, row);
    });
  }
  finish_block (pass, block, [] (float4 color, int, int) ALWAYS_INLINE { return color; });
  store_mixed (pass, mixed);
}
} // namespace cudapipe
