/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* <math.h> and <cmath> for device code. NVRTC has the functions built in. */
#ifndef CUDAPIPE_DECLARED_MATH
#define CUDAPIPE_DECLARED_MATH

// C++ takes integers, and a mix of types, as doubles. NVRTC would find such a call ambiguous. The
// emulator has these overloads already.
#ifdef __CUDA_ARCH__
template <typename T> struct CudapipeNumber;

// clang-format off
#define CUDAPIPE_NUMBER(T) template <> struct CudapipeNumber<T> { typedef double Promoted; };
#define CUDAPIPE_OF_ONE(name) \
  template <typename T, typename P = typename CudapipeNumber<T>::Promoted> \
  __device__ P name (T x) { return name ((P) x); }
#define CUDAPIPE_OF_TWO(name) \
  template <typename T, typename U, typename P = typename CudapipeNumber<T>::Promoted, \
      typename = typename CudapipeNumber<U>::Promoted> \
  __device__ P name (T x, U y) { return name ((P) x, (P) y); }

CUDAPIPE_NUMBER (char) CUDAPIPE_NUMBER (signed char) CUDAPIPE_NUMBER (unsigned char)
CUDAPIPE_NUMBER (short) CUDAPIPE_NUMBER (unsigned short) CUDAPIPE_NUMBER (int)
CUDAPIPE_NUMBER (unsigned) CUDAPIPE_NUMBER (long) CUDAPIPE_NUMBER (unsigned long)
CUDAPIPE_NUMBER (long long) CUDAPIPE_NUMBER (unsigned long long) CUDAPIPE_NUMBER (float)
CUDAPIPE_NUMBER (double)

CUDAPIPE_OF_ONE (sqrt) CUDAPIPE_OF_ONE (cbrt) CUDAPIPE_OF_ONE (fabs) CUDAPIPE_OF_ONE (erf)
CUDAPIPE_OF_ONE (erfc) CUDAPIPE_OF_ONE (exp) CUDAPIPE_OF_ONE (exp2) CUDAPIPE_OF_ONE (expm1)
CUDAPIPE_OF_ONE (log) CUDAPIPE_OF_ONE (log2) CUDAPIPE_OF_ONE (log10) CUDAPIPE_OF_ONE (log1p)
CUDAPIPE_OF_ONE (sin) CUDAPIPE_OF_ONE (cos) CUDAPIPE_OF_ONE (tan) CUDAPIPE_OF_ONE (asin)
CUDAPIPE_OF_ONE (acos) CUDAPIPE_OF_ONE (atan) CUDAPIPE_OF_ONE (sinh) CUDAPIPE_OF_ONE (cosh)
CUDAPIPE_OF_ONE (tanh) CUDAPIPE_OF_ONE (asinh) CUDAPIPE_OF_ONE (acosh) CUDAPIPE_OF_ONE (atanh)
CUDAPIPE_OF_ONE (tgamma) CUDAPIPE_OF_ONE (lgamma) CUDAPIPE_OF_ONE (floor) CUDAPIPE_OF_ONE (ceil)
CUDAPIPE_OF_ONE (trunc) CUDAPIPE_OF_ONE (round) CUDAPIPE_OF_ONE (rint) CUDAPIPE_OF_ONE (nearbyint)

CUDAPIPE_OF_TWO (pow) CUDAPIPE_OF_TWO (atan2) CUDAPIPE_OF_TWO (hypot) CUDAPIPE_OF_TWO (fmod)
CUDAPIPE_OF_TWO (remainder) CUDAPIPE_OF_TWO (copysign) CUDAPIPE_OF_TWO (fdim)
CUDAPIPE_OF_TWO (nextafter) CUDAPIPE_OF_TWO (fmin) CUDAPIPE_OF_TWO (fmax)
// clang-format on
#endif

                                                        namespace std
{
  using ::sqrt, ::sqrtf, ::cbrt, ::cbrtf, ::fabs, ::fabsf, ::erf, ::erff, ::erfc, ::erfcf, ::exp,
      ::expf, ::exp2, ::exp2f, ::expm1, ::expm1f, ::log, ::logf, ::log2, ::log2f, ::log10, ::log10f,
      ::log1p, ::log1pf, ::sin, ::sinf, ::cos, ::cosf, ::tan, ::tanf, ::asin, ::asinf, ::acos,
      ::acosf, ::atan, ::atanf, ::sinh, ::sinhf, ::cosh, ::coshf, ::tanh, ::tanhf, ::asinh,
      ::asinhf, ::acosh, ::acoshf, ::atanh, ::atanhf, ::tgamma, ::tgammaf, ::lgamma, ::lgammaf,
      ::floor, ::floorf, ::ceil, ::ceilf, ::trunc, ::truncf, ::round, ::roundf, ::rint, ::rintf,
      ::nearbyint, ::nearbyintf, ::pow, ::powf, ::atan2, ::atan2f, ::hypot, ::hypotf, ::fmod,
      ::fmodf, ::remainder, ::remainderf, ::copysign, ::copysignf, ::fdim, ::fdimf, ::nextafter,
      ::nextafterf, ::fmin, ::fminf, ::fmax, ::fmaxf, ::fma, ::fmaf, ::ldexp, ::ldexpf, ::frexp,
      ::frexpf, ::modf, ::modff, ::lrint, ::lrintf, ::lround, ::lroundf, ::llrint, ::llrintf,
      ::llround, ::llroundf, ::abs, ::isnan, ::isinf, ::isfinite, ::signbit;
}

#endif

// These have no guard, because they are undefined after each kernel.
#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476
#if __CUDACC_VER_MAJOR__ == 12
#define INFINITY __int_as_float (0x7f800000)
#define NAN __int_as_float (0x7fc00000)
#else
#define INFINITY __builtin_bit_cast(float, 0x7f800000)
#define NAN __builtin_bit_cast(float, 0x7fc00000)
#endif
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double) INFINITY)
