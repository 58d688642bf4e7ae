/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The settings, counters and injected failures behind cudapipe-emulator.h. */
#pragma once

#include "cudapipe-emulator.h"

#include <glib.h>

#define EMU_MAX_DEVICES 16

#define EMU_SETTING(name) cudapipe_emulator_get_setting (CUDAPIPE_EMULATOR_##name)
#define EMU_COUNT(name, device, change) emu_count (CUDAPIPE_EMULATOR_##name, device, change)

void emu_count (CudapipeEmulatorCounter counter, int device, gint64 change);

/* Counts a call, and returns the error to inject into it, or 0. Exported for the emulated NVRTC. */
__attribute__ ((visibility ("default"))) int cudapipe_emulator_note_call (const char *function);
