/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What one effect keeps on the GPU from frame to frame, and its Params for the current one. */
#pragma once

#include "render/plan.h"
#include "render/workspace.h"

/* The inputs of an effect that declares //!previous. */
typedef struct {
  CudapipeArea areas[2]; /* this frame's and the last one's */
  int width, height;     /* 0 while there is no last one */
} CudapipeHistory;

typedef struct {
  GstObject *effect;
  char *declarations;
  guint n_fields;
  guint8 *params[3];      /* for a pass over the whole picture, and over each field; by parity */
  CudapipeTable **tables; /* for each field: the file that is in its area */
  CudapipeArea *areas;
  /* Where fields come in buffers of their own, each is compared with the last of its parity. */
  CudapipeHistory histories[2];
  CUdeviceptr kept; /* where this frame's input goes */
} CudapipeEffectState;

/* What Params needs besides the effect's own values. */
typedef struct {
  const CudapipeChain *chain;
  GstClockTime stream_time;
  const CudapipeRequest *request;
  CUdeviceptr results;
  CudapipeRegionsArg regions, field_regions; /* in the rows of the picture, and of one field */
} CudapipeEffectFrame;

CudapipeEffectState *cudapipe_effect_state_new (const CudapipeLink *link);
gboolean cudapipe_effect_state_suits (const CudapipeEffectState *state, const CudapipeLink *link);
void cudapipe_effect_state_free (CudapipeEffectState *state, CudapipeWorkspace *workspace);

void cudapipe_effect_state_forget_history (CudapipeEffectState *state);

/* Takes the values for a new frame, queues the upload of any changed file, and fills in `params`.
 */
gboolean cudapipe_effect_state_advance (CudapipeEffectState *state, guint link,
    const CudapipeEffectFrame *frame, CudapipeWorkspace *workspace, GError **error);
