/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Adjusts brightness, contrast, saturation and hue.
//!param float brightness = 0 [-1, 1] Added to the luma.
//!param float contrast = 1 [0, 4] Multiplies the distance from middle grey.
//!param float saturation = 1 [0, 4] Multiplies the chroma.
//!param float hue = 0 [-1, 1] Turns the chroma, from red towards green; 1 is half a turn.

// BT.709's Y'CbCr.
constexpr float KR = 0.2126f, KG = 0.7152f, KB = 0.0722f;
constexpr float CB_SCALE = 2 * (1 - KB), CR_SCALE = 2 * (1 - KR);

__device__ float4
pixel (float4 color, Position at, Params p)
{
  float luma = KR * color.x + KG * color.y + KB * color.z;
  float cb = (color.z - luma) * (1 / CB_SCALE), cr = (color.x - luma) * (1 / CR_SCALE);

  float gain = p.contrast * p.saturation, angle = p.hue * 3.14159265f;
  float cosine = gain * __cosf (angle), sine = gain * __sinf (angle);
  float blue = (cb * cosine - cr * sine) * CB_SCALE, red = (cb * sine + cr * cosine) * CR_SCALE;

  luma = (luma - 0.5f) * p.contrast + 0.5f + p.brightness;
  return make_float4 (luma + red, luma - KR / KG * red - KB / KG * blue, luma + blue, color.w);
}
