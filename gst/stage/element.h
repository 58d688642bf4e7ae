/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A GstBaseTransform around a stage, for the elements that have one input and one output. */
#pragma once

#include "stage/move.h"

#include <gst/base/gstbasetransform.h>

typedef struct {
  GstBaseTransform parent;
  CudapipeStage stage;
  CudapipeLayout in, out; /* the streaming thread's */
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

/* Opens an input buffer for reading, gives its layout, and has the stage follow it. */
CudapipeAccess *cudapipe_element_open_input (
    CudapipeElement *self, GstBuffer *buffer, CudapipeLayout *layout, GError **error);

/* Whether the sink pad is flushing or closed. If not, the element cannot stop while the caller
 * holds that pad's stream lock. */
gboolean cudapipe_element_is_flushing (CudapipeElement *self);
