/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs functions as soon as the GPU passes their marks, on a thread that sleeps until then. */
#pragma once

#include "cuda/stream.h"

typedef struct CudapipeWatcher CudapipeWatcher;

/* `error` is set if the work before the mark failed. Either way it has ended. */
typedef void (*CudapipeWatchFunction) (gpointer data, const GError *error);

/* For the marks of one stream, which it takes in order. */
CudapipeWatcher *cudapipe_watcher_new (void);
/* Waits until every function has run. */
void cudapipe_watcher_free (CudapipeWatcher *watcher);

/* For marks of any stream, in no order. */
CudapipeWatcher *cudapipe_watcher_get_shared (void);

void cudapipe_watcher_add (
    CudapipeWatcher *watcher, CudapipeMark *mark, CudapipeWatchFunction function, gpointer data);

/* The driver's own wait cannot be interrupted; these can, and then give FALSE. The first waits for
 * a mark, and the second for every function that has been added. */
gboolean cudapipe_watcher_wait (CudapipeWatcher *watcher, CudapipeMark *mark);
gboolean cudapipe_watcher_drain (CudapipeWatcher *watcher);
void cudapipe_watcher_set_interrupted (CudapipeWatcher *watcher, gboolean interrupted);
gboolean cudapipe_watcher_is_interrupted (CudapipeWatcher *watcher);
