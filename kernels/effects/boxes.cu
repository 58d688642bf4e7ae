/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Outlines the regions of interest and detected objects, and labels them. It is drawn after all other effects.
//!param color color = 0x00000000 The colour of outlines and labels. With an alpha of 0, each label has its own.
//!param int thickness = 2 [0, 1024] The width of an outline, which lies inside its box; 0 fills the box.
//!param int text_size = 16 [0, 256] The size of the labels' font, in pixels; 0 draws no labels.
//!regions

// gst/render/graphics/boxes.c reads these parameters, and draws on the finished frame.
__device__ float4
pixel (float4 color, Position at, Params p)
{
  return color;
}
