/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Smooths surfaces and keeps edges.
//!param float sigma_space = 2 [0.1, 8] The standard deviation in pixels. The filter reaches twice as far.
//!param float sigma_color = 0.1 [0.001, 2] The standard deviation of the distance between colours.
//!formats float4
//!block 32 4
//!span 1 6
//!fields

#include <cudapipe/math.cuh>
#include <cudapipe/effects/samples.cuh>

using namespace cudapipe::samples;

// A block loads a square and its rim into shared memory. A thread makes RUN pixels, one below the
// other, so that each read of a neighbour serves them all.
constexpr int SIDE = 32, RUN = 8, MAX_RADIUS = 16, TILE_SIDE = SIDE + 2 * MAX_RADIUS;
constexpr int THREADS = SIDE * SIDE / RUN;
constexpr bool IS_GRAY = FORMAT.model == CUDAPIPE_MODEL_GRAY,
               IS_YUV = FORMAT.model == CUDAPIPE_MODEL_YUV;
constexpr float LOG2_E = 1.442695041f;

__shared__ float tile[3][TILE_SIDE][TILE_SIDE];

__device__ __forceinline__ float3
read_tile (int x, int y)
{
  if constexpr (IS_GRAY)
    return make_float3 (tile[0][y][x], 0, 0);
  else
    return make_float3 (tile[0][y][x], tile[1][y][x], tile[2][y][x]);
}

// How far a sample of chroma lies below the first row of its group, in quarters of a row.
__device__ __forceinline__ int
chroma_site_y (const Frame &frame)
{
  return frame.field ? 2 * frame.field - 1 : 2;
}

// The codes of the nearest pixel in the frame, with chroma from the samples around it.
__device__ __forceinline__ float4
load (const Frame &in, int x, int y)
{
  x = max (0, min (x, in.width - 1));
  y = max (0, min (y, in.height - 1));
  float4 codes = load_pixel (in, x, y);

  if constexpr (GROUP_X > 1) {
    // In quarters of a pixel, from the sample of its own group.
    int right = x % 2 * 4 - (in.cosited_x ? 0 : 2), down = y % 2 * 4 - chroma_site_y (in);
    int other_x = max (0, min (right < 0 ? x - 2 : x + 2, in.width - 1));
    int other_y = max (0, min (down < 0 ? y - 2 : y + 2, in.height - 1));
    float4 mixed = lerp (codes, load_pixel (in, other_x, y), abs (right) / 8.0f);

    if constexpr (GROUP_Y > 1)
      mixed = lerp (mixed,
          lerp (load_pixel (in, x, other_y), load_pixel (in, other_x, other_y), abs (right) / 8.0f),
          abs (down) / 8.0f);
    codes.y = mixed.y, codes.z = mixed.z;
  }
  return codes;
}

// The tile holds R'G'B' without its offsets, times a scale. Grey needs only one value, which is
// scaled further to give the same distances.
struct Colors {
  float3 columns[3];

  __device__ __forceinline__ Colors (const Frame &in, float scale)
  {
#pragma unroll
    for (int c = 0; c < 3; c++)
      columns[c] = scale * make_float3 (in.to_rgb[0][c], in.to_rgb[1][c], in.to_rgb[2][c]);
    if (IS_GRAY)
      columns[0].x *= sqrtf (3);
  }

  __device__ __forceinline__ float3 from_codes (float4 codes) const
  {
    return IS_YUV ? codes.x * columns[0] + codes.y * columns[1] + codes.z * columns[2]
                  : make_float3 (codes) * columns[0].x;
  }

  __device__ __forceinline__ float3 to_codes (float3 color) const
  {
    if (!IS_YUV)
      return color * __fdividef (1, columns[0].x);

    float3 first = cross (columns[1], columns[2]);
    return __fdividef (1, dot (first, columns[0])) *
        make_float3 (dot (first, color), dot (cross (columns[2], columns[0]), color),
            dot (cross (columns[0], columns[1]), color));
  }
};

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
    power -= gap.x * gap.x;
    float weight = two_to_the (IS_GRAY ? power : power - gap.y * gap.y - gap.z * gap.z);

    differences += weight * gap;
    total += weight;
  }
};

// Gives the codes of the thread's pixels, in the square whose corner is (left, top).
__device__ __forceinline__ void
smooth (const Frame &in, const Params &p, int left, int top, float4 (&codes)[RUN])
{
  int radius = min ((int) ceilf (2 * p.sigma_space), MAX_RADIUS), lines_apart = in.field ? 2 : 1;
  int radius_down = radius / lines_apart;
  float falloff = -0.5f * LOG2_E / (p.sigma_space * p.sigma_space);
  // Colours are scaled so that a weight halves with each 1 of their squared distance.
  Colors colors (in, __fdividef (sqrtf (0.5f * LOG2_E), p.sigma_color));

  // A thread keeps to one column of the tile.
  int width = SIDE + 2 * radius, n_rows = THREADS / width;
  int number = threadIdx.y * SIDE + threadIdx.x, x = number % width;
#pragma unroll 2
  for (int y = number / width; y < SIDE + 2 * radius_down && number < n_rows * width; y += n_rows) {
    float3 color = colors.from_codes (load (in, left + x - radius, top + y - radius_down));

    tile[0][y][x] = color.x, tile[1][y][x] = color.y, tile[2][y][x] = color.z;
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
    float3 color = sums[k].centre + sums[k].differences * __fdividef (1, sums[k].total);

    codes[k] =
        make_float4 (colors.to_codes (color), load (in, left + threadIdx.x, top + first_row + k).w);
  }
}

// A sample of chroma is a weighted mean of the rows of its group, and then of the columns around
// it, which the neighbouring threads have. It comes out right in the group's first pixel.
__device__ __forceinline__ float
subsample (const Frame &out, int x, float upper, float lower)
{
  float own = lerp (upper, lower, chroma_site_y (out) / 4.0f);
  float before = __shfl_up_sync (~0u, own, 1), after = __shfl_down_sync (~0u, own, 1);

  return out.cosited_x ? 0.5f * own + 0.25f * ((x > 0 ? before : own) + after)
                       : 0.5f * (own + after);
}

// The blocks share out the squares. Co-sited chroma also needs the column before a square's own, so
// those squares overlap, which is why the span asks for more blocks than a plain frame has squares.
// A frame with subsampled chroma has whole groups, of at most 2x2 pixels.
extern "C" __global__ void
__launch_bounds__ (THREADS, 4) frame (Frame in, Frame out, Params p)
{
  unsigned margin = GROUP_X > 1 && in.cosited_x, stride = SIDE - 2 * margin;
  unsigned n_across = (in.width + stride - 1) / stride, n_down = (in.height + SIDE - 1) / SIDE;

#pragma unroll 1
  for (unsigned number = blockIdx.y * gridDim.x + blockIdx.x; number < n_across * n_down;
       number += gridDim.x * gridDim.y) {
    int left = number % n_across * stride - margin, top = number / n_across * SIDE;
    int x = left + threadIdx.x;
    float4 codes[RUN];

    smooth (in, p, left, top, codes);
#pragma unroll
    for (int k = 0; k < RUN; k++) {
      int y = top + threadIdx.y * RUN + k;
      bool is_own = threadIdx.x - margin < stride && x < in.width && y < in.height;

      if (is_own)
        store_pixel (out, x, y, codes[k]);
      if (GROUP_X > 1 && k % GROUP_Y == 0) {
        float4 lower = codes[k + GROUP_Y - 1];
        float4 chroma = make_float4 (
            0, subsample (out, x, codes[k].y, lower.y), subsample (out, x, codes[k].z, lower.z), 0);

        if (is_own && x % 2 == 0)
          store_chroma (out, x, y, chroma);
      }
    }
    __syncthreads ();
  }
}
