/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the process holds, to see whether it grows. */
#pragma once

#include <glib.h>

typedef struct {
  gint64 heap_bytes, resident_bytes, gpu_bytes;
  gint64 threads, descriptors, cuda_objects;
} Footprint;

Footprint measure_footprint (void);
/* Each stream that is running may have had its pools grow to their full, small size. */
void assert_flat_since (const Footprint *before, int n_running);
