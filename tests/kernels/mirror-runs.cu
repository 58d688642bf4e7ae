/* SPDX-License-Identifier: LGPL-2.1-or-later */
// Reverses each run of 16 pixels through shared memory, and adds `lift` to red.
//!param int lift = 0 [0, 255]
//!formats BGRA RGBA
//!block 16 2
//!span 1 3
//!shared 128

extern "C" __global__ void
frame (Frame in, Frame out, Params p)
{
  extern __shared__ uchar4 runs[];
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  uchar4 *run = runs + threadIdx.y * blockDim.x;

  for (int i = 0; i < 3; i++) {
    int y = (blockIdx.y * blockDim.y + threadIdx.y) * 3 + i;
    if (y < in.height)
      run[threadIdx.x] = in.row<uchar4> (0, y)[x];
    __syncthreads ();
    if (y < in.height) {
      uchar4 color = run[15 - threadIdx.x];
      (in.format == 1 ? color.x : color.z) =
          min (255, (in.format == 1 ? color.x : color.z) + p.lift);
      out.row<uchar4> (0, y)[x] = color;
    }
    __syncthreads ();
  }
}
