/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Hides a rectangle, or the regions of interest, behind flat squares.
//!param int size = 16 [1, 256] The side of a square, in pixels.
//!param enum area = rectangle [rectangle, regions] With regions, every square that touches one of the buffer's regions of interest.
//!param int x = 0 [-32768, 32768] The rectangle's left edge, where the squares start.
//!param int y = 0 [-32768, 32768] The rectangle's top edge.
//!param int width = 0 [0, 65536] The rectangle's width; 0 reaches the picture's edge.
//!param int height = 0 [0, 65536] The rectangle's height; 0 reaches the picture's edge.
//!regions
//!passes 2
//!fields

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

__device__ __forceinline__ bool
touches_region (const Regions &regions, Interval across, Interval down)
{
  for (int i = 0; i < regions.count; i++) {
    Box box = regions.boxes[i];
    if (across.meets (box.x, box.width) && down.meets (box.y, box.height))
      return true;
  }
  return false;
}

// The first pass averages each row of a square, and the second its columns.
__device__ float4
filter (Image in, Position at, Params p)
{
  bool by_regions = p.area == AREA_REGIONS;
  Box area = by_regions ? Box{ 0, 0, 0, 0 } : Box{ p.x, p.y, p.width, p.height };
  Interval across = square_at (at.x, p.size, area.x, area.width, at.width);
  Interval down =
      square_at (at.frame_y (), p.size, area.y, area.height, at.field ? 2 * at.height : at.height);

  // Squares are counted in the frame's lines, and each field averages its own rows of them.
  if (at.field && down.end)
    down = { (down.first + 2 - at.field) / 2, min ((down.end + 2 - at.field) / 2, at.height) };

  if (!across.end || !down.end || (by_regions && !touches_region (p.regions, across, down)))
    return in.at (at.x, at.y);

  Interval line = at.pass == 0 ? across : down;
  float4 sum = make_float4 (0, 0, 0, 0);
  for (int i = line.first; i < line.end; i++) {
    float4 color = at.pass == 0 ? in.at (i, at.y) : in.at (at.x, i);
    sum = make_float4 (sum.x + color.x, sum.y + color.y, sum.z + color.z, sum.w + color.w);
  }
  float scale = 1.0f / (line.end - line.first);
  return make_float4 (sum.x * scale, sum.y * scale, sum.z * scale, sum.w * scale);
}
