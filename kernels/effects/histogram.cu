/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Counts the pixels at each of 256 levels, and leaves the picture alone.
//!result unsigned red[256]
//!result unsigned green[256]
//!result unsigned blue[256]
//!result unsigned luma[256]
//!buffer count size=256x384

constexpr int LEVELS = 256;

// Adding 2^23 rounds to a whole number, and leaves that in the float's low bits.
__device__ __forceinline__ int
level (float value)
{
  return __float_as_int (__saturatef (value) * (LEVELS - 1) + 0x1p23f) - __float_as_int (0x1p23f);
}

// The buffer only gives a grid of threads, which steps over the picture's patches. Each block
// counts in shared memory, and then hands its counts on.
__device__ float4
count (Image in, Position at, Params p)
{
  __shared__ unsigned counts[4][LEVELS];
  unsigned *totals[4] = { p.red, p.green, p.blue, p.luma };
  int thread = threadIdx.y * blockDim.x + threadIdx.x, n_threads = blockDim.x * blockDim.y;

  if (4 * (at.x - (int) threadIdx.x) >= in.width || 2 * (at.y - (int) threadIdx.y) >= in.height)
    return float4 ();
  for (int i = thread; i < 4 * LEVELS; i += n_threads)
    counts[i / LEVELS][i % LEVELS] = 0;
  __syncthreads ();

  for (int row = at.y; 2 * row < in.height; row += at.height) {
    for (int column = at.x; 4 * column < in.width; column += at.width) {
      Image::Patch patch = in.patch (column, row);

#pragma unroll
      for (int i = 0; i < 8; i++) {
        float4 color = patch.pixels[i / 4][i % 4];
        float luma = 0.2126f * color.x + 0.7152f * color.y + 0.0722f * color.z;

        if (4 * column + i % 4 >= in.width || 2 * row + i / 4 >= in.height)
          continue;
        atomicAdd (&counts[0][level (color.x)], 1u);
        atomicAdd (&counts[1][level (color.y)], 1u);
        atomicAdd (&counts[2][level (color.z)], 1u);
        atomicAdd (&counts[3][level (luma)], 1u);
      }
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
