/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Unrolls an equidistant fisheye picture into an equirectangular one. It does the scaling too.
//!param float fov = 180 [1, 360] The lens's field of view, in degrees.
//!param float2 center = <0.5, 0.5> [-1, 2] The middle of the lens's circle, as shares of the width and the height.
//!param float radius = 0.5 [0.01, 4] The circle's radius, as a share of the shorter side.
//!param float2 view = <180, 180> [1, 360] The degrees of longitude and of latitude that the output spans.
//!param color fill = 0xff000000 The colour where the lens does not reach.
//!resize
//!fields

#include <cudapipe/graphics.cuh>
#include <cudapipe/math.cuh>

constexpr float DEGREE = 3.14159265f / 180;

__device__ float4
filter (Image in, Position at, Params p)
{
  int lines = at.field ? 2 : 1;
  float2 size = make_float2 (in.width, lines * in.height);
  float2 share =
      make_float2 ((at.x + 0.5f) / at.width, (at.frame_y () + 0.5f) / (lines * at.height));
  float2 angles = (share - 0.5f) * p.view * DEGREE;

  // The ray, split into its part along the lens's axis and its part across the picture.
  float2 across = make_float2 (__cosf (angles.y) * __sinf (angles.x), __sinf (angles.y));
  float along = __cosf (angles.y) * __cosf (angles.x);
  float outwards = atan2f (length (across), along) / (0.5f * p.fov * DEGREE);
  float2 place = p.center * size +
      across * (outwards * p.radius * min (size.x, size.y) / max (length (across), 1e-9f));

  if (outwards > 1 || place.x < 0 || place.y < 0 || place.x > size.x || place.y > size.y)
    return from_sdr (p.fill, at);
  return in.sample (place.x - 0.5f, at.row_of (place.y - 0.5f));
}
