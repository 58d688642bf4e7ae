/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sampler for a float image that an earlier pass has cropped, turned and scaled. All that may
 * be left is to put it between borders. */
#pragma once

#include <cudapipe/pass/block.cuh>

namespace cudapipe
{
template <typename Finish>
CUDAPIPE_INLINE void
sample_placed (const Pass &pass, const Finish &finish)
{
  Block block = block_of_thread (pass);

  if (block.is_outside (pass))
    return;
  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    int x = clamp (block.x + column - pass.left, 0, pass.width - 1);
    int y = clamp (block.y_of (row) - pass.top, 0, pass.height - 1);

    color = __ldg ((const float4 *) input_row (pass, FIX (0), y) + x);
  });
  finish (block);
}
} // namespace cudapipe
