/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds which of the three entry points a kernel's source defines. */
#pragma once

#include "effects/source-lines.h"

/* The first line that looks like an entry point, whatever its parameters, for the message. */
typedef struct {
  char *place; /* as FILE:LINE, or NULL; the caller frees it */
  CudapipeEntry entry;
} CudapipeEntrySearch;

/* Call for each line of code. */
void cudapipe_entry_search_line (CudapipeEntrySearch *search, const CudapipeSourceLine *line);
/* Sets the kernel's entry, and notes which buffers have a function. `code` is the plain text of all
 * those lines. */
gboolean cudapipe_entry_search_finish (
    const CudapipeEntrySearch *search, CudapipeKernel *kernel, const char *code, GError **error);
