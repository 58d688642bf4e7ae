/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CUDA C++ to code that a device can load, through NVRTC and the disk cache. Needs no GPU. */
#pragma once

#include "compiler/nvrtc-library.h"

typedef struct {
  int architecture;   /* 90 for compute capability 9.0 */
  int driver_version; /* as cuDriverGetVersion gives it */
} CudapipeTarget;

/* FALSE, with an error that says what to install, if there is no NVRTC that serves this target. */
gboolean cudapipe_compiler_is_available (const CudapipeTarget *target, GError **error);

/* An image for cuModuleLoadData. Each header in kernels/ can be included as <cudapipe/PATH>. The
 * error holds the compiler's messages. */
GBytes *cudapipe_compile (const char *source, const CudapipeTarget *target, GError **error);

/* What to ask of a compiler so that the result loads on a target. */
typedef struct {
  int architecture; /* 0 if this compiler cannot serve the target */
  gboolean ptx;
  gboolean relabel; /* mark the PTX as CUDA 12.0's, for a driver older than the compiler */
} CudapipeCodeForm;

CudapipeCodeForm cudapipe_code_form_for_target (
    const CudapipeNvrtcAbilities *abilities, const CudapipeTarget *target);
/* PTX for every GPU that the compiler knows, and every driver from CUDA 12.0 on. */
CudapipeCodeForm cudapipe_code_form_portable (const CudapipeNvrtcAbilities *abilities);

/* The NVRTC that cudapipe_compile uses for this target. */
const CudapipeNvrtc *cudapipe_compiler_for_target (const CudapipeTarget *target, GError **error);
/* As cudapipe_compile, with those choices made by the caller. */
GBytes *cudapipe_compile_with (
    const CudapipeNvrtc *nvrtc, CudapipeCodeForm form, const char *source, GError **error);
/* The same without the cache, which does not keep warnings. They are appended to `warnings`. */
GBytes *cudapipe_compile_afresh (const CudapipeNvrtc *nvrtc, CudapipeCodeForm form,
    const char *source, GString *warnings, GError **error);
