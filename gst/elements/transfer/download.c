/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudadownload: it queues a copy of each frame to the host or to GL, and leaves the frame to its
 * outbox. */
#include "cuda/debug.h"
#include "elements/elements.h"
#include "elements/transfer/gl.h"
#include "elements/transfer/outbox.h"
#include "elements/transfer/transfer-caps.h"

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-download", "cudadownload")

typedef struct {
  CudapipeElement parent;
  CudapipeGl *gl;
  CudapipeOutbox *outbox;
  gboolean after_drop;
} CudapipeDownload;

typedef CudapipeElementClass CudapipeDownloadClass;

G_DEFINE_TYPE (CudapipeDownload, cudapipe_download, CUDAPIPE_TYPE_ELEMENT)
#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (cudapipe_download_parent_class)

static CudapipeOutbox *
outbox_of (gpointer element)
{
  return ((CudapipeDownload *) element)->outbox;
}

static CudapipeGl *
gl_of (gpointer element)
{
  return ((CudapipeDownload *) element)->gl;
}

/* After QoS has dropped a frame, the base class flags the next one only if it pushes it itself. */
static GstFlowReturn
submit_input_buffer (GstBaseTransform *transform, gboolean is_discont, GstBuffer *buffer)
{
  CudapipeDownload *self = (CudapipeDownload *) transform;
  GstFlowReturn flow = PARENT_CLASS->submit_input_buffer (transform, is_discont, buffer);

  if (self->after_drop && transform->queued_buf) {
    transform->queued_buf = gst_buffer_make_writable (transform->queued_buf);
    GST_BUFFER_FLAG_SET (transform->queued_buf, GST_BUFFER_FLAG_DISCONT);
  }
  self->after_drop = flow == GST_BASE_TRANSFORM_FLOW_DROPPED;
  return flow;
}

static GstFlowReturn
download_to_host (CudapipeElement *self, GstBuffer *in, GstBuffer **out, GError **error)
{
  CudapipeLayout layout;
  CudapipeAccess *from = cudapipe_element_open_input (self, in, &layout, error);

  return from ? cudapipe_move_to_output (&self->stage, from, &layout, FALSE, out, error)
              : GST_FLOW_ERROR;
}

static GstFlowReturn
download_frame (CudapipeElement *self, GstBuffer *taken, GstBuffer **out, GError **error)
{
  g_autoptr (GstBuffer) in = taken;
  GstBuffer *copy = NULL;

  if (gst_base_transform_is_passthrough (GST_BASE_TRANSFORM (self))) {
    *out = g_steal_pointer (&in);
    return GST_FLOW_OK;
  }

  GstFlowReturn flow = cudapipe_outbox_wait_for_room (outbox_of (self));
  if (flow != GST_FLOW_OK)
    return flow;
  flow = cudapipe_gl_download (gl_of (self), in, &copy, error);
  if (flow == GST_FLOW_NOT_SUPPORTED)
    flow = download_to_host (self, in, &copy, error);
  if (flow != GST_FLOW_OK)
    return flow;
  return cudapipe_outbox_add (
      outbox_of (self), GST_MINI_OBJECT_CAST (copy), cudapipe_stage_last_frame (&self->stage));
}

/* With no more frames to come, upstream cannot learn of a refusal, so it is reported here. */
static void
drain_for_eos (CudapipeElement *self)
{
  GstFlowReturn flow = cudapipe_outbox_drain (outbox_of (self));

  if ((flow == GST_FLOW_NOT_LINKED || flow < GST_FLOW_EOS) &&
      !g_atomic_int_get (&self->stage.failed))
    GST_ELEMENT_FLOW_ERROR (self, flow);
}

/* Downstream must be flushing before the streaming thread wakes, or the EOS or caps that it holds
 * would overtake a frame that is being pushed. */
static gboolean
start_flush (GstBaseTransform *transform, GstEvent *event)
{
  gboolean forwarded = PARENT_CLASS->sink_event (transform, event);

  cudapipe_outbox_flush_start (outbox_of (transform));
  return forwarded;
}

/* A copy of the caps without their size. The colour fields go too, since their defaults depend on
 * the size. */
static GstCaps *
without_size (const GstCaps *caps)
{
  GstCaps *rest = gst_caps_copy (caps);

  gst_structure_remove_fields (gst_caps_get_structure (rest, 0), "width", "height",
      "pixel-aspect-ratio", "colorimetry", "chroma-site", NULL);
  return rest;
}

/* Gives the output's caps if they need no negotiation, or else NULL. After downstream has asked for
 * one, it may change its mind again before queued caps reach it, so those are not queued. */
static GstCaps *
follow_new_size (GstBaseTransform *transform, GstCaps *in)
{
  g_autoptr (GstCaps) old_in = gst_pad_get_current_caps (transform->sinkpad);
  g_autoptr (GstCaps) old_out = gst_pad_get_current_caps (transform->srcpad);

  if (!old_in || !old_out || gst_base_transform_is_passthrough (transform) ||
      gst_pad_needs_reconfigure (transform->srcpad) ||
      !cudapipe_caps_name_memory (old_out, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY))
    return NULL;

  g_autoptr (GstCaps) before = without_size (old_in), after = without_size (in);
  g_autoptr (GstCaps) choices = cudapipe_transfer_transform_caps (in, FALSE, NULL);
  g_autoptr (GstCaps) out = gst_caps_copy_nth (choices, 0);
  return gst_caps_is_equal (before, after) &&
          gst_pad_peer_query_accept_caps (transform->srcpad, out)
      ? g_steal_pointer (&out)
      : NULL;
}

/* A new size goes in line with the frames, so that a zoom or a drag waits for none of them. */
static gboolean
queue_new_size (GstBaseTransform *transform, GstEvent *event)
{
  GstCaps *in;

  gst_event_parse_caps (event, &in);
  g_autoptr (GstCaps) out = follow_new_size (transform, in);
  if (!out || !PARENT_CLASS->set_caps (transform, in, out))
    return FALSE;
  GST_INFO_OBJECT (transform, "Queued the new size %" GST_PTR_FORMAT, out);
  cudapipe_outbox_forget_refusal (outbox_of (transform));
  cudapipe_outbox_add (
      outbox_of (transform), GST_MINI_OBJECT_CAST (gst_event_new_caps (out)), NULL);
  gst_event_unref (event);
  return TRUE;
}

/* The events that the base class acts on wait for the frames before them; the rest queue up. */
static gboolean
handle_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  CudapipeOutbox *outbox = outbox_of (transform);

  if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS && queue_new_size (transform, event))
    return TRUE;
  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_FLUSH_START:
      return start_flush (transform, event);
    case GST_EVENT_FLUSH_STOP:
      cudapipe_outbox_flush_stop (outbox);
      break;
    case GST_EVENT_EOS:
      drain_for_eos (CUDAPIPE_ELEMENT (transform));
      break;
    case GST_EVENT_STREAM_START:
    case GST_EVENT_CAPS:
    case GST_EVENT_SEGMENT:
      cudapipe_outbox_drain (outbox);
      cudapipe_outbox_forget_refusal (outbox);
      break;
    default:
      if (GST_EVENT_IS_SERIALIZED (event) && !gst_base_transform_is_passthrough (transform))
        return cudapipe_outbox_add (outbox, GST_MINI_OBJECT_CAST (event), NULL) == GST_FLOW_OK;
  }
  return PARENT_CLASS->sink_event (transform, event);
}

static gboolean
handle_source_event (GstBaseTransform *transform, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_RECONFIGURE)
    cudapipe_outbox_forget_refusal (outbox_of (transform));
  return PARENT_CLASS->src_event (transform, event);
}

static gboolean
handle_query (GstBaseTransform *transform, GstPadDirection direction, GstQuery *query)
{
  /* The base class would answer from the frames that it has pushed itself, which are none. */
  if (GST_QUERY_TYPE (query) == GST_QUERY_POSITION)
    return gst_pad_peer_query (
        direction == GST_PAD_SRC ? transform->sinkpad : transform->srcpad, query);
  /* An allocation query goes no further, so a new size upstream need not wait for any frame. */
  gboolean ends_here = GST_QUERY_TYPE (query) == GST_QUERY_ALLOCATION &&
      !gst_base_transform_is_passthrough (transform);
  if (direction == GST_PAD_SINK && GST_QUERY_IS_SERIALIZED (query) && !ends_here &&
      cudapipe_outbox_drain (outbox_of (transform)) == GST_FLOW_FLUSHING)
    return FALSE;
  return cudapipe_gl_query (gl_of (transform), query) ||
      PARENT_CLASS->query (transform, direction, query);
}

/* On RECONFIGURE, the base class sends new caps with no event having passed through here. */
static gboolean
set_caps (GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
  cudapipe_outbox_drain (outbox_of (transform));
  cudapipe_gl_set_caps (gl_of (transform), in, out);
  GST_INFO_OBJECT (transform, "From %" GST_PTR_FORMAT " to %" GST_PTR_FORMAT, in, out);
  return PARENT_CLASS->set_caps (transform, in, out);
}

static GstCaps *
transform_caps (
    GstBaseTransform *transform, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  return cudapipe_transfer_transform_caps (caps, direction == GST_PAD_SRC, filter);
}

/* Frames stay on the GPU for a neighbour that asks for them there, but not for one that merely
 * accepts anything. */
static GstCaps *
fixate_caps (
    GstBaseTransform *transform, GstPadDirection direction, GstCaps *caps, GstCaps *candidates)
{
  g_autoptr (GstCaps) wanted = gst_pad_peer_query_caps (transform->srcpad, NULL);
  const char *memory = GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY;

  /* Every negotiation comes here, and ends in an allocation query even if the caps stay. That sends
   * a new peer the sticky events, which a frame from the outbox's thread would overtake. */
  cudapipe_outbox_drain (outbox_of (transform));

  if (cudapipe_caps_name_memory (wanted, GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY))
    memory = GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY;
  else if (cudapipe_caps_name_memory (wanted, CUDAPIPE_GL_FEATURE) &&
      cudapipe_caps_name_memory (caps, GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY))
    memory = CUDAPIPE_GL_FEATURE;
  return cudapipe_transfer_fixate_caps (transform, caps, candidates, memory);
}

static gboolean
propose_allocation (GstBaseTransform *transform, GstQuery *decided, GstQuery *query)
{
  if (decided)
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  return PARENT_CLASS->propose_allocation (transform, decided, query);
}

static gboolean
decide_allocation (GstBaseTransform *transform, GstQuery *query)
{
  cudapipe_gl_decide_allocation (gl_of (transform));
  return PARENT_CLASS->decide_allocation (transform, query);
}

static gboolean
start (GstBaseTransform *transform)
{
  return PARENT_CLASS->start (transform) && cudapipe_outbox_start (outbox_of (transform));
}

static gboolean
stop (GstBaseTransform *transform)
{
  cudapipe_gl_stop (gl_of (transform));
  return PARENT_CLASS->stop (transform);
}

static void
set_context (GstElement *element, GstContext *context)
{
  cudapipe_gl_set_context (gl_of (element), context);
  GST_ELEMENT_CLASS (PARENT_CLASS)->set_context (element, context);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  gboolean stopping = transition == GST_STATE_CHANGE_PAUSED_TO_READY;

  if (stopping) {
    cudapipe_stage_set_flushing (&CUDAPIPE_ELEMENT (element)->stage, TRUE);
    cudapipe_outbox_stop (outbox_of (element));
  }

  GstStateChangeReturn result =
      GST_ELEMENT_CLASS (PARENT_CLASS)->change_state (element, transition);
  if (stopping)
    gst_pad_stop_task (GST_BASE_TRANSFORM_SRC_PAD (element));
  return result;
}

static void
cudapipe_download_finalize (GObject *object)
{
  cudapipe_gl_free (gl_of (object));
  cudapipe_outbox_free (outbox_of (object));
  G_OBJECT_CLASS (PARENT_CLASS)->finalize (object);
}

static void
cudapipe_download_class_init (CudapipeDownloadClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  klass->process = download_frame;
  G_OBJECT_CLASS (klass)->finalize = cudapipe_download_finalize;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  GST_ELEMENT_CLASS (klass)->set_context = set_context;
  transform_class->passthrough_on_same_caps = TRUE;
  transform_class->transform_caps = transform_caps;
  transform_class->fixate_caps = fixate_caps;
  transform_class->start = start;
  transform_class->stop = stop;
  transform_class->decide_allocation = decide_allocation;
  transform_class->set_caps = set_caps;
  transform_class->submit_input_buffer = submit_input_buffer;
  transform_class->filter_meta = cudapipe_transfer_filter_meta;
  transform_class->propose_allocation = propose_allocation;
  transform_class->sink_event = handle_sink_event;
  transform_class->src_event = handle_source_event;
  transform_class->query = handle_query;

  cudapipe_element_class_add_pads (GST_ELEMENT_CLASS (klass),
      cudapipe_transfer_template_caps (TRUE), cudapipe_transfer_template_caps (FALSE));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "CUDA download",
      "Filter/Video/Hardware",
      "Copies frames from an NVIDIA GPU into pinned memory, several at a time, and pushes each "
      "from its own thread as soon as it has arrived",
      CUDAPIPE_AUTHOR);
}

static void
cudapipe_download_init (CudapipeDownload *self)
{
  self->gl = cudapipe_gl_new (&self->parent);
  self->outbox = cudapipe_outbox_new (CUDAPIPE_ELEMENT (self));
}
