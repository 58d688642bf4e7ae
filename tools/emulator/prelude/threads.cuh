/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A thread's place in the grid, and everything that makes it wait: barriers, warps and time. */
#pragma once

#define threadIdx (*(const uint3 *) &emu_this_thread ()->index)
#define blockIdx (*(const uint3 *) &emu_this_thread ()->block->index)
#define blockDim (*(const dim3 *) &emu_this_thread ()->block->size)
#define gridDim (*(const dim3 *) &emu_this_thread ()->block->grid_size)
constexpr int warpSize = EMU_WARP_SIZE;

#define assert(condition) \
  ((condition) ? (void) 0 \
               : (printf ("%s:%d: Assertion `%s` failed.\n", __FILE__, __LINE__, #condition), __trap ()))

namespace __emulator {

EMU_INLINE const EmuBlock &block () { return *emu_this_thread ()->block; }
EMU_INLINE int lane () { return emu_this_thread ()->rank % warpSize; }

/* A lane that takes no part gives junk. */
template <typename T>
static T
shuffle (unsigned mask, T value, int source)
{
  unsigned long long bits = 0;
  __builtin_memcpy (&bits, &value, sizeof value);
  const EmuExchange *met = block ().exchange (mask, bits);
  bits = met->lanes >> source & 1 ? met->values[source] : 0xa5a5a5a5a5a5a5a5;
  __builtin_memcpy (&value, &bits, sizeof value);
  return value;
}

template <typename T, typename Combine>
static T
reduce (unsigned mask, unsigned long long value, T result, Combine combine)
{
  const EmuExchange *met = block ().exchange (mask, value);
  for (int i = 0; i < warpSize; i++)
    if (met->lanes >> i & 1)
      result = combine (result, met->values[i], i);
  return result;
}

}

EMU_INLINE void __trap () { __emulator::block ().trap (); }
EMU_INLINE void __nanosleep (unsigned nanoseconds) { __emulator::block ().sleep (nanoseconds); }
EMU_INLINE long long clock64 () { return __emulator::block ().read_clock (); }
EMU_INLINE long clock () { return clock64 (); }

EMU_INLINE void __syncthreads () { __emulator::block ().barrier (0); }
EMU_INLINE int __syncthreads_count (int vote) { return __emulator::block ().barrier (vote).votes; }
EMU_INLINE int __syncthreads_or (int vote) { return __syncthreads_count (vote) != 0; }
EMU_INLINE int __syncthreads_and (int vote) { return __syncthreads_count (!vote) == 0; }
EMU_INLINE void __syncwarp (unsigned mask = ~0u) { __emulator::block ().exchange (mask, 0); }
EMU_INLINE unsigned __activemask () { return __emulator::block ().exchange (0, 0)->lanes; }

#define EMU_SHUFFLE(name, source) \
  template <typename T> EMU_INLINE T name (unsigned mask, T value, int by, int width = warpSize) \
  { \
    int lane = __emulator::lane (), first = lane & -width; \
    return __emulator::shuffle (mask, value, source); \
  }

EMU_SHUFFLE (__shfl_sync, first + (by & (width - 1)))
EMU_SHUFFLE (__shfl_up_sync, lane - by >= first ? lane - by : lane)
EMU_SHUFFLE (__shfl_down_sync, lane + by < first + width ? lane + by : lane)
EMU_SHUFFLE (__shfl_xor_sync, (lane ^ by) < first + width ? lane ^ by : lane)

#define EMU_REDUCE(name, Result, start, step) \
  template <typename T> EMU_INLINE Result name (unsigned mask, T value) \
  { \
    return __emulator::reduce<Result> (mask, value, start, \
        [value] (Result so_far, T other, int lane) -> Result { return step; }); \
  }

EMU_REDUCE (__ballot_sync, unsigned, 0, so_far | (unsigned) (other != 0) << lane)
EMU_REDUCE (__match_any_sync, unsigned, 0, so_far | (unsigned) (other == value) << lane)
EMU_REDUCE (__any_sync, int, 0, so_far || other)
EMU_REDUCE (__all_sync, int, 1, so_far && other)
EMU_REDUCE (__reduce_add_sync, T, 0, so_far + other)
EMU_REDUCE (__reduce_min_sync, T, value, min (so_far, other))
EMU_REDUCE (__reduce_max_sync, T, value, max (so_far, other))
EMU_REDUCE (__reduce_and_sync, T, value, so_far & other)
EMU_REDUCE (__reduce_or_sync, T, 0, so_far | other)
EMU_REDUCE (__reduce_xor_sync, T, 0, so_far ^ other)
