/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* <string.h> and <cstring> for device code, which has only memcpy and memset. */
#ifndef CUDAPIPE_DECLARED_STRING
#define CUDAPIPE_DECLARED_STRING

namespace std
{
using ::memcpy, ::memset, ::size_t;
}

#endif
