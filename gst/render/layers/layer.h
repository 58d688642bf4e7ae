/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A layer is one frame, and where and how it is drawn. A canvas is the picture that it goes on. */
#pragma once

#include "memory/access.h"
#include "render/request.h"

/* After pass/abi.h. */
#include "layers/abi.h"

typedef struct {
  CudapipePicture picture;
  CudapipePlanes planes;       /* addresses and pitches are multiples of 16 */
  CudapipePlacement placement; /* its target may reach beyond the canvas */
  /* The part of the target and of the canvas that is drawn. While it is empty, the layer needs no
   * planes and no placement, but keeps its memory. */
  GstVideoRectangle visible;
  /* Then so is the canvas, the source and the target start on even lines, and there is no quarter
   * turn. */
  gboolean interlaced;
  CudapipeMethod method;
  CudapipeOperator blend;
  float alpha;
} CudapipeLayer;

typedef struct {
  CudapipePicture picture;
  gboolean interlaced;
  float background[2][4]; /* R'G'B'A of the two kinds of square */
} CudapipeLayerCanvas;

/* Whether nothing below it shows through. */
gboolean cudapipe_layer_hides (const CudapipeLayer *layer);

/* Unclamped R'G'B'A with the primaries and the transfer of `picture`. */
CudapipePicture cudapipe_picture_as_float (const CudapipePicture *picture);

/* What two rectangles have in common. All zero if that is nothing. */
GstVideoRectangle cudapipe_rectangle_intersect (
    const GstVideoRectangle *one, const GstVideoRectangle *other);
