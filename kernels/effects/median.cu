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

// Forgetful selection: among just over half of the values, neither the least nor the greatest can
// be the median. Drop both, take in one more, and repeat. It all stays in registers.
template <int RADIUS>
__device__ __forceinline__ float3
median (const Image &in, int x, int y)
{
  constexpr int SIDE = 2 * RADIUS + 1, LAST = SIDE * SIDE / 2 + 1;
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

// A thread makes several pixels, and a copy of this for each takes seconds to compile.
__device__ __noinline__ float3
median_of_25 (Image in, int x, int y)
{
  return median<2> (in, x, y);
}

__device__ float4
filter (Image in, Position at, Params p)
{
  float3 color = p.radius == 1 ? median<1> (in, at.x, at.y) : median_of_25 (in, at.x, at.y);
  return make_float4 (color.x, color.y, color.z, in.at (at.x, at.y).w);
}
