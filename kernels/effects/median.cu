/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Removes specks with the median of each colour channel.
//!param int radius = 1 [1, 2] 1 looks at 3x3 pixels, and 2 at 5x5.
//!fields

__device__ __forceinline__ float
middle (float a, float b, float c)
{
  return fmaxf (fminf (a, b), fminf (fmaxf (a, b), c));
}

// Each column is sorted first, which is work that the compiler shares between neighbouring pixels.
__device__ __forceinline__ float
median_of_9 (const float *values)
{
  float lows[3], middles[3], highs[3];

#pragma unroll
  for (int i = 0; i < 3; i++) {
    float a = values[i], b = values[i + 3], c = values[i + 6];
    lows[i] = fminf (fminf (a, b), c);
    middles[i] = middle (a, b, c);
    highs[i] = fmaxf (fmaxf (a, b), c);
  }
  return middle (fmaxf (fmaxf (lows[0], lows[1]), lows[2]),
      middle (middles[0], middles[1], middles[2]), fminf (fminf (highs[0], highs[1]), highs[2]));
}

__device__ __forceinline__ void
order (float &low, float &high)
{
  float a = low, b = high;
  low = fminf (a, b), high = fmaxf (a, b);
}

// Forgetful selection: among just over half of the values, neither the least nor the greatest can
// be the median. Drop both, take in one more, and repeat.
__device__ __forceinline__ float
median_of_25 (const float *values)
{
  constexpr int LAST = 13;
  float kept[LAST + 1];

#pragma unroll
  for (int i = 0; i < LAST; i++)
    kept[i] = values[i];
#pragma unroll
  for (int first = 0; first < LAST - 1; first++) {
    int count = LAST + 1 - first;
    kept[LAST] = values[LAST + first];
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

// This is out of line, and its loops stay rolled, to save registers and time to compile.
__device__ __noinline__ __attribute__ ((pure)) float3
wide_median (Image in, int x, int y)
{
  float near[3][25];
  auto read = [&] (int i) {
    float4 color = in.at (x + i % 5 - 2, y + i / 5 - 2);
    near[0][i] = color.x, near[1][i] = color.y, near[2][i] = color.z;
  };

#pragma unroll 1
  for (int i = 0; i < 25; i++)
    read (i);
#pragma unroll 1
  for (int c = 0; c < 3; c++)
    near[c][0] = median_of_25 (near[c]);
  return make_float3 (near[0][0], near[1][0], near[2][0]);
}

__device__ float4
filter (Image in, Position at, Params p)
{
  float near[3][9];

#pragma unroll
  for (int i = 0; i < 9; i++) {
    float4 color = in.at (at.x + i % 3 - 1, at.y + i / 3 - 1);
    near[0][i] = color.x, near[1][i] = color.y, near[2][i] = color.z;
  }
  float3 color = make_float3 (median_of_9 (near[0]), median_of_9 (near[1]), median_of_9 (near[2]));

  if (p.radius == 2)
    color = wide_median (in, at.x, at.y);
  return make_float4 (color.x, color.y, color.z, in.at (at.x, at.y).w);
}
