/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Quick ways to add to a result from every thread. The threads of a warp pool what they have, so
 * that one atomic does the work of up to 32. They may be called anywhere, also within a branch. */
#pragma once

namespace cudapipe_results
{
static __device__ __forceinline__ unsigned
lane ()
{
  return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % 32;
}

template <typename T> struct Given {
  typedef T Type;
};
} // namespace cudapipe_results

// As *total += value.
template <typename T>
static __device__ __forceinline__ void
add_to_result (T *total, typename cudapipe_results::Given<T>::Type value)
{
  unsigned long long address = (unsigned long long) total;

  if (__activemask () == ~0u && __all_sync (~0u, address == __shfl_sync (~0u, address, 0))) {
    for (int distance = 16; distance > 0; distance /= 2)
      value += __shfl_xor_sync (~0u, value, distance);
    if (cudapipe_results::lane () != 0)
      return;
  }
  if (value != 0)
    atomicAdd (total, value);
}

// As ++*counter, where threads choose among counters, such as the bins of a histogram.
template <typename T>
static __device__ __forceinline__ void
count_in_result (T *counter)
{
#if defined __CUDA_ARCH__ && __CUDA_ARCH__ < 700
  atomicAdd (counter, (T) 1);
#else
  unsigned alike = __match_any_sync (__activemask (), (unsigned long long) counter);

  if (cudapipe_results::lane () + 1 == __ffs (alike))
    atomicAdd (counter, (T) __popc (alike));
#endif
}
