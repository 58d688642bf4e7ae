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

// A block with a margin takes that from the thread to its left, and does not filter those pixels
// again. The first thread of each row then only lends its pixels, and stores nothing.
constexpr int LENDERS = recipe.margin_x > 0;

// Like columns of neighbouring blocks lie side by side, so that threads use different banks.
__shared__ float4 window[BLOCKS_DOWN * BLOCK_Y][BLOCK_X][BLOCKS_ACROSS];

// The frame's pixel in the corner of the window.
CUDAPIPE_INLINE int2
window_corner ()
{
  return make_int2 (((int) blockIdx.x * (recipe.threads_x - LENDERS) - LENDERS - 1) * BLOCK_X,
      ((int) blockIdx.y * recipe.threads_y - 1) * BLOCK_Y);
}

CUDAPIPE_INLINE Block
window_block (const Pass &pass, int across, int down)
{
  return Block (
      pass, window_corner ().x + across * BLOCK_X, (int) blockIdx.y * recipe.threads_y + down - 1);
}

CUDAPIPE_INLINE bool
owns_block (const Pass &pass, const Block &block)
{
  return (int) threadIdx.x >= LENDERS && !block.is_outside (pass);
}

// A pixel by its place in the window, which may lie beyond that.
static __device__ __noinline__ float4
decode_for_window (unsigned column, unsigned row)
{
  return read_clamped (column + window_corner ().x, row + window_corner ().y);
}

// A block beyond the frame repeats the edge of the nearest one within it.
CUDAPIPE_INLINE void
fill_window_block (const Pass &pass, int across, int down)
{
  Block wanted = window_block (pass, across, down);
  Block block (pass, clamp (wanted.x, 0, (pass.in_width - 1u) / BLOCK_X * BLOCK_X),
      clamp (wanted.number_y, 0, (pass.in_height - 1u) / BLOCK_Y));

  if (!block.is_inside (pass)) {
#pragma unroll 1
    for (int i = 0; i < BLOCK_X * BLOCK_Y; i++)
      window[down * BLOCK_Y + i / BLOCK_X][i % BLOCK_X][across] =
          decode_for_window (across * BLOCK_X + i % BLOCK_X, down * BLOCK_Y + i / BLOCK_X);
    return;
  }
  for_each_component ([&] (auto c) ALWAYS_INLINE { read_component<true> (pass, block, c); });
  if (block.x != wanted.x || block.y != wanted.y) {
    block.for_each ([&] (float4 &codes, int column, int row) ALWAYS_INLINE {
      if (column >= 0 && wanted.x != block.x)
        codes = wanted.x < 0 ? float4 (block.at (0, row)) : float4 (block.at (BLOCK_X - 1, row));
    });
    block.for_each ([&] (float4 &codes, int column, int row) ALWAYS_INLINE {
      if (row >= 0 && wanted.y != block.y)
        codes =
            wanted.y < 0 ? float4 (block.at (column, 0)) : float4 (block.at (column, BLOCK_Y - 1));
    });
  }
  block.for_each ([&] (float4 &codes, int column, int row) ALWAYS_INLINE {
    if (column >= 0 && row >= 0)
      window[down * BLOCK_Y + row][column][across] = decode (pass.decode, codes);
  });
}

// All threads must call it.
CUDAPIPE_INLINE void
fill_window (const Pass &pass)
{
  Block own = window_block (pass, threadIdx.x + 1, threadIdx.y + 1);

  if (owns_block (pass, own))
    prefetch_ahead (pass, own);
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
