/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whole pipelines, which may use numberedsrc and numberedsink. Each test that makes one is audited
 * for leaks when it ends. */
#pragma once

#include "support/ledger.h"
#include "support/numbered-elements.h"

#define UP_AND_DOWN "cudapipeupload name=up ! cudapipedownload name=down"
/* For cudaprocess, on 8-bit RGBA. It makes the frames that numberedsink's max-mask allows. */
#define MASK_KERNEL SOURCE_DIR "/tests/kernels/mask.cu"
#define WITH_MASK "kernel=\"" MASK_KERNEL "\""

/* A pipeline that is stopped when it goes out of scope. */
typedef GstElement Playback;

Playback *playback_new (const char *description, ...) G_GNUC_PRINTF (1, 2);
void playback_free (Playback *playback);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Playback, playback_free)

/* Waits until it is there. */
void playback_set_state (Playback *playback, GstState state);
/* Plays to the end, with no error. */
void playback_finish (Playback *playback);
/* Plays until an error, stops, and gives its text. There must be no second error. */
char *playback_fail (Playback *playback);
void playback_assert_no_error (Playback *playback);
void playback_seek (Playback *playback, guint64 frame);

/* The texts of the messages of these types that are waiting. A source's "Internal data stream
 * error" only follows from another element's error, and is left out. */
GStrv take_bus_texts (GstBus *bus, GstMessageType types);
/* With its debug text. */
char *describe_error (GstMessage *message);
/* Whether it is only a source or a queue saying that its stream has stopped. */
gboolean is_follow_up (GstMessage *message);

/* These do not give a reference. */
GstElement *child_named (GstElement *bin, const char *name);
GstPad *pad_of_child (GstElement *bin, const char *name, const char *pad);
/* A field of the stats property. */
guint64 stat_of_child (GstElement *bin, const char *name, const char *field);
