/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One output frame of cudamix, while it is being put together. */
#pragma once

#include "elements/mix/mix.h"

/* One pad's part in it. */
typedef struct {
  CudapipeMixPad *pad;
  GstBuffer *buffer;
  gboolean is_repeat;
  char *input; /* the name that the effects know it by, if it is not drawn */
  CudapipeLayout layout;
  CudapipeLayer layer;
  CudapipeAccess *access;
} CudapipeMixPart;

typedef struct {
  CudapipeMix *element;
  CudapipeMixSettings settings;
  CudapipeChain *chain;
  GPtrArray *pads;
  GArray *parts; /* for the pads that have a frame, from the bottom up */
  gboolean interlaced;

  GArray *layers, *inputs, *regions;
  CudapipeMixFrame frame;
  guint n_launches;
} CudapipeMixJob;

static inline CudapipeMixPart *
cudapipe_mix_job_part (const CudapipeMixJob *job, guint number)
{
  return &g_array_index (job->parts, CudapipeMixPart, number);
}

static inline gboolean
cudapipe_mix_part_is_seen (const CudapipeMixPart *part)
{
  return part->layer.visible.w > 0;
}

/* parts.c: fills in the parts, layers and inputs, and has their kernels loaded. */
gboolean cudapipe_mix_job_collect_parts (CudapipeMixJob *job, GError **error);

/* drawing.c: gives the frame and each input its graphics, once the regions are known. */
gboolean cudapipe_mix_job_collect_graphics (CudapipeMixJob *job, GError **error);
