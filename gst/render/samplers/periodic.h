/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plans scaling by a simple ratio, for kernels/samplers/periodic.cuh. */
#pragma once

#include "render/plan.h"
#include "render/taps.h"

/* Each array has `n_kinds` items. Gives FALSE, and changes nothing, if that source does not suit.
 */
gboolean cudapipe_plan_periodic (CudapipeStep *step, const CudapipeAxis *x_axes,
    const CudapipeAxis *y_axes, const CudapipeTaps *x, const CudapipeTaps *y, int n_kinds,
    GByteArray *tables);
