/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stacks for GPU threads, and a cheap way to switch between them. */
#pragma once

#include "prelude/abi.h"

#include <glib.h>

#ifdef __x86_64__
typedef void *EmuRegisters;
#else
#include <ucontext.h>
typedef ucontext_t EmuRegisters;
#endif

/* Stacks have the size and alignment EMU_STACK_SIZE, and are recycled. NULL if there is no room. */
guint8 *emu_stack_acquire (void);
void emu_stack_release (guint8 *stack);

/* The first switch to these registers calls `entry`, which must not return, on the part of the
 * stack below `top`. */
void emu_fiber_prepare (EmuRegisters *registers, guint8 *stack, gpointer top, void (*entry) (void));
void emu_fiber_switch (EmuRegisters *from, EmuRegisters *to);
