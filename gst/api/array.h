/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame, one of its planes or a tensor, seen as a strided array. */
#pragma once

#include "api/dlpack-abi.h"
#include "video/layout.h"

typedef struct {
  DlType type;
  int rank;
  int row_axis; /* -1 in a tensor */
  gint64 shape[CUDAPIPE_MAX_TENSOR_RANK];
  gint64 strides[CUDAPIPE_MAX_TENSOR_RANK]; /* in elements */
} CudapipeArray;

/* `plane` exists, or is CUDAPIPE_WHOLE_FRAME. A `pitch` of 0 leaves no padding after a row. */
gboolean cudapipe_array_describe (CudapipeArray *array, const CudapipeLayout *layout,
    const GstCaps *caps, int plane, gsize pitch, GError **error);

/* Checks that `tensor` is a whole frame of these caps, and gives its pitch. */
gboolean cudapipe_array_match (const DlTensor *tensor, const CudapipeLayout *layout,
    const GstCaps *caps, gsize *pitch, GError **error);
