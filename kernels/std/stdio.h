/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* <stdio.h> and <cstdio> for device code, which has only printf. */
#ifndef CUDAPIPE_DECLARED_STDIO
#define CUDAPIPE_DECLARED_STDIO

namespace std
{
using ::printf, ::size_t;
}

#endif
