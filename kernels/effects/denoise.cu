/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Reduces noise by mixing in the previous frame where nothing moves.
//!param float strength = 1 [0, 1] At 1, a still pixel is the mean of the two frames.
//!param float threshold = 0.15 [0.001, 2] A change this large in any channel is motion, and is left alone.
//!previous

__device__ float4
pixel (float4 color, Position at, Params p)
{
  float4 before = p.previous.at (at.x, at.y);
  float red = before.x - color.x, green = before.y - color.y, blue = before.z - color.z;
  float motion =
      fmaxf (fabsf (red), fmaxf (fabsf (green), fabsf (blue))) * __fdividef (1, p.threshold);
  float share = 0.5f * p.strength * fmaxf (0.0f, 1 - motion * motion);

  return make_float4 (
      color.x + share * red, color.y + share * green, color.z + share * blue, color.w);
}
