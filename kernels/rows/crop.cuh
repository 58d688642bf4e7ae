/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts boxes out of frames, into the rows of a tensor. The host never sees a box, so each thread
 * works out its own taps. docs/cameras.md defines the filter. Before this, the host defines
 * CUDAPIPE_RECIPE. */
#pragma once

#include <cudapipe/pass/store.cuh>
#include <cudapipe/rows/numbers.cuh>

namespace cudapipe
{
// It bounds a thread's work, whatever a box says.
constexpr float LARGEST_RADIUS = 32;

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
  for (int i = 0; i < 6; i++) {
    if (i + 1 < crop.boxes.n_columns)
      given[i] = read_number (crop.boxes, blockIdx.z, i + 1);
    is_finite &= fabsf (given[i]) < FAR;
  }
  if (crop.boxes.n_columns == CUDAPIPE_MATRIX_COLUMNS) {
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

// The samples of one axis that lie under a triangle.
struct Tent {
  float centre, radius;
  int first, last;

  __device__ __forceinline__ Tent (float place, float reach, int length, int sub, float site)
  {
    int end = subsampled (length, sub) - 1;

    centre = (place - 0.5f - site) * (1.0f / (1 << sub));
    radius = fmaxf (reach * (1.0f / (1 << sub)), 1.0f);
    if (sub)
      centre = fminf (fmaxf (centre, 0.0f), end);
    first = max ((int) floorf (centre - radius) + 1, 0);
    last = min ((int) ceilf (centre + radius) - 1, end);
  }
};

// Filters the full-size components if KIND is 0, and else the subsampled ones.
template <int KIND>
CUDAPIPE_INLINE void
filter_pixel (const Pass &pass, const Tent &across, const Tent &down, float4 &codes)
{
  auto for_each_of_kind = [] (const auto &visit) ALWAYS_INLINE {
    for_each_component ([&] (auto c) ALWAYS_INLINE {
      if constexpr (is_subsampled (recipe.in, decltype (c){}) == KIND)
        visit (c);
    });
  };
  float sums[4] = {}, total = 0, start = across.first - across.centre;

#pragma unroll 1
  for (int y = down.first; y <= down.last; y++) {
    float row_weight = down.radius - fabsf (y - down.centre), distance = start;

#pragma unroll 2
    for (int x = across.first; x <= across.last; x++, distance++) {
      float weight = row_weight * (across.radius - fabsf (distance));

      total += weight;
      for_each_of_kind ([&] (auto c) ALWAYS_INLINE {
        sums[c] = fmaf (weight, load_sample (c, input_row (pass, c, y), x), sums[c]);
      });
    }
  }
  for_each_of_kind ([&] (auto c) ALWAYS_INLINE { channel (codes, c) = sums[c] * (1 / total); });
}

CUDAPIPE_INLINE void
fill_block (const CudapipeCropArg &crop, const CudapipeCropFrameArg &frame, const Mapping &to_x,
    const Mapping &to_y, Block &block)
{
  const Pass &pass = frame.pass;
  float radius_x = find_radius (crop, to_x), radius_y = find_radius (crop, to_y);
  bool shown[MAX_HEIGHT][MAX_WIDTH];

  block.for_each ([&] (float4 &codes, int column, int row) ALWAYS_INLINE {
    float x = to_x.of (block.x + column, block.y + row);
    float y = to_y.of (block.x + column, block.y + row);

    shown[row][column] = to_x.shows (x, pass.in_width) && to_y.shows (y, pass.in_height);
    if (!shown[row][column])
      return;
    filter_pixel<0> (pass, Tent (x, radius_x, pass.in_width, 0, 0),
        Tent (y, radius_y, pass.in_height, 0, 0), codes);
    if (is_subsampled (recipe.in, 1))
      filter_pixel<1> (pass, Tent (x, radius_x, pass.in_width, recipe.in.sub_x, frame.site_x),
          Tent (y, radius_y, pass.in_height, recipe.in.sub_y, frame.site_y), codes);
  });
  decode_block (pass, block);
  finish_block (pass, block, [] (float4 color, int, int) ALWAYS_INLINE { return color; });
  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    if (!shown[row][column])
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

  // The compiler copies only the members that the store reads.
  Pass to_row = frame.pass;
#pragma unroll
  for (int plane = 0; plane < 3; plane++)
    to_row.out[plane] += (unsigned long long) blockIdx.z * crop.row_size;
  store_block (to_row, block);
}
} // namespace cudapipe
