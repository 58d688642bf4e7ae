/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A window in shared memory, which holds the decoded pixels of a block of threads and a rim around
 * them. Only a read beyond that decodes for itself. */
#pragma once

#include <cudapipe/samplers/direct.cuh>
#include <cudapipe/samplers/native.cuh>

namespace cudapipe
{
// The rim is one block wide, so that it is decoded with wide loads like the rest.
constexpr int BLOCK_X = recipe.block_width, BLOCK_Y = recipe.block_height;
constexpr int BLOCKS_ACROSS = recipe.threads_x + 2, BLOCKS_DOWN = recipe.threads_y + 2;

// Like columns of neighbouring blocks lie side by side, so that threads use different banks.
__shared__ float4 window[BLOCKS_DOWN * BLOCK_Y][BLOCK_X][BLOCKS_ACROSS];

// A pixel by its place in the window, which may lie beyond that.
static __device__ __noinline__ float4
decode_for_window (unsigned column, unsigned row)
{
  return read_clamped (column + (blockIdx.x * recipe.threads_x - 1) * BLOCK_X,
      row + (blockIdx.y * recipe.threads_y - 1) * BLOCK_Y);
}

CUDAPIPE_INLINE void
fill_window_block (const Pass &pass, int across, int down)
{
  Block block (pass, ((int) blockIdx.x * recipe.threads_x + across - 1) * BLOCK_X,
      (int) blockIdx.y * recipe.threads_y + down - 1);

  if (block.x < 0 || block.y < 0 || !block.is_inside (pass)) {
#pragma unroll 1
    for (int i = 0; i < BLOCK_X * BLOCK_Y; i++)
      window[down * BLOCK_Y + i / BLOCK_X][i % BLOCK_X][across] =
          decode_for_window (across * BLOCK_X + i % BLOCK_X, down * BLOCK_Y + i / BLOCK_X);
    return;
  }
  for_each_component ([&] (auto c) ALWAYS_INLINE { read_component<true> (pass, block, c); });
  block.for_each ([&] (float4 &codes, int column, int row) ALWAYS_INLINE {
    if (column >= 0 && row >= 0)
      window[down * BLOCK_Y + row][column][across] = decode (pass.decode, codes);
  });
}

// All threads must call it.
CUDAPIPE_INLINE void
fill_window (const Pass &pass)
{
  share_native_frame (pass);
#pragma unroll 1
  for (unsigned i = threadIdx.y * recipe.threads_x + threadIdx.x; i < BLOCKS_ACROSS * BLOCKS_DOWN;
       i += recipe.threads_x * recipe.threads_y)
    fill_window_block (pass, i % BLOCKS_ACROSS, i / BLOCKS_ACROSS);
  __syncthreads ();
}

// A thread finds in the window only the 3x3 blocks around its own, and counts from their corner.
CUDAPIPE_INLINE float4
read_window (unsigned column, unsigned row)
{
  if (column >= 3 * BLOCK_X || row >= 3 * BLOCK_Y)
    return decode_for_window (threadIdx.x * BLOCK_X + column, threadIdx.y * BLOCK_Y + row);
  float4 color =
      window[threadIdx.y * BLOCK_Y + row][column % BLOCK_X][threadIdx.x + column / BLOCK_X];
  return make_float4 (color.x, color.y, color.z, recipe.in.components[3].depth ? color.w : 1);
}
} // namespace cudapipe
