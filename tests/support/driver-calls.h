/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plain calls to the CUDA driver, with nothing of cudapipe in between. */
#pragma once

#include "support/suite.h"

#include <cuda.h>
#include <cudapipe-emulator.h>

/* The function, under the versioned name that cuda.h gives it. */
#define CUDA(name) ((__typeof__ (&(name))) cudapipe_emulator_find (G_STRINGIFY (name)))

#define assert_cuda(name, ...) assert_equals_int (CUDA (name) (__VA_ARGS__), CUDA_SUCCESS)
#define assert_cuda_fails(error, name, ...) \
  assert_equals_int (CUDA (name) (__VA_ARGS__), CUDA_ERROR_##error)

static inline CUcontext
enter_primary_context (CUdevice device)
{
  CUcontext context;

  assert_cuda (cuInit, 0);
  assert_cuda (cuDevicePrimaryCtxRetain, &context, device);
  assert_cuda (cuCtxPushCurrent, context);
  return context;
}

/* Not the primary one, and now current. The stock elements make theirs the same way. */
static inline CUcontext
create_private_context (unsigned flags)
{
  CUresult (*create) (CUcontext *, unsigned, CUdevice) = cudapipe_emulator_find ("cuCtxCreate_v2");
  CUcontext context = NULL;

  on_emulator (); /* skips if there is no driver */
  assert_cuda (cuInit, 0);
  assert_equals_int (create (&context, flags, 0), CUDA_SUCCESS);
  return context;
}

static inline CUdeviceptr
allocate_on_device (gsize size)
{
  CUdeviceptr memory;

  assert_cuda (cuMemAlloc, &memory, size);
  return memory;
}
