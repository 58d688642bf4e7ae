/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The two ends of a test pipeline.
 *
 * numberedsrc makes numbered frames, NV12 64x48 unless asked for others, and can seek.
 *   memory=offered   from the pool that downstream offers (the default)
 *   memory=own       from its own pool of two buffers, which it waits for
 *   memory=fresh     newly allocated each time
 *   live-fps=N       is live, at this pace
 *   prefer=CAPS      renegotiates, to these if downstream takes them
 *
 * numberedsink fails the test on a frame that is wrong, lost, repeated or out of order.
 *   hold=N           keeps the last N frames, and checks each again as it lets go
 *   pause-us=N       sleeps before it reads a frame
 *   max-mask=N       see assert_numbered_masked
 *   join=true        may join a stream in the middle
 *   by-time=true     takes a frame's number from its timestamp, for a mixer, which sets no offset
 *   caps=CAPS        takes only these
 *   stall=true       takes no frame until this is unset, or a flush */
#pragma once

#include "support/numbered.h"

void register_numbered_source (void);
void register_numbered_sink (void);

/* Of the numberedsink of that name, since it was made. */
guint64 frames_checked (GstElement *pipeline, const char *sink);
void wait_for_frames (GstElement *pipeline, const char *sink, guint64 n_more);
/* Bit N is set if a frame had mask N. */
guint64 masks_seen (GstElement *pipeline, const char *sink);
