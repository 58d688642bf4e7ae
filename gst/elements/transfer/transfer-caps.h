/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Negotiation for cudaupload and cudadownload, which change the kind of memory and nothing else. */
#pragma once

#include <gst/base/gstbasetransform.h>
#include <gst/cuda/gstcudamemory.h>

/* Every frame that can be transferred, in each kind of memory. The host's side has GL's too. */
GstCaps *cudapipe_transfer_template_caps (gboolean device_first);

/* The caps across the element: `caps` as they are, for passthrough, and on the other side of the
 * link. */
GstCaps *cudapipe_transfer_transform_caps (GstCaps *caps, gboolean toward_device, GstCaps *filter);

/* Takes `candidates`, and fixates on those with this memory feature, or else in system memory. */
GstCaps *cudapipe_transfer_fixate_caps (
    GstBaseTransform *transform, GstCaps *caps, GstCaps *candidates, const char *memory);

/* Whether some structure names this memory feature itself, rather than allowing anything. */
gboolean cudapipe_caps_name_memory (const GstCaps *caps, const char *memory);

/* For GstBaseTransform's filter_meta: whatever downstream understands can cross. */
gboolean cudapipe_transfer_filter_meta (
    GstBaseTransform *transform, GstQuery *query, GType api, const GstStructure *params);
