/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a pass's pixels are shared out among threads. Nothing here changes a result, only the speed.
 */
#pragma once

#include "render/plan.h"
#include "render/taps.h"

/* For every source but the tiled one. */
void cudapipe_shape_blocks (CudapipeStep *step);

/* Gives FALSE, with the step unchanged, if no tile fits in shared memory. */
gboolean cudapipe_shape_tiles (
    CudapipeStep *step, const CudapipeTaps *x, const CudapipeTaps *y, int n_kinds);
