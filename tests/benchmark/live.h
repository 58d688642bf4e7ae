/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A live 1080p stream at 60 fps, up, converted and down, whose geometry may change on every frame.
 * Frames are due on a fixed timetable, and their latency counts from then, so that a stall shows
 * wherever it happens: in negotiation, in the source's pool, or between two frames. */
#pragma once

#include "effects.h"

#define LIVE_RATE 60

typedef enum {
  MOTION_NONE,
  MOTION_ZOOM,        /* from 1x to 5x, by crop-* or, for stock, by crop metas */
  MOTION_DRAG_INPUT,  /* from 720p down to 360p and up to 1080p */
  MOTION_DRAG_OUTPUT, /* the same */
} Motion;

typedef struct {
  Motion motion;
  guint n_frames; /* after the first */
  gboolean stock;
  const char *method;   /* NULL for the default */
  const Effect *effect; /* or NULL */
  const char *in_format, *out_format;
} LivePlan;

typedef struct Live Live;

/* Makes the frames, and touches no GPU. */
Live *live_new (const LivePlan *plan);
void live_free (Live *live);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Live, live_free)

/* Builds the pipeline, waits for the first frame, and gives the moment at which that came out. */
double live_start (Live *live);
/* The next frame is due one interval after `moment`. */
void live_go_on (Live *live, double moment);
gboolean live_has_sent_all (Live *live);
/* Waits for the last frame, checks it, and gives the worst latency after the first, in seconds. A
 * stream that falls a second behind ends early. */
double live_finish (Live *live);
/* After this, it can start again. */
void live_stop (Live *live);
