/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What deinterlacing changes in caps: the interlace mode, and perhaps the frame rate. */
#pragma once

#include <gst/gst.h>

/* Caps of one size that name no interlace mode describe a progressive stream. */
gboolean cudapipe_may_be_interlaced (const GstStructure *structure);
gboolean cudapipe_may_be_progressive (const GstStructure *structure);
/* Whether fixed caps are those of interlaced video. */
gboolean cudapipe_caps_are_interlaced (const GstCaps *caps);

/* These change the structure, and give it back. With no `modes`, any is allowed. */
GstStructure *cudapipe_with_interlacing (GstStructure *structure, const char *modes);
GstStructure *cudapipe_with_rate_times (GstStructure *structure, int numerator, int denominator);
