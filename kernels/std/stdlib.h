/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* <stdlib.h> and <cstdlib> for device code. */
#ifndef CUDAPIPE_DECLARED_STDLIB
#define CUDAPIPE_DECLARED_STDLIB

// glibc's <stdlib.h> has these, and code that was written for nvcc relies on them.
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

namespace std
{
using ::abs, ::labs, ::llabs, ::size_t;
}

#endif
