/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks the signature of a kernel file's entry point, so that a mistake is reported in words. */
#pragma once

#include <cudapipe/kernel.cuh>

namespace cudapipe_entry_check
{
template <typename A, typename B> constexpr bool same = false;
template <typename A> constexpr bool same<A, A> = true;
template <typename T> __device__ T &any ();
} // namespace cudapipe_entry_check

#define CUDAPIPE_CHECK_CALL(entry, Input) \
  static_assert (cudapipe_entry_check::same<float4, \
                     decltype (entry (cudapipe_entry_check::any<const Input> (), \
                         cudapipe_entry_check::any<const Position> (), \
                         cudapipe_entry_check::any<const Params> ()))>, \
      #entry " must return float4");

#define CUDAPIPE_CHECK_PIXEL CUDAPIPE_CHECK_CALL (pixel, float4)
#define CUDAPIPE_CHECK_FILTER CUDAPIPE_CHECK_CALL (filter, Image)
#define CUDAPIPE_CHECK_FRAME \
  static_assert (cudapipe_entry_check::same<decltype (frame), void (Frame, Frame, Params)>, \
      "frame must take (Frame in, Frame out, Params p)");
