/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "reference/steps.h"

#include <math.h>

/* The pixels and chroma samples along one axis of a frame, or of one of its fields. */
typedef struct {
  int first, step; /* index i here is first + i * step in the frame */
  int pixels, samples, group;
  double site; /* of sample 0, where pixel i is at i */
} Line;

static int
split_into_lines (const RefFrame *frame, RefAxis axis, Line lines[2])
{
  int group = axis == REF_X ? frame->format.group_width : frame->format.group_height;
  int pixels = axis == REF_X ? frame->width : frame->height;
  int samples = (pixels + group - 1) / group;

  if (axis == REF_X || group == 1 || !frame->interlaced) {
    lines[0] = (Line){ 0, 1, pixels, samples, group, frame->cosited[axis] ? 0 : (group - 1) / 2.0 };
    return 1;
  }
  lines[0] = (Line){ 0, 2, (pixels + 1) / 2, (samples + 1) / 2, group, 0.25 };
  lines[1] = (Line){ 1, 2, pixels / 2, samples / 2, group, 0.75 };
  return 2;
}

static int
in_frame (const Line *line, int index, int count)
{
  /* With a single row of chroma, the bottom field has to use the top one's. */
  return count ? line->first + CLAMP (index, 0, count - 1) * line->step : 0;
}

void
ref_read_chroma (RefPlane *plane, const RefFrame *frame, RefAxis axis, gboolean kept)
{
  g_autoptr (GArray) taps = ref_taps_new ();
  Line lines[2];
  int n_lines = split_into_lines (frame, axis, lines);

  for (const Line *line = lines; line < lines + n_lines; line++) {
    for (int pixel = 0; pixel < line->pixels; pixel++) {
      int to = in_frame (line, pixel, line->pixels), own = pixel / line->group;
      double position = kept ? own : (pixel - line->site) / line->group;
      int before = (int) floor (position);

      ref_taps_add (taps, to, in_frame (line, before, line->samples), before + 1 - position);
      ref_taps_add (taps, to, in_frame (line, before + 1, line->samples), position - before);
    }
  }
  ref_plane_resample (plane, axis, axis == REF_X ? frame->width : frame->height, taps);
}

/* How much of a pixel lies under a sample's window. */
static double
coverage (const Line *line, int sample, int pixel, gboolean kept)
{
  double centre = sample * line->group + (kept ? (line->group - 1) / 2.0 : line->site);

  if (line->step == 2 && !kept)
    return fmax (0, 1 - fabs (pixel - centre));
  return fmax (0,
      fmin (pixel + 0.5, centre + line->group / 2.0) -
          fmax (pixel - 0.5, centre - line->group / 2.0));
}

void
ref_write_chroma (RefPlane *plane, const RefFrame *frame, RefAxis axis, gboolean kept)
{
  g_autoptr (GArray) taps = ref_taps_new ();
  Line lines[2];
  int n_lines = split_into_lines (frame, axis, lines), size = 0;

  for (const Line *line = lines; line < lines + n_lines; line++) {
    for (int sample = 0; sample < line->samples; sample++) {
      for (int pixel = (sample - 1) * line->group; pixel < (sample + 1) * line->group; pixel++) {
        ref_taps_add (taps, in_frame (line, sample, line->samples),
            in_frame (line, pixel, line->pixels), coverage (line, sample, pixel, kept));
      }
    }
    size += line->samples;
  }
  ref_plane_resample (plane, axis, size, taps);
}
