/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The steps of ref_convert(). A picture is four full-size planes of R'G'B'A. */
#pragma once

#include "reference/convert.h"

/* Turn a chroma plane of `frame` into one sample a pixel along an axis, and back. */
void ref_read_chroma (RefPlane *plane, const RefFrame *frame, RefAxis axis, gboolean kept);
void ref_write_chroma (RefPlane *plane, const RefFrame *frame, RefAxis axis, gboolean kept);

/* One channel, in the mosaic's own units. */
RefPlane ref_demosaic (const RefFrame *frame, int channel);

gboolean ref_direction_transposes (GstVideoOrientationMethod direction);
void ref_orient (RefPlane *plane, GstVideoOrientationMethod direction);
void ref_scale (
    RefPlane *plane, RefAxis axis, int size, gboolean by_field, const RefOptions *options);

/* Takes an SDR graphic's colour into the frame's colour space, if that is PQ or HLG. */
void ref_place_graphic (double rgb[3], const RefFrame *frame);
void ref_convert_light (
    RefPlane picture[4], const RefFrame *in, const RefFrame *out, const RefOptions *options);

/* Decodes, crops, turns and scales a frame, to the size of `target`. */
void ref_read_picture (RefPlane picture[4], const RefFrame *in, const GstVideoRectangle *crop,
    const GstVideoRectangle *target, const gboolean kept[2], const RefOptions *options);
/* Fills `out`, and uses up the picture's values. */
void ref_encode_video (RefPlane picture[4], const RefFrame *in, RefFrame *out,
    const gboolean kept[2], RefLegalize legalize);
