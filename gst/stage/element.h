/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of all three elements: the context, errors, flushing and statistics. */
#pragma once

#include "stage/move.h"

#include <gst/base/gstbasetransform.h>

typedef struct {
  guint64 frames, bytes, launches, compiles, slow_frames;
  guint64 gpu_frames, timed_frames;
  GstClockTime timed_time;
  guint pool_frames;
  guint64 pool_bytes;
} CudapipeStats;

typedef struct {
  GstBaseTransform parent;

  /* Under the object lock. */
  int device_id;
  char *device_uuid;
  CudapipeContext *context;
  gboolean discovering;
  CudapipeStats stats;
  GstBufferPool *offered_pool;

  /* The streaming thread's. */
  CudapipeWorker *worker;
  CudapipeLayout in, out;
  guint slow_paths_told;
  gboolean frame_was_slow;

  CudapipeWorkQueue *watcher;
  int failed;
} CudapipeElement;

typedef struct {
  GstBaseTransformClass parent_class;

  /* Takes `in`. Leaves `out` NULL if there is nothing to push now. */
  GstFlowReturn (*process) (CudapipeElement *self, GstBuffer *in, GstBuffer **out, GError **error);
} CudapipeElementClass;

GType cudapipe_element_get_type (void);
#define CUDAPIPE_TYPE_ELEMENT (cudapipe_element_get_type ())
#define CUDAPIPE_ELEMENT(object) \
  (G_TYPE_CHECK_INSTANCE_CAST (object, CUDAPIPE_TYPE_ELEMENT, CudapipeElement))

#define CUDAPIPE_AUTHOR "The gst-cudapipe developers"

/* Takes the caps. */
void cudapipe_element_class_add_pads (GstElementClass *klass, GstCaps *sink, GstCaps *source);

/* Posts the element's one error; later ones would only be its consequences. Any thread may call. */
void cudapipe_element_fail (CudapipeElement *self, const GError *error);
/* For a new start, which may fail anew. */
void cudapipe_element_forget_failure (CudapipeElement *self);

/* A new reference, or NULL in the NULL state. Any thread may call. */
CudapipeContext *cudapipe_element_get_context (CudapipeElement *self);

/* Opens an input buffer for reading, gives its layout, and follows it into its context if no device
 * was chosen. That replaces the worker. */
CudapipeAccess *cudapipe_element_open_input (
    CudapipeElement *self, GstBuffer *buffer, CudapipeLayout *layout, GError **error);

/* Whether the planes can be used on the worker's stream. */
gboolean cudapipe_element_can_reach (CudapipeElement *self, const CudapipePlanes *planes);

/* Takes `from`, and makes the output frame a copy of it. */
GstFlowReturn cudapipe_element_transfer (CudapipeElement *self, CudapipeAccess *from,
    const CudapipeLayout *layout, gboolean to_device, GstBuffer **out, GError **error);
