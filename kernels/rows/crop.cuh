/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts boxes out of frames, into the rows of a tensor. The host never sees a box, so the kernel
 * works out its own taps. docs/cameras.md defines the filter. Before this, the host defines
 * CUDAPIPE_RECIPE. */
#pragma once

#include <cudapipe/rows/numbers.cuh>
#include <cudapipe/rows/store.cuh>
#include <cudapipe/samplers/taps.cuh>

namespace cudapipe
{
// It bounds a thread's work, whatever a box says.
constexpr float LARGEST_RADIUS = 32;
// A kernel for boxes has tall blocks, whose pixels share their taps along each row and column. One
// for matrices has blocks of one row, and takes each pixel alone.
constexpr bool IS_FOR_BOXES = recipe.block_height > 1;
constexpr int N_COLUMNS = IS_FOR_BOXES ? MAX_WIDTH : 1;
constexpr int N_GIVEN = IS_FOR_BOXES ? CUDAPIPE_BOX_COLUMNS : CUDAPIPE_MATRIX_COLUMNS;

// From the crop's pixels to the frame's, along one axis of the frame.
struct Mapping {
  float across, down, offset;
  float begin, end; // the part of the frame that may be shown

  __device__ __forceinline__ float of (int x, int y) const
  {
    return fmaf (across, x + 0.5f, fmaf (down, y + 0.5f, offset));
  }

  __device__ __forceinline__ bool shows (float place, int length) const
  {
    return place >= fmaxf (begin, 0.0f) && place < fminf (end, length);
  }
};

// `given` is the row of boxes, after its frame. Gives whether it describes anything.
CUDAPIPE_INLINE bool
read_mappings (const CudapipeCropArg &crop, const CudapipeCropFrameArg &frame, const float *given,
    Mapping &x, Mapping &y)
{
  constexpr float FAR = 0x1p60f;
  bool is_finite = true;

#pragma unroll
  for (int i = 0; i < N_GIVEN - 1; i++)
    is_finite &= fabsf (given[i]) < FAR;
  if (!IS_FOR_BOXES) {
    x = { given[0], given[1], given[2], 0, FAR };
    y = { given[3], given[4], given[5], 0, FAR };
    return is_finite;
  }

  int width = frame.pass.out_width, height = frame.pass.out_height;
  float box_width = given[2] - given[0], box_height = given[3] - given[1];
  float across = box_width / width, down = box_height / height;
  if (crop.add_borders) {
    down = fmaxf (across * frame.pixel_aspect, down);
    across = down / frame.pixel_aspect;
  }
  x = { across, 0, given[0] + (box_width - across * width) / 2, given[0], given[2] };
  y = { 0, down, given[1] + (box_height - down * height) / 2, given[1], given[3] };
  if (!crop.add_borders)
    x.end = y.end = FAR;
  return is_finite && box_width > 0 && box_height > 0;
}

CUDAPIPE_INLINE float
find_radius (const CudapipeCropArg &crop, const Mapping &mapping)
{
  float scale = sqrtf (mapping.across * mapping.across + mapping.down * mapping.down);

  return crop.antialias ? fminf (scale, LARGEST_RADIUS) : 1;
}

// The samples of one axis that lie under a triangle. There are none if the place is not shown.
struct __align__ (16) Tent
{
  float distance; // of the first sample from the middle
  float slope, peak;
  short first, count;

  __device__ __forceinline__ float weight (float from_middle) const
  {
    return fmaf (-fabsf (from_middle), slope, peak);
  }
};

// Its weights add up to `gain`.
CUDAPIPE_INLINE Tent
pitch_tent (float place, bool is_shown, float reach, int length, int sub, float site, float gain)
{
  float unit = 1.0f / (1 << sub), end = subsampled (length, sub) - 1;
  float radius = fmaxf (reach * unit, 1.0f), slope = __fdividef (1, radius);
  float centre = ((is_shown ? place : 0) - 0.5f - site) * unit;

  if (sub)
    centre = fminf (fmaxf (centre, 0.0f), end);
  float first = fmaxf (floorf (centre - radius) + 1, 0.0f);
  float last = fminf (ceilf (centre + radius) - 1, end);
  // On each side of the middle, the weights fall evenly.
  float n_before = floorf (centre) + 1 - first, n_after = last - floorf (centre);
  float total = n_before * (1 - slope * (centre - first - 0.5f * (n_before - 1))) +
      n_after * (1 - slope * (last - centre - 0.5f * (n_after - 1)));
  float peak = gain * __fdividef (1, total);

  return { first - centre, slope * peak, peak, (short) first,
    (short) (is_shown ? n_before + n_after : 0) };
}

// The taps of pixel (x, y) of the crop, along the frame's x if `axis` is 0, and else along its y.
CUDAPIPE_INLINE Tent
find_tent (const CudapipeCropArg &crop, const CudapipeCropFrameArg &frame, const Mapping &mapping,
    int axis, int kind, int x, int y)
{
  // Together they make up for tiny codes.
  constexpr float GAIN_ACROSS = 0x1p120f, GAIN_DOWN = 0x1p29f;
  int length = axis ? frame.pass.in_height : frame.pass.in_width;
  int sub = kind * (axis ? recipe.in.sub_y : recipe.in.sub_x);
  float place = mapping.of (x, y), site = axis ? frame.site_y : frame.site_x;

  return pitch_tent (place, mapping.shows (place, length), find_radius (crop, mapping), length, sub,
      kind ? site : 0, axis ? GAIN_DOWN : GAIN_ACROSS);
}

// Filters N_COLUMNS of the block from `left`: its full-size components if KIND is 0, and else the
// others.
template <int KIND>
CUDAPIPE_INLINE void
filter_columns (const Pass &pass, const Tent *across, const Tent *down, Block &block, int left)
{
  constexpr int TAPS = KIND ? 2 : 4;
  int n_taps = 0;

#pragma unroll
  for (int column = 0; column < N_COLUMNS; column++)
    n_taps = max (n_taps, across[column].count);
#pragma unroll 1
  for (int tap = 0; tap < n_taps; tap += TAPS) {
    Strip<TAPS, Input, KIND, false> strips[N_COLUMNS];
    float weights[N_COLUMNS][TAPS];

#pragma unroll
    for (int column = 0; column < N_COLUMNS; column++) {
      const Tent tent = across[column];
      int n_left = tent.count - tap;

      // A column that has run out of taps still loads one sample.
      strips[column].start (pass, tent.first + (n_left > 0 ? tap : 0), n_left);
#pragma unroll
      for (int i = 0; i < TAPS; i++)
        weights[column][i] = i < n_left ? tent.weight (tent.distance + tap + i) : 0;
    }
#pragma unroll
    for (int row = 0; row < MAX_HEIGHT; row++) {
      const Tent tent = down[row];
      float distance = tent.distance;

#pragma unroll 1
      for (int y = tent.first; y < tent.first + tent.count; y++, distance++) {
        float row_weight = tent.weight (distance);

#pragma unroll
        for (int column = 0; column < N_COLUMNS; column++) {
          float codes[4][TAPS];

          strips[column].load (y, codes);
          for_each_of_kind<Input, KIND> ([&] (auto c) ALWAYS_INLINE {
            float line = 0;

#pragma unroll
            for (int i = 0; i < TAPS; i++)
              line = fmaf (weights[column][i], codes[c][i], line);
            channel (block.at (left + column, row), c) += row_weight * line;
          });
        }
      }
    }
  }
}

constexpr int THREADS_PER_BLOCK = recipe.threads_x * recipe.threads_y;
constexpr int N_KINDS = 1 + is_subsampled (recipe.in, 1);
constexpr int SPAN = recipe.threads_x * recipe.block_width;

// In a box, the threads work out one tent each, for each kind, axis and place along it.
__shared__ Tent box_tents[N_KINDS][2][SPAN];

CUDAPIPE_INLINE void
share_tents (const CudapipeCropArg &crop, const CudapipeCropFrameArg &frame, const Mapping &to_x,
    const Mapping &to_y)
{
  static_assert (!IS_FOR_BOXES ||
          (recipe.threads_y * recipe.block_height == SPAN && THREADS_PER_BLOCK >= 4 * SPAN),
      "the threads make a square, and are enough");
  unsigned thread = threadIdx.y * recipe.threads_x + threadIdx.x;
  int kind = thread / SPAN / 2, axis = thread / SPAN % 2, place = thread % SPAN;

  if (kind < N_KINDS)
    box_tents[kind][axis][place] = find_tent (crop, frame, axis ? Mapping (to_y) : Mapping (to_x),
        axis, kind, blockIdx.x * SPAN + place, blockIdx.y * SPAN + place);
  __syncthreads ();
}

CUDAPIPE_INLINE void
fill_block (const CudapipeCropArg &crop, const CudapipeCropFrameArg &frame, const Mapping &to_x,
    const Mapping &to_y, Block &block)
{
  const Pass &pass = frame.pass;
  bool shows[MAX_HEIGHT][MAX_WIDTH];

  repeat (FIX (0), FIX (N_KINDS), [&] (auto kind) ALWAYS_INLINE {
#pragma unroll
    for (int left = 0; left < MAX_WIDTH; left += N_COLUMNS) {
      const Tent *across = box_tents[kind][0] + threadIdx.x * recipe.block_width;
      const Tent *down = box_tents[kind][1] + threadIdx.y * recipe.block_height;
      Tent own[2];

      if constexpr (!IS_FOR_BOXES) {
        own[0] = find_tent (crop, frame, to_x, 0, kind, block.x + left, block.y);
        own[1] = find_tent (crop, frame, to_y, 1, kind, block.x + left, block.y);
        across = &own[0], down = &own[1];
      }
      filter_columns<decltype (kind){}> (pass, across, down, block, left);
#pragma unroll
      for (int i = 0; i < MAX_HEIGHT * N_COLUMNS; i++)
        shows[i / N_COLUMNS][left + i % N_COLUMNS] =
            (across[i % N_COLUMNS].count > 0) & (down[i / N_COLUMNS].count > 0);
    }
  });
  decode_block (pass, block);
  finish_block (pass, block, [] (float4 color, int, int) ALWAYS_INLINE { return color; });
  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    if (!shows[row][column])
      color = make_float4 (pass.border[0], pass.border[1], pass.border[2], pass.border[3]);
  });
}

extern "C" __global__ void
__launch_bounds__ (THREADS_PER_BLOCK) cudapipe_rows (
    const CudapipeCropFrameArg *__restrict__ frames, CUDAPIPE_ARGUMENT CudapipeCropArg crop)
{
  float given[N_GIVEN];
  read_numbers (crop.boxes, blockIdx.z, given);
  int number = as_index (given[0], crop.n_frames);
  const CudapipeCropFrameArg &frame = frames[max (number, 0)];
  Block block = block_of_thread (frame.pass);
  Mapping x, y;

  if (frame.launch != crop.launch)
    return;
  bool is_real = number >= 0 && read_mappings (crop, frame, given + 1, x, y);
  if (IS_FOR_BOXES && is_real)
    share_tents (crop, frame, x, y);
  if (block.is_outside (frame.pass))
    return;
  if (is_real)
    fill_block (crop, frame, x, y, block);
  store_in_row (frame.pass, crop, block);
}
} // namespace cudapipe
