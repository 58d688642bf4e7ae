/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes events and queries from the mix's output to every one of its inputs. */
#pragma once

#include <gst/gst.h>

/* The source pad's internal links, as they are at this moment. GstVideoAggregator sorts its pads
 * when a zorder changes, and tells no iterator. A seek could then miss a pad, and hang. */
GstIterator *cudapipe_mix_iterate_inputs (GstPad *source, GstObject *mix);
