/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The thread that frees CUDA objects. Frees can wait for all work in a context, which a streaming
 * thread must never do. cudapipe_wait_for_cleanup waits for it. */
#pragma once

#include <cudapipe/context.h>

void cudapipe_janitor_add (GDestroyNotify function, gpointer data);
