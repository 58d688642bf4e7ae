/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Caps negotiation for cudaprocess. Nothing here needs a GPU or an element. */
#pragma once

#include "render/settings.h"

/* The properties that bear on the choice of output caps. */
typedef struct {
  int crop_left, crop_right, crop_top, crop_bottom;
  gboolean transposed;
  gboolean tone_map;
  gboolean remap_gamma, convert_primaries;
  gboolean makes_alpha;
  CudapipeDeinterlace deinterlace;
  int factor_n, factor_d; /* of the size that a kernel proposes; 0 if none does */
} CudapipeFixation;

/* As GstBaseTransform's transform_caps: `direction` is that of the pad that `caps` are on. The pad
 * templates, which the base class applies, narrow the result to the supported formats and sizes. */
GstCaps *cudapipe_process_transform_caps (
    GstPadDirection direction, GstCaps *caps, GstCaps *filter, CudapipeDeinterlace deinterlace);

/* Rewrites the answer to a caps query on the sink pad. The base class lists downstream's own caps
 * first, and an element upstream would take from those any colorimetry, siting or pixel aspect
 * ratio that its input leaves to the default. That relabels frames that should be converted. */
void cudapipe_process_withhold_labels (GstQuery *query);

/* Takes `candidates`, and returns the fixed output caps among them that change `input` least, or
 * empty caps if none will do. */
GstCaps *cudapipe_process_fixate_caps (
    GstCaps *input, GstCaps *candidates, const CudapipeFixation *how);
