/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What travels beside the pixels through cudaprocess: metas downstream, navigation upstream. */
#pragma once

#include "video/placement.h"

/* Gives `out` those metas of `in` that are still true, moved with the picture. The caller copies
 * flags and timestamps, and `out` has its own GstVideoMeta. */
void cudapipe_process_copy_metas (GstBuffer *out, GstBuffer *in, const CudapipePlacement *placement,
    const GstVideoInfo *in_info, const GstVideoInfo *out_info);

/* Takes the event, and returns it with the output's coordinates turned into the input's. */
GstEvent *cudapipe_process_map_navigation (GstEvent *event, const CudapipePlacement *placement);

/* The regions of interest that remain visible, as CudapipeBox relative to the target's corner. */
GArray *cudapipe_process_regions (GstBuffer *in, const CudapipePlacement *placement);
