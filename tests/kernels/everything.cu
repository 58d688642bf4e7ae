/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about A frame kernel with one of each declaration.
//!param bool flag = true
//!param float gain = 1.5 [0, 8] Multiplies.
//!param colour tint = #ff8000
//!param int n_steps = -3 [-5, 5]
//!param enum mode = very-slow [fast, very-slow] How.
//!param matrix turn = <1,2,3, 4,5,6, 7,8,9>
//!image logo
//!lut look
//!previous
//!regions
//!result uint64 total
//!result float sums[3]
//!block 16 4
//!span 2 1
//!shared 1024
//!formats NV12 float4
//!inplace

extern "C" __global__ void
frame (Frame in, Frame out, Params p)
{
  static_assert (MODE_FAST == 0 && MODE_VERY_SLOW == 1);
  atomicAdd (p.total, 1ull);
}
