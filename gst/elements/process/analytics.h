/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstAnalyticsRelationMeta, in which the detectors of GStreamer 1.24 and later report objects. Its
 * library is optional, and without it no such meta can be read. */
#pragma once

#include "elements/process/metas.h"

gboolean cudapipe_analytics_can_read (GType meta_api);
/* NULL, unless the buffer has objects that cannot be seen. Then it says why, and what to do. */
const char *cudapipe_analytics_why_unreadable (GstBuffer *buffer);

/* Appends a CudapipeRegion for each detected object. */
void cudapipe_analytics_read_regions (GstBuffer *buffer, GArray *regions);

/* An entry other than an object that depends on the picture, such as a mask. */
typedef struct CudapipeAnalyticsEntry CudapipeAnalyticsEntry;
/* As a meta's transform function, but it changes the entry itself. */
gboolean cudapipe_analytics_transform_entry (
    CudapipeAnalyticsEntry *entry, GQuark type, gpointer data);
typedef gboolean (*CudapipeMoveEntry) (CudapipeAnalyticsEntry *entry, gpointer data);

/* Gives `out` the meta of `in`, with the objects moved as regions of interest are, and other
 * entries by `move`. The names of those that it could not move are added to `lost`. */
void cudapipe_analytics_move (GstBuffer *out, GstBuffer *in, const CudapipePlacement *placement,
    CudapipeMoveEntry move, gpointer data, GPtrArray *lost);
