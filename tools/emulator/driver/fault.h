/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a crash in a kernel or a copy into a CUDA error. */
#pragma once

#include "call.h"

/* The stack that this thread handles faults on, as a kernel may have overflowed its own. */
typedef struct _EmuFaultStack EmuFaultStack;

EmuFaultStack *emu_fault_stack_new (void);
void emu_fault_stack_free (EmuFaultStack *stack);

/* Returns the function's result. If it crashes, it is abandoned, and `what` is blamed on stderr. */
CUresult emu_fault_catch (CUresult (*function) (gpointer data), gpointer data, const char *what);
