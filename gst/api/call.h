/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One call of a converter: it borrows the caller's stream and a worker, opens its buffers, and
 * submits one piece of work. */
#pragma once

#include "memory/submission.h"
#include "render/rows/draw.h"
#include "render/runner.h"

#include <cudapipe/converter.h>

typedef enum {
  CUDAPIPE_AREA_BOXES,
  CUDAPIPE_AREA_CLASSES,
  CUDAPIPE_AREA_FRAMES,
  CUDAPIPE_N_WORKER_AREAS,
} CudapipeWorkerArea;

/* What lasts from one call on a stream to the next. */
typedef struct {
  CudapipeStream stream;
  CudapipeWorkspace workspace;
  CudapipeArea areas[CUDAPIPE_N_WORKER_AREAS];
  CudapipeRowKernels *kernels;
  CudapipeDrawer *drawer; /* made on first use */
  GQueue runners;
} CudapipeWorker;

typedef struct {
  CudapipeConverter *converter;
  CudapipeGuard guard;
  CudapipeWorker *worker;
  GPtrArray *accesses;
} CudapipeCall;

/* A sample's buffer, open for reading, where a kernel can read it. */
typedef struct {
  CudapipeLayout layout;
  const CudapipePlanes *planes;
} CudapipeInput;

/* `call` starts zeroed, and is cleared even if this fails. */
gboolean cudapipe_call_begin (
    CudapipeCall *call, CudapipeConverter *converter, CUstream stream, GError **error);
void cudapipe_call_clear (CudapipeCall *call);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CudapipeCall, cudapipe_call_clear)

/* Before any input is opened, since that holds its buffer. Accepts NULL. */
gboolean cudapipe_check_writable (GstBuffer *out, GError **error);

gboolean cudapipe_call_open_frame (CudapipeCall *call, GstSample *frame, CudapipeMedia media,
    CudapipeInput *input, GError **error);
/* Numbers in system memory go to the GPU by way of `area`. `what` names them in an error. */
gboolean cudapipe_call_open_numbers (CudapipeCall *call, GstSample *sample, const char *what,
    CudapipeWorkerArea area, CudapipeNumbersArg *numbers, GError **error);
/* The planes last until the call is submitted. */
const CudapipePlanes *cudapipe_call_open_output (
    CudapipeCall *call, GstBuffer *out, const CudapipeLayout *layout, GError **error);

/* The worker's runner for the formats of this request, with its plan chosen. */
CudapipeRunner *cudapipe_call_prepare_runner (
    CudapipeCall *call, const CudapipeRequest *request, GError **error);

/* The caller has set the submission's function and data, and ends with its mark whatever else the
 * function has used. */
gboolean cudapipe_call_submit (CudapipeCall *call, CudapipeSubmission *submission, GError **error);
