/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The shared memory of the tiled sampler. For each component it holds the input lines that a tile
 * of the output needs, already filtered to the tile's width. A line is a row of the input, or after
 * a quarter turn a column. */
#pragma once

#include <cudapipe/samplers/taps.cuh>

namespace cudapipe
{
// Added to alpha where it weights colours, so that those of transparent areas survive.
constexpr float LEAST_WEIGHT = 0x1p-20f;

// The common kernel is compiled for several formats, and is told which it has.
CUDAPIPE_INLINE const Format &
input_format (const Pass &pass)
{
#ifdef CUDAPIPE_COMMON
  return pass.recipe.in;
#else
  return recipe.in;
#endif
}

// For a dividend under 2^16. The GPU has no instruction that divides whole numbers.
CUDAPIPE_INLINE int
divide_small (int dividend, int divisor)
{
  return (int) __fdividef (dividend + 0.5f, divisor);
}

// By a number that follows from the tile's width, which a specialised kernel knows.
CUDAPIPE_INLINE int
divide_by_width (int dividend, int divisor)
{
  return IS_GENERAL ? divide_small (dividend, divisor) : (unsigned) dividend / divisor;
}

// The tile's part of the full-size components, or of the subsampled ones.
struct Band {
  int sub_x, sub_y;        // 1 where the band holds the output's chroma samples, and not pixels
  int margin;              // the columns before the tile that are needed too
  int left, width, pitch;  // in columns of the output
  int first_line, n_lines; // of the input
  int first_sample, end_sample; // along those lines, but for the margin's
  int top, height;              // those of them that are in shared memory now

  __device__ __forceinline__ Band (const Pass &pass, int kind)
  {
    const CudapipeGeometry &given = geometry (pass);

    sub_x = kind && given.write_x == CUDAPIPE_CHROMA_READY;
    sub_y = kind && given.write_y == CUDAPIPE_CHROMA_READY;
    margin = given.write_x == CUDAPIPE_CHROMA_COSITED ? recipe.margin_x : 0;
    width = given.tile_width >> sub_x;
    left = blockIdx.x * width;
    pitch = CUDAPIPE_LEAD + width;

    int one = __ldg (pass.x[kind].first + left),
        other = __ldg (pass.x[kind].first + left + width - 1);
    first_sample = min (one, other);
    end_sample = max (one, other) + given.taps_x[kind];

    // Taps never turn back, except from one field to the other.
    int rows = pass.tile_height >> sub_y, step = given.fields ? 2 : 1;
    const int *upper = pass.y[kind].first + (int) blockIdx.y * rows, *lower = upper + rows - 1;
    upper -= given.write_y == CUDAPIPE_CHROMA_COSITED ? recipe.margin_y * step : 0;
    int ends[] = { __ldg (upper), __ldg (upper + step - 1), __ldg (lower - step + 1),
      __ldg (lower) };
    first_line = min (min (ends[0], ends[1]), min (ends[2], ends[3]));
    n_lines = max (max (ends[0], ends[1]), max (ends[2], ends[3])) - first_line +
        (given.taps_y[kind] - 1) * pass.row_step + 1;
  }

  __device__ __forceinline__ void take_part (int part, int room)
  {
    top = first_line + part * room;
    height = min (n_lines - part * room, room);
  }
};

struct Tile {
  Band full, chroma; // the second serves components 1 and 2, whether they are subsampled or not
  int chroma_kind;
  float *lines[4]; // at column 0

  __device__ __forceinline__ Tile (const Pass &pass)
      : full (pass, 0), chroma (pass, is_subsampled (input_format (pass), 1)),
        chroma_kind (is_subsampled (input_format (pass), 1))
  {
    extern __shared__ float4 shared_lines[];
    int chroma_size = pass.tile_lines[chroma_kind] * chroma.pitch;

    lines[0] = (float *) shared_lines + CUDAPIPE_LEAD;
    lines[1] = lines[0] + pass.tile_lines[0] * full.pitch;
    lines[2] = lines[1] + chroma_size;
    lines[3] = lines[2] + chroma_size;
#ifdef __CUDA_ARCH__
#pragma unroll
    for (float *&start : lines)
      start = (float *) __cvta_shared_to_generic (keep (__cvta_generic_to_shared (start)));
#endif
  }

  __device__ __forceinline__ int last_part (const Pass &pass) const
  {
    if (!geometry (pass).in_parts)
      return 0;
    return max ((full.n_lines - 1) / pass.tile_lines[0],
        (chroma.n_lines - 1) / pass.tile_lines[chroma_kind]);
  }

  __device__ __forceinline__ void take_part (const Pass &pass, int part)
  {
    full.take_part (part, pass.tile_lines[0]);
    chroma.take_part (part, pass.tile_lines[chroma_kind]);
  }
};
} // namespace cudapipe
