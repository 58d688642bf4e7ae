/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* numberedsrc, which makes numbered frames. numbered-elements.h lists its properties. */
#include "support/numbered-elements.h"

#include <gst/base/gstpushsrc.h>

enum {
  PROP_MEMORY = 1,
  PROP_LIVE,
  PROP_PREFER
};

typedef struct {
  GstPushSrc parent;
  gboolean own_pool, fresh;
  guint live_fps;
  GstCaps *caps;
  GstCaps *preferred; /* under the object lock */
  guint64 next;
} NumberedSource;

typedef GstPushSrcClass NumberedSourceClass;

static GType numbered_source_get_type (void);
G_DEFINE_TYPE (NumberedSource, numbered_source, GST_TYPE_PUSH_SRC)
#define PARENT_CLASS GST_BASE_SRC_CLASS (numbered_source_parent_class)

static GstCaps *
fixate (GstBaseSrc *source, GstCaps *caps)
{
  NumberedSource *self = (NumberedSource *) source;

  GST_OBJECT_LOCK (self);
  if (self->preferred && gst_caps_can_intersect (caps, self->preferred))
    gst_caps_replace (&caps, self->preferred);
  GST_OBJECT_UNLOCK (self);

  caps = gst_caps_make_writable (caps);
  gst_structure_fixate_field_nearest_int (gst_caps_get_structure (caps, 0), "width", 64);
  gst_structure_fixate_field_nearest_int (gst_caps_get_structure (caps, 0), "height", 48);
  return gst_caps_fixate (caps);
}

static gboolean
set_caps (GstBaseSrc *source, GstCaps *caps)
{
  gst_caps_replace (&((NumberedSource *) source)->caps, caps);
  return TRUE;
}

static gboolean
decide_allocation (GstBaseSrc *source, GstQuery *query)
{
  NumberedSource *self = (NumberedSource *) source;
  GstVideoInfo info;

  while ((self->own_pool || self->fresh) && gst_query_get_n_allocation_pools (query))
    gst_query_remove_nth_allocation_pool (query, 0);
  if (!self->fresh && !gst_query_get_n_allocation_pools (query) &&
      gst_video_info_from_caps (&info, self->caps))
    gst_query_add_allocation_pool (query, NULL, info.size, 0, self->own_pool ? 2 : 0);
  return PARENT_CLASS->decide_allocation (source, query);
}

static GstFlowReturn
create (GstPushSrc *source, GstBuffer **buffer)
{
  NumberedSource *self = (NumberedSource *) source;
  g_autoptr (GstBufferPool) pool = gst_base_src_get_buffer_pool (GST_BASE_SRC (source));
  GstFlowReturn flow = pool ? gst_buffer_pool_acquire_buffer (pool, buffer, NULL) : GST_FLOW_OK;

  if (flow != GST_FLOW_OK)
    return flow;
  if (pool)
    fill_numbered (*buffer, self->caps, self->next++);
  else
    *buffer = new_numbered (self->caps, self->next++);
  return GST_FLOW_OK;
}

static void
get_times (GstBaseSrc *source, GstBuffer *buffer, GstClockTime *start, GstClockTime *end)
{
  if (gst_base_src_is_live (source))
    *start = GST_BUFFER_PTS (buffer) * NUMBERED_FPS / ((NumberedSource *) source)->live_fps;
}

static gboolean
is_seekable (GstBaseSrc *source)
{
  return TRUE;
}

static gboolean
do_seek (GstBaseSrc *source, GstSegment *segment)
{
  segment->time = segment->start;
  ((NumberedSource *) source)->next = segment->start / NUMBERED_DURATION;
  return TRUE;
}

static gboolean
stop (GstBaseSrc *source)
{
  return set_caps (source, NULL);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  NumberedSource *self = (NumberedSource *) object;

  if (id == PROP_LIVE) {
    self->live_fps = g_value_get_uint (value);
    gst_base_src_set_live (GST_BASE_SRC (self), self->live_fps > 0);
  } else if (id == PROP_PREFER) {
    GST_OBJECT_LOCK (self);
    gst_caps_replace (&self->preferred, g_value_get_boxed (value));
    GST_OBJECT_UNLOCK (self);
    gst_pad_mark_reconfigure (GST_BASE_SRC_PAD (self));
  } else {
    self->own_pool = g_str_equal (g_value_get_string (value), "own");
    self->fresh = g_str_equal (g_value_get_string (value), "fresh");
  }
}

static void
finalize (GObject *object)
{
  gst_clear_caps (&((NumberedSource *) object)->preferred);
  G_OBJECT_CLASS (PARENT_CLASS)->finalize (object);
}

static void
numbered_source_class_init (NumberedSourceClass *klass)
{
  static GstStaticPadTemplate pad = GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS,
      GST_STATIC_CAPS ("video/x-raw, format={NV12, I420, RGBA, BGRA, GRAY8}, width=[1, max], "
                       "height=[1, max], framerate=" G_STRINGIFY (NUMBERED_FPS) "/1"));
  GstBaseSrcClass *base = GST_BASE_SRC_CLASS (klass);

  G_OBJECT_CLASS (klass)->set_property = set_property;
  G_OBJECT_CLASS (klass)->finalize = finalize;
  base->fixate = fixate;
  base->set_caps = set_caps;
  base->decide_allocation = decide_allocation;
  base->get_times = get_times;
  base->is_seekable = is_seekable;
  base->do_seek = do_seek;
  base->stop = stop;
  klass->create = create;
  g_object_class_install_property (G_OBJECT_CLASS (klass), PROP_MEMORY,
      g_param_spec_string ("memory", NULL, NULL, "offered", G_PARAM_WRITABLE));
  g_object_class_install_property (G_OBJECT_CLASS (klass), PROP_LIVE,
      g_param_spec_uint ("live-fps", NULL, NULL, 0, G_MAXUINT, 0, G_PARAM_WRITABLE));
  g_object_class_install_property (G_OBJECT_CLASS (klass), PROP_PREFER,
      g_param_spec_boxed ("prefer", NULL, NULL, GST_TYPE_CAPS, G_PARAM_WRITABLE));
  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &pad);
  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (klass), "Numbered source", "Source", "Makes numbered frames", "Tests");
}

static void
numbered_source_init (NumberedSource *self)
{
  gst_base_src_set_format (GST_BASE_SRC (self), GST_FORMAT_TIME);
}

void
register_numbered_source (void)
{
  gst_element_register (NULL, "numberedsrc", GST_RANK_NONE, numbered_source_get_type ());
}
