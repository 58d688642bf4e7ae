/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Blends the layers that touch a tile into each thread's block, which stays in registers. */
#pragma once

#include <cudapipe/layers/read.cuh>
#include <cudapipe/pass/store.cuh>

namespace cudapipe
{
using Canvas = CudapipeLayersArg;

constexpr int WARP = 32;

struct Mixed {
  Block block;
  // A bit for each pixel that shows only layers whose chroma samples are the output's. Filtering
  // those again would blur them.
  unsigned kept;

  // The margin has none.
  CUDAPIPE_INLINE constexpr unsigned bit (int column, int row)
  {
    return column < 0 || row < 0 ? 0 : 1u << (row * recipe.block_width + column);
  }
};

CUDAPIPE_INLINE void
draw_background (const Canvas &canvas, Block &block)
{
  auto color_of = [&] (int i) ALWAYS_INLINE {
    const float *color = canvas.background[i];
    return make_float4 (color[0], color[1], color[2], color[3]);
  };

  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    bool is_odd = ((block.x + column) ^ block.y_of (row)) & CUDAPIPE_CHECKER_SIZE;
    color = is_odd ? color_of (1) : color_of (0);
  });
}

// Porter and Duff's "over", for colours that are not premultiplied. `add` only differs in alpha.
CUDAPIPE_INLINE float4
blend (float4 below, float4 above, bool adds)
{
  float alpha = fmaf (below.w, 1 - above.w, above.w);
  float share = __fdividef (above.w, fmaxf (alpha, LEAST_WEIGHT));

  return make_float4 (fmaf (above.x - below.x, share, below.x),
      fmaf (above.y - below.y, share, below.y), fmaf (above.z - below.z, share, below.z),
      adds ? fminf (below.w + above.w, 1.0f) : alpha);
}

CUDAPIPE_INLINE void
draw_block (const Layer &layer, Block &above, bool is_alone, Mixed &mixed)
{
  decode_layer (layer.pass, above);
  if (is_alone) {
    mixed.block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
      color = above.at (column, row);
      color.w *= layer.alpha;
    });
    mixed.kept = layer.keeps_chroma ? ~0u : 0;
    return;
  }

  int left = layer.left, top = layer.top;
  unsigned width = layer.right - left, height = layer.bottom - top, shown = 0, replaced = 0;
  bool hides = layer.hides, adds = layer.blend == CUDAPIPE_OPERATOR_ADD;
  float alpha = layer.alpha;

  mixed.block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    float4 own = above.at (column, row);

    own.w *= alpha;
    if ((unsigned) (above.x + column - left) >= width ||
        (unsigned) (above.y_of (row) - top) >= height || (own.w == 0 && !hides))
      return;
    color = hides ? own : blend (color, own, adds);
    shown |= Mixed::bit (column, row);
    replaced |= hides ? Mixed::bit (column, row) : 0;
  });
  mixed.kept = layer.keeps_chroma ? mixed.kept | replaced : mixed.kept & ~shown;
}

// A bit for each of the layers from `first` that passes the test. Each lane tests one.
template <typename Test>
CUDAPIPE_INLINE unsigned
find_layers (const Canvas &canvas, int first, const Test &test)
{
  int number = first + threadIdx.x % WARP;

  return __ballot_sync (~0u, number < canvas.n_layers && test (canvas.layers[number]));
}

// All the threads of a tile call this together.
CUDAPIPE_INLINE void
draw_layers (const Canvas &canvas, Mixed &mixed)
{
  const Pass &pass = canvas.pass;
  int base = -1; // the last layer that hides all of the tile

#pragma unroll 1
  for (int first = 0; first < canvas.n_layers; first += WARP) {
    unsigned found = find_layers (canvas, first, [&] (const Layer &layer) ALWAYS_INLINE {
      return layer.hides &&
          covers_tile (pass, layer, recipe.margin_x, recipe.margin_y * pass.row_step);
    });

    if (found)
      base = first + WARP - 1 - __clz (found);
  }
  if (base < 0)
    draw_background (canvas, mixed.block);

#pragma unroll 1
  for (int first = max (base, 0); first < canvas.n_layers; first += WARP) {
    unsigned found = find_layers (canvas, first,
        [&] (const Layer &layer) ALWAYS_INLINE { return touches_tile (pass, layer); });

#pragma unroll 1
    for (; found; found &= found - 1) {
      int number = first + __ffs (found) - 1;
      const Layer &layer = canvas.layers[number];

      sample_layer (pass, layer,
          [&] (Block &above) ALWAYS_INLINE { draw_block (layer, above, number == base, mixed); });
    }
  }
}

// As store_block, but a group of kept pixels has its chroma sample in the first of them already.
CUDAPIPE_INLINE void
store_mixed (const Pass &pass, Mixed &mixed)
{
  constexpr int ACROSS = 1 << recipe.out.sub_x, DOWN = 1 << recipe.out.sub_y;
  constexpr unsigned ROW = (1u << ACROSS) - 1, GROUP = ROW | ROW << (DOWN - 1) * recipe.block_width;
  Block &block = mixed.block;
  Block unfiltered = block;

  // A group may reach beyond the frame.
  if (!block.is_inside (pass)) {
    block.for_each ([&] (float4 &, int column, int row) ALWAYS_INLINE {
      if (block.x + column >= pass.out_width || block.y_of (row) >= pass.out_height)
        mixed.kept |= Mixed::bit (column, row);
    });
  }
  subsample_chroma (pass, block);
  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    unsigned group = GROUP * Mixed::bit (column, row);

    if (ACROSS > 1 && group && column % ACROSS == 0 && row % DOWN == 0 && !(group & ~mixed.kept))
      color = unfiltered.at (column, row);
  });
  store_samples<Output> (pass, block);
}
} // namespace cudapipe
