/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudaprocess as a GStreamer element: its class, its negotiation, its events and its states. */
#include "elements/process/process.h"

#include "cuda/debug.h"
#include "elements/elements.h"
#include "stage/metas.h"
#include "elements/process/caps.h"
#include "elements/process/fields.h"
#include "elements/process/metas.h"
#include "stage/stats.h"
#include "stage/stock-advice.h"
#include "video/template-caps.h"

#include <cudapipe/frame.h>
#include <gst/cuda/gstcudamemory.h>

CUDAPIPE_DEBUG_CATEGORY ("cudaprocess", "cudaprocess")

typedef CudapipeElementClass CudapipeProcessClass;

guint cudapipe_process_signal;
static guint first_editor_property;

G_DEFINE_TYPE_WITH_CODE (CudapipeProcess, cudapipe_process, CUDAPIPE_TYPE_ELEMENT,
    G_IMPLEMENT_INTERFACE (GST_TYPE_CHILD_PROXY, cudapipe_chain_editor_child_proxy_init)
        G_IMPLEMENT_INTERFACE (GST_TYPE_VIDEO_DIRECTION, NULL))
#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (cudapipe_process_parent_class)
#define PROCESS(object) ((CudapipeProcess *) (object))

static GstCaps *
transform_caps (
    GstBaseTransform *transform, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  CudapipeProcess *self = PROCESS (transform);

  GST_OBJECT_LOCK (self);
  CudapipeDeinterlace deinterlace =
      self->has_last_request ? self->adopted_deinterlace : self->wanted.deinterlace;
  GST_OBJECT_UNLOCK (self);
  return cudapipe_process_transform_caps (direction, caps, filter, deinterlace);
}

static void
refuse_bad_tensor (CudapipeProcess *self, const GstCaps *caps)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCaps) video = cudapipe_tensor_caps_as_video (caps, &error);

  if (!video)
    cudapipe_stage_fail (&self->parent.stage, error);
}

static GstCaps *
fixate_caps (
    GstBaseTransform *transform, GstPadDirection direction, GstCaps *caps, GstCaps *candidates)
{
  CudapipeProcess *self = PROCESS (transform);

  GST_DEBUG_OBJECT (self, "Downstream allows %" GST_PTR_FORMAT, candidates);
  gst_caps_replace (&self->offered_caps, candidates);
  GstCaps *chosen = cudapipe_process_fixate_caps (caps, candidates, &self->fixation);
  if (!gst_caps_is_empty (chosen))
    return chosen;
  GST_WARNING_OBJECT (
      self, "%" GST_PTR_FORMAT " cannot become any of %" GST_PTR_FORMAT, caps, self->offered_caps);
  if (gst_structure_has_name (gst_caps_get_structure (caps, 0), "other/tensors"))
    refuse_bad_tensor (self, caps);
  return chosen;
}

static void
add_latency (CudapipeProcess *self, GstQuery *query)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));
  GstClockTime least, most;
  gboolean live;

  gst_query_parse_latency (query, &live, &least, &most);
  gst_query_set_latency (query, live, least + self->latency,
      GST_CLOCK_TIME_IS_VALID (most) ? most + self->latency : most);
}

static gboolean
handle_query (GstBaseTransform *transform, GstPadDirection direction, GstQuery *query)
{
  /* Unlike an event, a drain query can arrive while another thread is stopping the element. */
  if (direction == GST_PAD_SINK && GST_QUERY_TYPE (query) == GST_QUERY_DRAIN &&
      !cudapipe_element_is_flushing (CUDAPIPE_ELEMENT (transform)))
    cudapipe_process_drain_fields (PROCESS (transform));
  if (!PARENT_CLASS->query (transform, direction, query))
    return FALSE;
  if (direction == GST_PAD_SRC && GST_QUERY_TYPE (query) == GST_QUERY_LATENCY)
    add_latency (PROCESS (transform), query);
  if (direction == GST_PAD_SINK && GST_QUERY_TYPE (query) == GST_QUERY_CAPS)
    cudapipe_process_withhold_labels (query);
  return TRUE;
}

static gboolean
describe_pictures (CudapipeProcess *self, GError **error)
{
  const CudapipeElement *element = &self->parent;

  if (element->in.media != CUDAPIPE_MEDIA_TENSOR)
    return cudapipe_request_set_caps (
        &self->request, &element->in, self->in_caps, &element->out, self->out_caps, error);

  g_autoptr (GstCaps) video = cudapipe_tensor_caps_as_video (self->in_caps, error);
  return video && cudapipe_layout_from_caps (&self->unpacked, video, error) &&
      cudapipe_request_set_caps (
          &self->request, &self->unpacked, video, &element->out, self->out_caps, error);
}

static gboolean
set_caps (GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
  CudapipeProcess *self = PROCESS (transform);
  CudapipeElement *element = &self->parent;
  g_autoptr (GError) error = NULL;
  CudapipeRequest trial;

  if (!PARENT_CLASS->set_caps (transform, in, out))
    return FALSE;
  cudapipe_advise_on_stock_neighbors (transform);
  gst_caps_replace (&self->in_caps, in);
  gst_caps_replace (&self->out_caps, out);
  if (self->runner)
    cudapipe_runner_forget_history (self->runner);
  cudapipe_process_configure_fields (self);

  if (describe_pictures (self, &error) &&
      cudapipe_process_make_request (
          self, &self->settings, NULL, &element->in, self->deinterlaces, &trial, &error)) {
    GST_INFO_OBJECT (self, "Negotiated %" GST_PTR_FORMAT " to %" GST_PTR_FORMAT, in, out);
    return TRUE;
  }
  GST_WARNING_OBJECT (
      self, "Refused %" GST_PTR_FORMAT " to %" GST_PTR_FORMAT ": %s", in, out, error->message);
  cudapipe_stage_fail (&element->stage, error);
  return FALSE;
}

static gboolean
propose_allocation (GstBaseTransform *transform, GstQuery *decided, GstQuery *query)
{
  gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  gst_query_add_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);
  cudapipe_query_offer_overlays (query);
  return TRUE;
}

static gboolean
wants_to_follow_tags (CudapipeProcess *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));
  return self->wanted.framing.direction == GST_VIDEO_ORIENTATION_AUTO;
}

static gboolean
handle_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  CudapipeProcess *self = PROCESS (transform);

  cudapipe_process_flush_fields_for (self, event);
  if (GST_EVENT_TYPE (event) == GST_EVENT_TAG) {
    cudapipe_orientation_set_followed (&self->orientation, transform, wants_to_follow_tags (self));
    event = cudapipe_orientation_read_tags (&self->orientation, event);
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS) {
    GstCaps *caps = NULL;

    gst_event_parse_caps (event, &caps);
    cudapipe_process_adopt_for_caps (self, caps);
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START) {
    self->orientation = (CudapipeOrientation){ .is_followed = self->orientation.is_followed };
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP && self->runner) {
    cudapipe_runner_forget_history (self->runner);
  }
  return PARENT_CLASS->sink_event (transform, event);
}

static gboolean
get_last_request (CudapipeProcess *self, CudapipeRequest *request, CudapipePlacement *placement)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));

  *request = self->last_request;
  if (placement)
    *placement = self->last_placement;
  return self->has_last_request;
}

static gboolean
handle_source_event (GstBaseTransform *transform, GstEvent *event)
{
  CudapipeRequest request;
  CudapipePlacement placement;

  if (GST_EVENT_TYPE (event) == GST_EVENT_NAVIGATION &&
      get_last_request (PROCESS (transform), &request, &placement))
    event = cudapipe_process_map_navigation (event, &placement);
  return PARENT_CLASS->src_event (transform, event);
}

static gboolean
prepare_chain (GstElement *element, CudapipeChain *chain, GError **error)
{
  g_autoptr (CudapipeContext) context = cudapipe_context_get_for_element (element, error);
  CudapipeRequest request;
  guint n_compiles = 0;

  if (!context || !cudapipe_check_chain (context, chain, error))
    return FALSE;
  if (!get_last_request (PROCESS (element), &request, NULL))
    return TRUE;
  gboolean loaded = cudapipe_plan_check (&request, chain, error) &&
      cudapipe_dispatch_preload (context, &request, chain, &n_compiles, error);
  cudapipe_stats_count_compiles (&CUDAPIPE_ELEMENT (element)->stage, n_compiles);
  return loaded;
}

static gboolean
start (GstBaseTransform *transform)
{
  CudapipeProcess *self = PROCESS (transform);
  g_autoptr (GError) error = NULL;

  self->frame_index = 0;
  self->orientation = (CudapipeOrientation){ 0 };
  if (!PARENT_CLASS->start (transform))
    return FALSE;
  if (cudapipe_chain_editor_start (self->editor, &error))
    return TRUE;
  cudapipe_stage_fail (&self->parent.stage, error);
  PARENT_CLASS->stop (transform);
  return FALSE;
}

static gboolean
stop (GstBaseTransform *transform)
{
  CudapipeProcess *self = PROCESS (transform);

  cudapipe_chain_editor_stop (self->editor);
  g_clear_pointer (&self->runner, cudapipe_runner_free);
  g_clear_pointer (&self->painter, cudapipe_painter_free);
  g_clear_pointer (&self->prepass, cudapipe_prepass_free);
  cudapipe_field_queue_clear (self->fields);
  self->deinterlaces = FALSE;
  g_clear_pointer (&self->chain, cudapipe_chain_unref);
  gst_clear_caps (&self->in_caps);
  gst_clear_caps (&self->out_caps);
  gst_clear_caps (&self->offered_caps);
  GST_OBJECT_LOCK (self);
  self->has_last_request = FALSE;
  self->latency = 0;
  GST_OBJECT_UNLOCK (self);
  return PARENT_CLASS->stop (transform);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  CudapipeProcess *self = PROCESS (object);

  if (id >= first_editor_property) {
    cudapipe_chain_editor_set_property (self->editor, id - first_editor_property, value);
    return;
  }
  GST_OBJECT_LOCK (self);
  cudapipe_settings_set_property (&self->wanted, id, value);
  GST_OBJECT_UNLOCK (self);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  CudapipeProcess *self = PROCESS (object);

  if (id >= first_editor_property) {
    cudapipe_chain_editor_get_property (self->editor, id - first_editor_property, value);
    return;
  }
  GST_OBJECT_LOCK (self);
  cudapipe_settings_get_property (&self->wanted, id, value);
  GST_OBJECT_UNLOCK (self);
}

static void
cudapipe_process_finalize (GObject *object)
{
  cudapipe_chain_editor_free (PROCESS (object)->editor);
  cudapipe_field_queue_free (PROCESS (object)->fields);
  cudapipe_overlays_free (PROCESS (object)->overlays);
  cudapipe_labeller_free (PROCESS (object)->labeller);
  G_OBJECT_CLASS (PARENT_CLASS)->finalize (object);
}

static void
cudapipe_process_class_init (CudapipeProcessClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  klass->process = cudapipe_process_frame;
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = cudapipe_process_finalize;
  transform_class->start = start;
  transform_class->stop = stop;
  transform_class->transform_caps = transform_caps;
  transform_class->fixate_caps = fixate_caps;
  transform_class->query = handle_query;
  transform_class->set_caps = set_caps;
  transform_class->propose_allocation = propose_allocation;
  transform_class->submit_input_buffer = cudapipe_process_submit;
  transform_class->generate_output = cudapipe_process_generate;
  transform_class->sink_event = handle_sink_event;
  transform_class->src_event = handle_source_event;

  first_editor_property = cudapipe_settings_install_properties (object_class);
  cudapipe_chain_editor_install_properties (object_class, first_editor_property);
  cudapipe_register_metas ();

  /* Emitted on the streaming thread, with the context pushed, once the element's own work on `out`
   * is queued on `stream`. Work that a handler queues there may read `in` and change `out`. */
  cudapipe_process_signal = g_signal_new ("process", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST,
      0, NULL, NULL, NULL, G_TYPE_NONE, 3, CUDAPIPE_TYPE_FRAME | G_SIGNAL_TYPE_STATIC_SCOPE,
      CUDAPIPE_TYPE_FRAME | G_SIGNAL_TYPE_STATIC_SCOPE, G_TYPE_POINTER);

  cudapipe_element_class_add_pads (GST_ELEMENT_CLASS (klass),
      cudapipe_caps_offer_overlays (cudapipe_template_caps (
          CUDAPIPE_MEDIA_VIDEO | CUDAPIPE_MEDIA_BAYER | CUDAPIPE_MEDIA_TENSOR,
          GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY)),
      cudapipe_template_caps (
          CUDAPIPE_MEDIA_VIDEO | CUDAPIPE_MEDIA_TENSOR, GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "CUDA process",
      "Filter/Converter/Video/Scaler/Colorspace/Effect/Hardware",
      "Converts, deinterlaces, scales and crops frames on an NVIDIA GPU, runs built-in effects and "
      "your own CUDA "
      "kernels on them, and makes and reads tensors",
      CUDAPIPE_AUTHOR);
}

static void
cudapipe_process_init (CudapipeProcess *self)
{
  cudapipe_settings_init (&self->wanted);
  self->fields = cudapipe_field_queue_new ();
  self->overlays = cudapipe_overlays_new ();
  self->labeller = cudapipe_labeller_new ();
  self->editor = cudapipe_chain_editor_new (GST_ELEMENT (self), prepare_chain);
}
