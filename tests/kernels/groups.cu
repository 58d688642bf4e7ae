/* SPDX-License-Identifier: LGPL-2.1-or-later */
// Uses half floats and cooperative groups. Each byte becomes 255 if its thread's checks hold.
//!formats GRAY8
//!block 16 4
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <stdint.h>

namespace cg = cooperative_groups;

__device__ bool
halves_work ()
{
  __half third = __float2half (1 / 3.0f);
  __half2 pair = __hfma2 (__floats2half2_rn (1, 2), __float2half2_rn (3), __half2half2 (third));

  return __half_as_ushort (third) == 0x3555 && __half2float (third + third) == 0.66650390625f &&
      __half_as_ushort (__float2half (2049)) == 0x6800 && __hisinf (__float2half (65520)) &&
      __half_as_ushort (__float2half (-0x3p-25f)) == 0x8002 &&
      __half2float (__ushort_as_half (1)) == 0x1p-24f && __low2float (pair) == 3.333984375f &&
      __half22float2 (pair * pair).y == 40.09375f && __hlt (third, __high2half (pair));
}

extern "C" __global__ void
frame (Frame in, Frame out, Params p)
{
  __shared__ int ranks[64];
  cg::thread_block block = cg::this_thread_block ();
  cg::thread_block_tile<8> tile = cg::tiled_partition<8> (block);
  int rank = block.thread_rank (), first = rank / 8 * 8;

  ranks[rank] = rank;
  cg::sync (block);
  bool right = halves_work () && ranks[63 - rank] == 63 - rank && block.size () == 64;
  right &= tile.thread_rank () == rank % 8 && tile.meta_group_rank () == rank / 8;
  right &= tile.shfl (rank, 3) == first + 3;
  right &= tile.shfl_down (rank, 2) == (rank % 8 < 6 ? rank + 2 : rank);
  right &= tile.ballot (rank % 4 == 1) == 0x22;
  right &= tile.any (rank == 9) == (first == 8);
  right &= cg::reduce (tile, rank, cg::plus<int> ()) == 8 * first + 28;
  right &= cg::reduce (tile, (float) rank, cg::greater<float> ()) == first + 7;

  int x = block.group_index ().x * 16 + block.thread_index ().x, y = blockIdx.y * 4 + threadIdx.y;
  if (x < out.width && y < out.height)
    out.row<uint8_t> (0, y)[x] = right ? 255 : 0;
}
