/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The direct sampler as the common kernel has it, which is told the chroma's siting at run time.
 * Interpolation by quarters is exact, so it gives the same codes as any other sampler. */
#pragma once

#include <cudapipe/pass/block.cuh>

namespace cudapipe
{
// Reads COUNT samples from x, and into codes[-1] the one before them if that is wanted.
template <int COUNT, typename In, typename C>
CUDAPIPE_INLINE void
read_samples (C c, const char *row, int x, bool wants_margin, float *codes)
{
  // A block of four starts anywhere in a group of v210.
  if constexpr (In::format ().packing == CUDAPIPE_PACKING_V210 && COUNT % 3 != 0) {
#pragma unroll
    for (int i = 0; i < COUNT; i++)
      codes[i] = load_sample<In> (c, row, x + i);
  } else {
    load_whole_run<COUNT, In> (c, row, x, codes);
  }
  codes[-1] = wants_margin ? load_sample<In> (c, row, max (x - 1, 0)) : 0;
}

template <typename In, typename C>
CUDAPIPE_INLINE void
interpolate_chroma (const Pass &pass, Block &block, C c)
{
  constexpr int DOWN = In::format ().sub_y, COUNT = recipe.block_width / 2;
  int read_x = geometry (pass).read_x, x = block.x / 2, y = block.y >> DOWN;
  // The share of the further sample, for an even pixel and an odd one.
  float across[] = { read_x == CUDAPIPE_CHROMA_CENTRED ? 0.25f : 0,
    read_x == CUDAPIPE_CHROMA_COSITED       ? 0.5f
        : read_x == CUDAPIPE_CHROMA_CENTRED ? 0.25f
                                            : 0 };
  float down = geometry (pass).read_y == CUDAPIPE_CHROMA_CENTRED ? 0.25f : 0, lines[3][COUNT + 2];

#pragma unroll
  for (int j = -DOWN; j < 2; j++) {
    const char *row =
        input_row<In> (pass, c, DOWN ? clamp (y + j, 0, pass.in_height / 2 - 1) : block.y_of (j));

    read_samples<COUNT, In> (c, row, x, true, &lines[j + 1][1]);
    lines[j + 1][COUNT + 1] = load_sample<In> (c, row, min (x + COUNT, pass.in_width / 2 - 1));
  }
  block.for_each ([&] (float4 &color, int column, int row) ALWAYS_INLINE {
    auto sample = [&] (int i) ALWAYS_INLINE {
      return DOWN ? fmaf (lines[2 * row][i] - lines[1][i], down, lines[1][i]) : lines[1 + row][i];
    };
    int own = (column + 2) / 2;

    channel (color, c) = fmaf (
        sample (column & 1 ? own + 1 : own - 1) - sample (own), across[column & 1], sample (own));
  });
}

// The block must lie within the frame. Its rows may be two apart only if chroma has every row.
template <typename In>
CUDAPIPE_INLINE void
read_common_direct (const Pass &pass, Block &block)
{
  for_each_component<In> ([&] (auto c) ALWAYS_INLINE {
    constexpr int ACROSS = sub_x (In::format (), c), DOWN = sub_y (In::format (), c);
    constexpr int COUNT = recipe.block_width >> ACROSS;

    if constexpr (ACROSS != 0) {
      if (geometry (pass).write_x != CUDAPIPE_CHROMA_READY)
        return interpolate_chroma<In> (pass, block, c);
    }
#pragma unroll
    for (int row = 0; row < 2 >> DOWN; row++) {
      float codes[1 + COUNT];

      read_samples<COUNT, In> (c, input_row<In> (pass, c, block.y_of (row) >> DOWN),
          block.x >> ACROSS, !ACROSS && geometry (pass).write_x == CUDAPIPE_CHROMA_COSITED,
          codes + 1);
#pragma unroll
      for (int i = ACROSS - 1; i < COUNT; i++)
        channel (block.at (i * (1 + ACROSS), row), c) = codes[1 + i];
    }
  });
}
} // namespace cudapipe
