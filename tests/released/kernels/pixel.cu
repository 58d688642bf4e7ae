/* SPDX-License-Identifier: LGPL-2.1-or-later */
//!about Each row shows some of what a pixel kernel is given.
//!param float gain = 0.75 [0, 8] A number with a range.
//!param int time_ns = 40
//!param bool interlaced = true
//!param color tint = #ff8000
//!param colour veil = 0x80204060
//!param enum mode = very-good [fast, very-good]
//!param matrix turn = <0,1,0, 0,0,1, 0.5,0,0.25>
//!image picture = picture.png
//!image map = "map.pfm"
//!image absent
//!lut table = table.cube
//!previous
//!regions
//!result int below
//!result unsigned rows[6]
//!result uint64 large
//!result float halves
//!alpha

__device__ float4
pixel (float4 color, Position at, Params p)
{
  atomicAdd (p.below, -1);
  atomicAdd (&p.rows[at.y], at.y + 1u);
  atomicAdd (p.large, 1ull << 32);
  atomicAdd (p.halves, 0.5f);

  for (int i = 0; i < p.regions.count; i++) {
    Box box = p.regions.boxes[i];
    if (at.x >= box.x && at.x < box.x + box.width && at.y >= box.y && at.y < box.y + box.height)
      return i ? p.veil : p.tint;
  }

  const float facts[] = { (float) at.width, (float) at.height, at.time * 8, (float) at.index,
    (float) at.pass, (float) at.primaries, (float) at.transfer, p.time_ns / 4.0f,
    (float) p.interlaced, p.mode == MODE_VERY_GOOD ? 3.0f : (float) MODE_FAST,
    (float) p.absent.width, (float) p.picture.height, (float) p.table.size_1d,
    (float) p.table.size_3d, p.table.max_1d.y + p.table.min_1d.x,
    p.table.max_3d.z + p.table.min_3d.x };
  const float *row = p.turn.m[at.x % 3];

  switch (at.y) {
    case 0:
      return make_float4 (facts[at.x % 16] * 15 / 255, color.y * p.gain, color.z, color.w / 2);
    case 1:
      return p.previous.at (at.x + 1, at.y);
    case 2:
      return p.picture.sample (at.x / 8.0f, 0.25f);
    case 3:
      return p.map.at (at.x % 2, at.x / 2 % 2);
    case 4: {
      float4 entry = p.table.entries[at.x % 10];
      return make_float4 (entry.x, entry.y, entry.z, 1);
    }
    default:
      return make_float4 (row[0] * color.x, row[1] * color.y, row[2] * color.z, 1);
  }
}
