/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading and writing the samples of any format. */
#pragma once

#include "recipe.cuh"

namespace cudapipe
{

// A whole number under 2^23, put under these bits, reads as that number plus 2^23. Converting that
// way takes none of the GPU's slow conversion instructions.
constexpr unsigned MAGIC_BITS = 0x4B000000;
constexpr float MAGIC = 8388608.0f;

// Read as a float with no bits added, a code is a denormal: itself times 2^-149. A filter whose
// weights are 2^126 times too large then needs no conversion at all, and is 2^23 times too small.
constexpr float TINY_GAIN = 0x1p126f;

struct Place {
  int offset, shift; // of the word in the row, and of the sample in the word
};

CUDAPIPE_INLINE bool
is_subsampled (const Format &format, int c)
{
  return (c == 1 || c == 2) && (format.sub_x || format.sub_y);
}

CUDAPIPE_INLINE int
sub_x (const Format &format, int c)
{
  return is_subsampled (format, c) ? format.sub_x : 0;
}

CUDAPIPE_INLINE int
sub_y (const Format &format, int c)
{
  return is_subsampled (format, c) ? format.sub_y : 0;
}

CUDAPIPE_INLINE int
subsampled (int length, int sub)
{
  return (length + (1 << sub) - 1) >> sub;
}

CUDAPIPE_INLINE Place
locate (const Format &format, int c, int x)
{
  if (format.packing == PACKING_V210) {
    unsigned in_uyvy_order = c == 0 ? 2 * x + 1 : 4 * x + 2 * (c - 1);
    return { (int) (in_uyvy_order / 3 * 4), (int) (in_uyvy_order % 3 * 10) };
  }
  const Component &component = format.components[c];
  return { component.offset + x * component.step, component.shift };
}

// The bytes that hold `count` samples, which are whole groups.
CUDAPIPE_INLINE int
run_bytes (const Format &format, int c, int count)
{
  return format.packing == PACKING_V210 ? (unsigned) count / (c == 0 ? 6 : 3) * 16
                                        : count * format.components[c].step;
}

// The widest access that a run of this size is aligned for.
CUDAPIPE_INLINE int
access_size (int bytes)
{
  return min (bytes & -bytes, 16);
}

// Gives the sample that starts at byte `byte` of `word`, with `high` as its upper bits.
CUDAPIPE_INLINE unsigned
extract (const Format &format, int c, unsigned word, int byte, int shift, unsigned high)
{
  int depth = format.components[c].depth;

  if (format.packing == PACKING_FLOAT)
    return word;
  if (depth == 8)
    return __byte_perm (word, high, 0x7640 + byte);
  if (format.word_size == 2) {
    bool swapped = format.packing == PACKING_BIG_ENDIAN;
    word = __byte_perm (word, high, 0x7600 + (byte + !swapped) * 16 + byte + swapped);
    if (depth == 16)
      return word;
  }
  return (word >> shift & ((1u << depth) - 1)) | high;
}

CUDAPIPE_INLINE float
to_float (const Format &format, unsigned bits, bool tiny)
{
  return format.packing == PACKING_FLOAT || tiny ? __uint_as_float (bits)
                                                 : __uint_as_float (bits) - MAGIC;
}

template <int WORDS>
CUDAPIPE_INLINE void
load_words (const char *from, int bytes, unsigned (&words)[WORDS])
{
  int size = access_size (bytes);

  CUDAPIPE_UNROLL
  for (int i = 0; i < WORDS; i++) {
    if (4 * i >= bytes)
      break;
    if (size == 16 && i % 4 == 0 && i + 3 < WORDS) {
      uint4 four = __ldg ((const uint4 *) from + i / 4);
      words[i] = four.x, words[i + 1] = four.y, words[i + 2] = four.z, words[i + 3] = four.w;
    } else if (size == 8 && i % 2 == 0 && i + 1 < WORDS) {
      uint2 two = __ldg ((const uint2 *) from + i / 2);
      words[i] = two.x, words[i + 1] = two.y;
    } else if (size == 4) {
      words[i] = __ldg ((const unsigned *) from + i);
    } else if (size < 4) {
      words[i] = 0;
      CUDAPIPE_UNROLL
      for (int byte = 0; byte < 4; byte++) {
        const char *at = from + 4 * i + byte;
        if (byte % size == 0 && 4 * i + byte < bytes)
          words[i] |= (unsigned) (size == 2 ? __ldg ((const unsigned short *) at)
                                            : __ldg ((const unsigned char *) at))
              << 8 * byte;
      }
    }
  }
}

// One sample's code. Where a pixel's samples can come in one load, each asks for that same load,
// and the compiler makes it once.
CUDAPIPE_INLINE float
load_sample (const Format &format, int c, const char *row, int x, bool tiny = false)
{
  Place place = locate (format, c, x);
  unsigned high = tiny ? 0 : MAGIC_BITS;

#ifndef CUDAPIPE_GENERIC
  const Component &component = format.components[c];
  if (format.packing != PACKING_V210 && access_size (component.step) == component.step) {
    unsigned words[4];
    load_words (row + x * component.step, component.step, words);
    return to_float (format,
        extract (format, c, words[component.offset / 4], component.offset % 4, place.shift, high),
        tiny);
  }
#endif
  const char *at = row + place.offset;
  unsigned word = format.word_size == 4 ? __ldg ((const unsigned *) at)
      : format.word_size == 2           ? __ldg ((const unsigned short *) at)
                                        : __ldg ((const unsigned char *) at);
  return to_float (format, extract (format, c, word, 0, place.shift, high), tiny);
}

// The codes of `count` samples from x, which is a multiple of `count`. Unless the run is `inside`
// the row, samples past `last` repeat it.
template <int MAX_COUNT>
CUDAPIPE_INLINE void
load_run (const Format &format, int c, const char *row, int x, int count, bool inside, int last,
    float *codes, bool tiny = false)
{
  unsigned words[4 * MAX_COUNT];

  if (inside)
    load_words (row + run_bytes (format, c, x), run_bytes (format, c, count), words);
  CUDAPIPE_UNROLL
  for (int i = 0; i < MAX_COUNT; i++) {
    if (i >= count)
      break;
    Place place = locate (format, c, i);
    codes[i] = inside ? to_float (format,
                            extract (format, c, words[place.offset / 4], place.offset % 4,
                                place.shift, tiny ? 0 : MAGIC_BITS),
                            tiny)
                      : load_sample (format, c, row, min (x + i, last), tiny);
  }
}

CUDAPIPE_INLINE unsigned
to_half_bits (float value)
{
#ifdef __CUDA_ARCH__
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
#else
  unsigned sign = __float_as_uint (value) >> 16 & 0x8000,
           size = __float_as_uint (value) & 0x7FFFFFFF;
  if (size >= 0x47800000)
    return sign | (size > 0x7F800000 ? 0x7E00 : 0x7C00);
  if (size < 0x38800000)
    return sign | (__float_as_uint (__uint_as_float (size) + 0.5f) & 0x7FF);
  return sign | (size - 0x38000000 + 0xFFF + (size >> 13 & 1)) >> 13;
#endif
}

// Puts sample i of a run into its words. For whole-number formats, 0..1 is the range of codes.
CUDAPIPE_INLINE void
insert (const Format &format, int c, int i, float value, unsigned *words)
{
  Place place = locate (format, c, i);
  unsigned &word = words[place.offset / 4];
  int byte = place.offset % 4, depth = format.components[c].depth;

  if (format.packing == PACKING_FLOAT) {
    word = __float_as_uint (value);
    return;
  }
  unsigned largest = (1u << depth) - 1;
  unsigned bits = format.packing == PACKING_HALF
      ? to_half_bits (value)
      : __float_as_uint (fmaf (__saturatef (value), largest, MAGIC));
  if (depth == 8 || depth == 16) {
    unsigned taken = depth == 8 ? 0x4 : format.packing == PACKING_BIG_ENDIAN ? 0x45 : 0x54;
    unsigned nibbles = depth == 8 ? 0xF : 0xFF;
    word = __byte_perm (word, bits, (0x3210 & ~(nibbles << 4 * byte)) | taken << 4 * byte);
  } else {
    word |= (bits & largest) << (place.shift + 8 * byte);
  }
}

// Stores a run of `bytes`, or as much of it as there is `room` for.
template <int WORDS>
CUDAPIPE_INLINE void
store_words (
    char *to, int bytes, int room, int word_size, bool wide, const unsigned (&words)[WORDS])
{
  int size = wide ? access_size (bytes) : word_size;

  CUDAPIPE_UNROLL
  for (int i = 0; i < WORDS; i++) {
    if (4 * i >= bytes)
      break;
    if (size == 16 && i % 4 == 0 && i + 3 < WORDS) {
      ((uint4 *) to)[i / 4] = make_uint4 (words[i], words[i + 1], words[i + 2], words[i + 3]);
    } else if (size == 8 && i % 2 == 0 && i + 1 < WORDS) {
      ((uint2 *) to)[i / 2] = make_uint2 (words[i], words[i + 1]);
    } else if (size <= 4) {
      CUDAPIPE_UNROLL
      for (int byte = 0; byte < 4; byte++) {
        int at = 4 * i + byte;
        if (byte % size || at >= bytes || (!wide && at >= room))
          continue;
        if (size == 4)
          *(unsigned *) (to + at) = words[i];
        else if (size == 2)
          *(unsigned short *) (to + at) = words[i] >> 8 * byte;
        else
          to[at] = words[i] >> 8 * byte;
      }
    }
  }
}

} // namespace cudapipe
