/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a compiled kernel and the emulated driver agree on. It is both C and C++. */
#pragma once

/* Raise this when the prelude or the compiler's flags change, so that cached code is refused. */
#define EMU_ABI_VERSION 1

/* Each GPU thread runs on a stack of this size and alignment, whose last bytes are its EmuThread.
 * So a kernel finds threadIdx from its stack pointer, and switching threads copies nothing. */
#define EMU_STACK_SIZE (512ul * 1024)
#define EMU_THREAD_OFFSET (EMU_STACK_SIZE - 64)

#define EMU_WARP_SIZE 32

typedef struct {
  unsigned x, y, z;
} EmuIndex;

/* The lanes that met in a warp operation, and what each brought. */
typedef struct {
  unsigned lanes;
  unsigned long long values[EMU_WARP_SIZE];
} EmuExchange;

typedef struct {
  unsigned threads, votes;
} EmuTally;

typedef struct {
  EmuIndex index, size, grid_size;
  void *dynamic_shared;
  EmuTally (*barrier) (int vote);
  /* A mask of 0 meets whichever lanes also pass 0. */
  const EmuExchange *(*exchange) (unsigned mask, unsigned long long value);
  void (*sleep) (unsigned nanoseconds);
  long long (*read_clock) (void);
  void (*trap) (void);
} EmuBlock;

typedef struct {
  EmuIndex index;
  unsigned rank;
  const EmuBlock *block;
} EmuThread;

/* A module exports one of these for each kernel, named by this prefix and the kernel's name. */
#define EMU_KERNEL_PREFIX "__emulator_kernel_"

typedef struct {
  void (*invoke) (void **parameters);
  const unsigned *parameter_sizes; /* ends with 0 */
  unsigned max_threads;
} EmuKernel;

static inline __attribute__ ((__always_inline__)) EmuThread *
emu_this_thread (void)
{
  unsigned long stack = (unsigned long) __builtin_frame_address (0) & ~(EMU_STACK_SIZE - 1);
  return (EmuThread *) (stack + EMU_THREAD_OFFSET);
}
