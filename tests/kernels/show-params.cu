/* SPDX-License-Identifier: LGPL-2.1-or-later */
// Each column shows some of what a kernel is told.
//!param float level = 0.25 [0, 1]
//!param int count = 3 [0, 10]
//!param bool flag = false
//!param enum mode = slow [fast, slow, very-slow]
//!param color tint = #336699
//!param matrix turn = <0,0.5,0, 0.25,0,0, 0,0,1>

__device__ float4
pixel (float4 color, Position at, Params p)
{
  switch (at.x) {
    case 0:
      return make_float4 (p.level, p.count / 10.0f, p.flag, p.mode == MODE_VERY_SLOW);
    case 1:
      return p.tint;
    case 2:
      return make_float4 (p.turn.m[0][1], p.turn.m[1][0], p.turn.m[2][2], 1);
    case 3:
      return make_float4 (at.x / 10.0f, at.y / 10.0f, at.width / 10.0f, at.height / 10.0f);
    default:
      return make_float4 (at.time, at.index / 10.0f, at.primaries / 20.0f, at.transfer / 20.0f);
  }
}
