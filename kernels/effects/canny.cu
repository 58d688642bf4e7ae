/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Draws thin white edges on black, by Canny's method. Put a blur before it for noisy video.
//!param float low = 50 [0, 2040] A gradient above this is an edge if it joins a strong one within 15 pixels. The units are OpenCV's.
//!param float high = 150 [0, 2040] A gradient above this is a strong edge.
//!buffer gradient
//!buffer ridge
//!fields

constexpr float WEAK = 1, STRONG = 2;
constexpr int REACH = 15, MAX_VISITS = 128;

// Sobel's two derivatives of the 8-bit luma, and the sum of their sizes.
__device__ float4
gradient (Image in, Position at, Params p)
{
  float dx = 0, dy = 0;

  for (int y = -1; y <= 1; y++) {
    for (int x = -1; x <= 1; x++) {
      float4 color = in.at (at.x + x, at.y + y);
      float luma =
          rintf (255 * __saturatef (0.2126f * color.x + 0.7152f * color.y + 0.0722f * color.z));
      dx += luma * x * (2 - abs (y));
      dy += luma * y * (2 - abs (x));
    }
  }
  return make_float4 (dx, dy, fabsf (dx) + fabsf (dy), 0);
}

__device__ __forceinline__ float4
or_zero (Image image, int x, int y)
{
  return x >= 0 && y >= 0 && x < image.width && y < image.height ? image.at (x, y) : float4 ();
}

// Keeps a gradient only where it is the largest across its edge.
__device__ float4
ridge (Image in, Position at, Params p)
{
  float4 here = p.gradient.at (at.x, at.y);

  if (here.z <= fminf (p.low, p.high))
    return float4 ();
  float across = fabsf (here.x), down = fabsf (here.y);
  int y = down >= 0.41421356f * across;
  int x = down > 2.41421356f * across ? 0 : y && here.x * here.y < 0 ? -1 : 1;
  float before = or_zero (p.gradient, at.x - x, at.y - y).z;
  float after = or_zero (p.gradient, at.x + x, at.y + y).z;
  bool is_peak = here.z > before && (x && y ? here.z > after : here.z >= after);

  return make_float4 (!is_peak ? 0 : here.z > fmaxf (p.low, p.high) ? STRONG : WEAK, 0, 0, 0);
}

// Follows weak edges outwards from a pixel, the nearest first.
__device__ __noinline__ bool
joins_strong_edge (Image ridge, int left, int top)
{
  unsigned seen[2 * REACH + 1] = {};
  char2 queue[MAX_VISITS];
  int n_queued = 1;

  queue[0] = make_char2 (0, 0);
  seen[REACH] = 1u << REACH;
  for (int next = 0; next < n_queued; next++) {
    for (int i = 0; i < 9; i++) {
      int x = queue[next].x + i % 3 - 1, y = queue[next].y + i / 3 - 1;

      if (abs (x) > REACH || abs (y) > REACH || seen[y + REACH] >> (x + REACH) & 1)
        continue;
      seen[y + REACH] |= 1u << (x + REACH);
      float kind = or_zero (ridge, left + x, top + y).x;
      if (kind == STRONG)
        return true;
      if (kind == WEAK && n_queued < MAX_VISITS)
        queue[n_queued++] = make_char2 (x, y);
    }
  }
  return false;
}

__device__ float4
pixel (float4 color, Position at, Params p)
{
  float kind = p.ridge.at (at.x, at.y).x;
  float edge = kind == STRONG || (kind == WEAK && joins_strong_edge (p.ridge, at.x, at.y));

  return make_float4 (edge, edge, edge, color.w);
}
