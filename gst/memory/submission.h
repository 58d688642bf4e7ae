/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one way to put work on frames into a stream: wait for their fences, queue the work, mark the
 * stream, and close the accesses at that mark. */
#pragma once

#include "cuda/stopwatch.h"
#include "memory/access.h"

typedef struct {
  /* Every input and output. All are closed, whatever happens. */
  CudapipeAccess **accesses;
  guint n_accesses;
  /* Queues the work, under the stream's guard. */
  gboolean (*function) (gpointer data, const CudapipeStream *stream, GError **error);
  gpointer data;

  const CudapipeStream *stream;
  CudapipeWorkQueue *queue;     /* closes what has no fence; NULL makes that deferred work */
  CudapipeStopwatch *stopwatch; /* may be NULL */

  /* Filled in, also after a failure, since some of the work may be on its way. NULL means that
   * none is. */
  CudapipeMark *end;
} CudapipeSubmission;

gboolean cudapipe_submit (CudapipeSubmission *submission, GError **error);
/* Submits a copy of one frame, and closes both accesses. `submission` gives only the stream, the
 * queue and the stopwatch, and gets the end. */
gboolean cudapipe_submit_copy (CudapipeSubmission *submission, CudapipeAccess *to,
    CudapipeAccess *from, const CudapipeLayout *layout, GError **error);

void cudapipe_submission_clear (CudapipeSubmission *submission);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CudapipeSubmission, cudapipe_submission_clear)
