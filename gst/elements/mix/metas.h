/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What travels beside the pixels through cudamix: metas downstream, navigation upstream. */
#pragma once

#include "elements/mix/mix.h"

/* One input of an output frame. */
typedef struct {
  GstBuffer *buffer;
  const GstVideoInfo *info;
  const CudapipePlacement *placement; /* NULL if it is not drawn */
  gboolean is_first; /* of the element's pads: it gives the metas that are not about the picture */
  gboolean is_repeat;
} CudapipeMetaSource;

void cudapipe_mix_carry_metas (CudapipeMix *self, GstBuffer *out, const CudapipeMetaSource *source);

/* Takes an event that has coordinates, and sends it to each pad whose picture is there, in that
 * input's own coordinates. */
gboolean cudapipe_mix_send_navigation (CudapipeMix *self, GstEvent *event);
