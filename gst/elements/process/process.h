/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudaprocess. process.c is its GStreamer side, and frame.c what it does with each frame.
 */
#pragma once

#include "render/runner.h"
#include "stage/chain-editor.h"
#include "stage/element.h"
#include "elements/process/settings.h"

typedef struct {
  CudapipeElement parent;
  CudapipeChainEditor *editor;

  /* Under the object lock. */
  CudapipeSettings wanted;
  CudapipeRequest last_request;
  gboolean has_last_request;

  /* The streaming thread's. */
  CudapipeSettings settings; /* as negotiated, with the direction resolved */
  CudapipeChain *chain;
  GstVideoOrientationMethod tagged_direction;
  gboolean tag_is_applied;
  GstCaps *in_caps, *out_caps;
  CudapipeRequest request; /* what the caps decide */
  CudapipeRunner *runner;
  guint64 runner_stream_id;
  guint frame_index;
} CudapipeProcess;

extern guint cudapipe_process_signal;

/* The request for a buffer, or for a plain one of the negotiated caps if that is NULL. */
gboolean cudapipe_process_make_request (CudapipeProcess *self, GstBuffer *buffer,
    const CudapipeLayout *layout, CudapipeRequest *request, GError **error);

GstFlowReturn cudapipe_process_frame (
    CudapipeElement *element, GstBuffer *in, GstBuffer **out, GError **error);
