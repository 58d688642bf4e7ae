/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Queues a plan's launches on one stream, frame after frame, and keeps the memory that they need.
 * Only one thread uses it. */
#pragma once

#include "render/dispatch.h"
#include "render/effect-state.h"
#include "memory/access.h"

typedef struct CudapipeRunner CudapipeRunner;

typedef struct {
  const CudapipePlanes *in, *out; /* the input's addresses and pitches are multiples of 16 */
  GstClockTime stream_time;
  guint index;
  const GArray *regions; /* of CudapipeLabelledBox; may be NULL */
  const GArray *inputs;  /* of CudapipeNamedImage; may be NULL */
} CudapipeRun;

/* What kernels are told of the frame. */
CudapipeMoment cudapipe_describe_moment (const CudapipeRequest *request, const CudapipeRun *run);

/* The stream must outlast the runner's last launch, but not the runner. */
CudapipeRunner *cudapipe_runner_new (const CudapipeStream *stream);
/* Does not wait. */
void cudapipe_runner_free (CudapipeRunner *runner);

/* Chooses what the next frame runs. */
CudapipeDispatch *cudapipe_runner_prepare (
    CudapipeRunner *runner, const CudapipeRequest *request, CudapipeChain *chain, GError **error);

/* Under the stream's guard. Even if it fails, mark the stream and end the frame. */
gboolean cudapipe_runner_queue_frame (
    CudapipeRunner *runner, const CudapipeRun *run, GError **error);
/* Gives the fenced block that the frame's results will arrive in, or NULL if it has none. */
GstMemory *cudapipe_runner_end_frame (CudapipeRunner *runner, CudapipeMark *end);

/* The next frame has no previous one. */
void cudapipe_runner_forget_history (CudapipeRunner *runner);
