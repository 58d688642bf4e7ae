/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A tensor of many pictures, and the way of one frame into one of its rows. */
#pragma once

#include "memory/access.h"
#include "render/plan.h"
#include "render/settings.h"

#include "rows/abi.h"

/* For the rows of a tensor, for frames, and for boxes. */
#define CUDAPIPE_MAX_ROWS 4096

typedef struct {
  CudapipeLayout whole, row;
  GstCaps *row_caps;
  guint n_rows;
} CudapipeRowTensor;

/* Takes fixed caps with dimensions W:H:3:N or 3:W:H:N. */
gboolean cudapipe_row_tensor_init (CudapipeRowTensor *tensor, const GstCaps *caps, GError **error);
/* Accepts a zeroed tensor. */
void cudapipe_row_tensor_clear (CudapipeRowTensor *tensor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CudapipeRowTensor, cudapipe_row_tensor_clear)

/* A frame on the GPU, whose addresses and pitches are multiples of 16, and what it is to become. */
typedef struct {
  CudapipeRequest request;
  const CudapipePlanes *planes;
  float pixel_aspect; /* only for crops with borders */
} CudapipeRow;

/* The request that cudaprocess would make for this buffer, whose layout is `in`, if it did not
 * deinterlace. */
gboolean cudapipe_request_for_buffer (CudapipeRequest *request, GstBuffer *buffer,
    const CudapipeLayout *in, const GstCaps *in_caps, const CudapipeLayout *out,
    const GstCaps *out_caps, const CudapipeSettings *settings, GError **error);

/* The one pass of a request that is not for a mosaic. Gives the size of its tables of taps. */
gsize cudapipe_row_work_out (
    CudapipePass *pass, const CudapipeRequest *request, CudapipePlanFlags flags);

/* Points a pass's argument at the row's frame, and at its place in a tensor. */
void cudapipe_row_set_planes (CudapipePassArg *argument, const CudapipeRow *row, CUdeviceptr out);
