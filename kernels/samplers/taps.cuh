/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading the samples and the weights that a table of taps lists. */
#pragma once

#include <cudapipe/pass/block.cuh>

namespace cudapipe
{
// Calls visit (c) for the input's full-size components if KIND is 0, and else for the others.
template <typename In, int KIND, typename Visit>
CUDAPIPE_INLINE void
for_each_of_kind (const Visit &visit)
{
  for_each_component<In> ([&] (auto c) ALWAYS_INLINE {
    FIXED_IF (is_subsampled (In::format (), c) == KIND)
      visit (c);
  });
}

// The `count` samples from x, in any row of one kind of component. They are at most TAPS, and
// exactly that if IS_WHOLE.
template <int TAPS, typename In, int KIND, bool IS_WHOLE> struct Strip {
  int x, count;
  const char *starts[4]; // for each component that leads
  unsigned pitches[4], skipped_bits[4];

  // The first component of this kind in the same plane, whose loads serve the others too.
  CUDAPIPE_INLINE FIXED_FUNCTION int leader (int c)
  {
    const Format &format = In::format ();
    int first = KIND;

    while (!format.components[first].depth || is_subsampled (format, first) != KIND ||
        format.components[first].plane != format.components[c].plane)
      first++;
    return first;
  }

  // The cache serves a word as fast as a byte, so narrow samples are cut out of aligned words.
  CUDAPIPE_INLINE constexpr bool is_cut_from_words (int step)
  {
    return !IS_GENERIC &&
        (step == 3 || ((step == 1 || step == 2) && (TAPS * step + 3) / 4 + 1 < TAPS));
  }

  __device__ __forceinline__ void start (const Pass &pass, int first, int length)
  {
    x = first, count = length;
    for_each_of_kind<In, KIND> ([&] (auto c) ALWAYS_INLINE {
      FIXED int plane = In::format ().components[c].plane, step = In::format ().components[c].step;
      unsigned byte = x * step, skipped = is_cut_from_words (step) ? byte & 3 : 0;

      FIXED_IF (leader (c) == c) {
        starts[c] = keep (pass.in[plane] + (byte - skipped));
        pitches[c] = pass.in_pitch[plane];
        skipped_bits[c] = keep (8 * skipped);
      }
    });
  }

  // Gives tiny codes. Those past `count` get any finite value.
  __device__ __forceinline__ void load (int y, float (&codes)[4][TAPS]) const
  {
    [[maybe_unused]] unsigned words[4][TAPS + 1];
    const char *rows[4];

    for_each_of_kind<In, KIND> ([&] (auto c) ALWAYS_INLINE {
      FIXED int step = In::format ().components[c].step, first = leader (c);

      FIXED_IF (first == c)
        rows[c] = go_down (starts[c], y, pitches[c]);
#ifndef CUDAPIPE_GENERIC
      if constexpr (is_cut_from_words (step)) {
        if constexpr (first == c)
          load_words<step> (rows[c], skipped_bits[c], words[c]);
        repeat (FIX (0), FIX (TAPS), [&] (auto i) ALWAYS_INLINE {
          constexpr Place place = locate (In::format (), decltype (c){}, i);
          codes[c][i] =
              extract<In> (c, words[first][place.offset / 4], place.offset % 4, place.shift, TINY);
        });
      } else
#endif
      {
        // From the first sample's address, the others are at constant distances. v210 has no step.
#pragma unroll
        for (int i = 0; i < TAPS; i++)
          codes[c][i] =
              i == 0 || i < count ? load_sample<In> (c, rows[first], step ? i : x + i, TINY) : 0;
      }
    });
  }

  // The words start with the first sample.
  template <int STEP>
  __device__ __forceinline__ void load_words (const char *from, int skipped, unsigned *words) const
  {
    constexpr int N_WORDS = (TAPS * STEP + 3) / 4;

#pragma unroll
    for (int i = 0; i <= N_WORDS; i++) {
      bool is_needed = i == 0 || (IS_WHOLE && i < N_WORDS) || 32 * i < skipped + 8 * count * STEP;
      words[i] = is_needed ? __ldg ((const unsigned *) from + i) : 0;
    }
#pragma unroll
    for (int i = 0; i < N_WORDS; i++)
      words[i] = __funnelshift_r (words[i], words[i + 1], skipped);
  }
};

// The weights of four taps of an entry.
CUDAPIPE_INLINE float4
load_weights (const CudapipeTaps &taps, int group, int entry)
{
  return __ldg ((const float4 *) taps.weights + (group * taps.stride + entry));
}

// A float may be infinite or not a number, which a weight of 0 must not spread.
CUDAPIPE_INLINE float
add_tap (float weight, float value, float sum)
{
  return recipe.in.packing == CUDAPIPE_PACKING_FLOAT && weight == 0 ? sum
                                                                    : fmaf (weight, value, sum);
}
} // namespace cudapipe
