/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel of one pass. Before this, the host includes the sampler's header, and defines:
 *
 *   CUDAPIPE_RECIPE      the initialiser of a CudapipeRecipe
 *   CUDAPIPE_SAMPLE      the sampler's function, which calls back with each block of codes
 *   CUDAPIPE_EFFECTS(X)  X (namespace) for each pixel effect, in order
 *   CUDAPIPE_FILTER      the namespace of the filter that comes before them, if there is one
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
  auto effects = [&] (float4 color, int x, int y) ALWAYS_INLINE {
    const CudapipeMoment &now = pass.moment;
    [[maybe_unused]] Position at = { x, y, pass.width, pass.height, now.time, now.index,
      pass.repetition, now.primaries, now.transfer, now.time_ns, now.interlaced, now.field };

#ifdef CUDAPIPE_FILTER
    Image in = input_image (pass);

    // A buffer, or a filter that resizes, has another size than its input.
    in.width = pass.in_width;
    in.height = pass.in_height;
#ifdef CUDAPIPE_BUFFERS
    at.pass = 0;
    CUDAPIPE_BUFFERS (CUDAPIPE_FILL)
#else
    color = ::CUDAPIPE_FILTER::filter (in, at, filter_params);
#endif
    at.pass = 0;
#endif
    CUDAPIPE_EFFECTS (CUDAPIPE_APPLY)
    return color;
  };

  CUDAPIPE_SAMPLE (pass, [&] (Block &block) ALWAYS_INLINE {
#ifndef CUDAPIPE_FILTER
    decode_block (pass, block);
#endif
    finish_block (pass, block, effects);
    store_block (pass, block);
  });
}
} // namespace cudapipe
