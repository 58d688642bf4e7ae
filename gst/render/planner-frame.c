/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plans frame kernels, each of which needs the picture in one of its formats. */
#include "render/planner.h"

#include "cuda/fail.h"
#include "render/images.h"

static gboolean
is_same_format (const CudapipeFormat *one, const CudapipeFormat *other)
{
  return memcmp (one, other, sizeof *one) == 0;
}

static CudapipeFormat
format_named (const char *name)
{
  CudapipeFormat format;
  GstVideoFormat video = cudapipe_video_format_from_name (name);

  if (video != GST_VIDEO_FORMAT_UNKNOWN)
    return cudapipe_format_of_video (video);
  return cudapipe_format_of_bayer (name, &format) ? format : cudapipe_format_of_float4 ();
}

/* The first of a frame kernel's formats that a picture can be converted to, or NULL. */
static const char *
first_reachable_format (const CudapipeKernel *kernel)
{
  char **name = kernel->formats;

  while (*name && format_named (*name).model == CUDAPIPE_MODEL_BAYER)
    name++;
  return *name;
}

static int
find_format (const CudapipeKernel *kernel, const CudapipeFormat *format)
{
  for (int i = 0; kernel->formats && kernel->formats[i]; i++) {
    CudapipeFormat listed = format_named (kernel->formats[i]);
    if (is_same_format (&listed, format))
      return i;
  }
  return -1;
}

/* Whether a frame kernel that makes `picture` can write it straight to the output. */
static gboolean
can_be_output (const CudapipePlanner *planner, guint link, const CudapipePicture *picture)
{
  CudapipeRequest rest = *planner->request;

  rest.in = *picture;
  rest.in.colorimetry.primaries = planner->request->in.colorimetry.primaries;
  rest.in.colorimetry.transfer = planner->request->in.colorimetry.transfer;
  rest.placement.source = (GstVideoRectangle){ 0, 0, picture->width, picture->height };
  rest.placement.direction = GST_VIDEO_ORIENTATION_IDENTITY;
  return link + 1 == planner->chain->n_links && !(planner->flags & CUDAPIPE_PLAN_GENERAL) &&
      cudapipe_request_changes_nothing (&rest);
}

/* A format that is neither the input's nor the output's gets the input's matrix if it can. */
static CudapipePicture
picture_in_format (const CudapipePlanner *planner, const CudapipeFormat *format)
{
  const CudapipePicture *in = &planner->request->in, *out = &planner->request->out;
  CudapipePicture picture = cudapipe_planner_working_picture (planner);

  if (is_same_format (format, &in->format)) {
    picture = *in;
  } else if (is_same_format (format, &out->format) && !out->is_tensor) {
    picture = *out;
  } else if (format->model != CUDAPIPE_MODEL_RGB) {
    gboolean from_yuv = in->format.model == CUDAPIPE_MODEL_YUV,
             to_yuv = format->model == CUDAPIPE_MODEL_YUV;
    picture.colorimetry.matrix = from_yuv ? in->colorimetry.matrix : GST_VIDEO_COLOR_MATRIX_BT709;
    if (to_yuv)
      picture.colorimetry.range = from_yuv ? in->colorimetry.range : GST_VIDEO_COLOR_RANGE_16_235;
    picture.cosited_x = format->sub_x && in->cosited_x;
    picture.cosited_y = format->sub_y && in->cosited_y;
  }
  picture.format = *format;
  picture.width = planner->size.w;
  picture.height = planner->size.h;
  return picture;
}

/* A built-in effect must give the same picture from the planes as from floats. It takes RGB to have
 * the full range, and at the edges it needs whole groups of chroma, which lie between the rows. It
 * rounds without dither. */
static gboolean
planes_give_the_same (const CudapipePlanner *planner, const CudapipePicture *picture)
{
  const CudapipeFormat *format = &picture->format;
  int group_height = format->sub_y ? 2 << planner->request->interlaced : 1;

  if (planner->request->options.dither != GST_VIDEO_DITHER_NONE)
    return FALSE;
  if (format->model == CUDAPIPE_MODEL_RGB)
    return picture->colorimetry.range != GST_VIDEO_COLOR_RANGE_16_235;
  return picture->width % (1 << format->sub_x) == 0 && picture->height % group_height == 0 &&
      !picture->cosited_y;
}

/* Whether the kernel can be given the current picture as it is. Floating point loses nothing, so a
 * kernel that takes it mostly gets anything else only when it is alone between two frames of that
 * format. */
static gboolean
takes_current_picture (const CudapipePlanner *planner, guint link)
{
  const CudapipeKernel *kernel = planner->chain->links[link].kernel;
  const CudapipePicture *current = cudapipe_planner_current_picture (planner);
  const CudapipeFormat *format = &current->format, *out = &planner->request->out.format;
  CudapipeFormat float4 = cudapipe_format_of_float4 ();

  if (kernel->takes_any_format) {
    if (current->is_tensor || format->model == CUDAPIPE_MODEL_BAYER)
      return FALSE;
    /* It changes some pixels, and must keep the bytes of the others. Floats would resample their
     * chroma, so it gets the planes wherever the output could keep that. */
    if (kernel->in_place)
      return format->sub_x ? format->sub_x == out->sub_x : is_same_format (format, out);
    if (format->sub_x > 1 || format->packing == CUDAPIPE_PACKING_V210)
      return FALSE;
  } else if (find_format (kernel, format) < 0) {
    return FALSE;
  }
  return find_format (kernel, &float4) < 0 ||
      (can_be_output (planner, link, current) &&
          (!kernel->built_in || planes_give_the_same (planner, current)));
}

static CudapipePicture
choose_frame_picture (const CudapipePlanner *planner, guint link)
{
  const CudapipeKernel *kernel = planner->chain->links[link].kernel;
  const CudapipeFormat *in = &planner->request->in.format, *out = &planner->request->out.format;
  CudapipeFormat float4 = cudapipe_format_of_float4 (),
                 rgba = cudapipe_format_of_video (GST_VIDEO_FORMAT_RGBA);
  const CudapipePicture *current = cudapipe_planner_current_picture (planner);
  gboolean untouched = !cudapipe_planner_has_work_pending (planner);

  if (!kernel->formats) {
    gboolean keeps_mosaic =
        untouched && current->format.model == CUDAPIPE_MODEL_BAYER && !kernel->in_place;
    return picture_in_format (
        planner, in->model == CUDAPIPE_MODEL_BAYER && !keeps_mosaic ? &rgba : in);
  }
  if (untouched && takes_current_picture (planner, link))
    return *current;

  CudapipeFormat first = format_named (first_reachable_format (kernel));
  const CudapipeFormat *choices[] = { &float4, out, in };
  for (guint i = 0; i < G_N_ELEMENTS (choices); i++) {
    if (choices[i]->model != CUDAPIPE_MODEL_BAYER && find_format (kernel, choices[i]) >= 0)
      return picture_in_format (planner, choices[i]);
  }
  return picture_in_format (planner, &first);
}

static void
add_frame_launch (CudapipePlanner *planner, guint link, guint target, CudapipeParity field)
{
  const CudapipeKernel *kernel = planner->chain->links[link].kernel;
  CudapipePicture picture =
      cudapipe_picture_field (cudapipe_planner_current_picture (planner), field);
  CudapipePass pass = { planner->current, target, field, link, 1, CUDAPIPE_CODE_FRAME };

  pass.format_index = MAX (find_format (kernel, &picture.format), 0);
  pass.is_for_one_format = kernel->is_told_format;
  pass.argument.recipe.in = picture.format;
  pass.shared_bytes = kernel->shared_bytes;
  for (int axis = 0; axis < 2; axis++) {
    guint pixels = kernel->block[axis] * kernel->span[axis];
    pass.block[axis] = kernel->block[axis];
    pass.grid[axis] = ((axis ? picture.height : picture.width) + pixels - 1) / pixels;
  }
  if (picture.height > 0)
    g_array_append_val (planner->plan->passes, pass);
}

void
cudapipe_planner_add_frame_kernel (CudapipePlanner *planner, guint link)
{
  const CudapipeKernel *kernel = planner->chain->links[link].kernel;
  CudapipePicture picture = choose_frame_picture (planner, link);
  /* Only our own images are sure to have the last row of chroma of each field. */
  gboolean needs_own_images = cudapipe_planner_goes_by_field (planner, link) &&
      picture.format.sub_y && !(kernel->built_in && picture.height % 4 == 0);
  gboolean to_output = can_be_output (planner, link, &picture) && !needs_own_images;
  gboolean is_ready = !cudapipe_planner_has_work_pending (planner) &&
      is_same_format (&cudapipe_planner_current_picture (planner)->format, &picture.format);
  gboolean is_temporary =
      cudapipe_plan_image (planner->plan, planner->current)->kind == CUDAPIPE_IMAGE_TEMPORARY;
  /* One that takes any format can also copy as it goes. It works in place only on our own floats.
   */
  gboolean in_place = kernel->in_place &&
      (!kernel->takes_any_format ||
          (picture.format.packing == CUDAPIPE_PACKING_FLOAT && (is_temporary || !is_ready)));

  if (in_place && to_output)
    cudapipe_planner_finish_into (planner, CUDAPIPE_OUTPUT_IMAGE);
  else if (!is_ready || ((in_place || needs_own_images) && !is_temporary))
    cudapipe_planner_finish_into (planner, cudapipe_planner_add_temporary (planner, picture));

  guint target = planner->current;
  if (!in_place)
    target = to_output
        ? CUDAPIPE_OUTPUT_IMAGE
        : cudapipe_planner_add_temporary (planner, *cudapipe_planner_current_picture (planner));
  if (cudapipe_planner_goes_by_field (planner, link)) {
    add_frame_launch (planner, link, target, CUDAPIPE_PARITY_TOP);
    add_frame_launch (planner, link, target, CUDAPIPE_PARITY_BOTTOM);
  } else {
    add_frame_launch (planner, link, target, CUDAPIPE_PARITY_NONE);
  }
  planner->plan->exposes_input |= planner->current == CUDAPIPE_INPUT_IMAGE && !kernel->built_in;
  cudapipe_planner_move_on (planner, target);
}

guint
cudapipe_planner_count_raw_links (const CudapipeRequest *request, const CudapipeChain *chain)
{
  guint count = 0;

  while (request->in.format.model == CUDAPIPE_MODEL_BAYER && count < chain->n_links &&
      find_format (chain->links[count].kernel, &request->in.format) >= 0)
    count++;
  return count;
}

gboolean
cudapipe_planner_takes_only_mosaics (const CudapipeKernel *kernel)
{
  return kernel->formats && !first_reachable_format (kernel);
}

gboolean
cudapipe_plan_check (const CudapipeRequest *request, const CudapipeChain *chain, GError **error)
{
  for (guint link = cudapipe_planner_count_raw_links (request, chain); link < chain->n_links;
       link++) {
    if (cudapipe_planner_takes_only_mosaics (chain->links[link].kernel))
      return CUDAPIPE_FAIL (error, EFFECT,
          "%s takes only Bayer formats, and nothing can be converted to those. The input must be "
          "in one of them, and every effect before it must take that format too.",
          chain->links[link].kernel->origin);
  }
  return TRUE;
}

void
cudapipe_planner_add_raw_kernel (CudapipePlanner *planner, guint link)
{
  guint target = planner->chain->links[link].kernel->in_place
      ? planner->current
      : cudapipe_planner_add_temporary (planner, planner->request->in);

  add_frame_launch (planner, link, target, CUDAPIPE_PARITY_NONE);
  planner->plan->exposes_input = TRUE;
  planner->current = target;
}
