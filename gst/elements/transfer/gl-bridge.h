/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies frames between GL textures and CUDA memory without leaving the GPU, through one pixel
 * buffer that both APIs know. Unlike registered textures, that serves every texture format, and
 * puts no state on other elements' memories. Only the streaming thread uses a bridge. */
#pragma once

#include "stage/stage.h"

#include <gst/gl/gl.h>

typedef struct CudapipeGlBridge CudapipeGlBridge;

/* The context of a buffer that has one ordinary texture for each plane, large enough. Else NULL. */
GstGLContext *cudapipe_gl_context_of_frame (GstBuffer *frame, const CudapipeLayout *layout);

/* Replaces `*bridge` if it does not suit this frame, which must have a context. FALSE if CUDA
 * cannot share memory with that context. */
gboolean cudapipe_gl_bridge_ensure (CudapipeGlBridge **bridge, GstBuffer *frame,
    const CudapipeLayout *layout, CudapipeContext *context);
void cudapipe_gl_bridge_free (CudapipeGlBridge *bridge);

/* Queues the copy: out of the textures if `cuda` is open for writing, and else into them. Takes
 * `cuda`, and gives the end of CUDA's part. NULL with no error means that GL cannot read these
 * textures. */
CudapipeMark *cudapipe_gl_bridge_copy (CudapipeGlBridge *bridge, CudapipeStage *stage,
    GstBuffer *textures, CudapipeAccess *cuda, const CudapipeLayout *layout, GError **error);
