/* SPDX-License-Identifier: LGPL-2.1-or-later */
// Uses the standard headers and <cudapipe/math.cuh>. Pixel N of a row is white if check N holds.
#include "cuda_runtime.h"
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cudapipe/math.cuh>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

static_assert (sizeof (uint8_t) == 1 && sizeof (std::int16_t) == 2 && sizeof (uintptr_t) == 8);
static_assert (sizeof (ushort) == 2 && sizeof (uint) == 4);
static_assert (UINT32_MAX == ~0u && INT64_MIN == LLONG_MIN && UINT64_C (1) << 63 > INT64_MAX);
static_assert (INT_MAX == ~0u / 2 && SHRT_MIN == -32768 && (int8_t) INT8_MIN < 0);
static_assert (1 + FLT_EPSILON > 1 && 1 + FLT_EPSILON / 2 == 1 && 1 + DBL_EPSILON / 2 == 1);
static_assert (sizeof (sqrt (2)) == 8 && sizeof (std::sqrt (2.0f)) == 4);

__device__ bool
near (float a, float b)
{
  return std::abs (a - b) < 1e-5f;
}

__device__ bool
near (float4 a, float x, float y, float z, float w)
{
  return near (a.x, x) && near (a.y, y) && near (a.z, z) && near (a.w, w);
}

__device__ float4
pixel (float4 color, Position at, Params p)
{
  float4 v = make_float4 (1, 2, 3, 4), sum = v;
  float3 u = make_float3 (v);
  int2 place = clamp (make_int2 (make_float2 (7.5f, -3)) * 2 - 1, 0, 10);
  Matrix turn = { { { 0, 1, 0 }, { 0, 0, 1 }, { 2, 0, 0 } } };

  sum += v, sum *= 3, sum -= 2, sum /= v;
  bool checks[] = { near (cos (M_PI), -1), near (M_SQRT2, sqrt (2)), near (std::log (M_E), 1),
    near (pow (2, 0.5), 2 * M_SQRT1_2), isinf (INFINITY) && INFINITY > FLT_MAX && isnan (NAN),
    near (v + v * 2 - 1 / v, 2, 5.5f, 9 - 1 / 3.0f, 11.75f), near (-v / 2, -0.5f, -1, -1.5f, -2),
    near (sum, 4, 5, 16 / 3.0f, 5.5f), near (lerp (v, 3 * v, 0.25f), 1.5f, 3, 4.5f, 6),
    near (clamp (v, 1.5f, 3), 1.5f, 2, 3, 3), near (clamp (0.5f, 0, 1), 0.5f),
    clamp (7, 0, 5) == 5 && place.x == 10 && place.y == 0, near (dot (v, v), 30),
    near (smoothstep (1, 3, v), 0, 0.5f, 1, 1), near (smoothstep (0, 4, 1), 0.15625f),
    near (step (2.5f, v), 0, 0, 1, 1), near (frac (v * -0.25f), 0.75f, 0.5f, 0.25f, 0),
    near (saturate (v - 1.5f), 0, 0.5f, 1, 1), near (length (make_float2 (3, 4)), 5),
    near (distance (v, v + 1), 2), near (normalize (make_float4 (3)), 0.5f, 0.5f, 0.5f, 0.5f),
    near (make_float4 (cross (u, make_float3 (4, 5, 6)), 9), -3, 6, -3, 9),
    near (make_float4 (turn * u, 0), 2, 3, 2, 0), near (fmaxf (v, 2.5f), 2.5f, 2.5f, 3, 4),
    near (min (v, 5 - v), 1, 2, 2, 1), near (sqrtf (powf (abs (-v), 4)), 1, 4, 9, 16),
    near (floor (fmodf (v, 2.5f)), 1, 2, 0, 1), near (max (0.25f, 0.5f), 0.5f) };

  return make_float4 (checks[at.x % (sizeof checks / sizeof *checks)] ? 1.0f : 0.0f);
}
