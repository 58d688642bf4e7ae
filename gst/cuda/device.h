/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The GPUs of this machine. Each function loads the driver if need be. */
#pragma once

#include "cuda/driver.h"

typedef struct {
  CUdevice handle;
  char name[128];
  char uuid[48];    /* as nvidia-smi prints it */
  int architecture; /* 90 for compute capability 9.0 */
  gsize memory;
} CudapipeDevice;

gboolean cudapipe_device_count (int *count, GError **error);
/* If there is no such device, the error lists those that there are. */
gboolean cudapipe_device_get (int id, CudapipeDevice *device, GError **error);
gboolean cudapipe_device_find_uuid (const char *uuid, int *id, GError **error);
