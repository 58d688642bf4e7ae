/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts colours and images that the user gives into the picture's colour space. */
#pragma once

#include <cudapipe/kernel.cuh>

namespace cudapipe_graphics
{
constexpr int PQ = 16, HLG = 18, BT2020 = 9, DISPLAY_P3 = 12; // ITU-T H.273 codes
constexpr float WHITE = 203;                                  // cd/m²

static __device__ __forceinline__ bool
is_hdr (int transfer)
{
  return transfer == PQ || transfer == HLG;
}

static __device__ __forceinline__ float
encode (float light, int transfer)
{
  if (transfer == HLG)
    return light <= 1 / 12.0f ? sqrtf (3 * light)
                              : 0.17883277f * __logf (12 * light - 0.28466892f) + 0.55991073f;
  float root = __powf (light, 2610.0f / 16384);
  return __powf (
      __fdividef (3424.0f / 4096 + 2413.0f / 128 * root, 1 + 2392.0f / 128 * root), 2523.0f / 32);
}

// Out of line, so that a thread's pixels share its code, and for one colour its result.
static __device__ __noinline__ __attribute__ ((const)) float4
to_hdr (float4 color, int primaries, int transfer)
{
  float r = __powf (fmaxf (color.x, 0.0f), 2.4f), g = __powf (fmaxf (color.y, 0.0f), 2.4f),
        b = __powf (fmaxf (color.z, 0.0f), 2.4f);
  float3 light = make_float3 (r, g, b);

  if (primaries == BT2020)
    light = make_float3 (0.627404f * r + 0.329283f * g + 0.043313f * b,
        0.069097f * r + 0.919540f * g + 0.011362f * b,
        0.016391f * r + 0.088013f * g + 0.895595f * b);
  else if (primaries == DISPLAY_P3)
    light = make_float3 (0.822462f * r + 0.177538f * g, 0.033194f * r + 0.966806f * g,
        0.017083f * r + 0.072397f * g + 0.910520f * b);

  // HLG codes the scene's light, so the display's gamma on luminance is undone.
  float gain = transfer == HLG ? WHITE / 1000 : WHITE / 10000;
  float luminance = gain * (0.2627f * light.x + 0.6780f * light.y + 0.0593f * light.z);
  if (transfer == HLG && luminance > 0)
    gain *= __powf (luminance, 1 / 1.2f - 1);
  return make_float4 (encode (gain * light.x, transfer), encode (gain * light.y, transfer),
      encode (gain * light.z, transfer), color.w);
}
} // namespace cudapipe_graphics

// Takes a BT.709 colour to a PQ or HLG picture, with white at 203 cd/m². Any other picture takes it
// as it is.
static __device__ __forceinline__ float4
from_sdr (float4 color, const Position &at)
{
#ifdef CUDAPIPE_ONLY_SDR
  return color;
#else
  using namespace cudapipe_graphics;
  return is_hdr (at.transfer) ? to_hdr (color, at.primaries, at.transfer) : color;
#endif
}
