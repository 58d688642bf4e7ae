/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Raises red, green and blue to the power 1 / gamma.
//!param float gamma = 1 [0.01, 10] Above 1 brightens.

// Mirrored below zero, where out-of-gamut colours lie.
__device__ __forceinline__ float
curve (float value, float power)
{
  return copysignf (__powf (fabsf (value), power), value);
}

__device__ float4
pixel (float4 color, Position at, Params p)
{
  float power = __fdividef (1.0f, p.gamma);
  return make_float4 (
      curve (color.x, power), curve (color.y, power), curve (color.z, power), color.w);
}
