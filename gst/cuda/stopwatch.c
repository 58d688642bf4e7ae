/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts a pair of timed events around one frame in every so many. */
#include "cuda/stopwatch.h"

#define FRAMES_PER_SAMPLE 64

gboolean
cudapipe_stopwatch_start (CudapipeStopwatch *watch, const CudapipeStream *stream, GError **error)
{
  /* The first frame is not timed, since it also pays for setting things up. */
  if (watch->n_frames++ % FRAMES_PER_SAMPLE != 1 || watch->unread)
    return TRUE;
  watch->running = (watch->start || CUDAPIPE_CALL (error, cuEventCreate, &watch->start, 0)) &&
      (watch->stop || CUDAPIPE_CALL (error, cuEventCreate, &watch->stop, 0)) &&
      CUDAPIPE_CALL (error, cuEventRecord, watch->start, stream->handle);
  return watch->running;
}

gboolean
cudapipe_stopwatch_stop (CudapipeStopwatch *watch, const CudapipeStream *stream, GError **error)
{
  if (!watch->running)
    return TRUE;
  watch->running = FALSE;
  watch->unread = CUDAPIPE_CALL (error, cuEventRecord, watch->stop, stream->handle);
  return watch->unread;
}

GstClockTime
cudapipe_stopwatch_read (CudapipeStopwatch *watch, CudapipeContext *context)
{
  float milliseconds = 0;

  if (!watch->unread)
    return GST_CLOCK_TIME_NONE;
  CUDAPIPE_GUARD_OR_RETURN (context, NULL, GST_CLOCK_TIME_NONE);
  /* Asking for the time too early would show as an error in a user's compute-sanitizer run. */
  watch->unread = cudapipe_driver.cuEventQuery (watch->stop) == CUDA_ERROR_NOT_READY;
  if (watch->unread)
    return GST_CLOCK_TIME_NONE;
  CUresult result = cudapipe_driver.cuEventElapsedTime (&milliseconds, watch->start, watch->stop);
  return result == CUDA_SUCCESS ? (GstClockTime) (milliseconds * 1e6) : GST_CLOCK_TIME_NONE;
}

void
cudapipe_stopwatch_clear (CudapipeStopwatch *watch, CudapipeContext *context)
{
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;

  if (watch->start && cudapipe_guard_enter_to_clean (&guard, context))
    CUDAPIPE_CALL (NULL, cuEventDestroy, watch->start);
  if (watch->stop)
    CUDAPIPE_CALL (NULL, cuEventDestroy, watch->stop);
}
