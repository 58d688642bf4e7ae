/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws graphics over a frame, in place and in any format. A thread has one chroma sample and its
 * pixels. A warp first lays the graphics over each other in shared memory, and then blends them
 * into the frame. Samples that no graphic covers are not written. */
#define CUDAPIPE_GENERIC

#include <cudapipe/graphics/graphic.cuh>
#include <cudapipe/graphics/sample.cuh>

namespace cudapipe
{
constexpr int THREADS = CUDAPIPE_PAINT_BLOCK_WIDTH * CUDAPIPE_PAINT_BLOCK_HEIGHT;
// A warp has this many chroma samples, since fewer such patches than long ones meet an upright
// line.
constexpr int WARP_WIDTH = 8, WARP_HEIGHT = 4;
// Co-sited chroma depends on half a group before its own. 4:1:1 has the largest patch.
constexpr int MARGIN_X = 2, MARGIN_Y = 1;
constexpr int PATCH_ROOM = (4 * WARP_WIDTH + MARGIN_X) * (WARP_HEIGHT + MARGIN_Y);
// A thread has up to four pixels of its group, and then up to one of its warp's margin.
constexpr int GROUP_SIZE = 4, N_SLOTS = GROUP_SIZE + 1;

// A bit for each graphic that reaches this block's pixels.
__shared__ unsigned nearby[CUDAPIPE_GRAPHICS_PER_LAUNCH / WARP];
// For each warp, all its graphics over each other, as premultiplied R'G'B'A.
__shared__ float4 patches[THREADS / WARP][PATCH_ROOM];

CUDAPIPE_INLINE int
frame_line (const Paint &paint, int row)
{
  return paint.field ? 2 * row + paint.field - 1 : row;
}

// The pixels of some chroma samples, and the margin before them. They may reach beyond the frame.
struct Patch {
  int left, top, width, height;

  __device__ __forceinline__ Patch (const Paint &paint, int x, int y, int across, int down)
      : left ((x << paint.format.sub_x) - MARGIN_X), top ((y << paint.format.sub_y) - MARGIN_Y),
        width ((across << paint.format.sub_x) + MARGIN_X),
        height ((down << paint.format.sub_y) + MARGIN_Y)
  {
  }

  // A bit for each of 32 graphics from `first` that reaches it. Each lane tests one, if it should.
  __device__ __forceinline__ unsigned find (const Paint &paint, int first, bool should) const
  {
    return __ballot_sync (~0u,
        should &&
            Shape (paint.graphics[first + threadIdx.x % WARP])
                .reaches (left, frame_line (paint, top), left + width - 1,
                    frame_line (paint, top + height - 1)));
  }

  // The same of the nearby graphics. It moves `first` on until it finds any, or else gives 0.
  __device__ __forceinline__ unsigned find_next (const Paint &paint, int &first) const
  {
#pragma unroll 1
    for (; first < paint.count; first += WARP) {
      unsigned near = nearby[(unsigned) first / WARP];

      if (unsigned bits = near ? find (paint, first, near >> threadIdx.x % WARP & 1) : 0)
        return bits;
    }
    return 0;
  }
};

// What decoders give: progressive 4:2:0 in bytes, with no alpha. Knowing that halves the work.
CUDAPIPE_INLINE bool
is_plain (const Paint &paint)
{
  const Format &format = paint.format;

  return format.word_size == 1 && format.sub_x == 1 && format.sub_y == 1 &&
      !format.components[3].depth && paint.chroma_y == CUDAPIPE_CHROMA_CENTRED &&
      !cudapipe_graphics::is_hdr (paint.transfer);
}

// A thread's part of its warp's patch.
template <bool IS_PLAIN> struct Group {
  const Paint &paint;
  const Patch &patch;
  int chroma_x, chroma_y;
  int sub_x = IS_PLAIN ? 1 : paint.format.sub_x, sub_y = IS_PLAIN ? 1 : paint.format.sub_y;
  int mode_y = IS_PLAIN ? CUDAPIPE_CHROMA_CENTRED : paint.chroma_y;
  int row_step = !IS_PLAIN && paint.interleaved ? 2 : 1;
  int left = chroma_x << sub_x;
  int top = row_step > 1 ? chroma_y / 2 * 4 + chroma_y % 2 : chroma_y << sub_y;

  __device__ __forceinline__ int line_of (int y) const
  {
    return IS_PLAIN ? y : frame_line (paint, y);
  }

  __device__ __forceinline__ float4 &at (int x, int y) const
  {
    int width = (WARP_WIDTH << sub_x) + MARGIN_X;

    return patches[threadIdx.x / WARP][(y - patch.top) * width + (x - patch.left)];
  }

  // Gives whether the thread has this slot. The margin's pixels go down its left side, and then
  // along its top if chroma depends on that.
  __device__ __forceinline__ bool find_slot (int slot, int &x, int &y) const
  {
    if (slot < GROUP_SIZE) {
      x = left + (slot & ((1 << sub_x) - 1)), y = top + (slot >> sub_x) * row_step;
      return slot >> sub_x <= sub_y;
    }
    int lane = threadIdx.x % WARP, height = (WARP_HEIGHT << sub_y) + MARGIN_Y;
    int along = lane - sub_x * height;

    x = patch.left + MARGIN_X + (along >= 0 ? along : lane < height || sub_x == 1 ? -1 : -2);
    y = patch.top + (along >= 0 ? 0 : lane < height ? lane : lane - height);
    return along < 0 || (sub_y && mode_y == CUDAPIPE_CHROMA_COSITED && along < WARP_WIDTH << sub_x);
  }

  // Lays color_of (slot, x, y) over the pixels that the shape covers. x and y count from its
  // corner.
  template <int UNROLL, typename ColorOf>
  __device__ __forceinline__ void cover (const Shape &shape, const ColorOf &color_of) const
  {
#pragma unroll(UNROLL)
    for (int slot = 0; slot < N_SLOTS; slot++) {
      int x, y;
      bool has_slot = find_slot (slot, x, y);
      int line = line_of (y);

      if (has_slot & shape.covers (x, line))
        at (x, y) = over (color_of (slot, x - shape.left, line - shape.top), at (x, y));
    }
  }

  __device__ __forceinline__ void add (const Graphic &graphic) const
  {
    Shape shape (graphic);

    if (!graphic.pixels) {
      float4 color = tint<!IS_PLAIN> (paint, graphic, make_float4 (1, 1, 1, 1));

      return cover<N_SLOTS> (shape, [&] (int, int, int) ALWAYS_INLINE { return color; });
    }
    if (!is_unscaled (graphic))
      return cover<1> (shape, [&] (int, int x, int y) ALWAYS_INLINE {
        return tint<!IS_PLAIN> (paint, graphic, sample_scaled (graphic, x, y));
      });

    // The loads come first, so that they are waited for together.
    unsigned argb[N_SLOTS];
#pragma unroll
    for (int slot = 0; slot < N_SLOTS; slot++) {
      int x, y;

      find_slot (slot, x, y);
      argb[slot] = load_unscaled (graphic, x - shape.left, line_of (y) - shape.top);
    }
    cover<N_SLOTS> (shape, [&] (int slot, int, int) ALWAYS_INLINE {
      Blend blend;

      blend.add (graphic, argb[slot], 1);
      return tint<!IS_PLAIN> (paint, graphic, blend.mean ());
    });
  }

  // Porter and Duff's "over", where the frame's alpha is straight. The colour becomes the one that
  // would give the same result over an opaque frame.
  __device__ __forceinline__ void blend_alpha (float4 &color, int x, int y, bool stores) const
  {
    if (IS_PLAIN || !paint.format.components[3].depth || color.w <= 0)
      return;
    Sample<false> alpha (paint, 3, x, y);
    unsigned loaded = alpha.load ();
    float total = color.w + __fdividef (alpha.value (loaded), alpha.opaque ()) * (1 - color.w);
    float scale = __fdividef (1, total);

    color = make_float4 (color.x * scale, color.y * scale, color.z * scale, color.w * scale);
    if (stores)
      alpha.replace (loaded, total * alpha.opaque ());
  }

  // The edge of the frame repeats.
  __device__ __forceinline__ float4 average_for_chroma () const
  {
    int first_j = mode_y == CUDAPIPE_CHROMA_COSITED ? -sub_y : 0;
    bool bottom_field = row_step > 1 ? top & 1 : paint.field == 2;
    float4 mean = {};

#pragma unroll(IS_PLAIN ? 2 : 1)
    for (int j = first_j; j <= sub_y; j++) {
      int y = (unsigned) (top + j * row_step) < (unsigned) paint.height ? top + j * row_step : top;

#pragma unroll(IS_PLAIN ? 3 : 1)
      for (int i = -sub_x; i < 1 << sub_x; i++) {
        int x = clamp (left + i, 0, paint.width - 1);
        float4 color = at (x, y);
        float share = chroma_share (paint.chroma_x, sub_x, i, false) *
            chroma_share (mode_y, sub_y, j, bottom_field);

        // A pixel in the margin is another thread's to change, so the nearest of ours stands in.
        blend_alpha (color, max (x, left), max (y, top), false);
        mean = make_float4 (fmaf (share, color.x, mean.x), fmaf (share, color.y, mean.y),
            fmaf (share, color.z, mean.z), fmaf (share, color.w, mean.w));
      }
    }
    return mean;
  }

  // Encoding is affine, so blending can be done on codes.
  __device__ __forceinline__ void blend (int c, int x, int y, unsigned loaded, float4 color) const
  {
    Sample<IS_PLAIN> sample (paint, c, x, y);
    const float *row = paint.encode.rows[c];
    float ink = row[0] * color.x + row[1] * color.y + row[2] * color.z + row[3] * color.w;

    // Otherwise the compiler converts the sample where it was loaded, and waits there.
    loaded = keep (loaded);
    if (color.w > 0)
      sample.replace (loaded, ink + sample.value (loaded) * (1 - color.w));
  }

  // Calls visit (slot, x, y) for the group's pixels that are in the frame.
  template <typename Visit>
  __device__ __forceinline__ void for_each_pixel (const Visit &visit) const
  {
#pragma unroll
    for (int slot = 0; slot < GROUP_SIZE; slot++) {
      int x, y;

      if (find_slot (slot, x, y) && x < paint.width && y < paint.height)
        visit (slot, x, y);
    }
  }

  // `bits` are the first graphics that reach the patch, from number `first`.
  __device__ __forceinline__ void draw (int first, unsigned bits) const
  {
    bool is_inside = left < paint.width && top < paint.height;
    bool has_chroma = is_inside && paint.format.components[1].depth && chroma_y < paint.chroma_rows;
    unsigned firsts[GROUP_SIZE] = {}, second = 0, third = 0;

    // The frame's samples arrive while the graphics are laid down.
    for_each_pixel ([&] (int slot, int x, int y) ALWAYS_INLINE {
      firsts[slot] = Sample<IS_PLAIN> (paint, 0, x, y).load ();
    });
    if (has_chroma) {
      second = Sample<IS_PLAIN> (paint, 1, chroma_x, chroma_y).load ();
      third = Sample<IS_PLAIN> (paint, 2, chroma_x, chroma_y).load ();
    }
#pragma unroll
    for (int slot = 0; slot < N_SLOTS; slot++) {
      int x, y;

      if (find_slot (slot, x, y))
        at (x, y) = {};
    }
#pragma unroll 1
    for (; bits; bits = patch.find_next (paint, first += WARP)) {
      for (; bits; bits &= bits - 1)
        add (paint.graphics[first + __ffs (bits) - 1]);
    }
    __syncwarp ();

    if (has_chroma) {
      float4 mean = average_for_chroma ();

      blend (1, chroma_x, chroma_y, second, mean);
      blend (2, chroma_x, chroma_y, third, mean);
    }
    for_each_pixel ([&] (int slot, int x, int y) ALWAYS_INLINE {
      float4 color = at (x, y);

      blend_alpha (color, x, y, true);
      blend (0, x, y, firsts[slot], color);
    });
  }
};

// Fills in `nearby`, and says whether it has any.
CUDAPIPE_INLINE bool
find_nearby (const Paint &paint, int x, int y)
{
  Patch all (paint, x, y, CUDAPIPE_PAINT_BLOCK_WIDTH, CUDAPIPE_PAINT_BLOCK_HEIGHT);
  int lane = threadIdx.x % WARP;
  bool found = false;

#pragma unroll 1
  for (int first = threadIdx.x - lane; first < paint.count; first += THREADS) {
    unsigned bits = all.find (paint, first, first + lane < paint.count);

    if (lane == 0)
      nearby[first / WARP] = bits;
    found |= bits != 0;
  }
  return __syncthreads_or (found);
}

extern "C" __global__ void
__launch_bounds__ (THREADS, 1024 / THREADS) cudapipe_paint (CUDAPIPE_ARGUMENT Paint paint)
{
  constexpr int WARPS_ACROSS = CUDAPIPE_PAINT_BLOCK_WIDTH / WARP_WIDTH;
  int x = paint.first_x + blockIdx.x * CUDAPIPE_PAINT_BLOCK_WIDTH;
  int y = paint.first_y + blockIdx.y * CUDAPIPE_PAINT_BLOCK_HEIGHT;
  unsigned warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;

  if (!find_nearby (paint, x, y))
    return;
  x += warp % WARPS_ACROSS * WARP_WIDTH, y += warp / WARPS_ACROSS * WARP_HEIGHT;

  Patch patch (paint, x, y, WARP_WIDTH, WARP_HEIGHT);
  int first = 0;
  unsigned bits = patch.find_next (paint, first);
  if (!bits)
    return;
  x += lane % WARP_WIDTH, y += lane / WARP_WIDTH;
  if (is_plain (paint))
    Group<true>{ paint, patch, x, y }.draw (first, bits);
  else
    Group<false>{ paint, patch, x, y }.draw (first, bits);
}
} // namespace cudapipe
