/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Draws an image, with its alpha, over the picture.
//!image file The image. With none, nothing is drawn.
//!param int x = 0 [-32768, 32768] Where its left edge goes.
//!param int y = 0 [-32768, 32768] Where its top edge goes.
//!param float opacity = 1 [0, 1] Multiplies its alpha.

#include <cudapipe/graphics.cuh>

__device__ float4
pixel (float4 color, Position at, Params p)
{
  int x = at.x - p.x, y = at.frame_y () - p.y;

  if (x < 0 || y < 0 || x >= p.file.width || y >= p.file.height)
    return color;
  float4 top = p.file.at (x, y);
  float cover = top.w * p.opacity;
  if (cover == 0)
    return color;
  top = from_sdr (top, at);

  // Porter and Duff's "over", for colours that are not premultiplied.
  float alpha = cover + color.w * (1 - cover), share = cover / alpha;
  return make_float4 (color.x + (top.x - color.x) * share, color.y + (top.y - color.y) * share,
      color.z + (top.z - color.z) * share, alpha);
}
