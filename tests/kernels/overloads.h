/* SPDX-License-Identifier: LGPL-2.1-or-later */
// Overloads of CUDA's functions, in each form that people write them.
#pragma once

__device__ unsigned char
max (unsigned char a, unsigned char b)
{
  return a > b ? a : b;
}

__device__ float4
make_float4 (float all)
{
  return make_float4 (all, all, all, all);
}

template <typename Vector>
__device__ Vector
sqrtf (Vector v)
{
  return { sqrtf (v.x), sqrtf (v.y) };
}

__device__ void
atomicAdd (unsigned *total, bool condition)
{
  atomicAdd (total, condition ? 1u : 0u);
}

#define FOR_PAIRS(function) \
  __device__ float2 function (float2 v) \
  { \
    return make_float2 (function (v.x), function (v.y)); \
  }
FOR_PAIRS (floorf)

#define FROM_ONE(type) \
  __device__ type##3 make_##type##3(type all) \
  { \
    return make_##type##3(all, all, all); \
  }
FROM_ONE (int)

namespace
{
__device__ float2
min (float2 a, float b)
{
  return { a.x < b ? a.x : b, a.y < b ? a.y : b };
}
} // namespace

__device__ float4
operator* (float4 a, float b)
{
  return make_float4 (a.x * b, a.y * b, a.z * b, a.w * b);
}
