/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The names and descriptions of the errors that the emulator returns or a test may inject. */
#include "call.h"

typedef struct {
  CUresult code;
  const char *name, *description;
} Error;

#define ERROR(name, description) \
  { \
    CUDA_ERROR_##name, "CUDA_ERROR_" #name, description \
  }

static const Error errors[] = {
  { CUDA_SUCCESS, "CUDA_SUCCESS", "no error" },
  ERROR (INVALID_VALUE, "invalid argument"),
  ERROR (OUT_OF_MEMORY, "out of memory"),
  ERROR (NOT_INITIALIZED, "initialization error"),
  ERROR (DEINITIALIZED, "the driver is shutting down"),
  ERROR (STUB_LIBRARY, "the driver is a stub library"),
  ERROR (DEVICE_UNAVAILABLE, "the device is busy or unavailable"),
  ERROR (NO_DEVICE, "no CUDA-capable device is detected"),
  ERROR (INVALID_DEVICE, "invalid device ordinal"),
  ERROR (INVALID_IMAGE, "the emulator runs only what its own NVRTC compiled, not PTX or cubins"),
  ERROR (INVALID_CONTEXT, "invalid device context"),
  ERROR (MAP_FAILED, "mapping failed"),
  ERROR (NO_BINARY_FOR_GPU, "no kernel image is available for the device"),
  ERROR (ECC_UNCORRECTABLE, "uncorrectable ECC error"),
  ERROR (UNSUPPORTED_LIMIT, "the limit is not supported"),
  ERROR (PEER_ACCESS_UNSUPPORTED, "peer access is not supported between these devices"),
  ERROR (INVALID_PTX, "the PTX could not be compiled"),
  ERROR (INVALID_GRAPHICS_CONTEXT, "invalid OpenGL context"),
  ERROR (JIT_COMPILER_NOT_FOUND, "the PTX compiler was not found"),
  ERROR (UNSUPPORTED_PTX_VERSION, "the PTX is newer than the driver"),
  ERROR (INVALID_SOURCE, "invalid kernel source"),
  ERROR (FILE_NOT_FOUND, "file not found"),
  ERROR (SHARED_OBJECT_INIT_FAILED, "a shared object could not be loaded"),
  ERROR (OPERATING_SYSTEM, "a system call failed"),
  ERROR (INVALID_HANDLE, "invalid resource handle"),
  ERROR (ILLEGAL_STATE, "the operation cannot be done in this state"),
  ERROR (NOT_FOUND, "named symbol not found"),
  ERROR (NOT_READY, "device not ready"),
  ERROR (ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
  ERROR (LAUNCH_OUT_OF_RESOURCES, "too many resources requested for launch"),
  ERROR (LAUNCH_TIMEOUT, "the launch timed out"),
  ERROR (PEER_ACCESS_ALREADY_ENABLED, "peer access is already enabled"),
  ERROR (PEER_ACCESS_NOT_ENABLED, "peer access has not been enabled"),
  ERROR (PRIMARY_CONTEXT_ACTIVE, "the primary context is already active"),
  ERROR (CONTEXT_IS_DESTROYED, "context is destroyed"),
  ERROR (ASSERT, "device-side assert triggered"),
  ERROR (TOO_MANY_PEERS, "too many peers"),
  ERROR (HOST_MEMORY_ALREADY_REGISTERED, "part of the memory is already registered"),
  ERROR (HOST_MEMORY_NOT_REGISTERED, "the memory is not registered"),
  ERROR (HARDWARE_STACK_ERROR, "hardware stack error"),
  ERROR (ILLEGAL_INSTRUCTION, "an illegal instruction was encountered"),
  ERROR (MISALIGNED_ADDRESS, "misaligned address"),
  ERROR (INVALID_ADDRESS_SPACE, "invalid address space"),
  ERROR (INVALID_PC, "invalid program counter"),
  ERROR (LAUNCH_FAILED, "unspecified launch failure"),
  ERROR (NOT_PERMITTED, "operation not permitted"),
  ERROR (NOT_SUPPORTED, "operation not supported"),
  ERROR (SYSTEM_DRIVER_MISMATCH, "the driver and its kernel module do not match"),
  ERROR (STREAM_CAPTURE_UNSUPPORTED, "not permitted while a stream is capturing"),
  ERROR (TIMEOUT, "the wait timed out"),
  ERROR (UNKNOWN, "unknown error"),
};

static const Error *
find_error (CUresult code)
{
  static const Error unlisted;

  for (guint i = 0; i < G_N_ELEMENTS (errors); i++)
    if (errors[i].code == code)
      return &errors[i];
  return &unlisted;
}

CUresult
cuGetErrorName (CUresult code, const char **name)
{
  EMU_BEGIN (EMU_NEEDS_NOTHING);
  EMU_REQUIRE (name);
  *name = find_error (code)->name;
  return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult
cuGetErrorString (CUresult code, const char **description)
{
  EMU_BEGIN (EMU_NEEDS_NOTHING);
  EMU_REQUIRE (description);
  *description = find_error (code)->description;
  return *description ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
