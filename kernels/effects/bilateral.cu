/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Smooths surfaces and keeps edges.
//!param float sigma_space = 2 [0.1, 8] The standard deviation in pixels. The filter reaches twice as far.
//!param float sigma_color = 0.1 [0.001, 2] The standard deviation of the distance between colours.
//!formats float4 RGBA BGRA RGBx BGRx
//!block 32 8
//!span 1 4
//!fields

#include <cudapipe/math.cuh>

// A block loads a square and its rim into shared memory. A thread makes RUN pixels, one below the
// other, so that each read of a neighbour serves them all.
constexpr int SIDE = 32, RUN = 4, MAX_RADIUS = 16, TILE_SIDE = SIDE + 2 * MAX_RADIUS;
constexpr int THREADS = SIDE * SIDE / RUN;
constexpr int FLOAT4 = 0, RGBX = 3; // places in //!formats
constexpr float LOG2_E = 1.442695041f;

__shared__ float tile[3][TILE_SIDE][TILE_SIDE];

__device__ __forceinline__ float3
read_tile (int x, int y)
{
  return make_float3 (tile[0][y][x], tile[1][y][x], tile[2][y][x]);
}

// Red and blue are treated alike, so their order does not matter.
__device__ __forceinline__ float4
load (const Frame &in, int x, int y)
{
  x = max (0, min (x, in.width - 1));
  y = max (0, min (y, in.height - 1));
  if (in.format == FLOAT4)
    return __ldg (in.row<float4> (0, y) + x);
  uchar4 bytes = in.row<uchar4> (0, y)[x];
  return make_float4 (bytes.x, bytes.y, bytes.z, in.format >= RGBX ? 255 : bytes.w) * (1 / 255.0f);
}

__device__ __forceinline__ void
store (const Frame &out, int x, int y, float4 color)
{
  auto byte = [] (float value) { return (unsigned char) (255 * value + 0.5f); };

  if (out.format == FLOAT4)
    out.row<float4> (0, y)[x] = color;
  else
    out.row<uchar4> (0, y)[x] =
        make_uchar4 (byte (color.x), byte (color.y), byte (color.z), byte (color.w));
}

// One instruction, where exp2f spends more on results that are too small to matter here.
__device__ __forceinline__ float
two_to_the (float power)
{
#ifdef __CUDA_ARCH__
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(power));
  return power;
#else
  return exp2f (power);
#endif
}

// The weighted sum of one pixel's differences from its neighbours.
struct Sum {
  float3 centre, differences;
  float total;

  __device__ __forceinline__ void add (float3 near, float power)
  {
    float3 gap = near - centre;
    float weight = two_to_the (power - gap.x * gap.x - gap.y * gap.y - gap.z * gap.z);

    differences += weight * gap;
    total += weight;
  }
};

extern "C" __global__ void
__launch_bounds__ (THREADS) frame (Frame in, Frame out, Params p)
{
  int radius = min ((int) ceilf (2 * p.sigma_space), MAX_RADIUS), lines_apart = in.field ? 2 : 1;
  int radius_down = radius / lines_apart, left = blockIdx.x * SIDE, top = blockIdx.y * SIDE;
  float falloff = -0.5f * LOG2_E / (p.sigma_space * p.sigma_space);
  // Colours are scaled so that a weight halves with each 1 of their squared distance.
  float scale = sqrtf (0.5f * LOG2_E) / p.sigma_color;

  for (int y = threadIdx.y; y < SIDE + 2 * radius_down; y += SIDE / RUN) {
    for (int x = threadIdx.x; x < SIDE + 2 * radius; x += SIDE) {
      float4 color = scale * load (in, left + x - radius, top + y - radius_down);
      tile[0][y][x] = color.x, tile[1][y][x] = color.y, tile[2][y][x] = color.z;
    }
  }
  __syncthreads ();

  int column = threadIdx.x + radius, first_row = threadIdx.y * RUN;
  Sum sums[RUN] = {};
#pragma unroll
  for (int k = 0; k < RUN; k++)
    sums[k].centre = read_tile (column, first_row + radius_down + k);

#pragma unroll 1
  for (int dx = -radius; dx <= radius; dx++) {
    float3 recent[RUN]; // a ring of the last reads
    float power_across = dx * dx * falloff, dy = -radius_down * lines_apart;

#pragma unroll
    for (int k = 0; k < RUN - 1; k++)
      recent[k] = read_tile (column + dx, first_row + k);
#pragma unroll 1
    for (int row = 0; row <= 2 * radius_down; row += RUN) {
#pragma unroll
      for (int i = 0; i < RUN; i++, dy += lines_apart) {
        // The number of rows is odd.
        if (i % 2 == 1 && row + i > 2 * radius_down)
          break;
        recent[(i + RUN - 1) % RUN] = read_tile (column + dx, first_row + row + i + RUN - 1);
#pragma unroll
        for (int k = 0; k < RUN; k++)
          sums[k].add (recent[(i + k) % RUN], power_across + dy * dy * falloff);
      }
    }
  }

#pragma unroll
  for (int k = 0; k < RUN; k++) {
    int x = left + threadIdx.x, y = top + first_row + k;

    if (x < in.width && y < in.height)
      store (out, x, y,
          load (in, x, y) +
              make_float4 (sums[k].differences * __fdividef (1, scale * sums[k].total), 0));
  }
}
