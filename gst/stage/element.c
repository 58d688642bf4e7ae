/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stage/element.h"

#include "cuda/cleanup.h"
#include "cuda/debug.h"
#include "cuda/right-of-way.h"
#include "stage/discovery.h"
#include "stage/stats.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxInitialize(reserved) ((void) 0)
#define nvtxRangePushA(name) ((void) 0)
#define nvtxRangePop() ((void) 0)
#endif

CUDAPIPE_DEBUG_CATEGORY ("cudapipe", "The cudapipe elements")

enum {
  PROP_DEVICE_ID = 1,
  PROP_DEVICE_UUID,
  PROP_STATS,
};

G_DEFINE_ABSTRACT_TYPE (CudapipeElement, cudapipe_element, GST_TYPE_BASE_TRANSFORM)
#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (cudapipe_element_parent_class)

CudapipeContext *
cudapipe_element_get_context (CudapipeElement *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));
  return self->context ? g_object_ref (self->context) : NULL;
}

CudapipeContext *
cudapipe_context_get_for_element (GstElement *element, GError **error)
{
  g_return_val_if_fail (GST_IS_ELEMENT (element), NULL);

  gboolean ours = G_TYPE_CHECK_INSTANCE_TYPE (element, CUDAPIPE_TYPE_ELEMENT);
  CudapipeContext *context =
      ours ? cudapipe_element_get_context (CUDAPIPE_ELEMENT (element)) : NULL;
  if (!context)
    g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_MISUSE, "%s %s.", GST_OBJECT_NAME (element),
        ours ? "has no context until it is READY"
             : "is not cudapipeupload, cudaprocess or cudapipedownload");
  return context;
}

/* The old context is dropped outside the lock, since that can take long. */
static void
replace_context (CudapipeElement *self, CudapipeContext *context)
{
  GST_OBJECT_LOCK (self);
  g_autoptr (CudapipeContext) old = self->context;
  self->context = context ? g_object_ref (context) : NULL;
  GST_OBJECT_UNLOCK (self);
}

static gboolean
follow (CudapipeElement *self, CudapipeContext *context, GError **error)
{
  if (!context || context == self->worker->context || cudapipe_has_chosen_device (self))
    return TRUE;

  CudapipeWorker *worker = cudapipe_worker_new (context, self->watcher, error);
  if (!worker)
    return FALSE;
  GST_INFO_OBJECT (self, "Following frames into context %p on GPU %d", (gpointer) context->handle,
      context->device_id);
  for (int i = 0; i < CUDAPIPE_FRAMES_IN_FLIGHT; i++)
    worker->in_flight[i] = g_steal_pointer (&self->worker->in_flight[i]);
  cudapipe_stream_set_live (&worker->stream, self->worker->stream.live);
  cudapipe_worker_free (self->worker);
  self->worker = worker;
  replace_context (self, context);
  return TRUE;
}

CudapipeAccess *
cudapipe_element_open_input (
    CudapipeElement *self, GstBuffer *buffer, CudapipeLayout *layout, GError **error)
{
  if (!cudapipe_layout_for_buffer (layout, &self->in, buffer, error))
    return NULL;

  g_autoptr (CudapipeAccess) access = cudapipe_access_open (buffer, layout, GST_MAP_READ, error);
  return access && follow (self, access->planes.context, error) ? g_steal_pointer (&access) : NULL;
}

gboolean
cudapipe_element_can_reach (CudapipeElement *self, const CudapipePlanes *planes)
{
  return planes->context && planes->context->handle == self->worker->context->handle;
}

GstFlowReturn
cudapipe_element_transfer (CudapipeElement *self, CudapipeAccess *from,
    const CudapipeLayout *layout, gboolean to_device, GstBuffer **out, GError **error)
{
  CudapipeMove move = { CUDAPIPE_POOL_OUTPUT, to_device };
  GstFlowReturn flow = cudapipe_worker_wait_for_room (self->worker, error);

  if (flow != GST_FLOW_OK) {
    cudapipe_access_close (from);
    return flow;
  }
  *out = cudapipe_move_frame (self->worker, from, layout, &move, error);
  if (!*out)
    return GST_FLOW_ERROR;

  g_autoptr (CudapipeMark) end = move.end;
  if (end)
    cudapipe_worker_add_frame (self->worker, end);
  cudapipe_stats_note_slow_path (self, move.slow_path);
  cudapipe_stats_count_work (self, cudapipe_layout_payload (layout), 0);
  return GST_FLOW_OK;
}

/* Some elements mark a gap with a buffer that has no bytes. */
static gboolean
is_empty_gap (GstBuffer *buffer)
{
  return GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size (buffer) == 0;
}

static GstFlowReturn
pass_empty_gap (GstBaseTransform *transform, GstBuffer *taken)
{
  g_autoptr (GstBuffer) buffer = taken;

  if (GST_BUFFER_PTS_IS_VALID (buffer))
    GST_BASE_TRANSFORM_GET_CLASS (transform)->sink_event (
        transform, gst_event_new_gap (GST_BUFFER_PTS (buffer), GST_BUFFER_DURATION (buffer)));
  return GST_FLOW_OK;
}

static GstFlowReturn
generate_output (GstBaseTransform *transform, GstBuffer **out)
{
  CudapipeElement *self = CUDAPIPE_ELEMENT (transform);
  GstBuffer *in = g_steal_pointer (&transform->queued_buf);
  g_autoptr (GError) error = NULL;

  if (!in)
    return GST_FLOW_OK;
  if (is_empty_gap (in))
    return pass_empty_gap (transform, in);

  cudapipe_traffic_enter ();
  nvtxRangePushA (GST_OBJECT_NAME (self));
  GstFlowReturn flow =
      ((CudapipeElementClass *) G_OBJECT_GET_CLASS (self))->process (self, in, out, &error);
  nvtxRangePop ();
  cudapipe_traffic_leave ();

  if (error)
    cudapipe_element_fail (self, error);
  else if (flow == GST_FLOW_OK)
    cudapipe_stats_count_frame (self);
  return flow;
}

/* Never called, but without it GstBaseTransform would take the element to be in-place. */
static GstFlowReturn
transform_frame (GstBaseTransform *transform, GstBuffer *in, GstBuffer *out)
{
  g_return_val_if_reached (GST_FLOW_ERROR);
}

static gboolean
set_caps (GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
  CudapipeElement *self = CUDAPIPE_ELEMENT (transform);
  g_autoptr (GError) error = NULL;

  if (cudapipe_layout_from_caps (&self->in, in, &error) &&
      cudapipe_layout_from_caps (&self->out, out, &error))
    return TRUE;
  cudapipe_element_fail (self, error);
  return FALSE;
}

/* Output always comes from the worker's pools, whose memories have fences. */
static gboolean
decide_allocation (GstBaseTransform *transform, GstQuery *query)
{
  while (gst_query_get_n_allocation_pools (query))
    gst_query_remove_nth_allocation_pool (query, 0);
  return PARENT_CLASS->decide_allocation (transform, query);
}

/* Reports a fault in the last frames, and gives upstream its buffers back. */
static void
finish_frames (CudapipeElement *self)
{
  g_autoptr (GError) error = NULL;

  if (cudapipe_worker_finish (self->worker, &error) == GST_FLOW_ERROR)
    cudapipe_element_fail (self, error);
  cudapipe_stats_read_stopwatch (self);
}

static gboolean
is_live (GstPad *pad)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  gboolean live = FALSE;

  if (gst_pad_peer_query (pad, query))
    gst_query_parse_latency (query, &live, NULL, NULL);
  return live;
}

static gboolean
handle_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  CudapipeElement *self = CUDAPIPE_ELEMENT (transform);

  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_START) {
    cudapipe_work_queue_set_interrupted (self->watcher, TRUE);
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP) {
    cudapipe_work_queue_set_interrupted (self->watcher, FALSE);
    cudapipe_element_forget_failure (self);
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_EOS) {
    finish_frames (self);
    cudapipe_stream_set_live (&self->worker->stream, FALSE);
    for (int i = 0; i < CUDAPIPE_N_POOLS; i++) {
      if (self->worker->pools[i].recycler)
        cudapipe_recycler_rest (self->worker->pools[i].recycler);
    }
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS ||
      GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT) {
    cudapipe_stream_set_live (&self->worker->stream, is_live (transform->sinkpad));
  }
  return PARENT_CLASS->sink_event (transform, event);
}

/* The base class forgets that it has configured caps which it then could not send. If upstream goes
 * back to the old ones, it sees no change. */
static void
restore_caps (GstBaseTransform *transform, gboolean passthrough)
{
  g_autoptr (GstCaps) in = gst_pad_get_current_caps (transform->sinkpad);
  g_autoptr (GstCaps) out = gst_pad_get_current_caps (transform->srcpad);

  if (in && out) {
    gst_base_transform_set_passthrough (transform, passthrough);
    GST_BASE_TRANSFORM_GET_CLASS (transform)->set_caps (transform, in, out);
  }
}

/* An event that a flush or a stop has cut short must not look like an error upstream. */
static GstFlowReturn
receive_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstBaseTransform *transform = GST_BASE_TRANSFORM (parent);
  gboolean is_caps = GST_EVENT_TYPE (event) == GST_EVENT_CAPS;
  gboolean passthrough = gst_base_transform_is_passthrough (transform);

  if (GST_BASE_TRANSFORM_GET_CLASS (transform)->sink_event (transform, event))
    return GST_FLOW_OK;
  if (!cudapipe_work_queue_is_interrupted (CUDAPIPE_ELEMENT (parent)->watcher))
    return is_caps ? GST_FLOW_NOT_NEGOTIATED : GST_FLOW_ERROR;
  if (is_caps)
    restore_caps (transform, passthrough);
  return GST_FLOW_FLUSHING;
}

static gboolean
is_flushing (GstPad *pad)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (pad));
  return GST_PAD_IS_FLUSHING (pad);
}

static gboolean
handle_query (GstBaseTransform *transform, GstPadDirection direction, GstQuery *query)
{
  CudapipeElement *self = CUDAPIPE_ELEMENT (transform);
  const char *type = NULL;

  if (GST_QUERY_TYPE (query) == GST_QUERY_CONTEXT && gst_query_parse_context_type (query, &type) &&
      g_str_equal (type, GST_CUDA_CONTEXT_TYPE))
    return cudapipe_answer_context_query (self, direction, query);
  /* Unlike events, these reach an element that has stopped. */
  if (GST_QUERY_IS_SERIALIZED (query) && direction == GST_PAD_SINK &&
      is_flushing (transform->sinkpad))
    return FALSE;
  /* Upstream's pull mode deals in byte ranges, which are not frames. */
  if (GST_QUERY_TYPE (query) == GST_QUERY_SCHEDULING) {
    gst_query_add_scheduling_mode (query, GST_PAD_MODE_PUSH);
    return TRUE;
  }
  if (GST_QUERY_TYPE (query) == GST_QUERY_DRAIN && direction == GST_PAD_SINK)
    finish_frames (self);
  return PARENT_CLASS->query (transform, direction, query);
}

/* NVTX's own start on first use races with calls from other threads. */
static gpointer
start_nvtx (gpointer unused)
{
  nvtxInitialize (NULL);
  return NULL;
}

static gboolean
start (GstBaseTransform *transform)
{
  static GOnce nvtx = G_ONCE_INIT;
  CudapipeElement *self = CUDAPIPE_ELEMENT (transform);
  g_autoptr (CudapipeContext) context = cudapipe_element_get_context (self);
  g_autoptr (GError) error = NULL;

  g_once (&nvtx, start_nvtx, NULL);
  GST_OBJECT_LOCK (self);
  self->stats = (CudapipeStats){ 0 };
  GST_OBJECT_UNLOCK (self);
  self->slow_paths_told = 0;
  cudapipe_work_queue_set_interrupted (self->watcher, FALSE);

  g_clear_pointer (&self->worker, cudapipe_worker_free);
  self->worker = cudapipe_worker_new (context, self->watcher, &error);
  if (!self->worker)
    cudapipe_element_fail (self, error);
  return self->worker != NULL;
}

static gboolean
stop (GstBaseTransform *transform)
{
  CudapipeElement *self = CUDAPIPE_ELEMENT (transform);

  cudapipe_work_queue_set_interrupted (self->watcher, FALSE);
  cudapipe_work_queue_drain (self->watcher);
  g_clear_pointer (&self->worker, cudapipe_worker_free);

  GST_OBJECT_LOCK (self);
  g_autoptr (GstBufferPool) offered = g_steal_pointer (&self->offered_pool);
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  CudapipeElement *self = CUDAPIPE_ELEMENT (element);
  g_autoptr (GError) error = NULL;

  if (transition == GST_STATE_CHANGE_NULL_TO_READY ||
      transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    cudapipe_element_forget_failure (self);
  if (transition == GST_STATE_CHANGE_NULL_TO_READY && !cudapipe_discover_context (self, &error)) {
    cudapipe_element_fail (self, error);
    return GST_STATE_CHANGE_FAILURE;
  }
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    cudapipe_work_queue_set_interrupted (self->watcher, TRUE);

  /* The sink pad opens before start is called, and upstream may be running already. */
  g_autoptr (GRecMutexLocker) locker = transition == GST_STATE_CHANGE_READY_TO_PAUSED
      ? g_rec_mutex_locker_new (GST_PAD_GET_STREAM_LOCK (GST_BASE_TRANSFORM_SINK_PAD (self)))
      : NULL;
  GstStateChangeReturn result =
      GST_ELEMENT_CLASS (PARENT_CLASS)->change_state (element, transition);
  if (transition == GST_STATE_CHANGE_READY_TO_NULL) {
    /* A start that failed further up leaves a worker behind. */
    g_clear_pointer (&self->worker, cudapipe_worker_free);
    cudapipe_retry_postponed ();
    cudapipe_wait_for_deferred ();
    replace_context (self, NULL);
  }
  return result;
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  CudapipeElement *self = CUDAPIPE_ELEMENT (object);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));

  if (id == PROP_DEVICE_ID) {
    self->device_id = g_value_get_int (value);
  } else if (id == PROP_DEVICE_UUID) {
    const char *uuid = g_value_get_string (value);
    g_free (self->device_uuid);
    self->device_uuid = uuid && *uuid ? g_strdup (uuid) : NULL;
  }
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  CudapipeElement *self = CUDAPIPE_ELEMENT (object);

  if (id == PROP_STATS) {
    g_value_take_boxed (value, cudapipe_stats_to_structure (self));
    return;
  }
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));
  if (id == PROP_DEVICE_ID)
    g_value_set_int (value, self->device_id);
  else
    g_value_set_string (value, self->device_uuid);
}

static void
cudapipe_element_finalize (GObject *object)
{
  CudapipeElement *self = CUDAPIPE_ELEMENT (object);

  cudapipe_work_queue_free (self->watcher);
  g_clear_object (&self->context);
  g_free (self->device_uuid);
  G_OBJECT_CLASS (PARENT_CLASS)->finalize (object);
}

void
cudapipe_element_class_add_pads (GstElementClass *klass, GstCaps *sink, GstCaps *source)
{
  gst_element_class_add_pad_template (
      klass, gst_pad_template_new ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, sink));
  gst_element_class_add_pad_template (
      klass, gst_pad_template_new ("src", GST_PAD_SRC, GST_PAD_ALWAYS, source));
  gst_caps_unref (sink);
  gst_caps_unref (source);
}

static void
cudapipe_element_class_init (CudapipeElementClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = cudapipe_element_finalize;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  transform_class->start = start;
  transform_class->stop = stop;
  transform_class->set_caps = set_caps;
  transform_class->decide_allocation = decide_allocation;
  transform_class->sink_event = handle_sink_event;
  transform_class->query = handle_query;
  transform_class->generate_output = generate_output;
  transform_class->transform = transform_frame;

  g_object_class_install_property (object_class, PROP_DEVICE_ID,
      g_param_spec_int ("cuda-device-id", "CUDA device ID",
          "The GPU to work on, read on leaving the NULL state. -1 follows the pipeline and the "
          "frames that arrive",
          -1, G_MAXINT, -1, G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS));
  g_object_class_install_property (object_class, PROP_DEVICE_UUID,
      g_param_spec_string ("cuda-device-uuid", "CUDA device UUID",
          "The GPU to work on, by the UUID that \"nvidia-smi -L\" or \"cudapipe info\" prints",
          NULL, G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS));
  g_object_class_install_property (object_class, PROP_STATS,
      g_param_spec_boxed ("stats", "Statistics",
          "Since the element started: frames, slow-frames, bytes, launches, compiles and gpu-time "
          "(in ns, from a sample of frames). Now: pool-frames (of its largest pool) and pool-bytes",
          GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
  gst_type_mark_as_plugin_api (CUDAPIPE_TYPE_ELEMENT, 0);
}

static void
cudapipe_element_init (CudapipeElement *self)
{
  self->device_id = -1;
  self->watcher = cudapipe_work_queue_new ("cudapipe-stage", 1);
  gst_pad_set_event_full_function (GST_BASE_TRANSFORM_SINK_PAD (self), receive_event);
}
