/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/process/fields.h"

#include "cuda/debug.h"

CUDAPIPE_DEBUG_CATEGORY ("cudaprocess", "cudaprocess")

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (g_type_class_peek (CUDAPIPE_TYPE_ELEMENT))
/* For the latency of a stream whose rate varies. */
#define ASSUMED_FRAME_DURATION (GST_SECOND / 25)

void
cudapipe_process_configure_fields (CudapipeProcess *self)
{
  const GstVideoInfo *in = &self->parent.in.info, *out = &self->parent.out.info;
  CudapipeDeinterlace mode = self->settings.deinterlace;
  GstClockTime latency = 0;

  self->configured_deinterlace = mode;
  self->deinterlaces = self->parent.in.media == CUDAPIPE_MEDIA_VIDEO &&
      !GST_VIDEO_INFO_IS_INTERLACED (out) && mode != CUDAPIPE_DEINTERLACE_NEVER &&
      (mode == CUDAPIPE_DEINTERLACE_ALWAYS || GST_VIDEO_INFO_IS_INTERLACED (in));
  self->doubles_rate = (gint64) out->fps_n * in->fps_d > (gint64) in->fps_n * out->fps_d;
  if (self->deinterlaces) {
    GST_INFO_OBJECT (self, "Deinterlacing at %s rate", self->doubles_rate ? "double" : "single");
    latency = in->fps_n ? gst_util_uint64_scale_int_ceil (GST_SECOND, in->fps_d, in->fps_n)
                        : ASSUMED_FRAME_DURATION;
  }

  GST_OBJECT_LOCK (self);
  gboolean has_changed = latency != self->latency;
  self->latency = latency;
  GST_OBJECT_UNLOCK (self);
  if (has_changed)
    gst_element_post_message (GST_ELEMENT (self), gst_message_new_latency (GST_OBJECT (self)));
}

/* Takes the buffer, and leaves it with the base class, which negotiates if it must. */
static GstFlowReturn
admit (CudapipeProcess *self, GstBuffer *buffer, GstClockTime pts)
{
  GstBaseTransform *transform = GST_BASE_TRANSFORM (self);

  self->stream_time = transform->segment.format == GST_FORMAT_TIME
      ? gst_segment_to_stream_time (&transform->segment, GST_FORMAT_TIME, pts)
      : GST_CLOCK_TIME_NONE;
  if (GST_CLOCK_TIME_IS_VALID (self->stream_time) &&
      gst_object_has_active_control_bindings (GST_OBJECT (self)))
    gst_object_sync_values (GST_OBJECT (self), self->stream_time);
  if (cudapipe_process_adopt_for_buffer (self, buffer))
    gst_pad_mark_reconfigure (transform->srcpad);
  cudapipe_orientation_set_followed (&self->orientation, transform,
      self->settings.framing.direction == GST_VIDEO_ORIENTATION_AUTO);

  GstFlowReturn flow =
      PARENT_CLASS->submit_input_buffer (transform, GST_BUFFER_IS_DISCONT (buffer), buffer);
  /* A new mode may have led to the same caps, which the base class does not set again. */
  if (flow == GST_FLOW_OK && self->settings.deinterlace != self->configured_deinterlace)
    cudapipe_process_configure_fields (self);
  return flow;
}

static gboolean
becomes_frame (const CudapipeProcess *self, const CudapipeTimedField *field)
{
  if (!self->deinterlaces)
    return field->starts_buffer;
  return self->doubles_rate || field->starts_frame;
}

/* Makes the frame for a window's middle field. Admitting that field's buffer may renegotiate, which
 * can end the deinterlacing or change its rate. */
static GstFlowReturn
process_field (CudapipeProcess *self, const CudapipeFieldWindow *window, GstBuffer **out)
{
  GstBaseTransform *transform = GST_BASE_TRANSFORM (self);
  const CudapipeTimedField *field = window->fields[CUDAPIPE_MIDDLE_FIELD];

  if (!becomes_frame (self, field))
    return GST_FLOW_OK;
  GstFlowReturn flow = admit (self, gst_buffer_ref (field->held->buffer),
      self->deinterlaces && self->doubles_rate ? field->pts : field->frame_pts);
  if (flow != GST_FLOW_OK || !becomes_frame (self, field)) {
    gst_clear_buffer (&transform->queued_buf);
    return flow == GST_BASE_TRANSFORM_FLOW_DROPPED ? GST_FLOW_OK : flow;
  }
  self->window = self->deinterlaces ? window : NULL;
  flow = PARENT_CLASS->generate_output (transform, out);
  self->window = NULL;
  return flow;
}

static GstFlowReturn
next_frame (CudapipeProcess *self, gboolean wait, GstBuffer **out)
{
  GstFlowReturn flow = GST_FLOW_OK;
  CudapipeFieldWindow window;

  while (flow == GST_FLOW_OK && !*out &&
      cudapipe_field_queue_take (self->fields, wait && self->deinterlaces, &window))
    flow = process_field (self, &window, out);
  return flow;
}

static GstFlowReturn
push_waiting_frames (CudapipeProcess *self)
{
  for (;;) {
    GstBuffer *out = NULL;
    GstFlowReturn flow = next_frame (self, FALSE, &out);

    if (!out)
      return flow;
    flow = gst_pad_push (GST_BASE_TRANSFORM_SRC_PAD (self), out);
    if (flow != GST_FLOW_OK)
      return flow;
  }
}

GstFlowReturn
cudapipe_process_drain_fields (CudapipeProcess *self)
{
  GstFlowReturn flow = push_waiting_frames (self);

  cudapipe_field_queue_clear (self->fields);
  return flow;
}

static gboolean
has_orientation (GstEvent *event)
{
  GstTagList *tags;

  gst_event_parse_tag (event, &tags);
  return gst_tag_list_get_tag_size (tags, GST_TAG_IMAGE_ORIENTATION) > 0;
}

static gboolean
changes_caps (const CudapipeProcess *self, GstEvent *event)
{
  GstCaps *caps;

  gst_event_parse_caps (event, &caps);
  return !self->in_caps || !gst_caps_is_equal (caps, self->in_caps);
}

/* Drops or pushes the waiting fields, if this event calls for that. A frame that is pushed early
 * has no later fields to be made from, so the events that may overtake it, such as most tags, push
 * nothing. */
void
cudapipe_process_flush_fields_for (CudapipeProcess *self, GstEvent *event)
{
  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_FLUSH_STOP:
      cudapipe_field_queue_clear (self->fields);
      break;
    case GST_EVENT_CAPS:
      if (changes_caps (self, event))
        cudapipe_process_drain_fields (self);
      break;
    case GST_EVENT_STREAM_START:
    case GST_EVENT_SEGMENT:
    case GST_EVENT_SEGMENT_DONE:
    case GST_EVENT_GAP:
    case GST_EVENT_EOS:
      cudapipe_process_drain_fields (self);
      break;
    default:
      if (GST_EVENT_IS_SERIALIZED (event) &&
          (GST_EVENT_TYPE (event) != GST_EVENT_TAG || has_orientation (event)))
        push_waiting_frames (self);
      break;
  }
}

/* The base class stops asking for frames when a push fails, as on an unlinked pad. */
static void
drop_unclaimed_fields (CudapipeProcess *self)
{
  CudapipeFieldWindow window;

  while (cudapipe_field_queue_take (self->fields, TRUE, &window))
    GST_DEBUG_OBJECT (self, "Dropping a field, since the last push failed");
}

GstFlowReturn
cudapipe_process_submit (GstBaseTransform *transform, gboolean is_discont, GstBuffer *taken)
{
  CudapipeProcess *self = (CudapipeProcess *) transform;
  g_autoptr (GstBuffer) buffer = taken;
  gboolean is_gap = gst_buffer_get_size (buffer) == 0;
  GstFlowReturn flow = GST_FLOW_OK;

  /* `is_discont` stays set until a frame has gone out, so it cannot tell where the break is. */
  if (GST_BUFFER_IS_DISCONT (buffer) || is_gap || !self->deinterlaces)
    flow = cudapipe_process_drain_fields (self);
  if (flow != GST_FLOW_OK)
    return flow;
  if (is_gap || !self->deinterlaces) {
    GstClockTime pts = GST_BUFFER_PTS (buffer);

    flow = admit (self, g_steal_pointer (&buffer), pts);
    if (flow != GST_FLOW_OK || is_gap || !self->deinterlaces)
      return flow;
    buffer = g_steal_pointer (&transform->queued_buf);
  }
  drop_unclaimed_fields (self);
  cudapipe_field_queue_add (self->fields, g_steal_pointer (&buffer), &self->parent.in.info,
      self->settings.deinterlace == CUDAPIPE_DEINTERLACE_ALWAYS, transform->segment.rate < 0);
  return GST_FLOW_OK;
}

GstFlowReturn
cudapipe_process_generate (GstBaseTransform *transform, GstBuffer **out)
{
  if (transform->queued_buf)
    return PARENT_CLASS->generate_output (transform, out);
  return next_frame ((CudapipeProcess *) transform, TRUE, out);
}

static gboolean
remove_captions (GstBuffer *buffer, GstMeta **meta, gpointer unused)
{
  if ((*meta)->info->api == GST_VIDEO_CAPTION_META_API_TYPE)
    *meta = NULL;
  return TRUE;
}

void
cudapipe_process_stamp_field (const CudapipeProcess *self, GstBuffer *out)
{
  const CudapipeTimedField *field = self->window->fields[CUDAPIPE_MIDDLE_FIELD];

  GST_BUFFER_PTS (out) = self->doubles_rate ? field->pts : field->frame_pts;
  GST_BUFFER_DURATION (out) = self->doubles_rate ? field->duration : field->frame_duration;
  GST_BUFFER_DTS (out) = GST_CLOCK_TIME_NONE;
  if (self->doubles_rate)
    GST_BUFFER_OFFSET (out) = GST_BUFFER_OFFSET_END (out) = GST_BUFFER_OFFSET_NONE;
  GST_BUFFER_FLAG_UNSET (out,
      GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF | GST_VIDEO_BUFFER_FLAG_RFF |
          GST_VIDEO_BUFFER_FLAG_ONEFIELD);
  if (!field->starts_buffer) {
    GST_BUFFER_FLAG_UNSET (out, GST_BUFFER_FLAG_DISCONT);
    gst_buffer_foreach_meta (out, remove_captions, NULL);
  }
}
