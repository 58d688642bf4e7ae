/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudabatch: its properties, its pads and its changes of state. */
#include "elements/batch/batch.h"

#include "elements/elements.h"
#include "stage/element.h"
#include "video/template-caps.h"

#include <gst/cuda/gstcudamemory.h>

#define MAX_PADS 1024
#define DEFAULT_MAX_WAIT (40 * GST_MSECOND)
#define DEFAULT_MAX_AGE (200 * GST_MSECOND)
#define LIVE (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)

typedef GstElementClass CudapipeBatchClass;

G_DEFINE_TYPE (CudapipeBatch, cudapipe_batch, GST_TYPE_ELEMENT)

/* The ids of these properties come after the stage's. The id of a conversion setting is its own
 * plus PROP_SETTINGS. */
enum {
  PROP_MAX_WAIT = 100,
  PROP_MAX_AGE,
  PROP_SETTINGS,
};

static const char *const setting_names[] = { "method", "antialias", "add-borders", "border-color",
  "channel-order", "mean", "std", "tone-map", "hdr-peak", "primaries-mode", "gamma-mode", NULL };

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  CudapipeBatch *self = (CudapipeBatch *) object;

  if (id < PROP_MAX_WAIT) {
    cudapipe_stage_set_property (&self->stage, id, value);
    return;
  }
  g_mutex_lock (&self->lock);
  if (id == PROP_MAX_WAIT)
    self->max_wait = g_value_get_uint64 (value);
  else if (id == PROP_MAX_AGE)
    self->max_age = g_value_get_uint64 (value);
  else
    cudapipe_settings_set_property (&self->settings, id - PROP_SETTINGS, value);
  g_cond_signal (&self->has_frames);
  g_mutex_unlock (&self->lock);
  if (id == PROP_MAX_WAIT)
    gst_element_post_message (GST_ELEMENT (self), gst_message_new_latency (GST_OBJECT (self)));
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  CudapipeBatch *self = (CudapipeBatch *) object;

  if (id < PROP_MAX_WAIT) {
    cudapipe_stage_get_property (&self->stage, id, value);
    return;
  }
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  if (id < PROP_SETTINGS)
    g_value_set_uint64 (value, id == PROP_MAX_WAIT ? self->max_wait : self->max_age);
  else
    cudapipe_settings_get_property (&self->settings, id - PROP_SETTINGS, value);
}

/* Under the lock. */
static gboolean
is_taken (const CudapipeBatch *self, guint number)
{
  for (const GList *link = self->pads.head; link; link = link->next) {
    if (((CudapipeBatchPad *) link->data)->number == number)
      return TRUE;
  }
  return FALSE;
}

/* Under the lock. A number is not given out again unasked, since batches on their way name it. */
static gboolean
choose_number (CudapipeBatch *self, const char *name, guint64 *number, GError **error)
{
  if (self->pads.length == MAX_PADS)
    return CUDAPIPE_FAIL (error, MISUSE, "cudabatch takes at most %d sources.", MAX_PADS);
  if (!name || g_str_equal (name, "sink_%u")) {
    while (is_taken (self, self->next_number))
      self->next_number++;
    *number = self->next_number++;
    return TRUE;
  }
  if (!g_str_has_prefix (name, "sink_") ||
      !g_ascii_string_to_unsigned (name + strlen ("sink_"), 10, 0, G_MAXUINT, number, NULL) ||
      is_taken (self, *number))
    return CUDAPIPE_FAIL (error, MISUSE, "%s is not sink_ and a number that is free.", name);
  return TRUE;
}

static GstPad *
request_pad (GstElement *element, GstPadTemplate *template, const char *name, const GstCaps *caps)
{
  CudapipeBatch *self = (CudapipeBatch *) element;
  g_autoptr (GError) error = NULL;
  CudapipeBatchPad *pad = NULL;
  guint64 number = 0;

  g_mutex_lock (&self->lock);
  if (choose_number (self, name, &number, &error)) {
    g_autofree char *numbered = g_strdup_printf ("sink_%u", (guint) number);

    pad = g_object_new (cudapipe_batch_pad_get_type (), "name", numbered, "direction", GST_PAD_SINK,
        "template", template, NULL);
    pad->number = number;
    g_queue_push_tail (&self->pads, pad);
  }
  g_mutex_unlock (&self->lock);

  if (error)
    GST_ELEMENT_WARNING (self, CORE, PAD, ("%s", error->message), (NULL));
  else
    gst_element_add_pad (element, GST_PAD (pad));
  return GST_PAD (pad);
}

static void
release_pad (GstElement *element, GstPad *pad)
{
  CudapipeBatch *self = (CudapipeBatch *) element;

  gst_pad_set_active (pad, FALSE);
  g_mutex_lock (&self->lock);
  g_queue_remove (&self->pads, pad);
  g_cond_signal (&self->has_frames);
  g_mutex_unlock (&self->lock);
  gst_element_remove_pad (element, pad);
}

static gboolean
answer_latency (CudapipeBatch *self, GstQuery *query)
{
  gboolean is_live = FALSE;
  GstClockTime least = 0, most = 0, max_wait = 0;

  if (!gst_pad_query_default (self->source, GST_OBJECT (self), query))
    return FALSE;
  g_object_get (self, "max-wait", &max_wait, NULL);
  gst_query_parse_latency (query, &is_live, &least, &most);
  /* Live sources are never held up, so there is no upper bound. */
  gst_query_set_latency (query, is_live, least + (is_live ? max_wait : 0), GST_CLOCK_TIME_NONE);
  return TRUE;
}

static gboolean
answer_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  CudapipeBatch *self = (CudapipeBatch *) parent;

  if (cudapipe_query_is_for_context (query))
    return cudapipe_stage_answer_context_query (&self->stage, GST_PAD_SRC, query);
  if (GST_QUERY_TYPE (query) == GST_QUERY_LATENCY)
    return answer_latency (self, query);
  return (GST_QUERY_TYPE (query) == GST_QUERY_CAPS ||
             GST_QUERY_TYPE (query) == GST_QUERY_ACCEPT_CAPS) &&
      gst_pad_query_default (pad, parent, query);
}

/* A batch has no one place in time, so seeks and QoS stop here. */
static gboolean
receive_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstEventType type = GST_EVENT_TYPE (event);

  if (type == GST_EVENT_LATENCY)
    gst_pad_event_default (pad, parent, event);
  else
    gst_event_unref (event);
  return type == GST_EVENT_LATENCY || type == GST_EVENT_RECONFIGURE;
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  CudapipeBatch *self = (CudapipeBatch *) element;
  GstStateChangeReturn result =
      cudapipe_stage_change_state (&self->stage, cudapipe_batch_parent_class, transition);

  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
    gst_clear_caps (&self->caps);
    cudapipe_row_tensor_clear (&self->tensor);
    self->has_specialised = FALSE;
  }
  return result;
}

static void
cudapipe_batch_finalize (GObject *object)
{
  CudapipeBatch *self = (CudapipeBatch *) object;

  cudapipe_stage_clear (&self->stage);
  g_queue_clear (&self->pads);
  g_mutex_clear (&self->lock);
  g_mutex_clear (&self->negotiation);
  g_cond_clear (&self->has_frames);
  g_cond_clear (&self->has_room);
  G_OBJECT_CLASS (cudapipe_batch_parent_class)->finalize (object);
}

static void
install_properties (GObjectClass *klass)
{
  g_autofree GParamSpec **specs = cudapipe_settings_new_specs ();

  cudapipe_stage_install_properties (klass);
  g_object_class_install_property (klass, PROP_MAX_WAIT,
      g_param_spec_uint64 ("max-wait", "Maximum wait",
          "How long a batch waits for more sources after its first frame, in ns", 0, G_MAXINT64,
          DEFAULT_MAX_WAIT, LIVE));
  g_object_class_install_property (klass, PROP_MAX_AGE,
      g_param_spec_uint64 ("max-age", "Maximum age",
          "A live source's frame is dropped when it has waited this long for a row, or has this "
          "much video behind it, in ns. 0 sets no limit",
          0, G_MAXINT64, DEFAULT_MAX_AGE, LIVE));
  for (guint id = 1; specs[id]; id++) {
    /* The sources share no timeline that a controller could follow. */
    specs[id]->flags &= ~GST_PARAM_CONTROLLABLE;
    if (g_strv_contains (setting_names, specs[id]->name))
      g_object_class_install_property (klass, PROP_SETTINGS + id, specs[id]);
    else
      g_param_spec_sink (specs[id]);
  }
}

static void
add_pad_templates (GstElementClass *klass)
{
  g_autoptr (GstCaps) frames = gst_caps_truncate (
      cudapipe_template_caps (CUDAPIPE_MEDIA_VIDEO, GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY));
  g_autoptr (GstCaps) tensors =
      cudapipe_template_caps (CUDAPIPE_MEDIA_TENSOR, GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY);

  gst_caps_set_simple (frames, "interlace-mode", G_TYPE_STRING, "progressive", NULL);
  gst_element_class_add_pad_template (klass,
      gst_pad_template_new_with_gtype (
          "sink_%u", GST_PAD_SINK, GST_PAD_REQUEST, frames, cudapipe_batch_pad_get_type ()));
  gst_element_class_add_pad_template (
      klass, gst_pad_template_new ("src", GST_PAD_SRC, GST_PAD_ALWAYS, tensors));
  gst_type_mark_as_plugin_api (cudapipe_batch_pad_get_type (), 0);
}

static void
cudapipe_batch_class_init (CudapipeBatchClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = cudapipe_batch_finalize;
  klass->change_state = change_state;
  klass->request_new_pad = request_pad;
  klass->release_pad = release_pad;
  install_properties (object_class);
  add_pad_templates (klass);
  gst_element_class_set_static_metadata (klass, "CUDA batcher", "Filter/Converter/Video/Hardware",
      "Converts the frames of many sources into the rows of one tensor", CUDAPIPE_AUTHOR);
}

static void
cudapipe_batch_init (CudapipeBatch *self)
{
  cudapipe_stage_init (&self->stage, GST_ELEMENT (self));
  cudapipe_settings_init (&self->settings);
  g_mutex_init (&self->lock);
  g_mutex_init (&self->negotiation);
  g_cond_init (&self->has_frames);
  g_cond_init (&self->has_room);
  self->max_wait = DEFAULT_MAX_WAIT;
  self->max_age = DEFAULT_MAX_AGE;

  self->source = gst_pad_new_from_template (
      gst_element_class_get_pad_template (GST_ELEMENT_GET_CLASS (self), "src"), "src");
  gst_pad_set_activatemode_function (self->source, cudapipe_batch_activate_source);
  gst_pad_set_query_function (self->source, answer_query);
  gst_pad_set_event_function (self->source, receive_event);
  gst_pad_use_fixed_caps (self->source);
  gst_element_add_pad (GST_ELEMENT (self), self->source);
}
