/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the files of cudabatch share. Each sink pad's thread checks its frames and queues them, and
 * the source pad's thread makes batches of the queues. */
#pragma once

#include "render/rows/batch.h"
#include "stage/stage.h"

/* A frame that waits for a row. It is in our own memory, where a kernel can read it. */
typedef struct {
  GstBuffer *buffer;
  GstCaps *caps;
  GstSegment segment;
  CudapipeLayout layout;
  CudapipeRequest request;
  guint pad;
  gint64 arrival;          /* monotonic time, in microseconds */
  GstClockTime video_sent; /* its pad's, when it came */
} CudapipeArrival;

typedef struct {
  GstPad parent;
  guint number;

  /* Under the element's `lock`. */
  GQueue queue; /* of CudapipeArrival, the oldest first */
  gboolean is_flushing, has_ended, is_live;
  gboolean is_silent; /* a batch has waited for it in vain, and it has sent nothing since */
  guint64 n_received, n_dropped, n_refused;
  GstClockTime last_pts, video_sent; /* the second adds up the steps of the first */

  /* Its streaming thread's. */
  GstCaps *caps;
  CudapipeLayout layout;
  GstSegment segment;
  CudapipeStream stream;  /* for copies; opened on first use */
  CudapipeRequest loaded; /* the last request whose kernels it has loaded */
  gboolean knows_liveness, has_warned;
} CudapipeBatchPad;

typedef struct {
  GstElement parent;
  GstPad *source;
  CudapipeStage stage; /* the source pad's thread is its streaming thread */

  GMutex lock;
  GCond has_frames, has_room;
  CudapipeSettings settings;
  GstClockTime max_wait, max_age;
  GQueue pads; /* in the order of their next turns */
  guint next_number;
  GstFlowReturn flow; /* why no more batches can leave */

  /* Set once under `negotiation`, and constant from then until the element stops. */
  GMutex negotiation;
  GstCaps *caps;
  CudapipeRowTensor tensor;
  gboolean has_specialised;

  /* The source pad's thread's. */
  CudapipeBatcher *batcher;
  gboolean has_started;
  GstClockTime last_time;
} CudapipeBatch;

/* A sink pad's thread: pad.c. */

GType cudapipe_batch_pad_get_type (void);

/* The queues, and the rules by which a batch leaves: queues.c. All take the lock themselves. */

void cudapipe_arrival_free (CudapipeArrival *arrival);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudapipeArrival, cudapipe_arrival_free)

/* Takes the frame. For a source that is not live, it waits for room. */
GstFlowReturn cudapipe_batch_enqueue (
    CudapipeBatch *self, CudapipeBatchPad *pad, CudapipeArrival *arrival);
/* Flushing drops the pad's frames and wakes its thread. Either way, the pad has not ended. */
void cudapipe_batch_set_flushing (CudapipeBatch *self, CudapipeBatchPad *pad, gboolean flushing);
void cudapipe_batch_set_ended (CudapipeBatch *self, CudapipeBatchPad *pad, gboolean ended);
/* Anything but GST_FLOW_OK wakes every thread, and is what they get from then on. */
void cudapipe_batch_set_flow (CudapipeBatch *self, GstFlowReturn flow);
/* Sleeps until a batch is due, and adds its frames to `arrivals`. It may also return with none. */
GstFlowReturn cudapipe_batch_collect (CudapipeBatch *self, GPtrArray *arrivals, gboolean *is_live);

/* The source pad: source.c. */

/* Fixes the tensor, if that has not been done. Any thread may call. */
gboolean cudapipe_batch_negotiate (CudapipeBatch *self, GError **error);
gboolean cudapipe_batch_activate_source (
    GstPad *pad, GstObject *parent, GstPadMode mode, gboolean active);

/* The meta that cudapipe/meta.h reads: meta.c. */

void cudapipe_batch_add_meta (GstBuffer *buffer, const GPtrArray *arrivals);
