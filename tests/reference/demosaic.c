/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Malvar, He and Cutler, "High-quality linear interpolation for demosaicing of Bayer-patterned
 * color images", 2004. Weights are in eighths. */
#include "reference/steps.h"

typedef double Filter[5][5];

static const Filter green_at_red_or_blue = {
  { 0, 0, -1, 0, 0 },
  { 0, 0, 2, 0, 0 },
  { -1, 2, 4, 2, -1 },
  { 0, 0, 2, 0, 0 },
  { 0, 0, -1, 0, 0 },
};

/* Transposed, it serves where the wanted colour is above and below. */
static const Filter at_green_between_left_and_right = {
  { 0, 0, 0.5, 0, 0 },
  { 0, -1, 0, -1, 0 },
  { -1, 4, 5, 4, -1 },
  { 0, -1, 0, -1, 0 },
  { 0, 0, 0.5, 0, 0 },
};

static const Filter at_the_opposite_color = {
  { 0, 0, -1.5, 0, 0 },
  { 0, 2, 0, 2, 0 },
  { -1.5, 0, 6, 0, -1.5 },
  { 0, 2, 0, 2, 0 },
  { 0, 0, -1.5, 0, 0 },
};

static int
mirror (int index, int size)
{
  while (size > 1 && (index < 0 || index >= size))
    index = index < 0 ? -index : 2 * (size - 1) - index;
  return size > 1 ? index : 0;
}

static double
convolve (const RefPlane *mosaic, int x, int y, const Filter filter, gboolean transposed)
{
  double sum = 0;

  for (int row = 0; row < 5; row++) {
    for (int column = 0; column < 5; column++) {
      sum += (transposed ? filter[column][row] : filter[row][column]) *
          *ref_at (
              mosaic, mirror (x + column - 2, mosaic->width), mirror (y + row - 2, mosaic->height));
    }
  }
  return sum / 8;
}

static double
interpolate (const RefFrame *frame, int x, int y, char wanted)
{
  const RefPlane *mosaic = &frame->channels[0];
  char here = frame->mosaic[y % 2 * 2 + x % 2], beside = frame->mosaic[y % 2 * 2 + (x + 1) % 2];

  if (here == wanted)
    return *ref_at (mosaic, x, y);
  if (here == 'g')
    return convolve (mosaic, x, y, at_green_between_left_and_right, beside != wanted);
  return convolve (
      mosaic, x, y, wanted == 'g' ? green_at_red_or_blue : at_the_opposite_color, FALSE);
}

RefPlane
ref_demosaic (const RefFrame *frame, int channel)
{
  RefPlane plane = ref_plane_new (frame->width, frame->height, 0);

  for (int y = 0; y < frame->height; y++) {
    for (int x = 0; x < frame->width; x++)
      *ref_at (&plane, x, y) = interpolate (frame, x, y, "rgb"[channel]);
  }
  return plane;
}
