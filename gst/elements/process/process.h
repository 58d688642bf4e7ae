/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The state of cudaprocess, which several files share. process.c is its GStreamer side, changes.c
 * takes in new property values, fields.c holds frames for deinterlacing, and job.h is what it does
 * with each frame. */
#pragma once

#include "render/deinterlace/deinterlacer.h"
#include "render/deinterlace/field-queue.h"
#include "render/graphics/boxes.h"
#include "render/graphics/overlays.h"
#include "render/runner.h"
#include "render/unpack.h"
#include "stage/chain-editor.h"
#include "stage/element.h"
#include "elements/process/caps.h"
#include "elements/process/orientation.h"
#include "render/settings.h"

typedef struct {
  CudapipeElement parent;
  CudapipeChainEditor *editor;

  /* Under the object lock. */
  CudapipeSettings wanted;
  CudapipeRequest last_request;
  CudapipePlacement last_placement; /* in the lines of a frame, even if the request is a field's */
  gboolean has_last_request;
  CudapipeDeinterlace adopted_deinterlace; /* that of `settings` */
  GstClockTime latency;

  /* The streaming thread's. */
  CudapipeSettings settings;
  CudapipeFixation fixation; /* what the settings, the chain and the tags ask of the caps */
  CudapipeChain *chain;
  CudapipeOrientation orientation;
  GstCaps *in_caps, *out_caps;
  GstCaps *offered_caps;   /* the outputs that downstream allowed in the last negotiation */
  CudapipeLayout unpacked; /* the video that the engine sees in place of a tensor */
  CudapipeRequest request; /* what the caps decide */
  CudapipeRunner *runner;
  CudapipePainter *painter;
  CudapipePrepass *prepass;
  guint64 runner_stream_id; /* of the stream that those three belong to */
  CudapipeOverlays *overlays;
  CudapipeLabeller *labeller;
  CudapipeFieldQueue *fields;
  CudapipeDeinterlace configured_deinterlace; /* which, with the caps, has decided the next two */
  gboolean deinterlaces, doubles_rate;
  const CudapipeFieldWindow *window; /* of the frame that is being made, if it comes from a field */
  GstClockTime stream_time;          /* of that frame */
  guint frame_index;
} CudapipeProcess;

extern guint cudapipe_process_signal;

/* Makes the properties' values those of the frames that follow these caps. */
void cudapipe_process_adopt_for_caps (CudapipeProcess *self, GstCaps *caps);
/* Makes them those of this buffer, and says whether the output's caps must change for it. */
gboolean cudapipe_process_adopt_for_buffer (CudapipeProcess *self, GstBuffer *buffer);

/* The framing that the settings ask for, with the direction resolved. */
CudapipeFraming cudapipe_process_get_framing (
    const CudapipeProcess *self, const CudapipeSettings *settings);

/* The request for a buffer's whole frame, or for a plain one of this layout if `buffer` is NULL. */
gboolean cudapipe_process_make_request (const CudapipeProcess *self,
    const CudapipeSettings *settings, GstBuffer *buffer, const CudapipeLayout *layout,
    gboolean deinterlaced, CudapipeRequest *request, GError **error);

GstFlowReturn cudapipe_process_frame (
    CudapipeElement *element, GstBuffer *in, GstBuffer **out, GError **error);
