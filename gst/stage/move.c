/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the way by which a frame reaches a pool, and queues its copies. */
#include "stage/move.h"

#include "memory/copy.h"
#include "memory/pinned-memory.h"
#include "stage/stats.h"

typedef struct {
  CudapipePoolRole pool;
  gboolean to_device;

  /* Filled in. */
  CudapipeMark *end; /* NULL if the CPU did it all */
  CudapipeSlowPath slow_path;
} Move;

/* Takes `from`. Gives the end of the copy. */
static CudapipeMark *
copy_on_gpu (CudapipeStage *stage, const CudapipeStream *stream, CudapipeStopwatch *watch,
    GstBuffer *target, CudapipeAccess *taken, const CudapipeLayout *layout, GError **error)
{
  g_autoptr (CudapipeAccess) from = taken;
  g_autoptr (CudapipeAccess) to = cudapipe_access_open (target, layout, GST_MAP_WRITE, error);

  /* A copy to pageable memory blocks, and the driver would spin until the frame is written. */
  if (!to || (cudapipe_access_is_pageable (to) && !cudapipe_access_wait_on_host (from, error)))
    return NULL;

  g_auto (CudapipeSubmission) submission = {
    .stream = stream, .queue = stage->queue, .stopwatch = watch
  };
  return cudapipe_submit_copy (
             &submission, g_steal_pointer (&to), g_steal_pointer (&from), layout, error)
      ? g_steal_pointer (&submission.end)
      : NULL;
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
copy_from_afar (CudapipeStage *stage, GstBuffer *target, CudapipeAccess *taken,
    const CudapipeLayout *layout, GError **error)
{
  g_autoptr (CudapipeAccess) from = taken;

  if (stage->far_stream.context != from->planes.context) {
    cudapipe_stream_close (&stage->far_stream);
    if (!cudapipe_stream_open (&stage->far_stream, from->planes.context, error))
      return NULL;
  }
  return copy_on_gpu (
      stage, &stage->far_stream, NULL, target, g_steal_pointer (&from), layout, error);
}

/* Takes `from`, and gives the same frame in pinned memory. */
static CudapipeAccess *
stage_on_host (
    CudapipeStage *stage, CudapipeAccess *taken, const CudapipeLayout *layout, GError **error)
{
  g_autoptr (CudapipeAccess) from = taken;
  g_autoptr (GstBuffer) staging =
      cudapipe_stage_new_buffer (stage, CUDAPIPE_POOL_STAGING, layout, FALSE, error);

  if (!staging)
    return NULL;
  if (from->planes.context) {
    g_autoptr (CudapipeMark) end =
        copy_from_afar (stage, staging, g_steal_pointer (&from), layout, error);
    if (!end)
      return NULL;
  } else if (!copy_on_cpu (staging, g_steal_pointer (&from), layout, error)) {
    return NULL;
  }
  return cudapipe_access_open (staging, layout, GST_MAP_READ, error);
}

static gboolean
choose_way_to_device (
    CudapipeStage *stage, CudapipeAccess *from, CudapipeSlowPath *path, GError **error)
{
  const CudapipeContext *source = from->planes.context;
  int reachable = TRUE;

  if (!source) {
    *path = cudapipe_access_pin (from, &stage->stream) ? CUDAPIPE_SLOW_NONE : CUDAPIPE_SLOW_STAGED;
    return TRUE;
  }
  /* libgstcuda enables peer access between all the contexts that can have it. */
  if (source->device_id != stage->stream.context->device_id &&
      !CUDAPIPE_CALL (error, cuDeviceCanAccessPeer, &reachable,
          stage->stream.context->device.handle, source->device.handle))
    return FALSE;
  *path = reachable ? CUDAPIPE_SLOW_NONE : CUDAPIPE_SLOW_NO_PEER;
  return TRUE;
}

/* Takes `from`. */
static gboolean
fill (CudapipeStage *stage, GstBuffer *target, CudapipeAccess *taken, const CudapipeLayout *layout,
    Move *move, GError **error)
{
  g_autoptr (CudapipeAccess) from = taken;

  if (move->to_device) {
    if (!choose_way_to_device (stage, from, &move->slow_path, error))
      return FALSE;
    if (move->slow_path && !(from = stage_on_host (stage, g_steal_pointer (&from), layout, error)))
      return FALSE;
  } else if (!from->planes.context) {
    move->slow_path = CUDAPIPE_SLOW_NOT_ON_GPU;
    return copy_on_cpu (target, g_steal_pointer (&from), layout, error);
  } else if (from->planes.context->handle != stage->stream.context->handle) {
    move->end = copy_from_afar (stage, target, g_steal_pointer (&from), layout, error);
    return move->end != NULL;
  }

  if (cudapipe_access_is_pageable (from))
    move->slow_path = CUDAPIPE_SLOW_PINNED_LIMIT;
  CudapipeStopwatch *watch = move->pool == CUDAPIPE_POOL_OUTPUT ? &stage->stopwatch : NULL;
  move->end =
      copy_on_gpu (stage, &stage->stream, watch, target, g_steal_pointer (&from), layout, error);
  return move->end != NULL;
}

/* Takes `from`. */
static GstBuffer *
move_frame (CudapipeStage *stage, CudapipeAccess *from, const CudapipeLayout *layout, Move *move,
    GError **error)
{
  g_autoptr (GstBuffer) target =
      cudapipe_stage_new_buffer (stage, move->pool, layout, move->to_device, error);

  if (!target) {
    cudapipe_access_close (from);
    return NULL;
  }
  if (cudapipe_pinned_memory_is_pageable (gst_buffer_peek_memory (target, 0)))
    move->slow_path = CUDAPIPE_SLOW_PINNED_LIMIT;
  /* DEEP leaves out the metas that refer to the old memory. */
  gst_buffer_copy_into (
      target, from->buffer, GST_BUFFER_COPY_METADATA | GST_BUFFER_COPY_DEEP, 0, -1);
  return fill (stage, target, from, layout, move, error) ? g_steal_pointer (&target) : NULL;
}

GstFlowReturn
cudapipe_move_to_output (CudapipeStage *stage, CudapipeAccess *from, const CudapipeLayout *layout,
    gboolean to_device, GstBuffer **out, GError **error)
{
  Move move = { CUDAPIPE_POOL_OUTPUT, to_device };
  GstFlowReturn flow = cudapipe_stage_wait_for_room (stage, error);

  if (flow != GST_FLOW_OK) {
    cudapipe_access_close (from);
    return flow;
  }
  *out = move_frame (stage, from, layout, &move, error);
  if (!*out)
    return GST_FLOW_ERROR;

  g_autoptr (CudapipeMark) end = move.end;
  if (end)
    cudapipe_stage_add_frame (stage, end);
  cudapipe_stats_note_slow_path (stage, move.slow_path);
  cudapipe_stats_count_work (stage, cudapipe_layout_payload (layout), 0);
  return GST_FLOW_OK;
}

GstFlowReturn
cudapipe_move_or_pass (CudapipeStage *stage, CudapipeAccess *from, const CudapipeLayout *layout,
    GstBuffer **out, GError **error)
{
  gboolean reachable = cudapipe_stage_can_reach (stage, &from->planes);

  if (reachable && cudapipe_access_suits_encoders (from, layout)) {
    *out = gst_buffer_ref (from->buffer);
    cudapipe_access_close (from);
    return GST_FLOW_OK;
  }
  if (reachable)
    cudapipe_stats_note_slow_path (stage, CUDAPIPE_SLOW_REPACKED);
  return cudapipe_move_to_output (stage, from, layout, TRUE, out, error);
}

CudapipeAccess *
cudapipe_move_to_input (
    CudapipeStage *stage, CudapipeAccess *from, const CudapipeLayout *layout, GError **error)
{
  Move move = { CUDAPIPE_POOL_INPUT, TRUE };
  gboolean on_host = !from->planes.context;
  g_autoptr (GstBuffer) copy = move_frame (stage, from, layout, &move, error);

  cudapipe_mark_replace (&move.end, NULL);
  cudapipe_stats_note_slow_path (stage, on_host ? CUDAPIPE_SLOW_NOT_ON_GPU : move.slow_path);
  return copy ? cudapipe_access_open (copy, layout, GST_MAP_READ, error) : NULL;
}
