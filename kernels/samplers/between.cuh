/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a pixel lies between two chroma samples. */
#pragma once

#include <cudapipe/pass/basics.cuh>

namespace cudapipe
{
struct Between {
  int first; // of two samples
  float share_of_second;
};

CUDAPIPE_INLINE constexpr Between
find_samples (int mode, int sub, int pixel)
{
  int halves = mode == CUDAPIPE_CHROMA_KEPT
      ? 2 * (pixel & -(1 << sub))
      : 2 * pixel - (mode == CUDAPIPE_CHROMA_CENTRED ? (1 << sub) - 1 : 0);
  return { halves >> (sub + 1), (halves & ((2 << sub) - 1)) / (float) (2 << sub) };
}

CUDAPIPE_INLINE float
interpolate (float first, float second, float share_of_second)
{
  return fmaf (second - first, share_of_second, first);
}
} // namespace cudapipe
