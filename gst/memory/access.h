/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One use of a buffer's planes, by the GPU or the CPU, wherever they are and whoever made them:
 * open, wait, queue the work, mark the stream, close. */
#pragma once

#include "memory/fence.h"
#include "video/layout.h"
#include "cuda/deferred.h"

typedef struct {
  guint8 *data[GST_VIDEO_MAX_PLANES];
  gsize pitch[GST_VIDEO_MAX_PLANES];
  CudapipeContext *context; /* NULL in host memory */
  gboolean one_allocation;  /* so that a copy may run from one plane into the next */
} CudapipePlanes;

typedef struct {
  GstMemory *memory;
  CudapipeFence *fence; /* if the memory is ours; else it is mapped */
  GstMapInfo map;
} CudapipeAccessPart;

typedef struct {
  CudapipePlanes planes;

  GstBuffer *buffer;
  GstMapFlags mode;
  CudapipeAccessPart parts[GST_VIDEO_MAX_PLANES];
  guint n_parts;
  GstVideoFrame frame; /* in place of parts, for a video meta that does its own mapping */
} CudapipeAccess;

/* Kernels read a frame in place only if its addresses and pitches are multiples of this. */
#define CUDAPIPE_KERNEL_ALIGNMENT 16

/* Whether every plane's address and pitch is a multiple of `alignment`. */
gboolean cudapipe_planes_are_aligned (const CudapipePlanes *planes, gsize alignment);
/* Whether the planes have one pitch, and no rows between them. */
gboolean cudapipe_planes_are_stacked (const CudapipePlanes *planes, const CudapipeLayout *layout);

/* Checks that every plane lies within the buffer. Does not wait for the GPU. */
CudapipeAccess *cudapipe_access_open (
    GstBuffer *buffer, const CudapipeLayout *layout, GstMapFlags mode, GError **error);

/* Whether all of it is our own memory, which has fences. */
gboolean cudapipe_access_is_fenced (const CudapipeAccess *access);
/* Whether it came from one of our pools, so that its maker does not look at it again. */
gboolean cudapipe_access_is_pooled (const CudapipeAccess *access);
/* Whether the stock encoders and cudaipcsink can take these device planes as they are. */
gboolean cudapipe_access_suits_encoders (
    const CudapipeAccess *access, const CudapipeLayout *layout);
/* Whether it is our own host memory, but could not be pinned. */
gboolean cudapipe_access_is_pageable (const CudapipeAccess *access);
/* Whether `stream` can copy straight from these host planes, which this may pin. */
gboolean cudapipe_access_pin (CudapipeAccess *access, const CudapipeStream *stream);

/* Orders `stream`, under its guard, after whatever this access conflicts with. */
gboolean cudapipe_access_wait_on_gpu (
    CudapipeAccess *access, const CudapipeStream *stream, GError **error);
gboolean cudapipe_access_wait_on_host (CudapipeAccess *access, GError **error);

/* Ends an access whose queued work lasts until `mark`. Memory that has no fence stays held and
 * mapped until `queue` sees the mark; with no queue, that is deferred work. */
void cudapipe_access_close_at (
    CudapipeAccess *access, CudapipeMark *mark, CudapipeWorkQueue *queue);
/* Ends an access that has no work queued. */
void cudapipe_access_close (CudapipeAccess *access);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudapipeAccess, cudapipe_access_close)
