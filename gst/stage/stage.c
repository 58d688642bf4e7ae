/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stage's life, from one state to the next, and its properties. */
#include "stage/stage.h"

#include "cuda/cleanup.h"
#include "cuda/debug.h"
#include "stage/stats.h"

#define STAGE_KEY "cudapipe-stage"

CUDAPIPE_DEBUG_CATEGORY ("cudapipe", "The cudapipe elements")

enum {
  PROP_DEVICE_ID = 1,
  PROP_DEVICE_UUID,
  PROP_STATS,
  FIRST_FREE_PROPERTY,
};

void
cudapipe_stage_init (CudapipeStage *stage, GstElement *element)
{
  *stage =
      (CudapipeStage){ element, cudapipe_work_queue_new ("cudapipe-stage", 1), .device_id = -1 };
  stage->warnings = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_object_set_data (G_OBJECT (element), STAGE_KEY, stage);
}

void
cudapipe_stage_clear (CudapipeStage *stage)
{
  cudapipe_work_queue_free (stage->queue);
  g_clear_object (&stage->context);
  g_hash_table_unref (stage->warnings);
  g_free (stage->device_uuid);
}

CudapipeContext *
cudapipe_context_get_for_element (GstElement *element, GError **error)
{
  g_return_val_if_fail (GST_IS_ELEMENT (element), NULL);

  CudapipeStage *stage = g_object_get_data (G_OBJECT (element), STAGE_KEY);
  CudapipeContext *context = stage ? cudapipe_stage_get_context (stage) : NULL;
  if (!context)
    g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_MISUSE, "%s %s.", GST_OBJECT_NAME (element),
        stage ? "has no context until it is READY" : "is not an element of gst-cudapipe");
  return context;
}

guint
cudapipe_stage_install_properties (GObjectClass *klass)
{
  g_object_class_install_property (klass, PROP_DEVICE_ID,
      g_param_spec_int ("cuda-device-id", "CUDA device ID",
          "The GPU to work on, read on leaving the NULL state. -1 follows the pipeline and the "
          "frames that arrive",
          -1, G_MAXINT, -1, G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS));
  g_object_class_install_property (klass, PROP_DEVICE_UUID,
      g_param_spec_string ("cuda-device-uuid", "CUDA device UUID",
          "The GPU to work on, by the UUID that \"nvidia-smi -L\" or \"cudapipe info\" prints",
          NULL, G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS));
  g_object_class_install_property (klass, PROP_STATS,
      g_param_spec_boxed ("stats", "Statistics",
          "Since the element started: frames, slow-frames, bytes, launches, compiles and gpu-time "
          "(in ns, from a sample of frames). Now: pool-frames (of its largest pool) and pool-bytes",
          GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
  return FIRST_FREE_PROPERTY;
}

void
cudapipe_stage_set_property (CudapipeStage *stage, guint id, const GValue *value)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (stage->element));

  if (id == PROP_DEVICE_ID) {
    stage->device_id = g_value_get_int (value);
  } else if (id == PROP_DEVICE_UUID) {
    const char *uuid = g_value_get_string (value);
    g_free (stage->device_uuid);
    stage->device_uuid = uuid && *uuid ? g_strdup (uuid) : NULL;
  }
}

void
cudapipe_stage_get_property (CudapipeStage *stage, guint id, GValue *value)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (stage->element));

  if (id == PROP_STATS)
    g_value_take_boxed (value, cudapipe_stats_to_structure (stage));
  else if (id == PROP_DEVICE_ID)
    g_value_set_int (value, stage->device_id);
  else
    g_value_set_string (value, stage->device_uuid);
}

/* Lets go of all that the stage has in one context. */
static void
close_streams_and_pools (CudapipeStage *stage)
{
  for (int i = 0; i < CUDAPIPE_N_POOLS; i++) {
    GST_OBJECT_LOCK (stage->element);
    g_autoptr (CudapipeRecycler) old = g_steal_pointer (&stage->pools[i].recycler);
    GST_OBJECT_UNLOCK (stage->element);
  }
  cudapipe_stopwatch_clear (&stage->stopwatch, stage->stream.context);
  cudapipe_stream_close (&stage->far_stream);
  cudapipe_stream_close (&stage->stream);
  stage->stopwatch = (CudapipeStopwatch){ 0 };
  stage->pace = (CudapipePace){ 0 };
}

gboolean
cudapipe_stage_follow (CudapipeStage *stage, CudapipeContext *context, GError **error)
{
  CudapipeStream stream = { 0 };

  if (!context || context == stage->stream.context || cudapipe_stage_has_chosen_device (stage))
    return TRUE;
  if (!cudapipe_stream_open (&stream, context, error))
    return FALSE;
  GST_INFO_OBJECT (stage->element, "Following frames into context %p on GPU %d",
      (gpointer) context->handle, context->device_id);
  cudapipe_stream_set_live (&stream, stage->stream.live);
  close_streams_and_pools (stage);
  stage->stream = stream;
  cudapipe_stage_set_context (stage, context);
  return TRUE;
}

gboolean
cudapipe_stage_start (CudapipeStage *stage)
{
  g_autoptr (CudapipeContext) context = cudapipe_stage_get_context (stage);
  g_autoptr (GError) error = NULL;
  CudapipeStream stream = { 0 };

  /* A start that failed in another element may have left this one started. */
  cudapipe_stage_stop (stage);
  GST_OBJECT_LOCK (stage->element);
  stage->stats = (CudapipeStats){ 0 };
  GST_OBJECT_UNLOCK (stage->element);
  stage->slow_paths_told = 0;
  g_hash_table_remove_all (stage->warnings);

  if (!cudapipe_stream_open (&stream, context, &error))
    cudapipe_stage_fail (stage, error);
  stage->stream = stream;
  return error == NULL;
}

void
cudapipe_stage_stop (CudapipeStage *stage)
{
  cudapipe_work_queue_set_interrupted (stage->queue, FALSE);
  if (!stage->stream.context)
    return;
  cudapipe_work_queue_drain (stage->queue);
  for (int i = 0; i < CUDAPIPE_FRAMES_IN_FLIGHT; i++)
    cudapipe_mark_replace (&stage->in_flight[i], NULL);

  GST_OBJECT_LOCK (stage->element);
  g_autoptr (GstBufferPool) offered = g_steal_pointer (&stage->offered_pool);
  cudapipe_stats_measure_pools (stage, &stage->stats);
  GST_OBJECT_UNLOCK (stage->element);
  close_streams_and_pools (stage);
}

GstStateChangeReturn
cudapipe_stage_change_state (
    CudapipeStage *stage, GstElementClass *parent_class, GstStateChange transition)
{
  g_autoptr (GError) error = NULL;

  if (transition == GST_STATE_CHANGE_NULL_TO_READY ||
      transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    cudapipe_stage_forget_failure (stage);
  if (transition == GST_STATE_CHANGE_NULL_TO_READY &&
      !cudapipe_stage_discover_context (stage, &error)) {
    cudapipe_stage_fail (stage, error);
    return GST_STATE_CHANGE_FAILURE;
  }
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    cudapipe_stage_set_flushing (stage, TRUE);

  GstStateChangeReturn result = parent_class->change_state (stage->element, transition);
  if (transition == GST_STATE_CHANGE_READY_TO_NULL) {
    cudapipe_stage_stop (stage);
    /* Unlike cudapipe_wait_for_cleanup, this leaves the cache to the streams that still run. */
    cudapipe_retry_postponed ();
    cudapipe_wait_for_deferred ();
    cudapipe_stage_set_context (stage, NULL);
  }
  return result;
}

void
cudapipe_stage_set_flushing (CudapipeStage *stage, gboolean flushing)
{
  cudapipe_work_queue_set_interrupted (stage->queue, flushing);
  if (!flushing)
    cudapipe_stage_forget_failure (stage);
}

gboolean
cudapipe_stage_is_flushing (CudapipeStage *stage)
{
  return cudapipe_work_queue_is_interrupted (stage->queue);
}

/* Gives whether to ask the next pad too. */
static gboolean
ask_if_live (GstElement *element, GstPad *pad, gpointer live)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();

  if (gst_pad_peer_query (pad, query))
    gst_query_parse_latency (query, live, NULL, NULL);
  return !*(gboolean *) live;
}

void
cudapipe_stage_update_liveness (CudapipeStage *stage)
{
  gboolean live = FALSE;

  gst_element_foreach_sink_pad (stage->element, ask_if_live, &live);
  GST_DEBUG_OBJECT (stage->element, "The stream is %s", live ? "live" : "not live");
  cudapipe_stream_set_live (&stage->stream, live);
}

void
cudapipe_stage_end_stream (CudapipeStage *stage)
{
  cudapipe_stage_drain (stage);
  cudapipe_stream_set_live (&stage->stream, FALSE);
  for (int i = 0; i < CUDAPIPE_N_POOLS; i++) {
    if (stage->pools[i].recycler)
      cudapipe_recycler_rest (stage->pools[i].recycler);
  }
}
