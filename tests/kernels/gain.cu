/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!param float gain = 1 [0, 8]

__device__ float4
pixel (float4 color, Position at, Params p)
{
  return make_float4 (color.x * p.gain, color.y * p.gain, color.z * p.gain, color.w);
}
