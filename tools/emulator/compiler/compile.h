/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compiles a CUDA C++ program into a host shared object, with the host's C++ compiler. */
#pragma once

#include <glib.h>

typedef struct {
  char *name, *text;
} EmuSource;

/* `sources` is the program and then its headers. `flags` go to the preprocessor. Returns NULL on
 * failure. Either way, what the compiler said is appended to the log, in NVRTC's style. */
GBytes *emu_compile (const EmuSource *sources, guint n_sources, const char *standard,
    const char *const *flags, GString *log);
