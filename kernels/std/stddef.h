/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* <stddef.h> and <cstddef> for device code. */
#ifndef CUDAPIPE_DECLARED_STDDEF
#define CUDAPIPE_DECLARED_STDDEF

namespace std
{
using ::size_t, ::ptrdiff_t;
typedef decltype (nullptr) nullptr_t;
} // namespace std

#endif
