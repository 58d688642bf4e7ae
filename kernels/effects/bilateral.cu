/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Smooths surfaces and keeps edges.
//!param float sigma_space = 2 [0.1, 8] The standard deviation in pixels. The filter reaches twice as far.
//!param float sigma_color = 0.1 [0.001, 2] The standard deviation of the distance between colours.
//!fields

__device__ float4
filter (Image in, Position at, Params p)
{
  int radius = (int) ceilf (2 * p.sigma_space), lines_apart = at.field ? 2 : 1;
  float space_falloff = -0.5f / (p.sigma_space * p.sigma_space);
  float color_falloff = -0.5f / (p.sigma_color * p.sigma_color);
  float4 centre = in.at (at.x, at.y);
  float red = 0, green = 0, blue = 0, total = 0;

  for (int row = -radius / lines_apart; row <= radius / lines_apart; row++) {
    for (int dx = -radius; dx <= radius; dx++) {
      float4 near = in.at (at.x + dx, at.y + row);
      int dy = row * lines_apart;
      float r = near.x - centre.x, g = near.y - centre.y, b = near.z - centre.z;
      float weight =
          __expf ((dx * dx + dy * dy) * space_falloff + (r * r + g * g + b * b) * color_falloff);
      red += weight * r;
      green += weight * g;
      blue += weight * b;
      total += weight;
    }
  }
  float scale = 1 / total;
  return make_float4 (
      centre.x + red * scale, centre.y + green * scale, centre.z + blue * scale, centre.w);
}
