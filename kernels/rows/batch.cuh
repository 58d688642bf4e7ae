/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A pass with no effects, for many frames at once. Before this, the host includes the sampler's
 * header, and defines CUDAPIPE_RECIPE and CUDAPIPE_SAMPLE as for pass/entry.cuh. */
#pragma once

#include <cudapipe/pass/store.cuh>
#include <cudapipe/rows/abi.h>

namespace cudapipe
{
constexpr int THREADS_PER_BLOCK = recipe.threads_x * recipe.threads_y;

extern "C" __global__ void
__launch_bounds__ (THREADS_PER_BLOCK) cudapipe_rows (const CudapipeRowArg *__restrict__ rows)
{
  const CudapipeRowArg &row = rows[blockIdx.z];
  const Pass &pass = row.pass;

  if (blockIdx.x >= row.grid[0] || blockIdx.y >= row.grid[1])
    return;
  CUDAPIPE_SAMPLE (pass, [&] (Block &block) ALWAYS_INLINE {
    decode_block (pass, block);
    finish_block (pass, block, [] (float4 color, int, int) ALWAYS_INLINE { return color; });
    store_block (pass, block);
  });
}
} // namespace cudapipe
