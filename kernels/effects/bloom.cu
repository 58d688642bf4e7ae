/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Makes bright parts glow.
//!param float threshold = 0.7 [0, 4] Only what a channel has above this level glows.
//!param float sigma = 16 [1, 64] The glow's standard deviation, in pixels.
//!param float strength = 2 [0, 16] Multiplies the glow.
//!buffer bright scale=1/4
//!buffer across scale=1/4
//!buffer glow scale=1/4
//!fields

#include <cudapipe/math.cuh>

__device__ float4
bright (Image in, Position at, Params p)
{
  float4 sum = make_float4 (0);

#pragma unroll 1
  for (int half = 0; half < 2; half++) {
    Image::Patch patch = in.patch (at.x, 2 * at.y + half);

#pragma unroll
    for (int i = 0; i < 8; i++)
      sum += fmaxf (patch.pixels[i / 4][i % 4] - p.threshold, 0);
  }
  return sum / 16;
}

__device__ __forceinline__ float4
blur (Image from, Position at, int dx, int dy, float sigma)
{
  float4 sum = from.at (at.x, at.y);
  float total = 1, falloff = __fdividef (-0.5f, sigma * sigma);
  int reach = ceilf (3 * sigma);

#pragma unroll 2
  for (int i = 1; i <= reach; i++) {
    float weight = __expf (falloff * (i * i));
    sum +=
        weight * (from.at (at.x - i * dx, at.y - i * dy) + from.at (at.x + i * dx, at.y + i * dy));
    total += 2 * weight;
  }
  return sum * __fdividef (1, total);
}

__device__ float4
across (Image in, Position at, Params p)
{
  return blur (p.bright, at, 1, 0, p.sigma / 4);
}

__device__ float4
glow (Image in, Position at, Params p)
{
  return blur (p.across, at, 0, 1, p.sigma / (at.field ? 8 : 4));
}

__device__ float4
pixel (float4 color, Position at, Params p)
{
  float4 light = p.glow.sample ((at.x - 1.5f) / 4, (at.y - 1.5f) / 4);

  return make_float4 (make_float3 (color + p.strength * light), color.w);
}
