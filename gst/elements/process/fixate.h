/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The steps of fixation. Each settles some fields of `output`, one structure that downstream takes,
 * in which a missing field is free. */
#pragma once

#include "video/layout.h"
#include "elements/process/caps.h"

typedef struct {
  int width, height;
  int par_n, par_d;
} CudapipeShape;

/* Returns the allowed shape that best keeps `picture`'s display aspect ratio and then its size. */
CudapipeShape cudapipe_choose_shape (const GstStructure *output, const CudapipeShape *picture);

/* Settles the format. `loss` is 0 for the input's own, and grows with what is given up. FALSE if
 * no format is supported. */
gboolean cudapipe_fixate_format (GstStructure *output, const CudapipeFormat *input, guint *loss);

/* Settles colorimetry, chroma siting and HDR metadata, once format and size are fixed. Returns 0 if
 * primaries and transfer stay, more if they are converted, and most if they are only relabelled. */
guint cudapipe_fixate_color (GstStructure *output, const GstStructure *input,
    const GstVideoInfo *input_info, int input_depth, const CudapipeFixation *how);

/* The strings that a field allows, in downstream's order. They belong to `output`. */
GPtrArray *cudapipe_allowed_strings (const GstStructure *output, const char *field);
