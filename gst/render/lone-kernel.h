/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A prebuilt kernel that is no pass of a plan. It is the function cudapipe_NAME in
 * kernels/FOLDER/NAME.cu. */
#pragma once

#include "cuda/module.h"
#include "render/workspace.h"

typedef struct {
  CudapipeContext *context;
  CudapipeModule *module;
  CUfunction function;
} CudapipeLoneKernel;

/* Does nothing if `kernel`, which starts zeroed, is loaded. Otherwise it may wait for the compiler,
 * and adds one to `n_loaded` if the context did not have the kernel. */
gboolean cudapipe_lone_kernel_load (CudapipeLoneKernel *kernel, CudapipeContext *context,
    const char *folder, const char *name, guint *n_loaded, GError **error);

/* Lets go of it once the workspace's last frame has ended. Does not wait. */
void cudapipe_lone_kernel_release (CudapipeLoneKernel *kernel, CudapipeWorkspace *workspace);
