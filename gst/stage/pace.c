/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows the time between a stream's frames, and whether anyone is waiting for them. */
#include "stage/pace.h"

#include "cuda/stream.h"

#define PAUSE (4 * CUDAPIPE_LONGEST_POLL_INTERVAL)
#define FRAMES_AVERAGED 8
/* The most pressure that frames can build up. Polling starts at half of this, so that an occasional
 * frame that is waited for does not end it. */
#define FULL_PRESSURE 32

guint
cudapipe_pace_note_frame (CudapipePace *pace, gint64 now, gboolean runs_ahead)
{
  gint64 gap = now - pace->last_frame;

  pace->last_frame = now;
  if (gap < PAUSE)
    pace->interval += (gap - pace->interval) / FRAMES_AVERAGED;
  if (gap >= PAUSE || pace->interval > CUDAPIPE_LONGEST_POLL_INTERVAL)
    pace->pressure = 0;
  else
    pace->pressure = CLAMP (pace->pressure + (runs_ahead ? 1 : -1), 0, FULL_PRESSURE);
  return pace->pressure >= FULL_PRESSURE / 2 ? pace->interval : 0;
}
