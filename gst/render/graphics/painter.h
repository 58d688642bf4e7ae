/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws rectangles, outlines and bitmaps over a frame on the GPU, in place, in one launch. It needs
 * no element and no NVRTC. A painter belongs to one stream, and only one thread uses it.
 *
 * For each frame: begin, add the graphics from the bottom up, prepare, queue and end. overlays.h
 * adds a buffer's overlay compositions, and boxes.h its regions. */
#pragma once

#include "graphics/abi.h"
#include "memory/access.h"
#include "render/graphics/bitmap.h"
#include "render/request.h"

typedef struct CudapipePainter CudapipePainter;

/* The frame that is drawn on. It has any format but a mosaic. */
typedef struct {
  const CudapipePicture *picture;
  const CudapipePlanes *planes;
  gboolean interlaced; /* these two are as in a request */
  CudapipeParity field;
  const CudapipeOptions *options; /* only a tensor needs them */
} CudapipeCanvas;

/* The stream must outlast the painter's last launch, but not the painter. */
CudapipePainter *cudapipe_painter_new (const CudapipeStream *stream);
/* Does not wait. */
void cudapipe_painter_free (CudapipePainter *painter);

/* Forgets the graphics that have been added. */
void cudapipe_painter_begin_frame (CudapipePainter *painter);
/* With a bitmap, the painter fills in the graphic's pixels, width, height and premultiplied. A
 * bitmap stays on the GPU for as long as every frame has it. */
void cudapipe_painter_add (
    CudapipePainter *painter, const CudapipeGraphic *graphic, CudapipeBitmap *bitmap);
gboolean cudapipe_painter_is_empty (const CudapipePainter *painter);

/* Loads the kernel, as cudapipe_lone_kernel_load does. An empty painter can do without it. */
gboolean cudapipe_painter_prepare (CudapipePainter *painter, guint *n_loaded, GError **error);

/* Both under the stream's guard. Even if they fail, mark the stream and end the frame. The first
 * draws what has been added, if anything has. The second draws graphics that are in device memory
 * already, so that a kernel can have made them. */
gboolean cudapipe_painter_queue (
    CudapipePainter *painter, const CudapipeCanvas *canvas, GError **error);
gboolean cudapipe_painter_queue_from_device (CudapipePainter *painter, const CudapipeCanvas *canvas,
    CUdeviceptr graphics, guint count, GError **error);

/* `end` is the mark after the frame's work, or NULL if none is left on the stream. */
void cudapipe_painter_end_frame (CudapipePainter *painter, CudapipeMark *end);
