/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Half-precision numbers. Each operation is done in a wider type, and rounded to the nearest even. */
#pragma once

namespace __emulator {

EMU_INLINE unsigned short
round_to_half (double x)
{
  unsigned sign = signbit (x) ? 0x8000 : 0;
  int exponent = 0;

  if (x != x)
    return 0x7fff;
  if (fabs (x) >= 65520)
    return sign | 0x7c00;
  frexp (fmax (fabs (x), 0x1p-14), &exponent);
  /* The leading bit of a normal number carries into the exponent. */
  return sign | (((exponent + 13) << 10) + (int) rint (ldexp (fabs (x), 11 - exponent)));
}

EMU_INLINE float
widen_half (unsigned short bits)
{
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  float size = exponent == 31 ? (fraction ? __builtin_nanf ("") : __builtin_inff ())
      : exponent ? ldexpf (1024 + fraction, exponent - 25) : ldexpf (fraction, -24);
  return bits & 0x8000 ? -size : size;
}

}

struct __half {
  unsigned short __bits;

  __half () = default;
  __half (double x) : __bits (__emulator::round_to_half (x)) {}
  operator float () const { return __emulator::widen_half (__bits); }
};

struct __align__ (4) __half2 {
  __half x, y;

  __half2 () = default;
  __half2 (__half x, __half y) : x (x), y (y) {}
};

typedef __half half;
typedef __half2 half2;

EMU_INLINE __half __float2half (float x) { return x; }
EMU_INLINE __half __float2half_rn (float x) { return x; }
EMU_INLINE __half __double2half (double x) { return x; }
EMU_INLINE __half __int2half_rn (int x) { return x; }
EMU_INLINE __half __uint2half_rn (unsigned x) { return x; }
EMU_INLINE float __half2float (__half h) { return h; }
EMU_INLINE int __half2int_rn (__half h) { return __float2int_rn (h); }
EMU_INLINE int __half2int_rz (__half h) { return __float2int_rz (h); }
EMU_INLINE unsigned __half2uint_rn (__half h) { return __float2uint_rn (h); }
EMU_INLINE unsigned short __half_as_ushort (__half h) { return h.__bits; }
EMU_INLINE short __half_as_short (__half h) { return h.__bits; }
EMU_INLINE __half __ushort_as_half (unsigned short bits) { __half h; h.__bits = bits; return h; }
EMU_INLINE __half __short_as_half (short bits) { return __ushort_as_half (bits); }

EMU_INLINE __half2 make_half2 (__half x, __half y) { return { x, y }; }
EMU_INLINE __half2 __halves2half2 (__half x, __half y) { return { x, y }; }
EMU_INLINE __half2 __half2half2 (__half h) { return { h, h }; }
EMU_INLINE __half2 __float2half2_rn (float x) { return { x, x }; }
EMU_INLINE __half2 __floats2half2_rn (float x, float y) { return { x, y }; }
EMU_INLINE __half2 __float22half2_rn (float2 v) { return { v.x, v.y }; }
EMU_INLINE float2 __half22float2 (__half2 h) { return { h.x, h.y }; }
EMU_INLINE __half __low2half (__half2 h) { return h.x; }
EMU_INLINE __half __high2half (__half2 h) { return h.y; }
EMU_INLINE float __low2float (__half2 h) { return h.x; }
EMU_INLINE float __high2float (__half2 h) { return h.y; }

#define EMU_HALF_1(name, pair, f) \
  EMU_INLINE __half name (__half h) { return f ((float) h); } \
  EMU_INLINE __half2 pair (__half2 h) { return { name (h.x), name (h.y) }; }
#define EMU_HALF_2(name, result) \
  EMU_INLINE __half name (__half g, __half h) { float a = g, b = h; return result; } \
  EMU_INLINE __half2 name##2 (__half2 g, __half2 h) { return { name (g.x, h.x), name (g.y, h.y) }; }
#define EMU_HALF_OPERATOR(name, op) \
  EMU_HALF_2 (name, (double) a op b) \
  EMU_INLINE __half operator op (__half a, __half b) { return name (a, b); } \
  EMU_INLINE __half2 operator op (__half2 a, __half2 b) { return name##2 (a, b); } \
  EMU_INLINE __half &operator op##= (__half &a, __half b) { return a = a op b; } \
  EMU_INLINE __half2 &operator op##= (__half2 &a, __half2 b) { return a = a op b; }
#define EMU_HALF_COMPARISON(name, op) \
  EMU_INLINE bool name (__half a, __half b) { return (float) a op (float) b; }

EMU_HALF_OPERATOR (__hadd, +) EMU_HALF_OPERATOR (__hsub, -) EMU_HALF_OPERATOR (__hmul, *)
EMU_HALF_OPERATOR (__hdiv, /) EMU_HALF_2 (__hmin, fminf (a, b)) EMU_HALF_2 (__hmax, fmaxf (a, b))
EMU_HALF_1 (__hneg, __hneg2, -) EMU_HALF_1 (__habs, __habs2, fabsf) EMU_HALF_1 (hrcp, h2rcp, 1 /)
EMU_HALF_1 (hsqrt, h2sqrt, sqrtf) EMU_HALF_1 (hrsqrt, h2rsqrt, rsqrtf) EMU_HALF_1 (hexp, h2exp, expf)
EMU_HALF_1 (hlog, h2log, logf) EMU_HALF_1 (hsin, h2sin, sinf) EMU_HALF_1 (hcos, h2cos, cosf)
EMU_HALF_1 (hfloor, h2floor, floorf) EMU_HALF_1 (hceil, h2ceil, ceilf) EMU_HALF_1 (hrint, h2rint, rintf)
EMU_HALF_COMPARISON (__heq, ==) EMU_HALF_COMPARISON (__hlt, <) EMU_HALF_COMPARISON (__hle, <=)
EMU_HALF_COMPARISON (__hgt, >) EMU_HALF_COMPARISON (__hge, >=)

EMU_INLINE __half operator- (__half h) { return __hneg (h); }
EMU_INLINE __half2 operator- (__half2 h) { return __hneg2 (h); }
EMU_INLINE __half2 __h2div (__half2 a, __half2 b) { return a / b; }
EMU_INLINE bool __hne (__half a, __half b) { return __hlt (a, b) || __hgt (a, b); }
EMU_INLINE bool __hisnan (__half h) { return isnan ((float) h); }
EMU_INLINE int __hisinf (__half h) { return isinf ((float) h) ? (h.__bits >> 15 ? -1 : 1) : 0; }
EMU_INLINE __half __hfma (__half a, __half b, __half c) { return (double) a * (double) b + (double) c; }
EMU_INLINE __half2 __hfma2 (__half2 a, __half2 b, __half2 c)
{
  return { __hfma (a.x, b.x, c.x), __hfma (a.y, b.y, c.y) };
}
