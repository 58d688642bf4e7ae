/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A GstHarness around a chain of elements, with a bus. */
#pragma once

#include "support/playback.h"

typedef struct {
  GstHarness *harness;
  GstElement *bin;
  GstBus *bus;
  GstCaps *caps; /* of the input */
} Rig;

/* Both take the caps. */
Rig *rig_new (const char *chain, GstCaps *caps);
void rig_set_caps (Rig *rig, GstCaps *caps);
void rig_free (Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Rig, rig_free)

/* These take the buffer. */
void rig_push (Rig *rig, GstBuffer *buffer);
GstBuffer *rig_run (Rig *rig, GstBuffer *buffer);
/* Expects one error for it, and gives the text. */
char *rig_refusal (Rig *rig, GstBuffer *buffer);

/* The numbered frames from `first` up to, but not including, `end`. */
void rig_push_numbered (Rig *rig, guint64 first, guint64 end);
void rig_expect_numbered (Rig *rig, guint64 first, guint64 end);

/* Sends flush-stop and a new segment. */
void rig_end_flush (Rig *rig);
void rig_flush (Rig *rig);
