/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where samples lie in any format, and reading the input's. */
#pragma once

#include <cudapipe/pass/recipe.cuh>

namespace cudapipe
{

// A whole number under 2^23, put under these bits, reads as that number plus 2^23. Converting that
// way takes none of the GPU's slow conversion instructions.
constexpr unsigned MAGIC_BITS = 0x4B000000;
constexpr float MAGIC = 8388608.0f;

// How a code is read: as itself, with MAGIC added, or with no bits added. Read as a float, it is
// then tiny: itself times 2^-149. A filter whose weights make up for that needs no conversion at
// all.
enum Form {
  EXACT,
  RAISED,
  TINY
};

struct Place {
  int offset, shift; // of the word in the row, and of the sample in the word
};

CUDAPIPE_INLINE constexpr bool
is_subsampled (const Format &format, int c)
{
  return (c == 1 || c == 2) && (format.sub_x || format.sub_y);
}

CUDAPIPE_INLINE constexpr int
sub_x (const Format &format, int c)
{
  return is_subsampled (format, c) ? format.sub_x : 0;
}

CUDAPIPE_INLINE constexpr int
sub_y (const Format &format, int c)
{
  return is_subsampled (format, c) ? format.sub_y : 0;
}

CUDAPIPE_INLINE constexpr Place
locate_in_v210 (int c, int x)
{
  unsigned in_uyvy_order = c == 0 ? 2 * x + 1 : 4 * x + 2 * (c - 1);
  return { (int) (in_uyvy_order / 3 * 4), (int) (in_uyvy_order % 3 * 10) };
}

CUDAPIPE_INLINE constexpr Place
locate (const Format &format, int c, int x)
{
  const CudapipeComponent &component = format.components[c];
  return format.packing == CUDAPIPE_PACKING_V210
      ? locate_in_v210 (c, x)
      : Place{ component.offset + x * component.step, component.shift };
}

// The bytes that hold `count` samples, which are whole groups.
CUDAPIPE_INLINE constexpr int
run_bytes (const Format &format, int c, int count)
{
  return format.packing == CUDAPIPE_PACKING_V210 ? (unsigned) count / (c == 0 ? 6 : 3) * 16
                                                 : count * format.components[c].step;
}

// The component that gives a plane its rows and their length, or -1 if there is no such plane.
CUDAPIPE_INLINE constexpr int
first_component (const Format &format, int plane)
{
  for (int c = 0; c < 4; c++) {
    if (format.components[c].depth && format.components[c].plane == plane)
      return c;
  }
  return -1;
}

// The widest access that a run of this size is aligned for.
CUDAPIPE_INLINE constexpr int
access_size (int bytes)
{
  return bytes % 16 ? bytes & -bytes : 16;
}

// Calls visit (c) for each component that the input has.
template <typename In = Input, typename Visit>
CUDAPIPE_INLINE void
for_each_component (const Visit &visit)
{
  repeat (FIX (0), FIX (4), [&] (auto c) ALWAYS_INLINE {
    FIXED_IF (In::format ().components[c].depth != 0)
      visit (c);
  });
}

template <typename In = Input, typename C>
CUDAPIPE_INLINE const char *
input_row (const Pass &pass, C c, unsigned y)
{
  FIXED int plane = In::format ().components[c].plane;
  return go_down (pass.in[plane], y, pass.in_pitch[plane]);
}

CUDAPIPE_INLINE float
from_half_bits (unsigned bits)
{
#ifdef __CUDA_ARCH__
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((unsigned short) bits));
  return value;
#else
  unsigned size = (bits & 0x7FFF) << 13;
  float value =
      size >= 0x0F800000 ? __uint_as_float (size | 0x7F800000) : __uint_as_float (size) * 0x1p112f;
  return bits & 0x8000 ? -value : value;
#endif
}

// The code of the sample that starts at byte `byte` of `word`.
template <typename In = Input, typename C>
CUDAPIPE_INLINE float
extract (C c, unsigned word, int byte, int shift, Form form)
{
  FIXED int depth = In::format ().components[c].depth,
            swapped = In::format ().packing == CUDAPIPE_PACKING_BIG_ENDIAN;
  unsigned high = form == TINY ? 0 : MAGIC_BITS;

  FIXED_IF (depth == 32) {
    return __uint_as_float (word);
  } else {
    FIXED_IF (depth == 8)
      word = __byte_perm (word, high, 0x7640 + byte);
    FIXED_IF (In::format ().word_size == 2)
      word = __byte_perm (word, high, 0x7600 + (byte + !swapped) * 16 + byte + swapped);
    FIXED_IF (depth != 8 && depth != 16)
      word = (word >> shift & ((1u << depth) - 1)) | high;
    return form == EXACT ? __uint_as_float (word) - MAGIC : __uint_as_float (word);
  }
}

#ifndef CUDAPIPE_GENERIC

template <int BYTES> struct Run {
  unsigned words[(BYTES + 3) / 4];

  __device__ __forceinline__ Run (const char *from)
  {
    constexpr int SIZE = access_size (BYTES);

#pragma unroll
    for (int i = 0; i < BYTES / SIZE; i++) {
      if constexpr (SIZE == 16) {
        uint4 four = __ldg ((const uint4 *) from + i);
        words[4 * i] = four.x, words[4 * i + 1] = four.y, words[4 * i + 2] = four.z,
                  words[4 * i + 3] = four.w;
      } else if constexpr (SIZE == 8) {
        uint2 two = __ldg ((const uint2 *) from + i);
        words[2 * i] = two.x, words[2 * i + 1] = two.y;
      } else if constexpr (SIZE == 4) {
        words[i] = __ldg ((const unsigned *) from + i);
      } else {
        unsigned part = SIZE == 2 ? __ldg ((const unsigned short *) from + i)
                                  : __ldg ((const unsigned char *) from + i);
        int byte = i * SIZE;
        words[byte / 4] = byte % 4 ? words[byte / 4] | part << byte % 4 * 8 : part;
      }
    }
  }
};

// The codes of COUNT samples from x, which is a multiple of COUNT. Components that share a plane
// ask for the same loads, which the compiler makes once.
template <int COUNT, typename In = Input, typename C>
CUDAPIPE_INLINE void
load_whole_run (C c, const char *row, int x, float *codes, Form form = EXACT)
{
  constexpr int BYTES = run_bytes (In::format (), c, COUNT);
  Run<BYTES> run (row + (unsigned) x / COUNT * BYTES);

  repeat (FIX (0), FIX (COUNT), [&] (auto i) ALWAYS_INLINE {
    constexpr Place place = locate (In::format (), C{}, i);
    codes[i] = extract<In> (C{}, run.words[place.offset / 4], place.offset % 4, place.shift, form);
  });
}

#endif

template <typename In = Input, typename C>
CUDAPIPE_INLINE float
load_sample (C c, const char *row, int x, Form form = EXACT)
{
  FIXED CudapipeComponent component = In::format ().components[c];
  FIXED int word_size = In::format ().word_size;
  Place place = In::format ().packing == CUDAPIPE_PACKING_V210
      ? locate_in_v210 (c, x)
      : Place{ component.offset + x * component.step, component.shift };

#ifndef CUDAPIPE_GENERIC
  if constexpr (component.step > word_size && access_size (component.step) == component.step) {
    Run<component.step> run (row + (unsigned) x * component.step);
    return extract<In> (
        c, run.words[component.offset / 4], component.offset % 4, component.shift, form);
  } else
#endif
  {
    const char *at = row + (unsigned) place.offset;
    unsigned word = word_size == 4 ? __ldg ((const unsigned *) at)
        : word_size == 2           ? __ldg ((const unsigned short *) at)
                                   : __ldg ((const unsigned char *) at);

    // A byte has nothing beside it to cut away.
    if (word_size == 1 && form == TINY)
      return __uint_as_float (word);
    return extract<In> (c, word, 0, place.shift, form);
  }
}

#ifndef CUDAPIPE_GENERIC

// A run that is not INSIDE its row is read sample by sample, and those past `last` repeat it.
template <int COUNT, bool INSIDE, typename C>
CUDAPIPE_INLINE void
load_run (C c, const char *row, int x, int last, float *codes, Form form = EXACT)
{
  if constexpr (INSIDE) {
    load_whole_run<COUNT> (c, row, x, codes, form);
  } else {
#pragma unroll
    for (int i = 0; i < COUNT; i++)
      codes[i] = load_sample (c, row, min (x + i, last), form);
  }
}

#endif

} // namespace cudapipe
