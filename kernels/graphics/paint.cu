/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws graphics over a frame, in place and in any format. A thread has one chroma sample and its
 * pixels. Samples that no graphic covers are neither read nor written. */
#define CUDAPIPE_GENERIC

#include <cudapipe/graphics.cuh>
#include <cudapipe/graphics/abi.h>
#include <cudapipe/pass/pack.cuh>

namespace cudapipe
{
using Paint = CudapipePaintArg;
using Graphic = CudapipeGraphic;

constexpr int THREADS = CUDAPIPE_PAINT_THREADS_X * CUDAPIPE_PAINT_THREADS_Y;
// Along an axis. A bitmap that shrinks more than this can cover has some of its pixels skipped.
constexpr int MOST_TAPS = 64;

// A bit for each graphic that reaches this block's pixels.
__shared__ unsigned nearby[CUDAPIPE_GRAPHICS_PER_LAUNCH / 32];

// Whether it covers any pixel from (left, top) to (right, bottom), both included.
CUDAPIPE_INLINE bool
reaches (const Graphic &graphic, int left, int top, int right, int bottom)
{
  int rim = graphic.thickness;
  // With && each load would wait for the one before.
  bool in_hole = (rim != 0) & (left >= graphic.left + rim) & (right < graphic.right - rim) &
      (top >= graphic.top + rim) & (bottom < graphic.bottom - rim);

  return (max (left, graphic.left) < min (right + 1, graphic.right)) &
      (max (top, graphic.top) < min (bottom + 1, graphic.bottom)) & !in_hole;
}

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

// Gives straight alpha, but weights colours by it.
CUDAPIPE_INLINE float4
sample_bitmap (const Graphic &graphic, int x, int y)
{
  int column = graphic.transposed ? y : x, row = graphic.transposed ? x : y;
  float red = 0, green = 0, blue = 0, alpha = 0, total = 0;
  auto add = [&] (int i, int j, float weight) ALWAYS_INLINE {
    unsigned argb = __ldg (graphic.pixels + (long long) j * graphic.width + i);
    float cover = weight * (argb >> 24);
    float share = graphic.premultiplied ? weight : cover * (1 / 255.0f);

    red += share * (argb >> 16 & 255), green += share * (argb >> 8 & 255);
    blue += share * (argb & 255), alpha += cover, total += weight;
  };

  // Text is mostly drawn at its own size.
  if ((graphic.step[0] == 1) & (graphic.step[1] == 1) & (graphic.start[0] == 0) &
      (graphic.start[1] == 0)) {
    add (min (column, graphic.width - 1), min (row, graphic.height - 1), 1);
  } else {
    Triangle across (graphic.start[0], graphic.step[0], column, graphic.width);
    Triangle down (graphic.start[1], graphic.step[1], row, graphic.height);

#pragma unroll 1
    for (int j = down.first; j <= down.last; j += down.stride) {
#pragma unroll 1
      for (int i = across.first; i <= across.last; i += across.stride)
        add (i, j, across.weight (i) * down.weight (j));
    }
  }
  if (alpha <= 0)
    return make_float4 (0, 0, 0, 0);
  float scale = 1 / alpha;
  return make_float4 (fminf (red * scale, 1.0f), fminf (green * scale, 1.0f),
      fminf (blue * scale, 1.0f), alpha / (255 * total));
}

// All the graphics at one pixel, put over each other: premultiplied R'G'B'A.
CUDAPIPE_INLINE float4
composite (const Paint &paint, int x, int y)
{
  Position at = { 0 };
  float4 sum = make_float4 (0, 0, 0, 0);

  at.primaries = paint.primaries, at.transfer = paint.transfer;
  for (int word = 0; word * 32 < paint.count; word++) {
    for (unsigned bits = nearby[word]; bits; bits &= bits - 1) {
      const Graphic &graphic = paint.graphics[word * 32 + __ffs (bits) - 1];

      if (!reaches (graphic, x, y, x, y))
        continue;
      float4 top = graphic.pixels ? sample_bitmap (graphic, x - graphic.left, y - graphic.top)
                                  : make_float4 (1, 1, 1, 1);
      float cover = top.w * graphic.color[3], rest = 1 - cover;

      top = from_sdr (make_float4 (top.x * graphic.color[0], top.y * graphic.color[1],
                          top.z * graphic.color[2], 1),
          at);
      sum = make_float4 (top.x * cover + sum.x * rest, top.y * cover + sum.y * rest,
          top.z * cover + sum.z * rest, cover + sum.w * rest);
    }
  }
  return sum;
}

// One sample of the frame.
struct Sample {
  char *word;
  int word_size, packing, shift;
  unsigned largest, bits;

  __device__ __forceinline__ Sample (const Paint &paint, int c, int x, int y)
  {
    const CudapipeComponent &component = paint.format.components[c];
    Place place = locate (paint.format, c, x);

    word = paint.planes[component.plane] + (long long) y * paint.pitches[component.plane] +
        place.offset;
    word_size = paint.format.word_size, packing = paint.format.packing, shift = place.shift;
    largest = ~0u >> (32 - component.depth);
    bits = word_size == 1 ? *(unsigned char *) word
        : word_size == 2  ? in_order (*(unsigned short *) word)
                          : *(volatile unsigned *) word;
    bits = bits >> shift & largest;
  }

  __device__ __forceinline__ unsigned in_order (unsigned two_bytes) const
  {
    return packing == CUDAPIPE_PACKING_BIG_ENDIAN ? __byte_perm (two_bytes, 0, 0x4401) : two_bytes;
  }

  __device__ __forceinline__ float get () const
  {
    return packing == CUDAPIPE_PACKING_FLOAT ? __uint_as_float (bits)
        : packing == CUDAPIPE_PACKING_HALF   ? from_half_bits (bits)
                                             : bits;
  }

  __device__ __forceinline__ void set (float value) const
  {
    unsigned code = packing == CUDAPIPE_PACKING_FLOAT ? __float_as_uint (value)
        : packing == CUDAPIPE_PACKING_HALF            ? to_half_bits (value)
                                           : __float2uint_rn (fminf (fmaxf (value, 0.0f), largest));

    if (word_size == 1)
      *(unsigned char *) word = code;
    else if (word_size == 2)
      *(unsigned short *) word = in_order (code << shift);
    else // Other threads may have samples in this word.
      atomicXor ((unsigned *) word, (code ^ bits) << shift);
  }
};

CUDAPIPE_INLINE float
encode_premultiplied (const Paint &paint, int c, float4 color)
{
  const float *row = paint.encode.rows[c];
  return row[0] * color.x + row[1] * color.y + row[2] * color.z + row[3] * color.w;
}

// As chroma_share, where pixels past the picture's edge repeat it. So the first and the last pixel
// take their shares.
CUDAPIPE_INLINE float
share_at_edges (int mode, int sub, int place, bool bottom_field, bool is_first, bool is_last)
{
  float share = 0;

  for (int i = is_first ? -(1 << sub) / 2 : place; i <= (is_last ? (1 << sub) - 1 : place); i++)
    share += chroma_share (mode, sub, i, bottom_field);
  return share;
}

CUDAPIPE_INLINE int
first_row (const Paint &paint, int chroma_row)
{
  return paint.interleaved ? chroma_row / 2 * 4 + chroma_row % 2 : chroma_row << paint.format.sub_y;
}

CUDAPIPE_INLINE int
frame_line (const Paint &paint, int row)
{
  return paint.field ? 2 * row + paint.field - 1 : row;
}

// Fills in `nearby`, and says whether it has any. The bounds leave room for chroma's margins.
CUDAPIPE_INLINE bool
find_nearby (const Paint &paint, int first_x, int first_y)
{
  int thread = threadIdx.y * blockDim.x + threadIdx.x;
  int left = (first_x << paint.format.sub_x) - 2;
  int right = (first_x + CUDAPIPE_PAINT_THREADS_X) << paint.format.sub_x;
  int top = frame_line (paint, first_row (paint, first_y) - 1);
  int bottom = frame_line (paint, first_row (paint, first_y + CUDAPIPE_PAINT_THREADS_Y) + 1);
  bool found = false;

  for (int word = thread; word * 32 < paint.count; word += THREADS)
    nearby[word] = 0;
  __syncthreads ();
  for (int i = thread; i < paint.count; i += THREADS) {
    if (reaches (paint.graphics[i], left, top, right, bottom)) {
      atomicOr (&nearby[i / 32], 1u << i % 32);
      found = true;
    }
  }
  return __syncthreads_or (found);
}

// Porter and Duff's "over", where the frame's alpha is straight. Encoding is affine, so it can be
// done on codes.
extern "C" __global__ void
__launch_bounds__ (THREADS) cudapipe_paint (CUDAPIPE_ARGUMENT Paint paint)
{
  const Format &format = paint.format;
  int block_x = paint.first_x + blockIdx.x * CUDAPIPE_PAINT_THREADS_X;
  int block_y = paint.first_y + blockIdx.y * CUDAPIPE_PAINT_THREADS_Y;
  int chroma_x = block_x + threadIdx.x, chroma_y = block_y + threadIdx.y;
  int left = chroma_x << format.sub_x, top = first_row (paint, chroma_y);

  if (!find_nearby (paint, block_x, block_y) || left >= paint.width || top >= paint.height)
    return;

  int row_step = paint.interleaved ? 2 : 1;
  int margin_x = paint.chroma_x == CUDAPIPE_CHROMA_COSITED && left ? (1 << format.sub_x) / 2 : 0;
  int margin_y = paint.chroma_y == CUDAPIPE_CHROMA_COSITED && top ? (1 << format.sub_y) / 2 : 0;
  bool bottom_field = paint.interleaved ? top & 1 : paint.field == 2;
  float chroma[2] = { 0, 0 }, chroma_covered = 0;

#pragma unroll 1
  for (int j = -margin_y, y = top + j; j < 1 << format.sub_y && y < paint.height;
       j++, y += row_step) {
#pragma unroll 1
    for (int i = -margin_x, x = left + i; i < 1 << format.sub_x && x < paint.width; i++, x++) {
      float4 color = composite (paint, x, frame_line (paint, y));
      bool is_mine = i >= 0 && j >= 0;

      if (color.w <= 0)
        continue;
      if (format.components[3].depth) {
        // A pixel in the margin is another thread's to change, so the nearest of ours stands in.
        Sample alpha (paint, 3, max (x, left), max (y, top));
        float opaque = format.packing == CUDAPIPE_PACKING_FLOAT ? 1.0f : (float) alpha.largest;
        float total = color.w + alpha.get () / opaque * (1 - color.w);

        color = make_float4 (color.x / total, color.y / total, color.z / total, color.w / total);
        if (is_mine)
          alpha.set (total * opaque);
      }
#pragma unroll
      for (int c = 0; c < 3; c++) {
        if (is_mine && format.components[c].depth && !is_subsampled (format, c)) {
          Sample sample (paint, c, x, y);
          sample.set (encode_premultiplied (paint, c, color) + sample.get () * (1 - color.w));
        }
      }
      if (is_subsampled (format, 1)) {
        float share =
            share_at_edges (paint.chroma_x, format.sub_x, i, false, x == 0, x == paint.width - 1) *
            share_at_edges (paint.chroma_y, format.sub_y, j, bottom_field, y < row_step,
                y + row_step >= paint.height);

        chroma[0] += share * encode_premultiplied (paint, 1, color);
        chroma[1] += share * encode_premultiplied (paint, 2, color);
        chroma_covered += share * color.w;
      }
    }
  }

  if (chroma_covered <= 0 || chroma_y >= paint.chroma_rows)
    return;
#pragma unroll
  for (int c = 1; c < 3; c++) {
    Sample sample (paint, c, chroma_x, chroma_y);
    sample.set (chroma[c - 1] + sample.get () * (1 - chroma_covered));
  }
}
} // namespace cudapipe
