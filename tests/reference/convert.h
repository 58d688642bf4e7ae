/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* docs/conversion.md as a slow, plain program in double precision. */
#pragma once

#include "reference/frame.h"

typedef enum {
  REF_BILINEAR,
  REF_NEAREST,
  REF_BICUBIC,
  REF_LANCZOS,
  REF_AREA,
} RefMethod;

typedef enum {
  REF_ANY_CODES,
  REF_NO_RESERVED_CODES,
  REF_NOMINAL_CODES,
} RefLegalize;

/* The properties of cudaprocess. */
typedef struct {
  RefMethod method;
  gboolean antialias, add_borders;
  guint32 border_color;
  GstVideoOrientationMethod direction;
  int crop_left, crop_right, crop_top, crop_bottom;
  gboolean convert_primaries, remap_gamma, tone_map;
  double mean[3], std[3];
  gboolean bgr, weights_by_alpha;
  RefLegalize legalize;

  /* Added to linear light, as a share of the pixel's brightest channel. Most transfer functions are
   * infinitely steep at black, so this is how a test learns what rounding there can do. */
  double light_error;
} RefOptions;

/* Reads "name=value name=value" as gst-launch would, on top of the element's defaults. */
RefOptions ref_options_parse (const char *properties);

/* Fills `out` with code values that are clamped, but not rounded. */
void ref_convert (const RefFrame *in, const RefOptions *options, RefFrame *out);
