/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What one effect keeps on the GPU from frame to frame, and its Params for the current one. */
#pragma once

#include "render/plan.h"
#include "render/workspace.h"

/* An image that lasts: the inputs of an effect that declares //!previous, or a kept buffer. */
typedef struct {
  CudapipeArea areas[2]; /* this frame's and the last one's */
  int width, height;     /* 0 while there is no last one */
  gboolean is_native;    /* it is in the stream's format */
  gboolean is_first;     /* this frame has no previous one */
} CudapipeHistory;

typedef struct {
  GstObject *effect;
  char *declarations;
  guint n_fields;
  guint8 *params[3];      /* for a pass over the whole picture, and over each field; by parity */
  CudapipeTable **tables; /* for each field: the file that is in its area */
  CudapipeArea *areas;
  /* Two for each field. Where a picture's fields come apart, each goes on from the last of its
   * parity. */
  CudapipeHistory *histories;
  guint parity;       /* which of the two this frame uses */
  CudapipeArea blank; /* one pixel of zeros, which stands for a buffer that is not filled yet */
} CudapipeEffectState;

/* A region, in the lines of a frame and from the corner of the output's picture. */
typedef struct {
  CudapipeBox box;
  GQuark label;
} CudapipeLabelledBox;

/* Another stream's frame, for the kernels that declare an //!input of this name. */
typedef struct {
  const char *name;
  CudapipeImageArg image;
} CudapipeNamedImage;

/* What Params needs besides the effect's own values. */
typedef struct {
  const CudapipeChain *chain;
  const CudapipePlan *plan;
  GstClockTime stream_time;
  const CudapipeRequest *request;
  CUdeviceptr results;
  const GArray *regions; /* of CudapipeLabelledBox; may be NULL */
  const GArray *inputs;  /* of CudapipeNamedImage; may be NULL */
} CudapipeEffectFrame;

/* Leaves in `states` one for each link of the chain, or none if that is NULL. An effect that stays
 * in the chain keeps its uploaded files and its previous frame. */
void cudapipe_effect_states_follow (
    GPtrArray *states, const CudapipeChain *chain, CudapipeWorkspace *workspace);

void cudapipe_effect_state_forget_history (CudapipeEffectState *state);

/* Takes the values for a new frame, queues the upload of any changed file, and fills in `params`.
 */
gboolean cudapipe_effect_states_advance (GPtrArray *states, const CudapipeEffectFrame *frame,
    CudapipeWorkspace *workspace, GError **error);

/* The memory of a kept image of this effect's, for this frame or as the last one left it. The
 * latter is 0 for //!previous while there is none. */
CUdeviceptr cudapipe_effect_state_find_kept (const CudapipeEffectState *state,
    const CudapipeKernel *kernel, const CudapipeImage *image, gboolean of_last_frame);

/* Makes it one field of what it was, unless `parity` is NONE. */
void cudapipe_image_arg_narrow (CudapipeImageArg *image, CudapipeParity parity);
