/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Gaussian blur of all four channels.
//!param float sigma = 2 [0, 20] The standard deviation, in pixels. The filter reaches three times as far.
//!formats float4 RGBA BGRA ARGB ABGR
//!block 256 1
//!span 1 8
//!fields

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

// sums[k] is the sum over j of weights[j] * read (j + k). The weights end in zeros.
template <typename Read>
__device__ __forceinline__ void
convolve (Read read, const float *weights, int radius, float4 (&sums)[RUN])
{
  int n_reads = 2 * radius + RUN;
  float recent[RUN] = {}; // a ring of the last weights

#pragma unroll
  for (int k = 0; k < RUN; k++)
    sums[k] = make_float4 (0, 0, 0, 0);
#pragma unroll 1
  for (int first = 0; first < n_reads; first += RUN) {
    // With no branch between them, the loads are in flight together.
    decltype (read (0)) stored[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++)
      stored[i] = read (min (first + i, n_reads - 1));
#pragma unroll
    for (int i = 0; i < RUN; i++) {
      if (i % 2 == 0 && first + i == n_reads)
        break;
      float4 value = unpack (stored[i]);
      recent[i] = weights[first + i];
#pragma unroll
      for (int k = 0; k < RUN; k++) {
        float weight = recent[(i - k + RUN) % RUN];
        sums[k] = make_float4 (sums[k].x + weight * value.x, sums[k].y + weight * value.y,
            sums[k].z + weight * value.z, sums[k].w + weight * value.w);
      }
    }
  }
}

struct Tile {
  float4 (*pixels)[STRIDE];
  float *weights;
  int left, top, width, radius, radius_down;

  // Returns their sum.
  __device__ __forceinline__ float make_weights (float sigma, int reach) const
  {
    int j = threadIdx.x;
    float distance = (j - reach) / sigma, total = 0;

    if (j < N_WEIGHTS)
      weights[j] = j <= 2 * reach ? __expf (-0.5f * distance * distance) : 0;
    __syncthreads ();
#pragma unroll 4
    for (j = 0; j <= 2 * reach; j++)
      total += weights[j];
    return total;
  }

  template <typename Stored> __device__ __forceinline__ void filter_columns (const Frame &in) const
  {
    int n_columns = (width + RUN - 1) / RUN * RUN + 2 * radius;

#pragma unroll 1
    for (int column = threadIdx.x; column < n_columns; column += WIDTH) {
      int x = max (0, min (left + column - radius, in.width - 1));
      auto read = [&] (int j) {
        int y = max (0, min (top - radius_down + j, in.height - 1));
        return __ldg (in.row<Stored> (0, y) + x);
      };
      float4 sums[RUN];
      convolve (read, weights, radius_down, sums);
#pragma unroll
      for (int k = 0; k < RUN; k++)
        pixels[k][column] = sums[k];
    }
  }

  // The sums go back into the tile, so that neighbouring threads can store neighbouring pixels.
  __device__ __forceinline__ void filter_rows (float scale) const
  {
    int start = threadIdx.x / RUN * RUN;
    float4 *run = &pixels[threadIdx.x % RUN][start];
    float4 sums[RUN] = {};

    if (start < width)
      convolve ([&] (int j) { return run[j]; }, weights, radius, sums);
    __syncthreads ();
#pragma unroll
    for (int k = 0; k < RUN; k++)
      run[k] =
          make_float4 (sums[k].x * scale, sums[k].y * scale, sums[k].z * scale, sums[k].w * scale);
  }

  template <typename Stored> __device__ __forceinline__ void store (const Frame &out) const
  {
    int column = threadIdx.x, n_rows = column < width ? min (RUN, out.height - top) : 0;

#pragma unroll 2
    for (int k = 0; k < n_rows; k++)
      pack (pixels[k][column], out.row<Stored> (0, top + k)[left + column]);
  }
};

extern "C" __global__ void
__launch_bounds__ (WIDTH, 3) frame (Frame in, Frame out, Params p)
{
  __shared__ float4 pixels[RUN][STRIDE];
  __shared__ float weights[N_WEIGHTS];
  int left = blockIdx.x * WIDTH, top = blockIdx.y * RUN;
  int radius = min ((int) ceilf (3 * p.sigma), MAX_RADIUS);
  Tile tile = { pixels, weights, left, top, min (WIDTH, in.width - left), radius,
    in.field ? radius / 2 : radius };
  bool is_float = in.format == 0;

  // The rows of a field are two lines of the frame apart.
  float sigma = fmaxf (p.sigma, 0.01f);
  float total = tile.make_weights (in.field ? sigma / 2 : sigma, tile.radius_down);
  is_float ? tile.filter_columns<float4> (in) : tile.filter_columns<unsigned> (in);
  __syncthreads ();
  tile.filter_rows (1 / (total * (in.field ? tile.make_weights (sigma, radius) : total)));
  __syncthreads ();
  is_float ? tile.store<float4> (out) : tile.store<unsigned> (out);
}
