/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The making of one output frame, which frame.c leads and drawing.c has a part in. */
#pragma once

#include "elements/process/process.h"

typedef struct {
  CudapipeProcess *element;
  GstBuffer *in;
  gboolean in_is_private; /* nobody else has the buffer or its memory */
  CudapipeLayout layout;
  CudapipeAccess *from, *to;
  CudapipeRequest request;
  CudapipePlacement placement; /* in the lines of a frame, as metas count them */
  GstClockTime stream_time;
  GArray *regions; /* of CudapipeLabelledBox, if an effect wants them */
} CudapipeJob;

/* Takes the text. */
void cudapipe_process_warn_once (CudapipeProcess *self, char *text);

/* Gives the element's painter this frame's boxes and overlays. */
gboolean cudapipe_job_collect_graphics (const CudapipeJob *job, GError **error);
/* Draws them on the output, under the stream's guard. */
gboolean cudapipe_job_queue_graphics (const CudapipeJob *job, GError **error);

/* For a frame that needs nothing but its graphics: whether they can be drawn on the input itself,
 * and doing so. */
gboolean cudapipe_job_can_draw_in_place (const CudapipeJob *job);
GstFlowReturn cudapipe_job_draw_in_place (CudapipeJob *job, GstBuffer **out, GError **error);
