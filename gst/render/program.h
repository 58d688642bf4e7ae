/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A program is the set of kernels that one stream has loaded for a chain. Any plan whose passes all
 * have their kernel in it can run with nothing compiled or loaded. */
#pragma once

#include "compiler/compiler.h"
#include "cuda/module.h"
#include "render/plan.h"

typedef struct CudapipeProgram CudapipeProgram;

typedef struct {
  CUfunction function;
  const char *suspect; /* the user's kernels in it, for a message after a fault; or NULL */
} CudapipeLoadedKernel;

CudapipeProgram *cudapipe_program_new (CudapipeContext *context, CudapipeChain *chain);
/* Only once its launches have finished, and not on a streaming thread. */
void cudapipe_program_free (CudapipeProgram *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudapipeProgram, cudapipe_program_free)

/* Adds the kernels of these plans. Those that no cache has are compiled side by side, which takes
 * some hundreds of milliseconds. Adds to `n_loaded` those that the context did not have. */
gboolean cudapipe_program_load (CudapipeProgram *program, const CudapipePlan *const *plans,
    guint n_plans, guint *n_loaded, GError **error);

/* Adds those of the plan's kernels that the context has loaded already. Never waits. */
void cudapipe_program_adopt (CudapipeProgram *program, const CudapipePlan *plan);

/* Adds the kernel of a pass from an image of its source. */
gboolean cudapipe_program_load_image (
    CudapipeProgram *program, const CudapipePass *pass, GBytes *image, GError **error);

gboolean cudapipe_program_covers (const CudapipeProgram *program, const CudapipePlan *plan);

/* NULL if the program lacks it. */
const CudapipeLoadedKernel *cudapipe_program_find (
    const CudapipeProgram *program, const CudapipePass *pass);

/* The user's kernels in a pass, as an interned string; or NULL. */
const char *cudapipe_pass_name_suspects (const CudapipePass *pass, const CudapipeChain *chain);

/* Stands for the kernel that fills the tables of taps. */
extern const CudapipePass cudapipe_weights_pass;

CudapipeTarget cudapipe_target_of_context (const CudapipeContext *context);

/* Finds mistakes in a chain's own kernels before any caps are known. */
gboolean cudapipe_check_chain (
    CudapipeContext *context, const CudapipeChain *chain, GError **error);
