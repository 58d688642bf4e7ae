/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host must know of a table of taps, which kernels/pass/weights.cu fills in: how long its
 * entries can be, and how far they reach. */
#pragma once

#include "video/format.h"

/* At least the number of input samples that any entry weighs, together with its partner. */
int cudapipe_axis_count_taps (const CudapipeAxis *axis);

/* At least the number of input lines that `n_pixels` neighbouring output pixels draw on. The axis
 * has its count. */
int cudapipe_axis_count_lines (const CudapipeAxis *axis, int n_pixels);

/* Sets the axis's period and count, if its taps repeat in every block of `n_pixels`. */
gboolean cudapipe_axis_find_period (CudapipeAxis *axis, int n_pixels);

/* Whether each chroma sample of an output of the same subsampling, sited as `out_mode`, falls
 * exactly on one of the input. */
gboolean cudapipe_axis_keeps_chroma (const CudapipeAxis *axis, CudapipeChroma out_mode);

/* Its table, if the tables of its plan start at this address. */
CudapipeTaps cudapipe_axis_find_taps (const CudapipeAxis *axis, guint64 tables);
