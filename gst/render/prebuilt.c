/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "compiler/compiler.h"

#ifdef CUDAPIPE_HAVE_GENERIC_KERNELS
static const char ptx[] =
#include "render/generic-ptx.h"
    ;
#endif

GBytes *
cudapipe_generic_kernels (void)
{
#ifdef CUDAPIPE_HAVE_GENERIC_KERNELS
  return g_bytes_new_static (ptx, sizeof ptx);
#else
  return NULL;
#endif
}
