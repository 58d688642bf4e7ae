/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host tells the kernel that draws graphics. Both the C compiler and NVRTC read this. */
#pragma once

#ifdef __cplusplus
#include <cudapipe/pass/abi.h>
#else
#include "pass/abi.h"
#endif

/* The chroma samples of a block of threads, which have one each. */
#define CUDAPIPE_PAINT_BLOCK_WIDTH 16
#define CUDAPIPE_PAINT_BLOCK_HEIGHT 8
#define CUDAPIPE_GRAPHICS_PER_LAUNCH 8192

/* A filled rectangle, an outline or a bitmap. Coordinates count the lines of a frame, even where
 * the picture is one field, and lie within 2^30 of 0. A zeroed graphic draws nothing. It is
 * aligned so that one load fetches its edges. */
typedef struct __attribute__ ((aligned (16))) {
  int left, top, right, bottom; /* it covers nothing else; right and bottom are just outside */
  int thickness;                /* of an outline; 0 fills the rectangle */
  float color[4];               /* SDR R'G'B' and straight alpha, which multiply a bitmap's */

  int transposed;         /* the bitmap's x runs along the picture's y */
  const unsigned *pixels; /* dense rows of 0xAARRGGBB, or NULL */
  int width, height, premultiplied;
  /* Along the bitmap's axes: where the centre of pixel (left, top) is, with whole numbers at the
   * bitmap's centres, and how far on the next pixel is. */
  float start[2], step[2];
} CudapipeGraphic;

typedef struct {
  CudapipeFormat format;
  char *planes[4];
  int pitches[4];
  int width, height, chroma_rows;
  int chroma_x, chroma_y;          /* CudapipeChroma */
  int interleaved;                 /* the rows of a chroma sample are two apart */
  int field;                       /* 1 or 2 if the picture is the top or the bottom field */
  int primaries, transfer;         /* ITU-T H.273 codes */
  CudapipeAffineArg encode;        /* to codes, or to a tensor's values */
  int first_x, first_y;            /* the chroma sample of the first thread */
  const CudapipeGraphic *graphics; /* from the bottom up */
  int count;
} CudapipePaintArg;
