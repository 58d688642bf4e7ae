/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small things that all of the engine's kernels use. */
#pragma once

#include <cudapipe/pass/abi.h>

#define CUDAPIPE_INLINE static __device__ __forceinline__
/* A lambda that is not inlined would put its caller's registers in memory. */
#define ALWAYS_INLINE __attribute__ ((always_inline))

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
#define CUDAPIPE_ARGUMENT const __grid_constant__
#else
#define CUDAPIPE_ARGUMENT const
#endif

namespace cudapipe
{
using Format = CudapipeFormat;
using Pass = CudapipePassArg;

constexpr int WARP = 32;

CUDAPIPE_INLINE int
clamp (int value, int low, int high)
{
  return max (low, min (value, high));
}

CUDAPIPE_INLINE float &
channel (float4 &color, int c)
{
  return c == 0 ? color.x : c == 1 ? color.y : c == 2 ? color.z : color.w;
}

CUDAPIPE_INLINE constexpr int
subsampled (int length, int sub)
{
  return (length + (1 << sub) - 1) >> sub;
}

CUDAPIPE_INLINE void
prefetch (const char *address)
{
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

// Hides where a value came from. To save a register, the compiler would otherwise work it out anew
// in each turn of a loop.
CUDAPIPE_INLINE unsigned
keep (unsigned value)
{
#ifdef __CUDA_ARCH__
  asm("" : "+r"(value));
#endif
  return value;
}

CUDAPIPE_INLINE const char *
keep (const char *global)
{
#ifdef __CUDA_ARCH__
  asm("" : "+l"(global));
#endif
  return global;
}

CUDAPIPE_INLINE const char *
go_down (const char *from, unsigned rows, unsigned pitch)
{
  return from + (unsigned long long) rows * pitch;
}

CUDAPIPE_INLINE constexpr int
divide_down (int value, int unit)
{
  return (value < 0 ? value - unit + 1 : value) / unit;
}

// Entries count from the picture's corner.
CUDAPIPE_INLINE constexpr int
first_periodic_tap (CudapipePeriod period, int entry)
{
  return divide_down (entry * period.advance, period.entries) + period.lead;
}

// The share that a chroma sample takes of the pixel `place` after its group's first.
CUDAPIPE_INLINE float
chroma_share (int mode, int sub, int place, bool bottom_field)
{
  int reach = (1 << sub) / 2;
  float unit = sub == 1 ? 0.5f : 0.25f;

  if (sub == 0)
    return place == 0;
  if (mode == CUDAPIPE_CHROMA_COSITED)
    return (place > reach ? 0 : place == -reach || place == reach ? 0.5f : 1.0f) * unit;
  if (place < 0)
    return 0;
  if (mode == CUDAPIPE_CHROMA_FIELD)
    return (place == 1) == bottom_field ? 0.75f : 0.25f;
  return unit;
}
} // namespace cudapipe
