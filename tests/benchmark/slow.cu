/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Changes nothing, but one of its threads takes a long time on a GPU.
//!param int milliseconds = 25 [0, 100] How long.

__device__ float4
pixel (float4 color, Position at, Params p)
{
#ifdef __CUDA_ARCH__
  if (at.x == 0 && at.y == 0) {
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
      asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < p.milliseconds * 1000000ull);
  }
#endif
  return color;
}
