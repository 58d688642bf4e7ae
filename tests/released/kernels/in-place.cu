/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Swaps red and blue in the left half, in unclamped floats, and leaves the rest.
//!formats float4
//!inplace
#include <cudapipe/kernel.cuh>

extern "C" __global__ void
frame (Frame in, Frame out, Params p)
{
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;

  if (x < out.width / 2 && y < out.height) {
    float4 color = in.row<float4> (0, y)[x];
    out.row<float4> (0, y)[x] = make_float4 (color.z, color.y, color.x * 1.5f, color.w);
  }
}
