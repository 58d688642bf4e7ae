/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Changes nothing, but one of its threads takes 25 ms on a GPU.

__device__ float4
pixel (float4 color, Position at, Params p)
{
#ifdef __CUDA_ARCH__
  if (at.x == 0 && at.y == 0) {
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
      asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < 25000000);
  }
#endif
  return color;
}
