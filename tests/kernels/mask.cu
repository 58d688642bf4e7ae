/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!param int mask = 0 [0, 63] XORed with every byte of an 8-bit frame.
//!param int pause = 0 [0, 1000000] Roughly how many microseconds the first pixel takes.
//!param int fault = -1 [-1, 1000000] The frame that writes through a null pointer.

static __device__ float
flip (float value, int mask)
{
  return ((int) (value * 255.0f + 0.5f) ^ mask) / 255.0f;
}

__device__ float4
pixel (float4 color, Position at, Params p)
{
  if (at.x == 0 && at.y == 0) {
    for (int left = p.pause; left > 0; left -= 1000)
      __nanosleep (1000 * min (left, 1000));
    // The compiler must not know that the address is null.
    if ((int) at.index == p.fault)
      *(volatile int *) (size_t) (4 * p.mask) = 1;
  }
  return make_float4 (flip (color.x, p.mask), flip (color.y, p.mask), flip (color.z, p.mask),
      flip (color.w, p.mask));
}
