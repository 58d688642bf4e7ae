/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Counts the pixels at each of 256 levels, and leaves the picture alone.
//!result unsigned red[256]
//!result unsigned green[256]
//!result unsigned blue[256]
//!result unsigned luma[256]
//!buffer count size=512x256

constexpr int LEVELS = 256;

__device__ __forceinline__ int
level (float value)
{
  return (int) (__saturatef (value) * (LEVELS - 1) + 0.5f);
}

// The buffer only gives a grid of threads, which steps over the picture. Each block counts in
// shared memory, and then hands its counts on.
__device__ float4
count (Image in, Position at, Params p)
{
  __shared__ unsigned counts[4][LEVELS];
  unsigned *totals[4] = { p.red, p.green, p.blue, p.luma };
  int thread = threadIdx.y * blockDim.x + threadIdx.x, n_threads = blockDim.x * blockDim.y;

  if (at.x - (int) threadIdx.x >= in.width || at.y - (int) threadIdx.y >= in.height)
    return float4 ();
  for (int i = thread; i < 4 * LEVELS; i += n_threads)
    counts[i / LEVELS][i % LEVELS] = 0;
  __syncthreads ();

  for (int y = at.y; y < in.height; y += at.height) {
    for (int x = at.x; x < in.width; x += at.width) {
      float4 color = in.at (x, y);
      atomicAdd (&counts[0][level (color.x)], 1u);
      atomicAdd (&counts[1][level (color.y)], 1u);
      atomicAdd (&counts[2][level (color.z)], 1u);
      atomicAdd (&counts[3][level (0.2126f * color.x + 0.7152f * color.y + 0.0722f * color.z)], 1u);
    }
  }
  __syncthreads ();

#pragma unroll
  for (int c = 0; c < 4; c++) {
    for (int i = thread; i < LEVELS; i += n_threads) {
      if (counts[c][i])
        atomicAdd (totals[c] + i, counts[c][i]);
    }
  }
  return float4 ();
}

__device__ float4
pixel (float4 color, Position at, Params p)
{
  return color;
}
