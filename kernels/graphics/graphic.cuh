/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a graphic lies, and its colour at a pixel. */
#pragma once

#include <cudapipe/graphics.cuh>
#include <cudapipe/graphics/abi.h>
#include <cudapipe/pass/basics.cuh>

namespace cudapipe
{
using Paint = CudapipePaintArg;
using Graphic = CudapipeGraphic;

// Along an axis. A bitmap that shrinks more than this can cover has some of its pixels skipped.
constexpr int MOST_TAPS = 64;

// The pixels that a graphic may cover.
struct Shape {
  int left, top, right, bottom, rim;

  __device__ __forceinline__ Shape (const Graphic &graphic)
      : left (graphic.left), top (graphic.top), right (graphic.right), bottom (graphic.bottom),
        rim (graphic.thickness)
  {
  }

  // Whether it has any from (x0, y0) to (x1, y1), both included. && would make branches.
  __device__ __forceinline__ bool reaches (int x0, int y0, int x1, int y1) const
  {
    bool in_hole = (rim != 0) & (x0 >= left + rim) & (x1 < right - rim) & (y0 >= top + rim) &
        (y1 < bottom - rim);

    return (max (x0, left) < min (x1 + 1, right)) & (max (y0, top) < min (y1 + 1, bottom)) &
        !in_hole;
  }

  __device__ __forceinline__ bool covers (int x, int y) const
  {
    int depth = min (min (x - left, right - 1 - x), min (y - top, bottom - 1 - y));

    return (unsigned) depth < (rim ? rim : 1u << 31);
  }
};

// A triangle filter along one axis, which widens when the bitmap shrinks.
struct Triangle {
  float centre, slope;
  int first, last, stride;

  __device__ __forceinline__ Triangle (float start, float step, int pixel, int length)
  {
    float radius = fminf (fmaxf (fabsf (step), 1.0f), length);

    centre = fminf (fmaxf (fmaf (pixel, step, start), -0.5f), length - 0.5f);
    slope = 1 / radius;
    first = max ((int) floorf (centre - radius) + 1, 0);
    last = min ((int) ceilf (centre + radius) - 1, length - 1);
    stride = (last - first) / MOST_TAPS + 1;
  }

  __device__ __forceinline__ float weight (int i) const { return 1 - fabsf (i - centre) * slope; }
};

// A weighted sum of a bitmap's pixels.
struct Blend {
  float red = 0, green = 0, blue = 0, alpha = 0, total = 0;

  __device__ __forceinline__ void add (const Graphic &graphic, unsigned argb, float weight)
  {
    float cover = weight * (argb >> 24);
    float share = graphic.premultiplied ? weight : cover * (1 / 255.0f);

    red += share * (argb >> 16 & 255), green += share * (argb >> 8 & 255);
    blue += share * (argb & 255), alpha += cover, total += weight;
  }

  // Gives straight alpha, but weights colours by it.
  __device__ __forceinline__ float4 mean () const
  {
    float scale = alpha > 0 ? __fdividef (1, alpha) : 0;

    return make_float4 (fminf (red * scale, 1.0f), fminf (green * scale, 1.0f),
        fminf (blue * scale, 1.0f), __fdividef (alpha, 255 * total));
  }
};

// Text is mostly drawn at its own size.
CUDAPIPE_INLINE bool
is_unscaled (const Graphic &graphic)
{
  return (graphic.step[0] == 1) & (graphic.step[1] == 1) & (graphic.start[0] == 0) &
      (graphic.start[1] == 0);
}

// Pixel (x, y) counts from the graphic's corner, here and below. Beyond the bitmap its edge
// repeats.
CUDAPIPE_INLINE unsigned
load_unscaled (const Graphic &graphic, int x, int y)
{
  int column = clamp (graphic.transposed ? y : x, 0, graphic.width - 1);
  int row = clamp (graphic.transposed ? x : y, 0, graphic.height - 1);

  return __ldg (graphic.pixels + (long long) row * graphic.width + column);
}

CUDAPIPE_INLINE float4
sample_scaled (const Graphic &graphic, int x, int y)
{
  Triangle across (graphic.start[0], graphic.step[0], graphic.transposed ? y : x, graphic.width);
  Triangle down (graphic.start[1], graphic.step[1], graphic.transposed ? x : y, graphic.height);
  Blend blend;

#pragma unroll 1
  for (int j = down.first; j <= down.last; j += down.stride) {
#pragma unroll 1
    for (int i = across.first; i <= across.last; i += across.stride)
      blend.add (graphic, __ldg (graphic.pixels + (long long) j * graphic.width + i),
          across.weight (i) * down.weight (j));
  }
  return blend.mean ();
}

// Premultiplied R'G'B'A in the frame's colour space.
template <bool MAY_BE_HDR>
CUDAPIPE_INLINE float4
tint (const Paint &paint, const Graphic &graphic, float4 color)
{
  Position at = { 0 };
  float cover = color.w * graphic.color[3];

  if (MAY_BE_HDR)
    at.primaries = paint.primaries, at.transfer = paint.transfer;
  color = from_sdr (make_float4 (color.x * graphic.color[0], color.y * graphic.color[1],
                        color.z * graphic.color[2], 1),
      at);
  return make_float4 (color.x * cover, color.y * cover, color.z * cover, cover);
}

CUDAPIPE_INLINE float4
over (float4 above, float4 below)
{
  float rest = 1 - above.w;

  return make_float4 (fmaf (below.x, rest, above.x), fmaf (below.y, rest, above.y),
      fmaf (below.z, rest, above.z), fmaf (below.w, rest, above.w));
}

} // namespace cudapipe
