/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs pictures through cudaprocess's effects, as a black box. */
#pragma once

#include "support/suite.h"

#include <gst/video/video.h>

#define STAGE_FRAME_DURATION (GST_SECOND / 10)

/* R'G'B'A, nominally from 0 to 1. */
typedef struct {
  double c[4];
} Color;

typedef struct {
  int width, height;
  Color pixels[];
} Picture;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Picture, g_free)

Picture *picture_new (int width, int height);
/* Noise that 8 bits can hold exactly. */
Picture *picture_new_random (int width, int height, guint seed);
/* Clamped to the edge. */
Color picture_at (const Picture *picture, int x, int y);

/* The pixel that should come out at (x, y), before it is clamped. */
typedef Color (*Model) (const Picture *in, int x, int y, const double *params);
Picture *picture_apply (const Picture *in, Model model, const double *params);
void assert_color (const Picture *picture, int x, int y, Color expected);
/* `tolerance` is in 16-bit codes. */
void assert_pictures_close (const Picture *got, const Picture *expected, double tolerance);

typedef struct {
  GstHarness *harness;
  GstElement *process;
  GstBus *bus;
  GstVideoInfo in, out;
  guint n_pushed;
} Stage;

/* Upload, cudaprocess with these properties, and download. Takes RGBA64_LE until told otherwise. */
Stage *stage_new (const char *first_property, ...) G_GNUC_NULL_TERMINATED;
/* Around a pipeline's description, in which a cudaprocess is named "process". */
Stage *stage_new_around (
    const char *description, const char *first_property, ...) G_GNUC_NULL_TERMINATED;
void stage_free (Stage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Stage, stage_free)

void stage_set_caps (Stage *stage, GstVideoFormat in, GstVideoFormat out, int width, int height);
/* Pictures travel as RGBA or RGBA64_LE. */
GstBuffer *stage_pack (Stage *stage, const Picture *picture);
Picture *stage_unpack (Stage *stage, GstBuffer *buffer);
/* Takes the buffer, and gives it the next timestamp. */
GstBuffer *stage_run_buffer (Stage *stage, GstBuffer *buffer);
Picture *stage_run (Stage *stage, const Picture *picture);
void stage_assert_gives (
    Stage *stage, const Picture *in, Model model, const double *params, double tolerance);

guint64 stage_launches (Stage *stage);
/* The text of the next error or warning, or NULL if none is waiting. */
char *stage_pop_complaint (Stage *stage, GstMessageType type);
