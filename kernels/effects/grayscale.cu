/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Keeps only the luma, by BT.709's weights.

__device__ float4
pixel (float4 color, Position at, Params p)
{
  float luma = 0.2126f * color.x + 0.7152f * color.y + 0.0722f * color.z;
  return make_float4 (luma, luma, luma, color.w);
}
