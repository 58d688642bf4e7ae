/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads back what CUDAPIPE_EXPORT_KERNEL put into a precompiled frame kernel. */
#pragma once

#include "effects/declarations.h"

/* The newest CUDAPIPE_KERNEL_INTERFACE that can be run. */
#define CUDAPIPE_NEWEST_INTERFACE 2

/* Fills in a kernel that has only its origin. `file` is PTX, a cubin or a fatbin, followed by a
 * NUL as cudapipe_file_read gives it. */
gboolean cudapipe_kernel_parse_binary (
    CudapipeKernel *kernel, GBytes *file, const char *folder, GError **error);
