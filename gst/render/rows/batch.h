/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts many frames into the rows of one tensor. Sizes, crops and matrices are data, and so are
 * the common formats. Each other format takes a launch of its own. Only one thread uses a batcher.
 */
#pragma once

#include "render/rows/row.h"

typedef struct CudapipeBatcher CudapipeBatcher;

/* The stream must outlast the batcher's last launch, but not the batcher. */
CudapipeBatcher *cudapipe_batcher_new (const CudapipeStream *stream);
/* Does not wait. */
void cudapipe_batcher_free (CudapipeBatcher *batcher);

/* Loads a request's kernels into the context, from any thread, so that no batch waits for them. A
 * kernel that is specialised to it serves the batches whose rows all have this very request. */
gboolean cudapipe_batcher_preload (CudapipeContext *context, const CudapipeRequest *request,
    gboolean specialise, guint *n_compiles, GError **error);

/* Under the stream's guard. Fills the tensor at `out`, with zeros after the last of the rows, of
 * which there is at least one. Even if it fails, mark the stream and end the batch. */
gboolean cudapipe_batcher_queue (CudapipeBatcher *batcher, const CudapipeRow *rows, guint n_rows,
    const CudapipeRowTensor *tensor, CUdeviceptr out, guint *n_launches, GError **error);
void cudapipe_batcher_end (CudapipeBatcher *batcher, CudapipeMark *end);
