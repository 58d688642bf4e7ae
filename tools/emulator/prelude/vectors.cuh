/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CUDA's vector types, with the alignment that they have on a GPU. */
#pragma once

#define EMU_VECTORS(name, T) \
  struct name##1 { T x; }; \
  struct __align__ (2 * sizeof (T)) name##2 { T x, y; }; \
  struct name##3 { T x, y, z; }; \
  struct __align__ (sizeof (T) < 4 ? 4 * sizeof (T) : 16) name##4 { T x, y, z, w; }; \
  EMU_INLINE name##1 make_##name##1 (T x) { return { x }; } \
  EMU_INLINE name##2 make_##name##2 (T x, T y) { return { x, y }; } \
  EMU_INLINE name##3 make_##name##3 (T x, T y, T z) { return { x, y, z }; } \
  EMU_INLINE name##4 make_##name##4 (T x, T y, T z, T w) { return { x, y, z, w }; }

EMU_VECTORS (char, signed char)
EMU_VECTORS (uchar, unsigned char)
EMU_VECTORS (short, short)
EMU_VECTORS (ushort, unsigned short)
EMU_VECTORS (int, int)
EMU_VECTORS (uint, unsigned)
EMU_VECTORS (long, long)
EMU_VECTORS (ulong, unsigned long)
EMU_VECTORS (longlong, long long)
EMU_VECTORS (ulonglong, unsigned long long)
EMU_VECTORS (float, float)
EMU_VECTORS (double, double)

struct dim3 {
  unsigned x, y, z;
  constexpr dim3 (unsigned x = 1, unsigned y = 1, unsigned z = 1) : x (x), y (y), z (z) {}
  constexpr dim3 (uint3 v) : x (v.x), y (v.y), z (v.z) {}
  constexpr operator uint3 () const { return { x, y, z }; }
};
