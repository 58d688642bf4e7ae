/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Applies a .cube look-up table, 1D or 3D, with tetrahedral interpolation.
//!lut file The table. With none, the picture is left alone.
//!param float strength = 1 [0, 1] Mixes the result with the original.

// Where a value falls along one axis of a table.
struct Cell {
  int index;
  float fraction;
};

__device__ __forceinline__ Cell
locate (float value, float low, float high, int size)
{
  float place = __saturatef (__fdividef (value - low, high - low)) * (size - 1);
  int index = min ((int) place, size - 2);
  return { index, place - index };
}

__device__ __forceinline__ float
mix (float a, float b, float t)
{
  return a + (b - a) * t;
}

__device__ __forceinline__ float
read_curve (const Lut &lut, int channel, float value, float low, float high)
{
  Cell cell = locate (value, low, high, lut.size_1d);
  const float *entry = (const float *) (lut.entries + cell.index) + channel;
  return mix (__ldg (entry), __ldg (entry + 4), cell.fraction);
}

// The tetrahedron's corners lie on the path that steps along the axes in order of their fractions.
__device__ __forceinline__ float3
read_cube (const Lut &lut, float3 color)
{
  int n = lut.size_3d;
  Cell r = locate (color.x, lut.min_3d.x, lut.max_3d.x, n);
  Cell g = locate (color.y, lut.min_3d.y, lut.max_3d.y, n);
  Cell b = locate (color.z, lut.min_3d.z, lut.max_3d.z, n);

  float most = fmaxf (r.fraction, fmaxf (g.fraction, b.fraction));
  float least = fminf (r.fraction, fminf (g.fraction, b.fraction));
  float middle = r.fraction + g.fraction + b.fraction - most - least;
  int first_step = r.fraction == most ? 1 : g.fraction == most ? n : n * n;
  int last_step = b.fraction == least ? n * n : g.fraction == least ? n : 1;
  int diagonal = 1 + n + n * n;

  const float4 *origin = lut.entries + lut.size_1d + (b.index * n + g.index) * n + r.index;
  float4 c0 = __ldg (origin), c1 = __ldg (origin + first_step);
  float4 c2 = __ldg (origin + diagonal - last_step), c3 = __ldg (origin + diagonal);
  float w0 = 1 - most, w1 = most - middle, w2 = middle - least;
  return make_float3 (c0.x * w0 + c1.x * w1 + c2.x * w2 + c3.x * least,
      c0.y * w0 + c1.y * w1 + c2.y * w2 + c3.y * least,
      c0.z * w0 + c1.z * w1 + c2.z * w2 + c3.z * least);
}

__device__ float4
pixel (float4 color, Position at, Params p)
{
  const Lut &lut = p.file;
  float3 out = make_float3 (color.x, color.y, color.z);

  if (lut.size_1d)
    out = make_float3 (read_curve (lut, 0, out.x, lut.min_1d.x, lut.max_1d.x),
        read_curve (lut, 1, out.y, lut.min_1d.y, lut.max_1d.y),
        read_curve (lut, 2, out.z, lut.min_1d.z, lut.max_1d.z));
  if (lut.size_3d)
    out = read_cube (lut, out);
  return make_float4 (mix (color.x, out.x, p.strength), mix (color.y, out.y, p.strength),
      mix (color.z, out.z, p.strength), color.w);
}
