/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/mix/placing.h"

#include <math.h>

static int
to_size (double length)
{
  /* A length that should be whole may fall just short of that by rounding. */
  return (int) CLAMP (floor (length + 1e-6), 0, CUDAPIPE_MIX_MAX_LAYER_SIZE);
}

static int
size_or_own (int size, int own, gboolean zero_is_own)
{
  return size < 0 || (size == 0 && zero_is_own) ? own : size;
}

/* The size counts the input's pixels. Where the output's have another shape, one side is stretched:
 * the width, unless only the height would stay a whole number. */
static void
correct_for_pixel_shape (GstVideoRectangle *box, const int par[2], const CudapipePlacing *placing)
{
  guint dar_n = 0, dar_d = 0;

  if (!gst_video_calculate_display_ratio (
          &dar_n, &dar_d, box->w, box->h, par[0], par[1], placing->out_par_n, placing->out_par_d))
    box->w = to_size (
        (double) box->w * par[0] * placing->out_par_d / ((double) par[1] * placing->out_par_n));
  else if (box->h % dar_n != 0 && box->w % dar_d == 0)
    box->h = to_size ((double) box->w * dar_d / dar_n);
  else
    box->w = to_size ((double) box->h * dar_n / dar_d);
}

/* Gives the picture's place from the corner of the box. */
static GstVideoRectangle
fit_in_box (const GstVideoRectangle *box, double aspect_ratio)
{
  GstVideoRectangle shape = { 0, 0, box->w, to_size (box->w / aspect_ratio) }, fitted = { 0 };

  if (shape.h > 0)
    gst_video_center_rect (&shape, &(GstVideoRectangle){ 0, 0, box->w, box->h }, &fitted, TRUE);
  return fitted;
}

gboolean
cudapipe_place_layer (const CudapipePadSettings *settings, const CudapipePlacing *placing,
    CudapipePlacement *placement, gint64 extent[2])
{
  const CudapipeFraming *framing = &settings->framing;
  const GstVideoRectangle *visible = &placing->visible;
  gint64 own[] = { (gint64) visible->w - framing->crop_left - framing->crop_right,
    (gint64) visible->h - framing->crop_top - framing->crop_bottom };
  int stated_par[] = { MAX (placing->in->par_n, 1), placing->in->par_d };
  int turned = cudapipe_turn_of_direction (framing->direction).transposed;
  int par[] = { stated_par[turned], stated_par[!turned] };

  if (own[0] < 1 || own[1] < 1)
    return FALSE;
  GstVideoRectangle box = { 0, 0,
    size_or_own (settings->box.w, own[turned], placing->zero_size_is_unscaled),
    size_or_own (settings->box.h, own[!turned], placing->zero_size_is_unscaled) };
  if (box.w == 0 || box.h == 0)
    return FALSE;

  if (settings->sizing == CUDAPIPE_SIZING_KEEP_ASPECT_RATIO)
    box = fit_in_box (&box,
        (double) own[turned] * par[0] * placing->out_par_d /
            ((double) own[!turned] * par[1] * placing->out_par_n));
  else
    correct_for_pixel_shape (&box, par, placing);
  extent[0] = box.w + MAX (settings->box.x + (gint64) 2 * box.x, 0);
  extent[1] = box.h + MAX (settings->box.y + (gint64) 2 * box.y, 0);

  /* A layer that far away cannot reach any canvas, and the limit keeps its sums within an int. */
  const int far = 4 * CUDAPIPE_MIX_MAX_LAYER_SIZE;
  box.x += CLAMP (settings->box.x, -far, far);
  box.y += CLAMP (settings->box.y, -far, far);
  *placement = (CudapipePlacement){ { visible->x + framing->crop_left,
                                        visible->y + framing->crop_top, own[0], own[1] },
    box, framing->direction };
  return box.w > 0 && box.h > 0;
}
