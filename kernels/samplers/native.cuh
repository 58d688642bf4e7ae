/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads any pixel of a frame that is still in the stream's format, for a filter's `Image`. */
#pragma once

#include <cudapipe/kernel.cuh>
#include <cudapipe/pass/block.cuh>
#include <cudapipe/samplers/between.cuh>

namespace cudapipe
{
// An Image has no room for this, and a function that is not inlined cannot see the argument.
struct alignas (16) NativeFrame {
  CudapipeAffineArg decode;
  int width, height;
  int chroma_x, chroma_y; // CudapipeChroma
  int pitches[4];
  const char *planes[4];
};
__shared__ NativeFrame native_frame;

CUDAPIPE_INLINE void
share_native_frame (const Pass &pass)
{
  const int *pitches = pass.in_pitch;

  if (threadIdx.x == 0 && threadIdx.y == 0)
    native_frame = { pass.decode, pass.in_width, pass.in_height, geometry (pass).read_x,
      geometry (pass).read_y, { pitches[0], pitches[1], pitches[2], pitches[3] },
      { pass.in[0], pass.in[1], pass.in[2], pass.in[3] } };
  __syncthreads ();
}

// The samples of one component that a place draws on, along one axis.
template <int N> struct NativeTaps {
  static constexpr int COUNT = N;
  int samples[N];
  float weights[N];
};

// For a place that is `onward` of the way from a pixel to the next, if BETWEEN. Interpolating the
// chroma and then the pixels folds into one set of taps.
template <int SUB, int KNOWN_MODE, bool BETWEEN>
CUDAPIPE_INLINE auto
find_native_taps (int given_mode, int length, int pixel, float onward)
{
  // Only where samples lie between pixels can two neighbours draw on three of them.
  constexpr bool MAY_STRADDLE = IS_GENERAL || KNOWN_MODE != CUDAPIPE_CHROMA_COSITED;
  constexpr int COUNT = SUB == 0 ? 1 + BETWEEN : 2 + (BETWEEN && MAY_STRADDLE);
  int mode = IS_GENERAL ? given_mode : KNOWN_MODE;
  Between here = find_samples (mode, SUB, pixel), next = find_samples (mode, SUB, pixel + 1);
  float weights[3] = { 1 - here.share_of_second, here.share_of_second, 0 };
  NativeTaps<COUNT> taps;

  if constexpr (BETWEEN) {
    bool moves_on = SUB == 0 || next.first > here.first;

    weights[0] = interpolate (weights[0], moves_on ? 0 : 1 - next.share_of_second, onward);
    weights[2] = COUNT == 3 && moves_on ? onward * next.share_of_second : 0;
    weights[1] = 1 - weights[0] - weights[2];
  }
#pragma unroll
  for (int i = 0; i < COUNT; i++) {
    int sample = (SUB ? here.first : pixel) + i, last = subsampled (length, SUB) - 1;

    taps.samples[i] = i > 0 ? min (sample, last) : SUB ? max (sample, 0) : sample;
    taps.weights[i] = COUNT == 1 ? 1 : weights[i];
  }
  return taps;
}

// (x, y) is within the frame.
template <bool BETWEEN>
CUDAPIPE_INLINE float4
read_native (int x, int y, float rightward = 0, float downward = 0)
{
  const NativeFrame &frame = native_frame;
  float4 codes = make_float4 (0, 0, 0, 0);

  for_each_component ([&] (auto c) ALWAYS_INLINE {
    constexpr int PLANE = recipe.in.components[c].plane;
    auto across = find_native_taps<sub_x (recipe.in, c), recipe.geometry.read_x, BETWEEN> (
        frame.chroma_x, frame.width, x, rightward);
    auto down = find_native_taps<sub_y (recipe.in, c), recipe.geometry.read_y, BETWEEN> (
        frame.chroma_y, frame.height, y, downward);
    float sum = -0.0f; // which, unlike 0, the compiler may drop from a sum

#pragma unroll
    for (int j = 0; j < down.COUNT; j++) {
      const char *row = frame.planes[PLANE] +
          (unsigned long long) (unsigned) down.samples[j] * (unsigned) frame.pitches[PLANE];
      float line = -0.0f;

#pragma unroll
      for (int i = 0; i < across.COUNT; i++)
        line += across.weights[i] * load_sample (c, row, across.samples[i]);
      sum += down.weights[j] * line;
    }
    channel (codes, c) = sum;
  });
  return decode (frame.decode, codes);
}

CUDAPIPE_INLINE float4
read_clamped (int x, int y)
{
  return read_native<false> (
      clamp (x, 0, native_frame.width - 1), clamp (y, 0, native_frame.height - 1));
}
} // namespace cudapipe

static __device__ __forceinline__ float4
cudapipe_native_sample (float x, float y)
{
  int left = (int) x, top = (int) y;

  return cudapipe::read_native<true> (left, top, x - left, y - top);
}
