/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/plan.h"

#include "render/color.h"
#include "render/pass.h"

/* A launch takes 4096 bytes of arguments, and each effect's are padded to 16. */
#define MAX_FUSED_PARAMS_SIZE (4096 - sizeof (CudapipePassArg) - 16)
#define SCRATCH_PITCH_ALIGNMENT 128

/* A pass grows until something needs a finished picture. */
typedef struct {
  CudapipePlan *plan;
  const CudapipeRequest *request;
  const CudapipeChain *chain;

  CudapipeSurface current;
  /* What the growing pass will do to it. */
  GstVideoRectangle source;
  GstVideoOrientationMethod direction;
  guint first_link, n_links;
  int filter_pass;
} Planner;

gsize
cudapipe_picture_lay_out (
    const CudapipePicture *picture, guint64 base, guint64 planes[4], gint32 pitches[4])
{
  const CudapipeFormat *format = &picture->format;
  gsize size = 0;

  for (guint plane = 0; plane < cudapipe_format_n_planes (format); plane++) {
    gsize row_bytes = cudapipe_format_row_bytes (format, plane, picture->width);
    int rows = cudapipe_format_rows (format, plane, picture->height, TRUE);

    planes[plane] = base + size;
    pitches[plane] =
        picture->is_tensor ? row_bytes : GST_ROUND_UP_N (row_bytes, SCRATCH_PITCH_ALIGNMENT);
    size += (gsize) pitches[plane] * rows;
  }
  return size;
}

static gboolean
is_same_format (const CudapipeFormat *one, const CudapipeFormat *other)
{
  return memcmp (one, other, sizeof *one) == 0;
}

static CudapipePicture
float_picture (int width, int height)
{
  return (CudapipePicture){ cudapipe_format_of_float4 (), width, height,
    { GST_VIDEO_COLOR_RANGE_0_255, GST_VIDEO_COLOR_MATRIX_RGB } };
}

/* What effects see: the picture at its final size, with no borders. */
static CudapipePicture
working_picture (const Planner *planner)
{
  return float_picture (planner->request->placement.target.w, planner->request->placement.target.h);
}

static CudapipeSurface
new_scratch (Planner *planner, const CudapipePicture *picture)
{
  guint number = planner->current.kind == CUDAPIPE_SURFACE_SCRATCH ? !planner->current.number : 0;
  gsize *size = &planner->plan->scratch_sizes[number];
  guint64 planes[4];
  gint32 pitches[4];

  *size = MAX (*size, cudapipe_picture_lay_out (picture, 0, planes, pitches));
  return (CudapipeSurface){ CUDAPIPE_SURFACE_SCRATCH, number, *picture };
}

static CudapipeSurface
output_surface (const Planner *planner)
{
  return (CudapipeSurface){ CUDAPIPE_SURFACE_OUTPUT, 0, planner->request->out };
}

static CudapipePlacement
placement_onto (const Planner *planner, const CudapipeSurface *target)
{
  GstVideoRectangle whole = { 0, 0, target->picture.width, target->picture.height };

  return (CudapipePlacement){ planner->source,
    target->kind == CUDAPIPE_SURFACE_OUTPUT ? planner->request->placement.target : whole,
    planner->direction };
}

static gboolean
has_work_pending (const Planner *planner)
{
  CudapipeSurface working = { CUDAPIPE_SURFACE_SCRATCH, 0, working_picture (planner) };
  CudapipePlacement placement = placement_onto (planner, &working);

  return planner->n_links ||
      !cudapipe_placement_is_identity (&placement, &planner->current.picture, &working.picture);
}

static gboolean
has_results_pending (const Planner *planner)
{
  for (guint i = 0; i < planner->n_links; i++) {
    if (cudapipe_kernel_has_field (
            planner->chain->links[planner->first_link + i].kernel, CUDAPIPE_FIELD_RESULT))
      return TRUE;
  }
  return FALSE;
}

static void
move_on (Planner *planner, const CudapipeStep *step)
{
  g_array_append_val (planner->plan->steps, *step);
  planner->current = step->to;
  planner->source = (GstVideoRectangle){ 0, 0, step->to.picture.width, step->to.picture.height };
  planner->direction = GST_VIDEO_ORIENTATION_IDENTITY;
  planner->n_links = planner->filter_pass = 0;
}

static gboolean
try_pass (Planner *planner, const CudapipeSurface *target)
{
  CudapipeStep step = { planner->current, *target, planner->first_link, planner->n_links };
  CudapipePassJob job = {
    .request = planner->request,
    .placement = placement_onto (planner, target),
    .has_filter = planner->n_links &&
        planner->chain->links[planner->first_link].kernel->entry == CUDAPIPE_ENTRY_FILTER,
    .has_results = has_results_pending (planner),
    .is_last = target->kind == CUDAPIPE_SURFACE_OUTPUT,
  };

  step.pass.pass = planner->filter_pass;
  if (!cudapipe_plan_pass (&step, &job, planner->plan->tables))
    return FALSE;
  move_on (planner, &step);
  return TRUE;
}

/* Does the first part of the pending geometry in a pass of its own, leaving the effects pending. */
static void
add_preliminary_pass (Planner *planner, int width, int height)
{
  CudapipePicture picture = float_picture (width, height);
  CudapipeSurface target = new_scratch (planner, &picture);
  guint n_links = planner->n_links;

  planner->n_links = 0;
  gboolean planned = try_pass (planner, &target);
  g_assert (planned);
  planner->n_links = n_links;
}

/* The demosaic reads the whole frame in place, so nothing may move in its pass. */
static void
demosaic_first (Planner *planner)
{
  GstVideoRectangle source = planner->source;
  GstVideoOrientationMethod direction = planner->direction;

  planner->source =
      (GstVideoRectangle){ 0, 0, planner->current.picture.width, planner->current.picture.height };
  planner->direction = GST_VIDEO_ORIENTATION_IDENTITY;
  add_preliminary_pass (planner, planner->source.w, planner->source.h);
  planner->source = source;
  planner->direction = direction;
}

/* The axis that leaves the smaller picture between the two passes goes first. But fields that are
 * flipped without being scaled move by a line. */
static void
scale_one_axis_first (Planner *planner)
{
  const GstVideoRectangle *target = &planner->request->placement.target;
  CudapipeTurn turn = cudapipe_turn_of_direction (planner->direction);
  gboolean flips_fields = planner->request->interlaced && turn.mirror_y;
  int width = turn.transposed ? planner->source.h : planner->source.w,
      height = turn.transposed ? planner->source.w : planner->source.h;

  if (!flips_fields && (gint64) target->w * height < (gint64) width * target->h)
    add_preliminary_pass (planner, target->w, height);
  else
    add_preliminary_pass (planner, width, target->h);
}

/* Which scratch surface is free depends on the passes before, so that is settled last. */
static void
add_pass (Planner *planner, CudapipeSurface target)
{
  CudapipePlacement placement = placement_onto (planner, &target);
  const CudapipePicture *current = &planner->current.picture;
  gboolean to_scratch = target.kind == CUDAPIPE_SURFACE_SCRATCH;

  if (current->format.model == CUDAPIPE_MODEL_BAYER &&
      (!cudapipe_placement_is_identity (&placement, current, &target.picture) ||
          (planner->request->interlaced && target.picture.format.sub_y)))
    demosaic_first (planner);
  for (;;) {
    if (to_scratch)
      target = new_scratch (planner, &target.picture);
    if (try_pass (planner, &target))
      return;
    scale_one_axis_first (planner);
  }
}

static void
finish_as_float (Planner *planner)
{
  add_pass (planner, (CudapipeSurface){ CUDAPIPE_SURFACE_SCRATCH, 0, working_picture (planner) });
}

static void
finish_into (Planner *planner, CudapipeSurface target)
{
  if (has_results_pending (planner) && cudapipe_picture_needs_margin (&target.picture))
    finish_as_float (planner);
  add_pass (planner, target);
}

static void
join_pass (Planner *planner, guint link)
{
  if (planner->n_links++ == 0)
    planner->first_link = link;
}

static void
plan_pixel_effect (Planner *planner, guint link)
{
  gsize size = 0;

  for (guint i = link - planner->n_links; i <= link; i++)
    size += GST_ROUND_UP_16 (planner->chain->links[i].kernel->params_size);
  if (size > MAX_FUSED_PARAMS_SIZE)
    finish_as_float (planner);
  join_pass (planner, link);
}

/* A filter reads each pixel many times, so it reads in place only what takes no work to decode. */
static gboolean
is_readable_as_image (const CudapipePicture *picture)
{
  return picture->format.model == CUDAPIPE_MODEL_RGB &&
      cudapipe_format_n_planes (&picture->format) == 1 &&
      picture->colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255;
}

static void
plan_filter (Planner *planner, guint link)
{
  for (guint pass = 0; pass < planner->chain->links[link].kernel->passes; pass++) {
    if (has_work_pending (planner) || !is_readable_as_image (&planner->current.picture))
      finish_as_float (planner);
    join_pass (planner, link);
    planner->filter_pass = pass;
  }
}

static CudapipeFormat
format_named (const char *name)
{
  CudapipeFormat format = cudapipe_format_of_float4 ();
  GstVideoFormat video = cudapipe_video_format_from_name (name);

  return video == GST_VIDEO_FORMAT_UNKNOWN ? format : cudapipe_format_of_video (video);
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
can_be_output (const Planner *planner, guint link, const CudapipePicture *picture)
{
  CudapipeRequest rest = *planner->request;

  rest.in = *picture;
  rest.in.colorimetry.primaries = planner->request->in.colorimetry.primaries;
  rest.in.colorimetry.transfer = planner->request->in.colorimetry.transfer;
  rest.placement.source = (GstVideoRectangle){ 0, 0, picture->width, picture->height };
  rest.placement.direction = GST_VIDEO_ORIENTATION_IDENTITY;
  return link + 1 == planner->chain->n_links && cudapipe_request_changes_nothing (&rest);
}

/* A format that is neither the input's nor the output's gets the input's matrix if it can. */
static CudapipePicture
picture_in_format (const Planner *planner, const CudapipeFormat *format)
{
  const CudapipePicture *in = &planner->request->in, *out = &planner->request->out;
  CudapipePicture picture = working_picture (planner);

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
  picture.width = planner->request->placement.target.w;
  picture.height = planner->request->placement.target.h;
  return picture;
}

/* Floating point loses nothing, so a kernel that takes it gets anything else only when it is alone
 * between two frames of that format. */
static CudapipePicture
choose_frame_picture (const Planner *planner, guint link)
{
  const CudapipeKernel *kernel = planner->chain->links[link].kernel;
  const CudapipeFormat *in = &planner->request->in.format, *out = &planner->request->out.format;
  CudapipeFormat float4 = cudapipe_format_of_float4 (),
                 rgba = cudapipe_format_of_video (GST_VIDEO_FORMAT_RGBA);
  const CudapipePicture *current = &planner->current.picture;
  gboolean untouched = !has_work_pending (planner);

  if (!kernel->formats) {
    gboolean keeps_mosaic =
        untouched && current->format.model == CUDAPIPE_MODEL_BAYER && !kernel->in_place;
    return picture_in_format (
        planner, in->model == CUDAPIPE_MODEL_BAYER && !keeps_mosaic ? &rgba : in);
  }
  if (untouched && find_format (kernel, &current->format) >= 0 &&
      (find_format (kernel, &float4) < 0 || can_be_output (planner, link, current)))
    return *current;

  CudapipeFormat first = format_named (kernel->formats[0]);
  const CudapipeFormat *choices[] = { &float4, out, in };
  for (guint i = 0; i < G_N_ELEMENTS (choices); i++) {
    if (find_format (kernel, choices[i]) >= 0)
      return picture_in_format (planner, choices[i]);
  }
  return picture_in_format (planner, &first);
}

static void
plan_frame_kernel (Planner *planner, guint link)
{
  const CudapipeKernel *kernel = planner->chain->links[link].kernel;
  CudapipePicture picture = choose_frame_picture (planner, link);
  CudapipeSurface scratch = { CUDAPIPE_SURFACE_SCRATCH, 0, picture };
  gboolean to_output = can_be_output (planner, link, &picture);
  gboolean is_ready = !has_work_pending (planner) &&
      is_same_format (&planner->current.picture.format, &picture.format);

  if (kernel->in_place && to_output)
    finish_into (planner, output_surface (planner));
  else if (!is_ready || (kernel->in_place && planner->current.kind != CUDAPIPE_SURFACE_SCRATCH))
    finish_into (planner, scratch);

  CudapipeStep step = { planner->current, planner->current, link, 1, .is_frame_kernel = TRUE };
  if (!kernel->in_place)
    step.to =
        to_output ? output_surface (planner) : new_scratch (planner, &planner->current.picture);
  step.format_index = MAX (find_format (kernel, &picture.format), 0);
  step.shared_bytes = kernel->shared_bytes;
  for (int axis = 0; axis < 2; axis++) {
    guint pixels = kernel->block[axis] * kernel->span[axis];
    step.block[axis] = kernel->block[axis];
    step.grid[axis] = ((axis ? picture.height : picture.width) + pixels - 1) / pixels;
  }
  planner->plan->exposes_input |= step.from.kind == CUDAPIPE_SURFACE_INPUT;
  move_on (planner, &step);
}

void
cudapipe_plan_init (CudapipePlan *plan, const CudapipeRequest *request, const CudapipeChain *chain)
{
  Planner planner = { plan, request, chain, { CUDAPIPE_SURFACE_INPUT, 0, request->in },
    request->placement.source, request->placement.direction };

  *plan = (CudapipePlan){ g_array_new (FALSE, FALSE, sizeof (CudapipeStep)), g_byte_array_new () };
  for (guint link = 0; link < chain->n_links; link++) {
    const CudapipeKernel *kernel = chain->links[link].kernel;

    if (cudapipe_kernel_has_field (kernel, CUDAPIPE_FIELD_PREVIOUS))
      finish_into (&planner,
          (CudapipeSurface){ CUDAPIPE_SURFACE_HISTORY, link, working_picture (&planner) });
    if (kernel->entry == CUDAPIPE_ENTRY_PIXEL)
      plan_pixel_effect (&planner, link);
    else if (kernel->entry == CUDAPIPE_ENTRY_FILTER)
      plan_filter (&planner, link);
    else
      plan_frame_kernel (&planner, link);
  }
  if (planner.current.kind != CUDAPIPE_SURFACE_OUTPUT)
    finish_into (&planner, output_surface (&planner));
}

void
cudapipe_plan_clear (CudapipePlan *plan)
{
  g_clear_pointer (&plan->steps, g_array_unref);
  g_clear_pointer (&plan->tables, g_byte_array_unref);
}
