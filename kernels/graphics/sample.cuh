/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One sample of the frame that is painted on, in any format. */
#pragma once

#include <cudapipe/graphics/abi.h>
#include <cudapipe/pass/pack.cuh>

namespace cudapipe
{
template <bool IS_BYTE> struct Sample {
  char *word;
  int word_size, packing, shift;
  unsigned largest;

  __device__ __forceinline__ Sample (const CudapipePaintArg &paint, int c, int x, int y)
  {
    const CudapipeComponent &component = paint.format.components[c];
    Place place =
        IS_BYTE ? Place{ component.offset + x * component.step, 0 } : locate (paint.format, c, x);

    word = paint.planes[component.plane] + (long long) y * paint.pitches[component.plane] +
        place.offset;
    word_size = IS_BYTE ? 1 : paint.format.word_size;
    packing = IS_BYTE ? CUDAPIPE_PACKING_LITTLE_ENDIAN : paint.format.packing;
    shift = place.shift;
    largest = IS_BYTE ? 255 : ~0u >> (32 - component.depth);
  }

  // The methods below take what this gives, so that a thread can do other work meanwhile.
  __device__ __forceinline__ unsigned load () const
  {
    return word_size == 1 ? *(unsigned char *) word
        : word_size == 2  ? *(unsigned short *) word
                          : *(volatile unsigned *) word;
  }

  __device__ __forceinline__ unsigned in_order (unsigned bytes) const
  {
    return packing == CUDAPIPE_PACKING_BIG_ENDIAN ? __byte_perm (bytes, 0, 0x4401) : bytes;
  }

  __device__ __forceinline__ unsigned bits (unsigned loaded) const
  {
    return in_order (loaded) >> shift & largest;
  }

  __device__ __forceinline__ float value (unsigned loaded) const
  {
    return packing == CUDAPIPE_PACKING_FLOAT ? __uint_as_float (bits (loaded))
        : packing == CUDAPIPE_PACKING_HALF   ? from_half_bits (bits (loaded))
                                             : bits (loaded);
  }

  __device__ __forceinline__ float opaque () const
  {
    return packing == CUDAPIPE_PACKING_FLOAT ? 1.0f : (float) largest;
  }

  __device__ __forceinline__ void replace (unsigned loaded, float value) const
  {
    unsigned code = packing == CUDAPIPE_PACKING_FLOAT ? __float_as_uint (value)
        : packing == CUDAPIPE_PACKING_HALF            ? to_half_bits (value)
                                           : __float2uint_rn (fminf (fmaxf (value, 0.0f), largest));

    if (word_size == 1)
      *(unsigned char *) word = code;
    else if (word_size == 2)
      *(unsigned short *) word = in_order (code << shift);
    else // Other threads may have samples in this word.
      atomicXor ((unsigned *) word, (code ^ bits (loaded)) << shift);
  }
};
} // namespace cudapipe
