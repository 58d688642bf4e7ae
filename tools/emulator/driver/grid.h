/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a kernel's threads on the calling thread, one block at a time. */
#pragma once

#include "call.h"
#include "prelude/abi.h"

typedef struct {
  const EmuKernel *kernel;
  /* How to refer to the kernel in a message. */
  const char *title;
  EmuIndex grid_size, block_size;
  unsigned shared_bytes;
  void **parameters;
} EmuLaunch;

CUresult emu_grid_run (const EmuLaunch *launch);
