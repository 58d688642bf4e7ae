/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/process/process.h"

#include "cuda/debug.h"
#include "elements/elements.h"
#include "stage/metas.h"
#include "elements/process/caps.h"
#include "elements/process/metas.h"
#include "stage/stock-advice.h"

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

static gboolean
makes_alpha (const CudapipeChain *chain)
{
  for (guint i = 0; chain && i < chain->n_links; i++) {
    if (chain->links[i].kernel->makes_alpha)
      return TRUE;
  }
  return FALSE;
}

static CudapipeFixation
fixation_of (const CudapipeProcess *self)
{
  const CudapipeSettings *settings = &self->settings;
  const CudapipeFraming *framing = &settings->framing;

  return (CudapipeFixation){ framing->crop_left, framing->crop_right, framing->crop_top,
    framing->crop_bottom, cudapipe_turn_of_direction (framing->direction).transposed,
    settings->options.tone_map != CUDAPIPE_TONE_MAP_NONE,
    settings->options.gamma_mode == GST_VIDEO_GAMMA_MODE_REMAP,
    settings->options.primaries_mode != GST_VIDEO_PRIMARIES_MODE_NONE, makes_alpha (self->chain) };
}

/* Properties take effect only here, before negotiation, so that no frame has new settings with caps
 * that were chosen for the old ones. Gives whether the caps may have to change. */
static gboolean
adopt_settings (CudapipeProcess *self)
{
  CudapipeFixation before = fixation_of (self);
  GstVideoOrientationMethod *direction = &self->settings.framing.direction;

  GST_OBJECT_LOCK (self);
  self->settings = self->wanted;
  GST_OBJECT_UNLOCK (self);
  if (*direction == GST_VIDEO_ORIENTATION_AUTO)
    *direction = self->tagged_direction;
  else if (*direction == GST_VIDEO_ORIENTATION_CUSTOM)
    *direction = GST_VIDEO_ORIENTATION_IDENTITY;
  cudapipe_chain_unref (self->chain);
  self->chain = cudapipe_chain_editor_get_chain (self->editor);

  CudapipeFixation after = fixation_of (self);
  return memcmp (&before, &after, sizeof before) != 0;
}

static gboolean
follows_tags (CudapipeProcess *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));
  return self->wanted.framing.direction == GST_VIDEO_ORIENTATION_AUTO;
}

/* A picture that has been turned upright must not be turned again downstream. */
static GstEvent *
read_orientation (CudapipeProcess *self, GstEvent *event)
{
  GstTagList *tags = NULL;

  gst_event_parse_tag (event, &tags);
  if (!gst_video_orientation_from_tag (tags, &self->tagged_direction) || !self->tag_is_applied)
    return event;

  GstTagList *upright = gst_tag_list_copy (tags);
  gst_tag_list_add (upright, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, "rotate-0", NULL);
  GstEvent *replacement = gst_event_new_tag (upright);
  gst_event_set_seqnum (replacement, gst_event_get_seqnum (event));
  gst_event_unref (event);
  return replacement;
}

/* Corrects the tags that have gone downstream, if `auto` has been turned on or off since. */
static void
update_tags (CudapipeProcess *self)
{
  GstBaseTransform *transform = GST_BASE_TRANSFORM (self);
  GstEvent *event;

  if (follows_tags (self) == self->tag_is_applied)
    return;
  self->tag_is_applied = !self->tag_is_applied;
  for (guint i = 0; (event = gst_pad_get_sticky_event (transform->sinkpad, GST_EVENT_TAG, i)); i++)
    gst_pad_push_event (transform->srcpad, read_orientation (self, event));
}

static GstFlowReturn
submit_input_buffer (GstBaseTransform *transform, gboolean is_discont, GstBuffer *buffer)
{
  if (transform->segment.format == GST_FORMAT_TIME &&
      gst_object_has_active_control_bindings (GST_OBJECT (transform))) {
    GstClockTime time =
        gst_segment_to_stream_time (&transform->segment, GST_FORMAT_TIME, GST_BUFFER_PTS (buffer));
    if (GST_CLOCK_TIME_IS_VALID (time))
      gst_object_sync_values (GST_OBJECT (transform), time);
  }
  update_tags (PROCESS (transform));
  if (adopt_settings (PROCESS (transform)))
    gst_pad_mark_reconfigure (transform->srcpad);
  return PARENT_CLASS->submit_input_buffer (transform, is_discont, buffer);
}

static GstCaps *
transform_caps (
    GstBaseTransform *transform, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  return cudapipe_process_transform_caps (direction, caps, filter);
}

static GstCaps *
fixate_caps (
    GstBaseTransform *transform, GstPadDirection direction, GstCaps *caps, GstCaps *candidates)
{
  CudapipeFixation how = fixation_of (PROCESS (transform));
  return cudapipe_process_fixate_caps (caps, candidates, &how);
}

static gboolean
handle_query (GstBaseTransform *transform, GstPadDirection direction, GstQuery *query)
{
  if (!PARENT_CLASS->query (transform, direction, query))
    return FALSE;
  if (direction == GST_PAD_SINK && GST_QUERY_TYPE (query) == GST_QUERY_CAPS)
    cudapipe_process_withhold_labels (query);
  return TRUE;
}

static gboolean
must_use_generic_kernels (CudapipeProcess *self)
{
  CudapipeTarget target = cudapipe_target_of_context (self->parent.worker->context);
  return g_strcmp0 (g_getenv ("CUDAPIPE_GENERIC_KERNELS"), "1") == 0 ||
      !cudapipe_compiler_is_available (&target, NULL);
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

  self->request.generic = must_use_generic_kernels (self);
  if (cudapipe_request_set_caps (&self->request, &element->in, in, &element->out, out, &error) &&
      cudapipe_process_make_request (self, NULL, &element->in, &trial, &error))
    return TRUE;
  cudapipe_element_fail (element, error);
  return FALSE;
}

static gboolean
propose_allocation (GstBaseTransform *transform, GstQuery *decided, GstQuery *query)
{
  gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  gst_query_add_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);
  return TRUE;
}

static gboolean
handle_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  CudapipeProcess *self = PROCESS (transform);

  if (GST_EVENT_TYPE (event) == GST_EVENT_TAG) {
    update_tags (self);
    event = read_orientation (self, event);
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS) {
    adopt_settings (self);
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START) {
    self->tagged_direction = GST_VIDEO_ORIENTATION_IDENTITY;
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP && self->runner) {
    cudapipe_runner_forget_history (self->runner);
  }
  return PARENT_CLASS->sink_event (transform, event);
}

static gboolean
get_last_request (CudapipeProcess *self, CudapipeRequest *request)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));

  *request = self->last_request;
  return self->has_last_request;
}

static gboolean
handle_source_event (GstBaseTransform *transform, GstEvent *event)
{
  CudapipeRequest request;

  if (GST_EVENT_TYPE (event) == GST_EVENT_NAVIGATION &&
      get_last_request (PROCESS (transform), &request))
    event = cudapipe_process_map_navigation (event, &request.placement);
  return PARENT_CLASS->src_event (transform, event);
}

/* The program is thrown away, but its modules stay loaded, where the streaming thread finds them.
 */
static gboolean
prepare_chain (GstElement *element, CudapipeChain *chain, GError **error)
{
  g_autoptr (CudapipeContext) context = cudapipe_context_get_for_element (element, error);
  CudapipeRequest request;

  if (!context || !cudapipe_check_chain (context, chain, error))
    return FALSE;
  if (!get_last_request (PROCESS (element), &request) ||
      (chain->n_links == 0 && cudapipe_request_changes_nothing (&request)))
    return TRUE;
  g_autoptr (CudapipeProgram) program = cudapipe_program_new (context, &request, chain, error);
  return program != NULL;
}

static gboolean
start (GstBaseTransform *transform)
{
  CudapipeProcess *self = PROCESS (transform);
  g_autoptr (GError) error = NULL;

  self->frame_index = 0;
  self->tagged_direction = GST_VIDEO_ORIENTATION_IDENTITY;
  if (!PARENT_CLASS->start (transform))
    return FALSE;
  if (cudapipe_chain_editor_start (self->editor, &error))
    return TRUE;
  cudapipe_element_fail (&self->parent, error);
  PARENT_CLASS->stop (transform);
  return FALSE;
}

static gboolean
stop (GstBaseTransform *transform)
{
  CudapipeProcess *self = PROCESS (transform);

  cudapipe_chain_editor_stop (self->editor);
  g_clear_pointer (&self->runner, cudapipe_runner_free);
  g_clear_pointer (&self->chain, cudapipe_chain_unref);
  gst_clear_caps (&self->in_caps);
  gst_clear_caps (&self->out_caps);
  GST_OBJECT_LOCK (self);
  self->has_last_request = FALSE;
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
  transform_class->submit_input_buffer = submit_input_buffer;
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
      cudapipe_template_caps (
          CUDAPIPE_MEDIA_VIDEO | CUDAPIPE_MEDIA_BAYER, GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY),
      cudapipe_template_caps (
          CUDAPIPE_MEDIA_VIDEO | CUDAPIPE_MEDIA_TENSOR, GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "CUDA process",
      "Filter/Converter/Video/Scaler/Colorspace/Effect/Hardware",
      "Converts, scales and crops frames on an NVIDIA GPU, runs built-in effects and your own CUDA "
      "kernels on them, and makes tensors",
      CUDAPIPE_AUTHOR);
}

static void
cudapipe_process_init (CudapipeProcess *self)
{
  cudapipe_settings_init (&self->wanted);
  self->editor = cudapipe_chain_editor_new (GST_ELEMENT (self), prepare_chain);
}
