/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Smears across and then down, with its own clamp, lerp, uint8_t and operators.
//!passes 2
#include "helpers.cuh"

__constant__ uint8_t shares[2] = { 64, 160 };

__device__ float4
filter (Image in, Position at, Params p)
{
  const Box step = { 2, 1, 0, 0 };
  float4 far = at.pass ? in.sample (at.x, at.y + step.y * 1.25f) : in.at (at.x - step.x, at.y);
  float4 color = lerp (in.at (at.x, at.y), far, shares[at.pass] / 256.0f);

  color.x = clamp (0.3f, 0.6f, color.x);
  color.z = dot (color, make_float4 (0.25f, 0.25f, 0.5f, 1));
  return color;
}
