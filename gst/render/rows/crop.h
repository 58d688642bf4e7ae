/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts boxes out of frames into the rows of a tensor, with one launch for each format. */
#pragma once

#include "render/rows/kernels.h"
#include "render/rows/row.h"
#include "render/workspace.h"

typedef enum {
  CUDAPIPE_CROP_BOXES,
  CUDAPIPE_CROP_MATRICES,
  CUDAPIPE_CROP_THUMBNAILS, /* of the boxes that annotate.cu wants hidden */
} CudapipeCropKind;

typedef struct {
  const CudapipeRow *frames; /* at least one; their placements do not matter */
  guint n_frames;
  CudapipeNumbersArg boxes; /* one for each row of the tensor */
  gboolean add_borders;
  CUdeviceptr out;
  gsize row_size; /* in bytes */
  CudapipeCropKind kind;
} CudapipeCrop;

/* The kernel's source for frames of this request. */
char *cudapipe_crop_source (const CudapipeRequest *request, CudapipeCropKind kind);

/* Under the guard of the workspace's stream. The frames' arguments go into `area`. */
gboolean cudapipe_crop_queue (const CudapipeCrop *crop, CudapipeRowKernels *kernels,
    CudapipeWorkspace *workspace, CudapipeArea *area, GError **error);
