/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The GPU, the driver and the two plugins. Every failure here fails the row. */
#pragma once

#include <cuda.h>
#include <cudapipe/cudapipe.h>

/* Calls the driver, which is loaded at run time so that the emulator can stand in. */
#define CU(function, ...) \
  G_STMT_START \
  { \
    static __typeof__ (function) *loaded; \
    if (!g_atomic_pointer_get (&loaded)) \
      g_atomic_pointer_set (&loaded, gpu_symbol (G_STRINGIFY (function))); \
    gpu_check (loaded (__VA_ARGS__), #function); \
  } \
  G_STMT_END

gpointer gpu_symbol (const char *name);
void gpu_check (CUresult result, const char *call);

/* Starts GStreamer and CUDA, once, and leaves the first GPU's primary context current. */
void gpu_open (void);
CudapipeContext *gpu_context (void);
/* A context such as an application would create, with the default, spinning, flags. */
CudapipeContext *gpu_new_foreign_context (void);
gboolean gpu_is_emulated (void);
/* Until all the work in the current context is done. */
void gpu_wait (void);
gsize gpu_used_bytes (void);

/* Makes the shared names the stock plugin's, and tells whether it has this element. */
gboolean stock_has (const char *factory);

/* On the monotonic clock. */
double now_seconds (void);
