/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Makes a negative.

__device__ float4
pixel (float4 color, Position at, Params p)
{
  return make_float4 (1.0f - color.x, 1.0f - color.y, 1.0f - color.z, color.w);
}
