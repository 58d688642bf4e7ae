/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The emulated devices, which are all alike and have the limits of an H100. */
#pragma once

#include "call.h"

#define EMU_MAX_THREADS 1024
#define EMU_MAX_BLOCK_Z 64
#define EMU_MAX_GRID_YZ 65535
#define EMU_SHARED_BYTES (48 * 1024)
#define EMU_MAX_SHARED_BYTES (227 * 1024)
#define EMU_ALIGNMENT 512

CUresult emu_device_check (CUdevice device);
gboolean emu_device_can_reach (CUdevice device, CUdevice peer);
