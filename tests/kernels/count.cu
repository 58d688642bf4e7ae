/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!result uint64 pixels
//!result int rows[3]
//!result float half

__device__ float4
pixel (float4 color, Position at, Params p)
{
  atomicAdd (p.pixels, 1ull);
  atomicAdd (p.rows + at.y % 3, -1);
  atomicAdd (p.half, 0.5f);
  return color;
}
