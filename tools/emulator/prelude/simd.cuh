/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The intrinsics that work on the bytes or the halves of a word. */
#pragma once

// Each lane of the result is `formula`, of that lane's x and y, and the limits of its type.
#define EMU_LANES(name, Lane, formula) \
  EMU_INLINE unsigned name (unsigned a, unsigned b) \
  { \
    const int bits = 8 * sizeof (Lane), mask = (1 << bits) - 1; \
    const int low = (Lane) -1 < 0 ? -mask / 2 - 1 : 0, high = low + mask; \
    unsigned result = 0; \
    for (int shift = 0; shift < 32; shift += bits) { \
      int x = (Lane) (a >> shift), y = (Lane) (b >> shift); \
      result |= (unsigned) ((formula) & mask) << shift; \
    } \
    return result; \
  }
#define EMU_UNSIGNED_LANES(name, formula) \
  EMU_LANES (name##4, unsigned char, formula) EMU_LANES (name##2, unsigned short, formula)
#define EMU_ALL_LANES(name, formula) \
  EMU_UNSIGNED_LANES (name##u, formula) \
  EMU_LANES (name##s4, signed char, formula) EMU_LANES (name##s2, short, formula)
#define EMU_SATURATED_LANES(name, formula) \
  EMU_UNSIGNED_LANES (name, formula) \
  EMU_UNSIGNED_LANES (name##us, min (max (formula, low), high)) \
  EMU_LANES (name##ss4, signed char, min (max (formula, low), high)) \
  EMU_LANES (name##ss2, short, min (max (formula, low), high))

EMU_SATURATED_LANES (__vadd, x + y)
EMU_SATURATED_LANES (__vsub, x - y)
EMU_ALL_LANES (__vabsdiff, max (x, y) - min (x, y))
EMU_ALL_LANES (__vavg, (x + y + (x + y >= 0)) >> 1)
EMU_ALL_LANES (__vmax, max (x, y))
EMU_ALL_LANES (__vmin, min (x, y))
EMU_ALL_LANES (__vcmpgt, -(x > y))
EMU_ALL_LANES (__vcmpge, -(x >= y))
EMU_ALL_LANES (__vcmplt, -(x < y))
EMU_ALL_LANES (__vcmple, -(x <= y))
EMU_UNSIGNED_LANES (__vcmpeq, -(x == y))
EMU_UNSIGNED_LANES (__vcmpne, -(x != y))
EMU_UNSIGNED_LANES (__vhaddu, (x + y) >> 1)

EMU_INLINE unsigned
__dp4a (unsigned a, unsigned b, unsigned sum)
{
  for (int shift = 0; shift < 32; shift += 8)
    sum += (a >> shift & 255) * (b >> shift & 255);
  return sum;
}

EMU_INLINE int
__dp4a (int a, int b, int sum)
{
  for (int shift = 0; shift < 32; shift += 8)
    sum += (signed char) (a >> shift) * (signed char) (b >> shift);
  return sum;
}

EMU_INLINE unsigned __vsadu4 (unsigned a, unsigned b) { return __dp4a (__vabsdiffu4 (a, b), 0x01010101u, 0u); }
EMU_INLINE unsigned __vsads4 (unsigned a, unsigned b) { return __dp4a (__vabsdiffs4 (a, b), 0x01010101u, 0u); }
