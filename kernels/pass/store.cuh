/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From a block's colours, in the output's colour space, to the bytes in memory. */
#pragma once

#include <cudapipe/pass/block.cuh>
#include <cudapipe/pass/pack.cuh>

namespace cudapipe
{

// Chroma is averaged over pixels that may lie beyond the frame, where the edge repeats.
CUDAPIPE_INLINE void
repeat_edges (const Pass &pass, Block &block)
{
  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    if (column < 0 && block.x == 0)
      color = block.at (0, row);
    else if (column > 0 && block.x + column >= pass.out_width)
      color = block.at (column - 1, row);
  });
  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    if (row < 0 && block.y == 0)
      color = block.at (column, 0);
    else if (row > 0 && block.y_of (row) >= pass.out_height)
      color = block.at (column, row - 1);
  });
}

// The share that a chroma sample takes of the pixel `place` after its group's first.
CUDAPIPE_INLINE float
chroma_share (int mode, int sub, int place, bool bottom_field)
{
  int reach = margin (mode, sub);

  if (mode == CHROMA_FIELD)
    return (place == 1) == bottom_field ? 0.75f : 0.25f;
  return (reach && (place == -reach || place == reach) ? 0.5f : 1.0f) / (1 << sub);
}

CUDAPIPE_INLINE float
average_chroma (Block &block, int c, int i, int j)
{
  FIXED int across = recipe.out.sub_x, down = recipe.out.sub_y;
  float sum = 0;

  repeat (FIX (-MARGIN_Y), FIX (MARGIN_Y ? MARGIN_Y + 1 : 1 << down), [&] (int row) ALWAYS_INLINE {
    repeat (FIX (-MARGIN_X), FIX (MARGIN_X ? MARGIN_X + 1 : 1 << across),
        [&] (int column) ALWAYS_INLINE {
          float share = chroma_share (recipe.write_y, down, row, block.y & 1) *
              chroma_share (recipe.write_x, across, column, false);
          sum =
              fmaf (share, channel (block.at ((i << across) + column, (j << down) + row), c), sum);
        });
  });
  return sum;
}

// The 8x8 Bayer matrix, from -1/2 to 1/2.
CUDAPIPE_INLINE float
dither (int x, int y)
{
  int mixed = x ^ y;
  int rank = (mixed & 1) << 5 | (y & 1) << 4 | (mixed & 2) << 2 | (y & 2) << 1 | (mixed & 4) >> 1 |
      (y & 4) >> 2;
  return (rank - 31.5f) * (1 / 64.0f);
}

// Calls visit (c, i, value) for each of a component's samples in one row.
template <typename C, typename Visit>
CUDAPIPE_INLINE void
for_each_sample (Block &block, C component, int row, int y, const Visit &visit)
{
  FIXED int c = component, across = sub_x (recipe.out, c), depth = recipe.out.components[c].depth;

  repeat (FIX (0), FIX (recipe.block_width >> across), [&] (auto i) ALWAYS_INLINE {
    float value;
    FIXED_IF (is_subsampled (recipe.out, c))
      value = average_chroma (block, c, i, row);
    else
      value = channel (block.at (i, row), c);
    FIXED_IF (recipe.dither && c < 3) {
      FIXED float code = depth == 8 ? 1 : 1.0f / ((1ull << depth) - 1);
      value += dither ((block.x >> across) + i, y) * code;
    }
    visit (FIX (c), i, value);
  });
}

// For each plane and row.
typedef unsigned PackedBlock[4][MAX_HEIGHT][4 * MAX_WIDTH];

// Calls visit (first component, row, y) for each row of each plane.
template <typename Visit>
CUDAPIPE_INLINE void
for_each_row (const Block &block, const Visit &visit)
{
  repeat (FIX (0), FIX (4), [&] (auto plane) ALWAYS_INLINE {
    FIXED int first = first_component (recipe.out, plane);
    FIXED_IF (first >= 0) {
      FIXED int down = sub_y (recipe.out, first);
      repeat (FIX (0), FIX (recipe.block_height >> down), [&] (int row) ALWAYS_INLINE {
        visit (FIX (first), row, down ? block.chroma_y + row : block.y_of (row));
      });
    }
  });
}

CUDAPIPE_INLINE constexpr int
block_bytes (const Recipe &of, int first)
{
  return run_bytes (of.out, first, of.block_width >> sub_x (of.out, first));
}

template <typename First>
CUDAPIPE_INLINE void
pack_row (const Pass &pass, Block &block, First first, int row, int y, PackedBlock &packed)
{
  FIXED int plane = recipe.out.components[first].plane;
  FIXED int n_words = (block_bytes (recipe, first) + 3) / 4;
  unsigned *words = packed[plane][row];
  float bytes[4 * MAX_WIDTH];

  auto put = [&] (auto c, auto i, float value) ALWAYS_INLINE {
    FIXED int offset = locate (recipe.out, c, i).offset;
    FIXED_IF (recipe.out.word_size == 1)
      bytes[offset] = value;
    else
      insert (c, i, value, words);
  };

  // An x byte is opaque.
  FIXED_IF (recipe.out.word_size == 1)
    repeat (FIX (0), FIX (4 * n_words),
        [&] (int i) ALWAYS_INLINE { bytes[i] = pass.encode.alpha_scale; });
  else
    repeat (FIX (0), FIX (n_words), [&] (int i) ALWAYS_INLINE { words[i] = 0; });
  repeat (FIX (0), FIX (4), [&] (auto c) ALWAYS_INLINE {
    FIXED_IF (recipe.out.components[c].depth && recipe.out.components[c].plane == plane)
      for_each_sample (block, c, row, y, put);
  });
  FIXED_IF (recipe.out.word_size == 1)
    repeat (FIX (0), FIX (n_words),
        [&] (int i) ALWAYS_INLINE { words[i] = pack_four (bytes + 4 * i); });
}

// A block that is WHOLE lies within the frame, and is stored with the widest accesses.
template <bool WHOLE>
CUDAPIPE_INLINE void
store_packed (const Pass &pass, const Block &block, const PackedBlock &packed)
{
  for_each_row (block, [&] (auto first, int row, unsigned y) ALWAYS_INLINE {
    FIXED int plane = recipe.out.components[first].plane, down = sub_y (recipe.out, first);
    FIXED int bytes = block_bytes (recipe, first);
    unsigned offset = (unsigned) block.x / recipe.block_width * bytes,
             pitch = pass.out_pitch[plane];

    if (!WHOLE && block.y_of (row << down) >= pass.out_height)
      return;
    // The last line of a bottom field may have no chroma row of its own.
    if (!WHOLE && recipe.fields && down && (int) y >= pass.out_chroma_rows)
      return;
    store_run (pass.out[plane] + (unsigned long long) y * pitch + offset, FIX (bytes),
        FIX (WHOLE ? access_size (bytes) : recipe.out.word_size),
        WHOLE ? bytes : pass.out_row_bytes[plane] - (int) offset, packed[plane][row]);
  });
}

CUDAPIPE_INLINE void
store_block (const Pass &pass, Block &block)
{
  // Elsewhere, a margin beyond the frame was read as its edge to begin with.
  FIXED bool margin_may_be_wrong = recipe.borders || recipe.source == SOURCE_DEMOSAIC ||
      recipe.source == SOURCE_PERIODIC ||
      (recipe.source == SOURCE_DIRECT && is_subsampled (recipe.in, 1));
  bool margin_is_wrong =
      margin_may_be_wrong && ((MARGIN_X && block.x == 0) || (MARGIN_Y && block.y == 0));
  bool is_inside = block.x + recipe.block_width <= pass.out_width &&
      block.y_of (recipe.block_height - 1) < pass.out_height;
  PackedBlock packed;

  FIXED_IF (is_subsampled (recipe.out, 1)) {
    if (!is_inside || margin_is_wrong)
      repeat_edges (pass, block);
  }
  for_each_row (block, [&] (auto first, int row, int y) ALWAYS_INLINE {
    pack_row (pass, block, first, row, y, packed);
  });
#ifndef CUDAPIPE_GENERIC
  if (is_inside && pass.out_aligned)
    return store_packed<true> (pass, block, packed);
#endif
  store_packed<false> (pass, block, packed);
}

} // namespace cudapipe
