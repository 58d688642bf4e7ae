/* SPDX-License-Identifier: LGPL-2.1-or-later */
// Sets red to at least a half, and green to a quarter, by CUDA's functions and overloads of them.
#include "overloads.h"

static_assert (sizeof (max (0.25f, 0.5f)) == 4 && sizeof (max (uchar1 ().x, uchar1 ().x)) == 1);

__device__ float4
pixel (float4 color, Position at, Params p)
{
  float half = min (sqrtf (floorf (make_float2 (4.5f, 0))), min (0.5f, 1.0f)).x;
  float4 quarter = make_float4 (half) * (make_int3 (2).z / 4.0f);

  return make_float4 (max (color.x, half), quarter.y, color.z, color.w);
}
