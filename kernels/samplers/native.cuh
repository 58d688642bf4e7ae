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
  uint2 inner_size;       // without the rim
  int chroma_x, chroma_y; // CudapipeChroma
  alignas (16) int pitches[4];
  const char *planes[4];
};
__shared__ NativeFrame native_frame;

// No tap of a pixel that is this far from every edge lies beyond the frame.
constexpr int NATIVE_RIM = 2 << (recipe.in.sub_x | recipe.in.sub_y);

CUDAPIPE_INLINE void
share_native_frame (const Pass &pass)
{
  const int *pitches = pass.in_pitch;

  if (threadIdx.x == 0 && threadIdx.y == 0)
    native_frame = { pass.decode, pass.in_width, pass.in_height,
      make_uint2 (
          max (pass.in_width - 2 * NATIVE_RIM, 0), max (pass.in_height - 2 * NATIVE_RIM, 0)),
      geometry (pass).read_x, geometry (pass).read_y,
      { pitches[0], pitches[1], pitches[2], pitches[3] },
      { pass.in[0], pass.in[1], pass.in[2], pass.in[3] } };
  __syncthreads ();
}

// The samples of one component that a place draws on, along one axis.
template <int N> struct NativeTaps {
  static constexpr int COUNT = N;
  int first;
  float weights[3];
};

// For a position from `pixel` up to the next, which is that pixel unless BETWEEN. Interpolating the
// chroma and then the pixels folds into one set of taps. Their weights add up to `total`.
template <int SUB, int KNOWN_MODE, bool BETWEEN>
CUDAPIPE_INLINE auto
find_native_taps (int given_mode, int pixel, float position, float total)
{
  // Only where samples lie between pixels can two neighbours draw on three of them.
  constexpr bool MAY_STRADDLE = IS_GENERAL || KNOWN_MODE == CUDAPIPE_CHROMA_CENTRED;
  constexpr int COUNT = SUB == 0 ? 1 + BETWEEN : 2 + (BETWEEN && MAY_STRADDLE);
  constexpr float STEP = 1.0f / (1 << SUB);
  bool centred = SUB && (IS_GENERAL ? given_mode : KNOWN_MODE) == CUDAPIPE_CHROMA_CENTRED;
  int first = (centred ? pixel - (1 << SUB) / 2 : pixel) >> SUB;
  float place = COUNT == 1 ? 0 : position * STEP - (centred ? (1 - STEP) / 2 : 0) - first;
  NativeTaps<COUNT> taps = { first, { total - place * total, place * total } };

  if (COUNT == 3 && centred) {
    taps.weights[2] = total * __saturatef (place / 2 - (2 - STEP) / 4);
    taps.weights[1] -= 2 * taps.weights[2];
    taps.weights[0] += taps.weights[2];
  }
  return taps;
}

template <typename C>
CUDAPIPE_INLINE const char *
native_row (C c, unsigned y)
{
  constexpr int PLANE = recipe.in.components[c].plane;
  return native_frame.planes[PLANE] +
      (unsigned long long) y * (unsigned) native_frame.pitches[PLANE];
}

// The position is within the frame, and (x, y) is its whole part. If it is INNER, it is not in the
// rim.
template <bool BETWEEN, bool INNER>
CUDAPIPE_INLINE float4
read_native (int x, int y, float2 position)
{
  const NativeFrame &frame = native_frame;
  float4 codes = make_float4 (0, 0, 0, 0);

  for_each_component ([&] (auto c) ALWAYS_INLINE {
    constexpr int ACROSS = sub_x (recipe.in, c), DOWN = sub_y (recipe.in, c);
    constexpr int STEP = recipe.in.components[c].step;
    // Together, the weights make up for TINY codes.
    auto across = find_native_taps<ACROSS, recipe.geometry.read_x, BETWEEN> (
        frame.chroma_x, x, position.x, 0x1p126f);
    auto down = find_native_taps<DOWN, recipe.geometry.read_y, BETWEEN> (
        frame.chroma_y, y, position.y, 0x1p23f);
    auto limit = [] (int sample, int length, int sub) ALWAYS_INLINE {
      return INNER || !(sub || BETWEEN) ? sample : clamp (sample, 0, subsampled (length, sub) - 1);
    };
    float sum = -0.0f; // which, unlike 0, the compiler may drop from a sum

#pragma unroll
    for (int j = 0; j < down.COUNT; j++) {
      const char *row = native_row (c, limit (down.first + j, frame.height, DOWN));
      float line = -0.0f;

#pragma unroll
      for (int i = 0; i < across.COUNT; i++) {
        // The first form lets a row's taps share one address.
        float code = INNER && recipe.in.packing != CUDAPIPE_PACKING_V210
            ? load_sample (c, row + (unsigned) across.first * STEP, i, TINY)
            : load_sample (c, row, limit (across.first + i, frame.width, ACROSS), TINY);
        line += across.weights[i] * code;
      }
      sum += down.weights[j] * line;
    }
    channel (codes, c) = sum;
  });
  return decode (frame.decode, codes);
}

CUDAPIPE_INLINE float4
read_clamped (int x, int y)
{
  x = clamp (x, 0, native_frame.width - 1);
  y = clamp (y, 0, native_frame.height - 1);
  return read_native<false, false> (x, y, make_float2 (x, y));
}

static __device__ __noinline__ float4
sample_clamped (float x, float y)
{
  x = fminf (fmaxf (x, 0.0f), native_frame.width - 1.0f);
  y = fminf (fmaxf (y, 0.0f), native_frame.height - 1.0f);
  return read_native<true, false> (x, y, make_float2 (x, y));
}

// One component of a patch that is within the frame, by wide loads.
template <int C>
CUDAPIPE_INLINE void
read_patch_component (Fixed<C> c, int left, int top, float4 (&pixels)[2][4])
{
  constexpr int ACROSS = sub_x (recipe.in, C), DOWN = sub_y (recipe.in, C), COUNT = 4 >> ACROSS;
  int x = left >> ACROSS, y = top >> DOWN;
  int last_x = subsampled (native_frame.width, ACROSS) - 1,
      last_y = subsampled (native_frame.height, DOWN) - 1;
  // They start a sample before the patch. The compiler drops those that no pixel draws on.
  float codes[4][COUNT + 2];

#pragma unroll
  for (int j = 1 - DOWN; j < 3; j++) {
    const char *row = native_row (c, DOWN ? clamp (y + j - 1, 0, last_y) : y + j - 1);

    load_whole_run<COUNT> (c, row, x, &codes[j][1]);
    if constexpr (ACROSS) {
      codes[j][0] = load_sample (c, row, max (x - 1, 0));
      codes[j][COUNT + 1] = load_sample (c, row, min (x + COUNT, last_x));
    }
  }
#pragma unroll
  for (int i = 0; i < 8; i++) {
    Between u = find_samples (recipe.geometry.read_x, ACROSS, i % 4),
            v = find_samples (recipe.geometry.read_y, DOWN, i / 4);
    auto down = [&] (int column) ALWAYS_INLINE {
      float upper = codes[v.first + 1][column];
      return v.share_of_second == 0
          ? upper
          : interpolate (upper, codes[v.first + 2][column], v.share_of_second);
    };

    channel (pixels[i / 4][i % 4], C) = u.share_of_second == 0
        ? down (u.first + 1)
        : interpolate (down (u.first + 1), down (u.first + 2), u.share_of_second);
  }
}
} // namespace cudapipe

// A coordinate that is not a number becomes 0, which is in the rim.
static __device__ __forceinline__ float4
cudapipe_native_sample (float x, float y)
{
  using namespace cudapipe;
  unsigned left = __float2int_rz (x), top = __float2int_rz (y);
  uint2 inner = native_frame.inner_size;

  if (left - NATIVE_RIM >= inner.x || top - NATIVE_RIM >= inner.y)
    return sample_clamped (x, y);
  return read_native<true, true> (left, top, make_float2 (x, y));
}

// Gives false if the patch must be read pixel by pixel.
static __device__ __forceinline__ bool
cudapipe_native_patch (unsigned column, unsigned row, float4 (&pixels)[2][4])
{
  using namespace cudapipe;

  if constexpr (IS_GENERAL || recipe.in.packing == CUDAPIPE_PACKING_V210) {
    return false;
  } else {
    if (column >= (unsigned) native_frame.width / 4 || row >= (unsigned) native_frame.height / 2)
      return false;
    for_each_component (
        [&] (auto c) ALWAYS_INLINE { read_patch_component (c, 4 * column, 2 * row, pixels); });
#pragma unroll
    for (int i = 0; i < 8; i++)
      pixels[i / 4][i % 4] = decode (native_frame.decode, pixels[i / 4][i % 4]);
    return true;
  }
}
