/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells when a stream is better off without interrupts. On a full link they can
 * cost a third of the rate. */
#pragma once

#include <glib.h>

/* Starts zeroed. Times are in microseconds. */
typedef struct {
  gint64 last_frame, interval;
  int pressure;
} CudapipePace;

/* Gives the poll interval for this frame's marks, or 0 if they are to interrupt. `runs_ahead` says
 * that nobody was waiting for the latest frames: a thread that does must hear of each at once. */
guint cudapipe_pace_note_frame (CudapipePace *pace, gint64 now, gboolean runs_ahead);
