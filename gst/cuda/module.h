/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loaded device code, shared by everything in a context. */
#pragma once

#include "cuda/context.h"

typedef struct CudapipeModule CudapipeModule;

/* Gives an image for cuModuleLoadData. */
typedef GBytes *(*CudapipeModuleBuild) (gpointer data, GError **error);

/* The module that `key` names. Only the first caller builds and loads it; others wait for that.
 * The caller keeps the context alive until it releases the module. */
CudapipeModule *cudapipe_module_acquire (CudapipeContext *context, const char *key,
    CudapipeModuleBuild build, gpointer data, GError **error);
/* The same if it is loaded already, and otherwise NULL. Never waits. */
CudapipeModule *cudapipe_module_acquire_loaded (CudapipeContext *context, const char *key);

/* Only once its launches have finished. May unload, so not for a streaming thread. */
void cudapipe_module_release (CudapipeModule *module);

gboolean cudapipe_module_get_function (
    CudapipeModule *module, const char *name, CUfunction *function, GError **error);

/* For a context that is ending, under a guard. */
void cudapipe_module_unload_all (CudapipeContext *context);
