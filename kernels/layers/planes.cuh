/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Scales a layer's 4:2:0 planes straight into the output's, in a tile that shows nothing else. That
 * is most of a wall, and needs no conversion of colours.
 *
 * A plane is filtered down first, into shared memory, since whole words of it can then be loaded
 * at any ratio. Chroma takes in the output's own chroma filter as it goes. */
#pragma once

#include <cudapipe/layers/read.cuh>

namespace cudapipe
{
constexpr bool CAN_SCALE_PLANES = CAN_READ_DIRECTLY && recipe.out.sub_x == 1 &&
    recipe.out.sub_y == 1 && recipe.out.packing == CUDAPIPE_PACKING_LITTLE_ENDIAN;

// C is the first component of the plane.
template <int C> struct PlaneScaler {
  static constexpr CudapipeComponent COMPONENT = recipe.out.components[C];
  static constexpr int SUB = C != 0, SIZE = recipe.out.word_size,
                       INTERLEAVED = COMPONENT.step / SIZE;
  static constexpr int PITCH = CUDAPIPE_PLANE_LINE_LENGTH, ITEM_BYTES = 8, ITEM = ITEM_BYTES / SIZE;

  const Pass &canvas;
  const Layer &layer;
  const CudapipeTaps across, down;
  int n_taps;
  int start, n_items; // of the input's rows that the tile needs, in bytes and in items

  __device__ __forceinline__ PlaneScaler (const Pass &output, const Layer &shown)
      : canvas (output), layer (shown), across (shown.pass.x[SUB]), down (shown.pass.y[SUB]),
        n_taps (geometry (shown.pass).taps_x[SUB])
  {
    Area tile = area_of_tile (canvas);
    int one = __ldg (across.first + tile.left), other = __ldg (across.first + tile.right - 1);

    start = min (one, other) * COMPONENT.step & -ITEM_BYTES;
    n_items = ((max (one, other) + n_taps) * COMPONENT.step - 1 - start) / ITEM_BYTES + 1;
  }

  // The part that a pixel has in its chroma sample, along one axis.
  __device__ __forceinline__ float share (int mode, int place) const
  {
    return layer.keeps_chroma ? place == 0 : chroma_share (mode, 1, place, false);
  }

  // Filters one item for the pair of pixel rows from y, which have their taps on the same lines.
  __device__ __forceinline__ void filter_down (int y, int item, float *to) const
  {
    const char *from = layer.pass.in[COMPONENT.plane] + (unsigned) (start + item * ITEM_BYTES);
    unsigned pitch = layer.pass.in_pitch[COMPONENT.plane];
    int first = __ldg (down.first + y), n_lines = geometry (layer.pass).taps_y[SUB];
    float lower_share = share (CUDAPIPE_CHROMA_CENTRED, 1), sums[2 >> SUB][ITEM] = {};

#pragma unroll 1
    for (int line = 0; line < n_lines; line += 4) {
      float4 upper = load_weights (down, line / 4, y), lower = load_weights (down, line / 4, y + 1);
      uint2 words[4];

#pragma unroll
      for (int i = 0; i < 4; i++)
        words[i] =
            __ldg ((const uint2 *) go_down (from, first + min (line + i, n_lines - 1), pitch));
#pragma unroll
      for (int i = 0; i < 4; i++) {
        float weights[] = { channel (upper, i), channel (lower, i) };

        if (i > 0 && line + i >= n_lines)
          break;
        if constexpr (SUB)
          weights[0] = fmaf (weights[1] - weights[0], lower_share, weights[0]);
#pragma unroll
        for (int x = 0; x < ITEM; x++) {
          float code = extract<Output> (
              FIX (C), x * SIZE < 4 ? words[i].x : words[i].y, x * SIZE % 4, COMPONENT.shift, TINY);

#pragma unroll
          for (int row = 0; row < 2 >> SUB; row++)
            sums[row][x] = fmaf (weights[row], code, sums[row][x]);
        }
      }
    }
#pragma unroll
    for (int row = 0; row < 2 >> SUB; row++) {
#pragma unroll
      for (int x = 0; x < ITEM; x += 4)
        *(float4 *) (to + row * PITCH + x) =
            make_float4 (sums[row][x], sums[row][x + 1], sums[row][x + 2], sums[row][x + 3]);
    }
  }

  __device__ __forceinline__ void fill (float *lines) const
  {
    int top = blockIdx.y * TILE_HEIGHT, n_pairs = min (TILE_HEIGHT, canvas.out_height - top) / 2;

#pragma unroll 1
    for (int number = threadIdx.x; number < n_pairs * n_items; number += CUDAPIPE_TILE_THREADS) {
      int pair = divide_small (number, n_items), item = number - pair * n_items;

      filter_down (top + 2 * pair, item, lines + pair * (2 >> SUB) * PITCH + item * ITEM);
    }
  }

  // Adds `gain` times the pixels of column x, in some rows from `lines`.
  template <int N_ROWS>
  __device__ __forceinline__ void filter_across (
      const float *lines, int x, float gain, float (&sums)[N_ROWS]) const
  {
    const float *from = lines + (__ldg (across.first + x) * INTERLEAVED - start / SIZE);

#pragma unroll 1
    for (int tap = 0; tap < n_taps; tap += 4, from += 4 * INTERLEAVED) {
      float4 weights = load_weights (across, tap / 4, x);

#pragma unroll
      for (int i = 0; i < 4; i++) {
        if (i > 0 && tap + i >= n_taps)
          break;
#pragma unroll
        for (int row = 0; row < N_ROWS; row++)
          sums[row] =
              fmaf (gain * channel (weights, i), from[row * PITCH + i * INTERLEAVED], sums[row]);
      }
    }
  }

  // A thread takes one column of samples, so that its neighbours read other banks.
  __device__ __forceinline__ void store (const float *lines) const
  {
    constexpr int WIDTH = (TILE_WIDTH >> SUB) * INTERLEAVED, HEIGHT = TILE_HEIGHT >> SUB;
    constexpr int N_ROWS = WIDTH * HEIGHT / CUDAPIPE_TILE_THREADS;
    unsigned column = blockIdx.x * WIDTH + threadIdx.x % WIDTH, row = threadIdx.x / WIDTH * N_ROWS;
    int x = column / INTERLEAVED << SUB, y = blockIdx.y * HEIGHT + row;
    int n_rows = (canvas.out_height >> SUB) - y;
    float sums[N_ROWS] = {};

    if (x >= canvas.out_width || n_rows <= 0)
      return;
#pragma unroll
    for (int place = SUB ? -recipe.margin_x : 0; place <= SUB; place++)
      filter_across (lines + row * PITCH + column % INTERLEAVED, max (x + place, 0),
          SUB ? share (geometry (canvas).write_x, place) : 1, sums);

    unsigned pitch = canvas.out_pitch[COMPONENT.plane];
    char *to = canvas.out[COMPONENT.plane] + (unsigned long long) y * pitch + column * SIZE;
#pragma unroll
    for (int j = 0; j < N_ROWS; j++, to += pitch) {
      unsigned code = min (__float2uint_rn (sums[j]), (1u << COMPONENT.depth) - 1);

      if (j < n_rows && SIZE == 1)
        *(unsigned char *) to = code;
      else if (j < n_rows)
        *(unsigned short *) to = code << COMPONENT.shift;
    }
  }
};

// All the threads of a tile call this together.
template <int PLANE = 0>
CUDAPIPE_INLINE void
scale_planes (const Pass &canvas, const Layer &layer)
{
  extern __shared__ float4 shared_lines[];
  PlaneScaler<first_component (recipe.out, PLANE)> scaler (canvas, layer);

  scaler.fill ((float *) shared_lines);
  __syncthreads ();
  scaler.store ((const float *) shared_lines);
  if constexpr (first_component (recipe.out, PLANE + 1) >= 0) {
    __syncthreads ();
    scale_planes<PLANE + 1> (canvas, layer);
  }
}
} // namespace cudapipe
