/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What effects count or measure in one frame. All of a chain's results share one block of memory.
 */
#pragma once

#include "effects/chain.h"

/* Where a link's field lies in that block. One past the last link gives the block's size. */
gsize cudapipe_results_offset (const CudapipeChain *chain, guint link, guint field);

/* Adds a structure field for each effect that has results. Sleeps until the GPU has filled `block`.
 */
gboolean cudapipe_results_read (
    const CudapipeChain *chain, GstMemory *block, GstStructure *results, GError **error);
