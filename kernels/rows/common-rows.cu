/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The common conversions for many frames at once, each with its own format and geometry. It is
 * compiled when the project is built. */
#define CUDAPIPE_COMMON_ROWS

#include <cudapipe/pass/common.cu>
#include <cudapipe/rows/abi.h>

namespace cudapipe
{
// A row is upright, progressive and R'G'B'. Testing for that lets the compiler drop all else.
CUDAPIPE_INLINE bool
is_row (const Pass &pass)
{
  const CudapipeGeometry &given = geometry (pass);

  return !given.transposed && !given.fields && pass.row_step == 1 &&
      given.write_x == CUDAPIPE_CHROMA_KEPT && given.write_y == CUDAPIPE_CHROMA_KEPT &&
      !pass.recipe.out.sub_x && !pass.recipe.out.sub_y;
}

CUDAPIPE_INLINE constexpr bool
can_be_tensor (const Format &format)
{
  return format.model == CUDAPIPE_MODEL_RGB && !format.components[3].depth;
}

extern "C" __global__ void
__launch_bounds__ (CUDAPIPE_TILE_THREADS, 3) cudapipe_rows (const CudapipeRowArg *__restrict__ rows)
{
  const CudapipeRowArg &row = rows[blockIdx.z];
  const Pass &pass = row.pass;
  auto fill = [&] (const Tile &tile) ALWAYS_INLINE {
    with_format<0, CUDAPIPE_N_COMMON_INPUTS> (
        pass.common_in, [&] (auto in) ALWAYS_INLINE { fill_tile<decltype (in)> (pass, tile); });
  };

  if (blockIdx.x >= row.grid[0] || blockIdx.y >= row.grid[1] || !is_row (pass))
    return;
  sample_tiled (pass, fill, [&] (Block &block) ALWAYS_INLINE {
    convert_block (pass, block);
    with_format<CUDAPIPE_FIRST_COMMON_OUTPUT, CUDAPIPE_N_COMMON_FORMATS> (
        pass.common_out, [&] (auto out) ALWAYS_INLINE {
          if constexpr (can_be_tensor (decltype (out)::format ()))
            store_samples<decltype (out)> (pass, block);
        });
  });
}
} // namespace cudapipe
