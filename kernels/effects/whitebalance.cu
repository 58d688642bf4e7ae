/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Multiplies red, green and blue. First in a chain, it works on a Bayer mosaic before the demosaic.
//!param float red = 1 [0, 16] The gain of the red values, as they are stored.
//!param float green = 1 [0, 16] The gain of the green values.
//!param float blue = 1 [0, 16] The gain of the blue values.
//!param float black = 0 [0, 1] The level that stays where it is, such as a sensor's black level.
//!formats rggb grbg gbrg bggr rggb10le grbg10le gbrg10le bggr10le rggb12le grbg12le gbrg12le bggr12le rggb14le grbg14le gbrg14le bggr14le rggb16le grbg16le gbrg16le bggr16le float4
//!inplace

constexpr int FLOAT4 = 20;

template <typename Sample>
__device__ __forceinline__ void
multiply (Sample &sample, float gain, float black, float white)
{
  sample = fminf (fmaxf (black + (sample - black) * gain, 0), white) + 0.5f;
}

extern "C" __global__ void
frame (Frame in, Frame out, Params p)
{
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;

  if (x >= out.width || y >= out.height)
    return;
  if (out.format == FLOAT4) {
    float4 c = out.row<float4> (0, y)[x];
    out.row<float4> (0, y)[x] = make_float4 (p.black + (c.x - p.black) * p.red,
        p.black + (c.y - p.black) * p.green, p.black + (c.z - p.black) * p.blue, c.w);
    return;
  }

  // In the order of the formats, a pattern's two bits are the column and the row of its red sample.
  int site = (x % 2 + y % 2 * 2) ^ out.format % 4, depth = 8 + out.format / 4 * 2;
  float gain = site == 0 ? p.red : site == 3 ? p.blue : p.green, white = (1 << depth) - 1;
  if (depth == 8)
    multiply (out.row (0, y)[x], gain, p.black * white, white);
  else
    multiply (out.row<unsigned short> (0, y)[x], gain, p.black * white, white);
}
