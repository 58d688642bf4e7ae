/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstAnalyticsRelationMeta, in which the detectors of GStreamer 1.24 and later report objects. Its
 * library is optional, and without it no such meta can be read. */
#pragma once

#include "elements/process/metas.h"

gboolean cudapipe_analytics_can_read (GType meta_api);
/* Whether the buffer has such a meta, and this build lacks the library. */
gboolean cudapipe_analytics_are_unreadable (GstBuffer *buffer);

/* Appends a CudapipeRegion for each detected object. */
void cudapipe_analytics_read_regions (GstBuffer *buffer, GArray *regions);

/* Gives `out` the meta of `in`, with the objects moved as regions of interest are. Other entries
 * that depend on the picture, such as masks, are taken from `self_moved`, where the meta's own
 * transform has put them if it could. The names of those that it could not are added to `lost`. */
void cudapipe_analytics_move (GstBuffer *out, GstBuffer *in, GstBuffer *self_moved,
    const CudapipePlacement *placement, GPtrArray *lost);
