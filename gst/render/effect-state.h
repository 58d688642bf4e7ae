/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What one effect keeps on the GPU from frame to frame, and its Params for the current one. */
#pragma once

#include "render/plan.h"
#include "render/workspace.h"

typedef struct {
  GstObject *effect;
  char *declarations;
  guint n_fields;
  guint8 *params;

  CudapipeTable **tables; /* for each field: the file that is in its area */
  CudapipeArea *areas;

  CudapipeArea history[2];           /* this frame's input and the last one's */
  int history_width, history_height; /* 0 while there is no last one */
} CudapipeEffectState;

/* What Params needs besides the effect's own values. */
typedef struct {
  const CudapipeChain *chain;
  GstClockTime stream_time;
  int width, height;
  CUdeviceptr results;
  CudapipeRegionsArg regions;
} CudapipeEffectFrame;

CudapipeEffectState *cudapipe_effect_state_new (const CudapipeLink *link);
gboolean cudapipe_effect_state_suits (const CudapipeEffectState *state, const CudapipeLink *link);
void cudapipe_effect_state_free (CudapipeEffectState *state, CudapipeWorkspace *workspace);

/* Takes the values for a new frame, queues the upload of any changed file, and fills in `params`.
 */
gboolean cudapipe_effect_state_advance (CudapipeEffectState *state, guint link,
    const CudapipeEffectFrame *frame, CudapipeWorkspace *workspace, GError **error);
