/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Replaces one colour with the picture of the cudamix pad whose input is "background", and takes that colour's spill out of the rest.
//!input background
//!param color color = 0xff00ff00 The colour to remove. Only its chroma counts.
//!param float tolerance = 0.25 [0, 2] Chroma within this distance of it, in CbCr, becomes transparent.
//!param float softness = 0.1 [0, 2] Alpha returns over this much further distance.
//!param float spill = 1 [0, 1] How much of its tint to take out of hues within 45 degrees of it.

#include <cudapipe/graphics.cuh>
#include <cudapipe/layers/stretch.cuh>

static __device__ float
luma_of (float4 color)
{
  return 0.2126f * color.x + 0.7152f * color.y + 0.0722f * color.z;
}

static __device__ float2
chroma_of (float4 color)
{
  float luma = luma_of (color);
  return make_float2 ((color.z - luma) * (1 / 1.8556f), (color.x - luma) * (1 / 1.5748f));
}

// Moves the chroma against the key's until it is 45 degrees from it. Luma stays as it is.
static __device__ float4
suppress_spill (float4 color, float4 key, float strength)
{
  float2 own = chroma_of (color), keyed = chroma_of (key);
  float along = own.x * keyed.x + own.y * keyed.y, across = own.x * keyed.y - own.y * keyed.x;
  float square = keyed.x * keyed.x + keyed.y * keyed.y, luma = luma_of (key);
  // A grey key has no hue.
  float tint =
      square > 1e-6f ? __fdividef (strength * fmaxf (along - fabsf (across), 0.0f), square) : 0;

  return make_float4 (color.x - tint * (key.x - luma), color.y - tint * (key.y - luma),
      color.z - tint * (key.z - luma), color.w);
}

__device__ float4
pixel (float4 color, Position at, Params p)
{
  float4 key = from_sdr (p.color, at);
  float2 own = chroma_of (color), keyed = chroma_of (key);
  float cb = own.x - keyed.x, cr = own.y - keyed.y;
  float beyond = sqrtf (cb * cb + cr * cr) - p.tolerance;

  color = suppress_spill (color, key, p.spill);
  color.w *= __saturatef (__fdividef (beyond, fmaxf (p.softness, 1e-9f)));
  if (p.background.width == 0 || color.w == 1)
    return color;

  float4 below = stretched (p.background, at.x, at.y, at);
  float alpha = color.w + below.w * (1 - color.w),
        share = __fdividef (color.w, fmaxf (alpha, 1e-30f));
  return make_float4 (below.x + (color.x - below.x) * share, below.y + (color.y - below.y) * share,
      below.z + (color.z - below.z) * share, alpha);
}
