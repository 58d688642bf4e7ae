/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Corrects a lens, with the figures from OpenCV's camera calibration.
//!param float fx = 0 [0, 1000000] The horizontal focal length, in pixels; 0 is the picture's width.
//!param float fy = 0 [0, 1000000] The vertical focal length; 0 is the same as fx.
//!param float cx = -1 [-1, 32768] The principal point's x; a negative value is the middle.
//!param float cy = -1 [-1, 32768] The principal point's y; a negative value is the middle.
//!param float k1 = 0 Radial distortion, times r^2.
//!param float k2 = 0 Radial distortion, times r^4.
//!param float p1 = 0 Tangential distortion.
//!param float p2 = 0 Tangential distortion.
//!param float k3 = 0 Radial distortion, times r^6.
//!param float k4 = 0 The rational model's divisor, times r^2.
//!param float k5 = 0 The rational model's divisor, times r^4.
//!param float k6 = 0 The rational model's divisor, times r^6.
//!param color fill = 0xff000000 The colour where the input does not reach.
//!fields

#include <cudapipe/graphics.cuh>

__device__ float4
filter (Image in, Position at, Params p)
{
  int height = at.field ? 2 * at.height : at.height;
  float fx = p.fx > 0 ? p.fx : at.width, fy = p.fy > 0 ? p.fy : fx;
  float cx = p.cx >= 0 ? p.cx : 0.5f * (at.width - 1);
  float cy = p.cy >= 0 ? p.cy : 0.5f * (height - 1);

  float u = __fdividef (at.x - cx, fx), v = __fdividef (at.frame_y () - cy, fy);
  float r2 = u * u + v * v;
  float radial = __fdividef (
      1 + r2 * (p.k1 + r2 * (p.k2 + r2 * p.k3)), 1 + r2 * (p.k4 + r2 * (p.k5 + r2 * p.k6)));
  float x = cx + fx * (u * radial + 2 * p.p1 * u * v + p.p2 * (r2 + 2 * u * u));
  float y = cy + fy * (v * radial + p.p1 * (r2 + 2 * v * v) + 2 * p.p2 * u * v);

  if (!(x >= -0.5f && y >= -0.5f && x <= in.width - 0.5f && y <= height - 0.5f))
    return from_sdr (p.fill, at);
  return in.sample (x, at.row_of (y));
}
