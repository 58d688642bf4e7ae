/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The emulated GPUs and their attributes. */
#include "device.h"

#include <string.h>

CUresult
emu_device_check (CUdevice device)
{
  return device >= 0 && device < EMU_SETTING (DEVICES) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

gboolean
emu_device_can_reach (CUdevice device, CUdevice peer)
{
  return device != peer && EMU_SETTING (PEER_ACCESS);
}

CUresult
cuDeviceGetCount (int *count)
{
  EMU_BEGIN (EMU_NEEDS_INIT);
  EMU_REQUIRE (count);
  *count = EMU_SETTING (DEVICES);
  return CUDA_SUCCESS;
}

CUresult
cuDeviceGet (CUdevice *device, int ordinal)
{
  EMU_BEGIN (EMU_NEEDS_INIT);
  EMU_REQUIRE (device);
  EMU_TRY (emu_device_check (ordinal));
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult
cuDeviceGetName (char *name, int size, CUdevice device)
{
  EMU_BEGIN (EMU_NEEDS_INIT);
  EMU_REQUIRE (name && size > 0);
  EMU_TRY (emu_device_check (device));
  g_strlcpy (name, "Emulated GPU", size);
  return CUDA_SUCCESS;
}

/* CUDA 12 declares both names, and CUDA 13 turns one into the other. */
#undef cuDeviceGetUuid
EMU_EXPORT CUresult cuDeviceGetUuid_v2 (CUuuid *uuid, CUdevice device);

CUresult
cuDeviceGetUuid_v2 (CUuuid *uuid, CUdevice device)
{
  EMU_BEGIN (EMU_NEEDS_INIT);
  EMU_REQUIRE (uuid);
  EMU_TRY (emu_device_check (device));
  memcpy (uuid->bytes, "cudapipe-emu-00", sizeof uuid->bytes);
  uuid->bytes[sizeof uuid->bytes - 1] = (char) device;
  return CUDA_SUCCESS;
}
EMU_ALIAS (cuDeviceGetUuid, cuDeviceGetUuid_v2);

CUresult
cuDeviceTotalMem (size_t *bytes, CUdevice device)
{
  EMU_BEGIN (EMU_NEEDS_INIT);
  EMU_REQUIRE (bytes);
  EMU_TRY (emu_device_check (device));
  *bytes = EMU_SETTING (MEMORY_BYTES);
  return CUDA_SUCCESS;
}

CUresult
cuDeviceCanAccessPeer (int *can_access, CUdevice device, CUdevice peer)
{
  EMU_BEGIN (EMU_NEEDS_INIT);
  EMU_REQUIRE (can_access);
  EMU_TRY (emu_device_check (device));
  EMU_TRY (emu_device_check (peer));
  *can_access = emu_device_can_reach (device, peer);
  return CUDA_SUCCESS;
}

/* What is not listed is 0, which for a feature means that it is absent. */
static const int attributes[CU_DEVICE_ATTRIBUTE_MAX] = {
  [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = EMU_MAX_THREADS,
  [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X] = EMU_MAX_THREADS,
  [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y] = EMU_MAX_THREADS,
  [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z] = EMU_MAX_BLOCK_Z,
  [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X] = G_MAXINT,
  [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y] = EMU_MAX_GRID_YZ,
  [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z] = EMU_MAX_GRID_YZ,
  [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK] = EMU_SHARED_BYTES,
  [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = EMU_MAX_SHARED_BYTES,
  [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR] = EMU_MAX_SHARED_BYTES + 1024,
  [CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY] = 65536,
  [CU_DEVICE_ATTRIBUTE_WARP_SIZE] = 32,
  [CU_DEVICE_ATTRIBUTE_MAX_PITCH] = G_MAXINT,
  [CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK] = 65536,
  [CU_DEVICE_ATTRIBUTE_CLOCK_RATE] = 1000000,
  [CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT] = EMU_ALIGNMENT,
  [CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT] = 32,
  [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 4,
  [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = 2048,
  [CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE] = 1 << 20,
  [CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT] = 2,
  [CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS] = 1,
  [CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY] = 1,
  [CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING] = 1,
  [CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED] = 1,
  [CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM] = 1,
};

CUresult
cuDeviceGetAttribute (int *value, CUdevice_attribute attribute, CUdevice device)
{
  EMU_BEGIN (EMU_NEEDS_INIT);
  EMU_REQUIRE (value && attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
  EMU_TRY (emu_device_check (device));
  if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
    *value = EMU_SETTING (DEVICE_ARCH) / 10;
  else if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
    *value = EMU_SETTING (DEVICE_ARCH) % 10;
  else if (attribute == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID)
    *value = device + 1;
  else
    *value = attributes[attribute];
  return CUDA_SUCCESS;
}
