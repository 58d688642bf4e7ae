/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The metas and the message that cudaprocess adds. cudapipe/meta.h reads them. */
#pragma once

#include "api/letterbox.h"
#include "effects/chain.h"
#include "cuda/deferred.h"

void cudapipe_register_metas (void);

/* `memory` is the fenced memory that the chain's results will arrive in. */
void cudapipe_add_results_meta (GstBuffer *buffer, CudapipeChain *chain, GstMemory *memory);

/* Has `queue` post the results on the element's bus when they have arrived. */
void cudapipe_post_results (GstElement *element, GstClockTime timestamp, CudapipeChain *chain,
    GstMemory *memory, CudapipeWorkQueue *queue, CudapipeMark *end);
