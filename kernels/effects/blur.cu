/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Gaussian blur of all four channels.
//!param float sigma = 2 [0, 20] The standard deviation, in pixels. The filter reaches three times as far.
//!formats float4 RGBA BGRA ARGB ABGR RGBx BGRx xRGB xBGR RGB BGR GRAY8 NV12 NV21 I420 YV12 P010_10LE YUY2 UYVY
//!block 256 1
//!span 1 8
//!fields

#include <cudapipe/math.cuh>

// A blur is linear, so it works on the planes as they are stored. A block makes a tile of RUN rows
// of one plane. It filters the columns into shared memory, and then the rows of that. A thread
// makes RUN neighbouring sums of four values at once, so that each load serves them all.
constexpr int THREADS = 256, RUN = 8, MAX_RADIUS = 60, N_WEIGHTS = 2 * MAX_RADIUS + RUN;
constexpr int MAX_RIM = 4 * MAX_RADIUS, N_COLUMNS = 4 * THREADS + 2 * MAX_RIM;
constexpr float MAGIC = 8388608.0f; // under its exponent, codes need no slow conversion

struct Layout {
  int sample_size;
  int step;     // the samples of one pixel in the first plane, or of two pixels if it has chroma
  int n_planes; // those after the first are 4:2:0 chroma
  unsigned filler;
  int chroma_at = -1; // in packed 4:2:2, whether the chroma samples are the even or the odd ones
};

// In the order of //!formats.
__device__ constexpr Layout LAYOUTS[] = { { 4, 4, 1 }, { 1, 4, 1 }, { 1, 4, 1 }, { 1, 4, 1 },
  { 1, 4, 1 }, { 1, 4, 1, 0xff000000 }, { 1, 4, 1, 0xff000000 }, { 1, 4, 1, 0xff },
  { 1, 4, 1, 0xff }, { 1, 3, 1 }, { 1, 3, 1 }, { 1, 1, 1 }, { 1, 1, 2 }, { 1, 1, 2 }, { 1, 1, 3 },
  { 1, 1, 3 }, { 2, 1, 2 }, { 1, 4, 1, 0, 1 }, { 1, 4, 1, 0, 0 } };

// Four neighbouring samples are stored as a float4, an unsigned of bytes, or a uint2 of P010.
__device__ __forceinline__ float4
unpack (float4 stored)
{
  return stored;
}

__device__ __forceinline__ float4
unpack (unsigned stored)
{
  auto byte = [=] (int n) {
    return __uint_as_float (__byte_perm (stored, 0x4b000000, 0x7650 + n)) - MAGIC;
  };
  return make_float4 (byte (0), byte (1), byte (2), byte (3));
}

__device__ __forceinline__ float4
unpack (uint2 stored)
{
  auto code = [] (unsigned bits) { return __uint_as_float ((bits & 0x3ff) | 0x4b000000) - MAGIC; };
  return make_float4 (
      code (stored.x >> 6), code (stored.x >> 22), code (stored.y >> 6), code (stored.y >> 22));
}

// The code is in the low bits.
__device__ __forceinline__ unsigned
round_code (float value)
{
  return __float_as_uint (value + MAGIC);
}

__device__ __forceinline__ void
pack (float4 samples, unsigned, float4 &stored)
{
  stored = samples;
}

__device__ __forceinline__ void
pack (float4 samples, unsigned filler, unsigned &stored)
{
  stored = filler |
      __byte_perm (__byte_perm (round_code (samples.x), round_code (samples.y), 0x40),
          __byte_perm (round_code (samples.z), round_code (samples.w), 0x40), 0x5410);
}

__device__ __forceinline__ void
pack (float4 samples, unsigned, uint2 &stored)
{
  stored = make_uint2 (__byte_perm (round_code (samples.x), round_code (samples.y), 0x5410) << 6,
      __byte_perm (round_code (samples.z), round_code (samples.w), 0x5410) << 6);
}

// Exchanges rows and columns.
__device__ __forceinline__ void
transpose (const float4 *from, float4 *to)
{
  to[0] = make_float4 (from[0].x, from[1].x, from[2].x, from[3].x);
  to[1] = make_float4 (from[0].y, from[1].y, from[2].y, from[3].y);
  to[2] = make_float4 (from[0].z, from[1].z, from[2].z, from[3].z);
  to[3] = make_float4 (from[0].w, from[1].w, from[2].w, from[3].w);
}

// sums[k] is the mean over j of read (j + k), weighted by weights[j]. The weights end in zeros.
template <typename Read>
__device__ __forceinline__ void
convolve (Read read, const float *weights, int reach, float4 (&sums)[RUN])
{
  int n_reads = 2 * reach + RUN;
  float recent[RUN]; // a ring of the last weights
  float total = 0;

  auto add_group = [&](int first, bool is_first) __attribute__ ((always_inline))
  {
    // With no branch between them, a batch of loads is in flight together.
    constexpr int BATCH = sizeof (read (0)) > 8 ? RUN / 2 : RUN;
    decltype (read (0)) stored[BATCH];
#pragma unroll
    for (int i = 0; i < RUN; i++) {
      if (!is_first && i > 0 && i % 2 == 0 && first + i == n_reads)
        break;
#pragma unroll
      for (int j = 0; j < BATCH && i % BATCH == 0; j++)
        stored[j] = read (is_first ? i + j : min (first + i + j, n_reads - 1));
      float4 value = unpack (stored[i % BATCH]);
      total += recent[i] = weights[first + i];
#pragma unroll
      for (int k = 0; k < (is_first ? i + 1 : RUN); k++)
        sums[k] += recent[(i - k + RUN) % RUN] * value;
    }
  };

#pragma unroll
  for (int k = 0; k < RUN; k++)
    sums[k] = make_float4 (0);
  add_group (0, true);
#pragma unroll 1
  for (int first = RUN; first < n_reads; first += RUN)
    add_group (first, false);

  float scale = __fdividef (1, total);
#pragma unroll
  for (int k = 0; k < RUN; k++)
    sums[k] *= scale;
}

__shared__ float4 columns[RUN / 4][N_COLUMNS]; // each entry has four rows of one sample
__shared__ float weights[2][N_WEIGHTS];        // for full-size samples, and for halved chroma

// The filter along one axis. Chroma is halved where it has one sample for two pixels.
struct Bell {
  float falloff; // the exponent at a distance of 1
  int radius;
  // Bringing chroma to each pixel and back again is a filter of five taps. This is its first.
  float outer_tap;

  __device__ __forceinline__ int reach (bool is_halved) const
  {
    return is_halved ? radius / 2 + 1 : radius;
  }

  __device__ __forceinline__ float at (int distance) const
  {
    return (abs (distance) <= radius) * __expf (falloff * (distance * distance));
  }

  __device__ __forceinline__ void make_weights () const
  {
    bool is_halved = threadIdx.x >= N_WEIGHTS;
    int j = threadIdx.x % N_WEIGHTS, distance = (j - reach (is_halved)) << is_halved;
    float weight = at (distance);

    if (is_halved)
      weight = (1 - 2 * outer_tap) * weight + 0.5f * (at (distance - 1) + at (distance + 1)) +
          outer_tap * (at (distance - 2) + at (distance + 2));
    weights[is_halved][j] = weight;
    __syncthreads ();
  }
};

struct Plane {
  unsigned char *rows;
  unsigned pitch;

  // An index that is not a constant would put the Frame in memory.
  __device__ __forceinline__ Plane (const Frame &frame, int number)
      : rows (frame.planes[0]), pitch (frame.pitches[0])
  {
#pragma unroll
    for (int i = 1; i < 3; i++) {
      if (number == i)
        rows = frame.planes[i], pitch = frame.pitches[i];
    }
  }

  template <typename T> __device__ __forceinline__ T &at (unsigned x, unsigned y) const
  {
    return *(T *) (rows + x * sizeof (T) + (unsigned long long) y * pitch);
  }
};

// Places along a row count samples.
struct Tile {
  int plane, step, n_samples, n_rows;
  int left, right, top;

  // Finds the tile of this number among those of all planes. Gives false if there is none.
  __device__ __forceinline__ bool find (unsigned number, const Layout &layout, const Frame &in)
  {
#pragma unroll 1
    for (plane = 0; plane < layout.n_planes; plane++) {
      step = plane > 0 && layout.n_planes == 2 ? 2 : layout.step;
      n_samples = step * (plane > 0 || layout.chroma_at >= 0 ? (in.width + 1) / 2 : in.width);
      n_rows = plane > 0 ? (in.height + 1) / 2 : in.height;
      // A narrower tile leaves threads for its rim, and has whole runs of three components.
      unsigned width = step == 4 ? 1024 : 960;
      unsigned n_across = 1 + (step == 4 ? (n_samples - 1u) / 1024 : (n_samples - 1u) / 960);
      unsigned n_tiles = n_across * ((n_rows + RUN - 1u) / RUN);

      if (number < n_tiles) {
        left = number % n_across * width;
        right = min (left + (int) width, n_samples);
        top = number / n_across * RUN;
        return true;
      }
      number -= n_tiles;
    }
    return false;
  }

  // The order within each eight columns is shuffled, so that threads use different banks.
  __device__ __forceinline__ float4 &at (int rows, int x) const
  {
    unsigned column = x - left + MAX_RIM;
    return columns[rows][column ^ (column / 8 % 8)];
  }

  template <typename Stored>
  __device__ __forceinline__ void filter_columns (Plane in, int rim, int reach) const
  {
    int end = min (right + rim, n_samples);

#pragma unroll 1
    for (int x = max (left - rim, 0) + 4 * threadIdx.x; x < end; x += 4 * THREADS) {
      auto read = [&] (int j) {
        return __ldg (&in.at<Stored> (x / 4u, max (0, min (top - reach + j, n_rows - 1))));
      };
      float4 sums[RUN], turned[4];

      convolve (read, weights[plane > 0], reach, sums);
#pragma unroll
      for (int i = 0; i < RUN; i++) {
        if (i % 4 == 0)
          transpose (sums + i, turned);
        at (i / 4, x + i % 4) = turned[i % 4];
      }
    }
  }

  // The first co-sited sample has no pixel to its left, and takes more of its own. That moves it by
  // a quarter of the blurred picture's slope there.
  __device__ __forceinline__ void mend_first_sample (
      const Bell &bell, int x, int last, float4 &sum, int rows) const
  {
    float4 slope = make_float4 (0);
    float total = 1;

#pragma unroll 1
    for (int distance = 1; distance <= bell.radius; distance += 2, x += step) {
      float weight = bell.at (distance) + bell.at (distance + 1);

      slope += weight / 2 * (at (rows, min (x + step, last)) - at (rows, min (x, last)));
      total += 2 * weight;
    }
    sum += __fdividef (0.25f, total) * slope;
  }

  // A thread takes RUN samples of one component. The sums go back into the tile, so that
  // neighbouring threads can store neighbouring samples.
  __device__ __forceinline__ void filter_rows (
      const Bell &bell, int chroma_at, const Frame &in) const
  {
    int rows = threadIdx.x / (THREADS / 2), run = threadIdx.x % (THREADS / 2);
    int group = step == 3 ? run / 3 : run >> step / 2, component = run - group * step;
    int start = left + group * step * RUN, stride = step;
    bool is_halved = plane > 0 || (chroma_at >= 0 && component % 2 == chroma_at);

    // The two lumas of a packed pair are one component, which two threads share.
    if (chroma_at >= 0 && !is_halved) {
      start += component / 2 * 2 * RUN;
      component %= 2;
      stride = 2;
    }
    start += component;

    int reach = bell.reach (is_halved), first = start - reach * stride;
    int last = component + ((in.width - 1) >> is_halved) * stride;
    auto read = [&] (int j) { return at (rows, max (component, min (first + j * stride, last))); };
    float4 sums[RUN] = {};

    if (start < right)
      convolve (read, weights[is_halved], reach, sums);
    if (is_halved && in.cosited_x && start == component)
      mend_first_sample (bell, start, last, sums[0], rows);
    __syncthreads ();
#pragma unroll
    for (int k = 0; k < RUN; k++)
      at (rows, start + k * stride) = sums[k];
  }

  template <typename Stored>
  __device__ __forceinline__ void store (Plane out, unsigned filler) const
  {
    int x = left + 4 * threadIdx.x;

#pragma unroll 1
    for (int rows = 0; rows < RUN / 4 && x + 4 <= right; rows++) {
      float4 turned[4] = { at (rows, x), at (rows, x + 1), at (rows, x + 2), at (rows, x + 3) };
      float4 samples[4];

      transpose (turned, samples);
#pragma unroll
      for (int i = 0; i < 4; i++) {
        if (top + 4 * rows + i < n_rows)
          pack (samples[i], filler, out.at<Stored> (x / 4u, top + 4 * rows + i));
      }
    }
  }

  // A row may end with fewer than four samples.
  __device__ __forceinline__ void store_rest (Plane out, int sample_size) const
  {
    int x = (right & ~3) + threadIdx.x / RUN, k = threadIdx.x % RUN;

    if (x >= right || top + k >= n_rows)
      return;
    unsigned code = round_code (((const float *) &at (k / 4, x))[k % 4]);
    if (sample_size == 1)
      out.at<unsigned char> (x, top + k) = code;
    else
      out.at<unsigned short> (x, top + k) = code << 6;
  }
};

// Only a data centre's GPU has the shared memory for a third block, which costs registers.
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
constexpr int BLOCKS_AT_ONCE = 3;
#else
constexpr int BLOCKS_AT_ONCE = 2;
#endif

// The blocks share out the tiles. Only small frames with several planes have more tiles than
// blocks.
extern "C" __global__ void
__launch_bounds__ (THREADS, BLOCKS_AT_ONCE) frame (Frame in, Frame out, Params p)
{
#ifdef CUDAPIPE_BUILT_IN_FORMAT
  constexpr Layout layout = LAYOUTS[CUDAPIPE_BUILT_IN_FORMAT];
#else
  const Layout layout = LAYOUTS[in.format];
#endif
  Tile tile;

#pragma unroll 1
  for (unsigned number = blockIdx.y * gridDim.x + blockIdx.x; tile.find (number, layout, in);
       number += gridDim.x * gridDim.y) {
    Bell across = { __fdividef (-0.5f, fmaxf (p.sigma * p.sigma, 1e-4f)),
      min ((int) ceilf (3 * p.sigma), MAX_RADIUS), 4 / 32.0f };
    // The rows of a field are two lines of the frame apart, and its chroma is sited differently.
    Bell down = in.field ? Bell{ 4 * across.falloff, across.radius / 2, 3 / 32.0f } : across;
    int rim = (across.reach (tile.plane > 0 || layout.chroma_at >= 0) * tile.step + 3) & ~3;
    Plane from (in, tile.plane);

    down.make_weights ();
    if (layout.sample_size == 1)
      tile.filter_columns<unsigned> (from, rim, down.reach (tile.plane > 0));
    else if (layout.sample_size == 2)
      tile.filter_columns<uint2> (from, rim, down.reach (tile.plane > 0));
    else
      tile.filter_columns<float4> (from, rim, down.reach (false));
    __syncthreads ();
    if (in.field)
      across.make_weights ();
    tile.filter_rows (across, layout.chroma_at, in);
    __syncthreads ();

    Plane to (out, tile.plane);
    if (layout.sample_size == 1)
      tile.store<unsigned> (to, layout.filler);
    else if (layout.sample_size == 2)
      tile.store<uint2> (to, 0);
    else
      tile.store<float4> (to, 0);
    tile.store_rest (to, layout.sample_size);
    if (layout.n_planes == 1)
      break;
  }
}
