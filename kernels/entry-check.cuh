/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks the signature of a kernel file's entry point, so that a mistake is reported in words. */
#pragma once

#include <cudapipe/kernel.cuh>

namespace cudapipe_entry_check
{
template <typename A, typename B> constexpr bool same = false;
template <typename A> constexpr bool same<A, A> = true;
template <typename T> __device__ T &any ();
struct NoCall {
};
} // namespace cudapipe_entry_check

// A call that cannot be made gives the first message, and none of the compiler's own.
#define CUDAPIPE_CHECK_CALL(entry, Input, input) \
  template <typename I> \
  __device__ auto cudapipe_try_call (I &in)->decltype (entry (in, \
      cudapipe_entry_check::any<const Position> (), cudapipe_entry_check::any<const Params> ())); \
  __device__ cudapipe_entry_check::NoCall cudapipe_try_call (...); \
  typedef decltype (cudapipe_try_call (cudapipe_entry_check::any<const Input> ())) CudapipeResult; \
  constexpr bool cudapipe_no_call = \
      cudapipe_entry_check::same<CudapipeResult, cudapipe_entry_check::NoCall>; \
  static_assert ( \
      !cudapipe_no_call, #entry " must take (" #Input " " #input ", Position at, Params p)"); \
  static_assert (cudapipe_no_call || cudapipe_entry_check::same<CudapipeResult, float4>, \
      #entry " must return float4");

#define CUDAPIPE_CHECK_PIXEL CUDAPIPE_CHECK_CALL (pixel, float4, color)
#define CUDAPIPE_CHECK_FILTER CUDAPIPE_CHECK_CALL (filter, Image, in)
#define CUDAPIPE_CHECK_FRAME \
  static_assert (cudapipe_entry_check::same<decltype (frame), void (Frame, Frame, Params)>, \
      "frame must take (Frame in, Frame out, Params p)");

// Code is made only for what a launch can reach, and some mistakes show only then.
#define CUDAPIPE_LAUNCH_CALL(entry, Input) \
  template <typename I> \
  __device__ void cudapipe_call (float4 *out, const I &in, const Position &at, const Params &p) \
  { \
    if constexpr (cudapipe_entry_check::same<CudapipeResult, float4> && sizeof (I)) \
      *out = entry (in, at, p); \
  } \
  extern "C" __global__ void cudapipe_launch (float4 *out, Input in, Position at, Params p) \
  { \
    cudapipe_call (out, in, at, p); \
  }

#define CUDAPIPE_LAUNCH_PIXEL CUDAPIPE_CHECK_PIXEL CUDAPIPE_LAUNCH_CALL (pixel, float4)
#define CUDAPIPE_LAUNCH_FILTER CUDAPIPE_CHECK_FILTER CUDAPIPE_LAUNCH_CALL (filter, Image)
