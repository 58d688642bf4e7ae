/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads image-orientation tags by their scope, as videoflip does, and keeps a picture that has been
 * turned upright from being turned again downstream. */
#include "elements/process/orientation.h"

GstVideoOrientationMethod
cudapipe_orientation_get (const CudapipeOrientation *self)
{
  return self->stream_has_one ? self->of_stream : self->global;
}

GstEvent *
cudapipe_orientation_read_tags (CudapipeOrientation *self, GstEvent *event)
{
  GstVideoOrientationMethod direction = GST_VIDEO_ORIENTATION_IDENTITY;
  GstTagList *tags = NULL;

  gst_event_parse_tag (event, &tags);
  gboolean has_one = gst_video_orientation_from_tag (tags, &direction);

  /* A list replaces the last one of its scope. */
  if (gst_tag_list_get_scope (tags) == GST_TAG_SCOPE_GLOBAL) {
    self->global = direction;
  } else {
    self->of_stream = direction;
    self->stream_has_one = has_one;
  }
  if (!has_one || !self->is_followed)
    return event;

  GstTagList *upright = gst_tag_list_copy (tags);
  gst_tag_list_add (upright, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, "rotate-0", NULL);
  GstEvent *replacement = gst_event_new_tag (upright);
  gst_event_set_seqnum (replacement, gst_event_get_seqnum (event));
  gst_event_unref (event);
  return replacement;
}

void
cudapipe_orientation_set_followed (
    CudapipeOrientation *self, GstBaseTransform *element, gboolean is_followed)
{
  GstEvent *event;

  if (is_followed == self->is_followed)
    return;
  self->is_followed = is_followed;
  for (guint i = 0; (event = gst_pad_get_sticky_event (element->sinkpad, GST_EVENT_TAG, i)); i++)
    gst_pad_push_event (element->srcpad, cudapipe_orientation_read_tags (self, event));
}
