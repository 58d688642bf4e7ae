/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stage/move.h"

#include "memory/copy.h"
#include "memory/pinned-memory.h"

/* Takes `from`. Gives the end of the copy. */
static CudapipeMark *
copy_on_gpu (CudapipeWorker *worker, const CudapipeStream *stream, CudapipeStopwatch *watch,
    GstBuffer *target, CudapipeAccess *taken, const CudapipeLayout *layout, GError **error)
{
  g_autoptr (CudapipeAccess) from = taken;
  g_autoptr (CudapipeAccess) to = cudapipe_access_open (target, layout, GST_MAP_WRITE, error);

  /* A copy to pageable memory blocks, and the driver would spin until the frame is written. */
  if (!to || (cudapipe_access_is_pageable (to) && !cudapipe_access_wait_on_host (from, error)))
    return NULL;
  CUDAPIPE_GUARD_OR_RETURN (stream->context, error, NULL);
  gboolean queued = cudapipe_access_wait_on_gpu (from, stream, error) &&
      cudapipe_access_wait_on_gpu (to, stream, error) &&
      (!watch || cudapipe_stopwatch_start (watch, stream, error)) &&
      cudapipe_copy_async (&to->planes, &from->planes, layout, stream, error) &&
      (!watch || cudapipe_stopwatch_stop (watch, stream, error));

  /* Even after a failure, some planes may be on their way. */
  g_autoptr (CudapipeMark) mark = cudapipe_stream_mark (stream, queued ? error : NULL);
  cudapipe_access_close_at (g_steal_pointer (&to), mark, worker->watcher);
  cudapipe_access_close_at (g_steal_pointer (&from), mark, worker->watcher);
  return queued ? g_steal_pointer (&mark) : NULL;
}

/* Takes `from`. */
static gboolean
copy_on_cpu (GstBuffer *target, CudapipeAccess *taken, const CudapipeLayout *layout, GError **error)
{
  g_autoptr (CudapipeAccess) from = taken;
  g_autoptr (CudapipeAccess) to = cudapipe_access_open (target, layout, GST_MAP_WRITE, error);

  if (!to || !cudapipe_access_wait_on_host (from, error))
    return FALSE;
  cudapipe_copy_on_host (&to->planes, &from->planes, layout);
  return TRUE;
}

/* Takes `from`, which is in another context, and copies it to the host from there. */
static CudapipeMark *
copy_from_afar (CudapipeWorker *worker, GstBuffer *target, CudapipeAccess *taken,
    const CudapipeLayout *layout, GError **error)
{
  g_autoptr (CudapipeAccess) from = taken;

  if (worker->far_stream.context != from->planes.context) {
    cudapipe_stream_close (&worker->far_stream);
    if (!cudapipe_stream_open (&worker->far_stream, from->planes.context, error))
      return NULL;
  }
  return copy_on_gpu (
      worker, &worker->far_stream, NULL, target, g_steal_pointer (&from), layout, error);
}

/* Takes `from`, and gives the same frame in pinned memory. */
static CudapipeAccess *
stage (CudapipeWorker *worker, CudapipeAccess *taken, const CudapipeLayout *layout, GError **error)
{
  g_autoptr (CudapipeAccess) from = taken;
  g_autoptr (GstBuffer) staging =
      cudapipe_worker_new_buffer (worker, CUDAPIPE_POOL_STAGING, layout, FALSE, error);

  if (!staging)
    return NULL;
  if (from->planes.context) {
    g_autoptr (CudapipeMark) end =
        copy_from_afar (worker, staging, g_steal_pointer (&from), layout, error);
    if (!end)
      return NULL;
  } else if (!copy_on_cpu (staging, g_steal_pointer (&from), layout, error)) {
    return NULL;
  }
  return cudapipe_access_open (staging, layout, GST_MAP_READ, error);
}

static gboolean
choose_way_to_device (
    CudapipeWorker *worker, CudapipeAccess *from, CudapipeSlowPath *path, GError **error)
{
  const CudapipeContext *source = from->planes.context;
  int reachable = TRUE;

  if (!source) {
    *path = cudapipe_access_pin (from, &worker->stream) ? CUDAPIPE_SLOW_NONE : CUDAPIPE_SLOW_STAGED;
    return TRUE;
  }
  /* libgstcuda enables peer access between all the contexts that can have it. */
  if (source->device_id != worker->context->device_id &&
      !CUDAPIPE_CALL (error, cuDeviceCanAccessPeer, &reachable, worker->context->device.handle,
          source->device.handle))
    return FALSE;
  *path = reachable ? CUDAPIPE_SLOW_NONE : CUDAPIPE_SLOW_NO_PEER;
  return TRUE;
}

/* Takes `from`. */
static gboolean
fill (CudapipeWorker *worker, GstBuffer *target, CudapipeAccess *taken,
    const CudapipeLayout *layout, CudapipeMove *move, GError **error)
{
  g_autoptr (CudapipeAccess) from = taken;

  if (move->to_device) {
    if (!choose_way_to_device (worker, from, &move->slow_path, error))
      return FALSE;
    if (move->slow_path && !(from = stage (worker, g_steal_pointer (&from), layout, error)))
      return FALSE;
  } else if (!from->planes.context) {
    move->slow_path = CUDAPIPE_SLOW_NOT_ON_GPU;
    return copy_on_cpu (target, g_steal_pointer (&from), layout, error);
  } else if (from->planes.context->handle != worker->context->handle) {
    move->end = copy_from_afar (worker, target, g_steal_pointer (&from), layout, error);
    return move->end != NULL;
  }

  if (cudapipe_access_is_pageable (from))
    move->slow_path = CUDAPIPE_SLOW_PINNED_LIMIT;
  CudapipeStopwatch *watch = move->pool == CUDAPIPE_POOL_OUTPUT ? &worker->stopwatch : NULL;
  move->end =
      copy_on_gpu (worker, &worker->stream, watch, target, g_steal_pointer (&from), layout, error);
  return move->end != NULL;
}

GstBuffer *
cudapipe_move_frame (CudapipeWorker *worker, CudapipeAccess *from, const CudapipeLayout *layout,
    CudapipeMove *move, GError **error)
{
  g_autoptr (GstBuffer) target =
      cudapipe_worker_new_buffer (worker, move->pool, layout, move->to_device, error);

  if (!target) {
    cudapipe_access_close (from);
    return NULL;
  }
  if (cudapipe_pinned_memory_is_pageable (gst_buffer_peek_memory (target, 0)))
    move->slow_path = CUDAPIPE_SLOW_PINNED_LIMIT;
  /* DEEP leaves out the metas that refer to the old memory. */
  gst_buffer_copy_into (
      target, from->buffer, GST_BUFFER_COPY_METADATA | GST_BUFFER_COPY_DEEP, 0, -1);
  return fill (worker, target, from, layout, move, error) ? g_steal_pointer (&target) : NULL;
}
