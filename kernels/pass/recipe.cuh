/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What one launch does. A Recipe is a constant in a specialised kernel, where the compiler folds
 * every test of it away, and an argument of the generic one. A Pass is always an argument.
 * gst/render/pass-abi.h has the host's view of both. */
#pragma once

#include <cudapipe/pass/fixed.cuh>

#define CUDAPIPE_INLINE static __device__ __forceinline__

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
#define CUDAPIPE_ARGUMENT const __grid_constant__
#else
#define CUDAPIPE_ARGUMENT const
#endif

namespace cudapipe
{

enum {
  MODEL_YUV,
  MODEL_RGB,
  MODEL_GRAY,
  MODEL_BAYER
};
enum {
  PACKING_LITTLE_ENDIAN,
  PACKING_BIG_ENDIAN,
  PACKING_V210,
  PACKING_HALF,
  PACKING_FLOAT
};
enum {
  SOURCE_DIRECT,
  SOURCE_DEMOSAIC,
  SOURCE_GATHER,
  SOURCE_TILED,
  SOURCE_PERIODIC,
  SOURCE_FILTER
};
enum {
  CHROMA_KEPT,
  CHROMA_CENTRED,
  CHROMA_COSITED,
  CHROMA_FIELD
};
enum {
  CURVE_POWER,
  CURVE_LOG,
  CURVE_PQ,
  CURVE_HLG
};
enum {
  LIGHT_UNCHANGED,
  LIGHT_SCENE,
  LIGHT_DISPLAY,
  LIGHT_TONE_MAPPED
};

struct Component {
  int plane, offset, step, shift, depth;
};

struct Format {
  int model, packing, word_size;
  int sub_x, sub_y;
  int red_x, red_y;
  Component components[4];
};

// Each block of pixels reads `advance` samples further on than the one before. The taps of its
// first pixel start `lead` samples from there.
struct Period {
  int advance, lead;
};

struct Recipe {
  Format in, out;
  int source;
  int block_width, block_height; // the pixels of one thread
  int threads_x, threads_y;
  int read_x, read_y, write_x, write_y; // CHROMA_*
  int fields;                           // the rows of a block are two apart
  int transposed;
  int taps_x[2], taps_y[2]; // as in Taps, or 0 to leave the count to run time
  int chunk;                // the pixels of one load into a tile
  Period period_x[2], period_y[2];
  int borders;
  int exactly_once; // effects must not see a pixel twice
  int light, curve_in, curve_out;
  int clamp, encode, dither;
  int decode_terms, encode_terms; // a bit for each factor that is not 0, row by row
};

// Output sample i is the sum over t of weights[t * length + i] times input sample first[i] + t.
struct Taps {
  const int *first;
  const float *weights;
  int count, length;
};

struct Curve {
  float gamma, alpha, slope;
  float linear_knee, coded_knee;
};

struct Affine {
  float rows[3][4];
  float alpha_scale;
};

struct Light {
  Curve in, out;
  float matrix[3][3];
  float out_scale;
  float peak, ceiling, knee; // of the tone curve
};

struct Pass {
  const char *in[4];
  char *out[4];
  Taps x[2], y[2]; // along the input's axes, for full-size and subsampled components
  int in_pitch[4], out_pitch[4], out_row_bytes[4];
  int in_width, in_height, out_width, out_height;
  int out_chroma_rows, out_aligned;
  int left, top, width, height; // the picture within the output
  int row_step;                 // between vertical taps
  int tile_chunks[2], tile_pitches[2];
  unsigned tile_reciprocals[2]; // 2^31 / tile_chunks, rounded up
  Affine decode, encode;
  Light light;
  float border[4]; // already encoded
  float time;
  unsigned index;
  int pass, primaries, transfer;
};

#ifdef CUDAPIPE_GENERIC
__shared__ Recipe recipe;
#else
static __device__ constexpr Recipe recipe = CUDAPIPE_RECIPE;
#endif

CUDAPIPE_INLINE int
clamp (int value, int low, int high)
{
  return max (low, min (value, high));
}

CUDAPIPE_INLINE float &
channel (float4 &color, int c)
{
  return c == 0 ? color.x : c == 1 ? color.y : c == 2 ? color.z : color.w;
}

} // namespace cudapipe
