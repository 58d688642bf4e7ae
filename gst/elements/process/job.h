/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The making of one output frame, which frame.c leads. deinterlacing.c and drawing.c have parts in
 * it. */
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
  gboolean converts_nothing;   /* it only has a prepass or graphics, if those */
  GArray *regions;             /* of CudapipeLabelledBox, if an effect wants them */

  /* For deinterlacing. `from` holds the middle field. */
  CudapipeFieldPlanes fields;
  CudapipeAccess *neighbours[CUDAPIPE_WINDOW_FIELDS - 1];
  guint n_neighbours;
} CudapipeJob;

/* Takes an input, and gives it back, or else a copy that kernels on the stage's stream can read. */
CudapipeAccess *cudapipe_job_make_readable (
    const CudapipeJob *job, CudapipeAccess *access, GError **error);

gboolean cudapipe_job_deinterlaces (const CudapipeJob *job);
/* Opens the buffers of the element's window. */
gboolean cudapipe_job_open_fields (CudapipeJob *job, GError **error);

/* Gives the element's painter this frame's boxes and overlays. */
gboolean cudapipe_job_collect_graphics (const CudapipeJob *job, GError **error);
/* Draws them on the output, under the stream's guard. */
gboolean cudapipe_job_queue_graphics (const CudapipeJob *job, GError **error);

/* For a frame that needs nothing but its graphics: whether they can be drawn on the input itself,
 * and doing so. */
gboolean cudapipe_job_can_draw_in_place (const CudapipeJob *job);
GstFlowReturn cudapipe_job_draw_in_place (CudapipeJob *job, GstBuffer **out, GError **error);
