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

template <typename Out>
CUDAPIPE_INLINE float
average_chroma (const Pass &pass, Block &block, int c, int i, int j)
{
  FIXED int across = Out::format ().sub_x, down = Out::format ().sub_y;
  bool bottom_field = geometry (pass).fields ? block.y & 1 : pass.moment.field == 2;
  float sum = 0;

  repeat (FIX (-recipe.margin_y), FIX (1 << down), [&] (int row) ALWAYS_INLINE {
    repeat (FIX (-recipe.margin_x), FIX (1 << across), [&] (int column) ALWAYS_INLINE {
      float share = chroma_share (geometry (pass).write_y, down, row, bottom_field) *
          chroma_share (geometry (pass).write_x, across, column, false);

      if (share != 0)
        sum = fmaf (share, channel (block.at ((i << across) + column, (j << down) + row), c), sum);
    });
  });
  return sum;
}

// Leaves each chroma sample in the first pixel of its group, which no other sample depends on.
template <typename Out = Output>
CUDAPIPE_INLINE void
subsample_chroma (const Pass &pass, Block &block)
{
  FIXED_IF (is_subsampled (Out::format (), 1)) {
    FIXED int across = Out::format ().sub_x, down = Out::format ().sub_y;

    if (geometry (pass).write_x == CUDAPIPE_CHROMA_READY)
      return;
    if (!block.is_inside (pass) || (recipe.margin_x && block.x == 0) ||
        (recipe.margin_y && block.y == 0))
      repeat_edges (pass, block);
    repeat (FIX (0), FIX (recipe.block_height >> down), [&] (int j) ALWAYS_INLINE {
      repeat (FIX (0), FIX (recipe.block_width >> across), [&] (int i) ALWAYS_INLINE {
        float4 &first = block.at (i << across, j << down);

        first.y = average_chroma<Out> (pass, block, 1, i, j);
        first.z = average_chroma<Out> (pass, block, 2, i, j);
      });
    });
  }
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
template <typename Out, typename C, typename Visit>
CUDAPIPE_INLINE void
for_each_sample (const Pass &pass, Block &block, C component, int row, int y, const Visit &visit)
{
  FIXED int c = component, across = sub_x (Out::format (), c),
            depth = Out::format ().components[c].depth;

  repeat (FIX (0), FIX (recipe.block_width >> across), [&] (auto i) ALWAYS_INLINE {
    float value = channel (block.at (i << across, row << sub_y (Out::format (), c)), c);

    FIXED_IF (recipe.dither && c < 3) {
      FIXED float code = depth == 8 ? 1 : 1.0f / ((1ull << depth) - 1);
      value = fmaf (dither ((block.x >> across) + i, y), code, value);
    }
    FIXED_IF (recipe.legalize && c < 3)
      value = fminf (fmaxf (value, pass.lowest[c]), pass.highest[c]);
    visit (FIX (c), i, value);
  });
}

// For each plane and row.
typedef unsigned PackedBlock[4][MAX_HEIGHT][4 * MAX_WIDTH];

// Calls visit (first component, row, y) for each row of each plane.
template <typename Out, typename Visit>
CUDAPIPE_INLINE void
for_each_row (const Block &block, const Visit &visit)
{
  repeat (FIX (0), FIX (4), [&] (auto plane) ALWAYS_INLINE {
    FIXED int first = first_component (Out::format (), plane);

    FIXED_IF (first >= 0) {
      FIXED int down = sub_y (Out::format (), first), n_rows = recipe.block_height >> down;
      repeat (FIX (0), FIX (n_rows), [&] (int row) ALWAYS_INLINE {
        visit (FIX (first), row, down ? block.number_y * n_rows + row : block.y_of (row));
      });
    }
  });
}

CUDAPIPE_INLINE constexpr int
block_bytes (const Format &format, int first, int block_width)
{
  return run_bytes (format, first, block_width >> sub_x (format, first));
}

template <typename Out, typename First>
CUDAPIPE_INLINE void
pack_row (const Pass &pass, Block &block, First first, int row, int y, PackedBlock &packed)
{
  FIXED int plane = Out::format ().components[first].plane;
  FIXED int n_words = (block_bytes (Out::format (), first, recipe.block_width) + 3) / 4;
  unsigned *words = packed[plane][row];
  float bytes[4 * MAX_WIDTH];
  auto put = [&] (auto c, auto i, float value) ALWAYS_INLINE {
    FIXED int offset = locate (Out::format (), c, i).offset;

    FIXED_IF (Out::format ().word_size == 1)
      bytes[offset] = value;
    else
      insert<Out> (c, i, value, words);
  };

  // An x byte is opaque.
  FIXED_IF (Out::format ().word_size == 1)
    repeat (FIX (0), FIX (4 * n_words),
        [&] (int i) ALWAYS_INLINE { bytes[i] = pass.encode.alpha_scale; });
  else
    repeat (FIX (0), FIX (n_words), [&] (int i) ALWAYS_INLINE { words[i] = 0; });
  repeat (FIX (0), FIX (4), [&] (auto c) ALWAYS_INLINE {
    FIXED_IF (Out::format ().components[c].depth && Out::format ().components[c].plane == plane)
      for_each_sample<Out> (pass, block, c, row, y, put);
  });
  FIXED_IF (Out::format ().word_size == 1)
    repeat (FIX (0), FIX (n_words),
        [&] (int i) ALWAYS_INLINE { words[i] = pack_four (bytes + 4 * i); });
}

// A block that is WHOLE lies within the frame, and is stored with the widest accesses.
template <typename Out, bool WHOLE>
CUDAPIPE_INLINE void
store_packed (const Pass &pass, const Block &block, const PackedBlock &packed)
{
  for_each_row<Out> (block, [&] (auto first, int row, unsigned y) ALWAYS_INLINE {
    FIXED int plane = Out::format ().components[first].plane, down = sub_y (Out::format (), first);
    FIXED int bytes = block_bytes (Out::format (), first, recipe.block_width);
    unsigned offset = (unsigned) block.x / recipe.block_width * bytes,
             pitch = pass.out_pitch[plane];

    if (!WHOLE && block.y_of (row << down) >= pass.out_height)
      return;
    // The last line of a bottom field may have no chroma row of its own.
    if (!WHOLE && geometry (pass).fields && down && (int) y >= pass.out_chroma_rows)
      return;
    store_run (pass.out[plane] + (unsigned long long) y * pitch + offset, FIX (bytes),
        FIX (WHOLE ? access_size (bytes) : Out::format ().word_size),
        WHOLE ? bytes : pass.out_row_bytes[plane] - (int) offset, packed[plane][row]);
  });
}

template <typename Out>
CUDAPIPE_INLINE void
store_words (const Pass &pass, const Block &block, const PackedBlock &packed)
{
#ifndef CUDAPIPE_GENERIC
  if (block.is_inside (pass) && pass.out_aligned)
    return store_packed<Out, true> (pass, block, packed);
#endif
  store_packed<Out, false> (pass, block, packed);
}

template <typename Out>
CUDAPIPE_INLINE void
store_samples (const Pass &pass, Block &block)
{
  PackedBlock packed;

  for_each_row<Out> (block, [&] (auto first, int row, int y) ALWAYS_INLINE {
    pack_row<Out> (pass, block, first, row, y, packed);
  });
  store_words<Out> (pass, block, packed);
}

CUDAPIPE_INLINE void
store_block (const Pass &pass, Block &block)
{
  subsample_chroma (pass, block);
  store_samples<Output> (pass, block);
}
} // namespace cudapipe
