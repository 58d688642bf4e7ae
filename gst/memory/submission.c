/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Orders work after the fences of its frames, and leaves its own mark in them. */
#include "memory/submission.h"

#include "memory/copy.h"

typedef struct {
  CudapipeAccess *to, *from;
  const CudapipeLayout *layout;
} Copy;

static gboolean
queue_work (const CudapipeSubmission *submission, GError **error)
{
  const CudapipeStream *stream = submission->stream;
  CudapipeStopwatch *stopwatch = submission->stopwatch;

  for (guint i = 0; i < submission->n_accesses; i++) {
    if (!cudapipe_access_wait_on_gpu (submission->accesses[i], stream, error))
      return FALSE;
  }
  return (!stopwatch || cudapipe_stopwatch_start (stopwatch, stream, error)) &&
      submission->function (submission->data, stream, error) &&
      (!stopwatch || cudapipe_stopwatch_stop (stopwatch, stream, error));
}

gboolean
cudapipe_submit (CudapipeSubmission *submission, GError **error)
{
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;
  gboolean entered = cudapipe_guard_enter (&guard, submission->stream->context, error);
  gboolean queued = entered && queue_work (submission, error);

  submission->end =
      entered ? cudapipe_stream_mark (submission->stream, queued ? error : NULL) : NULL;
  for (guint i = 0; i < submission->n_accesses; i++)
    cudapipe_access_close_at (submission->accesses[i], submission->end, submission->queue);
  return queued && submission->end;
}

static gboolean
queue_copy (gpointer data, const CudapipeStream *stream, GError **error)
{
  const Copy *copy = data;

  return cudapipe_copy_async (&copy->to->planes, &copy->from->planes, copy->layout, stream, error);
}

gboolean
cudapipe_submit_copy (CudapipeSubmission *submission, CudapipeAccess *to, CudapipeAccess *from,
    const CudapipeLayout *layout, GError **error)
{
  CudapipeSubmission copying = { (CudapipeAccess *[]){ to, from }, 2, queue_copy,
    &(Copy){ to, from, layout }, submission->stream, submission->queue, submission->stopwatch };
  gboolean submitted = cudapipe_submit (&copying, error);

  submission->end = copying.end;
  return submitted;
}

void
cudapipe_submission_clear (CudapipeSubmission *submission)
{
  cudapipe_mark_replace (&submission->end, NULL);
}
