/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!result unsigned bright
//!result unsigned by_row[2]

__device__ float4
pixel (float4 color, Position at, Params p)
{
  if (color.x > 0.5f) {
    atomicAdd (p.bright, 1u);
    atomicAdd (p.by_row + at.y % 2, 1u);
  }
  return color;
}
