/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel of one pass. Before this, the host includes the sampler's header, and defines:
 *
 *   CUDAPIPE_RECIPE      the initialiser of a CudapipeRecipe
 *   CUDAPIPE_SAMPLE      the sampler's function, which calls back with each block of codes
 *   CUDAPIPE_EFFECTS(X)  X (namespace) for each pixel effect, in order
 *   CUDAPIPE_FILTER      the namespace of the filter that comes before them, if there is one, or
 *                        of the pixel effect whose previous frame the sampler reads
 *   CUDAPIPE_BUFFERS(X)  X (number, function) for each of its buffers, if the pass fills one of
 * those and does not run the filter */
#pragma once

#include <cudapipe/kernel.cuh>
#include <cudapipe/pass/store.cuh>

namespace cudapipe
{
#define CUDAPIPE_PARAMETER(effect) , CUDAPIPE_ARGUMENT ::effect::Params effect##_params
#define CUDAPIPE_APPLY(effect) color = ::effect::pixel (color, at, effect##_params);
#define CUDAPIPE_FILL(number, function) \
  if (pass.repetition == number) \
    color = ::CUDAPIPE_FILTER::function (in, at, filter_params);
#ifdef CUDAPIPE_FILTER
#define CUDAPIPE_FILTER_PARAMETER , CUDAPIPE_ARGUMENT ::CUDAPIPE_FILTER::Params filter_params
#else
#define CUDAPIPE_FILTER_PARAMETER
#endif

constexpr int THREADS_PER_BLOCK = recipe.threads_x * recipe.threads_y;

extern "C" __global__ void
__launch_bounds__ (THREADS_PER_BLOCK) cudapipe_pass (
    CUDAPIPE_ARGUMENT Pass pass CUDAPIPE_FILTER_PARAMETER CUDAPIPE_EFFECTS (CUDAPIPE_PARAMETER))
{
  auto position = [&] (int x, int y) ALWAYS_INLINE {
    const CudapipeMoment &now = pass.moment;
    return Position{ x, y, pass.width, pass.height, now.time, now.index, 0, now.primaries,
      now.transfer, now.time_ns, now.interlaced, now.field };
  };

  CUDAPIPE_SAMPLE (pass, [&] (Block &block) ALWAYS_INLINE {
#ifdef CUDAPIPE_FILTER
    bool stores =
        filter_block (pass, block, [&] (float4 &color, int column, int row) ALWAYS_INLINE {
          visit_nearest_place (pass, block, column, row, [&] (int x, int y) ALWAYS_INLINE {
            Position at = position (x, y);
            Image in = input_image (pass, at, column, row);

#ifdef CUDAPIPE_BUFFERS
            CUDAPIPE_BUFFERS (CUDAPIPE_FILL)
#elif defined CUDAPIPE_READS_PREVIOUS
        auto params = filter_params;
        params.previous = in;
        color = ::CUDAPIPE_FILTER::pixel (decode (pass.decode, color), at, params);
#else
        at.pass = pass.repetition;
        color = ::CUDAPIPE_FILTER::filter (in, at, filter_params);
#endif
          });
        });
    if (!stores)
      return;
#else
    decode_block (pass, block);
#endif
    finish_block (pass, block, [&] (float4 color, int x, int y) ALWAYS_INLINE {
      [[maybe_unused]] Position at = position (x, y);

      CUDAPIPE_EFFECTS (CUDAPIPE_APPLY)
      return color;
    });
    store_block (pass, block);
  });
}
} // namespace cudapipe
