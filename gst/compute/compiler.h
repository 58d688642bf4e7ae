/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CUDA C++ to code that a device can load, through NVRTC and the disk cache. Needs no GPU. */
#pragma once

#include <glib.h>

typedef struct {
  int architecture;   /* 90 for compute capability 9.0 */
  int driver_version; /* as cuDriverGetVersion gives it */
} CudapipeTarget;

/* FALSE, with an error that says what to install, if there is no NVRTC that serves this target. */
gboolean cudapipe_compiler_is_available (const CudapipeTarget *target, GError **error);

/* An image for cuModuleLoadData. Each header in kernels/ can be included as <cudapipe/NAME.cuh>,
 * or as "NAME.cuh" from another of them. The error holds the compiler's messages. */
GBytes *cudapipe_compile (const char *source, const CudapipeTarget *target, GError **error);

/* kernels/generic.cu as PTX, compiled when the project was built. NULL if it was built without. */
GBytes *cudapipe_generic_kernels (void);
