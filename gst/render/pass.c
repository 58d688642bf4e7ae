/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/pass.h"

#include "render/axis.h"
#include "render/pass-color.h"
#include "render/prebuilt.h"
#include "render/samplers/sampler.h"

gboolean
cudapipe_picture_needs_margin (const CudapipePicture *picture, CudapipePlanFlags flags)
{
  /* The default siting depends on the size, so a general kernel is ready for either. */
  return (flags & CUDAPIPE_PLAN_GENERAL ? picture->format.sub_x : picture->cosited_x) ||
      picture->cosited_y;
}

static CudapipeChroma
chroma_mode (int sub, gboolean cosited, gboolean by_field)
{
  if (sub == 0)
    return CUDAPIPE_CHROMA_KEPT;
  if (by_field)
    return CUDAPIPE_CHROMA_FIELD;
  return cosited ? CUDAPIPE_CHROMA_COSITED : CUDAPIPE_CHROMA_CENTRED;
}

/* For the output's x if `vertical` is 0, and else for its y. */
static CudapipeAxis
find_axis (const CudapipePassJob *job, gboolean vertical, gboolean of_chroma)
{
  const GstVideoRectangle *source = &job->placement.source, *target = &job->placement.target;
  const CudapipeOptions *options = &job->request->options;
  const CudapipePicture *in = &job->in;
  CudapipeTurn turn = cudapipe_turn_of_direction (job->placement.direction);
  gboolean reads_down = vertical != turn.transposed;
  CudapipeAxis axis = {
    .frame_length = reads_down ? in->height : in->width,
    .crop_start = reads_down ? source->y : source->x,
    .crop_length = reads_down ? source->h : source->w,
    .start = vertical ? target->y : target->x,
    .length = vertical ? target->h : target->w,
    .mirrored = vertical ? turn.mirror_y : turn.mirror_x,
    .fields = reads_down && job->interlaced,
    .one_field = reads_down ? job->field : CUDAPIPE_PARITY_NONE,
    .method = options->method,
    .antialias = options->antialias,
  };

  if (of_chroma) {
    axis.sub = reads_down ? in->format.sub_y : in->format.sub_x;
    axis.mode = chroma_mode (
        axis.sub, reads_down ? in->cosited_y : in->cosited_x, axis.fields || axis.one_field);
  }
  return axis;
}

/* Where nothing but a matrix lies between the chroma that is read and the chroma that is written,
 * the two filters fold into one, and no pixel needs chroma of its own. */
static gboolean
can_fold_chroma (const CudapipePass *pass, const CudapipePassJob *job)
{
  const CudapipeFormat *in = &job->in.format, *out = &job->out.format;

  return (in->sub_x || in->sub_y) && out->sub_x == 1 && out->packing != CUDAPIPE_PACKING_V210 &&
      !pass->argument.recipe.geometry.borders && !(job->interlaced && out->sub_y) &&
      cudapipe_pass_keeps_luma_apart (pass);
}

static void
work_out_chroma (CudapipePass *pass, const CudapipePassJob *job)
{
  CudapipeRecipe *recipe = &pass->argument.recipe;
  CudapipeGeometry *geometry = &recipe->geometry;
  const int subs[] = { job->out.format.sub_x, job->out.format.sub_y };
  CudapipeChroma modes[] = { chroma_mode (subs[0], job->out.cosited_x, FALSE),
    chroma_mode (subs[1], job->out.cosited_y, job->interlaced || job->field) };
  gboolean keeps_all = TRUE;

  for (int i = 0; i < 2; i++) {
    CudapipeAxis *axis = &pass->weights.axes[i][1];
    gboolean keeps = !job->resamples_chroma && !geometry->borders && !geometry->transposed &&
        axis->sub == subs[i] && cudapipe_axis_keeps_chroma (axis, modes[i]);

    if (keeps)
      axis->mode = CUDAPIPE_CHROMA_KEPT;
    /* A centred sample is the plain mean of its group too. */
    if (keeps || modes[i] == CUDAPIPE_CHROMA_CENTRED)
      modes[i] = CUDAPIPE_CHROMA_KEPT;
    keeps_all &= keeps;
  }
  /* The direct sampler cannot fold filters, and the tiled one must give the same bytes. */
  gboolean folds = can_fold_chroma (pass, job) &&
      (keeps_all || !cudapipe_placement_is_identity (&job->placement, &job->in, &job->out));
  for (int i = 0; i < 2; i++) {
    if (folds && subs[i]) {
      pass->weights.axes[i][1].out_sub = subs[i];
      pass->weights.axes[i][1].out_mode = modes[i];
      modes[i] = CUDAPIPE_CHROMA_READY;
    }
  }
  if (job->has_filter || pass->kept) {
    geometry->read_x = pass->weights.axes[0][1].mode;
    geometry->read_y = pass->weights.axes[1][1].mode;
  }
  geometry->write_x = modes[0];
  geometry->write_y = modes[1];
  geometry->fields = job->interlaced && subs[1];
  if (recipe->is_general || modes[0] == CUDAPIPE_CHROMA_COSITED)
    recipe->margin_x = (1 << subs[0]) / 2;
  recipe->margin_y = recipe->is_general ? job->out.cosited_y : modes[1] == CUDAPIPE_CHROMA_COSITED;
}

static void
work_out_sizes (CudapipePassArg *argument, const CudapipePassJob *job)
{
  const CudapipePicture *out = &job->out;
  const GstVideoRectangle *target = &job->placement.target;
  CudapipeGeometry *geometry = &argument->recipe.geometry;

  argument->in_width = job->in.width;
  argument->in_height = job->in.height;
  argument->out_width = out->width;
  argument->out_height = out->height;
  /* Our own images have room for each field's last row. */
  argument->out_chroma_rows = cudapipe_format_rows (
      &out->format, 1, job->is_last ? out->height : GST_ROUND_UP_4 (out->height), job->interlaced);
  argument->left = target->x;
  argument->top = target->y;
  argument->width = target->w;
  argument->height = target->h;
  argument->row_step = job->interlaced ? 2 : 1;
  for (guint plane = 0; plane < 4; plane++)
    argument->out_row_bytes[plane] = cudapipe_format_row_bytes (&out->format, plane, out->width);
  geometry->borders = target->w != out->width || target->h != out->height;
  geometry->transposed = cudapipe_turn_of_direction (job->placement.direction).transposed;
}

static void
work_out_alpha (CudapipePass *pass, const CudapipePassJob *job)
{
  CudapipeRecipe *recipe = &pass->argument.recipe;
  gboolean wanted = job->request->options.alpha_mode == CUDAPIPE_ALPHA_MODE_WEIGHTED &&
      recipe->in.components[3].depth && !recipe->in.sub_x && !job->has_filter;

  recipe->geometry.weighted = wanted && cudapipe_placement_scales (&job->placement);
  recipe->may_weight = recipe->is_general ? wanted : recipe->geometry.weighted;
  if (!recipe->may_weight && !pass->n_links && !recipe->out.components[3].depth)
    recipe->in.components[3] = (CudapipeComponent){ 0 };
}

static CudapipeCode
choose_code (CudapipePass *pass, const CudapipePassJob *job)
{
  if (pass->n_links == 0 && job->flags & CUDAPIPE_PLAN_COMMON &&
      cudapipe_common_kernel_serves (&pass->argument))
    return CUDAPIPE_CODE_COMMON;
  return pass->n_links == 0 && job->flags & CUDAPIPE_PLAN_GENERIC ? CUDAPIPE_CODE_GENERIC
                                                                  : CUDAPIPE_CODE_RECIPE;
}

void
cudapipe_pass_work_out (CudapipePass *pass, const CudapipePassJob *job, gsize *tables_size)
{
  pass->argument.recipe.is_general = (job->flags & CUDAPIPE_PLAN_GENERAL) != 0;
  pass->argument.recipe.exactly_once = job->exactly_once;
  pass->argument.recipe.sees_hdr =
      pass->n_links && cudapipe_transfer_is_hdr (job->request->in.colorimetry.transfer);
  for (int i = 0; i < 4; i++)
    pass->weights.axes[i / 2][i % 2] = find_axis (job, i / 2, i % 2);
  work_out_sizes (&pass->argument, job);
  cudapipe_pass_work_out_color (pass, job);
  work_out_alpha (pass, job);
  work_out_chroma (pass, job);
  pass->code = choose_code (pass, job);
  pass->sampler = cudapipe_sampler_for (pass, job);
  pass->sampler->shape (pass, job, tables_size);
}

CudapipeRecipe
cudapipe_pass_compiled_recipe (const CudapipePass *pass)
{
  CudapipeRecipe recipe = pass->argument.recipe;

  if (recipe.is_general)
    recipe.geometry = (CudapipeGeometry){ 0 };
  return recipe;
}
