/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A request and a chain of effects, as the fewest launches that will do. Needs no GPU. */
#pragma once

#include "effects/chain.h"
#include "render/pass-abi.h"
#include "render/request.h"

#define CUDAPIPE_N_SCRATCH_SURFACES 2

typedef enum {
  CUDAPIPE_SURFACE_INPUT,
  CUDAPIPE_SURFACE_OUTPUT,
  CUDAPIPE_SURFACE_SCRATCH, /* steps use these in turn */
  CUDAPIPE_SURFACE_HISTORY, /* an effect's input, kept for its next frame */
} CudapipeSurfaceKind;

typedef struct {
  CudapipeSurfaceKind kind;
  guint number; /* of the scratch surface, or of the link whose history it is */
  CudapipePicture picture;
} CudapipeSurface;

/* One launch: a frame kernel, or a pass of ours with any filter and pixel effects fused into it. */
typedef struct {
  CudapipeSurface from, to;
  guint first_link, n_links;
  guint grid[2], block[2], shared_bytes;

  gboolean is_frame_kernel;
  int format_index; /* in the frame kernel's list */

  gboolean generic;
  CudapipeRecipe recipe;
  CudapipePassArg pass; /* with no planes yet, and taps as offsets into the plan's tables */
} CudapipeStep;

typedef struct {
  GArray *steps;
  GByteArray *tables;
  gsize scratch_sizes[CUDAPIPE_N_SCRATCH_SURFACES];
  gboolean exposes_input; /* to a frame kernel, which could write to it */
} CudapipePlan;

void cudapipe_plan_init (
    CudapipePlan *plan, const CudapipeRequest *request, const CudapipeChain *chain);
void cudapipe_plan_clear (CudapipePlan *plan);

/* Lays out a scratch or history surface, or a tensor, at `base`. Gives its size. */
gsize cudapipe_picture_lay_out (
    const CudapipePicture *picture, guint64 base, guint64 planes[4], gint32 pitches[4]);
