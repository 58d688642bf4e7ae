/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a pad's properties into a crop and a place, by the rules of the stock compositor. */
#pragma once

#include "elements/mix/pad.h"

/* What the place depends on besides the properties. */
typedef struct {
  const GstVideoInfo *in;
  GstVideoRectangle visible; /* the part of the frame that a crop meta leaves */
  int out_par_n, out_par_d;
  gboolean zero_size_is_unscaled;
} CudapipePlacing;

/* FALSE if the crop or the size leaves nothing. `extent` gets the far corner of the whole box, in
 * which a picture that keeps its aspect ratio may leave room. */
gboolean cudapipe_place_layer (const CudapipePadSettings *settings, const CudapipePlacing *placing,
    CudapipePlacement *placement, gint64 extent[2]);
