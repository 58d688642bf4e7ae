/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A GstBufferPool for other people's use, of pinned or device memory as its caps say. It recycles
 * memories rather than buffers, so a shallow copy of a buffer costs no allocation. */
#pragma once

#include "cuda/context.h"

GstBufferPool *cudapipe_pool_new_unconfigured (CudapipeContext *context);

/* How many memories it holds. Adds what they take to `bytes`. */
guint cudapipe_pool_measure (GstBufferPool *pool, guint64 *bytes);
