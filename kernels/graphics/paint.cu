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

constexpr int WARP = 32, THREADS = CUDAPIPE_PAINT_THREADS_X * CUDAPIPE_PAINT_THREADS_Y;
// Along an axis. A bitmap that shrinks more than this can cover has some of its pixels skipped.
constexpr int MOST_TAPS = 64;

// A bit for each graphic that reaches this block's pixels.
__shared__ unsigned nearby[CUDAPIPE_GRAPHICS_PER_LAUNCH / WARP];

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

    return (x1 >= left) & (x0 < right) & (y1 >= top) & (y0 < bottom) & !in_hole;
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

// Premultiplied R'G'B'A in the frame's colour space.
CUDAPIPE_INLINE float4
tint (const Paint &paint, const Graphic &graphic, float4 color)
{
  Position at = { 0 };
  float cover = color.w * graphic.color[3];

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

// As chroma_share, for a group that has only the places from `first` to before `end`. The edge
// repeats, so those two ends take the shares of the places beyond them.
CUDAPIPE_INLINE float
share_of (int mode, int sub, int place, int first, int end, bool bottom_field)
{
  float unit = sub == 1 ? 0.5f : 0.25f;
  // What all the places before this one take.
  auto before = [&] (int at) ALWAYS_INLINE {
    return mode == CUDAPIPE_CHROMA_COSITED ? __saturatef ((at - 0.5f) * unit + 0.5f)
        : mode == CUDAPIPE_CHROMA_FIELD    ? (bottom_field ? 0.25f : 0.75f)
                                           : at * unit;
  };

  return (place + 1 == end ? 1 : before (place + 1)) - (place == first ? 0 : before (place));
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

#pragma unroll 1
  for (int first = thread & -WARP; first < paint.count; first += THREADS) {
    Shape shape (paint.graphics[min (first + thread % WARP, paint.count - 1)]);
    bool is_empty = (shape.left >= shape.right) | (shape.top >= shape.bottom);
    unsigned bits = __ballot_sync (~0u,
        (first + thread % WARP < paint.count) & !is_empty &
            shape.reaches (left, top, right, bottom));

    if (thread % WARP == 0)
      nearby[first / WARP] = bits;
    found |= bits != 0;
  }
  return __syncthreads_or (found);
}

// The pixels of one chroma sample, and those before them that it depends on. They are at most WIDE
// across, with a margin of half that, and two down, with a margin of MARGIN_Y.
template <int WIDE, int MARGIN_Y> struct Group {
  static constexpr int MARGIN_X = WIDE / 2;

  const Paint &paint;
  int chroma_x, chroma_y, left, top, row_step;
  int first_i, first_j, end_i, end_j; // those that are in the frame, counted from left and top
  float4 colors[MARGIN_Y + 2][MARGIN_X + WIDE]; // all the graphics over each other, premultiplied

  __device__ __forceinline__ Group (const Paint &given, int x, int y)
      : paint (given), chroma_x (x), chroma_y (y), left (x << given.format.sub_x),
        top (first_row (given, y)), row_step (given.interleaved ? 2 : 1), colors{}
  {
    const Format &format = paint.format;

    first_i = paint.chroma_x == CUDAPIPE_CHROMA_COSITED && left ? -(1 << format.sub_x) / 2 : 0;
    first_j = paint.chroma_y == CUDAPIPE_CHROMA_COSITED && top && MARGIN_Y ? -format.sub_y : 0;
    end_i = min (1 << format.sub_x, paint.width - left);
    end_j = format.sub_y && top + row_step < paint.height ? 2 : 1;
  }

  // Calls visit (colour, i, j) for all that there is room for, and for the margin first.
  template <typename Visit> __device__ __forceinline__ void for_each_slot (const Visit &visit)
  {
#pragma unroll(MARGIN_Y ? 1 : 2)
    for (int j = -MARGIN_Y; j < 2; j++) {
#pragma unroll(MARGIN_Y ? 1 : MARGIN_X + WIDE)
      for (int i = -MARGIN_X; i < WIDE; i++)
        visit (colors[MARGIN_Y + j][MARGIN_X + i], i, j);
    }
  }

  template <typename Visit> __device__ __forceinline__ void for_each (const Visit &visit)
  {
    for_each_slot ([&] (float4 &color, int i, int j) ALWAYS_INLINE {
      if ((i == 0 || (i < 0 ? i >= first_i : i < end_i)) &&
          (j == 0 || (j < 0 ? j >= first_j : j < end_j)))
        visit (color, i, j);
    });
  }

  // Gives whether the graphic came near. `line` is that of row 0, and `lines` the step to the next.
  __device__ __forceinline__ bool add (const Graphic &graphic, int line, int lines)
  {
    Shape shape (graphic);

    if (!shape.reaches (
            left + first_i, line + first_j * lines, left + end_i - 1, line + (end_j - 1) * lines))
      return false;
    if (!graphic.pixels) {
      float4 color = tint (paint, graphic, make_float4 (1, 1, 1, 1));

      for_each_slot ([&] (float4 &sum, int i, int j) ALWAYS_INLINE {
        int x = left + i, y = line + j * lines;
        sum = shape.reaches (x, y, x, y) ? over (color, sum) : sum;
      });
      return true;
    }
    // These loops have the code that samples only once, and so must pick each pixel's registers.
#pragma unroll 1
    for (int row = first_j; row < end_j; row++) {
#pragma unroll 1
      for (int column = first_i; column < end_i; column++) {
        int x = left + column, y = line + row * lines;

        if (!shape.reaches (x, y, x, y))
          continue;
        float4 color =
            tint (paint, graphic, sample_bitmap (graphic, x - shape.left, y - shape.top));
        if constexpr (MARGIN_Y)
          colors[MARGIN_Y + row][MARGIN_X + column] =
              over (color, colors[MARGIN_Y + row][MARGIN_X + column]);
        else
          for_each_slot ([&] (float4 &sum, int i, int j) ALWAYS_INLINE {
            sum = (i == column) & (j == row) ? over (color, sum) : sum;
          });
      }
    }
    return true;
  }

  // Porter and Duff's "over", where the frame's alpha is straight. The colours become those that
  // would give the same result over an opaque frame.
  __device__ __forceinline__ void blend_alpha ()
  {
    for_each ([&] (float4 &color, int i, int j) ALWAYS_INLINE {
      if (color.w <= 0)
        return;
      // A pixel in the margin is another thread's to change, so the nearest of ours stands in.
      Sample alpha (paint, 3, left + max (i, 0), top + max (j, 0) * row_step);
      float opaque = paint.format.packing == CUDAPIPE_PACKING_FLOAT ? 1.0f : (float) alpha.largest;
      float total = color.w + alpha.get () / opaque * (1 - color.w);
      float scale = 1 / total;

      color = make_float4 (color.x * scale, color.y * scale, color.z * scale, color.w * scale);
      if (i >= 0 && j >= 0)
        alpha.set (total * opaque);
    });
  }

  // Encoding is affine, so blending can be done on codes.
  __device__ __forceinline__ void blend_sample (int c, int x, int y, float4 color) const
  {
    Sample sample (paint, c, x, y);

    sample.set (encode_premultiplied (paint, c, color) + sample.get () * (1 - color.w));
  }

  __device__ __forceinline__ void blend_first_component ()
  {
    for_each ([&] (float4 &color, int i, int j) ALWAYS_INLINE {
      if (i >= 0 && j >= 0 && color.w > 0)
        blend_sample (0, left + i, top + j * row_step, color);
    });
  }

  __device__ __forceinline__ void blend_chroma ()
  {
    const Format &format = paint.format;
    bool bottom_field = paint.interleaved ? top & 1 : paint.field == 2;
    float4 mean = make_float4 (0, 0, 0, 0);

    for_each ([&] (float4 &color, int i, int j) ALWAYS_INLINE {
      float share = share_of (paint.chroma_x, format.sub_x, i, first_i, end_i, false) *
          share_of (paint.chroma_y, format.sub_y, j, first_j, end_j, bottom_field);

      mean = make_float4 (fmaf (share, color.x, mean.x), fmaf (share, color.y, mean.y),
          fmaf (share, color.z, mean.z), fmaf (share, color.w, mean.w));
    });
    if (mean.w > 0 && chroma_y < paint.chroma_rows) {
      blend_sample (1, chroma_x, chroma_y, mean);
      blend_sample (2, chroma_x, chroma_y, mean);
    }
  }

  __device__ __forceinline__ void draw ()
  {
    const Format &format = paint.format;
    bool is_touched = false;

#pragma unroll 1
    for (int word = 0; word * WARP < paint.count; word++) {
      for (unsigned bits = nearby[word]; bits; bits &= bits - 1)
        is_touched |= add (paint.graphics[word * WARP + __ffs (bits) - 1], frame_line (paint, top),
            paint.field ? 2 : row_step);
    }
    if (!is_touched)
      return;
    if (format.components[3].depth)
      blend_alpha ();
    blend_first_component ();
    if (is_subsampled (format, 1)) {
      blend_chroma ();
    } else if (format.components[1].depth && colors[MARGIN_Y][MARGIN_X].w > 0) {
      blend_sample (1, left, top, colors[MARGIN_Y][MARGIN_X]);
      blend_sample (2, left, top, colors[MARGIN_Y][MARGIN_X]);
    }
  }
};

extern "C" __global__ void
__launch_bounds__ (THREADS, 4) cudapipe_paint (CUDAPIPE_ARGUMENT Paint paint)
{
  int block_x = paint.first_x + blockIdx.x * CUDAPIPE_PAINT_THREADS_X;
  int block_y = paint.first_y + blockIdx.y * CUDAPIPE_PAINT_THREADS_Y;
  // A warp has 8 by 4 samples, since fewer of those than of long ones meet an upright line.
  int x = block_x + threadIdx.y % 4 * 8 + threadIdx.x % 8;
  int y = block_y + threadIdx.y / 4 * 4 + threadIdx.x / 8;

  if (!find_nearby (paint, block_x, block_y) || x << paint.format.sub_x >= paint.width ||
      first_row (paint, y) >= paint.height)
    return;
  if (paint.format.sub_x <= 1 && !(paint.format.sub_y && paint.chroma_y == CUDAPIPE_CHROMA_COSITED))
    Group<2, 0> (paint, x, y).draw ();
  else
    Group<4, 1> (paint, x, y).draw ();
}
} // namespace cudapipe
