/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel that draws layers. It is compiled for the canvas's format, the layers' formats and the
 * effects that are fused into it, and serves any number of layers at any geometry. */
#pragma once

#include "cuda/module.h"
#include "effects/chain.h"
#include "render/layers/layer.h"

typedef struct {
  CudapipeModule *module, *weights_module;
  CUfunction function, weights_function;
  GArray *formats; /* of CudapipeFormat, as recipes have them */
  const char *suspect;
} CudapipeLayerKernel;

/* Whether all its effects can run in this kernel. */
gboolean cudapipe_layer_kernel_can_fuse (const CudapipeChain *chain);

/* For layers that are like any of `pictures`, an array of CudapipePicture. `fused` may be NULL. */
char *cudapipe_layer_kernel_source (
    const CudapipePicture *canvas, const GArray *pictures, const CudapipeChain *fused);

/* Into a zeroed kernel, which must be cleared even if this fails. Adds to `n_loaded` the modules
 * that the context did not have. */
gboolean cudapipe_layer_kernel_load (CudapipeLayerKernel *kernel, CudapipeContext *context,
    const CudapipePicture *canvas, const GArray *pictures, const CudapipeChain *fused,
    guint *n_loaded, GError **error);
/* Only once its launches have finished. Accepts a zeroed kernel. */
void cudapipe_layer_kernel_clear (CudapipeLayerKernel *kernel);

/* The place of a recipe's format among the kernel's. */
int cudapipe_layer_kernel_find_format (
    const CudapipeLayerKernel *kernel, const CudapipeFormat *format);
