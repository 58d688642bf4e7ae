/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Counts the pixels at each of 256 levels, and leaves the picture alone.
//!result unsigned red[256]
//!result unsigned green[256]
//!result unsigned blue[256]
//!result unsigned luma[256]
//!formats float4
//!inplace
//!block 256 1
//!span 1 32

constexpr int LEVELS = 256, ROWS = 32;

__device__ __forceinline__ int
level (float value)
{
  return (int) (__saturatef (value) * (LEVELS - 1) + 0.5f);
}

// Each block counts in shared memory, and each of its threads then hands on one level.
extern "C" __global__ void
frame (Frame in, Frame out, Params p)
{
  __shared__ unsigned counts[4][LEVELS];
  unsigned *totals[4] = { p.red, p.green, p.blue, p.luma };
  int x = blockIdx.x * LEVELS + threadIdx.x, top = blockIdx.y * ROWS;
  int bottom = x < in.width ? min (top + ROWS, in.height) : top;

  for (int c = 0; c < 4; c++)
    counts[c][threadIdx.x] = 0;
  __syncthreads ();

#pragma unroll 4
  for (int y = top; y < bottom; y++) {
    float4 color = __ldg (in.row<float4> (0, y) + x);
    atomicAdd (&counts[0][level (color.x)], 1u);
    atomicAdd (&counts[1][level (color.y)], 1u);
    atomicAdd (&counts[2][level (color.z)], 1u);
    atomicAdd (&counts[3][level (0.2126f * color.x + 0.7152f * color.y + 0.0722f * color.z)], 1u);
  }
  __syncthreads ();

  for (int c = 0; c < 4; c++) {
    if (counts[c][threadIdx.x])
      atomicAdd (totals[c] + threadIdx.x, counts[c][threadIdx.x]);
  }
}
