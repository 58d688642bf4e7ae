/* SPDX-License-Identifier: LGPL-2.1-or-later */
// Defines names that CUDA, the standard headers and <cudapipe/math.cuh> have too, as a kernel that
// includes none of them may. It sets blue to 0.75.
typedef unsigned short uint8_t;
constexpr float M_PI = 0.125f, FLT_MAX = 0.125f, y1 = 0;

__device__ float
max (float a, float b)
{
  return 0.125f;
}

__device__ float
fminf (float a, float b)
{
  return 0.125f;
}

__device__ float
clamp (float value, float low, float high)
{
  return 0.125f;
}

__device__ float4
operator* (float4 a, float b)
{
  return make_float4 (0.125f, 0, 0, 0);
}

__device__ float4
pixel (float4 color, Position at, Params p)
{
  color.z =
      max (9.0f, 1) + fminf (9.0f, 9.0f) + clamp (9, 9, 9) + (color * 9).x + M_PI + FLT_MAX + y1;
  return color;
}
