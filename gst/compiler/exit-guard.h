/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps exit, fork and signals from pulling NVRTC apart under a thread that is inside it. */
#pragma once

#include <glib.h>

/* Every use of NVRTC, and of the locks around it, lies between these two, which may nest. Entering
 * fails once the process is exiting, and in a child that was forked while NVRTC was in use. Leaving
 * fails if the process began to exit meanwhile. */
gboolean cudapipe_exit_guard_enter (GError **error);
gboolean cudapipe_exit_guard_leave (GError **error);

/* Whether exit is waiting for the threads that have entered. */
gboolean cudapipe_exit_guard_is_waiting (void);

/* dlopen for a copy of NVRTC, which must never be closed. */
void *cudapipe_exit_guard_open (const char *name);
