/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Gaussian blur of all four channels.
//!param float sigma = 2 [0, 20] The standard deviation, in pixels. The filter reaches three times as far.
//!formats float4 RGBA BGRA ARGB ABGR
//!block 256 1
//!span 1 8

// A block makes a tile of WIDTH x RUN pixels. It filters columns into shared memory, and then the
// rows of that. A thread makes RUN neighbouring sums at once, so that each load serves them all.
constexpr int WIDTH = 256, RUN = 8, MAX_RADIUS = 60;
constexpr int N_WEIGHTS = 2 * MAX_RADIUS + RUN;
constexpr int STRIDE = WIDTH + 2 * MAX_RADIUS + 1; // odd, to spread the rows over the banks

__device__ __forceinline__ float4
unpack (float4 stored)
{
  return stored;
}

// Bytes stay in 0..255 throughout. Put under the exponent of 2^23, they need no slow conversion.
__device__ __forceinline__ float4
unpack (unsigned stored)
{
  auto byte = [=] (int n) {
    return __uint_as_float (__byte_perm (stored, 0x4b000000, 0x7650 + n)) - 8388608.0f;
  };
  return make_float4 (byte (0), byte (1), byte (2), byte (3));
}

__device__ __forceinline__ void
pack (float4 color, float4 &stored)
{
  stored = color;
}

__device__ __forceinline__ void
pack (float4 color, unsigned &stored)
{
  auto byte = [] (float value) { return __float_as_uint (value + 8388608.0f); };
  stored = __byte_perm (__byte_perm (byte (color.x), byte (color.y), 0x0040),
      __byte_perm (byte (color.z), byte (color.w), 0x0040), 0x5410);
}

// sums[k] is the sum over j of weights[j] * read (j + k).
template <typename Read>
__device__ __forceinline__ void
convolve (Read read, const float *weights, int radius, float4 (&sums)[RUN])
{
  float window[RUN] = {};

  for (float4 &sum : sums)
    sum = make_float4 (0, 0, 0, 0);
#pragma unroll 8
  for (int j = 0; j < 2 * radius + RUN; j++) {
    float4 value = read (j);
#pragma unroll
    for (int k = RUN - 1; k >= 0; k--) {
      window[k] = k ? window[k - 1] : weights[j];
      sums[k].x += window[k] * value.x;
      sums[k].y += window[k] * value.y;
      sums[k].z += window[k] * value.z;
      sums[k].w += window[k] * value.w;
    }
  }
}

// Returns the factor that normalises both directions.
__device__ __forceinline__ float
make_weights (float *weights, float sigma, int radius)
{
  int j = threadIdx.x;
  float distance = (j - radius) / fmaxf (sigma, 0.01f), total = 0;

  if (j < N_WEIGHTS)
    weights[j] = j <= 2 * radius ? expf (-0.5f * distance * distance) : 0;
  __syncthreads ();
  for (j = 0; j <= 2 * radius; j++)
    total += weights[j];
  return 1 / (total * total);
}

template <typename Stored>
__device__ __forceinline__ void
blur_tile (const Frame &in, const Frame &out, float sigma, float4 (*tile)[STRIDE], float *weights)
{
  int radius = min ((int) ceilf (3 * sigma), MAX_RADIUS);
  int left = blockIdx.x * WIDTH, top = blockIdx.y * RUN, width = min (WIDTH, in.width - left);
  int thread = threadIdx.x;
  float scale = make_weights (weights, sigma, radius);
  float4 sums[RUN];

  for (int column = thread; column < (width + RUN - 1) / RUN * RUN + 2 * radius; column += WIDTH) {
    int x = max (0, min (left + column - radius, in.width - 1));
    auto read = [&] (int j) {
      return unpack (
          __ldg (in.row<Stored> (0, max (0, min (top + j - radius, in.height - 1))) + x));
    };
    convolve (read, weights, radius, sums);
    for (int k = 0; k < RUN; k++)
      tile[k][column] = sums[k];
  }
  __syncthreads ();

  int start = thread / RUN * RUN;
  float4 *run = &tile[thread % RUN][start];
  if (start < width)
    convolve ([&] (int j) { return run[j]; }, weights, radius, sums);
  __syncthreads ();

  // Back through the tile, so that neighbouring threads store neighbouring pixels.
  for (int k = 0; k < RUN && start < width; k++)
    run[k] =
        make_float4 (sums[k].x * scale, sums[k].y * scale, sums[k].z * scale, sums[k].w * scale);
  __syncthreads ();
  for (int k = 0; k < RUN && top + k < in.height && thread < width; k++)
    pack (tile[k][thread], out.row<Stored> (0, top + k)[left + thread]);
}

extern "C" __global__ void
__launch_bounds__ (WIDTH, 4) frame (Frame in, Frame out, Params p)
{
  __shared__ float4 tile[RUN][STRIDE];
  __shared__ float weights[N_WEIGHTS];

  if (in.format == 0)
    blur_tile<float4> (in, out, p.sigma, tile, weights);
  else
    blur_tile<unsigned> (in, out, p.sigma, tile, weights);
}
