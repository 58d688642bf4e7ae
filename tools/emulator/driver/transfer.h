/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks, counts and queues every kind of copy and fill. */
#pragma once

#include "context.h"

typedef struct {
  CUmemorytype type;
  guintptr address;
  gsize pitch;
  /* Named by a peer copy. Otherwise the current context must be able to reach the memory. */
  EmuContext *context;
} EmuSide;

typedef struct {
  EmuSide to, from;
  gsize width, height;
} EmuCopy;

/* `synchronous` is for the functions with no Async in their name. Which copies really block
 * follows from that and from the kinds of memory, as in the driver's documentation. */
CUresult emu_copy (EmuCopy copy, EmuContext *context, CUstream stream, gboolean synchronous);

/* The width is in elements. */
CUresult emu_fill (CUdeviceptr to, gsize pitch, guint32 value, gsize element_size, gsize width,
    gsize height, EmuContext *context, CUstream stream);
