/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Applies a perspective transform, as OpenCV's warpPerspective does.
//!param matrix matrix = <1,0,0, 0,1,0, 0,0,1> Takes (x, y, 1) in the input to its place in the output.
//!param color fill = 0xff000000 The colour where the input does not reach.
//!fields

#include <cudapipe/graphics.cuh>

__device__ __forceinline__ float3
cross (float3 a, float3 b)
{
  return make_float3 (a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

// The points that land on this pixel's column form a line, and so do those that land on its row.
// The source is where they cross, which needs no inverse.
__device__ float4
filter (Image in, Position at, Params p)
{
  const auto &m = p.matrix.m;
  int height = at.field ? 2 * at.height : at.height;
  auto line = [&] (int row, float place) {
    return make_float3 (
        m[row][0] - place * m[2][0], m[row][1] - place * m[2][1], m[row][2] - place * m[2][2]);
  };
  float3 source = cross (line (0, at.x), line (1, at.frame_y ()));
  float x = __fdividef (source.x, source.z), y = __fdividef (source.y, source.z);

  if (!(x >= -0.5f && y >= -0.5f && x <= in.width - 0.5f && y <= height - 0.5f))
    return from_sdr (p.fill, at);
  return in.sample (x, at.row_of (y));
}
