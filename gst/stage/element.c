/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Passes a GstBaseTransform's frames, events, queries and changes of state on to its stage. */
#include "stage/element.h"

G_DEFINE_ABSTRACT_TYPE (CudapipeElement, cudapipe_element, GST_TYPE_BASE_TRANSFORM)
#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (cudapipe_element_parent_class)

static CudapipeStage *
stage_of (gpointer element)
{
  return &((CudapipeElement *) element)->stage;
}

CudapipeAccess *
cudapipe_element_open_input (
    CudapipeElement *self, GstBuffer *buffer, CudapipeLayout *layout, GError **error)
{
  if (!cudapipe_layout_for_buffer (layout, &self->in, buffer, error))
    return NULL;

  g_autoptr (CudapipeAccess) access = cudapipe_access_open (buffer, layout, GST_MAP_READ, error);
  return access && cudapipe_stage_follow (&self->stage, access->planes.context, error)
      ? g_steal_pointer (&access)
      : NULL;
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

  cudapipe_stage_begin_frame (&self->stage);
  GstFlowReturn flow =
      ((CudapipeElementClass *) G_OBJECT_GET_CLASS (self))->process (self, in, out, &error);
  cudapipe_stage_end_frame (&self->stage, flow, error);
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
  cudapipe_stage_fail (&self->stage, error);
  return FALSE;
}

/* Output always comes from the stage's pools, whose memories have fences. */
static gboolean
decide_allocation (GstBaseTransform *transform, GstQuery *query)
{
  while (gst_query_get_n_allocation_pools (query))
    gst_query_remove_nth_allocation_pool (query, 0);
  return PARENT_CLASS->decide_allocation (transform, query);
}

static gboolean
handle_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  CudapipeStage *stage = stage_of (transform);
  GstEventType type = GST_EVENT_TYPE (event);

  if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP)
    cudapipe_stage_set_flushing (stage, type == GST_EVENT_FLUSH_START);
  else if (type == GST_EVENT_CAPS || type == GST_EVENT_SEGMENT)
    cudapipe_stage_update_liveness (stage);
  else if (type == GST_EVENT_EOS)
    cudapipe_stage_end_stream (stage);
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
  if (!cudapipe_stage_is_flushing (stage_of (parent)))
    return is_caps ? GST_FLOW_NOT_NEGOTIATED : GST_FLOW_ERROR;
  if (is_caps)
    restore_caps (transform, passthrough);
  return GST_FLOW_FLUSHING;
}

gboolean
cudapipe_element_is_flushing (CudapipeElement *self)
{
  GstPad *pad = GST_BASE_TRANSFORM_SINK_PAD (self);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (pad));
  return GST_PAD_IS_FLUSHING (pad);
}

static gboolean
handle_query (GstBaseTransform *transform, GstPadDirection direction, GstQuery *query)
{
  if (cudapipe_query_is_for_context (query))
    return cudapipe_stage_answer_context_query (stage_of (transform), direction, query);
  /* Unlike events, serialized queries reach an element that has stopped. */
  if (GST_QUERY_IS_SERIALIZED (query) && direction == GST_PAD_SINK &&
      cudapipe_element_is_flushing (CUDAPIPE_ELEMENT (transform)))
    return FALSE;
  /* Upstream's pull mode deals in byte ranges, which are not frames. */
  if (GST_QUERY_TYPE (query) == GST_QUERY_SCHEDULING) {
    gst_query_add_scheduling_mode (query, GST_PAD_MODE_PUSH);
    return TRUE;
  }
  if (GST_QUERY_TYPE (query) == GST_QUERY_DRAIN && direction == GST_PAD_SINK)
    cudapipe_stage_drain (stage_of (transform));
  return PARENT_CLASS->query (transform, direction, query);
}

static gboolean
start (GstBaseTransform *transform)
{
  return cudapipe_stage_start (stage_of (transform));
}

static gboolean
stop (GstBaseTransform *transform)
{
  cudapipe_stage_stop (stage_of (transform));
  return TRUE;
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  /* The sink pad opens before start is called, and upstream may be running already. */
  g_autoptr (GRecMutexLocker) locker = transition == GST_STATE_CHANGE_READY_TO_PAUSED
      ? g_rec_mutex_locker_new (GST_PAD_GET_STREAM_LOCK (GST_BASE_TRANSFORM_SINK_PAD (element)))
      : NULL;
  return cudapipe_stage_change_state (
      stage_of (element), GST_ELEMENT_CLASS (PARENT_CLASS), transition);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  cudapipe_stage_set_property (stage_of (object), id, value);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  cudapipe_stage_get_property (stage_of (object), id, value);
}

static void
cudapipe_element_finalize (GObject *object)
{
  cudapipe_stage_clear (stage_of (object));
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

  cudapipe_stage_install_properties (object_class);
  gst_type_mark_as_plugin_api (CUDAPIPE_TYPE_ELEMENT, 0);
}

static void
cudapipe_element_init (CudapipeElement *self)
{
  cudapipe_stage_init (&self->stage, GST_ELEMENT (self));
  gst_pad_set_event_full_function (GST_BASE_TRANSFORM_SINK_PAD (self), receive_event);
}
