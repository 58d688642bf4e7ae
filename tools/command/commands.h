/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The subcommands of `cudapipe`. Each prints its result, or fails with an error. */
#pragma once

#include "cuda/fail.h"

typedef struct {
  char **operands; /* NULL-terminated */
  char *output;
  int architecture; /* 0 if none was given */
} Arguments;

gboolean command_effects (const Arguments *arguments, GError **error);
gboolean command_check (const Arguments *arguments, GError **error);
gboolean command_compile (const Arguments *arguments, GError **error);
gboolean command_info (const Arguments *arguments, GError **error);
