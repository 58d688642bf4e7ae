/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rounding the output's samples into words, and storing those. */
#pragma once

#include <cudapipe/pass/format.cuh>

namespace cudapipe
{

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

// Rounds two codes to bytes, and shifts them in under the low half of `rest`.
CUDAPIPE_INLINE unsigned
pack_two (float high, float low, unsigned rest)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 860
  // These three become one instruction.
  unsigned packed;
  asm("{ .reg .s32 a, b; cvt.rni.s32.f32 a, %1; cvt.rni.s32.f32 b, %2;"
      "cvt.pack.sat.u8.s32.b32 %0, a, b, %3; }"
      : "=r"(packed)
      : "f"(high), "f"(low), "r"(rest));
  return packed;
#else
  auto round = [] (float code) ALWAYS_INLINE {
    return __float_as_uint (fminf (fmaxf (code, 0.0f), 255.0f) + MAGIC);
  };
  return __byte_perm (__byte_perm (round (low), round (high), 0x40), rest, 0x5410);
#endif
}

CUDAPIPE_INLINE unsigned
pack_four (const float *codes)
{
  return pack_two (codes[1], codes[0], pack_two (codes[3], codes[2], 0));
}

// Puts sample i of an output run into its words, which start as zeros. This is for samples of more
// than a byte; if they are whole numbers, 0..1 is the range of codes.
template <typename Out, typename C, typename I>
CUDAPIPE_INLINE void
insert (C c, I i, float value, unsigned *words)
{
  FIXED Place place = locate (Out::format (), c, i);
  FIXED int byte = place.offset % 4, depth = Out::format ().components[c].depth,
            packing = Out::format ().packing;
  unsigned &word = words[place.offset / 4];

  FIXED_IF (depth == 32) {
    word = __float_as_uint (value);
  } else {
    FIXED unsigned largest = (1u << depth) - 1,
                   taken = packing == CUDAPIPE_PACKING_BIG_ENDIAN ? 0x45 : 0x54;
    unsigned bits = packing == CUDAPIPE_PACKING_HALF
        ? to_half_bits (value)
        : __float_as_uint (fmaf (__saturatef (value), largest, MAGIC));

    FIXED_IF (depth == 16)
      word = __byte_perm (word, bits, (0x3210 & ~(0xFF << 4 * byte)) | taken << 4 * byte);
    else
      word |= (bits & largest) << (place.shift + 8 * byte);
  }
}

// Stores `bytes` in pieces of `size`, as far as there is `room`.
template <typename Bytes, typename Size>
CUDAPIPE_INLINE void
store_run (char *to, Bytes bytes, Size fixed_size, int room, const unsigned *words)
{
  FIXED int size = fixed_size;

  repeat (FIX (0), FIX (bytes / size), [&] (int i) ALWAYS_INLINE {
    const unsigned *from = words + i * size / 4;

    if (i * size >= room)
      return;
    FIXED_IF (size == 16)
      ((uint4 *) to)[i] = make_uint4 (from[0], from[1], from[2], from[3]);
    else FIXED_IF (size == 8)
      ((uint2 *) to)[i] = make_uint2 (from[0], from[1]);
    else FIXED_IF (size == 4)
      ((unsigned *) to)[i] = *from;
    else FIXED_IF (size == 2)
      ((unsigned short *) to)[i] = *from >> i % 2 * 16;
    else
      to[i] = *from >> i % 4 * 8;
  });
}

} // namespace cudapipe
