/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Deferred work: "run this after that mark". A work queue has threads only while it has work, and
 * they sleep on the marks. Any thread may call, and adding work never blocks. A mark may be NULL.
 * A function also runs if the work before its mark failed, since that work has ended either way. */
#pragma once

#include "cuda/stream.h"

/* For letting go of what the GPU may still use. Each stream's marks have a queue of their own, so
 * a slow stream delays no other. Functions with no mark run one at a time, in order. Going to NULL,
 * cudapipe_wait_for_cleanup and exit wait for all of these. */
void cudapipe_defer (CudapipeMark *mark, GDestroyNotify function, gpointer data);

/* Waits for the functions deferred so far, and for those that they defer. Called from one of them,
 * or from a function in a private queue, it returns at once. */
void cudapipe_wait_for_deferred (void);

/* For a long job, such as a compile. It gets a thread to itself, and nothing waits for it. */
void cudapipe_run_in_background (GDestroyNotify function, gpointer data);

/* A private queue, whose owner can wait for it. With one thread, it runs its functions in order. */
typedef struct CudapipeWorkQueue CudapipeWorkQueue;

CudapipeWorkQueue *cudapipe_work_queue_new (const char *thread_name, guint max_threads);
/* Waits until every function has run. */
void cudapipe_work_queue_free (CudapipeWorkQueue *queue);

/* With no queue, this is cudapipe_defer. */
void cudapipe_work_queue_add (
    CudapipeWorkQueue *queue, CudapipeMark *mark, GDestroyNotify function, gpointer data);

/* The driver's own wait cannot be interrupted; these can, and then give FALSE. The first waits for
 * a mark, and the second for every function that has been added. */
gboolean cudapipe_work_queue_wait_for_mark (CudapipeWorkQueue *queue, CudapipeMark *mark);
gboolean cudapipe_work_queue_drain (CudapipeWorkQueue *queue);
void cudapipe_work_queue_set_interrupted (CudapipeWorkQueue *queue, gboolean interrupted);
gboolean cudapipe_work_queue_is_interrupted (CudapipeWorkQueue *queue);
