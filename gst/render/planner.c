/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Grows a pass, and finishes it into an image. */
#include "render/planner.h"

#include "render/images.h"
#include "render/pass.h"

CudapipePicture
cudapipe_planner_float_picture (int width, int height)
{
  return (CudapipePicture){ cudapipe_format_of_float4 (), width, height,
    { GST_VIDEO_COLOR_RANGE_0_255, GST_VIDEO_COLOR_MATRIX_RGB } };
}

CudapipePicture
cudapipe_planner_working_picture (const CudapipePlanner *planner)
{
  return cudapipe_planner_float_picture (planner->size.w, planner->size.h);
}

const CudapipePicture *
cudapipe_planner_current_picture (const CudapipePlanner *planner)
{
  return &cudapipe_plan_image (planner->plan, planner->current)->picture;
}

guint
cudapipe_planner_add_image (
    CudapipePlanner *planner, CudapipeImageKind kind, CudapipePicture picture)
{
  g_array_append_vals (planner->plan->images, &(CudapipeImage){ kind, picture }, 1);
  return planner->plan->images->len - 1;
}

guint
cudapipe_planner_add_temporary (CudapipePlanner *planner, CudapipePicture picture)
{
  return cudapipe_planner_add_image (planner, CUDAPIPE_IMAGE_TEMPORARY, picture);
}

static CudapipePlacement
placement_between (
    const CudapipePlanner *planner, const CudapipePicture *in, const CudapipePicture *out)
{
  CudapipePlacement placement = planner->request->placement;

  if (planner->is_placed) {
    placement.source = (GstVideoRectangle){ 0, 0, in->width, in->height };
    placement.direction = GST_VIDEO_ORIENTATION_IDENTITY;
  }
  placement.target = (GstVideoRectangle){ 0, 0, out->width, out->height };
  return placement;
}

gboolean
cudapipe_planner_has_move_pending (const CudapipePlanner *planner)
{
  CudapipePicture working = cudapipe_planner_working_picture (planner);
  CudapipePlacement placement =
      placement_between (planner, cudapipe_planner_current_picture (planner), &working);

  return !planner->is_placed &&
      (planner->flags & CUDAPIPE_PLAN_GENERAL ||
          !cudapipe_placement_is_identity (
              &placement, cudapipe_planner_current_picture (planner), &working));
}

gboolean
cudapipe_planner_has_work_pending (const CudapipePlanner *planner)
{
  return planner->n_links || cudapipe_planner_has_move_pending (planner);
}

static gboolean
must_see_pixels_once (const CudapipePlanner *planner)
{
  for (guint i = 0; i < planner->n_links; i++) {
    const CudapipeKernel *kernel = planner->chain->links[planner->first_link + i].kernel;

    if (kernel->has_variables || kernel->entry_writes)
      return TRUE;
  }
  return FALSE;
}

/* A pixel effect that keeps a buffer is likely to compare its colours with those in it. */
static gboolean
keeps_a_buffer (const CudapipePlanner *planner)
{
  for (guint link = planner->first_link; link < planner->first_link + planner->n_links; link++) {
    const CudapipeKernel *kernel = planner->chain->links[link].kernel;

    for (guint i = 0; i < kernel->n_fields; i++) {
      if (kernel->fields[i].buffer.keep)
        return TRUE;
    }
  }
  return FALSE;
}

void
cudapipe_planner_move_on (CudapipePlanner *planner, guint image)
{
  planner->current = image;
  planner->is_placed = TRUE;
  planner->n_links = planner->repetition = planner->kept = 0;
  planner->wants_window = FALSE;
}

void
cudapipe_planner_add_launch (CudapipePlanner *planner, guint target, CudapipeParity field)
{
  CudapipePass pass = { planner->current, target, field, planner->first_link, planner->n_links };
  CudapipePassJob job = {
    .request = planner->request,
    .flags = planner->flags,
    .in = cudapipe_picture_field (cudapipe_planner_current_picture (planner), field),
    .out = cudapipe_picture_field (&cudapipe_plan_image (planner->plan, target)->picture, field),
    .interlaced = planner->request->interlaced && !field,
    .field = field ? field : planner->request->field,
    .is_placed = planner->is_placed,
    .has_filter = planner->buffer ||
        (planner->n_links &&
            planner->chain->links[planner->first_link].kernel->entry == CUDAPIPE_ENTRY_FILTER),
    .wants_window = planner->wants_window,
    .exactly_once = must_see_pixels_once (planner),
    .is_last = target == CUDAPIPE_OUTPUT_IMAGE,
  };

  job.resamples_chroma = job.has_filter || planner->kept || keeps_a_buffer (planner);
  job.placement = placement_between (planner, &job.in, &job.out);
  if (job.is_last)
    job.placement.target = planner->request->placement.target;
  if (job.in.height == 0 || job.out.height == 0)
    return;
  pass.kept = planner->kept;
  pass.argument.repetition = planner->repetition;
  cudapipe_pass_work_out (&pass, &job, &planner->plan->tables_size);
  pass.buffer = planner->buffer;
  g_array_append_val (planner->plan->passes, pass);
}

/* Whether the growing pass cannot do its work straight from the input. */
static gboolean
must_decode_first (const CudapipePlanner *planner, guint target)
{
  const CudapipeRequest *request = planner->request;
  const CudapipePicture *out = &cudapipe_plan_image (planner->plan, target)->picture;

  if (cudapipe_planner_current_picture (planner)->format.model == CUDAPIPE_MODEL_BAYER)
    return cudapipe_planner_has_move_pending (planner) || out->width != request->in.width ||
        out->height != request->in.height || (request->interlaced && out->format.sub_y);
  /* Chroma can be weighted by alpha only once each pixel has its own. */
  return planner->current == CUDAPIPE_INPUT_IMAGE &&
      request->options.alpha_mode == CUDAPIPE_ALPHA_MODE_WEIGHTED && request->in.format.sub_x &&
      request->in.format.components[3].depth &&
      (planner->flags & CUDAPIPE_PLAN_GENERAL || cudapipe_placement_scales (&request->placement));
}

/* Makes the whole input float in a pass of its own, and leaves all that is pending for the next. */
static void
decode_first (CudapipePlanner *planner)
{
  const CudapipePicture *in = &planner->request->in;
  guint decoded = cudapipe_planner_add_temporary (
      planner, cudapipe_planner_float_picture (in->width, in->height));
  CudapipePlanner plain = *planner;

  cudapipe_planner_move_on (&plain, planner->current);
  cudapipe_planner_add_launch (&plain, decoded, CUDAPIPE_PARITY_NONE);
  planner->current = decoded;
}

static void
add_pass (CudapipePlanner *planner, guint target)
{
  if (must_decode_first (planner, target))
    decode_first (planner);
  cudapipe_planner_add_launch (planner, target, CUDAPIPE_PARITY_NONE);
  cudapipe_planner_move_on (planner, target);
}

void
cudapipe_planner_finish_as_float (CudapipePlanner *planner)
{
  add_pass (planner,
      cudapipe_planner_add_temporary (planner, cudapipe_planner_working_picture (planner)));
}

void
cudapipe_planner_finish_into (CudapipePlanner *planner, guint target)
{
  if (must_see_pixels_once (planner) &&
      cudapipe_picture_needs_margin (
          &cudapipe_plan_image (planner->plan, target)->picture, planner->flags))
    cudapipe_planner_finish_as_float (planner);
  add_pass (planner, target);
}

gboolean
cudapipe_planner_goes_by_field (const CudapipePlanner *planner, guint link)
{
  return planner->request->interlaced && planner->chain->links[link].kernel->by_field;
}

void
cudapipe_planner_join_pass (CudapipePlanner *planner, guint link)
{
  if (planner->n_links++ == 0)
    planner->first_link = link;
}
