/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/pass-color.h"

#include "render/color.h"

#include <math.h>

/* What is left in a product of matrices where a factor should be 0. */
#define ROUNDING_NOISE 1e-12

/* Sets of a matrix's factors, with a bit for each, row by row. */
#define ALL_TERMS 0777
#define LUMA_CHROMA_TERMS 0116

static gboolean
lies_before (const CudapipeComponent *one, const CudapipeComponent *other)
{
  if (one->plane != other->plane)
    return one->plane < other->plane;
  return one->offset != other->offset ? one->offset < other->offset : one->shift < other->shift;
}

/* BGRA and RGBA, or NV21 and NV12, differ only in their matrix. So that they share a kernel,
 * colours are sorted into their order in memory. Gives the matrix that sorts them. */
static CudapipeAffine
sort_components (CudapipeFormat *format)
{
  const CudapipeFormat given = *format;
  int first = format->model == CUDAPIPE_MODEL_RGB ? 0 : format->model == CUDAPIPE_MODEL_YUV ? 1 : 3;
  CudapipeAffine sorter = { 0 };

  for (int c = 0; c < 3; c++) {
    int place = MIN (c, first);

    /* v210's components all claim one place, and stay as they are. */
    for (int other = first; c >= first && other < 3; other++) {
      place += lies_before (&given.components[other], &given.components[c]) ||
          (other < c && !lies_before (&given.components[c], &given.components[other]));
    }
    format->components[place] = given.components[c];
    sorter.rows[place][c] = 1;
  }
  return sorter;
}

static CudapipeAffineArg
to_argument (const CudapipeAffine *affine)
{
  CudapipeAffineArg argument = { 0 };

  for (int i = 0; i < 12; i++) {
    double value = affine->rows[i / 4][i % 4];
    argument.rows[i / 4][i % 4] = fabs (value) > ROUNDING_NOISE ? value : 0;
  }
  return argument;
}

static int
find_terms (const CudapipeAffineArg *affine)
{
  int terms = 0;

  for (int i = 0; i < 9; i++)
    terms |= (affine->rows[i / 3][i % 3] != 0) << i;
  return terms;
}

gboolean
cudapipe_pass_keeps_luma_apart (const CudapipePass *pass)
{
  return !pass->argument.recipe.encode &&
      !(find_terms (&pass->argument.decode) & LUMA_CHROMA_TERMS);
}

static void
set_border (CudapipePassArg *argument, const CudapipePassJob *job, const CudapipeAffine *encoder)
{
  guint argb = job->request->options.border_color;
  double rgb[3] = { (argb >> 16 & 0xFF) / 255.0, (argb >> 8 & 0xFF) / 255.0,
    (argb & 0xFF) / 255.0 };
  double encoded[3], alpha = job->out.format.components[3].depth ? (argb >> 24) / 255.0 : 1;

  cudapipe_light_place_graphic (&job->out, rgb);
  cudapipe_affine_apply (encoder, rgb, encoded);
  for (int c = 0; c < 3; c++)
    argument->border[c] = encoded[c];
  argument->border[3] = alpha * argument->encode.alpha_scale;
}

static void
set_legal_codes (CudapipePassArg *argument, const CudapipePassJob *job)
{
  const CudapipeFormat *format = &job->out.format;
  CudapipeLegalize legalize = job->request->options.legalize;

  if (legalize == CUDAPIPE_LEGALIZE_NONE || job->out.is_tensor ||
      job->out.colorimetry.range != GST_VIDEO_COLOR_RANGE_16_235)
    return;
  double unit = 1 << (format->components[0].depth - 8);
  double scale = cudapipe_color_full_scale (format) / (256 * unit - 1);

  argument->recipe.legalize = TRUE;
  for (int c = 0; c < 3; c++) {
    double white = format->model == CUDAPIPE_MODEL_YUV && c > 0 ? 240 : 235;

    argument->lowest[c] = scale * (legalize == CUDAPIPE_LEGALIZE_NOMINAL ? 16 * unit : unit);
    argument->highest[c] =
        scale * (legalize == CUDAPIPE_LEGALIZE_NOMINAL ? white * unit : 255 * unit - 1);
  }
}

static void
choose_stages (CudapipePass *pass, const CudapipePassJob *job)
{
  CudapipeRecipe *recipe = &pass->argument.recipe;
  gboolean to_float4 = job->out.format.packing == CUDAPIPE_PACKING_FLOAT && !job->out.is_tensor;

  if (job->is_last) {
    cudapipe_plan_light (job->request, recipe, &pass->argument.light);
    recipe->dither = job->request->options.dither != GST_VIDEO_DITHER_NONE &&
        job->out.format.packing < CUDAPIPE_PACKING_HALF;
    set_legal_codes (&pass->argument, job);
  }
  recipe->clamp = job->out.is_tensor;
  recipe->encode = !to_float4 &&
      (pass->n_links || recipe->light || recipe->clamp ||
          job->in.format.packing == CUDAPIPE_PACKING_FLOAT);
}

void
cudapipe_pass_work_out_color (CudapipePass *pass, const CudapipePassJob *job)
{
  const CudapipeOptions *options = &job->request->options;
  CudapipePassArg *argument = &pass->argument;
  CudapipeRecipe *recipe = &argument->recipe;
  CudapipeAffine decoder = cudapipe_color_decoder (&job->in),
                 encoder = cudapipe_color_encoder (&job->out, options);
  int alpha_depth = job->in.format.components[3].depth;

  recipe->in = job->in.format;
  recipe->out = job->out.format;
  if (job->out.is_tensor && options->channel_order == CUDAPIPE_CHANNEL_ORDER_BGR) {
    recipe->out.components[0] = job->out.format.components[2];
    recipe->out.components[2] = job->out.format.components[0];
  }
  choose_stages (pass, job);

  CudapipeAffine sorter = sort_components (&recipe->out);
  encoder = cudapipe_affine_then (&encoder, &sorter);
  sorter = sort_components (&recipe->in);
  sorter = cudapipe_affine_invert_matrix (&sorter);
  decoder = cudapipe_affine_then (&sorter, &decoder);
  if (!recipe->encode)
    decoder = cudapipe_affine_then (&decoder, &encoder);

  argument->decode = to_argument (&decoder);
  argument->decode.alpha_scale = alpha_depth ? 1 / (ldexp (1, alpha_depth) - 1) : 0;
  argument->encode = to_argument (&encoder);
  argument->encode.alpha_scale = cudapipe_color_full_scale (&job->out.format);
  set_border (argument, job, &encoder);

  recipe->decode_terms = find_terms (&argument->decode);
  recipe->encode_terms = find_terms (&argument->encode);
  /* The default matrix depends on the size, and with it the factors that are 0. */
  if (job->flags & CUDAPIPE_PLAN_GENERAL && job->in.format.model == CUDAPIPE_MODEL_YUV)
    recipe->decode_terms = ALL_TERMS;
}
