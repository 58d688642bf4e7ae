/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times kernels on the GPU itself, whoever launches them, with CUPTI's activity records. They run
 * one at a time meanwhile. Fills and copies within the GPU count too, since they can do a
 * kernel's work. */
#pragma once

#include <glib.h>

typedef struct {
  double seconds; /* of all a frame's kernels */
  gboolean exact; /* FALSE without CUPTI, when `seconds` is only the wall clock's mean */
} KernelTime;

void kernel_timer_start (void);
/* Since the start, exactly `n_frames` frames were queued, from one thread. Gives the median of the
 * last `n_timed`. */
KernelTime kernel_timer_stop (guint n_frames, guint n_timed);
