/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Clean-ups that have to be tried again: nothing can be let go of while its stream captures a
 * graph, and no mark says when the capture ends. */
#pragma once

#include <cudapipe/context.h>

/* The next retry, or cudapipe_wait_for_cleanup, calls the function on its own thread. The function
 * may postpone itself again. */
void cudapipe_postpone (GDestroyNotify function, gpointer data);
/* Takes no lock unless something is postponed. */
void cudapipe_retry_postponed (void);
