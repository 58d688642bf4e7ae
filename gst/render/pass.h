/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Works out one pass: its recipe, its arguments and the shape of its launch. */
#pragma once

#include "render/plan.h"

typedef struct {
  const CudapipeRequest *request;
  CudapipePlacement placement; /* from the step's source surface to its target */
  gboolean has_filter, has_results;
  gboolean is_last; /* light and dither belong to the last pass */
} CudapipePassJob;

/* Fills in a step whose surfaces and links are set, and adds its taps to `tables`. Gives FALSE,
 * with nothing added, if it would be much faster to scale one axis at a time. */
gboolean cudapipe_plan_pass (CudapipeStep *step, const CudapipePassJob *job, GByteArray *tables);

/* Whether writing this picture evaluates some pixels twice. */
gboolean cudapipe_picture_needs_margin (const CudapipePicture *picture);
