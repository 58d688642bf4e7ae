/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Earlier names for a work queue, until their last callers have changed. */
#pragma once

#include "cuda/deferred.h"

typedef CudapipeWorkQueue CudapipeWatcher;

typedef struct {
  void (*function) (gpointer data, const GError *error);
  gpointer data;
} CudapipeWatch;

static inline void
cudapipe_watch_run (gpointer data)
{
  g_autofree CudapipeWatch *watch = data;
  watch->function (watch->data, NULL);
}

#define cudapipe_watcher_add(queue, mark, function, data) \
  cudapipe_work_queue_add (queue, mark, cudapipe_watch_run, \
      g_memdup2 (&(CudapipeWatch){ function, data }, sizeof (CudapipeWatch)))
