/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!param int mask = 0 [0, 63] XORed with every byte of an 8-bit frame.

static __device__ float
flip (float value, int mask)
{
  return ((int) (value * 255.0f + 0.5f) ^ mask) / 255.0f;
}

__device__ float4
filter (Image in, Position at, Params p)
{
  float4 color = in.at (at.x, at.y);
  return make_float4 (flip (color.x, p.mask), flip (color.y, p.mask), flip (color.z, p.mask),
      flip (color.w, p.mask));
}
