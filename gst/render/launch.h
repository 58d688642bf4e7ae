/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Completes a pass's arguments with this frame's addresses, and launches it. */
#pragma once

#include "memory/access.h"
#include "render/dispatch.h"
#include "render/effect-state.h"

/* What the passes of one frame share. */
typedef struct {
  const CudapipeDispatch *dispatch;
  CUstream stream;
  const CudapipePlanes *in, *out;
  CUdeviceptr scratch, tables;
  CudapipeEffectState *const *effects; /* for each link */
  CudapipeMoment moment;
} CudapipeLaunch;

/* Fills tables of taps, the longest of which has `n_entries`, with the weights kernel. */
gboolean cudapipe_launch_weights_kernel (CUfunction function, CudapipeWeightsArg *weights,
    guint n_entries, CUstream stream, GError **error);

/* Both under the stream's guard. The first fills the pass's tables of taps, if it has any. */
gboolean cudapipe_launch_weights (
    const CudapipeLaunch *launch, const CudapipePass *pass, GError **error);
gboolean cudapipe_launch_pass (
    const CudapipeLaunch *launch, const CudapipePass *pass, GError **error);
