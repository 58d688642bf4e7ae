/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The built-in effects as their definitions state them, in double precision and with no thought for
 * speed. Each is a Model, and the comment lists its parameters. */
#pragma once

#include "support/effect-stage.h"

#define DECLARE_MODEL(name) Color name (const Picture *in, int x, int y, const double *p)

double ref_luma (Color color);

DECLARE_MODEL (ref_identity);
DECLARE_MODEL (ref_invert);
DECLARE_MODEL (ref_grayscale);
DECLARE_MODEL (ref_balance);   /* brightness, contrast, saturation, hue */
DECLARE_MODEL (ref_gamma);     /* gamma */
DECLARE_MODEL (ref_chromakey); /* red, green, blue, tolerance, softness */
DECLARE_MODEL (ref_blur);      /* sigma */
DECLARE_MODEL (ref_sharpen);   /* amount */
DECLARE_MODEL (ref_median);    /* radius */
DECLARE_MODEL (ref_bilateral); /* sigma-space, sigma-color */
DECLARE_MODEL (ref_sobel);     /* gain */
DECLARE_MODEL (ref_pixelate);  /* size, x, y, width, height */
DECLARE_MODEL (ref_warp);      /* the matrix; the fill is black */
DECLARE_MODEL (ref_undistort); /* fx, fy, cx, cy, k1, k2, p1, p2, k3, k4, k5, k6 */

Color ref_over (Color top, Color bottom);
Color ref_denoise (Color now, Color before, double strength, double threshold);
/* `color` is in the table's own units, from 0 to 1. `table` has red running fastest. */
Color ref_tetrahedral (const Color *table, int size, Color color);
