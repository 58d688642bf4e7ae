/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The thread that frees CUDA objects. Frees can wait for all work in a context, which a streaming
 * thread must never do. cudapipe_wait_for_cleanup waits for it. */
#pragma once

#include <cudapipe/context.h>

void cudapipe_janitor_add (GDestroyNotify function, gpointer data);

/* For something that cannot be let go of while its stream captures a graph. The next retry, or
 * cudapipe_wait_for_cleanup, calls the function on its own thread, and that may postpone it again.
 */
void cudapipe_janitor_postpone (GDestroyNotify function, gpointer data);
void cudapipe_janitor_retry (void);

/* For something that was dropped, but that another thread will let go of when the GPU has: until it
 * says so with the same ticket, cudapipe_wait_for_cleanup waits. */
gpointer cudapipe_janitor_expect (void);
void cudapipe_janitor_stop_expecting (gpointer ticket);
