/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Page-locked host memory, which the GPU copies at the link's rate. Mapping it waits for its fence.
 */
#pragma once

#include "memory/block.h"

GstMemory *cudapipe_pinned_memory_new (CudapipeContext *context, gsize size, GError **error);

/* Both NULL unless this is pinned memory or a part of it. Neither waits. */
CudapipeBlock *cudapipe_pinned_memory_get_block (GstMemory *memory);
guint8 *cudapipe_pinned_memory_get_data (GstMemory *memory);

/* The process's budget for page-locked memory, whether allocated or registered. Registering can
 * be done without, so it takes only from the first half and leaves the rest to the pools. */
gboolean cudapipe_pinned_budget_take_spare (gsize size);
void cudapipe_pinned_budget_return (gsize size);
