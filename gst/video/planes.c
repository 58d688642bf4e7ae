/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one computation of where planes lie. Its callers differ only in the pitches they choose. */
#include "video/planes.h"

void
cudapipe_stack_planes (GstVideoInfo *placed, guint n_planes, const int *rows, gsize alignment)
{
  placed->size = 0;
  for (guint plane = 0; plane < n_planes; plane++) {
    placed->offset[plane] = GST_ROUND_UP_N (placed->size, alignment);
    placed->size = placed->offset[plane] + (gsize) placed->stride[plane] * rows[plane];
  }
}
