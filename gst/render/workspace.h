/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Device memory that only one stream uses, and getting data into it. Being in one stream, it needs
 * no fences; it is only freed once that stream's last frame has ended. */
#pragma once

#include "cuda/allocation.h"
#include "memory/recycler.h"

typedef struct {
  CUdeviceptr pointer;
  CudapipeAllocation *allocation;
} CudapipeArea;

typedef struct {
  const CudapipeStream *stream;
  CudapipeMark *last_frame;
  CudapipeRecycler *staging; /* pinned memory for uploads */
  GPtrArray *staged;         /* that which this frame has used */
} CudapipeWorkspace;

void cudapipe_workspace_init (CudapipeWorkspace *workspace, const CudapipeStream *stream);
void cudapipe_workspace_clear (CudapipeWorkspace *workspace);

/* Makes the area at least this large. Its contents are lost if it grows. */
gboolean cudapipe_workspace_reserve (
    CudapipeWorkspace *workspace, CudapipeArea *area, gsize size, GError **error);
void cudapipe_workspace_release (CudapipeWorkspace *workspace, CudapipeArea *area);

/* Queues a copy of `data` into the area, under the stream's guard. */
gboolean cudapipe_workspace_upload (CudapipeWorkspace *workspace, CudapipeArea *area,
    gconstpointer data, gsize size, GError **error);

/* As cudapipe_workspace_upload, unless the area has this data already. `known` keeps track of that,
 * and starts empty. */
gboolean cudapipe_workspace_update (CudapipeWorkspace *workspace, CudapipeArea *area,
    GByteArray *known, gconstpointer data, gsize size, GError **error);

/* Defers `function`, which may block, until the last frame has ended. */
void cudapipe_workspace_release_later (
    CudapipeWorkspace *workspace, GDestroyNotify function, gpointer data);

/* `end` is NULL if none of this frame's work is left on the stream. The frame before may be. */
void cudapipe_workspace_end_frame (CudapipeWorkspace *workspace, CudapipeMark *end);
