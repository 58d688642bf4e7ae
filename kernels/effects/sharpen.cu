/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Sharpens with a 3x3 unsharp mask.
//!param float amount = 1 [0, 10] How much of the detail is added again.
//!fields

__device__ float4
filter (Image in, Position at, Params p)
{
  float4 centre = in.at (at.x, at.y);
  float3 soft = make_float3 (0, 0, 0);

#pragma unroll
  for (int i = 0; i < 9; i++) {
    int dx = i % 3 - 1, dy = i / 3 - 1;
    float weight = (2 - dx * dx) * (2 - dy * dy) / 16.0f;
    float4 near = in.at (at.x + dx, at.y + dy);
    soft =
        make_float3 (soft.x + weight * near.x, soft.y + weight * near.y, soft.z + weight * near.z);
  }
  return make_float4 (centre.x + p.amount * (centre.x - soft.x),
      centre.y + p.amount * (centre.y - soft.y), centre.z + p.amount * (centre.z - soft.z),
      centre.w);
}
