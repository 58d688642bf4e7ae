/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that cudaupload and cudadownload know of OpenGL, as a member of each. In a build without
 * OpenGL, these functions do nothing. */
#pragma once

#include "stage/element.h"

#define CUDAPIPE_GL_FEATURE "memory:GLMemory"

typedef struct CudapipeGl CudapipeGl;

#ifdef CUDAPIPE_HAVE_GL

/* Every frame that can be transferred in GL memory. */
GstCaps *cudapipe_gl_template_caps (void);

CudapipeGl *cudapipe_gl_new (CudapipeElement *element);
void cudapipe_gl_free (CudapipeGl *gl);

/* For the element's virtual methods of the same names, before they chain up. Those that give a
 * value give FALSE, with nothing done, for a query that is not about GL. */
void cudapipe_gl_set_context (CudapipeGl *gl, GstContext *context);
void cudapipe_gl_set_caps (CudapipeGl *gl, GstCaps *in, GstCaps *out);
gboolean cudapipe_gl_query (CudapipeGl *gl, GstQuery *query);
gboolean cudapipe_gl_propose_allocation (CudapipeGl *gl, GstQuery *query);
void cudapipe_gl_decide_allocation (CudapipeGl *gl);
void cudapipe_gl_stop (CudapipeGl *gl);

/* These give GST_FLOW_NOT_SUPPORTED, with nothing done, if the frame is not in GL memory or is not
 * to go there. The download is complete at the stage's last frame. */
GstFlowReturn cudapipe_gl_upload (CudapipeGl *gl, GstBuffer *in, GstBuffer **out, GError **error);
GstFlowReturn cudapipe_gl_download (CudapipeGl *gl, GstBuffer *in, GstBuffer **out, GError **error);

#else

#define cudapipe_gl_template_caps() gst_caps_new_empty ()
#define cudapipe_gl_new(element) NULL
#define cudapipe_gl_free(gl) ((void) (gl))
#define cudapipe_gl_set_context(gl, context) ((void) (gl))
#define cudapipe_gl_set_caps(gl, in, out) ((void) (gl))
#define cudapipe_gl_query(gl, query) FALSE
#define cudapipe_gl_propose_allocation(gl, query) FALSE
#define cudapipe_gl_decide_allocation(gl) ((void) (gl))
#define cudapipe_gl_stop(gl) ((void) (gl))
#define cudapipe_gl_upload(gl, in, out, error) GST_FLOW_NOT_SUPPORTED
#define cudapipe_gl_download(gl, in, out, error) GST_FLOW_NOT_SUPPORTED

#endif
