/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Shows edges: the size of the luma's gradient.
//!param float gain = 1 [0, 100] At 1, a step from black to white comes out white.
//!fields

__device__ float4
filter (Image in, Position at, Params p)
{
  float across = 0, down = 0;

#pragma unroll
  for (int i = 0; i < 9; i++) {
    int dx = i % 3 - 1, dy = i / 3 - 1;
    float4 near = in.at (at.x + dx, at.y + dy);
    float luma = 0.2126f * near.x + 0.7152f * near.y + 0.0722f * near.z;
    if (dx)
      across += dx * (2 - dy * dy) * luma;
    if (dy)
      down += dy * (2 - dx * dx) * luma;
  }
  float edge = 0.25f * p.gain * sqrtf (across * across + down * down);
  return make_float4 (edge, edge, edge, in.at (at.x, at.y).w);
}
