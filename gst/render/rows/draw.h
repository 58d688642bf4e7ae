/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws outlines and labels for boxes that only the GPU has seen, and hides some of them. A kernel
 * turns the boxes into graphics, and a painter draws those. Only one thread uses a drawer. */
#pragma once

#include "render/rows/kernels.h"
#include "render/rows/row.h"

/* Each frame has a list with room for every box. */
#define CUDAPIPE_MAX_FRAMES_TIMES_BOXES (1 << 18)

typedef struct CudapipeDrawer CudapipeDrawer;

typedef struct {
  const char *const *names; /* by class, NULL-terminated; may be NULL */
  const int *hidden;        /* classes, each below CUDAPIPE_MAX_ROWS */
  guint n_hidden;
  int thickness, text_size;
} CudapipeDrawStyle;

typedef struct {
  CudapipeRow from; /* its request is for a tensor of one thumbnail */
  const CudapipeLayout *layout;
  const CudapipePlanes *to; /* it gets a copy of `from`, unless that is where it is */
} CudapipeDrawnFrame;

/* The stream must outlast the drawer's last launch, but not the drawer. */
CudapipeDrawer *cudapipe_drawer_new (const CudapipeStream *stream);
/* Does not wait. */
void cudapipe_drawer_free (CudapipeDrawer *drawer);

/* The caps of that tensor. */
GstCaps *cudapipe_thumbnail_caps (void);

/* Under the stream's guard. There may be no boxes, and `classes` may have no data. Even if it
 * fails, mark the stream and end the drawing. */
gboolean cudapipe_drawer_queue (CudapipeDrawer *drawer, CudapipeRowKernels *kernels,
    const CudapipeDrawnFrame *frames, guint n_frames, const CudapipeNumbersArg *boxes,
    const CudapipeNumbersArg *classes, const CudapipeDrawStyle *style, GError **error);
void cudapipe_drawer_end (CudapipeDrawer *drawer, CudapipeMark *end);
