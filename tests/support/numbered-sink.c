/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* numberedsink, which checks every frame. numbered-elements.h lists its properties. */
#include "support/numbered-elements.h"
#include "support/suite.h"

#include <gst/base/gstbasesink.h>

#define PATIENCE (120 * G_TIME_SPAN_SECOND)

enum {
  PROP_HOLD = 1,
  PROP_PAUSE_US,
  PROP_MAX_MASK,
  PROP_JOIN,
  PROP_BY_TIME,
  PROP_STALL,
  PROP_CAPS
};

typedef struct {
  GstBaseSink parent;
  guint hold, pause_us, max_mask;
  gboolean join, by_time;
  GstCaps *allowed;

  GstCaps *caps;
  guint64 next;
  GQueue held; /* of GstSample */

  /* Under the object lock. */
  GCond changed;
  gboolean stall, unlocked;
  guint64 n_checked, masks;
} NumberedSink;

typedef GstBaseSinkClass NumberedSinkClass;

static GType numbered_sink_get_type (void);
G_DEFINE_TYPE (NumberedSink, numbered_sink, GST_TYPE_BASE_SINK)

static void
let_go (NumberedSink *self, guint n_to_keep)
{
  while (self->held.length > n_to_keep) {
    g_autoptr (GstSample) sample = g_queue_pop_head (&self->held);
    GstBuffer *buffer = gst_sample_get_buffer (sample);
    assert_numbered_masked (
        buffer, gst_sample_get_caps (sample), GST_BUFFER_OFFSET (buffer), self->max_mask);
  }
}

static gboolean
wait_while_stalled (NumberedSink *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));

  while (self->stall && !self->unlocked)
    g_cond_wait (&self->changed, GST_OBJECT_GET_LOCK (self));
  return !self->stall;
}

static GstFlowReturn
render (GstBaseSink *sink, GstBuffer *given)
{
  NumberedSink *self = (NumberedSink *) sink;
  g_autoptr (GstBuffer) buffer = self->by_time ? gst_buffer_copy (given) : gst_buffer_ref (given);

  if (self->by_time)
    GST_BUFFER_OFFSET (buffer) = GST_BUFFER_PTS (buffer) / NUMBERED_DURATION;
  if (!wait_while_stalled (self))
    return GST_FLOW_FLUSHING;
  if (self->pause_us)
    g_usleep (self->pause_us);
  if (self->join)
    self->next = GST_BUFFER_OFFSET (buffer);
  self->join = FALSE;
  guint mask = assert_numbered_masked (buffer, self->caps, self->next++, self->max_mask);
  g_queue_push_tail (&self->held, gst_sample_new (buffer, self->caps, NULL, NULL));
  if (self->hold)
    let_go (self, self->hold);
  else
    gst_sample_unref (g_queue_pop_head (&self->held));

  GST_OBJECT_LOCK (self);
  self->n_checked++;
  self->masks |= 1UL << mask % 64;
  g_cond_broadcast (&self->changed);
  GST_OBJECT_UNLOCK (self);
  return GST_FLOW_OK;
}

static gboolean
handle_event (GstBaseSink *sink, GstEvent *event)
{
  NumberedSink *self = (NumberedSink *) sink;
  const GstSegment *segment = NULL;

  if (GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT) {
    gst_event_parse_segment (event, &segment);
    self->next = segment->start / NUMBERED_DURATION;
  }
  return GST_BASE_SINK_CLASS (numbered_sink_parent_class)->event (sink, event);
}

static GstCaps *
get_caps (GstBaseSink *sink, GstCaps *filter)
{
  GstCaps *allowed = ((NumberedSink *) sink)->allowed;

  if (!allowed)
    return NULL;
  return filter ? gst_caps_intersect_full (filter, allowed, GST_CAPS_INTERSECT_FIRST)
                : gst_caps_ref (allowed);
}

static gboolean
set_caps (GstBaseSink *sink, GstCaps *caps)
{
  gst_caps_replace (&((NumberedSink *) sink)->caps, caps);
  return TRUE;
}

static gboolean
stop (GstBaseSink *sink)
{
  let_go ((NumberedSink *) sink, 0);
  return set_caps (sink, NULL);
}

static gboolean
set_flag (NumberedSink *self, gboolean *flag, gboolean value)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));

  *flag = value;
  g_cond_broadcast (&self->changed);
  return TRUE;
}

static gboolean
unlock (GstBaseSink *sink)
{
  return set_flag ((NumberedSink *) sink, &((NumberedSink *) sink)->unlocked, TRUE);
}

static gboolean
unlock_stop (GstBaseSink *sink)
{
  return set_flag ((NumberedSink *) sink, &((NumberedSink *) sink)->unlocked, FALSE);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  NumberedSink *self = (NumberedSink *) object;

  if (id == PROP_HOLD)
    self->hold = g_value_get_uint (value);
  else if (id == PROP_PAUSE_US)
    self->pause_us = g_value_get_uint (value);
  else if (id == PROP_MAX_MASK)
    self->max_mask = g_value_get_uint (value);
  else if (id == PROP_JOIN)
    self->join = g_value_get_boolean (value);
  else if (id == PROP_BY_TIME)
    self->by_time = g_value_get_boolean (value);
  else if (id == PROP_CAPS)
    gst_caps_replace (&self->allowed, g_value_get_boxed (value));
  else
    set_flag (self, &self->stall, g_value_get_boolean (value));
}

static void
finalize (GObject *object)
{
  gst_clear_caps (&((NumberedSink *) object)->allowed);
  G_OBJECT_CLASS (numbered_sink_parent_class)->finalize (object);
}

static void
numbered_sink_class_init (NumberedSinkClass *klass)
{
  static GstStaticPadTemplate pad = GST_STATIC_PAD_TEMPLATE (
      "sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS ("video/x-raw"));
  static const char *const numbers[] = {
    [PROP_HOLD] = "hold", [PROP_PAUSE_US] = "pause-us", [PROP_MAX_MASK] = "max-mask"
  };

  G_OBJECT_CLASS (klass)->set_property = set_property;
  G_OBJECT_CLASS (klass)->finalize = finalize;
  klass->render = render;
  klass->get_caps = get_caps;
  klass->event = handle_event;
  klass->set_caps = set_caps;
  klass->stop = stop;
  klass->unlock = unlock;
  klass->unlock_stop = unlock_stop;
  for (guint id = PROP_HOLD; id <= PROP_MAX_MASK; id++)
    g_object_class_install_property (G_OBJECT_CLASS (klass), id,
        g_param_spec_uint (numbers[id], NULL, NULL, 0, G_MAXUINT, 0, G_PARAM_WRITABLE));
  g_object_class_install_property (G_OBJECT_CLASS (klass), PROP_STALL,
      g_param_spec_boolean ("stall", NULL, NULL, FALSE, G_PARAM_WRITABLE));
  g_object_class_install_property (G_OBJECT_CLASS (klass), PROP_JOIN,
      g_param_spec_boolean ("join", NULL, NULL, FALSE, G_PARAM_WRITABLE));
  g_object_class_install_property (G_OBJECT_CLASS (klass), PROP_BY_TIME,
      g_param_spec_boolean ("by-time", NULL, NULL, FALSE, G_PARAM_WRITABLE));
  g_object_class_install_property (G_OBJECT_CLASS (klass), PROP_CAPS,
      g_param_spec_boxed ("caps", NULL, NULL, GST_TYPE_CAPS, G_PARAM_WRITABLE));
  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &pad);
  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (klass), "Numbered sink", "Sink", "Checks numbered frames", "Tests");
}

static void
numbered_sink_init (NumberedSink *self)
{
  gst_base_sink_set_sync (GST_BASE_SINK (self), FALSE);
  gst_base_sink_set_last_sample_enabled (GST_BASE_SINK (self), FALSE);
}

void
register_numbered_sink (void)
{
  gst_element_register (NULL, "numberedsink", GST_RANK_NONE, numbered_sink_get_type ());
}

guint64
frames_checked (GstElement *pipeline, const char *sink)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (pipeline), sink);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (element));

  return ((NumberedSink *) element)->n_checked;
}

guint64
masks_seen (GstElement *pipeline, const char *sink)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (pipeline), sink);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (element));

  return ((NumberedSink *) element)->masks;
}

void
wait_for_frames (GstElement *pipeline, const char *sink, guint64 n_more)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (pipeline), sink);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (element));
  NumberedSink *self = (NumberedSink *) element;
  guint64 wanted = self->n_checked + n_more;

  while (self->n_checked < wanted) {
    if (!g_cond_wait_until (
            &self->changed, GST_OBJECT_GET_LOCK (self), g_get_monotonic_time () + PATIENCE))
      fail ("%s has stopped getting frames, after %lu", sink, self->n_checked);
  }
}
