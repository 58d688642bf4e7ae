/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Matrices, transfer functions and tone mapping. docs/conversion.md defines them. */
#pragma once

#include <cudapipe/pass/recipe.cuh>

namespace cudapipe
{

constexpr float PQ_M1 = 2610.0f / 16384, PQ_M2 = 2523.0f / 32;
constexpr float PQ_C3 = 2392.0f / 128, PQ_SPAN = 21.0f / 128; // which is 1 - c1, and c2 - c3
constexpr float HLG_A = 0.17883277f, HLG_B = 0.28466892f, HLG_C = 0.55991073f;
constexpr float HLG_GAMMA = 1.2f;
constexpr float LOG2_E = 1.44269504f, LOG2_10 = 3.32192809f;
constexpr float DARKEST = 0x1p-126f; // the least that fast_log2 does not take for 0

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

// CUDA's own fast functions take several more instructions each, to get denormal numbers right.
#ifdef __CUDA_ARCH__
#define APPROXIMATE(name, instruction, exact) \
  CUDAPIPE_INLINE float name (float x) \
  { \
    asm(instruction ".approx.ftz.f32 %0, %0;" : "+f"(x)); \
    return x; \
  }
#else
#define APPROXIMATE(name, instruction, exact) \
  CUDAPIPE_INLINE float name (float x) \
  { \
    return exact; \
  }
#endif
APPROXIMATE (fast_log2, "lg2", log2f (x))
APPROXIMATE (fast_exp2, "ex2", exp2f (x))
APPROXIMATE (fast_sqrt, "sqrt", sqrtf (x))
APPROXIMATE (reciprocal, "rcp", 1 / x)
#undef APPROXIMATE

CUDAPIPE_INLINE float
fast_pow (float base, float exponent)
{
  return fast_exp2 (exponent * fast_log2 (base));
}

// The factors start with that of the highest power.
template <int N>
CUDAPIPE_INLINE float
polynomial (const float (&factors)[N], float x)
{
  float sum = factors[0];

#pragma unroll
  for (int i = 1; i < N; i++)
    sum = fmaf (sum, x, factors[i]);
  return sum;
}

// A minimax fit to the square root of ST 2084's curve, which needs one slow instruction where the
// formula needs four. Above 0.3 cd/m² it is within 1.5 parts in a million. Below that, it is within
// one code of 16-bit SDR.
CUDAPIPE_INLINE float
pq_to_linear (float coded)
{
  const float above[] = { 0.258647352f, 0.167987972f, 0.961515546f, 1.48204851f, 1.09880519f,
    0.198448688f, 0.00265834946f, 3.75499144e-6f };
  const float below[] = { 1, 1.12920034f, -11.2509041f, 8.32582664f, 4.91362286f, 0.0523260459f,
    4.44868674e-5f };
  float x = fminf (coded, 1.0f);
  float root = x * polynomial (above, x) * reciprocal (polynomial (below, x));

  return root * root;
}

// The curve passes through a number just under 1, where a float keeps too few digits for the power
// that follows. So this works with its distance from 1, by a series.
CUDAPIPE_INLINE float
pq_from_linear (float linear)
{
  float root = fast_pow (linear, PQ_M1), gap = PQ_SPAN * (1 - root);
  float s = gap * reciprocal (2 * (1 + PQ_C3 * root) - gap);

  return fast_exp2 (-2 * PQ_M2 * LOG2_E * s * (1 + s * s * (1 / 3.0f + s * s * (1 / 5.0f))));
}

// Neither this nor from_linear takes a negative value.
CUDAPIPE_INLINE float
to_linear (int kind, const CudapipeCurveArg &curve, float coded)
{
  if (kind == CUDAPIPE_CURVE_PQ)
    return pq_to_linear (coded);
  if (kind == CUDAPIPE_CURVE_HLG) {
    float high = fast_exp2 ((coded - HLG_C) * (LOG2_E / HLG_A)) * (1 / 12.0f) + HLG_B / 12;
    return coded <= 0.5f ? coded * coded * (1 / 3.0f) : high;
  }
  if (kind == CUDAPIPE_CURVE_LOG)
    return coded < curve.coded_knee ? 0.0f : fast_exp2 (LOG2_10 * curve.gamma * (coded - 1));

  float high = fast_pow ((coded + (curve.alpha - 1)) * reciprocal (curve.alpha), curve.gamma);
  return coded < curve.coded_knee ? coded * reciprocal (curve.slope) : high;
}

CUDAPIPE_INLINE float
from_linear (int kind, const CudapipeCurveArg &curve, float linear)
{
  if (kind == CUDAPIPE_CURVE_PQ)
    return pq_from_linear (linear);
  if (kind == CUDAPIPE_CURVE_HLG)
    return linear <= 1 / 12.0f ? fast_sqrt (3 * linear)
                               : HLG_A / LOG2_E * fast_log2 (12 * linear - HLG_B) + HLG_C;
  if (kind == CUDAPIPE_CURVE_LOG)
    return linear < curve.linear_knee
        ? 0.0f
        : 1 + fast_log2 (linear) * (curve.inverse_gamma * (1 / LOG2_10));

  float high = curve.alpha * fast_pow (linear, curve.inverse_gamma) - (curve.alpha - 1);
  return linear < curve.linear_knee ? linear * curve.slope : high;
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
  scale (rgb, luminance >= DARKEST ? fast_pow (luminance, gamma - 1) : 0.0f);
}

// BT.2390's curve, in stops from the output's peak. Below the knee it would brighten, and is not
// applied.
CUDAPIPE_INLINE void
tone_map (float *rgb, const CudapipeLightArg &light)
{
  float stops = fast_log2 (fmaxf (rgb[0], fmaxf (rgb[1], rgb[2])));
  float depth = __saturatef ((light.peak_stops - stops) * light.depth_per_stop);
  float mapped = depth * depth * depth * polynomial (light.roll_off, depth);

  scale (rgb, fast_exp2 (fminf (mapped - stops, 0.0f)));
}

CUDAPIPE_INLINE float4
convert_light (const CudapipeRecipe &how, const CudapipeLightArg &light, float4 color)
{
  bool display = how.light >= CUDAPIPE_LIGHT_DISPLAY;
  float in[3], out[3];

#pragma unroll
  for (int c = 0; c < 3; c++) {
    float coded = channel (color, c);
    in[c] = copysignf (to_linear (how.curve_in, light.in, fabsf (coded)), coded);
  }
  if (display && how.curve_in == CUDAPIPE_CURVE_HLG)
    apply_system_gamma (in, HLG_GAMMA);

#pragma unroll
  for (int c = 0; c < 3; c++) {
    out[c] = light.matrix[c][0] * in[0] + light.matrix[c][1] * in[1] + light.matrix[c][2] * in[2];
    out[c] = display ? fmaxf (out[c], 0.0f) : out[c];
  }
  if (how.light == CUDAPIPE_LIGHT_TONE_MAPPED)
    tone_map (out, light);
  if (display && how.curve_out == CUDAPIPE_CURVE_HLG)
    apply_system_gamma (out, 1 / HLG_GAMMA);

#pragma unroll
  for (int c = 0; c < 3; c++) {
    float coded = from_linear (how.curve_out, light.out, fabsf (out[c]));
    channel (color, c) = display ? coded : copysignf (coded, out[c]);
  }
  return color;
}

CUDAPIPE_INLINE float4
convert_light (const CudapipeLightArg &light, float4 color)
{
  return convert_light (recipe, light, color);
}

} // namespace cudapipe
