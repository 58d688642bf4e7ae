/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The numbers behind docs/conversion.md's colour steps, worked out in double precision. */
#pragma once

#include "render/request.h"

/* Three rows of a matrix, each with an offset at its end. */
typedef struct {
  double rows[3][4];
} CudapipeAffine;

/* `second` after `first`. */
CudapipeAffine cudapipe_affine_then (const CudapipeAffine *first, const CudapipeAffine *second);
/* Ignores and gives no offsets. */
CudapipeAffine cudapipe_affine_invert_matrix (const CudapipeAffine *affine);
void cudapipe_affine_apply (const CudapipeAffine *affine, const double in[3], double out[3]);

/* A picture's codes to R'G'B'. */
CudapipeAffine cudapipe_color_decoder (const CudapipePicture *picture);
/* What stands for the largest code of an output: bytes are rounded from codes, and wider samples
 * from fractions of the largest. */
double cudapipe_color_full_scale (const CudapipeFormat *format);
/* R'G'B' to its codes on that scale, or to a tensor's values. */
CudapipeAffine cudapipe_color_encoder (
    const CudapipePicture *picture, const CudapipeOptions *options);

/* Sets the recipe's light and curves, and their numbers. */
void cudapipe_plan_light (
    const CudapipeRequest *request, CudapipeRecipe *recipe, CudapipeLightArg *light);
