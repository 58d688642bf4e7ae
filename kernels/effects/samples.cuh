/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and writes single pixels of a Frame, as codes, for built-in frame kernels.
 *
 * A built-in kernel that includes this may be given the stream's own format, although it lists only
 * float4, and is then compiled for that format. gst/render/planner-frame.c decides when. Planes and
 * pitches are multiples of 16 bytes. */
#pragma once

#ifdef CUDAPIPE_BUILT_IN_LAYOUT
#define CUDAPIPE_RECIPE \
  { \
    CUDAPIPE_BUILT_IN_LAYOUT \
  }
#else
#define CUDAPIPE_RECIPE \
  { \
    { \
      CUDAPIPE_MODEL_RGB, CUDAPIPE_PACKING_FLOAT, 4, 0, 0, 0, 0, \
      { \
        { 0, 0, 16, 0, 32 }, { 0, 4, 16, 0, 32 }, { 0, 8, 16, 0, 32 }, \
        { \
          0, 12, 16, 0, 32 \
        } \
      } \
    } \
  }
#endif

#include <cudapipe/kernel.cuh>
#include <cudapipe/pass/format.cuh>

namespace cudapipe::samples
{
static __device__ constexpr Format FORMAT = recipe.in;
// The pixels that share their chroma.
constexpr int GROUP_X = 1 << FORMAT.sub_x, GROUP_Y = 1 << FORMAT.sub_y;
constexpr bool IS_FLOAT = FORMAT.packing == CUDAPIPE_PACKING_FLOAT,
               IS_V210 = FORMAT.packing == CUDAPIPE_PACKING_V210;

CUDAPIPE_INLINE char *
find_row (const Frame &frame, int plane, unsigned y)
{
  return (char *) frame.planes[plane] + (unsigned long long) y * (unsigned) frame.pitches[plane];
}

// The bytes of a plane's row that hold the first `width` pixels.
CUDAPIPE_INLINE constexpr int
row_bytes (int plane, unsigned width)
{
  // Where luma and chroma share a plane, it holds whole groups.
  int c = FORMAT.components[1].depth && FORMAT.components[1].plane == plane
      ? 1
      : first_component (FORMAT, plane);

  return c < 0  ? 0
      : IS_V210 ? (width + 5) / 6 * 16
                : run_bytes (FORMAT, c, subsampled (width, sub_x (FORMAT, c)));
}

// The bits that hold samples, in four aligned bytes of any plane.
CUDAPIPE_INLINE constexpr unsigned
find_sample_bits ()
{
  constexpr CudapipeComponent FIRST = FORMAT.components[0];

  if (IS_V210)
    return 0x3fffffff;
  if (FORMAT.word_size == 2)
    return (~0u >> (32 - FIRST.depth) << FIRST.shift) * 0x10001;
  // Green is in the middle.
  if (FIRST.step == 4 && !FORMAT.components[3].depth)
    return FORMAT.components[1].offset == 1 ? 0x00ffffff : 0xffffff00;
  return ~0u;
}

// In the output, an x byte is opaque and a word's spare bits are 0, whatever the input had there.
CUDAPIPE_INLINE unsigned
fill_spare_bits (unsigned word)
{
  constexpr unsigned SAMPLE_BITS = find_sample_bits ();

  return FORMAT.word_size == 1 ? word | ~SAMPLE_BITS : word & SAMPLE_BITS;
}

// (x, y) is within the frame. A pixel has the chroma of its group, and 0 for a missing component.
CUDAPIPE_INLINE float4
load_pixel (const Frame &in, int x, int y)
{
  float4 codes = make_float4 (0, 0, 0, 0);

  for_each_component ([&] (auto c) ALWAYS_INLINE {
    constexpr int PLANE = FORMAT.components[c].plane;

    channel (codes, c) =
        load_sample (c, find_row (in, PLANE, y >> sub_y (FORMAT, c)), x >> sub_x (FORMAT, c));
  });
  return codes;
}

template <int C>
CUDAPIPE_INLINE unsigned
round_code (Fixed<C>, float4 codes)
{
  constexpr unsigned MASK = (1ull << FORMAT.components[C].depth) - 1;

  return __float_as_uint (channel (codes, C) + MAGIC) & MASK;
}

template <int C>
CUDAPIPE_INLINE void
store_sample (const Frame &out, Fixed<C> c, int x, int y, float4 codes)
{
  constexpr CudapipeComponent COMPONENT = FORMAT.components[C];
  Place place = IS_V210 ? locate_in_v210 (C, x)
                        : Place{ COMPONENT.offset + x * COMPONENT.step, COMPONENT.shift };
  char *at = find_row (out, COMPONENT.plane, y) + (unsigned) place.offset;
  unsigned word = round_code (c, codes) << place.shift;

  if constexpr (IS_V210) {
    // The word's other samples belong to other threads.
    atomicAnd ((unsigned *) at, ~(0x3ffu << place.shift));
    atomicOr ((unsigned *) at, word);
  } else if constexpr (FORMAT.word_size == 2) {
    *(unsigned short *) at =
        FORMAT.packing == CUDAPIPE_PACKING_BIG_ENDIAN ? __byte_perm (word, 0, 1) : word;
  } else {
    *at = word;
  }
}

// Stores all but subsampled chroma. The codes must be within their range.
CUDAPIPE_INLINE void
store_pixel (const Frame &out, int x, int y, float4 codes)
{
  if constexpr (IS_FLOAT) {
    ((float4 *) find_row (out, 0, y))[x] = codes;
  } else if constexpr (FORMAT.components[0].step == 4) {
    unsigned word = 0;

    for_each_component ([&] (auto c) ALWAYS_INLINE {
      constexpr CudapipeComponent COMPONENT = FORMAT.components[c];

      word |= round_code (c, codes) << (8 * COMPONENT.offset + COMPONENT.shift) % 32;
    });
    ((unsigned *) find_row (out, 0, y))[x] = fill_spare_bits (word);
  } else {
    for_each_component ([&] (auto c) ALWAYS_INLINE {
      if constexpr (!is_subsampled (FORMAT, c))
        store_sample (out, c, x, y, codes);
    });
  }
}

// Stores the subsampled chroma of the group that has the pixel (x, y).
CUDAPIPE_INLINE void
store_chroma (const Frame &out, int x, int y, float4 codes)
{
  for_each_component ([&] (auto c) ALWAYS_INLINE {
    if constexpr (is_subsampled (FORMAT, c))
      store_sample (out, c, (unsigned) x / GROUP_X, (unsigned) y / GROUP_Y, codes);
  });
}
} // namespace cudapipe::samples
