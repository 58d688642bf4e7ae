/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Makes one colour transparent.
//!alpha
//!param color color = 0xff00ff00 The colour to remove. Only its chroma counts.
//!param float tolerance = 0.25 [0, 2] Chroma within this distance of it, in CbCr, becomes transparent.
//!param float softness = 0.1 [0, 2] Alpha returns over this much further distance.

#include <cudapipe/graphics.cuh>

__device__ float4
pixel (float4 color, Position at, Params p)
{
  float4 key = from_sdr (p.color, at);
  float red = color.x - key.x, green = color.y - key.y, blue = color.z - key.z;
  float luma = 0.2126f * red + 0.7152f * green + 0.0722f * blue;
  float cb = (blue - luma) * (1 / 1.8556f), cr = (red - luma) * (1 / 1.5748f);
  float beyond = sqrtf (cb * cb + cr * cr) - p.tolerance;

  color.w *= __saturatef (__fdividef (beyond, fmaxf (p.softness, 1e-9f)));
  return color;
}
