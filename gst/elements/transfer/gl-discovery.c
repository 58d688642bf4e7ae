/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/transfer/gl-discovery.h"

#include "cuda/fail.h"

#include <gst/base/gstbasetransform.h>

typedef struct {
  GstGLDisplay *display;
  GstGLContext *application;
} Supplied;

/* GstElement keeps what set_context was given, so there is no need to override it. */
static gboolean
take_supplied (GstElement *element, const char *type, Supplied *supplied)
{
  g_autoptr (GstContext) context = gst_element_get_context (element, type);
  return gst_gl_handle_set_context (element, context, &supplied->display, &supplied->application);
}

static void
ask_for (GstElement *element, const char *type, Supplied *supplied)
{
  g_autoptr (GstQuery) query = gst_query_new_context (type);
  GstContext *answer = NULL;

  if (take_supplied (element, type, supplied))
    return;
  if (gst_pad_peer_query (GST_BASE_TRANSFORM_SRC_PAD (element), query) ||
      gst_pad_peer_query (GST_BASE_TRANSFORM_SINK_PAD (element), query))
    gst_query_parse_context (query, &answer);
  if (answer)
    gst_element_set_context (element, answer);
  else
    gst_element_post_message (element, gst_message_new_need_context (GST_OBJECT (element), type));
  take_supplied (element, type, supplied);
}

static Supplied
find_display (GstElement *element)
{
  static const char *const types[] = { GST_GL_DISPLAY_CONTEXT_TYPE, "gst.x11.display.handle",
    "GstWaylandDisplayHandleContextType" };
  Supplied supplied = { 0 };

  for (guint i = 0; !supplied.display && i < G_N_ELEMENTS (types); i++)
    ask_for (element, types[i], &supplied);
  if (!supplied.display) {
    supplied.display = gst_gl_display_new ();
    gst_gl_element_propagate_display_context (element, supplied.display);
  }
  ask_for (element, "gst.gl.app_context", &supplied);
  return supplied;
}

GstGLContext *
cudapipe_gl_discover_context (GstElement *element, GError **error)
{
  g_autoptr (GError) cause = NULL;
  GstGLContext *context = NULL;

  if (gst_gl_query_local_gl_context (element, GST_PAD_SRC, &context) ||
      gst_gl_query_local_gl_context (element, GST_PAD_SINK, &context))
    return context;

  Supplied supplied = find_display (element);
  g_autoptr (GstGLDisplay) display = supplied.display;
  g_autoptr (GstGLContext) application = supplied.application;

  GST_OBJECT_LOCK (display);
  context = gst_gl_display_get_gl_context_for_thread (display, NULL);
  if (!context && gst_gl_display_create_context (display, application, &context, &cause))
    gst_gl_display_add_context (display, context);
  else if (cause)
    gst_clear_object (&context);
  GST_OBJECT_UNLOCK (display);

  if (!context)
    g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_UNAVAILABLE,
        "The caps ask for memory:GLMemory, but no OpenGL context can be made: %s",
        cause ? cause->message : "the display gave none");
  return context;
}
