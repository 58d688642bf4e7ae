/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the output's size and pixel aspect ratio, as videoscale would. */
#include "elements/process/fixate.h"

#include <math.h>

static int
nearest_size (const GstStructure *output, const char *field, double wanted)
{
  g_autoptr (GstStructure) trial = gst_structure_copy (output);
  int size = (int) CLAMP (round (wanted), 1, G_MAXINT);

  if (gst_structure_has_field (trial, field))
    gst_structure_fixate_field_nearest_int (trial, field, size);
  gst_structure_get_int (trial, field, &size);
  return size;
}

/* Sets the allowed pixel aspect ratio nearest to the one that would leave `picture` undistorted,
 * and says whether it is that one. */
static gboolean
absorb_in_pixels (const GstStructure *output, const CudapipeShape *picture, CudapipeShape *shape)
{
  g_autoptr (GstStructure) trial = gst_structure_copy (output);
  double across = (double) picture->width * shape->height;
  double down = (double) picture->height * shape->width;
  int n, d;

  if (fmax (across, down) > G_MAXINT ||
      !gst_util_fraction_multiply (
          picture->par_n, picture->par_d, (int) across, (int) down, &n, &d)) {
    double ratio = across / down * picture->par_n / picture->par_d;
    gst_util_double_to_fraction (CLAMP (ratio, 1e-9, 1e9), &n, &d);
  }

  shape->par_n = n;
  shape->par_d = d;
  if (gst_structure_has_field (trial, "pixel-aspect-ratio"))
    gst_structure_fixate_field_nearest_fraction (trial, "pixel-aspect-ratio", n, d);
  gst_structure_get_fraction (trial, "pixel-aspect-ratio", &shape->par_n, &shape->par_d);
  return shape->par_n == n && shape->par_d == d;
}

static double
display_ratio (const CudapipeShape *shape)
{
  return (double) shape->width * shape->par_n / ((double) shape->height * shape->par_d);
}

static double
distortion (const CudapipeShape *shape, const CudapipeShape *picture)
{
  return fabs (log (display_ratio (shape) / display_ratio (picture)));
}

CudapipeShape
cudapipe_choose_shape (const GstStructure *output, const CudapipeShape *picture)
{
  CudapipeShape shape = { nearest_size (output, "width", picture->width),
    nearest_size (output, "height", picture->height) };

  if (absorb_in_pixels (output, picture, &shape))
    return shape;

  /* One side has to give. The width goes first, since lines may be interlaced. */
  double across = (double) picture->width * picture->par_n * shape.par_d;
  double down = (double) picture->height * picture->par_d * shape.par_n;
  double width = shape.height * across / down, height = shape.width * down / across;
  CudapipeShape by_width = shape, by_height = shape;

  by_width.width = nearest_size (output, "width", width);
  by_height.height = nearest_size (output, "height", height);
  if (by_width.width == round (width))
    return by_width;
  if (by_height.height == round (height))
    return by_height;
  return distortion (&by_height, picture) < distortion (&by_width, picture) ? by_height : by_width;
}
