/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives code in a namespace the overloads that it would have at file scope. */
#pragma once

#include <glib.h>

/* The contents for a namespace that holds `code`. `names` are global functions that the code may
 * overload, and would otherwise hide. */
char *cudapipe_usings_add (const GPtrArray *names, const char *code);

/* The compiler's complaint about a source, or NULL if it has none. */
typedef char *(*CudapipeUsingsProbe) (const char *source, gconstpointer data);

/* For a source that failed with `complaint`: the same, less the names that a namespace cannot share
 * with CUDA. NULL if there are none. A line about each is appended to `warnings`. */
char *cudapipe_usings_withdraw (const char *source, const char *complaint,
    CudapipeUsingsProbe probe, gconstpointer data, GString *warnings);
