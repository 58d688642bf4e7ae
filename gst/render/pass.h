/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Works out one pass: its recipe, its argument, its sampler and the shape of its launch. */
#pragma once

#include "render/plan.h"

/* What a pass is to do. */
typedef struct {
  const CudapipeRequest *request;
  CudapipePlanFlags flags;
  CudapipePicture in, out;
  CudapipePlacement placement;
  gboolean interlaced;  /* the pictures hold two fields */
  CudapipeParity field; /* or they are this one */
  gboolean is_placed;   /* an earlier pass has cropped, turned and scaled the picture */
  gboolean has_filter;
  gboolean resamples_chroma; /* its effects must see each pixel as an Image gives it */
  gboolean wants_window;     /* that filter reads few pixels, which are likely to be near its own */
  gboolean exactly_once;     /* its effects must not see a pixel twice */
  gboolean is_last;          /* light, dither and legal codes belong to the last pass */
  gboolean shares_launch;    /* with other pictures, which help to fill the GPU */
} CudapipePassJob;

/* Fills in a pass whose images and links are set. Its tables of taps go at `tables_size`, which
 * grows. */
void cudapipe_pass_work_out (CudapipePass *pass, const CudapipePassJob *job, gsize *tables_size);

/* Whether writing this picture evaluates some pixels twice. */
gboolean cudapipe_picture_needs_margin (const CudapipePicture *picture, CudapipePlanFlags flags);

/* The recipe as its kernel has it. Passes for which this, the sampler and the effects are the same
 * share a kernel. */
CudapipeRecipe cudapipe_pass_compiled_recipe (const CudapipePass *pass);
