/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Scales 4:2:0 or 4:2:2 planes straight into the output's, in a tile whose layers are all opaque
 * and like the output. That is a wall, and it needs no conversion of colours.
 *
 * A plane is filtered down first, into shared memory, since whole words of it can then be loaded
 * at any ratio. Chroma takes in the output's own chroma filter as it goes. */
#pragma once

#include <cudapipe/layers/stack.cuh>
#include <cudapipe/pass/pack.cuh>

namespace cudapipe
{
constexpr bool CAN_SCALE_PLANES = CAN_READ_DIRECTLY && recipe.out.sub_x == 1 &&
    !recipe.out.components[3].depth && recipe.out.packing == CUDAPIPE_PACKING_LITTLE_ENDIAN;

// The samples of component FIRST, with those of the other chroma component if the two take turns.
// A packed format counts as two planes, each of which skips the other's samples.
template <int FIRST> struct Plane {
  static constexpr CudapipeComponent COMPONENT = recipe.out.components[FIRST];
  static constexpr int SUB_X = sub_x (recipe.out, FIRST), SUB_Y = sub_y (recipe.out, FIRST);
  static constexpr int INTERLEAVED =
      1 + (FIRST == 1 && COMPONENT.plane == recipe.out.components[2].plane);
  static constexpr int SPACING = COMPONENT.step / INTERLEAVED, OFFSET = COMPONENT.offset % SPACING;
  static constexpr bool IS_LAST = FIRST + INTERLEAVED == 3;
};

// Filters one plane of a layer, for its part of the tile.
template <int FIRST> struct PlaneScaler {
  using P = Plane<FIRST>;
  static constexpr int PLANE = P::COMPONENT.plane, KIND = FIRST != 0, SUB_Y = P::SUB_Y,
                       STEP = P::INTERLEAVED;
  static constexpr int PITCH = CUDAPIPE_PLANE_LINE_LENGTH;
  static constexpr int ITEM_BYTES = 8, ITEM = ITEM_BYTES / P::SPACING;
  static_assert (ITEM % (2 * STEP) == 0, "an item has as many even samples as odd ones");
  using Sums = float[2 >> SUB_Y][ITEM];

  // A line has its even samples and then its odd ones. When a picture shrinks, neighbouring threads
  // then still read different banks.
  struct alignas (ITEM / 2 * sizeof (float)) HalfItem {
    float values[ITEM / 2];
  };

  const Pass &pass;
  const Area area;
  const CudapipeTaps &across, down;
  const int n_taps, n_lines;
  int start, n_items; // of the input's rows that the tile needs, in bytes and in items

  __device__ __forceinline__ PlaneScaler (const Layer &layer, const Area &seen)
      : pass (layer.pass), area (seen), across (pass.x[KIND]), down (pass.y[KIND]),
        n_taps (geometry (pass).taps_x[KIND]), n_lines (geometry (pass).taps_y[KIND])
  {
    int one = __ldg (across.first + area.left), other = __ldg (across.first + area.right - 1);

    start = min (one, other) * P::COMPONENT.step & -ITEM_BYTES;
    n_items = ((max (one, other) + n_taps) * P::COMPONENT.step - 1 - start) / ITEM_BYTES + 1;
  }

  // One warp asks for all that `fill` will load.
  __device__ __forceinline__ void prefetch_rows () const
  {
    constexpr int CACHE_LINE = 128;
    int one = __ldg (down.first + area.top), other = __ldg (down.first + area.bottom - 1);

#pragma unroll 1
    for (int y = min (one, other) + threadIdx.x % WARP; y < max (one, other) + n_lines; y += WARP) {
      const char *row = go_down (pass.in[PLANE], y, pass.in_pitch[PLANE]);

#pragma unroll 1
      for (int x = start & -CACHE_LINE; x < start + n_items * ITEM_BYTES; x += CACHE_LINE)
        prefetch (row + x);
    }
  }

  // Adds COUNT taps from `line`, which is a multiple of four. It has no branch, so that all its
  // loads are in flight together.
  template <int COUNT>
  __device__ __forceinline__ void add_lines (
      const char *from, unsigned pitch, int y, int line, Sums &sums) const
  {
    uint2 words[COUNT];

#pragma unroll
    for (int i = 0; i < COUNT; i++)
      words[i] = __ldg ((const uint2 *) go_down (
          from, i < COUNT - 1 ? line + i : min (line + i, n_lines - 1), pitch));
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
      float4 upper = load_weights (down, line / 4 + i / 4, y),
             lower = load_weights (down, line / 4 + i / 4, y + 1);
      float weights[] = { channel (upper, i % 4), channel (lower, i % 4) };

      if constexpr (SUB_Y)
        weights[0] = 0.5f * weights[0] + 0.5f * weights[1];
#pragma unroll
      for (int x = 0; x < ITEM; x++) {
        int byte = x * P::SPACING + P::OFFSET;
        float code = extract<Output> (
            FIX (FIRST), byte < 4 ? words[i].x : words[i].y, byte % 4, P::COMPONENT.shift, TINY);

#pragma unroll
        for (int row = 0; row < 2 >> SUB_Y; row++)
          sums[row][x] = fmaf (weights[row], code, sums[row][x]);
      }
    }
  }

  // Filters one item for the pair of pixel rows from y, which have their taps on the same lines.
  __device__ __forceinline__ void filter_down (int y, int item, float *to) const
  {
    unsigned pitch = pass.in_pitch[PLANE];
    const char *from = go_down (
        pass.in[PLANE] + (unsigned) (start + item * ITEM_BYTES), __ldg (down.first + y), pitch);
    Sums sums = {};
    int line = 0;

#pragma unroll 1
    for (; n_lines - line > 6 || (n_lines - line + 1) / 2 == 2; line += 4)
      add_lines<4> (from, pitch, y, line, sums);
    if (n_lines - line > 4)
      add_lines<6> (from, pitch, y, line, sums);
    else if (n_lines > line)
      add_lines<2> (from, pitch, y, line, sums);
#pragma unroll
    for (int i = 0; i < 4 >> SUB_Y; i++) {
      HalfItem half;

#pragma unroll
      for (int x = 0; x < ITEM / 2; x++)
        half.values[x] = sums[i / 2][(x / STEP * 2 + i % 2) * STEP + x % STEP];
      *(HalfItem *) (to + i * PITCH / 2) = half;
    }
  }

  __device__ __forceinline__ void fill (float *lines) const
  {
    int count = (area.bottom - area.top) / 2 * n_items;

#pragma unroll 1
    for (int number = threadIdx.x; number < count; number += CUDAPIPE_TILE_THREADS) {
      int pair = divide_small (number, n_items), item = number - pair * n_items;
      unsigned y = area.top + 2 * pair;

      filter_down (y, item, lines + (y % TILE_HEIGHT >> SUB_Y) * PITCH + item * (ITEM / 2));
    }
  }

  // Gives the pixels of column x, in some rows from `lines`.
  template <int N_ROWS>
  __device__ __forceinline__ void filter_across (
      const float *lines, int x, float (&sums)[N_ROWS]) const
  {
    unsigned first = __ldg (across.first + x) - start / P::COMPONENT.step;
    auto find = [&] (unsigned sample)
                    ALWAYS_INLINE { return lines + sample % 2 * (PITCH / 2) + sample / 2 * STEP; };
    const float *from[] = { find (first), find (first + 1) };

#pragma unroll 1
    for (int tap = 0; tap < n_taps; tap += 4, from[0] += 2 * STEP, from[1] += 2 * STEP) {
      float4 weights = load_weights (across, tap / 4, x);

#pragma unroll
      for (int i = 0; i < 4; i++) {
        if (i > 0 && tap + i >= n_taps)
          break;
#pragma unroll
        for (int row = 0; row < N_ROWS; row++)
          sums[row] =
              fmaf (channel (weights, i), from[i % 2][row * PITCH + i / 2 * STEP], sums[row]);
      }
    }
  }
};

// A thread's samples of one plane. They lie in a column, so that its neighbours read other banks.
template <int FIRST> struct PlaneColumn {
  using P = Plane<FIRST>;
  static constexpr int SUB_X = P::SUB_X, SUB_Y = P::SUB_Y, SIZE = recipe.out.word_size;
  static constexpr int WIDTH = (TILE_WIDTH >> SUB_X) * P::INTERLEAVED,
                       HEIGHT = TILE_HEIGHT >> SUB_Y;
  static constexpr int N_ROWS = WIDTH * HEIGHT / CUDAPIPE_TILE_THREADS;
  // The pixels that a sample depends on, from the first of its group.
  static constexpr int FIRST_PLACE = SUB_X ? -recipe.margin_x : 0,
                       N_PLACES = SUB_X + 1 - FIRST_PLACE;

  struct Pixels {
    float codes[N_PLACES][N_ROWS];
    unsigned kept[N_PLACES]; // a bit for each row, as in Mixed
  };

  unsigned column = blockIdx.x * WIDTH + threadIdx.x % WIDTH, row = threadIdx.x / WIDTH * N_ROWS;
  int x = column / P::INTERLEAVED << SUB_X, y = blockIdx.y * HEIGHT + row;

  __device__ __forceinline__ int x_of (int i) const { return max (x + FIRST_PLACE + i, 0); }

  __device__ __forceinline__ void draw_background (const Canvas &canvas, Pixels &pixels) const
  {
    static_assert (CUDAPIPE_CHECKER_SIZE % (N_ROWS << SUB_Y) == 0, "a column is within one square");
    bool is_first = P::INTERLEAVED == 1 || column % 2 == P::COMPONENT.offset / P::SPACING;

#pragma unroll
    for (int i = 0; i < N_PLACES; i++) {
      float4 color = apply (
          canvas.pass.encode, recipe.encode_terms, background_at (canvas, x_of (i), y << SUB_Y));
      float value = is_first ? channel (color, FIRST) : color.z;

#pragma unroll
      for (int j = 0; j < N_ROWS; j++)
        pixels.codes[i][j] = SIZE == 1 ? value : value * ((1 << P::COMPONENT.depth) - 1);
    }
  }

  // The layer covers all of the tile if it IS_ALONE.
  template <bool IS_ALONE>
  __device__ __forceinline__ void draw (const Layer &layer, const PlaneScaler<FIRST> &scaler,
      const float *lines, Pixels &pixels) const
  {
    auto rows_above = [&] (int edge) ALWAYS_INLINE {
      return (1u << clamp ((edge >> SUB_Y) - y, 0, N_ROWS)) - 1;
    };
    const Area &area = scaler.area;
    unsigned rows = IS_ALONE ? ~0u : rows_above (area.bottom) & ~rows_above (area.top);

#pragma unroll
    for (int i = 0; i < N_PLACES; i++) {
      float sums[N_ROWS] = {};

      if (!IS_ALONE && (!rows || x_of (i) < area.left || x_of (i) >= area.right))
        continue;
      scaler.filter_across (lines + row * scaler.PITCH + column % P::INTERLEAVED,
          min (x_of (i), area.right - 1), sums);
#pragma unroll
      for (int j = 0; j < N_ROWS; j++)
        pixels.codes[i][j] = rows >> j & 1 ? sums[j] : pixels.codes[i][j];
      pixels.kept[i] = layer.keeps_chroma ? pixels.kept[i] | rows : pixels.kept[i] & ~rows;
    }
  }

  __device__ __forceinline__ unsigned code (const Pass &canvas, const Pixels &pixels, int j) const
  {
    float sum = 0;

#pragma unroll
    for (int i = 0; i < N_PLACES; i++)
      sum = fmaf (chroma_share (geometry (canvas).write_x, 1, FIRST_PLACE + i, false),
          pixels.codes[i][j], sum);
    if (!SUB_X || (pixels.kept[-FIRST_PLACE] & pixels.kept[N_PLACES - 1]) >> j & 1)
      sum = pixels.codes[-FIRST_PLACE][j];
    return SIZE == 1
        ? pack_two (0, sum, 0)
        : min (__float2uint_rn (sum), (1u << P::COMPONENT.depth) - 1) << P::COMPONENT.shift;
  }

  __device__ __forceinline__ void store (const Pass &canvas, const Pixels &pixels) const
  {
    int n_rows = x < canvas.out_width ? (canvas.out_height >> SUB_Y) - y : 0;
    unsigned pitch = canvas.out_pitch[P::COMPONENT.plane];
    char *to = canvas.out[P::COMPONENT.plane] + (unsigned long long) y * pitch +
        (column * P::SPACING + P::OFFSET);

#pragma unroll
    for (int j = 0; j < N_ROWS; j++) {
      unsigned word = code (canvas, pixels, j);

      if (j < n_rows && SIZE == 1)
        *(unsigned char *) go_down (to, j, pitch) = word;
      else if (j < n_rows)
        *(unsigned short *) go_down (to, j, pitch) = word;
    }
  }
};

// The last warps have the least to filter, so each asks for one plane.
template <int FIRST = 0>
CUDAPIPE_INLINE void
prefetch_planes (const Layer &layer, const Area &seen)
{
  constexpr bool IS_PACKED = first_component (recipe.out, 1) < 0;

  if (threadIdx.x / WARP == CUDAPIPE_TILE_THREADS / WARP - 1 - FIRST)
    PlaneScaler<FIRST> (layer, seen).prefetch_rows ();
  if constexpr (!Plane<FIRST>::IS_LAST && !IS_PACKED)
    prefetch_planes<FIRST + 1> (layer, seen);
}

// All the threads of a tile call this together. Most tiles show one layer, which IS_ALONE if it
// also fits in shared memory at once. Otherwise it is drawn a few columns at a time. The next of
// those parts starts at `left`, which is 0 for a new layer.
template <bool IS_ALONE, int FIRST = 0>
CUDAPIPE_INLINE void
scale_planes (const Canvas &canvas, const Stack &stack)
{
  extern __shared__ float4 shared_lines[];
  using Column = PlaneColumn<FIRST>;
  typename Column::Pixels pixels = {};

  if (!IS_ALONE && stack.base < 0)
    Column{}.draw_background (canvas, pixels);
#pragma unroll 1
  for (int number = IS_ALONE ? stack.base : stack.bottom (canvas), left = 0;;) {
    const Layer &layer = canvas.layers[number];
    Area tile = area_of_tile (canvas.pass), seen = IS_ALONE ? tile : area_of (layer).within (tile);
    Area part = seen;

    if (!IS_ALONE) {
      part.left = max (seen.left, left);
      part.right = min (seen.right, part.left + __ldg (&layer.plane_columns));
    }
    if constexpr (FIRST == 0) {
      if (IS_ALONE || left == 0)
        prefetch_planes (layer, seen);
    }
    PlaneScaler<FIRST> scaler (layer, part);
    scaler.fill ((float *) shared_lines);
    __syncthreads ();
    Column{}.template draw<IS_ALONE> (layer, scaler, (const float *) shared_lines, pixels);
    left = part.right < seen.right ? part.right : 0;
    if (IS_ALONE || (left == 0 && number == stack.top))
      break;
    if (left == 0)
      number = next_touching (canvas, number + 1);
    __syncthreads ();
  }
  Column{}.store (canvas.pass, pixels);
  if constexpr (!Plane<FIRST>::IS_LAST) {
    __syncthreads ();
    scale_planes<IS_ALONE, FIRST + 1> (canvas, stack);
  }
}
} // namespace cudapipe
