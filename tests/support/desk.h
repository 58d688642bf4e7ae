/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Drives cudamix as a black box, one frame at a time, and compares its frames with the reference's.
 *
 * Caps are written as converter.h has them. Properties are written "name=value name=value", and
 * those of a pad or an effect as "sink_0::alpha=0.5". */
#pragma once

#include "reference/mix.h"
#include "support/converter.h"
#include "support/playback.h"

#define DESK_FRAME_RATE 30
#define DESK_BACKGROUND 0xff204060

typedef struct {
  GstElement *source;
  GstPad *pad;
  RefFrame *frame;
  GstBuffer *next; /* if set, it is pushed in the place of `frame`, once */
  gboolean is_silent;
} DeskInput;

typedef struct {
  Playback *playback;
  GstElement *mix;
  GPtrArray *inputs; /* of DeskInput */
  guint n_frames;
  GstSample *sample; /* the last output */
} Desk;

/* With DESK_BACKGROUND. `out` may be NULL, for any caps. It plays from the first frame on. */
Desk *desk_new (const char *out, const char *properties);
/* The same around the stock compositor. */
Desk *desk_new_stock (const char *out, const char *properties);
void desk_free (Desk *desk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Desk, desk_free)

/* Its frame is seeded noise. `properties` are its pad's. */
DeskInput *desk_add (Desk *desk, const char *caps, const char *properties);
/* `before` is what lies between the source and the pad. */
DeskInput *desk_add_through (
    Desk *desk, const char *before, const char *caps, const char *properties);
void desk_remove (Desk *desk, DeskInput *input);
void desk_change_caps (DeskInput *input, const char *caps);
void desk_set (gpointer object, const char *properties, ...) G_GNUC_PRINTF (2, 3);

/* Gives each input that is not silent its next frame. */
void desk_push (Desk *desk);
RefFrame *desk_run (Desk *desk);
/* Expects the next frame to fail, and gives the error's text. */
char *desk_refusal (Desk *desk);
/* The texts of the warnings since the last call. */
char *desk_warnings (Desk *desk);

/* What an input's pad says, for pixels of one shape and the default sizing policy. */
RefLayer desk_layer (const DeskInput *input);
/* The reference's picture of the inputs that are drawn. */
RefCanvas desk_draw (const Desk *desk, const RefFrame *out, double light_error);

/* Fails unless each sample is within the tolerance of converter.h of the canvas's. */
void assert_matches_canvas (const RefFrame *got, const RefCanvas *canvas, const char *what);
/* Pulls a frame, and compares it with the reference's. The second pushes one first. */
void desk_check_next (Desk *desk, const char *what);
void desk_check (Desk *desk, const char *what);
