/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the thumbnails that hide boxes. A block of threads finds the mean of one cell. The boxes
 * come from annotate.cu, and so lie on whole pixels within their frames. Before this, the host
 * defines CUDAPIPE_RECIPE. */
#pragma once

#include <cudapipe/rows/numbers.cuh>
#include <cudapipe/rows/store.cuh>

namespace cudapipe
{
constexpr int N_WARPS = recipe.threads_y;

// The pixels of a cell along one axis. There are none if the box has fewer cells.
struct Span {
  int first, end;

  __device__ __forceinline__ Span (int start, int stop, int cell)
  {
    int length = stop - start, n_cells = count_cells (length);

    first = start + length * min (cell, n_cells) / n_cells;
    end = start + length * min (cell + 1, n_cells) / n_cells;
  }
};

// Each lane gets its warp's part of the mean.
template <typename C>
CUDAPIPE_INLINE float
find_mean (const Pass &pass, C c, const Span &across, const Span &down)
{
  int left = across.first >> sub_x (recipe.in, c),
      right = subsampled (across.end, sub_x (recipe.in, c));
  int top = down.first >> sub_y (recipe.in, c),
      bottom = subsampled (down.end, sub_y (recipe.in, c));
  float sum = 0;

  for (int x = left + threadIdx.x; x < right; x += WARP) {
#pragma unroll 8
    for (int y = top + threadIdx.y; y < bottom; y += N_WARPS)
      sum += load_sample (c, input_row (pass, c, y), x);
  }
  for (int distance = WARP / 2; distance > 0; distance /= 2)
    sum += __shfl_xor_sync (~0u, sum, distance);
  return sum / ((right - left) * (bottom - top));
}

extern "C" __global__ void
__launch_bounds__ (WARP *N_WARPS) cudapipe_rows (
    const CudapipeCropFrameArg *__restrict__ frames, CUDAPIPE_ARGUMENT CudapipeCropArg crop)
{
  __shared__ float parts[4][N_WARPS];
  float box[CUDAPIPE_BOX_COLUMNS];
  read_numbers (crop.boxes, blockIdx.z, box);
  int number = as_index (box[0], crop.n_frames);

  if (number < 0 || frames[number].launch != crop.launch)
    return;
  const Pass &pass = frames[number].pass;
  Span across (box[1], box[3], blockIdx.x), down (box[2], box[4], blockIdx.y);
  Block block (pass, blockIdx.x, blockIdx.y);

  if (across.first < across.end && down.first < down.end) {
    for_each_component ([&] (auto c) ALWAYS_INLINE {
      float part = find_mean (pass, c, across, down);

      if (threadIdx.x == 0)
        parts[c][threadIdx.y] = part;
    });
    __syncthreads ();
    for_each_component ([&] (auto c) ALWAYS_INLINE {
      for (int i = 0; i < N_WARPS; i++)
        channel (block.at (0, 0), c) += parts[c][i];
    });
  }
  if (threadIdx.x == 0 && threadIdx.y == 0) {
    decode_block (pass, block);
    finish_block (pass, block, [] (float4 color, int, int) ALWAYS_INLINE { return color; });
    store_in_row (pass, crop, block);
  }
}
} // namespace cudapipe
