/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Goes from cudamix's picture to that of the pad whose input is "to".
//!input to
//!param float progress = 0 [0, 1] 0 shows the picture, and 1 the input.
//!param enum type = fade [fade, wipe, slide] A wipe uncovers the input, and a slide moves it in.
//!param enum from = left [left, right, top, bottom] The edge where a wipe or a slide begins.
//!param float softness = 0 [0, 1] The width of a wipe's edge, as a share of the picture.

#include <cudapipe/layers/stretch.cuh>

// Each colour counts for as much as its alpha.
static __device__ float4
dissolve (float4 one, float4 other, float amount)
{
  float alpha = one.w + (other.w - one.w) * amount;
  float share = alpha > 0 ? other.w * amount / alpha : amount;

  return make_float4 (one.x + (other.x - one.x) * share, one.y + (other.y - one.y) * share,
      one.z + (other.z - one.z) * share, alpha);
}

__device__ float4
pixel (float4 color, Position at, Params p)
{
  if (p.to.width == 0 || p.progress == 0)
    return color;
  bool is_vertical = p.from == FROM_TOP || p.from == FROM_BOTTOM;
  bool is_backwards = p.from == FROM_RIGHT || p.from == FROM_BOTTOM;
  int length = is_vertical ? at.height : at.width, place = is_vertical ? at.y : at.x;
  int distance = is_backwards ? length - 1 - place : place; // from the edge where it begins
  float amount = p.progress;

  if (p.type == TYPE_WIPE) {
    // A hard edge is one pixel wide, so that it moves smoothly.
    float edge = fmaxf (p.softness * length, 1.0f);
    amount = __saturatef ((p.progress * (length + edge - 1) - distance) / edge);
  } else if (p.type == TYPE_SLIDE) {
    // Moving by an odd number of lines would swap the fields.
    int step = is_vertical && at.interlaced ? 2 : 1;
    int outside = step * __float2int_rn ((1 - p.progress) * length / step);

    amount = distance < length - outside;
    place += is_backwards ? -outside : outside;
  }
  if (amount == 0)
    return color;
  return dissolve (
      color, stretched (p.to, is_vertical ? at.x : place, is_vertical ? place : at.y, at), amount);
}
