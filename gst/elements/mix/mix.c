/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudamix as a GStreamer element: its class, its pads, its events, its queries and its states. */
#include "elements/mix/mix.h"

#include "elements/mix/inputs.h"
#include "cuda/debug.h"
#include "cuda/fail.h"
#include "elements/elements.h"
#include "elements/mix/metas.h"
#include "stage/element.h"
#include "stage/metas.h"

CUDAPIPE_DEBUG_CATEGORY ("cudamix", "cudamix")

#define LIVE (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)

typedef GstVideoAggregatorClass CudapipeMixClass;

/* The ids of these properties follow the stage's, and come before the chain editor's. */
enum {
  PROP_BACKGROUND,
  PROP_BACKGROUND_COLOR,
  PROP_ZERO_SIZE_IS_UNSCALED,
  PROP_IGNORE_INACTIVE_PADS,
  PROP_MAX_THREADS,
  N_PROPERTIES,
};

static const GEnumValue backgrounds[] = {
  { CUDAPIPE_BACKGROUND_CHECKER, "Grey squares", "checker" },
  { CUDAPIPE_BACKGROUND_BLACK, "Black", "black" },
  { CUDAPIPE_BACKGROUND_WHITE, "White", "white" },
  { CUDAPIPE_BACKGROUND_TRANSPARENT, "Transparent, or black if the output has no alpha",
      "transparent" },
  { 0 },
};

static guint first_property;

G_DEFINE_TYPE_WITH_CODE (CudapipeMix, cudapipe_mix, GST_TYPE_VIDEO_AGGREGATOR,
    G_IMPLEMENT_INTERFACE (GST_TYPE_CHILD_PROXY, cudapipe_mix_child_proxy_init))
#define PARENT_CLASS GST_AGGREGATOR_CLASS (cudapipe_mix_parent_class)

CudapipeMixSettings
cudapipe_mix_get_settings (CudapipeMix *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));
  return self->settings;
}

GPtrArray *
cudapipe_mix_list_pads (CudapipeMix *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));
  GPtrArray *pads = g_ptr_array_new_with_free_func (gst_object_unref);

  for (const GList *item = GST_ELEMENT (self)->sinkpads; item; item = item->next)
    g_ptr_array_add (pads, gst_object_ref (item->data));
  return pads;
}

/* The output buffer starts empty, and gets its memory once the frame's context is known. */
static GstFlowReturn
create_output_buffer (GstVideoAggregator *aggregator, GstBuffer **out)
{
  *out = gst_buffer_new ();
  return GST_FLOW_OK;
}

static GstFlowReturn
aggregate_frames (GstVideoAggregator *aggregator, GstBuffer *out)
{
  CudapipeMix *self = CUDAPIPE_MIX (aggregator);
  g_autoptr (GError) error = NULL;

  cudapipe_stage_begin_frame (&self->stage);
  GstFlowReturn flow = cudapipe_mix_frame (self, out, &error);
  cudapipe_stage_end_frame (&self->stage, flow, error);
  return flow;
}

static GstFlowReturn
aggregate (GstAggregator *aggregator, gboolean timeout)
{
  CudapipeMix *self = CUDAPIPE_MIX (aggregator);

  cudapipe_stream_set_live (
      &self->stage.stream, GST_CLOCK_TIME_IS_VALID (gst_aggregator_get_latency (aggregator)));
  GstFlowReturn flow = PARENT_CLASS->aggregate (aggregator, timeout);
  if (flow == GST_FLOW_EOS)
    cudapipe_stage_end_stream (&self->stage);
  return flow;
}

static void
forget_history (CudapipeMix *self)
{
  if (self->mixer)
    cudapipe_mixer_forget_history (self->mixer);
}

static GstFlowReturn
update_src_caps (GstAggregator *aggregator, GstCaps *allowed, GstCaps **chosen)
{
  *chosen = cudapipe_mix_choose_caps (CUDAPIPE_MIX (aggregator), allowed);
  if (gst_caps_is_empty (*chosen))
    GST_WARNING_OBJECT (aggregator, "The mix cannot be any of %" GST_PTR_FORMAT, allowed);
  return GST_FLOW_OK;
}

/* A frame rate of 0 is refused, because the base class would divide by it. */
static gboolean
check_frame_rate (const GstCaps *caps, GError **error)
{
  int fps_n = 0, fps_d = 1;

  gst_structure_get_fraction (gst_caps_get_structure (caps, 0), "framerate", &fps_n, &fps_d);
  return fps_n > 0 ||
      CUDAPIPE_FAIL (
          error, FRAME, "A mix needs a frame rate, but downstream takes only framerate=0/1.");
}

static gboolean
negotiated_src_caps (GstAggregator *aggregator, GstCaps *caps)
{
  CudapipeMix *self = CUDAPIPE_MIX (aggregator);
  CudapipePadFormat format;
  g_autoptr (GError) error = NULL;

  if (!check_frame_rate (caps, &error) || !cudapipe_pad_format_init (&format, caps, &error)) {
    cudapipe_stage_fail (&self->stage, error);
    return FALSE;
  }
  if (self->out.caps && !gst_caps_is_equal (self->out.caps, caps))
    forget_history (self);
  cudapipe_pad_format_clear (&self->out);
  self->out = format;
  GST_INFO_OBJECT (self, "Negotiated %" GST_PTR_FORMAT, caps);
  return PARENT_CLASS->negotiated_src_caps (aggregator, caps);
}

/* Output always comes from the stage's pools, whose memories have fences. */
static gboolean
decide_allocation (GstAggregator *aggregator, GstQuery *query)
{
  while (gst_query_get_n_allocation_pools (query))
    gst_query_remove_nth_allocation_pool (query, 0);
  return TRUE;
}

static gboolean
propose_allocation (
    GstAggregator *aggregator, GstAggregatorPad *pad, GstQuery *decided, GstQuery *query)
{
  gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  gst_query_add_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);
  cudapipe_query_offer_overlays (query);
  return TRUE;
}

static GstCaps *
caps_of_event (GstEvent *event)
{
  GstCaps *caps = NULL;

  gst_event_parse_caps (event, &caps);
  return caps;
}

static GstFlowReturn
receive_sink_event (GstAggregator *aggregator, GstAggregatorPad *pad, GstEvent *event)
{
  CudapipeMix *self = CUDAPIPE_MIX (aggregator);
  g_autoptr (GError) error = NULL;

  if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS &&
      !cudapipe_mix_prepare_caps (self, (CudapipeMixPad *) pad, caps_of_event (event), &error)) {
    cudapipe_stage_fail (&self->stage, error);
    gst_event_unref (event);
    return GST_FLOW_ERROR;
  }
  return PARENT_CLASS->sink_event_pre_queue (aggregator, pad, event);
}

/* The base class refuses an input that is not interlaced as the output is, such as a logo over
 * 1080i. It only keeps time for us, so it is told what it expects. Takes the event. */
static GstEvent *
hide_interlacing (CudapipeMix *self, GstEvent *taken)
{
  g_autoptr (GstEvent) event = taken;
  g_autoptr (GstCaps) caps = gst_caps_copy (caps_of_event (event));

  GST_OBJECT_LOCK (self);
  GstVideoInterlaceMode mode = self->parent.info.interlace_mode;
  GST_OBJECT_UNLOCK (self);
  gst_caps_set_simple (
      caps, "interlace-mode", G_TYPE_STRING, gst_video_interlace_mode_to_string (mode), NULL);
  return gst_event_new_caps (caps);
}

static gboolean
handle_sink_event (GstAggregator *aggregator, GstAggregatorPad *sink, GstEvent *event)
{
  CudapipeMixPad *pad = (CudapipeMixPad *) sink;

  if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS) {
    cudapipe_mix_pad_set_caps (pad, caps_of_event (event));
    event = hide_interlacing (CUDAPIPE_MIX (aggregator), event);
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START) {
    pad->orientation = (CudapipeOrientation){ 0 };
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_TAG) {
    /* One input's orientation is not that of the mix. */
    pad->orientation.is_followed = TRUE;
    event = cudapipe_orientation_read_tags (&pad->orientation, event);
  }
  return PARENT_CLASS->sink_event (aggregator, sink, event);
}

static gboolean
handle_source_event (GstAggregator *aggregator, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_NAVIGATION &&
      gst_navigation_event_get_coordinates (event, NULL, NULL))
    return cudapipe_mix_send_navigation (CUDAPIPE_MIX (aggregator), event);
  return PARENT_CLASS->src_event (aggregator, event);
}

static gboolean
handle_sink_query (GstAggregator *aggregator, GstAggregatorPad *pad, GstQuery *query)
{
  CudapipeMix *self = CUDAPIPE_MIX (aggregator);
  GstCaps *asked = NULL;

  if (cudapipe_query_is_for_context (query))
    return cudapipe_stage_answer_context_query (&self->stage, GST_PAD_SINK, query);
  if (GST_QUERY_TYPE (query) == GST_QUERY_CAPS) {
    gst_query_parse_caps (query, &asked);
    g_autoptr (GstCaps) caps = cudapipe_mix_get_sink_caps (self, GST_PAD (pad), asked);
    gst_query_set_caps_result (query, caps);
    return TRUE;
  }
  /* Interlaced caps are accepted even for a progressive mix, so that their first frame gets an
   * error that names the cause. */
  if (GST_QUERY_TYPE (query) == GST_QUERY_ACCEPT_CAPS) {
    g_autoptr (GstCaps) ours = gst_pad_get_pad_template_caps (GST_PAD (pad));
    gst_query_parse_accept_caps (query, &asked);
    gst_query_set_accept_caps_result (query, gst_caps_can_intersect (asked, ours));
    return TRUE;
  }
  if (GST_QUERY_TYPE (query) == GST_QUERY_DRAIN)
    cudapipe_stage_drain (&self->stage);
  return PARENT_CLASS->sink_query (aggregator, pad, query);
}

static gboolean
handle_source_query (GstAggregator *aggregator, GstQuery *query)
{
  if (cudapipe_query_is_for_context (query))
    return cudapipe_stage_answer_context_query (
        &CUDAPIPE_MIX (aggregator)->stage, GST_PAD_SRC, query);
  return PARENT_CLASS->src_query (aggregator, query);
}

/* The base class flushes once all its inputs do, and then waits for the mixing thread. This event
 * is the only sign of that. */
static GstPadProbeReturn
notice_flush_start (GstPad *pad, GstPadProbeInfo *info, gpointer self)
{
  if (GST_EVENT_TYPE (info->data) == GST_EVENT_FLUSH_START &&
      info->type & GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM)
    cudapipe_stage_set_flushing (&CUDAPIPE_MIX (self)->stage, TRUE);
  return GST_PAD_PROBE_OK;
}

static GstFlowReturn
flush (GstAggregator *aggregator)
{
  CudapipeMix *self = CUDAPIPE_MIX (aggregator);

  cudapipe_stage_set_flushing (&self->stage, FALSE);
  forget_history (self);
  return PARENT_CLASS->flush (aggregator);
}

static gboolean
start (GstAggregator *aggregator)
{
  CudapipeMix *self = CUDAPIPE_MIX (aggregator);
  g_autoptr (GError) error = NULL;

  self->frame_index = 0;
  if (!cudapipe_stage_start (&self->stage))
    return FALSE;
  if (cudapipe_chain_editor_start (self->editor, &error))
    return PARENT_CLASS->start (aggregator);
  cudapipe_stage_fail (&self->stage, error);
  cudapipe_stage_stop (&self->stage);
  return FALSE;
}

/* After this the base class ends a mixing thread that a flush has restarted, so no pad may be left
 * open to another flush. */
static gboolean
stop (GstAggregator *aggregator)
{
  cudapipe_mix_set_inputs_active (GST_ELEMENT (aggregator), FALSE);
  return PARENT_CLASS->stop (aggregator);
}

static void
stop_mixing (CudapipeMix *self)
{
  g_autoptr (GPtrArray) pads = cudapipe_mix_list_pads (self);

  cudapipe_chain_editor_stop (self->editor);
  g_clear_pointer (&self->mixer, cudapipe_mixer_free);
  cudapipe_pad_format_clear (&self->out);
  for (guint i = 0; i < pads->len; i++)
    cudapipe_mix_pad_reset (pads->pdata[i]);
  GST_OBJECT_LOCK (self);
  g_clear_pointer (&self->setup.pictures, g_array_unref);
  g_clear_pointer (&self->loaded_pictures, g_array_unref);
  self->setup = (CudapipeMixSetup){ 0 };
  GST_OBJECT_UNLOCK (self);
  cudapipe_stage_stop (&self->stage);
}

/* The base class's stop method is too early: after a flush, the mixing thread may still run. */
static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  CudapipeMix *self = CUDAPIPE_MIX (element);
  GstStateChangeReturn result =
      cudapipe_stage_change_state (&self->stage, GST_ELEMENT_CLASS (PARENT_CLASS), transition);

  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && result != GST_STATE_CHANGE_FAILURE)
    cudapipe_mix_set_inputs_active (element, TRUE);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    stop_mixing (self);
  return result;
}

static GstAggregatorPad *
create_new_pad (
    GstAggregator *aggregator, GstPadTemplate *template, const char *name, const GstCaps *caps)
{
  GstAggregatorPad *pad = PARENT_CLASS->create_new_pad (aggregator, template, name, caps);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (aggregator));

  if (pad)
    ((CudapipeMixPad *) pad)->serial = CUDAPIPE_MIX (aggregator)->n_requests++;
  return pad;
}

static GstPad *
request_new_pad (
    GstElement *element, GstPadTemplate *template, const char *name, const GstCaps *caps)
{
  g_autoptr (GPtrArray) pads = cudapipe_mix_list_pads (CUDAPIPE_MIX (element));

  if (pads->len >= CUDAPIPE_MIX_MAX_PADS) {
    GST_ELEMENT_WARNING (element, CORE, PAD,
        ("cudamix takes at most %d inputs. For more, mix the outputs of several.",
            CUDAPIPE_MIX_MAX_PADS),
        (NULL));
    return NULL;
  }
  GstPad *pad = GST_ELEMENT_CLASS (PARENT_CLASS)->request_new_pad (element, template, name, caps);
  if (pad)
    gst_child_proxy_child_added (GST_CHILD_PROXY (element), G_OBJECT (pad), GST_PAD_NAME (pad));
  return pad;
}

static void
release_pad (GstElement *element, GstPad *pad)
{
  gst_child_proxy_child_removed (GST_CHILD_PROXY (element), G_OBJECT (pad), GST_PAD_NAME (pad));
  GST_ELEMENT_CLASS (PARENT_CLASS)->release_pad (element, pad);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  CudapipeMix *self = CUDAPIPE_MIX (object);
  guint own = id - first_property;

  if (id < first_property) {
    cudapipe_stage_set_property (&self->stage, id, value);
  } else if (own >= N_PROPERTIES) {
    cudapipe_chain_editor_set_property (self->editor, own - N_PROPERTIES, value);
  } else if (own == PROP_IGNORE_INACTIVE_PADS) {
    gst_aggregator_set_ignore_inactive_pads (GST_AGGREGATOR (self), g_value_get_boolean (value));
  } else {
    g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));

    if (own == PROP_BACKGROUND)
      self->settings.background = g_value_get_enum (value);
    else if (own == PROP_BACKGROUND_COLOR)
      self->settings.background_color = g_value_get_uint (value);
    else if (own == PROP_ZERO_SIZE_IS_UNSCALED)
      self->settings.zero_size_is_unscaled = g_value_get_boolean (value);
    else
      self->settings.max_threads = g_value_get_uint (value);
  }
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  CudapipeMix *self = CUDAPIPE_MIX (object);
  CudapipeMixSettings settings = cudapipe_mix_get_settings (self);
  guint own = id - first_property;

  if (id < first_property)
    cudapipe_stage_get_property (&self->stage, id, value);
  else if (own >= N_PROPERTIES)
    cudapipe_chain_editor_get_property (self->editor, own - N_PROPERTIES, value);
  else if (own == PROP_IGNORE_INACTIVE_PADS)
    g_value_set_boolean (value, gst_aggregator_get_ignore_inactive_pads (GST_AGGREGATOR (self)));
  else if (own == PROP_BACKGROUND)
    g_value_set_enum (value, settings.background);
  else if (own == PROP_BACKGROUND_COLOR)
    g_value_set_uint (value, settings.background_color);
  else if (own == PROP_ZERO_SIZE_IS_UNSCALED)
    g_value_set_boolean (value, settings.zero_size_is_unscaled);
  else
    g_value_set_uint (value, settings.max_threads);
}

static void
finalize (GObject *object)
{
  CudapipeMix *self = CUDAPIPE_MIX (object);

  cudapipe_chain_editor_free (self->editor);
  cudapipe_stage_clear (&self->stage);
  g_clear_pointer (&self->setup.pictures, g_array_unref);
  g_clear_pointer (&self->loaded_pictures, g_array_unref);
  cudapipe_labeller_free (self->labeller);
  G_OBJECT_CLASS (PARENT_CLASS)->finalize (object);
}

static void
install_properties (GObjectClass *klass)
{
  GParamSpec *specs[N_PROPERTIES] = {
    [PROP_BACKGROUND] = g_param_spec_enum ("background", "Background", "What lies below all inputs",
        g_enum_register_static ("CudapipeBackground", backgrounds), CUDAPIPE_BACKGROUND_CHECKER,
        LIVE),
    [PROP_BACKGROUND_COLOR] = g_param_spec_uint ("background-color", "Background color",
        "A color over the background, as 0xAARRGGBB. An opaque one replaces it", 0, G_MAXUINT32, 0,
        LIVE | GST_PARAM_CONTROLLABLE),
    [PROP_ZERO_SIZE_IS_UNSCALED] =
        g_param_spec_boolean ("zero-size-is-unscaled", "Zero size is unscaled",
            "A pad's width or height of 0 means its own. If false, it hides the pad", TRUE, LIVE),
    [PROP_IGNORE_INACTIVE_PADS] =
        g_param_spec_boolean ("ignore-inactive-pads", "Ignore inactive pads",
            "In a live mix, do not wait for pads that have never had a frame", FALSE, LIVE),
    [PROP_MAX_THREADS] = g_param_spec_uint ("max-threads", "Max threads",
        "Has no effect. It is here for pipelines that were written for compositor", 0, G_MAXINT, 0,
        LIVE),
  };

  first_property = cudapipe_stage_install_properties (klass);
  for (guint i = 0; i < N_PROPERTIES; i++)
    g_object_class_install_property (klass, first_property + i, specs[i]);
  cudapipe_chain_editor_install_properties (klass, first_property + N_PROPERTIES);
}

static void
cudapipe_mix_class_init (CudapipeMixClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstAggregatorClass *aggregator_class = GST_AGGREGATOR_CLASS (klass);
  g_autoptr (GstCaps) caps = cudapipe_mix_template_caps ();
  g_autoptr (GstCaps) sink_caps = cudapipe_caps_offer_overlays (gst_caps_copy (caps));

  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = finalize;
  element_class->change_state = change_state;
  element_class->request_new_pad = request_new_pad;
  element_class->release_pad = release_pad;
  aggregator_class->create_new_pad = create_new_pad;
  aggregator_class->start = start;
  aggregator_class->stop = stop;
  aggregator_class->flush = flush;
  aggregator_class->aggregate = aggregate;
  aggregator_class->sink_event_pre_queue = receive_sink_event;
  aggregator_class->sink_event = handle_sink_event;
  aggregator_class->src_event = handle_source_event;
  aggregator_class->sink_query = handle_sink_query;
  aggregator_class->src_query = handle_source_query;
  aggregator_class->update_src_caps = update_src_caps;
  aggregator_class->negotiated_src_caps = negotiated_src_caps;
  aggregator_class->decide_allocation = decide_allocation;
  aggregator_class->propose_allocation = propose_allocation;
  klass->create_output_buffer = create_output_buffer;
  klass->aggregate_frames = aggregate_frames;

  install_properties (object_class);
  cudapipe_register_metas ();
  gst_element_class_add_pad_template (element_class,
      gst_pad_template_new_with_gtype (
          "sink_%u", GST_PAD_SINK, GST_PAD_REQUEST, sink_caps, cudapipe_mix_pad_get_type ()));
  gst_element_class_add_pad_template (element_class,
      gst_pad_template_new_with_gtype (
          "src", GST_PAD_SRC, GST_PAD_ALWAYS, caps, GST_TYPE_AGGREGATOR_PAD));
  gst_element_class_set_static_metadata (element_class, "CUDA mix",
      "Filter/Editor/Video/Compositor/Hardware",
      "Mixes video streams on an NVIDIA GPU, and runs built-in effects and your own CUDA kernels "
      "on the result",
      CUDAPIPE_AUTHOR);
}

static void
cudapipe_mix_init (CudapipeMix *self)
{
  cudapipe_stage_init (&self->stage, GST_ELEMENT (self));
  self->settings.zero_size_is_unscaled = TRUE;
  self->labeller = cudapipe_labeller_new ();
  self->editor = cudapipe_chain_editor_new (GST_ELEMENT (self), cudapipe_mix_prepare_chain);
  gst_pad_set_iterate_internal_links_function (
      GST_AGGREGATOR_SRC_PAD (self), cudapipe_mix_iterate_inputs);
  gst_pad_add_probe (GST_AGGREGATOR_SRC_PAD (self),
      GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH, notice_flush_start,
      self, NULL);
}
