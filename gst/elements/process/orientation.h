/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The orientation that a stream's tags ask for, which video-direction=auto follows. */
#pragma once

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>

/* All zero when no tag has been seen. Only the streaming thread uses it. */
typedef struct {
  GstVideoOrientationMethod of_stream, global;
  gboolean stream_has_one;
  gboolean is_followed; /* so the tags that go downstream say that the picture is upright */
} CudapipeOrientation;

/* The stream's own tag outranks a global one, whichever came last. */
GstVideoOrientationMethod cudapipe_orientation_get (const CudapipeOrientation *self);

/* Takes a tag event, notes what it says, and returns the event to send on. */
GstEvent *cudapipe_orientation_read_tags (CudapipeOrientation *self, GstEvent *event);

/* If this is a change, it corrects the tags that the element has already sent downstream. */
void cudapipe_orientation_set_followed (
    CudapipeOrientation *self, GstBaseTransform *element, gboolean is_followed);
