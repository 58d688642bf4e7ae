/* SPDX-License-Identifier: LGPL-2.1-or-later */
// Zeroes the first four bytes of the stream's own first plane, in place.
//!inplace

extern "C" __global__ void
frame (Frame in, Frame out, Params p)
{
  if (blockIdx.x == 0 && blockIdx.y == 0 && threadIdx.y == 0 && threadIdx.x < 4)
    out.row (0, 0)[threadIdx.x] = 0;
}
