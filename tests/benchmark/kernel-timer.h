/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times kernels on the GPU itself, whoever launches them, with CUPTI's activity records. They run
 * one at a time meanwhile. Fills and copies within the GPU count too, since they can do a
 * kernel's work. */
#pragma once

#include <glib.h>

typedef struct {
  double seconds; /* of all a frame's kernels */
  gboolean exact; /* FALSE without CUPTI, when `seconds` is only the wall clock's mean */
  double spread;  /* among the frames, if it is exact */
} KernelTime;

void kernel_timer_start (void);
/* Since the start, exactly `n_frames` frames were queued, from one thread. Gives the median of the
 * last `n_timed`. */
KernelTime kernel_timer_stop (guint n_frames, guint n_timed);

/* The wall clock's figure includes launching, so it is shown apart, and never held against a
 * target. Gives the seconds if they are the kernels' own, and otherwise NAN. */
double report_kernel_time (const char *who, const char *what, KernelTime time);
