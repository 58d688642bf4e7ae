/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stage is what any of our elements embeds, whatever its base class and however many pads it
 * has: its context, its one error, its statistics, its stream and its pools. The element calls
 * these functions from its own virtual methods, as element.c does for a GstBaseTransform. */
#pragma once

#include "memory/recycler.h"
#include "memory/submission.h"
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
  CUDAPIPE_SLOW_REPACKED,     /* device memory that the stock elements could not have taken */
  CUDAPIPE_SLOW_NO_COMPILER,  /* the generic kernels */
  CUDAPIPE_SLOW_GL_THROUGH_HOST,
} CudapipeSlowPath;

typedef struct {
  guint64 frames, bytes, launches, compiles, slow_frames;
  guint64 gpu_frames, timed_frames;
  GstClockTime timed_time;
  guint pool_frames; /* these two are zero until the stage stops, and then keep its last figures */
  guint64 pool_bytes;
} CudapipeStats;

typedef struct {
  CudapipeRecycler *recycler; /* changed under the object lock, for the statistics' sake */
  GstVideoInfo placed;
  gboolean on_device;
} CudapipeStagePool;

typedef struct {
  GstElement *element;
  CudapipeWorkQueue *queue; /* for what follows this stage's frames; it is drained on stopping */
  int failed;               /* atomic */

  /* Under the element's object lock. */
  int device_id;
  char *device_uuid;
  CudapipeContext *context;
  gboolean discovering;
  CudapipeStats stats;
  GstBufferPool *offered_pool;

  /* The streaming thread's, from start to stop. */
  CudapipeStream stream;     /* its id changes when the stage follows frames into another context */
  CudapipeStream far_stream; /* in the context that frames come from, when that is another */
  CudapipeStopwatch stopwatch;
  CudapipePace pace;
  CudapipeStagePool pools[CUDAPIPE_N_POOLS];
  CudapipeMark *in_flight[CUDAPIPE_FRAMES_IN_FLIGHT]; /* the oldest first */
  guint slow_paths_told;
  GHashTable *warnings; /* the texts that cudapipe_stage_warn_once has posted */
  gboolean frame_was_slow;
} CudapipeStage;

/* Its life and its properties: stage.c. */

void cudapipe_stage_init (CudapipeStage *stage, GstElement *element);
void cudapipe_stage_clear (CudapipeStage *stage);

/* cuda-device-id, cuda-device-uuid and stats, numbered from 1. Gives the next free number. */
guint cudapipe_stage_install_properties (GObjectClass *klass);
void cudapipe_stage_set_property (CudapipeStage *stage, guint id, const GValue *value);
void cudapipe_stage_get_property (CudapipeStage *stage, guint id, GValue *value);

/* In place of chaining up to `parent_class`. It finds the context on the way to READY, wakes the
 * streaming thread on the way back, and lets go of the context on the way to NULL. */
GstStateChangeReturn cudapipe_stage_change_state (
    CudapipeStage *stage, GstElementClass *parent_class, GstStateChange transition);

/* Opens the stream, or posts the error. */
gboolean cudapipe_stage_start (CudapipeStage *stage);
/* Waits until the GPU has let go of upstream's memory. Our own has fences, and is not waited for.
 */
void cudapipe_stage_stop (CudapipeStage *stage);
/* While it flushes, every wait for the GPU gives GST_FLOW_FLUSHING. Any thread may call. */
void cudapipe_stage_set_flushing (CudapipeStage *stage, gboolean flushing);
gboolean cudapipe_stage_is_flushing (CudapipeStage *stage);

/* Asks upstream whether any source is live. Call it for new caps and for a new segment. */
void cudapipe_stage_update_liveness (CudapipeStage *stage);
/* For EOS: drains, and gives idle frames back. */
void cudapipe_stage_end_stream (CudapipeStage *stage);

/* Moves the stage into the context of a frame, unless a device was chosen or that is NULL. */
gboolean cudapipe_stage_follow (CudapipeStage *stage, CudapipeContext *context, GError **error);

/* Its context: discovery.c. Any thread may call. */

gboolean cudapipe_stage_discover_context (CudapipeStage *stage, GError **error);
/* A new reference, or NULL in the NULL state. */
CudapipeContext *cudapipe_stage_get_context (CudapipeStage *stage);
void cudapipe_stage_set_context (CudapipeStage *stage, CudapipeContext *context);
/* Whether cuda-device-id or cuda-device-uuid is set. */
gboolean cudapipe_stage_has_chosen_device (CudapipeStage *stage);

gboolean cudapipe_query_is_for_context (GstQuery *query);
/* Answers such a query that arrived on a pad of `direction`, or passes it on. */
gboolean cudapipe_stage_answer_context_query (
    CudapipeStage *stage, GstPadDirection direction, GstQuery *query);

/* Its one error: failure.c. Any thread may call. */

/* Posts the element's first error. Later ones would only be its consequences. */
void cudapipe_stage_fail (CudapipeStage *stage, const GError *error);
/* For a new start, which may fail anew. */
void cudapipe_stage_forget_failure (CudapipeStage *stage);

/* The work on each frame: work.c. On the streaming thread. */

/* Around everything that the element does for one output frame. The end posts `error`, if any. */
void cudapipe_stage_begin_frame (CudapipeStage *stage);
void cudapipe_stage_end_frame (CudapipeStage *stage, GstFlowReturn flow, const GError *error);

/* Posts a warning about the stream, unless the same text has been posted since the start. */
void cudapipe_stage_warn_once (CudapipeStage *stage, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Whether the planes can be used on the stage's stream. */
gboolean cudapipe_stage_can_reach (const CudapipeStage *stage, const CudapipePlanes *planes);

/* A buffer with a video meta. In host memory it has the default layout. */
GstBuffer *cudapipe_stage_new_buffer (CudapipeStage *stage, CudapipePoolRole role,
    const CudapipeLayout *layout, gboolean on_device, GError **error);
/* The same, into an empty buffer. */
gboolean cudapipe_stage_fill_buffer (CudapipeStage *stage, GstBuffer *buffer, CudapipePoolRole role,
    const CudapipeLayout *layout, gboolean on_device, GError **error);

/* Back-pressure: waits until another frame may be queued. The second waits for all of them, and for
 * the queue to let go of their inputs. Both report a failure of that work. */
GstFlowReturn cudapipe_stage_wait_for_room (CudapipeStage *stage, GError **error);
GstFlowReturn cudapipe_stage_wait_for_all (CudapipeStage *stage, GError **error);
/* Waits for all, and posts the error of a frame that failed. */
void cudapipe_stage_drain (CudapipeStage *stage);

/* cudapipe_submit on the stage's stream, for the work that makes an output frame. That work is
 * timed, and counts as in flight. The stage fills in the stream, the queue and the stopwatch. */
gboolean cudapipe_stage_submit (
    CudapipeStage *stage, CudapipeSubmission *submission, GError **error);
/* Counts a frame as in flight until `end`, for work that was submitted in another way. */
void cudapipe_stage_add_frame (CudapipeStage *stage, CudapipeMark *end);
/* The end of the last frame's work, or NULL. */
CudapipeMark *cudapipe_stage_last_frame (const CudapipeStage *stage);
