/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstVideoOverlayCompositionMeta, which textoverlay and its like attach to frames that they cannot
 * draw on: its negotiation, and its rectangles as graphics. */
#pragma once

#include "render/graphics/painter.h"

/* Takes the caps, and adds each video structure again with the meta's feature, after the others. */
GstCaps *cudapipe_caps_offer_overlays (GstCaps *caps);
/* A copy without that feature. */
GstCaps *cudapipe_caps_without_overlays (const GstCaps *caps);
/* Adds the meta to an allocation query whose caps have the feature. With any other caps, the query
 * may come from before the upload, where an overlay element should draw by itself. */
void cudapipe_query_offer_overlays (GstQuery *query);

void cudapipe_buffer_remove_overlays (GstBuffer *buffer);

/* Remembers the last frame's bitmaps, so that those which have not changed are not uploaded again.
 * Have one for each input. */
typedef struct CudapipeOverlays CudapipeOverlays;

CudapipeOverlays *cudapipe_overlays_new (void);
void cudapipe_overlays_free (CudapipeOverlays *overlays);

/* Adds the rectangles of all the buffer's compositions. They follow the placement, which counts the
 * lines of a frame, and are clipped to its target. `opacity` multiplies their alpha. */
gboolean cudapipe_overlays_paint (CudapipeOverlays *overlays, CudapipePainter *painter,
    GstBuffer *buffer, const CudapipePlacement *placement, double opacity, GError **error);
