/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Maps points and rectangles through a crop, a turn and a scaling. */
#include "video/placement.h"

#include <math.h>

CudapipeTurn
cudapipe_turn_of_direction (GstVideoOrientationMethod direction)
{
  switch (direction) {
    case GST_VIDEO_ORIENTATION_90R:
      return (CudapipeTurn){ .transposed = TRUE, .mirror_x = TRUE };
    case GST_VIDEO_ORIENTATION_180:
      return (CudapipeTurn){ .mirror_x = TRUE, .mirror_y = TRUE };
    case GST_VIDEO_ORIENTATION_90L:
      return (CudapipeTurn){ .transposed = TRUE, .mirror_y = TRUE };
    case GST_VIDEO_ORIENTATION_HORIZ:
      return (CudapipeTurn){ .mirror_x = TRUE };
    case GST_VIDEO_ORIENTATION_VERT:
      return (CudapipeTurn){ .mirror_y = TRUE };
    case GST_VIDEO_ORIENTATION_UL_LR:
      return (CudapipeTurn){ .transposed = TRUE };
    case GST_VIDEO_ORIENTATION_UR_LL:
      return (CudapipeTurn){ .transposed = TRUE, .mirror_x = TRUE, .mirror_y = TRUE };
    default:
      return (CudapipeTurn){ 0 };
  }
}

CudapipePlacement
cudapipe_placement_of_field (const CudapipePlacement *placement)
{
  const GstVideoRectangle *from = &placement->source, *to = &placement->target;

  return (CudapipePlacement){ { from->x, from->y / 2, from->w, (from->h + 1) / 2 },
    { to->x, to->y / 2, to->w, (to->h + 1) / 2 }, placement->direction };
}

gboolean
cudapipe_placement_scales (const CudapipePlacement *placement)
{
  const GstVideoRectangle *from = &placement->source, *to = &placement->target;

  if (cudapipe_turn_of_direction (placement->direction).transposed)
    return from->w != to->h || from->h != to->w;
  return from->w != to->w || from->h != to->h;
}

/* Every direction but the quarter turns undoes itself. */
static CudapipePlacement
reverse (const CudapipePlacement *placement)
{
  CudapipePlacement back = { placement->target, placement->source, placement->direction };

  if (placement->direction == GST_VIDEO_ORIENTATION_90R)
    back.direction = GST_VIDEO_ORIENTATION_90L;
  else if (placement->direction == GST_VIDEO_ORIENTATION_90L)
    back.direction = GST_VIDEO_ORIENTATION_90R;
  return back;
}

/* Multiplies before it divides, so that a whole result is exact. */
static double
stretch (double position, int from_size, int to_size, gboolean mirror)
{
  return (mirror ? from_size - position : position) * to_size / from_size;
}

void
cudapipe_placement_point_to_output (const CudapipePlacement *placement, double *x, double *y)
{
  const GstVideoRectangle *from = &placement->source, *to = &placement->target;
  CudapipeTurn turn = cudapipe_turn_of_direction (placement->direction);
  double across = *x - from->x, down = *y - from->y;

  if (turn.transposed) {
    *x = to->x + stretch (down, from->h, to->w, turn.mirror_x);
    *y = to->y + stretch (across, from->w, to->h, turn.mirror_y);
  } else {
    *x = to->x + stretch (across, from->w, to->w, turn.mirror_x);
    *y = to->y + stretch (down, from->h, to->h, turn.mirror_y);
  }
}

void
cudapipe_placement_point_to_input (const CudapipePlacement *placement, double *x, double *y)
{
  CudapipePlacement back = reverse (placement);

  cudapipe_placement_point_to_output (&back, x, y);
}

gboolean
cudapipe_placement_rectangle_to_output (
    const CudapipePlacement *placement, GstVideoRectangle *rectangle)
{
  const GstVideoRectangle *crop = &placement->source;
  double x0 = MAX (rectangle->x, crop->x), y0 = MAX (rectangle->y, crop->y);
  double x1 = fmin ((double) rectangle->x + rectangle->w, crop->x + crop->w);
  double y1 = fmin ((double) rectangle->y + rectangle->h, crop->y + crop->h);

  if (x1 <= x0 || y1 <= y0)
    return FALSE;

  cudapipe_placement_point_to_output (placement, &x0, &y0);
  cudapipe_placement_point_to_output (placement, &x1, &y1);
  rectangle->x = (int) floor (fmin (x0, x1));
  rectangle->y = (int) floor (fmin (y0, y1));
  rectangle->w = (int) ceil (fmax (x0, x1)) - rectangle->x;
  rectangle->h = (int) ceil (fmax (y0, y1)) - rectangle->y;
  return TRUE;
}
