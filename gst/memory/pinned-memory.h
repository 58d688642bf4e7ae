/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Page-locked host memory, which the GPU copies at the link's rate. Mapping it waits for its fence.
 */
#pragma once

#include "memory/backing.h"

/* When no more can be pinned, this gives pageable memory that otherwise behaves the same. */
GstMemory *cudapipe_pinned_memory_new (CudapipeContext *context, gsize size, GError **error);

/* Both NULL unless this is pinned memory or a part of it. Neither waits. */
CudapipeBacking *cudapipe_pinned_memory_get_backing (GstMemory *memory);
guint8 *cudapipe_pinned_memory_get_data (GstMemory *memory);

/* Whether this is our host memory that could not be pinned. A copy from or to it blocks. */
gboolean cudapipe_pinned_memory_is_pageable (GstMemory *memory);
/* Whether it is also old enough that a pool should try to pin new memory in its place. */
gboolean cudapipe_pinned_memory_has_expired (GstMemory *memory);
