/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of cudaupload and cudadownload, which adds all that they know of OpenGL. In a build
 * without it, this is only another name for CudapipeElement. */
#pragma once

#include "stage/element.h"

#define CUDAPIPE_GL_FEATURE "memory:GLMemory"

#ifdef CUDAPIPE_HAVE_GL

typedef struct {
  CudapipeElement parent;

  struct _GstGLContext *context; /* under the object lock; found once the caps name GL memory */

  /* The streaming thread's. */
  struct CudapipeGlBridge *bridge;
  gboolean outputs_gl;
  GstBufferPool *pool;
  GstVideoInfo pool_info;
} CudapipeGlElement;

GType cudapipe_gl_element_get_type (void);
#define CUDAPIPE_TYPE_GL_ELEMENT (cudapipe_gl_element_get_type ())

/* Every frame that can be transferred in GL memory. */
GstCaps *cudapipe_gl_template_caps (void);

/* Answers an allocation query that has GL caps. FALSE, with nothing done, for any other. */
gboolean cudapipe_gl_propose_allocation (CudapipeElement *self, GstQuery *query);

/* These give GST_FLOW_NOT_SUPPORTED, with nothing done, if the frame is not in GL memory or is not
 * to go there. The download is complete at the worker's last frame. */
GstFlowReturn cudapipe_gl_upload (
    CudapipeElement *self, GstBuffer *in, GstBuffer **out, GError **error);
GstFlowReturn cudapipe_gl_download (
    CudapipeElement *self, GstBuffer *in, GstBuffer **out, GError **error);

#else

typedef CudapipeElement CudapipeGlElement;
#define CUDAPIPE_TYPE_GL_ELEMENT CUDAPIPE_TYPE_ELEMENT
#define cudapipe_gl_template_caps() gst_caps_new_empty ()
#define cudapipe_gl_propose_allocation(self, query) FALSE
#define cudapipe_gl_upload(self, in, out, error) GST_FLOW_NOT_SUPPORTED
#define cudapipe_gl_download(self, in, out, error) GST_FLOW_NOT_SUPPORTED

#endif

typedef CudapipeElementClass CudapipeGlElementClass;
