/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An element's stats property, and its word on slow paths. */
#pragma once

#include "stage/stage.h"

/* On the streaming thread. A frame that only passes through has no GPU work. */
void cudapipe_stats_count_frame (CudapipeStage *stage);
void cudapipe_stats_count_work (CudapipeStage *stage, gsize bytes, guint launches);
void cudapipe_stats_read_stopwatch (CudapipeStage *stage);

/* Any thread may call. */
void cudapipe_stats_count_compiles (CudapipeStage *stage, guint compiles);

/* Counts the current frame as slow, and tells the application once for each kind. */
void cudapipe_stats_note_slow_path (CudapipeStage *stage, CudapipeSlowPath path);

/* Both under the element's object lock. */
void cudapipe_stats_measure_pools (const CudapipeStage *stage, CudapipeStats *stats);
GstStructure *cudapipe_stats_to_structure (const CudapipeStage *stage);
