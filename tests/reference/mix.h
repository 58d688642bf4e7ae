/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* docs/mixing.md as a slow, plain program in double precision. */
#pragma once

#include "reference/convert.h"

typedef enum {
  REF_SOURCE,
  REF_OVER,
  REF_ADD,
} RefOperator;

typedef struct {
  const RefFrame *frame;
  RefOptions options; /* its crop, direction and method, and light_error */
  GstVideoRectangle target;
  RefOperator blend;
  double alpha;
} RefLayer;

/* R'G'B'A in the colour space of `out`, not premultiplied. */
typedef struct {
  const RefFrame *out;
  RefPlane planes[4];
  RefPlane kept; /* 1 where a pixel shows only layers whose chroma samples are the output's */
} RefCanvas;

/* The background is flat, and given as 0xAARRGGBB. */
RefCanvas ref_canvas_new (const RefFrame *out, int width, int height, guint32 background);
void ref_canvas_clear (RefCanvas *canvas);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RefCanvas, ref_canvas_clear)

void ref_canvas_draw (RefCanvas *canvas, const RefLayer *layer);

/* A frame like the canvas's `out`, with code values that are clamped, but not rounded. */
RefFrame *ref_canvas_encode (const RefCanvas *canvas);
