/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Removes specks with the median of each colour channel.
//!param int radius = 1 [1, 2] 1 looks at 3x3 pixels, and 2 at 5x5.
//!fields

__device__ __forceinline__ void
order (float3 &low, float3 &high)
{
  float3 a = low, b = high;
  low = make_float3 (fminf (a.x, b.x), fminf (a.y, b.y), fminf (a.z, b.z));
  high = make_float3 (fmaxf (a.x, b.x), fmaxf (a.y, b.y), fmaxf (a.z, b.z));
}

__device__ __forceinline__ float
middle (float a, float b, float c)
{
  return fmaxf (fminf (a, b), fminf (fmaxf (a, b), c));
}

// Each column is sorted first, which is work that the compiler shares between neighbouring pixels.
__device__ __forceinline__ float
median_of_9 (const float4 (&near)[9], float float4::*channel)
{
  float lows[3], middles[3], highs[3];

#pragma unroll
  for (int i = 0; i < 3; i++) {
    float a = near[i].*channel, b = near[i + 3].*channel, c = near[i + 6].*channel;
    lows[i] = fminf (fminf (a, b), c);
    middles[i] = middle (a, b, c);
    highs[i] = fmaxf (fmaxf (a, b), c);
  }
  return middle (fmaxf (fmaxf (lows[0], lows[1]), lows[2]),
      middle (middles[0], middles[1], middles[2]), fminf (fminf (highs[0], highs[1]), highs[2]));
}

// Forgetful selection: among just over half of the values, neither the least nor the greatest can
// be the median. Drop both, take in one more, and repeat. It all stays in registers. It is
// out of line because a thread makes several pixels, and a copy for each takes seconds to compile.
__device__ __noinline__ __attribute__ ((pure)) float3
median_of_25 (Image in, int x, int y)
{
  constexpr int RADIUS = 2, SIDE = 2 * RADIUS + 1, LAST = SIDE * SIDE / 2 + 1;
  auto read = [&] (int i) {
    float4 color = in.at (x + i % SIDE - RADIUS, y + i / SIDE - RADIUS);
    return make_float3 (color.x, color.y, color.z);
  };
  float3 kept[LAST + 1];

#pragma unroll
  for (int i = 0; i < LAST; i++)
    kept[i] = read (i);
#pragma unroll
  for (int first = 0; first < LAST - 1; first++) {
    int count = LAST + 1 - first;
    kept[LAST] = read (LAST + first);
#pragma unroll
    for (int i = 0; i < count / 2; i++)
      order (kept[first + i], kept[LAST - i]);
#pragma unroll
    for (int i = 1; i < (count + 1) / 2; i++)
      order (kept[first], kept[first + i]);
#pragma unroll
    for (int i = 1; i < (count + 1) / 2; i++)
      order (kept[LAST - i], kept[LAST]);
  }
  return kept[LAST - 1];
}

__device__ float4
filter (Image in, Position at, Params p)
{
  float4 near[9];

#pragma unroll
  for (int i = 0; i < 9; i++)
    near[i] = in.at (at.x + i % 3 - 1, at.y + i / 3 - 1);
  float3 color = make_float3 (median_of_9 (near, &float4::x), median_of_9 (near, &float4::y),
      median_of_9 (near, &float4::z));

  if (p.radius == 2)
    color = median_of_25 (in, at.x, at.y);
  return make_float4 (color.x, color.y, color.z, near[4].w);
}
