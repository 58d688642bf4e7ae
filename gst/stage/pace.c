/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stage/pace.h"

/* A nap can delay a frame by one interval, so slower streams keep their interrupts. */
#define LONGEST_INTERVAL 2000
#define PAUSE (4 * LONGEST_INTERVAL)
#define FRAMES_AVERAGED 8
/* Half of it starts the naps, so that the odd frame does not end them. */
#define FULL_PRESSURE 32

guint
cudapipe_pace_note_frame (CudapipePace *pace, gint64 now, gboolean runs_ahead)
{
  gint64 gap = now - pace->last_frame;

  pace->last_frame = now;
  if (gap < PAUSE)
    pace->interval += (gap - pace->interval) / FRAMES_AVERAGED;
  if (gap >= PAUSE || pace->interval > LONGEST_INTERVAL)
    pace->pressure = 0;
  else
    pace->pressure = CLAMP (pace->pressure + (runs_ahead ? 1 : -1), 0, FULL_PRESSURE);
  return pace->pressure >= FULL_PRESSURE / 2 ? pace->interval : 0;
}
