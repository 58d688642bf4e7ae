/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Storing into the row of a tensor that belongs to this z of the grid. */
#pragma once

#include <cudapipe/pass/store.cuh>
#include <cudapipe/rows/abi.h>

namespace cudapipe
{
CUDAPIPE_INLINE void
store_in_row (const Pass &to_first_row, const CudapipeCropArg &crop, Block &block)
{
  // The compiler copies only the members that the store reads.
  Pass pass = to_first_row;

#pragma unroll
  for (int plane = 0; plane < 3; plane++)
    pass.out[plane] += (unsigned long long) blockIdx.z * crop.row_size;
  store_block (pass, block);
}
} // namespace cudapipe
