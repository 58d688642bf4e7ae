/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* <stdint.h> and <cstdint> for device code. The 64-bit types are long long, as in the toolkit's own
 * headers under NVRTC. */
#ifndef CUDAPIPE_DECLARED_STDINT
#define CUDAPIPE_DECLARED_STDINT

typedef signed char int8_t, int_least8_t, int_fast8_t;
typedef unsigned char uint8_t, uint_least8_t, uint_fast8_t;
typedef short int16_t, int_least16_t, int_fast16_t;
typedef unsigned short uint16_t, uint_least16_t, uint_fast16_t;
typedef int int32_t, int_least32_t, int_fast32_t;
typedef unsigned int uint32_t, uint_least32_t, uint_fast32_t;
typedef long long int64_t, int_least64_t, int_fast64_t;
typedef unsigned long long uint64_t, uint_least64_t, uint_fast64_t;
typedef int64_t intptr_t, intmax_t;
typedef uint64_t uintptr_t, uintmax_t;

namespace std
{
using ::int8_t, ::int_least8_t, ::int_fast8_t, ::uint8_t, ::uint_least8_t, ::uint_fast8_t,
    ::int16_t, ::int_least16_t, ::int_fast16_t, ::uint16_t, ::uint_least16_t, ::uint_fast16_t,
    ::int32_t, ::int_least32_t, ::int_fast32_t, ::uint32_t, ::uint_least32_t, ::uint_fast32_t,
    ::int64_t, ::int_least64_t, ::int_fast64_t, ::uint64_t, ::uint_least64_t, ::uint_fast64_t,
    ::intptr_t, ::uintptr_t, ::intmax_t, ::uintmax_t;
}

#endif

// These have no guard, because they are undefined after each kernel.
#define INT8_MAX 127
#define INT8_MIN (-INT8_MAX - 1)
#define UINT8_MAX 255
#define INT8_C(n) n
#define UINT8_C(n) n
#define INT16_MAX 32767
#define INT16_MIN (-INT16_MAX - 1)
#define UINT16_MAX 65535
#define INT16_C(n) n
#define UINT16_C(n) n
#define INT32_MAX 2147483647
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX 4294967295u
#define INT32_C(n) n
#define UINT32_C(n) n##u
#define INT64_MAX 9223372036854775807ll
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615ull
#define INT64_C(n) n##ll
#define UINT64_C(n) n##ull
#define INTPTR_MIN INT64_MIN
#define INTPTR_MAX INT64_MAX
#define INTMAX_MIN INT64_MIN
#define INTMAX_MAX INT64_MAX
#define PTRDIFF_MIN INT64_MIN
#define PTRDIFF_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define UINTMAX_MAX UINT64_MAX
#define SIZE_MAX UINT64_MAX
