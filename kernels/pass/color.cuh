/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Matrices, transfer functions and tone mapping. docs/conversion.md defines them. */
#pragma once

#include <cudapipe/pass/recipe.cuh>

namespace cudapipe
{

constexpr float PQ_M1 = 2610.0f / 16384, PQ_M2 = 2523.0f / 32;
constexpr float PQ_C3 = 2392.0f / 128, PQ_SPAN = 21.0f / 128; // which is 1 - c1, and c2 - c3
constexpr float PQ_PEAK = 10000.0f;
constexpr float HLG_A = 0.17883277f, HLG_B = 0.28466892f, HLG_C = 0.55991073f;
constexpr float HLG_GAMMA = 1.2f;

// Leaving out the terms that are known to be 0 also keeps a NaN in its own channel.
CUDAPIPE_INLINE float4
apply (const CudapipeAffineArg &affine, int terms, float4 color)
{
  float sums[3];

#pragma unroll
  for (int row = 0; row < 3; row++) {
    sums[row] = affine.rows[row][3];
#pragma unroll
    for (int c = 2; c >= 0; c--) {
      if (terms >> (3 * row + c) & 1)
        sums[row] = fmaf (affine.rows[row][c], channel (color, c), sums[row]);
    }
  }
  return make_float4 (sums[0], sums[1], sums[2], color.w);
}

// Codes to R'G'B'A, or straight to the output's codes if the recipe has no separate encoding.
CUDAPIPE_INLINE float4
decode (const CudapipeAffineArg &affine, float4 codes)
{
  const Format &format = recipe.in;

  if (format.packing == CUDAPIPE_PACKING_FLOAT)
    return codes;

  codes.w = format.components[3].depth ? codes.w * affine.alpha_scale : 1.0f;
  return apply (affine, recipe.decode_terms, codes);
}

// Both curves pass through a number just under 1, where a float keeps too few digits for the powers
// that follow. So they work with its distance from 1, by series.
CUDAPIPE_INLINE float
pq_to_linear (float coded)
{
  float t = fmaxf (__logf (fminf (coded, 1.0f)) * (1 / PQ_M2), -0.2f);
  float gap = -t * (1 + t * (1 / 2.0f + t * (1 / 6.0f + t * (1 / 24.0f + t * (1 / 120.0f)))));

  return __powf (__fdividef (fmaxf (PQ_SPAN - gap, 0.0f), PQ_SPAN + PQ_C3 * gap), 1 / PQ_M1);
}

CUDAPIPE_INLINE float
pq_from_linear (float linear)
{
  float root = __powf (linear, PQ_M1), gap = PQ_SPAN * (1 - root);
  float s = __fdividef (gap, 2 * (1 + PQ_C3 * root) - gap);

  return __expf (-2 * PQ_M2 * s * (1 + s * s * (1 / 3.0f + s * s * (1 / 5.0f))));
}

CUDAPIPE_INLINE float
to_linear (int kind, const CudapipeCurveArg &curve, float value)
{
  float coded = fabsf (value), linear;

  if (kind == CUDAPIPE_CURVE_PQ)
    linear = pq_to_linear (coded);
  else if (kind == CUDAPIPE_CURVE_HLG)
    linear = coded <= 0.5f ? coded * coded * (1 / 3.0f)
                           : (__expf ((coded - HLG_C) * (1 / HLG_A)) + HLG_B) * (1 / 12.0f);
  else if (kind == CUDAPIPE_CURVE_LOG)
    linear = coded < curve.coded_knee ? 0.0f : __powf (10.0f, curve.gamma * (coded - 1));
  else
    linear = coded < curve.coded_knee
        ? __fdividef (coded, curve.slope)
        : __powf (__fdividef (coded + (curve.alpha - 1), curve.alpha), curve.gamma);
  return copysignf (linear, value);
}

CUDAPIPE_INLINE float
from_linear (int kind, const CudapipeCurveArg &curve, float value)
{
  float linear = fabsf (value), coded;

  if (kind == CUDAPIPE_CURVE_PQ)
    coded = pq_from_linear (linear);
  else if (kind == CUDAPIPE_CURVE_HLG)
    coded = linear <= 1 / 12.0f ? sqrtf (3 * linear) : HLG_A * __logf (12 * linear - HLG_B) + HLG_C;
  else if (kind == CUDAPIPE_CURVE_LOG)
    coded = linear < curve.linear_knee ? 0.0f : 1 + log10f (linear) / curve.gamma;
  else
    coded = linear < curve.linear_knee
        ? linear * curve.slope
        : curve.alpha * __powf (linear, 1 / curve.gamma) - (curve.alpha - 1);
  return copysignf (coded, value);
}

CUDAPIPE_INLINE void
scale (float *rgb, float factor)
{
  rgb[0] *= factor, rgb[1] *= factor, rgb[2] *= factor;
}

// HLG's system gamma acts on luminance, so that it leaves hues alone.
CUDAPIPE_INLINE void
apply_system_gamma (float *rgb, float gamma)
{
  float luminance = 0.2627f * rgb[0] + 0.6780f * rgb[1] + 0.0593f * rgb[2];
  scale (rgb, luminance > 0 ? __powf (luminance, gamma - 1) : 0.0f);
}

// BT.2390's curve: a straight line in PQ up to the knee, and a Hermite spline from there.
CUDAPIPE_INLINE void
tone_map (float *rgb, const CudapipeLightArg &light)
{
  float largest = fmaxf (rgb[0], fmaxf (rgb[1], rgb[2]));
  float level = fminf (__fdividef (pq_from_linear (largest * (1 / PQ_PEAK)), light.peak), 1.0f);

  if (level <= light.knee)
    return;
  float t = __fdividef (level - light.knee, 1 - light.knee), t2 = t * t, t3 = t2 * t;
  float mapped = (2 * t3 - 3 * t2 + 1) * light.knee + (t3 - 2 * t2 + t) * (1 - light.knee) +
      (3 * t2 - 2 * t3) * light.ceiling;
  scale (rgb, __fdividef (pq_to_linear (mapped * light.peak) * PQ_PEAK, largest));
}

CUDAPIPE_INLINE float4
convert_light (const CudapipeRecipe &how, const CudapipeLightArg &light, float4 color)
{
  bool display = how.light >= CUDAPIPE_LIGHT_DISPLAY;
  float in[3], out[3];

#pragma unroll
  for (int c = 0; c < 3; c++)
    in[c] = to_linear (how.curve_in, light.in, channel (color, c));
  if (display && how.curve_in == CUDAPIPE_CURVE_HLG)
    apply_system_gamma (in, HLG_GAMMA);

#pragma unroll
  for (int c = 0; c < 3; c++) {
    out[c] = light.matrix[c][0] * in[0] + light.matrix[c][1] * in[1] + light.matrix[c][2] * in[2];
    out[c] = display ? fmaxf (out[c], 0.0f) : out[c];
  }
  if (how.light == CUDAPIPE_LIGHT_TONE_MAPPED)
    tone_map (out, light);
  scale (out, light.out_scale);
  if (display && how.curve_out == CUDAPIPE_CURVE_HLG)
    apply_system_gamma (out, 1 / HLG_GAMMA);

  return make_float4 (from_linear (how.curve_out, light.out, out[0]),
      from_linear (how.curve_out, light.out, out[1]),
      from_linear (how.curve_out, light.out, out[2]), color.w);
}

CUDAPIPE_INLINE float4
convert_light (const CudapipeLightArg &light, float4 color)
{
  return convert_light (recipe, light, color);
}

} // namespace cudapipe
