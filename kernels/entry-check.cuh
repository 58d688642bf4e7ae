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
#define CUDAPIPE_CHECK_CALL(function, Input, input) \
  template <typename CudapipeInput> \
  __device__ auto cudapipe_try_##function (CudapipeInput &in) \
      ->decltype (function (in, cudapipe_entry_check::any<const Position> (), \
          cudapipe_entry_check::any<const Params> ())); \
  __device__ cudapipe_entry_check::NoCall cudapipe_try_##function (...); \
  typedef decltype (cudapipe_try_##function ( \
      cudapipe_entry_check::any<const Input> ())) cudapipe_type_of_##function; \
  static_assert ( \
      !cudapipe_entry_check::same<cudapipe_type_of_##function, cudapipe_entry_check::NoCall>, \
      #function " must take (" #Input " " #input ", Position at, Params p)"); \
  static_assert ( \
      cudapipe_entry_check::same<cudapipe_type_of_##function, cudapipe_entry_check::NoCall> || \
          cudapipe_entry_check::same<cudapipe_type_of_##function, float4>, \
      #function " must return float4");

#define CUDAPIPE_CHECK_PIXEL CUDAPIPE_CHECK_CALL (pixel, float4, color)
#define CUDAPIPE_CHECK_FILTER CUDAPIPE_CHECK_CALL (filter, Image, in)
#define CUDAPIPE_CHECK_BUFFER(name) CUDAPIPE_CHECK_CALL (name, Image, in)
#define CUDAPIPE_CHECK_FRAME \
  static_assert (cudapipe_entry_check::same<decltype (frame), void (Frame, Frame, Params)>, \
      "frame must take (Frame in, Frame out, Params p)");

// Code is made only for what a launch can reach, and some mistakes show only then.
#define CUDAPIPE_LAUNCH_CALL(function, Input) \
  template <typename CudapipeInput> \
  __device__ void cudapipe_call_##function (float4 *cudapipe_out, \
      const CudapipeInput &cudapipe_in, const Position &cudapipe_at, const Params &cudapipe_p) \
  { \
    if constexpr (cudapipe_entry_check::same<cudapipe_type_of_##function, float4> && \
        sizeof (CudapipeInput)) \
      *cudapipe_out = function (cudapipe_in, cudapipe_at, cudapipe_p); \
  } \
  extern "C" __global__ void cudapipe_launch_##function ( \
      float4 *out, Input in, Position at, Params p) \
  { \
    cudapipe_call_##function (out, in, at, p); \
  }

#define CUDAPIPE_LAUNCH_PIXEL CUDAPIPE_CHECK_PIXEL CUDAPIPE_LAUNCH_CALL (pixel, float4)
#define CUDAPIPE_LAUNCH_FILTER CUDAPIPE_CHECK_FILTER CUDAPIPE_LAUNCH_CALL (filter, Image)
#define CUDAPIPE_LAUNCH_BUFFER(name) CUDAPIPE_CHECK_BUFFER (name) CUDAPIPE_LAUNCH_CALL (name, Image)
