/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CUDA's math library, on top of the host's. The fast approximations are exact here. */
#pragma once

#define EMU_LIBM_1(name) \
  extern "C" float name##f (float); \
  extern "C" double name (double); \
  EMU_INLINE float name (float x) { return name##f (x); } \
  template <typename T> EMU_INLINE double name (T x) { return name ((double) x); }

#define EMU_LIBM_2(name) \
  extern "C" float name##f (float, float); \
  extern "C" double name (double, double); \
  EMU_INLINE float name (float x, float y) { return name##f (x, y); } \
  template <typename T, typename U> EMU_INLINE double name (T x, U y) { return name ((double) x, (double) y); }

EMU_LIBM_1 (sqrt) EMU_LIBM_1 (cbrt) EMU_LIBM_1 (fabs) EMU_LIBM_1 (erf) EMU_LIBM_1 (erfc)
EMU_LIBM_1 (exp) EMU_LIBM_1 (exp2) EMU_LIBM_1 (exp10) EMU_LIBM_1 (expm1)
EMU_LIBM_1 (log) EMU_LIBM_1 (log2) EMU_LIBM_1 (log10) EMU_LIBM_1 (log1p)
EMU_LIBM_1 (sin) EMU_LIBM_1 (cos) EMU_LIBM_1 (tan) EMU_LIBM_1 (asin) EMU_LIBM_1 (acos)
EMU_LIBM_1 (atan) EMU_LIBM_1 (sinh) EMU_LIBM_1 (cosh) EMU_LIBM_1 (tanh) EMU_LIBM_1 (asinh)
EMU_LIBM_1 (acosh) EMU_LIBM_1 (atanh) EMU_LIBM_1 (tgamma) EMU_LIBM_1 (lgamma)
EMU_LIBM_1 (floor) EMU_LIBM_1 (ceil) EMU_LIBM_1 (trunc) EMU_LIBM_1 (round) EMU_LIBM_1 (rint)
EMU_LIBM_1 (nearbyint)
EMU_LIBM_2 (pow) EMU_LIBM_2 (atan2) EMU_LIBM_2 (hypot) EMU_LIBM_2 (fmod) EMU_LIBM_2 (remainder)
EMU_LIBM_2 (copysign) EMU_LIBM_2 (fdim) EMU_LIBM_2 (nextafter)

extern "C" {
float fmaf (float, float, float);
double fma (double, double, double);
float ldexpf (float, int);
double ldexp (double, int);
float scalbnf (float, int);
float frexpf (float, int *);
double frexp (double, int *);
float modff (float, float *);
double modf (double, double *);
float nanf (const char *);
int ilogbf (float);
long lrintf (float);
long lrint (double);
long lroundf (float);
long lround (double);
long long llrintf (float);
long long llrint (double);
long long llroundf (float);
long long llround (double);
}

EMU_INLINE float fma (float x, float y, float z) { return fmaf (x, y, z); }
EMU_INLINE float pow (float x, int y) { return powf (x, y); }
EMU_INLINE float rsqrtf (float x) { return 1 / sqrtf (x); }
EMU_INLINE float rsqrt (float x) { return rsqrtf (x); }
EMU_INLINE double rsqrt (double x) { return 1 / sqrt (x); }
EMU_INLINE float rcbrtf (float x) { return 1 / cbrtf (x); }
EMU_INLINE float rhypotf (float x, float y) { return 1 / hypotf (x, y); }
EMU_INLINE float norm3df (float x, float y, float z) { return sqrtf (x * x + y * y + z * z); }
EMU_INLINE float fdividef (float x, float y) { return x / y; }
EMU_INLINE double sinpi (double x) { return x == rint (x) ? 0 : sin (x * 3.14159265358979323846); }
EMU_INLINE double cospi (double x) { return sinpi (x + 0.5); }
EMU_INLINE float sinpif (float x) { return sinpi (x); }
EMU_INLINE float cospif (float x) { return cospi (x); }
extern "C" void sincosf (float x, float *s, float *c);
EMU_INLINE void sincospif (float x, float *s, float *c) { *s = sinpif (x), *c = cospif (x); }

template <typename T> EMU_INLINE bool isnan (T x) { return __builtin_isnan (x); }
template <typename T> EMU_INLINE bool isinf (T x) { return __builtin_isinf (x); }
template <typename T> EMU_INLINE bool isfinite (T x) { return __builtin_isfinite (x); }
template <typename T> EMU_INLINE bool signbit (T x) { return __builtin_signbit (x); }

/* Written out because the host's are calls. Like them, they prefer a number to a NaN. */
EMU_INLINE float fminf (float x, float y) { return y != y ? x : x < y ? x : y; }
EMU_INLINE float fmaxf (float x, float y) { return y != y ? x : x > y ? x : y; }
EMU_INLINE float fmin (float x, float y) { return fminf (x, y); }
EMU_INLINE float fmax (float x, float y) { return fmaxf (x, y); }
EMU_INLINE double fmin (double x, double y) { return y != y ? x : x < y ? x : y; }
EMU_INLINE double fmax (double x, double y) { return y != y ? x : x > y ? x : y; }

#define EMU_MIN_MAX(Result, A, B) \
  EMU_INLINE Result min (A x, B y) { return y != y || (Result) x < (Result) y ? x : y; } \
  EMU_INLINE Result max (A x, B y) { return y != y || (Result) x > (Result) y ? x : y; }
#define EMU_MIN_MAX_MIXED(Narrow, Wide) \
  EMU_MIN_MAX (Narrow, Narrow, Narrow) EMU_MIN_MAX (Wide, Wide, Wide) \
  EMU_MIN_MAX (Wide, Narrow, Wide) EMU_MIN_MAX (Wide, Wide, Narrow)

EMU_MIN_MAX_MIXED (int, unsigned)
EMU_MIN_MAX_MIXED (long, unsigned long)
EMU_MIN_MAX_MIXED (long long, unsigned long long)
EMU_MIN_MAX_MIXED (float, double)

EMU_INLINE unsigned umin (unsigned x, unsigned y) { return min (x, y); }
EMU_INLINE unsigned umax (unsigned x, unsigned y) { return max (x, y); }
EMU_INLINE int abs (int x) { return x < 0 ? -x : x; }
EMU_INLINE long abs (long x) { return x < 0 ? -x : x; }
EMU_INLINE long long abs (long long x) { return x < 0 ? -x : x; }
EMU_INLINE long labs (long x) { return abs (x); }
EMU_INLINE long long llabs (long long x) { return abs (x); }
EMU_INLINE float abs (float x) { return fabsf (x); }
EMU_INLINE double abs (double x) { return fabs (x); }

EMU_INLINE float __saturatef (float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }
EMU_INLINE float __expf (float x) { return expf (x); }
EMU_INLINE float __exp2f (float x) { return exp2f (x); }
EMU_INLINE float __exp10f (float x) { return exp10f (x); }
EMU_INLINE float __logf (float x) { return logf (x); }
EMU_INLINE float __log2f (float x) { return log2f (x); }
EMU_INLINE float __log10f (float x) { return log10f (x); }
/* As on a GPU, a negative base gives NaN whatever the exponent. */
EMU_INLINE float __powf (float x, float y) { return x < 0 ? __builtin_nanf ("") : powf (x, y); }
EMU_INLINE float __sinf (float x) { return sinf (x); }
EMU_INLINE float __cosf (float x) { return cosf (x); }
EMU_INLINE float __tanf (float x) { return tanf (x); }
EMU_INLINE void __sincosf (float x, float *s, float *c) { sincosf (x, s, c); }
EMU_INLINE float __fdividef (float x, float y) { return x / y; }
EMU_INLINE float __fadd_rn (float x, float y) { return x + y; }
EMU_INLINE float __fsub_rn (float x, float y) { return x - y; }
EMU_INLINE float __fmul_rn (float x, float y) { return x * y; }
EMU_INLINE float __fdiv_rn (float x, float y) { return x / y; }
EMU_INLINE float __fmaf_rn (float x, float y, float z) { return fmaf (x, y, z); }
EMU_INLINE float __frcp_rn (float x) { return 1 / x; }
EMU_INLINE float __fsqrt_rn (float x) { return sqrtf (x); }
EMU_INLINE float __frsqrt_rn (float x) { return rsqrtf (x); }
