/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* <stdlib.h> and <cstdlib> for device code. */
#ifndef CUDAPIPE_DECLARED_STDLIB
#define CUDAPIPE_DECLARED_STDLIB

namespace std
{
using ::abs, ::labs, ::llabs, ::size_t;
}

#endif
