/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the plan for each frame, so that no frame waits for a kernel because the geometry
 * changed.
 *
 * A stream loads general kernels before its first frame, and those serve every crop, size and
 * direction. Kernels that are specialised to one geometry are faster. They are compiled beside the
 * general ones if those need compiling too. Otherwise the stream starts on the prebuilt kernel, and
 * they are compiled in the background once the geometry has held still.
 *
 * Only one thread uses a dispatch. */
#pragma once

#include "render/program.h"
#include "render/workspace.h"

typedef struct CudapipeUpgrade CudapipeUpgrade;

typedef struct {
  /* What the next frame runs. */
  CudapipeRequest request;
  CudapipeChain *chain;
  CudapipePlan plan;
  CudapipeProgram *program;
  guint n_plans;       /* counts the changes of plan */
  guint n_compiles;    /* the kernels that it has had to load, which the caller may reset */
  gboolean is_generic; /* the plan uses the slow kernel that needs no NVRTC */

  CudapipeWorkspace *workspace;
  struct CudapipePolicy *policy;
  guint still_frames;
  CudapipeUpgrade *upgrade;
} CudapipeDispatch;

void cudapipe_dispatch_init (CudapipeDispatch *dispatch, CudapipeWorkspace *workspace);
/* Does not wait. */
void cudapipe_dispatch_clear (CudapipeDispatch *dispatch);

/* Call for each frame. It waits for the compiler only for new formats, options or effects. */
gboolean cudapipe_dispatch_choose (CudapipeDispatch *dispatch, const CudapipeRequest *request,
    CudapipeChain *chain, GError **error);

/* Loads a new chain's kernels into the context, from any thread, so that a stream can then swap to
 * it with no wait. */
gboolean cudapipe_dispatch_preload (CudapipeContext *context, const CudapipeRequest *request,
    CudapipeChain *chain, guint *n_compiles, GError **error);
