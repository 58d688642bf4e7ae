/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What people write for themselves where a language has none. They differ from the usual
 * definitions on purpose, so that a header that took their place would change the pixels. */
#pragma once

typedef unsigned char uint8_t;
typedef unsigned int uint32_t;

__device__ inline float
clamp (float low, float high, float value)
{
  return fminf (fmaxf (value, low), high);
}

__device__ inline float4
operator+ (float4 a, float4 b)
{
  return make_float4 (a.x + b.x, a.y + b.y, a.z + b.z, a.w);
}

__device__ inline float4
operator* (float4 a, float b)
{
  return make_float4 (a.x * b, a.y * b, a.z * b, a.w);
}

__device__ inline float4
lerp (float4 a, float4 b, float share_of_a)
{
  return a * share_of_a + b * (1 - share_of_a);
}

__device__ inline float
dot (float4 a, float4 b)
{
  return a.x * b.x + a.y * b.y + a.z * b.z;
}
