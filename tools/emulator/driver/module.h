/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Modules, which are host shared objects, and the kernels in them. */
#pragma once

#include "context.h"
#include "prelude/abi.h"

typedef struct {
  const EmuKernel *kernel;
  char *title;
  EmuContext *context;
  int max_dynamic_shared_bytes;
} EmuFunction;

/* The function must be the context's. */
CUresult emu_function_find (CUfunction handle, const EmuContext *context, EmuFunction **function);
