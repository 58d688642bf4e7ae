/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What travels beside the pixels through cudaprocess: metas downstream, navigation upstream. */
#pragma once

#include "video/placement.h"

typedef struct {
  GstVideoRectangle box;
  GQuark label; /* the object's class, or 0 */
} CudapipeRegion;

/* Gives `out` those metas of `in` that are still true, moved with the picture. The caller copies
 * flags and timestamps, and `out` has its own GstVideoMeta. Returns the static names of the kinds
 * that are lost, other than those that a conversion uses up. */
GPtrArray *cudapipe_process_copy_metas (GstBuffer *out, GstBuffer *in,
    const CudapipePlacement *placement, const GstVideoInfo *in_info, const GstVideoInfo *out_info);

/* Takes the event, and returns it with the output's coordinates turned into the input's. */
GstEvent *cudapipe_process_map_navigation (GstEvent *event, const CudapipePlacement *placement);

/* A CudapipeRegion for each of the buffer's regions of interest and detected objects. */
GArray *cudapipe_process_read_regions (GstBuffer *in);

/* The regions that remain visible, as CudapipeLabelledBox relative to the target's corner.
 * `placement` is a frame's, and so are the boxes' lines. */
GArray *cudapipe_process_place_regions (const GArray *regions, const CudapipePlacement *placement);
