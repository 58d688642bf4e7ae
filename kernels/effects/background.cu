/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Learns the background as a running average, and finds and counts the pixels that differ from it.
//!param float rate = 0.05 [0, 1] The share that each frame has in the average.
//!param float threshold = 0.1 [0, 2] A difference above this in any channel is motion.
//!param enum show = mask [mask, average, picture] What comes out. The mask is white where there is motion.
//!result unsigned moving
//!buffer average keep

#include <cudapipe/math.cuh>
#include <cudapipe/results.cuh>

// Its alpha is 0 until it has seen a frame.
__device__ float4
average (Image in, Position at, Params p)
{
  float4 last = p.average.at (at.x, at.y);

  return make_float4 (make_float3 (lerp (last, in.at (at.x, at.y), last.w ? p.rate : 1.0f)), 1);
}

__device__ float4
pixel (float4 color, Position at, Params p)
{
  float3 mean = make_float3 (p.average.at (at.x, at.y));
  float3 change = abs (make_float3 (color) - mean);
  bool moves = max (change.x, max (change.y, change.z)) > p.threshold;

  add_to_result (p.moving, moves);
  if (p.show == SHOW_PICTURE)
    return color;
  return make_float4 (p.show == SHOW_MASK ? make_float3 (moves) : mean, color.w);
}
