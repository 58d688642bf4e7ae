/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Takes each pixel from the place in the input that a map gives. It does the scaling too.
//!image map Its red and green are x and y. It is stretched over the output. With none, the picture is only scaled.
//!param enum units = pixels [pixels, st] Pixels count from the centre of the top left one, as OpenCV's do. An ST map runs from 0 to 1, from the bottom left corner.
//!param color fill = 0xff000000 The colour where the input does not reach.
//!resize
//!fields

#include <cudapipe/graphics.cuh>

__device__ float4
filter (Image in, Position at, Params p)
{
  int lines = at.field ? 2 : 1, height = lines * in.height;
  float u = (at.x + 0.5f) / at.width, v = (at.frame_y () + 0.5f) / (lines * at.height);
  float x = u * in.width - 0.5f, y = v * height - 0.5f;

  if (p.map.width > 0) {
    float4 place = p.map.sample (u * p.map.width - 0.5f, v * p.map.height - 0.5f);
    x = p.units == UNITS_ST ? place.x * in.width - 0.5f : place.x;
    y = p.units == UNITS_ST ? (1 - place.y) * height - 0.5f : place.y;
  }
  if (!(x >= -0.5f && y >= -0.5f && x <= in.width - 0.5f && y <= height - 0.5f))
    return from_sdr (p.fill, at);
  return in.sample (x, at.row_of (y));
}
