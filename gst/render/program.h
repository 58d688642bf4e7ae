/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A plan with its kernels compiled and loaded in a context. */
#pragma once

#include "compiler/compiler.h"
#include "render/plan.h"
#include "cuda/module.h"

typedef struct {
  CudapipeContext *context;
  CudapipeRequest request;
  CudapipeChain *chain;
  CudapipePlan plan;

  /* For each step. */
  CudapipeModule **modules;
  CUfunction *functions;
  const char **suspects; /* the user's kernels in it, for a message after a fault; or NULL */
} CudapipeProgram;

/* May compile, which takes a few hundred milliseconds for each step that no cache has. */
CudapipeProgram *cudapipe_program_new (
    CudapipeContext *context, const CudapipeRequest *request, CudapipeChain *chain, GError **error);
/* Only once its launches have finished, and not on a streaming thread. */
void cudapipe_program_free (CudapipeProgram *program);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudapipeProgram, cudapipe_program_free)

CudapipeTarget cudapipe_target_of_context (const CudapipeContext *context);

/* The translation unit of a step that is neither generic nor precompiled. */
char *cudapipe_step_source (const CudapipeStep *step, const CudapipeChain *chain);

/* Finds mistakes in a chain's own kernels before any caps are known. */
gboolean cudapipe_check_chain (
    CudapipeContext *context, const CudapipeChain *chain, GError **error);
