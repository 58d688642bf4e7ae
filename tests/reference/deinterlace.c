/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "reference/deinterlace.h"

#include <math.h>

typedef struct {
  const RefFrame *const *fields;
  int channel, x, y, height;
} Site;

/* The sample so many fields later and lines lower. Each field repeats its first and last lines. */
static double
at (const Site *site, int time, int down)
{
  const RefFrame *frame = site->fields[2 + time] ? site->fields[2 + time] : site->fields[2 - time];
  int y = site->y + down;

  g_assert (frame);
  while (y < 0)
    y += 2;
  while (y >= site->height)
    y -= 2;
  return *ref_at (&frame->channels[site->channel], site->x, MAX (y, 0));
}

static double
mean_in_time (const Site *site, int down)
{
  return (at (site, -1, down) + at (site, 1, down)) / 2;
}

static double
change (const Site *site, int time)
{
  return pow (at (site, time, -1) - at (site, 0, -1), 2) +
      pow (at (site, time, 1) - at (site, 0, 1), 2);
}

static double
interpolate (const Site *site)
{
  double near = (at (site, 0, -1) + at (site, 0, 1)) / 2;
  double bend = near - (at (site, 0, -3) + at (site, 0, 3)) / 2;
  double spatial = near + 5 * bend / 32;

  if ((!site->fields[0] && !site->fields[4]) || (!site->fields[1] && !site->fields[3]))
    return spatial;

  double still = mean_in_time (site, 0);
  double fine = still - (mean_in_time (site, -2) + mean_in_time (site, 2)) / 2;
  double coarse = still - (mean_in_time (site, -4) + mean_in_time (site, 4)) / 2;
  double edge = pow (at (site, 0, -1) - at (site, 0, 1), 2);
  double motion = pow (at (site, -1, 0) - at (site, 1, 0), 2) +
      (change (site, -2) + change (site, 2)) / 16 + fmin (change (site, -2), change (site, 2)) / 2;
  double detail = edge / 4 + 1.5 * fine * fine;

  if (motion == 0)
    return still;
  double moving = spatial + detail / (detail + motion) * (5 * fine - coarse - bend) / 8;
  return still + motion / (motion + edge / 16 + fine * fine / 2) * (moving - still);
}

void
ref_deinterlace (const RefFrame *const fields[5], gboolean bottom, RefFrame *out)
{
  for (int c = 0; c < 4; c++) {
    const RefPlane *plane = &out->channels[c];
    double largest = (1 << ref_format_depth (&out->format, c)) - 1;

    for (int i = 0; i < plane->width * plane->height; i++) {
      Site site = { fields, c, i % plane->width, i / plane->width, plane->height };
      double value = site.y % 2 == bottom ? at (&site, 0, 0) : interpolate (&site);

      plane->values[i] = CLAMP (value, 0, largest);
    }
  }
}
