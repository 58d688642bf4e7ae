/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reaches every input of the mix. GstVideoAggregator sorts its pads when a zorder changes, and
 * tells no iterator. A seek or a change of state could then miss a pad, and the mix would hang. */
#pragma once

#include <gst/gst.h>

/* The source pad's internal links, as they are at this moment. */
GstIterator *cudapipe_mix_iterate_inputs (GstPad *source, GstObject *mix);

/* Starts or stops any pad that the base class's change of state has missed. */
void cudapipe_mix_set_inputs_active (GstElement *mix, gboolean active);
