/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Arithmetic on CUDA's vector types, and the usual functions of shading languages.
 *
 * Operators work on vectors of two to four floats, ints or unsigned ints, and on a vector and a
 * number. Everything works on each component by itself, unless its comment says otherwise.
 *
 * It has a guard and no #pragma once, because each of the kernels that are fused gets its own. */
#ifndef CUDAPIPE_MATH_CUH
#define CUDAPIPE_MATH_CUH

#include <cudapipe/kernel.cuh>

// clang-format off
#define CUDAPIPE_MATH __device__ __forceinline__

// A vector whose components are F (x), F (y) and so on.
#define CUDAPIPE_EACH2(F, ...) { F (x, __VA_ARGS__), F (y, __VA_ARGS__) }
#define CUDAPIPE_EACH3(F, ...) { F (x, __VA_ARGS__), F (y, __VA_ARGS__), F (z, __VA_ARGS__) }
#define CUDAPIPE_EACH4(F, ...) \
  { F (x, __VA_ARGS__), F (y, __VA_ARGS__), F (z, __VA_ARGS__), F (w, __VA_ARGS__) }

#define CUDAPIPE_BOTH(c, op) a.c op b.c
#define CUDAPIPE_LEFT(c, op) a.c op b
#define CUDAPIPE_RIGHT(c, op) a op b.c
#define CUDAPIPE_CALL1(c, f) f (a.c)
#define CUDAPIPE_CALL2(c, f) f (a.c, b.c)
#define CUDAPIPE_SAME(c, value) value

#define CUDAPIPE_OPERATOR(V, S, N, op) \
  CUDAPIPE_MATH V operator op (V a, V b) { return CUDAPIPE_EACH##N (CUDAPIPE_BOTH, op); } \
  CUDAPIPE_MATH V operator op (V a, S b) { return CUDAPIPE_EACH##N (CUDAPIPE_LEFT, op); } \
  CUDAPIPE_MATH V operator op (S a, V b) { return CUDAPIPE_EACH##N (CUDAPIPE_RIGHT, op); } \
  CUDAPIPE_MATH V &operator op##= (V &a, V b) { return a = a op b; } \
  CUDAPIPE_MATH V &operator op##= (V &a, S b) { return a = a op b; }

#define CUDAPIPE_OF_VECTOR(V, N, name, f) \
  CUDAPIPE_MATH V name (V a) { return CUDAPIPE_EACH##N (CUDAPIPE_CALL1, f); }
#define CUDAPIPE_OF_VECTORS(V, S, N, name, f) \
  CUDAPIPE_MATH V name (V a, V b) { return CUDAPIPE_EACH##N (CUDAPIPE_CALL2, f); } \
  CUDAPIPE_MATH V name (V a, S b) { return name (a, make_##V (b)); }

#define CUDAPIPE_VECTOR(V, S, N) \
  using ::make_##V; \
  CUDAPIPE_MATH V make_##V (S all) { return CUDAPIPE_EACH##N (CUDAPIPE_SAME, all); } \
  CUDAPIPE_OPERATOR (V, S, N, +) CUDAPIPE_OPERATOR (V, S, N, -) \
  CUDAPIPE_OPERATOR (V, S, N, *) CUDAPIPE_OPERATOR (V, S, N, /) \
  CUDAPIPE_OF_VECTOR (V, N, operator-, -) \
  CUDAPIPE_OF_VECTORS (V, S, N, min, min) CUDAPIPE_OF_VECTORS (V, S, N, max, max) \
  CUDAPIPE_MATH V clamp (V a, V low, V high) { return min (max (a, low), high); } \
  CUDAPIPE_MATH V clamp (V a, S low, S high) { return min (max (a, low), high); }

// Each has C's name with an f, and C++'s without.
#define CUDAPIPE_LIBM1(V, N, name) \
  using ::name, ::name##f; \
  CUDAPIPE_OF_VECTOR (V, N, name, name##f) CUDAPIPE_OF_VECTOR (V, N, name##f, name##f)
#define CUDAPIPE_LIBM2(V, N, name) \
  using ::name, ::name##f; \
  CUDAPIPE_OF_VECTORS (V, float, N, name, name##f) CUDAPIPE_OF_VECTORS (V, float, N, name##f, name##f)

// These are the same for a number and for a vector.
#define CUDAPIPE_SHADING(V) \
  CUDAPIPE_MATH V saturate (V a) { return clamp (a, 0.0f, 1.0f); } \
  CUDAPIPE_MATH V frac (V a) { return a - floorf (a); } \
  CUDAPIPE_MATH V lerp (V a, V b, float t) { return a + (b - a) * t; } \
  CUDAPIPE_MATH V smoothstep (V low, V high, V a) \
  { \
    V t = saturate ((a - low) / (high - low)); \
    return t * t * (3.0f - 2.0f * t); \
  }

#define CUDAPIPE_FLOAT_VECTOR(V, N) \
  CUDAPIPE_VECTOR (V, float, N) \
  CUDAPIPE_LIBM1 (V, N, fabs) CUDAPIPE_LIBM1 (V, N, floor) CUDAPIPE_LIBM1 (V, N, ceil) \
  CUDAPIPE_LIBM1 (V, N, round) CUDAPIPE_LIBM1 (V, N, sqrt) CUDAPIPE_LIBM1 (V, N, exp) \
  CUDAPIPE_LIBM1 (V, N, log) CUDAPIPE_LIBM1 (V, N, sin) CUDAPIPE_LIBM1 (V, N, cos) \
  CUDAPIPE_LIBM2 (V, N, fmin) CUDAPIPE_LIBM2 (V, N, fmax) CUDAPIPE_LIBM2 (V, N, fmod) \
  CUDAPIPE_LIBM2 (V, N, pow) CUDAPIPE_OF_VECTOR (V, N, abs, fabsf) \
  CUDAPIPE_OF_VECTORS (V, float, N, step, step) \
  CUDAPIPE_SHADING (V) \
  CUDAPIPE_MATH V step (float edge, V a) { return step (make_##V (edge), a); } \
  CUDAPIPE_MATH V lerp (V a, V b, V t) { return a + (b - a) * t; } \
  CUDAPIPE_MATH V smoothstep (float low, float high, V a) \
  { \
    return smoothstep (make_##V (low), make_##V (high), a); \
  } \
  CUDAPIPE_MATH float length (V a) { return sqrtf (dot (a, a)); } \
  CUDAPIPE_MATH float distance (V a, V b) { return length (a - b); } \
  CUDAPIPE_MATH V normalize (V a) { return a * rsqrtf (dot (a, a)); }

// The using-declarations keep CUDA's own overloads in sight beside these.
namespace cudapipe_math {

using ::min, ::max, ::abs;

// The result has the type of the sum of the three, so clamp (x, 0, 1) is a float if x is.
template <typename A, typename L, typename H>
CUDAPIPE_MATH auto clamp (A a, L low, H high) -> decltype (a < low ? a + low : high)
{
  return a > low ? (a < high ? a : high) : low;
}

CUDAPIPE_MATH float step (float edge, float a) { return a < edge ? 0.0f : 1.0f; }
CUDAPIPE_SHADING (float)

// These, and length, distance and normalize, take the vector as a whole.
CUDAPIPE_MATH float dot (float2 a, float2 b) { return a.x * b.x + a.y * b.y; }
CUDAPIPE_MATH float dot (float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
CUDAPIPE_MATH float dot (float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
CUDAPIPE_MATH float3 cross (float3 a, float3 b)
{
  return { a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x };
}

CUDAPIPE_FLOAT_VECTOR (float2, 2) CUDAPIPE_FLOAT_VECTOR (float3, 3) CUDAPIPE_FLOAT_VECTOR (float4, 4)
CUDAPIPE_VECTOR (int2, int, 2) CUDAPIPE_VECTOR (int3, int, 3) CUDAPIPE_VECTOR (int4, int, 4)
CUDAPIPE_VECTOR (uint2, unsigned, 2) CUDAPIPE_VECTOR (uint3, unsigned, 3) CUDAPIPE_VECTOR (uint4, unsigned, 4)

// A colour without its alpha, and with one again.
CUDAPIPE_MATH float3 make_float3 (float4 a) { return { a.x, a.y, a.z }; }
CUDAPIPE_MATH float4 make_float4 (float3 a, float w) { return { a.x, a.y, a.z, w }; }
CUDAPIPE_MATH float2 make_float2 (int2 a) { return { (float) a.x, (float) a.y }; }
CUDAPIPE_MATH int2 make_int2 (float2 a) { return { (int) a.x, (int) a.y }; }

CUDAPIPE_MATH float3 operator* (const Matrix &m, float3 a)
{
  auto row = [&] (int r) { return m.m[r][0] * a.x + m.m[r][1] * a.y + m.m[r][2] * a.z; };
  return { row (0), row (1), row (2) };
}

}
// clang-format on

using namespace cudapipe_math;

#endif
