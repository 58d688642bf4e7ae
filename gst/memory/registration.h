/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Page-locks other people's system memory, once it has shown that it is reused. */
#pragma once

#include "cuda/stream.h"

/* Notes one more use of a mapped memory, and gives whether the GPU can copy straight from it. It
 * stays registered, for every context, until just before it is freed. */
gboolean cudapipe_registration_use (const CudapipeStream *user, const GstMapInfo *map);
