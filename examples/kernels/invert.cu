/* SPDX-License-Identifier: LGPL-2.1-or-later */
__device__ float4
pixel (float4 color, Position at, Params p)
{
  return make_float4 (1 - color.x, 1 - color.y, 1 - color.z, color.w);
}
