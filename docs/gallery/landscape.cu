/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The gallery's test picture. It ignores its input. A place is (0, 0) in the middle of the lake's
 * far shore, with y upwards, and the picture is 1 high. Colours are linear until the end. */
//!about Paints mountains, a lake, a boat and a balloon.
//!param float drift = 0 How far the balloon and the boat have moved, in picture heights.
//!param bool green_screen = false Puts them in front of a green screen.

#include <cudapipe/math.cuh>

static __device__ float
hash (int x, int y)
{
  unsigned bits = x * 374761393u + y * 668265263u;

  bits = (bits ^ bits >> 13) * 1274126177u;
  return (bits >> 8) / 16777216.0f;
}

static __device__ float
noise (float x, float y)
{
  int i = floorf (x), j = floorf (y);
  float across = smoothstep (0, 1, x - i), up = smoothstep (0, 1, y - j);

  return lerp (lerp (hash (i, j), hash (i + 1, j), across),
      lerp (hash (i, j + 1), hash (i + 1, j + 1), across), up);
}

// Noise with detail at several scales. Folding each scale turns hills into ridges.
static __device__ float
fractal (float x, float y, int octaves, bool folded = false)
{
  float sum = 0, weight = 0.5f;

  for (int i = 0; i < octaves; i++, weight *= 0.5f) {
    float value = noise (x, y), turned = 1.6f * x + 1.2f * y + 7;
    sum += weight * (folded ? 1 - fabsf (2 * value - 1) : value);
    y = 1.6f * y - 1.2f * x, x = turned;
  }
  return sum;
}

static __device__ float3
sky (float x, float y)
{
  float from_sun = hypotf (x + 0.58f, y - 0.43f);
  float3 color =
      lerp (make_float3 (0.62f, 0.7f, 0.8f), { 0.05f, 0.19f, 0.58f }, smoothstep (0, 0.62f, y));
  float depth = 1 / (y + 0.2f), u = 2.2f * x * depth + 11, v = 5 * depth;
  float cloud = fractal (u, v, 6), lit = saturate (0.65f + 4 * (cloud - fractal (u, v - 0.25f, 4)));

  color = lerp (color, lerp (make_float3 (0.42f, 0.46f, 0.58f), { 0.92f, 0.88f, 0.82f }, lit),
      smoothstep (0.5f, 0.7f, cloud));
  return color + make_float3 (1, 0.75f, 0.4f) * 0.55f * expf (-9 * from_sun) +
      make_float3 (3, 2.8f, 2.2f) * expf (-1300 * from_sun * from_sun);
}

static __device__ float
altitude (float x, float z, int octaves)
{
  float ridges = fractal (0.42f * x + 23.3f, 0.42f * z + 4.1f, octaves, true);

  return 3.6f * ridges * ridges * smoothstep (3, 8.5f, z) * (1 - 0.45f * smoothstep (0, 4, -x));
}

// Follows the line of sight until it meets the ground.
static __device__ float3
mountains (float x, float y)
{
  for (float z = 3; z < 12 && y * z < 3.6f; z += 0.02f + 0.25f * (y * z - altitude (x * z, z, 4))) {
    if (y * z > altitude (x * z, z, 4) + 0.15f)
      continue;
    while (z < 12 && y * z > altitude (x * z, z, 6))
      z += 0.02f;
    if (z >= 12)
      break;
    float here = altitude (x * z, z, 6), grain = fractal (40 * x * z, 40 * y * z, 3);
    float3 normal = normalize (make_float3 (
        here - altitude (x * z + 0.01f, z, 6), 0.01f, here - altitude (x * z, z + 0.01f, 6)));
    float3 ground = lerp (make_float3 (0.05f, 0.11f, 0.02f), { 0.2f, 0.16f, 0.13f },
                        smoothstep (0.3f, 0.9f, here + 0.6f * (0.6f - normal.y))) *
        (0.4f + 1.3f * grain);
    float snow = smoothstep (1.9f, 2.05f, here + 0.9f * normal.y + 0.3f * grain - 0.2f);
    float3 light = make_float3 (0.16f, 0.23f, 0.4f) +
        make_float3 (1.1f, 0.92f, 0.68f) * saturate (dot (normal, { -0.85f, 0.5f, 0.05f }));

    return lerp (
        lerp (ground, make_float3 (0.85f), snow) * light, { 0.3f, 0.42f, 0.62f }, 0.035f * (z - 2));
  }
  return sky (x, y);
}

// Paints over `color` a fir whose foot is at (0, 0), and which is 1 high.
static __device__ float3
fir (float3 color, float x, float y, int seed, float haze)
{
  float needles = fractal (45 * x + seed, 60 * y + 45 * fabsf (x), 3);
  float tier = frac (11 * y + 9 * fabsf (x) + 1.5f * noise (9 * x + seed, 9 * y));
  float reach = (1 - y) * (0.03f + 0.1f * (1 - tier) + 0.2f * needles);

  if (y < 0 || y > 1 || fabsf (x) > (y < 0.08f ? 0.012f : reach))
    return color;
  float light = needles * needles * (0.4f + tier) * (1.2f - x / reach);
  return lerp (make_float3 (0.004f, 0.012f, 0.008f) + make_float3 (0.1f, 0.17f, 0.03f) * light,
      { 0.2f, 0.3f, 0.4f }, haze);
}

static __device__ float3
far_shore (float x, float y)
{
  float3 color = mountains (x, y);

  for (int row = 0; row < 3; row++) {
    for (int tree = floorf (60 * x) - 2; tree <= 60 * x + 2; tree++) {
      float height = (0.02f + 0.11f * noise (0.09f * tree, row)) * (0.5f + 0.6f * hash (tree, row));
      color = fir (color, 0.75f * (x - (tree + hash (row, tree)) / 60) / height,
          (y - 0.008f * (2 - row)) / height + 0.1f, tree, 0.12f - 0.04f * row);
    }
  }
  return color;
}

// Its envelope is centred on (0, 0), with a radius of 1.
static __device__ float3
balloon (float3 color, float x, float y)
{
  const float3 panels[] = { { 0.8f, 0.03f, 0.02f }, { 0.95f, 0.5f, 0.02f }, { 0.85f, 0.8f, 0.7f },
    { 0.02f, 0.08f, 0.45f } };
  float reach = y > -0.55f ? sqrtf (fmaxf (1 - y * y, 0)) : 0.835f + 0.8f * (y + 0.55f);

  if (y > -1.3f && fabsf (x) < reach) {
    float turn = 3.5f * asinf (x / reach) + 8.5f;
    return panels[(int) turn % 4] * (0.62f - 0.36f * x / reach + 0.15f * y) *
        (1.25f - 0.4f * frac (turn));
  }
  if (y > -1.52f && y < -1.3f && fabsf (fabsf (x) - 0.4f * y - 0.73f) < 0.02f)
    return make_float3 (0.02f);
  return fabsf (x) < 0.14f && fabsf (y + 1.62f) < 0.11f ? make_float3 (0.12f, 0.05f, 0.02f) : color;
}

// Its mast stands on (0, 0), and is 1 high.
static __device__ float3
boat (float3 color, float x, float y)
{
  if (y > 0 && y < 0.12f && fabsf (x) < 0.36f + y)
    return y > 0.095f ? make_float3 (0.7f) : make_float3 (0.5f, 0.02f, 0.015f) * (0.4f + 8 * y);
  if (y > 0.1f && y < 1 && fabsf (x) < 0.012f)
    return { 0.08f, 0.05f, 0.03f };
  if (y > 0.18f && x < -0.02f && -x < 0.46f * (1 - y * y))
    return make_float3 (1, 0.95f, 0.85f) * (0.62f - 0.9f * x);
  if (y > 0.16f && x > 0.03f && x < 0.55f * (0.9f - y))
    return make_float3 (0.8f, 0.8f, 0.82f) * (0.95f - x);
  return color;
}

static __device__ float3
lake (float x, float y, float drift)
{
  float depth = 1 / (0.06f - y), ripple = fractal (5 * x * depth, 22 * depth, 3) - 0.44f;
  float3 mirrored = far_shore (x - 0.06f * y * ripple, fabsf (y * (1 + 0.45f * ripple)));
  float glint = noise (24 * x * depth, 260 * y) * expf (-12 * (x + 0.58f) * (x + 0.58f));

  if (y < -0.17f)
    mirrored = boat (mirrored, (x + 0.2f - drift + 0.03f * ripple) / 0.2f, (y + 0.17f) / -0.16f);
  return lerp (mirrored * 0.75f, { 0.01f, 0.07f, 0.11f }, 0.15f - 1.3f * y) +
      make_float3 (2, 1.7f, 1.2f) * smoothstep (0.72f, 1, glint) * smoothstep (0.03f, 0.2f, -y);
}

static __device__ float3
near_shore (float3 color, float x, float y)
{
  float blades = fractal (170 * x + 3 * noise (40 * x, 30 * y), 55 * y, 2);
  float bank = -0.42f + 0.2f * smoothstep (-0.1f, 0.8f, x) + 0.04f * blades;

  if (y < bank) {
    color = lerp (make_float3 (0.01f, 0.03f, 0.005f), { 0.26f, 0.33f, 0.04f },
        2.6f * blades * blades * fractal (9 * x, 25 * y, 3) + 0.1f);
    if (noise (130 * x, 130 * y) > 0.93f)
      color = { 0.9f, 0.65f, 0.05f };
  }
  color = fir (color, (x - 0.64f) / 0.5f, (y + 0.25f) / 0.5f, 5, 0.01f);
  return fir (color, (x - 0.81f) / 0.78f, (y + 0.3f) / 0.78f, 40, 0);
}

__device__ float4
pixel (float4 input, Position at, Params p)
{
  float x = (at.x - 0.5f * at.width) / at.height, y = 0.64f - (float) at.y / at.height;
  float3 color = make_float3 (0.01f, 0.75f, 0.03f) * (1 - 0.25f * x * x);

  if (!p.green_screen)
    color = near_shore (y > 0 ? far_shore (x, y) : lake (x, y, p.drift), x, y);
  color = balloon (color, (x - 0.3f - p.drift) / 0.115f, (y - 0.42f) / 0.115f);
  color = boat (color, (x + 0.2f - p.drift) / 0.2f, (y + 0.17f) / 0.2f);
  return make_float4 (powf (saturate (color), 1 / 2.2f), 1);
}
