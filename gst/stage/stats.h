/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An element's stats property, and its word on slow paths. */
#pragma once

#include "stage/element.h"

/* On the streaming thread. A frame that only passes through has no GPU work. */
void cudapipe_stats_count_frame (CudapipeElement *self);
void cudapipe_stats_count_work (CudapipeElement *self, gsize bytes, guint launches);
void cudapipe_stats_read_stopwatch (CudapipeElement *self);

/* Any thread may call. */
void cudapipe_stats_count_compiles (CudapipeElement *self, guint compiles);

/* Counts the current frame as slow, and tells the application once for each kind. */
void cudapipe_stats_note_slow_path (CudapipeElement *self, CudapipeSlowPath path);

GstStructure *cudapipe_stats_to_structure (CudapipeElement *self);
