/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/pass.h"

#include "render/color.h"
#include "render/launch-shape.h"
#include "render/samplers/periodic.h"

#include <math.h>

/* Past this many loads for each pixel, a second launch is cheaper. */
#define MAX_GATHERED_TAPS 36
/* What is left in a product of matrices where a factor should be 0. */
#define ROUNDING_NOISE 1e-12

/* The input's axes, each for full-size and for subsampled components. */
typedef struct {
  CudapipeAxis x[2], y[2];
} Axes;

gboolean
cudapipe_picture_needs_margin (const CudapipePicture *picture)
{
  return picture->cosited_x || picture->cosited_y;
}

static CudapipeChroma
chroma_mode (int sub, gboolean cosited, gboolean fields)
{
  if (sub == 0)
    return CUDAPIPE_CHROMA_KEPT;
  if (fields)
    return CUDAPIPE_CHROMA_FIELD;
  return cosited ? CUDAPIPE_CHROMA_COSITED : CUDAPIPE_CHROMA_CENTRED;
}

static Axes
find_axes (const CudapipeStep *step, const CudapipePassJob *job)
{
  const CudapipePicture *in = &step->from.picture;
  const GstVideoRectangle *source = &job->placement.source, *target = &job->placement.target;
  const CudapipeOptions *options = &job->request->options;
  CudapipeTurn turn = cudapipe_turn_of_direction (job->placement.direction);
  Axes axes = {
    .x[0] = { in->width, source->x, source->w, turn.transposed ? target->h : target->w,
        turn.transposed ? turn.mirror_y : turn.mirror_x, FALSE, options->method,
        options->antialias },
    .y[0] = { in->height, source->y, source->h, turn.transposed ? target->w : target->h,
        turn.transposed ? turn.mirror_x : turn.mirror_y, job->request->interlaced, options->method,
        options->antialias },
  };

  axes.x[1] = axes.x[0];
  axes.x[1].sub = in->format.sub_x;
  axes.x[1].mode = chroma_mode (in->format.sub_x, in->cosited_x, FALSE);
  axes.y[1] = axes.y[0];
  axes.y[1].sub = in->format.sub_y;
  axes.y[1].mode = chroma_mode (in->format.sub_y, in->cosited_y, job->request->interlaced);
  return axes;
}

static void
plan_chroma (CudapipeStep *step, const CudapipePassJob *job, Axes *axes)
{
  const CudapipePicture *out = &step->to.picture;
  CudapipeRecipe *recipe = &step->recipe;
  CudapipeChroma write_x = chroma_mode (out->format.sub_x, out->cosited_x, FALSE);
  CudapipeChroma write_y =
      chroma_mode (out->format.sub_y, out->cosited_y, job->request->interlaced);
  gboolean may_keep = !recipe->borders && !recipe->transposed;

  if (may_keep && axes->x[1].sub == out->format.sub_x &&
      cudapipe_axis_keeps_chroma (&axes->x[1], write_x))
    axes->x[1].mode = write_x = CUDAPIPE_CHROMA_KEPT;
  if (may_keep && axes->y[1].sub == out->format.sub_y &&
      cudapipe_axis_keeps_chroma (&axes->y[1], write_y))
    axes->y[1].mode = write_y = CUDAPIPE_CHROMA_KEPT;

  /* A centred sample is the plain mean of its group too. */
  recipe->write_x = write_x == CUDAPIPE_CHROMA_CENTRED ? CUDAPIPE_CHROMA_KEPT : write_x;
  recipe->write_y = write_y == CUDAPIPE_CHROMA_CENTRED ? CUDAPIPE_CHROMA_KEPT : write_y;
  recipe->fields = job->request->interlaced && out->format.sub_y;
}

static CudapipeAffineArg
to_argument (const CudapipeAffine *affine)
{
  CudapipeAffineArg argument = { 0 };

  for (int i = 0; i < 12; i++)
    argument.rows[i / 4][i % 4] = affine->rows[i / 4][i % 4];
  return argument;
}

static gint32
find_terms (const CudapipeAffine *affine)
{
  gint32 terms = 0;

  for (int i = 0; i < 9; i++)
    terms |= (fabs (affine->rows[i / 3][i % 3]) > ROUNDING_NOISE) << i;
  return terms;
}

static void
plan_border (CudapipePassArg *pass, guint argb, const CudapipeAffine *encoder)
{
  double rgb[3] = { (argb >> 16 & 0xFF) / 255.0, (argb >> 8 & 0xFF) / 255.0,
    (argb & 0xFF) / 255.0 },
         encoded[3];

  cudapipe_affine_apply (encoder, rgb, encoded);
  for (int c = 0; c < 3; c++)
    pass->border[c] = encoded[c];
  pass->border[3] = (argb >> 24) / 255.0 * pass->encode.alpha_scale;
}

static void
plan_color (CudapipeStep *step, const CudapipePassJob *job)
{
  const CudapipePicture *in = &step->from.picture, *out = &step->to.picture;
  const CudapipeOptions *options = &job->request->options;
  CudapipeAffine decoder = cudapipe_color_decoder (in),
                 encoder = cudapipe_color_encoder (out, options);
  CudapipeRecipe *recipe = &step->recipe;
  gboolean to_float4 = out->format.packing == CUDAPIPE_PACKING_FLOAT && !out->is_tensor;

  if (job->is_last) {
    cudapipe_plan_light (job->request, recipe, &step->pass.light);
    recipe->dither =
        options->dither != GST_VIDEO_DITHER_NONE && out->format.packing < CUDAPIPE_PACKING_HALF;
  }
  recipe->clamp = out->is_tensor;
  recipe->encode = !to_float4 &&
      (step->n_links || recipe->light || recipe->clamp ||
          in->format.packing == CUDAPIPE_PACKING_FLOAT);
  if (!recipe->encode)
    decoder = cudapipe_affine_then (&decoder, &encoder);

  int alpha_depth = in->format.components[3].depth;
  step->pass.decode = to_argument (&decoder);
  step->pass.decode.alpha_scale =
      alpha_depth ? 1.0 / ((G_GUINT64_CONSTANT (1) << alpha_depth) - 1) : 0;
  step->pass.encode = to_argument (&encoder);
  step->pass.encode.alpha_scale = cudapipe_color_full_scale (&out->format);
  recipe->decode_terms = find_terms (&decoder);
  recipe->encode_terms = find_terms (&encoder);
  plan_border (&step->pass, options->border_color, &encoder);

  if (out->is_tensor && options->channel_order == CUDAPIPE_CHANNEL_ORDER_BGR) {
    recipe->out.components[0] = out->format.components[2];
    recipe->out.components[2] = out->format.components[0];
  }
}

static void
plan_sizes (CudapipeStep *step, const CudapipePassJob *job)
{
  const CudapipePicture *in = &step->from.picture, *out = &step->to.picture;
  const GstVideoRectangle *target = &job->placement.target;
  CudapipePassArg *pass = &step->pass;

  pass->in_width = in->width;
  pass->in_height = in->height;
  pass->out_width = out->width;
  pass->out_height = out->height;
  pass->out_chroma_rows =
      cudapipe_format_rows (&out->format, 1, out->height, job->request->interlaced);
  pass->left = target->x;
  pass->top = target->y;
  pass->width = target->w;
  pass->height = target->h;
  pass->row_step = job->request->interlaced ? 2 : 1;
  for (guint plane = 0; plane < 4; plane++)
    pass->out_row_bytes[plane] = cudapipe_format_row_bytes (&out->format, plane, out->width);
  step->recipe.borders = target->w != out->width || target->h != out->height;
}

static CudapipeTapsArg
add_taps (GByteArray *tables, const CudapipeTaps *taps)
{
  CudapipeTapsArg argument = { .first = tables->len, .count = taps->count, .length = taps->length };

  g_byte_array_append (tables, (guint8 *) taps->first, taps->length * sizeof (int));
  argument.weights = tables->len;
  g_byte_array_append (
      tables, (guint8 *) taps->weights, sizeof (float) * taps->length * taps->count);
  return argument;
}

/* Tiles read every tap, and the bottom field of a very short frame may not have them all. */
static gboolean
has_every_tap (const CudapipeAxis *axis, const CudapipeTaps *taps)
{
  return !axis->fields || taps->count <= axis->frame_length / 2 >> axis->sub;
}

static gboolean
plan_any_ratio (CudapipeStep *step, const Axes *axes, const CudapipeTaps *x, const CudapipeTaps *y,
    int n_kinds, GByteArray *tables)
{
  gboolean may_tile = !step->generic;

  for (int kind = 0; kind < n_kinds; kind++)
    may_tile &= has_every_tap (&axes->y[kind], &y[kind]);

  gboolean tiled = may_tile && cudapipe_shape_tiles (step, x, y, n_kinds);
  if (!tiled && x[0].count > 1 && y[0].count > 1 &&
      (gint64) x[0].count * y[0].count > MAX_GATHERED_TAPS)
    return FALSE;
  step->recipe.source = tiled ? CUDAPIPE_SOURCE_TILED : CUDAPIPE_SOURCE_GATHER;
  for (int kind = 0; kind < n_kinds; kind++) {
    step->pass.x[kind] = add_taps (tables, &x[kind]);
    step->pass.y[kind] = add_taps (tables, &y[kind]);
  }
  return TRUE;
}

static gboolean
plan_resampling (CudapipeStep *step, const Axes *axes, GByteArray *tables)
{
  int n_kinds = axes->x[1].sub || axes->y[1].sub ? 2 : 1;
  CudapipeTaps x[2] = { 0 }, y[2] = { 0 };

  for (int kind = 0; kind < n_kinds; kind++) {
    cudapipe_taps_init (&x[kind], &axes->x[kind]);
    cudapipe_taps_init (&y[kind], &axes->y[kind]);
  }
  gboolean planned = cudapipe_plan_periodic (step, axes->x, axes->y, x, y, n_kinds, tables) ||
      plan_any_ratio (step, axes, x, y, n_kinds, tables);
  for (int kind = 0; kind < n_kinds; kind++) {
    cudapipe_taps_clear (&x[kind]);
    cudapipe_taps_clear (&y[kind]);
  }
  return planned;
}

static gboolean
plan_source (CudapipeStep *step, const CudapipePassJob *job, const Axes *axes, GByteArray *tables)
{
  const CudapipePicture *in = &step->from.picture, *out = &step->to.picture;
  CudapipeRecipe *recipe = &step->recipe;
  gboolean by_field = job->request->interlaced && (in->format.sub_y || out->format.sub_y);

  if (job->has_filter) {
    recipe->source = CUDAPIPE_SOURCE_FILTER;
  } else if (in->format.model == CUDAPIPE_MODEL_BAYER) {
    recipe->source = CUDAPIPE_SOURCE_DEMOSAIC;
  } else if (!step->generic && !by_field &&
      cudapipe_placement_is_identity (&job->placement, in, out)) {
    recipe->source = CUDAPIPE_SOURCE_DIRECT;
    recipe->read_x = axes->x[1].mode;
    recipe->read_y = axes->y[1].mode;
  } else {
    return plan_resampling (step, axes, tables);
  }
  return TRUE;
}

gboolean
cudapipe_plan_pass (CudapipeStep *step, const CudapipePassJob *job, GByteArray *tables)
{
  Axes axes = find_axes (step, job);

  step->generic = job->request->generic && step->n_links == 0;
  step->recipe = (CudapipeRecipe){
    .in = step->from.picture.format,
    .out = step->to.picture.format,
    .transposed = cudapipe_turn_of_direction (job->placement.direction).transposed,
    .exactly_once = job->has_results,
  };
  plan_sizes (step, job);
  plan_chroma (step, job, &axes);
  plan_color (step, job);
  if (!plan_source (step, job, &axes, tables))
    return FALSE;
  if (step->recipe.source != CUDAPIPE_SOURCE_TILED)
    cudapipe_shape_blocks (step);
  return TRUE;
}
