/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame as planes of code values, and its bytes in a buffer. */
#pragma once

#include "reference/formats.h"
#include "reference/plane.h"

#include <gst/video/video.h>

typedef struct {
  RefFormat format;
  gboolean is_tensor;
  char mosaic[5]; /* such as "rggb" */
  int width, height;
  double pixel_aspect_ratio;
  gboolean interlaced;
  GstVideoColorimetry color;
  gboolean cosited[2];
  double pq_peak; /* cd/m² */

  gsize offsets[4], size;
  int strides[4];
  gboolean needs_meta;

  RefPlane channels[4];
} RefFrame;

typedef enum {
  REF_NOISE,    /* any code, legal or not, with the lowest and highest more often */
  REF_EXTREMES, /* only those two: the worst case for overshoot and overflow */
  REF_MUTED,    /* noise about mid-grey, which stays inside the R'G'B' cube in any format */
} RefPattern;

/* A frame of zeros in the default layout. */
RefFrame *ref_frame_new (const GstCaps *caps);
void ref_frame_free (RefFrame *frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RefFrame, ref_frame_free)

void ref_frame_fill (RefFrame *frame, RefPattern pattern, guint32 seed);
void ref_frame_fill_flat (RefFrame *frame, double first, double second, double third, double alpha);

/* Lays the frame out with `row_padding` bytes after each row, and `gap` before each plane. */
void ref_frame_pad (RefFrame *frame, int row_padding, gsize gap);
/* Takes the layout of the buffer's video meta, if it has one. */
void ref_frame_follow_meta (RefFrame *frame, GstBuffer *buffer);
/* The bytes of a row that hold samples, and the number of rows; 0 for a plane that is not there. */
gsize ref_frame_row_bytes (const RefFrame *frame, int plane);
int ref_frame_rows (const RefFrame *frame, int plane);

/* Every byte that holds no sample is junk. */
GstBuffer *ref_frame_to_buffer (const RefFrame *frame);
/* FALSE if the buffer is short, or a filler byte or a word's spare bits are wrong. */
gboolean ref_frame_read (RefFrame *frame, GstBuffer *buffer);
