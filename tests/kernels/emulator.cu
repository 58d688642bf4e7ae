/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Kernels for the emulator's own tests. */
#include "nested/header.cuh"

#define THREADS 128
#define SUM_PARAMETERS const int *__restrict__ in, int *out

struct Table {
  int values[1000];
  int count;
};

__constant__ int offsets[2] = { 1, 2 };

namespace inner
{
template <typename Function>
__device__ __forceinline__ int
twice (Function function, int value)
{
  return function (function (value));
}

extern "C" __global__ void
__launch_bounds__ (THREADS) look_up (const __grid_constant__ Table table, char step, int *out)
{
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < table.count)
    out[i] = twice ([=] (int x) { return x + step; }, table.values[i]) + offsets[1] + FROM_HEADER +
        FROM_OPTION;
}
} // namespace inner

/* Adds up `in` three ways: by a tree in shared memory, by shuffles, and by atomics. */
extern "C" __global__ void
sum (SUM_PARAMETERS)
{
  extern __shared__ __align__ (16) int tree[];
  __shared__ int total;
  int rank = threadIdx.y * blockDim.x + threadIdx.x, value = in[blockIdx.x * THREADS + rank];

  tree[rank] = value;
  total = 0;
  __syncthreads ();
  atomicAdd (&total, value);
#pragma unroll
  for (int half = THREADS / 2; half > 0; half /= 2) {
    if (rank < half)
      tree[rank] += tree[rank + half];
    __syncthreads ();
  }
  for (int lanes = warpSize / 2; lanes > 0; lanes /= 2)
    value += __shfl_down_sync (~0u, value, lanes);
  if (rank % warpSize == 0)
    atomicAdd (&out[1], value);
  if (rank == 0) {
    atomicAdd (&out[0], tree[0]);
    atomicAdd (&out[2], total);
  }
  if (rank < 20)
    out[3] = __ballot_sync (0xfffff, rank % 4 == 0);
}

extern "C" __global__ void
intrinsics (int *out, float half, float huge)
{
  out[0] = __float2int_rn (5 * half);
  out[1] = __float2int_rn (huge);
  out[2] = __float2uint_rn (-huge);
  out[3] = __byte_perm (0x33221100, 0x77665544, 0x1570);
  out[4] = __float_as_int (__saturatef (huge));
  out[5] = fmaxf (sqrtf (-half), 3) * rsqrtf (half * half) + __powf (4, half) + max (-1, abs (-2));
  out[6] = alignof (float4) * 100 + alignof (uchar4) * 10 + alignof (uchar3);
  out[7] = __funnelshift_r (0x33221100, 0x77665544, 8) ^ __brev (1);
  out[8] = __vaddus4 (0xf0100180, 0x20100180) ^ __vsubss2 (0x80000005, 0x00010007);
  out[9] = __vsadu4 (0x0a00ff03, 0x00050003) + __dp4a (-1, 0x01020304, 0);
}

extern "C" __global__ void
store (float4 *out)
{
  *out = make_float4 (1, 2, 3, 4);
}

extern "C" __global__ void
trap ()
{
  __trap ();
}

__global__ void
mangled ()
{
}
