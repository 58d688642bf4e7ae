/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The weights that take one axis of an input plane to the output picture. Cropping, mirroring,
 * scaling, fields and chroma interpolation are all linear, so they fold into one table. */
#pragma once

#include "render/pass-abi.h"
#include "render/request.h"

typedef struct {
  int frame_length;
  int crop_start, crop_length;
  int length; /* of the output picture */
  gboolean mirrored;
  gboolean fields;
  CudapipeMethod method;
  gboolean antialias;

  int sub;             /* log2 of the plane's subsampling */
  CudapipeChroma mode; /* where its samples lie, if that is not 0 */
} CudapipeAxis;

typedef struct {
  int length, count;
  int *first;     /* never turns back, except from one field to the other */
  float *weights; /* tap by tap */
} CudapipeTaps;

/* With fields, an entry's taps are two rows apart. */
void cudapipe_taps_init (CudapipeTaps *taps, const CudapipeAxis *axis);
void cudapipe_taps_clear (CudapipeTaps *taps);

/* Whether each chroma sample of an output of the same subsampling, sited as `out_mode`, falls
 * exactly on one of the input. */
gboolean cudapipe_axis_keeps_chroma (const CudapipeAxis *axis, CudapipeChroma out_mode);

/* The pixels before its group that an output chroma sample depends on. */
static inline int
cudapipe_chroma_margin (CudapipeChroma mode, int sub)
{
  return mode == CUDAPIPE_CHROMA_COSITED ? (1 << sub) / 2 : 0;
}
