/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The effect `boxes`. Its kernel file only declares its parameters: a painter draws it, after all
 * the other effects, since that touches only the pixels of the outlines and labels. */
#pragma once

#include "effects/chain.h"
#include "render/graphics/labels.h"
#include "render/graphics/painter.h"

/* Opaque colours that are easy to tell apart. They repeat. */
void cudapipe_palette_color (guint number, float color[4]);

/* How many of the chain's effects are `boxes`. */
guint cudapipe_chain_count_boxes (const CudapipeChain *chain);

/* Adds what they draw. `regions` has CudapipeLabelledBox, from the corner of `area`, to which
 * everything is clipped. Gives FALSE if a label was left out because the build has no Pango. */
gboolean cudapipe_boxes_paint (CudapipePainter *painter, CudapipeLabeller *labeller,
    const CudapipeChain *chain, GstClockTime stream_time, const GArray *regions,
    const GstVideoRectangle *area);
