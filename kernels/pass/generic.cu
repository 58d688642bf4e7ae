/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any conversion, with its recipe as an argument. It is compiled when the project is built, for
 * machines that have no NVRTC. */
#define CUDAPIPE_GENERIC

#include <cudapipe/pass/store.cuh>
#include <cudapipe/samplers/demosaic.cuh>
#include <cudapipe/samplers/tiled.cuh>

namespace cudapipe
{
// Once for both samplers, which keeps the driver's compile of this short.
static __device__ __noinline__ void
finish_and_store (const Pass &pass, Block &block)
{
  decode_block (pass, block);
  finish_block (pass, block, [] (float4 color, int, int) { return color; });
  store_block (pass, block);
}

extern "C" __global__ void
__launch_bounds__ (CUDAPIPE_TILE_THREADS) cudapipe_generic (CUDAPIPE_ARGUMENT Pass pass)
{
  auto finish = [&] (Block &block) { finish_and_store (pass, block); };

  for (unsigned i = threadIdx.y * blockDim.x + threadIdx.x; i < sizeof recipe / sizeof (int);
       i += blockDim.x * blockDim.y)
    ((int *) &recipe)[i] = ((const int *) &pass.recipe)[i];
  __syncthreads ();

  if (recipe.in.model == CUDAPIPE_MODEL_BAYER)
    sample_demosaic (pass, finish);
  else
    sample_tiled (pass, finish);
}
} // namespace cudapipe
