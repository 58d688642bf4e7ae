/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts boxes out of frames, into the rows of a tensor. The host never sees a box, so each thread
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

// Gives whether the row of boxes describes anything.
CUDAPIPE_INLINE bool
read_mappings (const CudapipeCropArg &crop, int width, int height, Mapping &x, Mapping &y)
{
  constexpr float FAR = 0x1p60f;
  float given[6] = {};
  bool is_finite = true;

#pragma unroll
  for (int i = 0; i < (IS_FOR_BOXES ? 4 : 6); i++) {
    given[i] = read_number (crop.boxes, blockIdx.z, i + 1);
    is_finite &= fabsf (given[i]) < FAR;
  }
  if (!IS_FOR_BOXES) {
    x = { given[0], given[1], given[2], 0, FAR };
    y = { given[3], given[4], given[5], 0, FAR };
    return is_finite;
  }

  float box_width = given[2] - given[0], box_height = given[3] - given[1];
  float across = box_width / width, down = box_height / height;
  if (crop.add_borders)
    across = down = fmaxf (across, down);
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
struct Tent {
  float centre, slope;
  int first, last;

  __device__ __forceinline__ void place_at (
      float place, bool is_shown, float reach, int length, int sub, float site)
  {
    int end = subsampled (length, sub) - 1;
    float radius = fmaxf (reach * (1.0f / (1 << sub)), 1.0f);

    slope = __fdividef (1, radius);
    centre = ((is_shown ? place : 0) - 0.5f - site) * (1.0f / (1 << sub));
    if (sub)
      centre = fminf (fmaxf (centre, 0.0f), end);
    first = max ((int) floorf (centre - radius) + 1, 0);
    last = is_shown ? min ((int) ceilf (centre + radius) - 1, end) : -1;
  }

  __device__ __forceinline__ float weight (float distance) const
  {
    return fmaf (-fabsf (distance), slope, 1);
  }
};

// Filters N_COLUMNS of the block from `left`: its full-size components if KIND is 0, and else the
// others. Pixels that are not shown get any value.
template <int KIND>
CUDAPIPE_INLINE void
filter_columns (const Pass &pass, const Tent *across, const Tent *down, Block &block, int left)
{
  constexpr int TAPS = KIND ? 2 : 4;
  // Together they make up for tiny codes.
  constexpr float GAIN = 0x1p120f, LATER_GAIN = 0x1p29f;
  float totals_across[N_COLUMNS] = {}, totals_down[MAX_HEIGHT] = {};
  int n_taps = 0;

#pragma unroll
  for (int column = 0; column < N_COLUMNS; column++)
    n_taps = max (n_taps, across[column].last + 1 - across[column].first);
#pragma unroll 1
  for (int tap = 0; tap < n_taps; tap += TAPS) {
    Strip<TAPS, Input, KIND, false> strips[N_COLUMNS];
    float weights[N_COLUMNS][TAPS];

#pragma unroll
    for (int column = 0; column < N_COLUMNS; column++) {
      const Tent &tent = across[column];
      int x = tent.first + tap;

      // A column that has run out of taps still loads one sample.
      strips[column].start (pass, max (min (x, tent.last), 0), tent.last + 1 - x);
#pragma unroll
      for (int i = 0; i < TAPS; i++) {
        weights[column][i] = x + i <= tent.last ? GAIN * tent.weight (x - tent.centre + i) : 0;
        totals_across[column] += weights[column][i] * (1 / GAIN);
      }
    }
#pragma unroll
    for (int row = 0; row < MAX_HEIGHT; row++) {
      float distance = down[row].first - down[row].centre;

      totals_down[row] = 0;
#pragma unroll 1
      for (int y = down[row].first; y <= down[row].last; y++, distance++) {
        float row_weight = down[row].weight (distance);

        totals_down[row] += row_weight;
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

#pragma unroll
  for (int i = 0; i < MAX_HEIGHT * N_COLUMNS; i++) {
    int row = i / N_COLUMNS, column = i % N_COLUMNS;
    float factor = __fdividef (LATER_GAIN, totals_across[column] * totals_down[row]);

    for_each_of_kind<Input, KIND> (
        [&] (auto c) ALWAYS_INLINE { channel (block.at (left + column, row), c) *= factor; });
  }
}

CUDAPIPE_INLINE void
fill_block (const CudapipeCropArg &crop, const CudapipeCropFrameArg &frame, const Mapping &to_x,
    const Mapping &to_y, Block &block)
{
  const Pass &pass = frame.pass;
  float radius_x = find_radius (crop, to_x), radius_y = find_radius (crop, to_y);
  bool shows_x[MAX_WIDTH], shows_y[MAX_WIDTH / N_COLUMNS][MAX_HEIGHT];

  repeat (FIX (0), FIX (1 + is_subsampled (recipe.in, 1)), [&] (auto kind) ALWAYS_INLINE {
#pragma unroll
    for (int left = 0; left < MAX_WIDTH; left += N_COLUMNS) {
      Tent across[N_COLUMNS], down[MAX_HEIGHT];

#pragma unroll
      for (int column = 0; column < N_COLUMNS; column++) {
        float x = to_x.of (block.x + left + column, block.y);
        bool shows = shows_x[left + column] = to_x.shows (x, pass.in_width);

        across[column].place_at (
            x, shows, radius_x, pass.in_width, sub_x (recipe.in, kind), kind ? frame.site_x : 0);
      }
#pragma unroll
      for (int row = 0; row < MAX_HEIGHT; row++) {
        float y = to_y.of (block.x + left, block.y + row);
        bool shows = shows_y[left / N_COLUMNS][row] = to_y.shows (y, pass.in_height);

        down[row].place_at (
            y, shows, radius_y, pass.in_height, sub_y (recipe.in, kind), kind ? frame.site_y : 0);
      }
      filter_columns<decltype (kind){}> (pass, across, down, block, left);
    }
  });
  decode_block (pass, block);
  finish_block (pass, block, [] (float4 color, int, int) ALWAYS_INLINE { return color; });
  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    if (!shows_x[column] || !shows_y[column / N_COLUMNS][row])
      color = make_float4 (pass.border[0], pass.border[1], pass.border[2], pass.border[3]);
  });
}

constexpr int THREADS_PER_BLOCK = recipe.threads_x * recipe.threads_y;

extern "C" __global__ void
__launch_bounds__ (THREADS_PER_BLOCK) cudapipe_rows (
    const CudapipeCropFrameArg *__restrict__ frames, CUDAPIPE_ARGUMENT CudapipeCropArg crop)
{
  int number = read_index (crop.boxes, blockIdx.z, crop.n_frames);
  const CudapipeCropFrameArg &frame = frames[max (number, 0)];
  Block block = block_of_thread (frame.pass);
  Mapping x, y;

  if (frame.launch != crop.launch || block.is_outside (frame.pass))
    return;
  if (number >= 0 && read_mappings (crop, frame.pass.out_width, frame.pass.out_height, x, y))
    fill_block (crop, frame, x, y, block);
  store_in_row (frame.pass, crop, block);
}
} // namespace cudapipe
