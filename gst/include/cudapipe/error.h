/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The errors that every function reports. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define CUDAPIPE_API __attribute__ ((visibility ("default")))

#define CUDAPIPE_ERROR (cudapipe_error_quark ())

/**
 * CudapipeError:
 * @CUDAPIPE_ERROR_UNAVAILABLE: the driver, NVRTC or the device that was asked for is missing
 * @CUDAPIPE_ERROR_DRIVER: a CUDA call failed
 * @CUDAPIPE_ERROR_NO_MEMORY: GPU memory or the pinned-memory budget ran out
 * @CUDAPIPE_ERROR_FRAME: caps or a buffer cannot be used
 * @CUDAPIPE_ERROR_EFFECT: a chain, a kernel or a file that it reads is wrong
 * @CUDAPIPE_ERROR_MISUSE: a function was called against its rules
 *
 * The message always names the cause.
 */
typedef enum {
  CUDAPIPE_ERROR_UNAVAILABLE,
  CUDAPIPE_ERROR_DRIVER,
  CUDAPIPE_ERROR_NO_MEMORY,
  CUDAPIPE_ERROR_FRAME,
  CUDAPIPE_ERROR_EFFECT,
  CUDAPIPE_ERROR_MISUSE,
} CudapipeError;

CUDAPIPE_API GQuark cudapipe_error_quark (void);

G_END_DECLS
