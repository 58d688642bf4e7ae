/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Each row shows some of what a frame kernel is given. It is also stored precompiled.
//!param int first = 12345
//!param bool enabled = true
//!param color tint = 0x80ff4020
//!param float gain = 0.5 [0, 1]
//!param enum mode = best [fast, best]
//!param matrix turn = <1,2,3, 4,5,6, 7,8,9>
//!image picture = picture.png
//!param int after_image = 23456
//!lut table = table.cube
//!param int after_table = 34567
//!regions
//!param int after_regions = 45678
//!result unsigned boxes
//!param int last = 56789
//!formats I420 NV12
//!block 4 2
//!span 2 2
//!shared 32

/* A build that laid the arguments out otherwise would hand this kernel wild pointers. It then
 * touches no memory, so the test fails by its pixels and the GPU does not fault. */
__device__ bool
is_as_expected (const Frame &frame)
{
  return frame.width == 16 && frame.height == 6 && frame.format == 1 && frame.planes[0] &&
      frame.planes[1] && frame.pitches[0] >= 16 && frame.pitches[1] >= 16;
}

__device__ bool
is_as_expected (const Params &p)
{
  return p.first == 12345 && p.after_image == 23456 && p.after_table == 34567 &&
      p.after_regions == 45678 && p.last == 56789 && p.picture.width == 2 &&
      p.picture.height == 2 && p.picture.native == 0 && p.table.size_1d == 2 &&
      p.table.size_3d == 2 && p.regions.count == 2;
}

__device__ int
describe (const Frame &in, const Params &p, int x, int y)
{
  const int facts[] = { (int) (in.time * 8), (int) in.index, in.primaries, in.transfer, p.enabled,
    p.mode, (int) (p.gain * 8), (int) (p.tint.x * 8), (int) (p.tint.y * 32), (int) (p.tint.w * 8),
    (int) p.table.max_1d.x, (int) p.table.max_3d.z, (int) blockDim.x, (int) blockDim.y,
    (int) gridDim.x, (int) gridDim.y };
  const Box box = p.regions.boxes[x / 4 % 2];
  const int sides[] = { box.x, box.y, box.width, box.height };

  switch (y) {
    case 0:
      return 10 * facts[x];
    case 1:
      return x < 9 ? (int) (20 * p.turn.m[x / 3][x % 3]) : 10 * sides[x % 4];
    case 2:
      return x < 8 ? 10 * sides[x % 4] : (int) (200 * p.picture.sample (x / 8.0f - 1, 0.5f).x);
    case 3:
      return (int) (200 * p.table.entries[x % 10].y);
    default:
      return 255 - in.row (0, y)[x];
  }
}

extern "C" __global__ void
frame (Frame in, Frame out, Params p)
{
  extern __shared__ int chroma[];
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  int thread = threadIdx.y * 4 + threadIdx.x;
  bool inside = x < 8 && y < 3;

  if (!is_as_expected (in) || !is_as_expected (out) || !is_as_expected (p) || blockDim.x != 4 ||
      blockDim.y != 2)
    return;
  chroma[thread] = inside ? in.row<unsigned short> (1, y)[x] : 0;
  __syncthreads ();
  if (!inside)
    return;

  out.row<unsigned short> (1, y)[x] = chroma[thread ^ 1];
  for (int i = 0; i < 4; i++)
    out.row (0, 2 * y + i / 2)[2 * x + i % 2] = describe (in, p, 2 * x + i % 2, 2 * y + i / 2);
  atomicAdd (p.boxes, (unsigned) p.regions.count);
}
