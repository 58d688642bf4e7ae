/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a progressive frame from a field and its neighbours in time, in the stream's own format and
 * in one launch. It needs no NVRTC. A deinterlacer belongs to one stream, and one thread uses it.
 */
#pragma once

#include "deinterlace/abi.h"
#include "memory/access.h"
#include "render/request.h"

typedef struct CudapipeDeinterlacer CudapipeDeinterlacer;

typedef struct {
  const CudapipeLayout *layout; /* of every buffer */
  /* Those of the buffer that holds each field, with addresses and pitches that are multiples of 16.
   * Any but the middle one may be NULL. */
  const CudapipePlanes *planes[CUDAPIPE_WINDOW_FIELDS];
  CudapipeParity parity; /* of the middle one */
} CudapipeFieldPlanes;

/* The stream must outlast the deinterlacer's last launch, but not the deinterlacer. */
CudapipeDeinterlacer *cudapipe_deinterlacer_new (const CudapipeStream *stream);
/* Does not wait. */
void cudapipe_deinterlacer_free (CudapipeDeinterlacer *deinterlacer);

/* Loads the kernel, as cudapipe_lone_kernel_load does. */
gboolean cudapipe_deinterlacer_prepare (
    CudapipeDeinterlacer *deinterlacer, guint *n_loaded, GError **error);

/* Memory for a frame that only later work on the same stream reads. */
gboolean cudapipe_deinterlacer_reserve_frame (CudapipeDeinterlacer *deinterlacer,
    const CudapipeLayout *layout, CudapipePlanes *planes, GError **error);

/* Under the stream's guard. Even if it fails, mark the stream and end the frame. */
gboolean cudapipe_deinterlacer_queue (CudapipeDeinterlacer *deinterlacer,
    const CudapipeFieldPlanes *fields, const CudapipePlanes *out, GError **error);
void cudapipe_deinterlacer_end_frame (CudapipeDeinterlacer *deinterlacer, CudapipeMark *end);
