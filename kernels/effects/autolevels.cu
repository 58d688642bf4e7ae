/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Stretches each frame's levels, so that its darkest luma is black and its brightest is white.
//!param float clip = 0.005 [0, 0.4] The share of the picture that may be lost at either end.
//!param float max_gain = 4 [1, 64] The most that contrast is multiplied by.
//!result unsigned luma[256]
//!buffer samples size=256x144
//!buffer levels size=1x1

#include <cudapipe/math.cuh>
#include <cudapipe/results.cuh>

// The histogram is of a grid of pixels. Each pair of rows has one from either field.
__device__ float4
samples (Image in, Position at, Params p)
{
  int x = (2 * at.x + 1) * in.width / (2 * at.width),
      y = (2 * at.y + 1) * in.height / (2 * at.height);
  float4 color = in.at (x, y / 2 * 2 + at.y % 2);
  float luma = dot (make_float3 (color), make_float3 (0.2126f, 0.7152f, 0.0722f));

  count_in_result (&p.luma[(int) (255 * saturate (luma) + 0.5f)]);
  return color;
}

// The gain and the offset. With the gain at its limit, the spare room is shared as it was.
__device__ float4
levels (Image in, Position at, Params p)
{
  unsigned total = p.samples.width * p.samples.height, lost = p.clip * total, sum = 0;
  int dark = 0, bright = 0;

  for (int level = 0; level < 256; level++) {
    sum += p.luma[level];
    dark += sum <= lost;
    bright += sum < total - lost;
  }
  float low = dark / 255.0f, range = (bright - dark) / 255.0f;
  float gain = 1 / fmaxf (range, 1 / p.max_gain);
  float black = range < 1 ? (1 - gain * range) * low / (1 - range) : 0;

  return make_float4 (gain, black - gain * low, 0, 0);
}

__device__ float4
pixel (float4 color, Position at, Params p)
{
  float4 stretch = p.levels.at (0, 0);

  return make_float4 (make_float3 (color) * stretch.x + stretch.y, color.w);
}
