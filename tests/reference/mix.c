/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "reference/mix.h"

#include "reference/steps.h"

#include <math.h>

RefCanvas
ref_canvas_new (const RefFrame *out, int width, int height, guint32 background)
{
  const int shifts[] = { 16, 8, 0, 24 };
  RefCanvas canvas = { out, .kept = ref_plane_new (width, height, 0) };
  double color[4];

  for (int c = 0; c < 4; c++)
    color[c] = (background >> shifts[c] & 0xff) / 255.0;
  ref_place_graphic (color, out);
  for (int c = 0; c < 4; c++)
    canvas.planes[c] = ref_plane_new (width, height, color[c]);
  return canvas;
}

void
ref_canvas_clear (RefCanvas *canvas)
{
  for (int c = 0; c < 4; c++)
    ref_plane_clear (&canvas->planes[c]);
  ref_plane_clear (&canvas->kept);
}

static gboolean
keeps_chroma (const RefLayer *layer, const GstVideoRectangle *crop, const GstVideoRectangle *target,
    const RefFrame *out)
{
  const RefFrame *in = layer->frame;
  int across = out->format.group_width, down = out->format.group_height;
  gboolean by_field = down > 1 && out->interlaced;

  if (across == 1 || in->format.group_width != across || in->format.group_height != down ||
      layer->options.direction != GST_VIDEO_ORIENTATION_IDENTITY || crop->w != target->w ||
      crop->h != target->h || !in->cosited[REF_X] != !out->cosited[REF_X])
    return FALSE;
  if (by_field ? !in->interlaced : down > 1 && !in->cosited[REF_Y] != !out->cosited[REF_Y])
    return FALSE;
  return (target->x - crop->x) % across == 0 && (target->y - crop->y) % (down << by_field) == 0;
}

static void
blend_pixel (RefCanvas *canvas, int x, int y, const double above[4], RefOperator blend)
{
  double *alpha = ref_at (&canvas->planes[3], x, y), below = *alpha * (1 - above[3]);

  for (int c = 0; c < 3; c++) {
    double *value = ref_at (&canvas->planes[c], x, y);

    if (blend == REF_SOURCE)
      *value = above[c];
    else if (above[3] > 0)
      *value = (above[c] * above[3] + *value * below) / (above[3] + below);
  }
  *alpha =
      blend == REF_ADD ? fmin (*alpha + above[3], 1) : above[3] + (blend == REF_OVER ? below : 0);
}

void
ref_canvas_draw (RefCanvas *canvas, const RefLayer *layer)
{
  const RefFrame *in = layer->frame, *out = canvas->out;
  RefOptions options = layer->options;
  GstVideoRectangle target = layer->target;
  GstVideoRectangle crop = { options.crop_left, options.crop_top,
    in->width - options.crop_left - options.crop_right,
    in->height - options.crop_top - options.crop_bottom };
  RefPlane picture[4];

  if (layer->alpha == 0 || crop.w < 1 || crop.h < 1)
    return;
  if (in->interlaced) {
    crop.y &= ~1;
    target.y &= ~1;
  }
  gboolean keeps = keeps_chroma (layer, &crop, &target, out);
  gboolean hides = layer->blend == REF_SOURCE || (layer->alpha == 1 && !in->channels[3].values);
  gboolean by_group[] = { keeps && !in->cosited[REF_X],
    keeps && (in->interlaced || !in->cosited[REF_Y]) };

  options.weights_by_alpha = TRUE;
  options.convert_primaries = in->color.primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020 ||
      out->color.primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020;
  ref_read_picture (picture, in, &crop, &target, by_group, &options);
  ref_convert_light (picture, in, out, &options);

  for (int y = MAX (target.y, 0); y < MIN (target.y + target.h, canvas->kept.height); y++) {
    for (int x = MAX (target.x, 0); x < MIN (target.x + target.w, canvas->kept.width); x++) {
      double above[4], *kept = ref_at (&canvas->kept, x, y);

      for (int c = 0; c < 4; c++)
        above[c] = *ref_at (&picture[c], x - target.x, y - target.y);
      above[3] = CLAMP (above[3], 0, 1) * layer->alpha;
      blend_pixel (canvas, x, y, above, layer->blend);
      if (hides || (above[3] > 0 && !keeps))
        *kept = keeps;
    }
  }
  for (int c = 0; c < 4; c++)
    ref_plane_clear (&picture[c]);
}

/* The first pixel of the chroma group of (x, y), and whether all of the group is kept. */
static gboolean
find_group (const RefCanvas *canvas, int *x, int *y)
{
  const RefFrame *out = canvas->out;
  int across = out->format.group_width, down = out->format.group_height;
  int step = out->interlaced ? 2 : 1;
  gboolean is_kept = TRUE;

  *x -= *x % across;
  *y -= *y / step % down * step;
  for (int row = *y; row < MIN (*y + down * step, out->height); row += step) {
    for (int column = *x; column < MIN (*x + across, out->width); column++)
      is_kept &= *ref_at (&canvas->kept, column, row) != 0;
  }
  return is_kept;
}

/* With `by_group`, each group's chroma is that of its first pixel. */
static RefFrame *
encode (const RefCanvas *canvas, gboolean by_group)
{
  RefFrame *frame = g_memdup2 (canvas->out, sizeof *frame);
  RefPlane picture[4];

  for (int c = 0; c < 4; c++) {
    frame->channels[c] = ref_plane_copy (&canvas->out->channels[c]);
    picture[c] = ref_plane_copy (&canvas->planes[c]);
    for (int i = 0; by_group && i < frame->width * frame->height; i++) {
      int x = i % frame->width, y = i / frame->width;

      find_group (canvas, &x, &y);
      picture[c].values[i] = *ref_at (&canvas->planes[c], x, y);
    }
  }
  ref_encode_video (picture, frame, frame, (gboolean[]){ by_group, by_group }, REF_ANY_CODES);
  for (int c = 0; c < 4; c++)
    ref_plane_clear (&picture[c]);
  return frame;
}

RefFrame *
ref_canvas_encode (const RefCanvas *canvas)
{
  RefFrame *frame = encode (canvas, FALSE);
  int across = frame->format.group_width, down = frame->format.group_height;
  g_autoptr (RefFrame) unfiltered = encode (canvas, TRUE);

  for (int i = 0; across > 1 && i < frame->channels[1].width * frame->channels[1].height; i++) {
    int x = i % frame->channels[1].width * across, row = i / frame->channels[1].width;
    int y = frame->interlaced ? row / 2 * 2 * down + row % 2 : row * down;

    for (int c = 1; c < 3 && find_group (canvas, &x, &y); c++)
      frame->channels[c].values[i] = unfiltered->channels[c].values[i];
  }
  return frame;
}
