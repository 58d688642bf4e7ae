/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Hides a rectangle, or the regions of interest, behind flat squares.
//!param int size = 16 [1, 256] The side of a square, in pixels.
//!param enum area = rectangle [rectangle, regions] With regions, every square that touches one of the buffer's regions of interest.
//!param int x = 0 [-32768, 32768] The rectangle's left edge, where the squares start.
//!param int y = 0 [-32768, 32768] The rectangle's top edge.
//!param int width = 0 [0, 65536] The rectangle's width; 0 reaches the picture's edge.
//!param int height = 0 [0, 65536] The rectangle's height; 0 reaches the picture's edge.
//!regions
//!buffer rows

#include <cudapipe/math.cuh>

// From `first` up to `end`, along one axis.
struct Interval {
  int first, end;

  __device__ bool meets (int start, int length) const
  {
    return length > 0 && start < end && (long long) start + length > first;
  }
};

// The part of this pixel's square that lies in the area. Empty if the pixel is outside.
__device__ __forceinline__ Interval
square_at (int place, int size, int start, int length, int limit)
{
  int end = length ? min (start + length, limit) : limit;

  if (place < start || place >= end)
    return { 0, 0 };
  int first = place - (place - start) % size;
  return { max (first, 0), min (first + size, end) };
}

// Where the picture is one field, the boxes are in its rows, which are two `lines` each.
__device__ __forceinline__ bool
touches_region (const Regions &regions, Interval across, Interval down, int lines)
{
  for (int i = 0; i < regions.count; i++) {
    Box box = regions.boxes[i];
    if (across.meets (box.x, box.width) && down.meets (lines * box.y, lines * box.height))
      return true;
  }
  return false;
}

__device__ __forceinline__ Box
find_area (const Params &p)
{
  return p.area == AREA_REGIONS ? Box{ 0, 0, 0, 0 } : Box{ p.x, p.y, p.width, p.height };
}

// The mean of each row of a square, in that row's first pixel.
__device__ float4
rows (Image in, Position at, Params p)
{
  Box area = find_area (p);
  Interval across = square_at (at.x, p.size, area.x, area.width, at.width);
  float4 sum = make_float4 (0);

  if (!across.end || at.x != across.first)
    return sum;
  for (int x = across.first; x < across.end; x++)
    sum += in.at (x, at.y);
  return sum / (across.end - across.first);
}

// Squares are counted in the frame's lines, and each field averages its own rows of them.
__device__ __noinline__ float4
average_column (Image rows, Position at, int x, Interval lines)
{
  int step = at.interlaced || at.field ? 2 : 1, count = 0;
  float4 sum = make_float4 (0);

  for (int line = lines.first + (at.frame_y () - lines.first) % step; line < lines.end;
       line += step) {
    sum += rows.at (x, at.field ? line / 2 : line);
    count++;
  }
  return sum / count;
}

// As a pixel effect, this leaves the bytes of all other pixels as they are.
__device__ float4
pixel (float4 color, Position at, Params p)
{
  Box area = find_area (p);
  Interval across = square_at (at.x, p.size, area.x, area.width, at.width);
  int lines = at.field ? 2 : 1;
  Interval down = square_at (at.frame_y (), p.size, area.y, area.height, lines * at.height);

  if (!across.end || !down.end ||
      (p.area == AREA_REGIONS && !touches_region (p.regions, across, down, lines)))
    return color;
  return average_column (p.rows, at, across.first, down);
}
