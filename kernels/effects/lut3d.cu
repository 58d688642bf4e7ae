/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Applies a .cube look-up table, 1D or 3D, with tetrahedral interpolation.
//!lut file The table. With none, the picture is left alone.
//!param float strength = 1 [0, 1] Mixes the result with the original.

// Where a value falls along one axis of a table, counted in entries. For a value that is right on
// an entry, as all those beyond the table are, `step` is 0, and no further entry is fetched.
struct Cell {
  unsigned start, step;
  float fraction;
};

__device__ __forceinline__ Cell
locate (float share, int size, unsigned stride)
{
  float place = __saturatef (share) * (size - 1);
  unsigned index = place;
  float fraction = place - index;
  return { index * stride, fraction > 0 ? stride : 0, fraction };
}

// How far each channel is from `low` to `high`. A thread's pixels share the reciprocals.
__device__ __forceinline__ float3
find_shares (float3 color, float3 low, float3 high)
{
  return make_float3 ((color.x - low.x) * __fdividef (1, high.x - low.x),
      (color.y - low.y) * __fdividef (1, high.y - low.y),
      (color.z - low.z) * __fdividef (1, high.z - low.z));
}

__device__ __forceinline__ float
mix (float a, float b, float t)
{
  return a + (b - a) * t;
}

__device__ __forceinline__ float
read_curve (const Lut &lut, int channel, float share)
{
  Cell cell = locate (share, lut.size_1d, 4);
  const float *entries = (const float *) lut.entries + channel;
  return mix (
      __ldg (entries + cell.start), __ldg (entries + (cell.start + cell.step)), cell.fraction);
}

// The tetrahedron's corners lie on the path that steps along the axes in order of their fractions.
__device__ __forceinline__ float3
read_cube (const Lut &lut, float3 shares)
{
  int n = lut.size_3d;
  Cell r = locate (shares.x, n, 1), g = locate (shares.y, n, n), b = locate (shares.z, n, n * n);

  float most = fmaxf (r.fraction, fmaxf (g.fraction, b.fraction));
  float least = fminf (r.fraction, fminf (g.fraction, b.fraction));
  float middle = r.fraction + g.fraction + b.fraction - most - least;
  unsigned first_step = r.fraction == most ? r.step : g.fraction == most ? g.step : b.step;
  unsigned last_step = b.fraction == least ? b.step : g.fraction == least ? g.step : r.step;
  unsigned start = lut.size_1d + r.start + g.start + b.start,
           end = start + r.step + g.step + b.step;

  float4 c0 = __ldg (lut.entries + start), c1 = __ldg (lut.entries + (start + first_step));
  float4 c2 = __ldg (lut.entries + (end - last_step)), c3 = __ldg (lut.entries + end);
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

  if (lut.size_1d) {
    float3 shares = find_shares (out, lut.min_1d, lut.max_1d);
    out = make_float3 (read_curve (lut, 0, shares.x), read_curve (lut, 1, shares.y),
        read_curve (lut, 2, shares.z));
  }
  float3 shares = find_shares (out, lut.min_3d, lut.max_3d);
  if (lut.size_3d)
    out = read_cube (lut, shares);
  return make_float4 (mix (color.x, out.x, p.strength), mix (color.y, out.y, p.strength),
      mix (color.z, out.z, p.strength), color.w);
}
