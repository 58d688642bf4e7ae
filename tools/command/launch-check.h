/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds, without a GPU, the reasons for which the driver would refuse to launch a frame kernel. */
#pragma once

#include "effects/kernel.h"

/* `code` is the kernel's cubin or PTX. Any other kind of code passes, since it cannot be read. */
gboolean check_launch (
    const CudapipeKernel *kernel, GBytes *code, int architecture, GError **error);
