/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CUDA C++ that a pass is compiled from. */
#pragma once

#include "render/plan.h"

/* The translation unit of a pass that has a recipe of its own, or of a frame kernel in source form.
 */
char *cudapipe_pass_source (const CudapipePass *pass, const CudapipeChain *chain);

/* Prints a struct that has nothing but ints, as a kernel's source needs it. */
void cudapipe_append_initialiser (GString *text, gconstpointer integers, gsize size);
