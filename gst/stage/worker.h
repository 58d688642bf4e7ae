/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that an element has in one context, so that it can be replaced as a whole: a stream, pools
 * and the frames in flight. Only the streaming thread uses it. */
#pragma once

#include "memory/access.h"
#include "memory/recycler.h"
#include "cuda/stopwatch.h"
#include "stage/pace.h"

typedef enum {
  CUDAPIPE_POOL_OUTPUT,
  CUDAPIPE_POOL_INPUT,   /* device copies of input that cannot be used where it is */
  CUDAPIPE_POOL_STAGING, /* pinned memory on the way to the device */
  CUDAPIPE_N_POOLS,
} CudapipePoolRole;

typedef enum {
  CUDAPIPE_SLOW_NONE,
  CUDAPIPE_SLOW_STAGED,       /* pageable memory, which the CPU copied first */
  CUDAPIPE_SLOW_PINNED_LIMIT, /* our own host memory, which could not be pinned */
  CUDAPIPE_SLOW_NO_PEER,      /* from another GPU through the host */
  CUDAPIPE_SLOW_NOT_ON_GPU,   /* system memory under CUDA caps */
  CUDAPIPE_SLOW_REALIGNED,    /* device memory that kernels cannot read in place */
  CUDAPIPE_SLOW_NO_COMPILER,  /* the generic kernels */
  CUDAPIPE_SLOW_GL_THROUGH_HOST,
} CudapipeSlowPath;

typedef struct {
  CudapipeContext *context;
  CudapipeStream stream;
  CudapipeStream far_stream;  /* in the context that frames come from, when that is another */
  CudapipeWorkQueue *watcher; /* the element's */
  CudapipeStopwatch stopwatch;
  CudapipePace pace;

  struct {
    CudapipeRecycler *recycler;
    GstVideoInfo placed;
    gboolean on_device;
  } pools[CUDAPIPE_N_POOLS];

  CudapipeMark *in_flight[CUDAPIPE_FRAMES_IN_FLIGHT]; /* the oldest first */
} CudapipeWorker;

CudapipeWorker *cudapipe_worker_new (
    CudapipeContext *context, CudapipeWorkQueue *watcher, GError **error);
/* Does not wait: memories that are still in use have fences. */
void cudapipe_worker_free (CudapipeWorker *worker);

/* A buffer with a video meta. In host memory it has the default layout. */
GstBuffer *cudapipe_worker_new_buffer (CudapipeWorker *worker, CudapipePoolRole role,
    const CudapipeLayout *layout, gboolean on_device, GError **error);

/* Notes where a frame's work ends. */
void cudapipe_worker_add_frame (CudapipeWorker *worker, CudapipeMark *mark);
/* The end of the last frame's work, or NULL. */
CudapipeMark *cudapipe_worker_last_frame (const CudapipeWorker *worker);

/* Back-pressure: waits until another frame may be queued. The second waits for all of them, and for
 * the watcher to let go of their inputs. Both report a failure of that work. */
GstFlowReturn cudapipe_worker_wait_for_room (CudapipeWorker *worker, GError **error);
GstFlowReturn cudapipe_worker_finish (CudapipeWorker *worker, GError **error);
