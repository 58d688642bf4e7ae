/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A launch before the plan, for input that the engine cannot read as it is: fields that are to be
 * deinterlaced, and tensors. This holds its kernel, which is prebuilt, and the frame that it makes.
 * It belongs to one stream, and one thread uses it. */
#pragma once

#include "memory/access.h"

typedef enum {
  CUDAPIPE_PREPASS_DEINTERLACE,
  CUDAPIPE_PREPASS_UNPACK,
  CUDAPIPE_N_PREPASSES,
} CudapipePrepassKind;

typedef struct CudapipePrepass CudapipePrepass;

/* The stream must outlast its last launch, but not the prepass. */
CudapipePrepass *cudapipe_prepass_new (const CudapipeStream *stream);
/* Does not wait. */
void cudapipe_prepass_free (CudapipePrepass *prepass);

/* As cudapipe_lone_kernel_load. */
gboolean cudapipe_prepass_load (
    CudapipePrepass *prepass, CudapipePrepassKind kind, guint *n_loaded, GError **error);

/* Memory for a frame that only later work on the same stream reads. */
gboolean cudapipe_prepass_reserve_frame (
    CudapipePrepass *prepass, const CudapipeLayout *layout, CudapipePlanes *planes, GError **error);

/* Under the stream's guard. Even if it fails, mark the stream and end the frame. */
gboolean cudapipe_prepass_launch (CudapipePrepass *prepass, CudapipePrepassKind kind,
    const guint grid[3], const guint block[2], gpointer argument, GError **error);
void cudapipe_prepass_end_frame (CudapipePrepass *prepass, CudapipeMark *end);
