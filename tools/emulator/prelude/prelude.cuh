/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes CUDA C++ compile as host C++. It comes before every kernel, so it includes no system
 * header: they would take longer to compile than the kernel.
 *
 * __global__, __device__, __shared__, __grid_constant__ and __launch_bounds__ need more than a
 * macro can do, and are left for compiler/rewrite.c. */
#pragma once

#include "abi.h"

#define __CUDACC__ 1
#define __CUDACC_RTC__ 1

#define __host__
#define __constant__ __device__
#define __managed__ __device__
/* Forcing it makes a large kernel much slower to compile, and no faster to run. */
#define __forceinline__ inline
#define always_inline
#define __noinline__ __attribute__ ((noinline))
#define __align__(bytes) __attribute__ ((aligned (bytes)))
#define __builtin_assume(condition) ((void) 0)
#define NULL __null

#define EMU_INLINE static inline __attribute__ ((__always_inline__))

#if __GNUC__ >= 11 && !defined(__clang__)
struct __emulator_uses_gcc;
#endif

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;

extern "C" {
int printf (const char *format, ...);
void *memcpy (void *to, const void *from, size_t size);
void *memset (void *to, int value, size_t size);
}

#include "vectors.cuh"
#include "math.cuh"
#include "intrinsics.cuh"
#include "simd.cuh"
#include "threads.cuh"

namespace __emulator
{

template <unsigned... I> struct Indices {
};
template <unsigned N, unsigned... I> struct CountTo : CountTo<N - 1, N - 1, I...> {
};
template <unsigned... I> struct CountTo<0, I...> : Indices<I...> {
};

/* Calls a kernel with cuLaunchKernel's array of pointers to its arguments. */
template <typename Function, Function kernel> struct Entry;
template <typename... Parameters, void (*kernel) (Parameters...)>
struct Entry<void (*) (Parameters...), kernel> {
  static constexpr unsigned sizes[] = { sizeof (Parameters)..., 0 };

  template <typename T> struct Stored {
    typedef T Type;
  };
  template <typename T> struct Stored<T &> {
    typedef T Type;
  };

  template <unsigned... I> EMU_INLINE void unpack (void **arguments, Indices<I...>)
  {
    kernel (*static_cast<typename Stored<Parameters>::Type *> (arguments[I])...);
  }

  static void invoke (void **arguments) { unpack (arguments, CountTo<sizeof...(Parameters)> ()); }
};

template <typename Function, Function kernel>
constexpr EmuKernel
describe (unsigned max_threads = 1024, unsigned = 0, unsigned = 0)
{
  return { Entry<Function, kernel>::invoke, Entry<Function, kernel>::sizes, max_threads };
}

struct DynamicShared {
  template <typename T> operator T * () const
  {
    return static_cast<T *> (emu_this_thread ()->block->dynamic_shared);
  }
};

} // namespace __emulator
