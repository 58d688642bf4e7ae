/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CUDA driver, loaded at run time. */
#pragma once

#include "cuda/fail.h"

#include <cuda.h>

/* Each function with the suffix of its symbol, which must not follow the headers' version: a build
 * against CUDA 13 also runs on older drivers. */
#define CUDAPIPE_DRIVER_FUNCTIONS(X) \
  X (cuInit, "") \
  X (cuDriverGetVersion, "") \
  X (cuGetErrorName, "") \
  X (cuGetErrorString, "") \
  X (cuDeviceGet, "") \
  X (cuDeviceGetCount, "") \
  X (cuDeviceGetName, "") \
  X (cuDeviceGetUuid, "_v2") \
  X (cuDeviceGetAttribute, "") \
  X (cuDeviceTotalMem, "_v2") \
  X (cuDeviceCanAccessPeer, "") \
  X (cuDevicePrimaryCtxRetain, "") \
  X (cuDevicePrimaryCtxRelease, "_v2") \
  X (cuCtxPushCurrent, "_v2") \
  X (cuCtxPopCurrent, "_v2") \
  X (cuCtxGetCurrent, "") \
  X (cuCtxGetDevice, "") \
  X (cuCtxSynchronize, "") \
  X (cuThreadExchangeStreamCaptureMode, "") \
  X (cuMemAlloc, "_v2") \
  X (cuMemFree, "_v2") \
  X (cuMemHostAlloc, "") \
  X (cuMemFreeHost, "") \
  X (cuMemHostRegister, "_v2") \
  X (cuMemHostUnregister, "") \
  X (cuPointerGetAttribute, "") \
  X (cuMemcpy2DAsync, "_v2") \
  X (cuMemcpyHtoDAsync, "_v2") \
  X (cuMemcpyDtoHAsync, "_v2") \
  X (cuMemcpyDtoDAsync, "_v2") \
  X (cuMemcpyPeerAsync, "") \
  X (cuMemcpy3DPeerAsync, "") \
  X (cuMemsetD8Async, "") \
  X (cuStreamCreate, "") \
  X (cuStreamDestroy, "_v2") \
  X (cuStreamGetCtx, "") \
  X (cuStreamIsCapturing, "") \
  X (cuStreamWaitEvent, "") \
  X (cuEventCreate, "") \
  X (cuEventDestroy, "_v2") \
  X (cuEventRecord, "") \
  X (cuEventQuery, "") \
  X (cuEventSynchronize, "") \
  X (cuEventElapsedTime, "") \
  X (cuModuleLoadData, "") \
  X (cuModuleUnload, "") \
  X (cuModuleGetFunction, "") \
  X (cuFuncSetAttribute, "") \
  X (cuLaunchKernel, "")

typedef struct {
#define CUDAPIPE_DECLARE_FUNCTION(name, suffix) __typeof__ (name) *(name);
  CUDAPIPE_DRIVER_FUNCTIONS (CUDAPIPE_DECLARE_FUNCTION)
#undef CUDAPIPE_DECLARE_FUNCTION
  int version;
  gboolean lost_to_fork;
} CudapipeDriver;

/* Valid once cudapipe_driver_load has succeeded. */
extern CudapipeDriver cudapipe_driver;

/* Loads and initialises the driver, if that has not been done yet. */
gboolean cudapipe_driver_load (GError **error);
/* For functions that only some features need. NULL if the driver lacks it. */
gpointer cudapipe_driver_find_symbol (const char *symbol);

/* Whether this process was forked from one that had started CUDA. It cannot call the driver, and
 * has none of the threads that held our locks. So it leaves what it inherited alone. */
static inline gboolean
cudapipe_driver_is_lost_to_fork (void)
{
  return G_UNLIKELY (cudapipe_driver.lost_to_fork);
}

gboolean cudapipe_driver_check_not_forked (GError **error);
/* Whether it has been loaded, and not lost to a fork. */
gboolean cudapipe_driver_is_usable (void);

void cudapipe_driver_set_error (CUresult result, const char *call, GError **error);

static inline gboolean
cudapipe_driver_check (CUresult result, const char *call, GError **error)
{
  if (G_LIKELY (result == CUDA_SUCCESS))
    return TRUE;
  cudapipe_driver_set_error (result, call, error);
  return FALSE;
}

/* Calls the driver and gives TRUE on success. With no `error`, a failure is only logged. */
#define CUDAPIPE_CALL(error, name, ...) \
  cudapipe_driver_check (cudapipe_driver_is_lost_to_fork () ? CUDA_ERROR_NOT_INITIALIZED \
                                                            : cudapipe_driver.name (__VA_ARGS__), \
      #name, error)

/* Notes that a user's kernel is being launched, so that a later fault can name it. `kernel` is an
 * interned string. */
void cudapipe_driver_suspect (const char *kernel);
/* Whether a call has reported a kernel's fault, after which every call fails. */
gboolean cudapipe_driver_has_faulted (void);
