/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compiles and loads the kernels in kernels/rows, and holds them for one user. */
#pragma once

#include "cuda/module.h"
#include "render/plan.h"

typedef struct {
  CudapipeContext *context; /* a reference */
  GHashTable *modules;      /* by key */
  guint n_compiles;         /* those that the context did not have, which the user may reset */
} CudapipeRowKernels;

CudapipeRowKernels *cudapipe_row_kernels_new (CudapipeContext *context);
/* Only once their launches have finished. */
void cudapipe_row_kernels_free (CudapipeRowKernels *kernels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudapipeRowKernels, cudapipe_row_kernels_free)

/* The source of kernels/rows/NAME.cuh for a recipe. `sampler` may be NULL. */
char *cudapipe_row_source (
    const char *name, const CudapipeRecipe *recipe, const CudapipeSampler *sampler);

/* All give NULL on failure. They wait for the compiler if no cache has the kernel. */
CUfunction cudapipe_row_kernels_load (
    CudapipeRowKernels *kernels, const char *source, GError **error);
CUfunction cudapipe_row_kernels_load_weights (CudapipeRowKernels *kernels, GError **error);
CUfunction cudapipe_row_kernels_load_common (CudapipeRowKernels *kernels, GError **error);

/* NULL unless the context has loaded it already. Never waits. */
CUfunction cudapipe_row_kernels_adopt (CudapipeRowKernels *kernels, const char *source);
