/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any conversion, with its recipe as an argument. It is compiled when the project is built, for
 * machines that have no NVRTC. */
#define CUDAPIPE_GENERIC
#include <cudapipe/samplers/demosaic.cuh>
#include <cudapipe/samplers/gather.cuh>
#include <cudapipe/pass/store.cuh>

namespace cudapipe
{

extern "C" __global__ void
cudapipe_generic (CUDAPIPE_ARGUMENT Pass pass, CUDAPIPE_ARGUMENT Recipe given)
{
  for (unsigned i = threadIdx.y * blockDim.x + threadIdx.x; i < sizeof recipe / sizeof (int);
       i += blockDim.x * blockDim.y)
    ((int *) &recipe)[i] = ((const int *) &given)[i];
  __syncthreads ();

  Block block;
  if (block.is_outside (pass))
    return;
  block.clear ();
  if (recipe.source == SOURCE_DEMOSAIC)
    read_demosaic (pass, block);
  else
    read_gather (pass, block);
  decode_block (pass, block);
  finish_block (pass, block, [] (float4 color, int, int) { return color; });
  store_block (pass, block);
}

} // namespace cudapipe
