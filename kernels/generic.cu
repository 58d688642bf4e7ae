/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any conversion, with its recipe as an argument. It is compiled when the project is built, for
 * machines that have no NVRTC. */
#define CUDAPIPE_GENERIC
#include <cudapipe/resample.cuh>

namespace cudapipe
{

template <int WIDTH>
CUDAPIPE_INLINE void
convert (const Recipe &recipe, const Pass &pass)
{
  Block<WIDTH, 2> block (recipe);

  if (block.is_outside (pass))
    return;
  if (recipe.source == SOURCE_DEMOSAIC)
    read_demosaic (recipe, pass, block);
  else
    read_gather (recipe, pass, block);
  finish_block (recipe, pass, block, [] (float4 color, int, int) { return color; });
  store_block (recipe, pass, block);
}

// A block holds whole groups of the output's pixels, and those of v210 are six wide.
extern "C" __global__ void
cudapipe_generic (CUDAPIPE_ARGUMENT Pass pass, CUDAPIPE_ARGUMENT Recipe recipe)
{
  if (recipe.block_width == 6)
    convert<6> (recipe, pass);
  else
    convert<4> (recipe, pass);
}

} // namespace cudapipe
