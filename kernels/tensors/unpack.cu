/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a frame of video from a tensor, undoing its normalisation. */
#define CUDAPIPE_GENERIC

#include <cudapipe/pass/format.cuh>
#include <cudapipe/tensors/abi.h>

namespace cudapipe
{
constexpr int THREADS = CUDAPIPE_UNPACK_THREADS_X * CUDAPIPE_UNPACK_THREADS_Y;
constexpr int ROWS = CUDAPIPE_UNPACK_THREAD_ROWS;

template <int SIZE>
CUDAPIPE_INLINE unsigned
read_code (const CudapipeUnpackArg &unpack, int c, long long pixel)
{
  const char *at = unpack.channels[c] + pixel * unpack.step;
  float value = SIZE == 4 ? __ldg ((const float *) at)
      : SIZE == 2         ? from_half_bits (__ldg ((const unsigned short *) at))
                          : __ldg ((const unsigned char *) at);

  // fmaxf turns a NaN into 0.
  return __float2uint_rn (fminf (fmaxf (fmaf (value, unpack.scale[c], unpack.offset[c]), 0.0f),
      SIZE == 1 ? 255.0f : 65535.0f));
}

// All of a thread's loads come before its stores, so that they overlap.
template <int SIZE, int CHANNELS>
CUDAPIPE_INLINE void
unpack_column (const CudapipeUnpackArg &unpack, int x, int top)
{
  unsigned codes[ROWS][3] = {};

#pragma unroll
  for (int i = 0; i < ROWS * CHANNELS; i++) {
    long long y = min (top + i / CHANNELS, unpack.height - 1);
    codes[i / CHANNELS][i % CHANNELS] =
        read_code<SIZE> (unpack, i % CHANNELS, y * unpack.width + x);
  }
#pragma unroll
  for (int row = 0; row < ROWS; row++) {
    char *out = unpack.out + (long long) (top + row) * unpack.out_pitch;
    const unsigned *rgb = codes[row];

    if (top + row >= unpack.height)
      return;
    if (CHANNELS == 1 && SIZE == 1)
      ((unsigned char *) out)[x] = rgb[0];
    else if (CHANNELS == 1)
      ((unsigned short *) out)[x] = rgb[0];
    else if (SIZE == 1)
      ((unsigned *) out)[x] = rgb[0] | rgb[1] << 8 | rgb[2] << 16 | 0xFF000000;
    else
      ((uint2 *) out)[x] = make_uint2 (rgb[0] | rgb[1] << 16, rgb[2] | 0xFFFF0000);
  }
}

template <int SIZE>
CUDAPIPE_INLINE void
unpack_values (const CudapipeUnpackArg &unpack, int x, int top)
{
  if (unpack.n_channels == 1)
    unpack_column<SIZE, 1> (unpack, x, top);
  else
    unpack_column<SIZE, 3> (unpack, x, top);
}

extern "C" __global__ void
__launch_bounds__ (THREADS) cudapipe_unpack (CUDAPIPE_ARGUMENT CudapipeUnpackArg unpack)
{
  int x = blockIdx.x * blockDim.x + threadIdx.x,
      top = (blockIdx.y * blockDim.y + threadIdx.y) * ROWS;

  if (x >= unpack.width || top >= unpack.height)
    return;
  if (unpack.value_size == 1)
    unpack_values<1> (unpack, x, top);
  else if (unpack.value_size == 2)
    unpack_values<2> (unpack, x, top);
  else
    unpack_values<4> (unpack, x, top);
}
} // namespace cudapipe
