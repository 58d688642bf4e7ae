/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times some of a stream's frames on the GPU. Timing every one would double the driver calls. */
#pragma once

#include "cuda/stream.h"

typedef struct {
  CUevent start, stop;
  guint64 n_frames;
  gboolean running, unread;
} CudapipeStopwatch;

/* Around one frame's work, under the stream's guard. */
gboolean cudapipe_stopwatch_start (
    CudapipeStopwatch *watch, const CudapipeStream *stream, GError **error);
gboolean cudapipe_stopwatch_stop (
    CudapipeStopwatch *watch, const CudapipeStream *stream, GError **error);

/* Gives each finished measurement once, and otherwise GST_CLOCK_TIME_NONE. Never waits. */
GstClockTime cudapipe_stopwatch_read (CudapipeStopwatch *watch, CudapipeContext *context);

void cudapipe_stopwatch_clear (CudapipeStopwatch *watch, CudapipeContext *context);
