/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/launch.h"

#include "render/axis.h"
#include "render/color.h"
#include "render/images.h"

#define WEIGHTS_THREADS 64

/* Of a temporary or kept image. */
static guint64
find_base (const CudapipeLaunch *launch, const CudapipeImage *image, gboolean of_last_frame)
{
  if (image->kind == CUDAPIPE_IMAGE_TEMPORARY)
    return launch->scratch + image->offset;
  return cudapipe_effect_state_find_kept (launch->effects[image->link],
      launch->dispatch->chain->links[image->link].kernel, image, of_last_frame);
}

static void
find_planes (const CudapipeLaunch *launch, const CudapipeImage *image, CudapipeFrameArg *frame)
{
  const CudapipePlanes *given = image->kind == CUDAPIPE_IMAGE_INPUT ? launch->in : launch->out;
  guint64 base = (guint64) given->data[0];

  if (image->kind == CUDAPIPE_IMAGE_TEMPORARY || image->kind == CUDAPIPE_IMAGE_KEPT) {
    base = find_base (launch, image, FALSE);
  } else if (!image->picture.is_tensor) {
    for (int plane = 0; plane < 4; plane++) {
      frame->planes[plane] = (guint64) given->data[plane];
      frame->pitches[plane] = given->pitch[plane];
    }
    return;
  }
  cudapipe_picture_lay_out (&image->picture, base, frame->planes, frame->pitches);
}

static CudapipeFrameArg
describe_frame (const CudapipeLaunch *launch, const CudapipePass *pass, guint number)
{
  const CudapipeImage *image = cudapipe_plan_image (&launch->dispatch->plan, number);
  const CudapipeMoment *now = &launch->moment;
  CudapipeFrameArg frame = {
    .width = image->picture.width,
    .height = cudapipe_picture_field (&image->picture, pass->field).height,
    .format = pass->format_index,
    .time = now->time,
    .index = now->index,
    .primaries = now->primaries,
    .transfer = now->transfer,
    .time_ns = now->time_ns,
    .interlaced = now->interlaced,
    .field = pass->field ? (int) pass->field : now->field,
    .cosited_x = image->picture.cosited_x,
    .cosited_y = image->picture.cosited_y,
  };

  if (pass->code == CUDAPIPE_CODE_FRAME) {
    CudapipeAffine decoder = cudapipe_color_decoder (&image->picture);

    for (int i = 0; i < 12; i++)
      frame.to_rgb[i / 4][i % 4] = decoder.rows[i / 4][i % 4];
  }
  find_planes (launch, image, &frame);
  for (int plane = 0; pass->field && plane < 4; plane++) {
    frame.planes[plane] += pass->field == CUDAPIPE_PARITY_BOTTOM ? frame.pitches[plane] : 0;
    frame.pitches[plane] *= 2;
  }
  return frame;
}

/* Where there is no last frame, this one stands in for it. */
static CudapipeHistoryArg
describe_history (
    const CudapipeLaunch *launch, const CudapipePass *pass, const CudapipeFrameArg *in)
{
  const CudapipeImage *image = cudapipe_plan_image (&launch->dispatch->plan, pass->kept);
  CudapipeFrameArg last = *in, kept = describe_frame (launch, pass, pass->kept);
  guint64 last_base = find_base (launch, image, TRUE);
  CudapipeHistoryArg history;

  if (last_base)
    cudapipe_picture_lay_out (&image->picture, last_base, last.planes, last.pitches);
  for (guint plane = 0; plane < 4; plane++) {
    history.last[plane] = (const char *) last.planes[plane];
    history.last_pitch[plane] = last.pitches[plane];
    history.kept[plane] = (char *) kept.planes[plane];
    history.kept_pitch[plane] = kept.pitches[plane];
    history.row_bytes[plane] = cudapipe_format_row_bytes (&image->picture.format, plane, in->width);
  }
  return history;
}

static void
complete_argument (const CudapipeLaunch *launch, const CudapipePass *pass,
    const CudapipeFrameArg *in, const CudapipeFrameArg *out, CudapipePassArg *argument)
{
  *argument = pass->argument;
  argument->out_aligned = TRUE;
  for (int plane = 0; plane < 4; plane++) {
    argument->in[plane] = (const char *) in->planes[plane];
    argument->in_pitch[plane] = in->pitches[plane];
    argument->out[plane] = (char *) out->planes[plane];
    argument->out_pitch[plane] = out->pitches[plane];
    argument->out_aligned &=
        (out->planes[plane] | out->pitches[plane]) % CUDAPIPE_KERNEL_ALIGNMENT == 0;
  }
  for (int kind = 0; kind < 2; kind++) {
    argument->x[kind] = cudapipe_axis_find_taps (&pass->weights.axes[0][kind], launch->tables);
    argument->y[kind] = cudapipe_axis_find_taps (&pass->weights.axes[1][kind], launch->tables);
  }
  if (pass->kept)
    argument->history = describe_history (launch, pass, in);
  argument->moment = launch->moment;
  argument->moment.field = in->field;
}

/* A buffer as one pass sees it. Up to its own function, it is the last frame's if it is kept, and
 * otherwise blank. */
static CudapipeImageArg
describe_buffer (const CudapipeLaunch *launch, const CudapipePass *pass, const CudapipeImage *image)
{
  gboolean is_due =
      pass->buffer && image->buffer >= pass->buffer && image->buffer->buffer.has_function;
  guint64 planes[4];
  gint32 pitches[4];

  if (is_due && image->kind != CUDAPIPE_IMAGE_KEPT)
    return (CudapipeImageArg){ launch->effects[image->link]->blank.pointer, 0, 1, 1 };
  cudapipe_picture_lay_out (&image->picture, find_base (launch, image, is_due), planes, pitches);

  CudapipeImageArg described = { planes[0], pitches[0], image->picture.width,
    image->picture.height };
  cudapipe_image_arg_narrow (&described, pass->field);
  return described;
}

/* A launch takes a copy of its arguments, so each pass may write them anew. */
static guint8 *
complete_params (const CudapipeLaunch *launch, const CudapipePass *pass, guint link)
{
  const CudapipePlan *plan = &launch->dispatch->plan;
  guint8 *params = launch->effects[link]->params[pass->field];

  for (guint i = 0; i < plan->images->len; i++) {
    const CudapipeImage *image = cudapipe_plan_image (plan, i);

    if (image->buffer && image->link == link)
      *(CudapipeImageArg *) (params + image->buffer->offset) =
          describe_buffer (launch, pass, image);
  }
  return params;
}

gboolean
cudapipe_launch_weights_kernel (CUfunction function, CudapipeWeightsArg *weights, guint n_entries,
    CUstream stream, GError **error)
{
  return CUDAPIPE_CALL (error, cuLaunchKernel, function, (n_entries - 1) / WEIGHTS_THREADS + 1, 4,
      1, WEIGHTS_THREADS, 1, 1, 0, stream, (gpointer[]){ weights }, NULL);
}

gboolean
cudapipe_launch_weights (const CudapipeLaunch *launch, const CudapipePass *pass, GError **error)
{
  CudapipeWeightsArg argument = pass->weights;

  if (pass->n_entries == 0)
    return TRUE;
  for (int i = 0; i < 4; i++)
    argument.axes[i / 2][i % 2].taps =
        cudapipe_axis_find_taps (&argument.axes[i / 2][i % 2], launch->tables);
  return cudapipe_launch_weights_kernel (
      cudapipe_program_find (launch->dispatch->program, &cudapipe_weights_pass)->function,
      &argument, pass->n_entries, launch->stream, error);
}

gboolean
cudapipe_launch_pass (const CudapipeLaunch *launch, const CudapipePass *pass, GError **error)
{
  const CudapipeLoadedKernel *kernel = cudapipe_program_find (launch->dispatch->program, pass);
  CudapipeFrameArg in = describe_frame (launch, pass, pass->from),
                   out = describe_frame (launch, pass, pass->to);
  gpointer arguments[2 + CUDAPIPE_MAX_CHAIN_LENGTH] = { &in, &out };
  guint n_arguments = 2;
  CudapipePassArg argument;

  if (pass->code != CUDAPIPE_CODE_FRAME) {
    complete_argument (launch, pass, &in, &out, &argument);
    arguments[0] = &argument;
    n_arguments = 1;
  }
  for (guint i = pass->first_link; i < pass->first_link + pass->n_links; i++)
    arguments[n_arguments++] = complete_params (launch, pass, i);

  if (kernel->suspect)
    cudapipe_driver_suspect (kernel->suspect);
  if (CUDAPIPE_CALL (error, cuLaunchKernel, kernel->function, pass->grid[0], pass->grid[1], 1,
          pass->block[0], pass->block[1], 1, pass->shared_bytes, launch->stream, arguments, NULL))
    return TRUE;
  if (pass->code == CUDAPIPE_CODE_FRAME && kernel->suspect)
    g_prefix_error (error, "Cannot launch %s with blocks of %ux%u: ", kernel->suspect,
        pass->block[0], pass->block[1]);
  return FALSE;
}
