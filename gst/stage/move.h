/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moves a frame from wherever it is into one of a worker's pools, by the fastest way there is. */
#pragma once

#include "stage/worker.h"

typedef struct {
  CudapipePoolRole pool;
  gboolean to_device;

  /* Filled in. */
  CudapipeMark *end; /* NULL if the CPU did it all; the caller unrefs it */
  CudapipeSlowPath slow_path;
} CudapipeMove;

/* Takes `from`, and queues the copy. The new buffer has the flags, timestamps and metas. */
GstBuffer *cudapipe_move_frame (CudapipeWorker *worker, CudapipeAccess *from,
    const CudapipeLayout *layout, CudapipeMove *move, GError **error);
