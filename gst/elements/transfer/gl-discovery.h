/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the pipeline's GL context, in the way that GStreamer's GL elements do. */
#pragma once

#include <gst/gl/gl.h>

/* A neighbour's context or, failing that, one of the pipeline's display, which shares with the
 * application's. `element` is a GstBaseTransform. */
GstGLContext *cudapipe_gl_discover_context (GstElement *element, GError **error);
