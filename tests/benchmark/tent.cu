/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about A 3x3 tent filter, written plainly, with no hint to the engine.

__device__ float4
filter (Image in, Position at, Params p)
{
  float4 sum = make_float4 (0, 0, 0, in.at (at.x, at.y).w);

  for (int dy = -1; dy <= 1; dy++) {
    for (int dx = -1; dx <= 1; dx++) {
      float4 color = in.at (at.x + dx, at.y + dy);
      float weight = (2 - dx * dx) * (2 - dy * dy) / 16.0f;
      sum.x += weight * color.x, sum.y += weight * color.y, sum.z += weight * color.z;
    }
  }
  return sum;
}
