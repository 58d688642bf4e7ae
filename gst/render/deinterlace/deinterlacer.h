/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a progressive frame from a field and its neighbours in time, in the stream's own format and
 * in one launch.
 */
#pragma once

#include "deinterlace/abi.h"
#include "render/prepass.h"
#include "render/request.h"

typedef struct {
  const CudapipeLayout *layout; /* of every buffer */
  /* Those of the buffer that holds each field, with addresses and pitches that are multiples of 16.
   * Any but the middle one may be NULL. */
  const CudapipePlanes *planes[CUDAPIPE_WINDOW_FIELDS];
  CudapipeParity parity; /* of the middle one */
} CudapipeFieldPlanes;

/* Queues the launch. */
gboolean cudapipe_deinterlace (CudapipePrepass *prepass, const CudapipeFieldPlanes *fields,
    const CudapipePlanes *out, GError **error);
