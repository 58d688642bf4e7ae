/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where the picture comes from and where it lands, and coordinates between the two. */
#pragma once

#include <gst/video/video.h>

typedef struct {
  GstVideoRectangle source;            /* the crop, in the input */
  GstVideoRectangle target;            /* where the picture lands in the output */
  GstVideoOrientationMethod direction; /* never AUTO */
} CudapipePlacement;

/* A direction as steps from input to output: swap the axes, then mirror the output's. */
typedef struct {
  gboolean transposed, mirror_x, mirror_y;
} CudapipeTurn;

CudapipeTurn cudapipe_turn_of_direction (GstVideoOrientationMethod direction);

/* The same placement in the lines of one field. Both rectangles must start on an even line. */
CudapipePlacement cudapipe_placement_of_field (const CudapipePlacement *placement);

/* Whether the picture changes size along either axis. */
gboolean cudapipe_placement_scales (const CudapipePlacement *placement);

/* Pixel (0, 0) spans 0 to 1. A point outside the picture maps to a point outside it. */
void cudapipe_placement_point_to_output (const CudapipePlacement *placement, double *x, double *y);
void cudapipe_placement_point_to_input (const CudapipePlacement *placement, double *x, double *y);

/* Clips to the picture, then maps, growing to whole pixels. FALSE if nothing is left. */
gboolean cudapipe_placement_rectangle_to_output (
    const CudapipePlacement *placement, GstVideoRectangle *rectangle);
