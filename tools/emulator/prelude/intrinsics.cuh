/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Conversions, bit operations, cache hints and atomics. */
#pragma once

#define EMU_BIT_CAST(name, To, From) \
  EMU_INLINE To name (From x) { union { From from; To to; } both = { x }; return both.to; }

EMU_BIT_CAST (__float_as_int, int, float)
EMU_BIT_CAST (__float_as_uint, unsigned, float)
EMU_BIT_CAST (__int_as_float, float, int)
EMU_BIT_CAST (__uint_as_float, float, unsigned)
EMU_BIT_CAST (__double_as_longlong, long long, double)
EMU_BIT_CAST (__longlong_as_double, double, long long)

/* A GPU saturates, and turns NaN into 0. */
#define EMU_ROUND(name, To, From, low, high, rounded) \
  EMU_INLINE To name (From x) \
  { \
    return x >= (From) (high) ? (high) : x > (From) (low) ? (To) rounded (x) : x != x ? 0 : (low); \
  }
#define EMU_ROUNDINGS(name, To, From, low, high) \
  EMU_ROUND (name##_rn, To, From, low, high, rint) EMU_ROUND (name##_rz, To, From, low, high, ) \
  EMU_ROUND (name##_rd, To, From, low, high, floor) EMU_ROUND (name##_ru, To, From, low, high, ceil)

EMU_ROUNDINGS (__float2int, int, float, -__INT_MAX__ - 1, __INT_MAX__)
EMU_ROUNDINGS (__float2uint, unsigned, float, 0u, ~0u)
EMU_ROUNDINGS (__float2ll, long long, float, -__LONG_LONG_MAX__ - 1, __LONG_LONG_MAX__)
EMU_ROUNDINGS (__float2ull, unsigned long long, float, 0ull, ~0ull)
EMU_ROUNDINGS (__double2int, int, double, -__INT_MAX__ - 1, __INT_MAX__)

EMU_INLINE float __int2float_rn (int x) { return x; }
EMU_INLINE float __uint2float_rn (unsigned x) { return x; }
EMU_INLINE float __ll2float_rn (long long x) { return x; }
EMU_INLINE float __ull2float_rn (unsigned long long x) { return x; }
EMU_INLINE float __double2float_rn (double x) { return x; }

EMU_INLINE int __popc (unsigned x) { return __builtin_popcount (x); }
EMU_INLINE int __popcll (unsigned long long x) { return __builtin_popcountll (x); }
EMU_INLINE int __clz (int x) { return x ? __builtin_clz (x) : 32; }
EMU_INLINE int __clzll (long long x) { return x ? __builtin_clzll (x) : 64; }
EMU_INLINE int __ffs (int x) { return __builtin_ffs (x); }
EMU_INLINE int __ffsll (long long x) { return __builtin_ffsll (x); }
EMU_INLINE int __mul24 (int x, int y) { return (x << 8 >> 8) * (y << 8 >> 8); }
EMU_INLINE unsigned __umul24 (unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
EMU_INLINE int __mulhi (int x, int y) { return (long long) x * y >> 32; }
EMU_INLINE unsigned __umulhi (unsigned x, unsigned y) { return (unsigned long long) x * y >> 32; }
EMU_INLINE unsigned __sad (int x, int y, unsigned sum) { return sum + max (x, y) - min (x, y); }
EMU_INLINE unsigned __usad (unsigned x, unsigned y, unsigned sum) { return sum + max (x, y) - min (x, y); }

EMU_INLINE unsigned
__funnelshift_l (unsigned low, unsigned high, unsigned shift)
{
  return ((unsigned long long) high << 32 | low) << (shift & 31) >> 32;
}

EMU_INLINE unsigned
__funnelshift_r (unsigned low, unsigned high, unsigned shift)
{
  return ((unsigned long long) high << 32 | low) >> (shift & 31);
}

EMU_INLINE unsigned
__brev (unsigned x)
{
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  return __builtin_bswap32 ((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}

EMU_INLINE unsigned
__byte_perm (unsigned low, unsigned high, unsigned selector)
{
  unsigned long long bytes = (unsigned long long) high << 32 | low;
  return (bytes >> 8 * (selector & 7) & 255) | (bytes >> 8 * (selector >> 4 & 7) & 255) << 8 |
      (bytes >> 8 * (selector >> 8 & 7) & 255) << 16 | (bytes >> 8 * (selector >> 12 & 7) & 255) << 24;
}

namespace __emulator {

/* Keeps an argument out of template deduction, so that it converts as for CUDA's overloads. */
template <typename T> struct Given { typedef T Type; };

template <typename T, typename Update>
EMU_INLINE T
update_atomically (T *address, Update update)
{
  T before = *address, after;
  do
    after = update (before);
  while (!__atomic_compare_exchange (address, &before, &after, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  return before;
}

}

#define EMU_LOAD(name) template <typename T> EMU_INLINE T name (const T *address) { return *address; }
#define EMU_STORE(name) \
  template <typename T> \
  EMU_INLINE void name (T *address, typename __emulator::Given<T>::Type value) { *address = value; }

EMU_LOAD (__ldg) EMU_LOAD (__ldca) EMU_LOAD (__ldcg) EMU_LOAD (__ldcs) EMU_LOAD (__ldlu) EMU_LOAD (__ldcv)
EMU_STORE (__stwb) EMU_STORE (__stcg) EMU_STORE (__stcs) EMU_STORE (__stwt)

/* Kernels of different streams run at the same time, so these are atomic on the host too. */
#define EMU_ATOMIC_SCOPE(name, result) \
  template <typename T> EMU_INLINE T name (T *address, typename __emulator::Given<T>::Type value) \
  { \
    return __emulator::update_atomically (address, [value] (T old) -> T { return result; }); \
  }
#define EMU_ATOMIC(name, result) EMU_ATOMIC_SCOPE (name, result) EMU_ATOMIC_SCOPE (name##_block, result)

EMU_ATOMIC (atomicAdd, old + value)
EMU_ATOMIC (atomicSub, old - value)
EMU_ATOMIC (atomicExch, value)
EMU_ATOMIC (atomicMin, value < old ? value : old)
EMU_ATOMIC (atomicMax, value > old ? value : old)
EMU_ATOMIC (atomicAnd, old & value)
EMU_ATOMIC (atomicOr, old | value)
EMU_ATOMIC (atomicXor, old ^ value)
EMU_ATOMIC (atomicInc, old >= value ? 0 : old + 1)
EMU_ATOMIC (atomicDec, old == 0 || old > value ? value : old - 1)

template <typename T>
EMU_INLINE T
atomicCAS (T *address, typename __emulator::Given<T>::Type expected, typename __emulator::Given<T>::Type value)
{
  __atomic_compare_exchange_n (address, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}

EMU_INLINE void __threadfence () { __atomic_thread_fence (__ATOMIC_SEQ_CST); }
EMU_INLINE void __threadfence_block () { __atomic_signal_fence (__ATOMIC_SEQ_CST); }
EMU_INLINE void __threadfence_system () { __threadfence (); }
