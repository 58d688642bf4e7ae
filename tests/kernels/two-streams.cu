/* SPDX-License-Identifier: LGPL-2.1-or-later */
// Red is the picture's, one pixel to the left. The rest is the input's, which is blue without one.
//!input other
//!result int width

__device__ float4
filter (Image in, Position at, Params p)
{
  float4 color = p.other.width ? p.other.at (at.x, at.y) : make_float4 (0, 0, 1, 1);

  if (at.x == 0 && at.y == 0)
    *p.width = p.other.width;
  color.x = in.at (at.x - 1, at.y).x;
  return color;
}
