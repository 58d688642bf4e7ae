/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The thread of cudabatch's source pad, which makes each batch into a tensor and pushes it. */
#include "elements/batch/batch.h"

#include "cuda/debug.h"
#include "stage/stats.h"

CUDAPIPE_DEBUG_CATEGORY ("cudabatch", "cudabatch")

typedef struct {
  CudapipeBatch *element;
  CudapipeRow *rows;
  guint n_rows, n_launches;
  CUdeviceptr out;
} Job;

gboolean
cudapipe_batch_negotiate (CudapipeBatch *self, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->negotiation);

  if (self->caps)
    return TRUE;
  g_autoptr (GstCaps) possible = gst_pad_get_pad_template_caps (self->source);
  g_autoptr (GstCaps) caps = gst_pad_peer_query_caps (self->source, possible);
  const GstStructure *first = gst_caps_get_size (caps) ? gst_caps_get_structure (caps, 0) : NULL;
  if (!first || !gst_structure_has_field (first, "types") ||
      !gst_structure_has_field (first, "dimensions"))
    return CUDAPIPE_FAIL (error, FRAME,
        "The caps after cudabatch must give the tensor's type and shape, as in "
        "other/tensors(memory:CUDAMemory),types=float16,dimensions=640:640:3:8.");

  caps = gst_caps_fixate (caps);
  cudapipe_row_tensor_clear (&self->tensor);
  if (!cudapipe_row_tensor_init (&self->tensor, caps, error))
    return FALSE;
  GST_INFO_OBJECT (self, "Batches are %" GST_PTR_FORMAT, caps);
  self->caps = g_steal_pointer (&caps);
  return TRUE;
}

static void
start_stream (CudapipeBatch *self)
{
  if (self->has_started)
    return;
  g_autofree char *id = g_strdup_printf ("cudabatch-%08x", g_random_int ());
  GstEvent *start = gst_event_new_stream_start (id);
  GstSegment segment;

  self->has_started = TRUE;
  gst_event_set_group_id (start, gst_util_group_id_next ());
  gst_pad_push_event (self->source, start);
  if (cudapipe_batch_negotiate (self, NULL))
    gst_pad_push_event (self->source, gst_event_new_caps (self->caps));
  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_pad_push_event (self->source, gst_event_new_segment (&segment));
}

/* The latest running time so far, which a source that starts again cannot hold back. */
static GstClockTime
find_time (CudapipeBatch *self, const GPtrArray *arrivals)
{
  for (guint i = 0; i < arrivals->len; i++) {
    const CudapipeArrival *arrival = arrivals->pdata[i];
    GstClockTime time = arrival->segment.format == GST_FORMAT_TIME
        ? gst_segment_to_running_time (
              &arrival->segment, GST_FORMAT_TIME, GST_BUFFER_PTS (arrival->buffer))
        : GST_CLOCK_TIME_NONE;

    if (GST_CLOCK_TIME_IS_VALID (time))
      self->last_time = MAX (self->last_time, time);
  }
  return self->last_time;
}

static gboolean
queue_rows (gpointer data, const CudapipeStream *stream, GError **error)
{
  Job *job = data;

  return cudapipe_batcher_queue (job->element->batcher, job->rows, job->n_rows,
      &job->element->tensor, job->out, &job->n_launches, error);
}

static gboolean
fill_tensor (CudapipeBatch *self, const GPtrArray *arrivals, GstBuffer *tensor, GError **error)
{
  g_autoptr (GPtrArray) accesses =
      g_ptr_array_new_with_free_func ((GDestroyNotify) cudapipe_access_close);
  g_autofree CudapipeRow *rows = g_new (CudapipeRow, arrivals->len);
  gsize bytes = self->tensor.whole.info.size;

  for (guint i = 0; i < arrivals->len; i++) {
    const CudapipeArrival *arrival = arrivals->pdata[i];
    CudapipeAccess *from =
        cudapipe_access_open (arrival->buffer, &arrival->layout, GST_MAP_READ, error);

    if (!from)
      return FALSE;
    g_ptr_array_add (accesses, from);
    rows[i] = (CudapipeRow){ arrival->request, &from->planes };
    bytes += cudapipe_layout_payload (&arrival->layout);
  }
  CudapipeAccess *to = cudapipe_access_open (tensor, &self->tensor.whole, GST_MAP_WRITE, error);
  if (!to)
    return FALSE;
  g_ptr_array_add (accesses, to);
  g_ptr_array_set_free_func (accesses, NULL);

  Job job = { self, rows, arrivals->len, .out = (CUdeviceptr) to->planes.data[0] };
  g_auto (CudapipeSubmission) submission = { (CudapipeAccess **) accesses->pdata, accesses->len,
    queue_rows, &job };
  gboolean submitted = cudapipe_stage_submit (&self->stage, &submission, error);
  cudapipe_batcher_end (self->batcher, submission.end);
  if (submitted)
    cudapipe_stats_count_work (&self->stage, bytes, job.n_launches);
  return submitted;
}

static GstFlowReturn
make_batch (CudapipeBatch *self, const GPtrArray *arrivals, GstBuffer **out, GError **error)
{
  GstFlowReturn flow = cudapipe_stage_wait_for_room (&self->stage, error);

  if (flow != GST_FLOW_OK)
    return flow;
  if (!self->batcher)
    self->batcher = cudapipe_batcher_new (&self->stage.stream);
  g_autoptr (GstBuffer) tensor = cudapipe_stage_new_buffer (
      &self->stage, CUDAPIPE_POOL_OUTPUT, &self->tensor.whole, TRUE, error);
  if (!tensor)
    return GST_FLOW_ERROR;

  GST_BUFFER_PTS (tensor) = find_time (self, arrivals);
  cudapipe_batch_add_meta (tensor, arrivals);
  if (!fill_tensor (self, arrivals, tensor, error))
    return GST_FLOW_ERROR;
  GST_LOG_OBJECT (self, "A batch of %u frames leaves", arrivals->len);
  *out = g_steal_pointer (&tensor);
  return GST_FLOW_OK;
}

static GstFlowReturn
next_batch (CudapipeBatch *self, GstBuffer **out)
{
  g_autoptr (GPtrArray) arrivals =
      g_ptr_array_new_with_free_func ((GDestroyNotify) cudapipe_arrival_free);
  g_autoptr (GError) error = NULL;
  gboolean is_live = FALSE;
  GstFlowReturn flow = cudapipe_batch_collect (self, arrivals, &is_live);

  if (flow != GST_FLOW_OK || arrivals->len == 0)
    return flow;
  cudapipe_stream_set_live (&self->stage.stream, is_live);
  cudapipe_stage_begin_frame (&self->stage);
  flow = make_batch (self, arrivals, out, &error);
  cudapipe_stage_end_frame (&self->stage, flow, error);
  return flow;
}

static void
run (gpointer data)
{
  CudapipeBatch *self = data;
  GstBuffer *batch = NULL;
  GstFlowReturn flow = next_batch (self, &batch);

  if (batch) {
    start_stream (self);
    flow = gst_pad_push (self->source, batch);
  }
  if (flow == GST_FLOW_OK)
    return;

  /* Every source may have ended already, and then none would report this. */
  if (flow == GST_FLOW_NOT_LINKED || flow == GST_FLOW_NOT_NEGOTIATED)
    GST_ELEMENT_FLOW_ERROR (self, flow);
  cudapipe_batch_set_flow (self, flow);
  gst_pad_pause_task (self->source);
  if (flow == GST_FLOW_FLUSHING)
    return;
  cudapipe_stage_end_stream (&self->stage);
  start_stream (self);
  gst_pad_push_event (self->source, gst_event_new_eos ());
}

gboolean
cudapipe_batch_activate_source (GstPad *pad, GstObject *parent, GstPadMode mode, gboolean active)
{
  CudapipeBatch *self = (CudapipeBatch *) parent;

  if (mode != GST_PAD_MODE_PUSH)
    return FALSE;
  if (!active) {
    cudapipe_batch_set_flow (self, GST_FLOW_FLUSHING);
    gboolean stopped = gst_pad_stop_task (pad);
    g_clear_pointer (&self->batcher, cudapipe_batcher_free);
    cudapipe_stage_stop (&self->stage);
    return stopped;
  }
  self->has_started = FALSE;
  self->last_time = 0;
  cudapipe_batch_set_flow (self, GST_FLOW_OK);
  return cudapipe_stage_start (&self->stage) && gst_pad_start_task (pad, run, self, NULL);
}
