/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a kernel's text into code that can share a translation unit with other kernels. */
#pragma once

#include "effects/declarations.h"

/* Fills in a kernel that has only its origin. `text` is as cudapipe_text_decode gives it. */
gboolean cudapipe_kernel_parse_source (CudapipeKernel *kernel, const char *text, const char *folder,
    CudapipeStamps *stamps, GError **error);
