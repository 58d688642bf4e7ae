/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Blends the layers that touch a tile into each thread's block. */
#pragma once

#include <cudapipe/layers/stack.cuh>
#include <cudapipe/pass/store.cuh>

namespace cudapipe
{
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

// The block comes with the layer's colours.
CUDAPIPE_INLINE void
draw_over (const Layer &layer, Mixed &mixed, ParkedBlock &below)
{
  Block &block = mixed.block;
  int left = layer.left, top = layer.top;
  unsigned width = layer.right - left, height = layer.bottom - top, shown = 0;
  bool hides = layer.hides, adds = layer.blend == CUDAPIPE_OPERATOR_ADD;

  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    float4 under = below.at (column, row);
    bool is_shown = (unsigned) (block.x + column - left) < width &&
        (unsigned) (block.y_of (row) - top) < height && (color.w != 0 || hides);

    color = !is_shown ? under : hides ? color : blend (under, color, adds);
    shown |= is_shown ? Mixed::bit (column, row) : 0;
  });
  mixed.kept = layer.keeps_chroma ? mixed.kept | (hides ? shown : 0) : mixed.kept & ~shown;
}

// All the threads of a tile call this together.
CUDAPIPE_INLINE Mixed
draw_layers (const Canvas &canvas, const Stack &stack)
{
  const Pass &pass = canvas.pass;
  ParkedBlock drawn;
  unsigned kept = 0;

  if (stack.base < 0) {
    Block block = block_of_tile (pass);

    block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
      color = background_at (canvas, block.x + column, block.y_of (row));
    });
    if (stack.top < 0)
      return { block, 0 };
    drawn.save (block);
  }
#pragma unroll 1
  for (int number = stack.bottom (canvas);; number = next_touching (canvas, number + 1)) {
    const Layer &layer = canvas.layers[number];
    Mixed mixed = { read_layer (pass, layer), kept };
    Block &block = mixed.block;
    float alpha = layer.alpha;

    block.for_each ([&] (float4 &color, int, int) ALWAYS_INLINE { color.w *= alpha; });
    if (number == stack.base) {
      mixed.kept = layer.keeps_chroma ? ~0u : 0;
    } else {
      draw_over (layer, mixed, drawn);
    }
    if (number == stack.top)
      return mixed;
    drawn.save (block);
    kept = mixed.kept;
  }
}

// Where a tile shows only a layer whose bytes are the output's already.
CUDAPIPE_INLINE void
copy_layer (const Pass &canvas, const Layer &layer)
{
  const Pass &pass = layer.pass;
  Block block = block_of_tile (canvas);
  PackedBlock packed;

  if (block.is_outside (canvas))
    return;
  for_each_row<Output> (block, [&] (auto first, int row, int y) ALWAYS_INLINE {
    constexpr int PLANE = recipe.out.components[first].plane;
    constexpr int BYTES = block_bytes (recipe.out, first, recipe.block_width);
    Run<BYTES> run (input_row<Output> (pass, first, y - (pass.top >> sub_y (recipe.out, first))) +
        (unsigned) (block.x - pass.left) / recipe.block_width * BYTES);

#pragma unroll
    for (int i = 0; i < (BYTES + 3) / 4; i++)
      packed[PLANE][row][i] = run.words[i];
  });
  store_words<Output> (canvas, block, packed);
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
