/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Hides a rectangle, or the regions of interest, behind flat squares.
//!param int size = 16 [1, 256] The side of a square, in pixels.
//!param enum area = rectangle [rectangle, regions] With regions, every square that touches one of the buffer's regions of interest.
//!param int x = 0 [-32768, 32768] The rectangle's left edge, where the squares start.
//!param int y = 0 [-32768, 32768] The rectangle's top edge.
//!param int width = 0 [0, 65536] The rectangle's width; 0 reaches the picture's edge.
//!param int height = 0 [0, 65536] The rectangle's height; 0 reaches the picture's edge.
//!regions
//!formats float4
//!block 32 8
//!span 7 8
//!fields
//!inplace

#include <cudapipe/math.cuh>
#include <cudapipe/effects/samples.cuh>

using namespace cudapipe::samples;

// A mean is linear, so this works on the codes as they are stored. The grid divides the frame
// into cells, and a block whose cell lies outside the area only copies it. The other cells make up
// the zone, which is divided anew into tiles. A block copies a tile, and then hides what it must of
// that, in bands of up to BAND rows of squares.
//
// A tile is whole squares, about as large as a cell, with its edges moved on to whole groups of
// chroma and to multiples of 16 bytes. So it may reach into further squares, whose means it works
// out too. That never happens with floats, which is why they alone can be hidden in place.
constexpr int THREADS = 256, CELL_WIDTH = 224, CELL_HEIGHT = 64, BAND = 4;

__device__ constexpr int
find_aligned_width ()
{
  int width = IS_V210 ? 6 : GROUP_X;

  while ((row_bytes (0, width) | row_bytes (1, width)) % 16)
    width *= 2;
  return width;
}
constexpr int ALIGNED_WIDTH = find_aligned_width ();
// In packed YUV, a row may end with samples that belong to no pixel. They may repeat the last one.
constexpr int PACKED_WIDTH = IS_V210 ? 6 : FORMAT.components[1].plane == 0 ? GROUP_X : 1;

// The largest squares of which a field's tile has BAND rows need the most room.
constexpr int N_MEANS = (BAND + 1) * (CELL_WIDTH + ALIGNED_WIDTH + 2 * CELL_HEIGHT / (BAND - 1));
// For each row of squares, the mean of each column. A square's own mean replaces its first.
__shared__ float4 means[N_MEANS];
__shared__ bool is_hidden[N_MEANS];

__device__ __forceinline__ int
round_up (int place, unsigned unit)
{
  return (place + unit - 1) / unit * unit;
}

// From `first` up to `end`, along one axis.
struct Interval {
  int first, end;

  __device__ __forceinline__ bool is_empty () const { return first >= end; }

  __device__ __forceinline__ bool has (int place) const { return place >= first && place < end; }

  __device__ __forceinline__ Interval within (Interval other) const
  {
    return { max (first, other.first), min (end, other.end) };
  }

  __device__ __forceinline__ bool meets (int start, int length) const
  {
    return length > 0 && start < end && (long long) start + length > first;
  }
};

// The squares along one axis. They are numbered from the one that has the picture's first pixel.
struct Axis {
  int size, origin;
  unsigned reciprocal;
  Interval area;

  __device__ __forceinline__ Axis (int side, int start, Interval hidden)
      : size (side), reciprocal (~0u / side + 1), area (hidden)
  {
    int ahead = 32768 * size - start;

    origin = divide (ahead) * size - ahead;
  }

  // It is exact up to 2^24.
  __device__ __forceinline__ int divide (int length) const { return __umulhi (length, reciprocal); }

  __device__ __forceinline__ int square_at (int place) const { return divide (place - origin); }

  __device__ __forceinline__ int edge (int square) const { return origin + square * size; }

  // The squares that hide some of these places.
  __device__ __forceinline__ Interval squares_of (Interval places) const
  {
    places = places.within (area);
    return places.is_empty ()
        ? Interval{ 0, 0 }
        : Interval{ square_at (places.first), square_at (places.end - 1) + 1 };
  }

  __device__ __forceinline__ Interval places_of (Interval squares) const
  {
    return area.within ({ edge (squares.first), edge (squares.end) });
  }
};

// Squares are counted in the frame's lines, and each field averages its own rows of them.
struct Lines {
  int shift, first; // row y of the picture is line (y << shift) + first

  __device__ __forceinline__ int of_row (int y) const { return (y << shift) + first; }

  __device__ __forceinline__ Interval of_rows (Interval rows) const
  {
    return { of_row (rows.first), of_row (rows.end - 1) + 1 };
  }

  // The first row that is not above this line.
  __device__ __forceinline__ int row_from (int line) const
  {
    return (max (line, 0) + shift - first) >> shift;
  }
};

__device__ __forceinline__ unsigned
thread_number ()
{
  return threadIdx.y * 32 + threadIdx.x;
}

// Sixteen threads share a row, and each takes 16 bytes of it. A thread loads from DEPTH rows of
// every plane before it stores any, so that the loads are in flight together.
constexpr int DEPTH = row_bytes (2, 1) || (row_bytes (1, 1) && GROUP_Y == 1) ? 2 : 4;

// A thread's part of one plane.
template <int PLANE> struct Chunks {
  static constexpr int SUB = PLANE == 1 || PLANE == 2 ? FORMAT.sub_y : 0;
  static constexpr int COUNT = row_bytes (PLANE, 1) ? DEPTH >> SUB : 0;
  unsigned x, right;
  int y, bottom;
  uint4 chunks[DEPTH] = {};

  __device__ __forceinline__ Chunks (const Frame &in, Interval columns, Interval rows, int offset)
      : x (row_bytes (PLANE, columns.first) + offset), right (row_bytes (PLANE, columns.end)),
        y ((rows.first >> SUB) + thread_number () / 16),
        bottom (cudapipe::subsampled (rows.end, SUB))
  {
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
      if (y + 16 * i < bottom && x + 16 <= right)
        chunks[i] = __ldg ((const uint4 *) (find_row (in, PLANE, y + 16 * i) + x));
    }
  }

  __device__ __forceinline__ void store (const Frame &in, const Frame &out) const
  {
    if (x + 16 <= right) {
#pragma unroll
      for (int i = 0; i < COUNT; i++) {
        if (y + 16 * i < bottom)
          *(uint4 *) (find_row (out, PLANE, y + 16 * i) + x) =
              make_uint4 (fill_spare_bits (chunks[i].x), fill_spare_bits (chunks[i].y),
                  fill_spare_bits (chunks[i].z), fill_spare_bits (chunks[i].w));
      }
      return;
    }
    // The row may end within these 16 bytes.
#pragma unroll 1
    for (int row = y; row < min (y + 16 * COUNT, bottom); row += 16) {
      const unsigned *words = (const unsigned *) find_row (in, PLANE, row);
#pragma unroll 1
      for (unsigned i = x; i < right; i++)
        find_row (out, PLANE, row)[i] = fill_spare_bits (__ldg (words + i / 4)) >> i % 4 * 8;
    }
  }
};

__device__ __forceinline__ void
copy (const Frame &in, const Frame &out, Interval columns, Interval rows)
{
  int length =
      max (row_bytes (0, columns.end - columns.first), row_bytes (1, columns.end - columns.first));

  if (IS_FLOAT && in.planes[0] == out.planes[0])
    return;
#pragma unroll 1
  for (; !rows.is_empty (); rows.first += 16 * DEPTH) {
#pragma unroll 1
    for (int x = threadIdx.x % 16 * 16; x < length; x += 256) {
      Chunks<0> first (in, columns, rows, x);
      Chunks<1> second (in, columns, rows, x);
      Chunks<2> third (in, columns, rows, x);
      Chunks<3> fourth (in, columns, rows, x);

      first.store (in, out), second.store (in, out), third.store (in, out), fourth.store (in, out);
    }
  }
}

struct Hider {
  const Frame &in, &out;
  const Params &p;
  Lines lines;
  Axis across, down;
  Interval zone_columns, zone_rows;

  // Looks at every `step`th region. Where the picture is one field, the boxes are in its rows.
  __device__ __forceinline__ bool touches_region (
      Interval squares_across, Interval squares_down, int first, int step) const
  {
    Interval x = across.places_of (squares_across), y = down.places_of (squares_down);
    int step_down = 1 << lines.shift;

#pragma unroll 1
    for (int i = first; i < p.regions.count; i += step) {
      Box box = p.regions.boxes[i];
      if (x.meets (box.x, box.width) && y.meets (box.y * step_down, box.height * step_down))
        return true;
    }
    return false;
  }

  __device__ __forceinline__ void find_means (Interval squares_across, Interval squares_down) const
  {
    Interval columns = across.places_of (squares_across);
    int n_columns = columns.end - columns.first;

#pragma unroll 1
    for (int i = thread_number (); i < n_columns; i += THREADS) {
#pragma unroll 1
      for (int j = squares_down.first; j < squares_down.end; j++) {
        Interval square = down.places_of ({ j, j + 1 });
        int top = lines.row_from (square.first), bottom = lines.row_from (square.end);
        float4 sum = make_float4 (0);

#pragma unroll 8
        for (int y = top; y < bottom; y++)
          sum += load_pixel (in, columns.first + i, y);
        means[(j - squares_down.first) * n_columns + i] = sum * __fdividef (1, bottom - top);
      }
    }
    __syncthreads ();

    int j = squares_down.first + threadIdx.y;
#pragma unroll 1
    for (int i = squares_across.first + threadIdx.x; i < squares_across.end && j < squares_down.end;
         i += 32) {
      Interval square = across.places_of ({ i, i + 1 });
      int entry = threadIdx.y * n_columns + square.first - columns.first;
      float4 sum = make_float4 (0);

#pragma unroll 4
      for (int k = 0; k < square.end - square.first; k++)
        sum += means[entry + k];
      means[entry] = sum * __fdividef (1, square.end - square.first);
      is_hidden[entry] =
          p.area != AREA_REGIONS || touches_region ({ i, i + 1 }, { j, j + 1 }, 0, 1);
    }
    __syncthreads ();
  }

  // A thread takes a group of pixels. Its chroma is the mean of theirs, hidden or not.
  __device__ __forceinline__ void hide_band (Interval columns, Interval rows) const
  {
    Interval squares_across = across.squares_of (columns),
             squares_down = down.squares_of (lines.of_rows (rows));
    Interval summed = across.places_of (squares_across);
    int right = round_up (columns.end, PACKED_WIDTH);

    if (rows.is_empty () || squares_down.is_empty ())
      return;
    find_means (squares_across, squares_down);

    // Together these give the entry of a pixel's square, which is negative outside the area.
    auto entry_across = [&] (int x) {
      x = min (x, in.width - 1);
      int entry = max (across.edge (across.square_at (x)) - summed.first, 0);
      return across.area.has (x) ? entry : -N_MEANS;
    };
    auto entry_down = [&] (int y) {
      int line = lines.of_row (min (y, in.height - 1));
      int entry = (down.square_at (line) - squares_down.first) * (summed.end - summed.first);
      return down.area.has (line) ? entry : -N_MEANS;
    };

#pragma unroll 1
    for (int y = rows.first + GROUP_Y * threadIdx.y; y < rows.end; y += 8 * GROUP_Y) {
#pragma unroll 1
      for (int x = columns.first + GROUP_X * threadIdx.x; x < right; x += 32 * GROUP_X) {
        float4 sum = make_float4 (0);
        int n_shown = GROUP_X * GROUP_Y;

#pragma unroll
        for (int k = 0; k < GROUP_X * GROUP_Y; k++) {
          int column = x + k % GROUP_X, row = y + k / GROUP_X;
          int entry = entry_across (column) + entry_down (row);
          bool hides = (entry >= 0) & is_hidden[max (entry, 0)];
          float4 mean = means[max (entry, 0)];

          if (hides & (column < right) & (row < rows.end))
            store_pixel (out, column, row, mean);
          sum = hides ? sum + mean : sum;
          n_shown -= hides;
        }
        if (GROUP_X == 1 || n_shown == GROUP_X * GROUP_Y)
          continue;
        if (n_shown > 0)
          sum += n_shown * load_pixel (in, min (x, in.width - 1), y);
        store_chroma (out, x, y, sum * (1.0f / (GROUP_X * GROUP_Y)));
      }
    }
    __syncthreads ();
  }

  // The pixels that go with these squares.
  __device__ __forceinline__ Interval columns_of (int first, int end) const
  {
    auto edge = [&] (int i) { return round_up (max (across.edge (i), 0), ALIGNED_WIDTH); };
    return zone_columns.within ({ edge (first), edge (end) });
  }

  __device__ __forceinline__ Interval rows_of (int first, int end) const
  {
    auto edge = [&] (int j) { return round_up (lines.row_from (down.edge (j)), GROUP_Y); };
    return zone_rows.within ({ edge (first), edge (end) });
  }

  // The tile has the rows of squares from `first` up to `end`.
  __device__ __forceinline__ void hide_tile (Interval columns, int first, int end) const
  {
    Interval rows = rows_of (first, end);
    Interval squares_across = across.squares_of (columns),
             squares_down = down.squares_of (lines.of_rows (rows));
    if (squares_across.is_empty () || squares_down.is_empty () ||
        (p.area == AREA_REGIONS &&
            !__syncthreads_or (
                touches_region (squares_across, squares_down, thread_number (), THREADS))))
      return;
#pragma unroll 1
    for (int j = first; j < end; j += BAND)
      hide_band (columns, rows_of (j, min (j + BAND, end)));
  }
};

__device__ __forceinline__ Interval
clip (int start, int length, int limit)
{
  return { max (start, 0), length ? min (start + length, limit) : limit };
}

// The pixels of the cells from `first` up to `end`.
__device__ __forceinline__ Interval
columns_of_cells (const Frame &in, int first, int end)
{
  return { round_up (first * CELL_WIDTH, ALIGNED_WIDTH),
    min (round_up (end * CELL_WIDTH, ALIGNED_WIDTH), in.width) };
}

// To ask for more blocks than a GPU has the shared memory for would only cost registers.
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
constexpr int BLOCKS_THAT_FIT = 4;
#elif __CUDA_ARCH__ == 750
constexpr int BLOCKS_THAT_FIT = 2;
#else
constexpr int BLOCKS_THAT_FIT = 3;
#endif
// Four planes, and v210, need more registers.
constexpr int BLOCKS_AT_ONCE = row_bytes (3, 1) || IS_V210 ? 2 : BLOCKS_THAT_FIT;

// Tiles take longer than cells, so they go to the blocks that start first.
extern "C" __global__ void
__launch_bounds__ (THREADS, BLOCKS_AT_ONCE) frame (Frame in, Frame out, Params p)
{
  Box area = p.area == AREA_REGIONS ? Box{ 0, 0, 0, 0 } : Box{ p.x, p.y, p.width, p.height };
  Lines lines = { in.field != 0, in.field == 2 };
  Interval x = clip (area.x, area.width, in.width),
           y = clip (area.y, area.height, in.height << lines.shift);
  // Squares of one pixel change nothing.
  bool hides = p.size > 1 && !x.is_empty () && !y.is_empty ();
  Interval zone_columns = columns_of_cells (
      in, max (x.first - ALIGNED_WIDTH + 1, 0) / CELL_WIDTH, (x.end + CELL_WIDTH - 1) / CELL_WIDTH);
  Interval zone_rows = { lines.row_from (y.first) & -CELL_HEIGHT,
    min (round_up (lines.row_from (y.end), CELL_HEIGHT), in.height) };
  // A small zone has lower tiles, so that more blocks share it.
  int n_rows = zone_rows.end - zone_rows.first;
  int tile_height = n_rows > in.height / 2 ? CELL_HEIGHT : CELL_HEIGHT / 4;
  int top = blockIdx.y * CELL_HEIGHT, i = -1, j = -1; // the tile's first square, once there is one
  Interval columns = columns_of_cells (in, blockIdx.x, blockIdx.x + 1),
           rows = { top, min (top + CELL_HEIGHT, in.height) };

  if (columns.is_empty () || (hides && zone_columns.has (columns.first) && zone_rows.has (top)))
    rows = {};
    // One loop serves the cell and then the tiles, because a second copy is slow to compile.
#pragma unroll 1
  do {
    copy (in, out, columns, rows);
    if (!hides || (int) blockIdx.y * tile_height >= n_rows + p.size)
      return;

    Hider hider = { in, out, p, lines, Axis (p.size, area.x, x), Axis (p.size, area.y, y),
      zone_columns, zone_rows };
    int n_across = max (hider.across.divide (CELL_WIDTH), 1),
        n_down = hider.down.divide ((tile_height << lines.shift) + p.size - 1);

    if (i >= 0) {
      hider.hide_tile (columns, j, j + n_down);
      i += gridDim.x * n_across;
    }
    if (i < 0 || hider.columns_of (i, i).first >= zone_columns.end) {
      j = i < 0 ? hider.down.square_at (lines.of_row (zone_rows.first)) + blockIdx.y * n_down
                : j + gridDim.y * n_down;
      i = hider.across.square_at (zone_columns.first) + blockIdx.x * n_across;
    }
    columns = hider.columns_of (i, i + n_across);
    rows = hider.rows_of (j, j + n_down);
  } while (columns.first < zone_columns.end && rows.first < zone_rows.end);
}
