/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "reference/effects.h"

#include <complex.h>
#include <math.h>

static const Color black = { { 0, 0, 0, 1 } };

static void
accumulate (Color *sum, Color color, double weight)
{
  for (int c = 0; c < 4; c++)
    sum->c[c] += weight * color.c[c];
}

static Color
scaled (Color color, double factor)
{
  Color result = { { 0 } };

  accumulate (&result, color, factor);
  return result;
}

static Color
with_alpha (Color color, double alpha)
{
  color.c[3] = alpha;
  return color;
}

static Color
grey (double level, double alpha)
{
  return (Color){ { level, level, level, alpha } };
}

double
ref_luma (Color color)
{
  return 0.2126 * color.c[0] + 0.7152 * color.c[1] + 0.0722 * color.c[2];
}

/* Cb + i Cr */
static double complex
chroma (Color color)
{
  return (color.c[2] - ref_luma (color)) / 1.8556 + I * (color.c[0] - ref_luma (color)) / 1.5748;
}

DECLARE_MODEL (ref_identity)
{
  return picture_at (in, x, y);
}

DECLARE_MODEL (ref_invert)
{
  Color color = picture_at (in, x, y);
  return (Color){ { 1 - color.c[0], 1 - color.c[1], 1 - color.c[2], color.c[3] } };
}

DECLARE_MODEL (ref_grayscale)
{
  Color color = picture_at (in, x, y);
  return grey (ref_luma (color), color.c[3]);
}

DECLARE_MODEL (ref_balance)
{
  Color color = picture_at (in, x, y);
  double luma = 0.5 + p[1] * (ref_luma (color) - 0.5) + p[0];
  double complex turned = chroma (color) * p[1] * p[2] * cexp (I * G_PI * p[3]);
  double red = luma + 1.5748 * cimag (turned), blue = luma + 1.8556 * creal (turned);

  return (Color){ { red, (luma - 0.2126 * red - 0.0722 * blue) / 0.7152, blue, color.c[3] } };
}

DECLARE_MODEL (ref_gamma)
{
  Color color = picture_at (in, x, y);

  for (int c = 0; c < 3; c++)
    color.c[c] = color.c[c] < 0 ? -pow (-color.c[c], 1 / p[0]) : pow (color.c[c], 1 / p[0]);
  return color;
}

DECLARE_MODEL (ref_chromakey)
{
  Color color = picture_at (in, x, y);
  double distance = cabs (chroma (color) - chroma ((Color){ { p[0], p[1], p[2] } }));
  double kept = distance <= p[3] ? 0 : distance >= p[3] + p[4] ? 1 : (distance - p[3]) / p[4];

  return with_alpha (color, color.c[3] * kept);
}

static double
gaussian (double squared_distance, double sigma)
{
  return squared_distance ? exp (-squared_distance / (2 * sigma * sigma)) : 1;
}

DECLARE_MODEL (ref_blur)
{
  int radius = ceil (3 * p[0]);
  Color sum = { { 0 } };
  double total = 0;

  for (int dy = -radius; dy <= radius; dy++) {
    for (int dx = -radius; dx <= radius; dx++) {
      double weight = gaussian (dx * dx + dy * dy, p[0]);
      accumulate (&sum, picture_at (in, x + dx, y + dy), weight);
      total += weight;
    }
  }
  return scaled (sum, 1 / total);
}

static Color
convolve_3x3 (const Picture *in, int x, int y, const double kernel[9])
{
  Color sum = { { 0 } };

  for (int i = 0; i < 9; i++)
    accumulate (&sum, picture_at (in, x + i % 3 - 1, y + i / 3 - 1), kernel[i]);
  return sum;
}

DECLARE_MODEL (ref_sharpen)
{
  Color color = picture_at (in, x, y), sharp = color;

  accumulate (
      &sharp, convolve_3x3 (in, x, y, (double[]){ -1, -2, -1, -2, 12, -2, -1, -2, -1 }), p[0] / 16);
  return with_alpha (sharp, color.c[3]);
}

DECLARE_MODEL (ref_sobel)
{
  double across = ref_luma (convolve_3x3 (in, x, y, (double[]){ -1, 0, 1, -2, 0, 2, -1, 0, 1 }));
  double down = ref_luma (convolve_3x3 (in, x, y, (double[]){ -1, -2, -1, 0, 0, 0, 1, 2, 1 }));

  return grey (p[0] * hypot (across, down) / 4, picture_at (in, x, y).c[3]);
}

static int
compare_doubles (const void *a, const void *b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

DECLARE_MODEL (ref_median)
{
  int radius = p[0], side = 2 * radius + 1;
  Color color = picture_at (in, x, y);
  double values[25];

  for (int c = 0; c < 3; c++) {
    for (int i = 0; i < side * side; i++)
      values[i] = picture_at (in, x + i % side - radius, y + i / side - radius).c[c];
    qsort (values, side * side, sizeof *values, compare_doubles);
    color.c[c] = values[side * side / 2];
  }
  return color;
}

DECLARE_MODEL (ref_bilateral)
{
  int radius = ceil (2 * p[0]);
  Color centre = picture_at (in, x, y), sum = { { 0 } };
  double total = 0;

  for (int dy = -radius; dy <= radius; dy++) {
    for (int dx = -radius; dx <= radius; dx++) {
      Color near = picture_at (in, x + dx, y + dy);
      double weight = gaussian (dx * dx + dy * dy, p[0]);
      for (int c = 0; c < 3; c++)
        weight *= gaussian (pow (near.c[c] - centre.c[c], 2), p[1]);
      accumulate (&sum, near, weight);
      total += weight;
    }
  }
  return with_alpha (scaled (sum, 1 / total), centre.c[3]);
}

/* Which square of the rectangle holds a pixel, or -1. */
static int
square_of (int x, int y, const double *p)
{
  if (x < p[1] || y < p[2] || x >= p[1] + p[3] || y >= p[2] + p[4])
    return -1;
  return (int) ((y - p[2]) / p[0]) * 1000 + (int) ((x - p[1]) / p[0]);
}

DECLARE_MODEL (ref_pixelate)
{
  int square = square_of (x, y, p), count = 0;
  Color sum = { { 0 } };

  if (square < 0)
    return picture_at (in, x, y);
  for (int i = 0; i < in->width * in->height; i++) {
    if (square_of (i % in->width, i / in->width, p) == square) {
      accumulate (&sum, in->pixels[i], 1);
      count++;
    }
  }
  return scaled (sum, 1.0 / count);
}

static Color
sample_or_black (const Picture *in, double x, double y)
{
  Color sum = { { 0 } };

  if (x < -0.5 || y < -0.5 || x > in->width - 0.5 || y > in->height - 0.5)
    return black;
  for (int i = 0; i < 4; i++) {
    int column = (int) floor (x) + i % 2, row = (int) floor (y) + i / 2;
    accumulate (&sum, picture_at (in, column, row), (1 - fabs (x - column)) * (1 - fabs (y - row)));
  }
  return sum;
}

/* By Cramer's rule: the determinant with one column replaced by `target`. */
static double
solve (const double *matrix, const double target[3], int column)
{
  double m[9];

  for (int i = 0; i < 9; i++)
    m[i] = i % 3 == column ? target[i / 3] : matrix[i];
  return m[0] * (m[4] * m[8] - m[5] * m[7]) - m[1] * (m[3] * m[8] - m[5] * m[6]) +
      m[2] * (m[3] * m[7] - m[4] * m[6]);
}

DECLARE_MODEL (ref_warp)
{
  double target[3] = { x, y, 1 }, w = solve (p, target, 2);
  return sample_or_black (in, solve (p, target, 0) / w, solve (p, target, 1) / w);
}

DECLARE_MODEL (ref_undistort)
{
  double u = (x - p[2]) / p[0], v = (y - p[3]) / p[1], r = hypot (u, v);
  double radial = (1 + p[4] * pow (r, 2) + p[5] * pow (r, 4) + p[8] * pow (r, 6)) /
      (1 + p[9] * pow (r, 2) + p[10] * pow (r, 4) + p[11] * pow (r, 6));
  double bent_u = u * radial + 2 * p[6] * u * v + p[7] * (r * r + 2 * u * u);
  double bent_v = v * radial + p[6] * (r * r + 2 * v * v) + 2 * p[7] * u * v;

  return sample_or_black (in, p[0] * bent_u + p[2], p[1] * bent_v + p[3]);
}

Color
ref_over (Color top, Color bottom)
{
  double showing = bottom.c[3] * (1 - top.c[3]), alpha = top.c[3] + showing;
  Color sum = scaled (top, top.c[3]);

  accumulate (&sum, bottom, showing);
  return alpha ? with_alpha (scaled (sum, 1 / alpha), alpha) : bottom;
}

Color
ref_denoise (Color now, Color before, double strength, double threshold)
{
  double change = 0;

  for (int c = 0; c < 3; c++)
    change = MAX (change, fabs (now.c[c] - before.c[c]));
  double share = change < threshold ? strength / 2 * (1 - pow (change / threshold, 2)) : 0;
  Color mixed = scaled (now, 1 - share);
  accumulate (&mixed, before, share);
  return with_alpha (mixed, now.c[3]);
}

/* A corner's weight is how far the least of the fractions on its far sides exceeds the greatest of
 * those on its near sides. That is above zero only at the corners of one tetrahedron. */
Color
ref_tetrahedral (const Color *table, int size, Color color)
{
  Color sum = { { 0 } };

  for (int corner = 0; corner < 8; corner++) {
    double least_far = 1, most_near = 0;
    int index = 0;

    for (int c = 2; c >= 0; c--) {
      double place = CLAMP (color.c[c], 0, 1) * (size - 1);
      int cell = MIN ((int) place, size - 2), far = corner >> c & 1;
      index = index * size + cell + far;
      if (far)
        least_far = MIN (least_far, place - cell);
      else
        most_near = MAX (most_near, place - cell);
    }
    accumulate (&sum, table[index], MAX (least_far - most_near, 0));
  }
  return with_alpha (sum, color.c[3]);
}
