/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Ordinary runtime-API code, which knows nothing of GStreamer or of contexts. */

__global__ static void
add_to_rows (unsigned char *rows, size_t pitch, int row_bytes, int amount)
{
  int x = blockIdx.x * blockDim.x + threadIdx.x;

  if (x < row_bytes && x % 4 != 3)
    rows[blockIdx.y * pitch + x] += amount;
}

extern "C" cudaError_t
brighten (unsigned char *rgba, size_t pitch, int width, int height, int amount, cudaStream_t stream)
{
  add_to_rows<<<dim3 ((4 * width + 255) / 256, height), 256, 0, stream>>> (
      rgba, pitch, 4 * width, amount);
  return cudaGetLastError ();
}
