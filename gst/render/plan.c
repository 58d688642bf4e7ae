/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/plan.h"

#include "cuda/fail.h"
#include "render/images.h"
#include "render/pass.h"
#include "render/prebuilt.h"
#include "render/samplers/sampler.h"

/* A launch takes 4096 bytes of arguments, and each effect's are padded to 16. */
#define MAX_FUSED_PARAMS_SIZE (4096 - sizeof (CudapipePassArg) - 16)

/* Past this many reads for each pixel of the input, it is quicker to decode that once, in a pass of
 * its own. A filter that keeps the size has a window, where most reads find their pixel decoded. */
#define MAX_READS 2
#define MAX_READS_WITH_WINDOW 32

enum {
  INPUT_IMAGE,
  OUTPUT_IMAGE,
};

/* A pass grows until something needs a finished image. */
typedef struct {
  CudapipePlan *plan;
  const CudapipeRequest *request;
  const CudapipeChain *chain;
  CudapipePlanFlags flags;
  GstVideoRectangle size; /* of the picture that effects see, with no borders */
  guint current;          /* the last image that was finished */

  /* What the growing pass will do to it. */
  gboolean is_placed; /* the crop, turn and scaling are behind it */
  guint first_link, n_links;
  int repetition;
  const CudapipeField *buffer; /* if it runs that buffer's function, and not the entry point */
} Planner;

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

static CudapipePicture
working_picture (const Planner *planner)
{
  return float_picture (planner->size.w, planner->size.h);
}

/* Valid until the next image is added. */
static const CudapipePicture *
current_picture (const Planner *planner)
{
  return &cudapipe_plan_image (planner->plan, planner->current)->picture;
}

static guint
add_image (Planner *planner, CudapipeImageKind kind, CudapipePicture picture)
{
  g_array_append_vals (planner->plan->images, &(CudapipeImage){ kind, picture }, 1);
  return planner->plan->images->len - 1;
}

static guint
add_temporary (Planner *planner, CudapipePicture picture)
{
  return add_image (planner, CUDAPIPE_IMAGE_TEMPORARY, picture);
}

static CudapipePlacement
placement_between (const Planner *planner, const CudapipePicture *in, const CudapipePicture *out)
{
  CudapipePlacement placement = planner->request->placement;

  if (planner->is_placed) {
    placement.source = (GstVideoRectangle){ 0, 0, in->width, in->height };
    placement.direction = GST_VIDEO_ORIENTATION_IDENTITY;
  }
  placement.target = (GstVideoRectangle){ 0, 0, out->width, out->height };
  return placement;
}

/* A general plan is ready for the picture to move, even while it does not. */
static gboolean
has_move_pending (const Planner *planner)
{
  CudapipePicture working = working_picture (planner);
  CudapipePlacement placement = placement_between (planner, current_picture (planner), &working);

  return !planner->is_placed &&
      (planner->flags & CUDAPIPE_PLAN_GENERAL ||
          !cudapipe_placement_is_identity (&placement, current_picture (planner), &working));
}

static gboolean
has_work_pending (const Planner *planner)
{
  return planner->n_links || has_move_pending (planner);
}

static gboolean
must_see_pixels_once (const Planner *planner)
{
  for (guint i = 0; i < planner->n_links; i++) {
    const CudapipeKernel *kernel = planner->chain->links[planner->first_link + i].kernel;

    if (kernel->has_variables || kernel->entry_writes)
      return TRUE;
  }
  return FALSE;
}

static void
move_on (Planner *planner, guint image)
{
  planner->current = image;
  planner->is_placed = TRUE;
  planner->n_links = planner->repetition = 0;
}

static gboolean
filter_reads_little (const CudapipeKernel *kernel)
{
  return kernel->entry == CUDAPIPE_ENTRY_FILTER &&
      kernel->n_reads <= (kernel->resizes ? MAX_READS : MAX_READS_WITH_WINDOW);
}

/* A buffer of a fixed size sums the picture up, and so reads each pixel about once. */
static gboolean
buffers_read_little (const CudapipeKernel *kernel)
{
  double n_reads = 0;

  for (guint i = 0; i < kernel->n_fields; i++) {
    const CudapipeBuffer *buffer = &kernel->fields[i].buffer;

    if (buffer->has_function && !buffer->width) {
      double scale = (double) buffer->scale.n / buffer->scale.d;
      n_reads += buffer->n_reads * scale * scale;
    }
  }
  return n_reads <= MAX_READS;
}

/* Adds the growing pass, for one field or for the whole frame. */
static void
add_launch (Planner *planner, guint target, CudapipeParity field)
{
  CudapipePass pass = { planner->current, target, field, planner->first_link, planner->n_links };
  CudapipePassJob job = {
    .request = planner->request,
    .flags = planner->flags,
    .in = cudapipe_picture_field (current_picture (planner), field),
    .out = cudapipe_picture_field (&cudapipe_plan_image (planner->plan, target)->picture, field),
    .interlaced = planner->request->interlaced && !field,
    .field = field ? field : planner->request->field,
    .is_placed = planner->is_placed,
    .has_filter = planner->buffer ||
        (planner->n_links &&
            planner->chain->links[planner->first_link].kernel->entry == CUDAPIPE_ENTRY_FILTER),
    .exactly_once = must_see_pixels_once (planner),
    .is_last = target == OUTPUT_IMAGE,
  };

  job.wants_window = job.has_filter && !planner->buffer &&
      filter_reads_little (planner->chain->links[planner->first_link].kernel);
  job.placement = placement_between (planner, &job.in, &job.out);
  if (job.is_last)
    job.placement.target = planner->request->placement.target;
  if (job.in.height == 0 || job.out.height == 0)
    return;
  pass.argument.repetition = planner->repetition;
  cudapipe_pass_work_out (&pass, &job, &planner->plan->tables_size);
  pass.buffer = planner->buffer;
  g_array_append_val (planner->plan->passes, pass);
}

/* Whether the growing pass cannot do its work straight from the input. */
static gboolean
must_decode_first (const Planner *planner, guint target)
{
  const CudapipeRequest *request = planner->request;
  const CudapipePicture *out = &cudapipe_plan_image (planner->plan, target)->picture;

  if (current_picture (planner)->format.model == CUDAPIPE_MODEL_BAYER)
    return has_move_pending (planner) || out->width != request->in.width ||
        out->height != request->in.height || (request->interlaced && out->format.sub_y);
  /* Chroma can be weighted by alpha only once each pixel has its own. */
  return planner->current == INPUT_IMAGE &&
      request->options.alpha_mode == CUDAPIPE_ALPHA_MODE_WEIGHTED && request->in.format.sub_x &&
      request->in.format.components[3].depth &&
      (planner->flags & CUDAPIPE_PLAN_GENERAL || cudapipe_placement_scales (&request->placement));
}

/* Makes the whole input float in a pass of its own, and leaves all that is pending for the next. */
static void
decode_first (Planner *planner)
{
  const CudapipePicture *in = &planner->request->in;
  guint decoded = add_temporary (planner, float_picture (in->width, in->height));
  Planner plain = *planner;

  move_on (&plain, planner->current);
  add_launch (&plain, decoded, CUDAPIPE_PARITY_NONE);
  planner->current = decoded;
}

static void
add_pass (Planner *planner, guint target)
{
  if (must_decode_first (planner, target))
    decode_first (planner);
  add_launch (planner, target, CUDAPIPE_PARITY_NONE);
  move_on (planner, target);
}

static void
finish_as_float (Planner *planner)
{
  add_pass (planner, add_temporary (planner, working_picture (planner)));
}

static void
finish_into (Planner *planner, guint target)
{
  if (must_see_pixels_once (planner) &&
      cudapipe_picture_needs_margin (
          &cudapipe_plan_image (planner->plan, target)->picture, planner->flags))
    finish_as_float (planner);
  add_pass (planner, target);
}

static gboolean
goes_by_field (const Planner *planner, guint link)
{
  return planner->request->interlaced && planner->chain->links[link].kernel->by_field;
}

static void
join_pass (Planner *planner, guint link)
{
  if (planner->n_links++ == 0)
    planner->first_link = link;
}

/* Code that reads much does so in place only where there is little work in decoding. */
static gboolean
is_readable_in_place (const Planner *planner, gboolean reads_little)
{
  const CudapipeFormat *format = &current_picture (planner)->format;

  if (reads_little)
    return format->model != CUDAPIPE_MODEL_BAYER &&
        !(format->sub_y && (planner->request->interlaced || planner->request->field));
  return format->model == CUDAPIPE_MODEL_RGB && cudapipe_format_n_planes (format) == 1;
}

static void
make_readable (Planner *planner, gboolean reads_little)
{
  if (has_work_pending (planner) || !is_readable_in_place (planner, reads_little))
    finish_as_float (planner);
  move_on (planner, planner->current);
}

static void
add_launches (Planner *planner, guint link, guint target)
{
  if (goes_by_field (planner, link)) {
    add_launch (planner, target, CUDAPIPE_PARITY_TOP);
    add_launch (planner, target, CUDAPIPE_PARITY_BOTTOM);
  } else {
    add_launch (planner, target, CUDAPIPE_PARITY_NONE);
  }
}

/* The buffers' functions branch off from the chain. If making an image for them is no more than
 * decoding, an entry point that needs none goes on from the frame as it is, which is smaller. */
static void
plan_buffers (Planner *planner, guint link)
{
  const CudapipeKernel *kernel = planner->chain->links[link].kernel;
  gboolean may_bypass = !has_work_pending (planner) && kernel->entry != CUDAPIPE_ENTRY_FILTER &&
      !goes_by_field (planner, link);
  Planner side = *planner, *source = may_bypass ? &side : planner;

  for (guint i = 0; i < kernel->n_fields; i++) {
    const CudapipeField *field = &kernel->fields[i];

    if (field->kind != CUDAPIPE_FIELD_BUFFER)
      continue;
    guint image =
        add_image (planner, field->buffer.keep ? CUDAPIPE_IMAGE_KEPT : CUDAPIPE_IMAGE_TEMPORARY,
            cudapipe_plan_buffer_picture (planner->request, planner->chain, link, &field->buffer));
    cudapipe_plan_image (planner->plan, image)->link = link;
    cudapipe_plan_image (planner->plan, image)->buffer = field;
    if (!field->buffer.has_function)
      continue;

    make_readable (source, buffers_read_little (kernel));
    Planner stage = *source;
    join_pass (&stage, link);
    stage.buffer = field;
    stage.repetition = (int) i;
    add_launches (&stage, link, image);
  }
}

/* For an effect that starts a pass of its own. */
static void
plan_from_image (Planner *planner, guint link)
{
  for (guint i = 0; i < planner->chain->links[link].kernel->passes; i++) {
    make_readable (planner, filter_reads_little (planner->chain->links[link].kernel));
    planner->size = cudapipe_plan_input_size (planner->request, planner->chain, link + 1);
    join_pass (planner, link);
    planner->repetition = i;
    if (goes_by_field (planner, link)) {
      guint target = add_temporary (planner, working_picture (planner));

      add_launches (planner, link, target);
      move_on (planner, target);
    }
  }
}

static void
plan_pixel_effect (Planner *planner, guint link)
{
  gsize size = 0;

  for (guint i = link - planner->n_links; i <= link; i++)
    size += GST_ROUND_UP_16 (planner->chain->links[i].kernel->params_size);
  if (size > MAX_FUSED_PARAMS_SIZE ||
      (planner->flags & CUDAPIPE_PLAN_MOVES_APART && has_move_pending (planner) &&
          cudapipe_common_kernel_reads (&current_picture (planner)->format)))
    finish_as_float (planner);
  join_pass (planner, link);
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
can_be_output (const Planner *planner, guint link, const CudapipePicture *picture)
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
  picture.width = planner->size.w;
  picture.height = planner->size.h;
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
  const CudapipePicture *current = current_picture (planner);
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

  CudapipeFormat first = format_named (first_reachable_format (kernel));
  const CudapipeFormat *choices[] = { &float4, out, in };
  for (guint i = 0; i < G_N_ELEMENTS (choices); i++) {
    if (choices[i]->model != CUDAPIPE_MODEL_BAYER && find_format (kernel, choices[i]) >= 0)
      return picture_in_format (planner, choices[i]);
  }
  return picture_in_format (planner, &first);
}

static void
add_frame_launch (Planner *planner, guint link, guint target, CudapipeParity field)
{
  const CudapipeKernel *kernel = planner->chain->links[link].kernel;
  CudapipePicture picture = cudapipe_picture_field (current_picture (planner), field);
  CudapipePass pass = { planner->current, target, field, link, 1, CUDAPIPE_CODE_FRAME };

  pass.format_index = MAX (find_format (kernel, &picture.format), 0);
  pass.shared_bytes = kernel->shared_bytes;
  for (int axis = 0; axis < 2; axis++) {
    guint pixels = kernel->block[axis] * kernel->span[axis];
    pass.block[axis] = kernel->block[axis];
    pass.grid[axis] = ((axis ? picture.height : picture.width) + pixels - 1) / pixels;
  }
  if (picture.height > 0)
    g_array_append_val (planner->plan->passes, pass);
}

static void
plan_frame_kernel (Planner *planner, guint link)
{
  const CudapipeKernel *kernel = planner->chain->links[link].kernel;
  CudapipePicture picture = choose_frame_picture (planner, link);
  /* Only our own images are sure to have the last row of chroma of each field. */
  gboolean needs_own_images = goes_by_field (planner, link) && picture.format.sub_y;
  gboolean to_output = can_be_output (planner, link, &picture) && !needs_own_images;
  gboolean is_ready = !has_work_pending (planner) &&
      is_same_format (&current_picture (planner)->format, &picture.format);
  gboolean is_temporary =
      cudapipe_plan_image (planner->plan, planner->current)->kind == CUDAPIPE_IMAGE_TEMPORARY;

  if (kernel->in_place && to_output)
    finish_into (planner, OUTPUT_IMAGE);
  else if (!is_ready || ((kernel->in_place || needs_own_images) && !is_temporary))
    finish_into (planner, add_temporary (planner, picture));

  guint target = planner->current;
  if (!kernel->in_place)
    target = to_output ? OUTPUT_IMAGE : add_temporary (planner, *current_picture (planner));
  if (goes_by_field (planner, link)) {
    add_frame_launch (planner, link, target, CUDAPIPE_PARITY_TOP);
    add_frame_launch (planner, link, target, CUDAPIPE_PARITY_BOTTOM);
  } else {
    add_frame_launch (planner, link, target, CUDAPIPE_PARITY_NONE);
  }
  planner->plan->exposes_input |= planner->current == INPUT_IMAGE;
  move_on (planner, target);
}

/* How many links at the start of the chain take the input's mosaic as it is. */
static guint
count_raw_links (const CudapipeRequest *request, const CudapipeChain *chain)
{
  guint count = 0;

  while (request->in.format.model == CUDAPIPE_MODEL_BAYER && count < chain->n_links &&
      find_format (chain->links[count].kernel, &request->in.format) >= 0)
    count++;
  return count;
}

static gboolean
takes_only_mosaics (const CudapipeKernel *kernel)
{
  return kernel->formats && !first_reachable_format (kernel);
}

gboolean
cudapipe_plan_check (const CudapipeRequest *request, const CudapipeChain *chain, GError **error)
{
  for (guint link = count_raw_links (request, chain); link < chain->n_links; link++) {
    if (takes_only_mosaics (chain->links[link].kernel))
      return CUDAPIPE_FAIL (error, EFFECT,
          "%s takes only Bayer formats, and nothing can be converted to those. The input must be "
          "in one of them, and every effect before it must take that format too.",
          chain->links[link].kernel->origin);
  }
  return TRUE;
}

/* It sees the whole mosaic, and leaves the crop, the turn and the scaling still to be done. */
static void
plan_raw_kernel (Planner *planner, guint link)
{
  guint target = planner->chain->links[link].kernel->in_place
      ? planner->current
      : add_temporary (planner, planner->request->in);

  add_frame_launch (planner, link, target, CUDAPIPE_PARITY_NONE);
  planner->plan->exposes_input = TRUE;
  planner->current = target;
}

GstVideoRectangle
cudapipe_plan_input_size (const CudapipeRequest *request, const CudapipeChain *chain, guint link)
{
  const GstVideoRectangle *source = &request->placement.source,
                          *target = &request->placement.target;
  guint first = 0;

  while (first < chain->n_links && !chain->links[first].kernel->resizes)
    first++;
  if (first == chain->n_links || link > first)
    return (GstVideoRectangle){ 0, 0, target->w, target->h };
  if (cudapipe_turn_of_direction (request->placement.direction).transposed)
    return (GstVideoRectangle){ 0, 0, source->h, source->w };
  return (GstVideoRectangle){ 0, 0, source->w, source->h };
}

CudapipePicture
cudapipe_plan_buffer_picture (const CudapipeRequest *request, const CudapipeChain *chain,
    guint link, const CudapipeBuffer *buffer)
{
  GstVideoRectangle size = cudapipe_plan_input_size (request, chain, link);

  cudapipe_buffer_find_size (
      buffer, request->interlaced && chain->links[link].kernel->by_field, &size.w, &size.h);
  return float_picture (size.w, size.h);
}

static void
keep_current (Planner *planner, guint link)
{
  guint kept = add_image (planner, CUDAPIPE_IMAGE_KEPT, working_picture (planner));

  cudapipe_plan_image (planner->plan, kept)->link = link;
  finish_into (planner, kept);
}

void
cudapipe_plan_init (CudapipePlan *plan, const CudapipeRequest *request, const CudapipeChain *chain,
    CudapipePlanFlags flags)
{
  Planner planner = { plan, request, chain, flags, cudapipe_plan_input_size (request, chain, 0),
    INPUT_IMAGE };
  guint n_raw = count_raw_links (request, chain);

  *plan = (CudapipePlan){ g_array_new (FALSE, FALSE, sizeof (CudapipeImage)),
    g_array_new (FALSE, FALSE, sizeof (CudapipePass)) };
  add_image (&planner, CUDAPIPE_IMAGE_INPUT, request->in);
  add_image (&planner, CUDAPIPE_IMAGE_OUTPUT, request->out);
  for (guint link = 0; link < n_raw; link++)
    plan_raw_kernel (&planner, link);
  for (guint link = n_raw; link < chain->n_links; link++) {
    const CudapipeKernel *kernel = chain->links[link].kernel;

    if (takes_only_mosaics (kernel))
      continue;
    if (cudapipe_kernel_has_field (kernel, CUDAPIPE_FIELD_PREVIOUS))
      keep_current (&planner, link);
    plan_buffers (&planner, link);
    if (kernel->entry == CUDAPIPE_ENTRY_FRAME)
      plan_frame_kernel (&planner, link);
    else if (kernel->entry == CUDAPIPE_ENTRY_FILTER || goes_by_field (&planner, link))
      plan_from_image (&planner, link);
    else
      plan_pixel_effect (&planner, link);
  }
  if (planner.current != OUTPUT_IMAGE)
    finish_into (&planner, OUTPUT_IMAGE);
  cudapipe_plan_place_temporaries (plan);
}

void
cudapipe_plan_clear (CudapipePlan *plan)
{
  g_clear_pointer (&plan->images, g_array_unref);
  g_clear_pointer (&plan->passes, g_array_unref);
}

char *
cudapipe_plan_describe (const CudapipePlan *plan, const CudapipeChain *chain)
{
  static const char *const codes[] = { "specialised", "frame", "common", "generic" };
  static const char *const kinds[] = { "input", "output", "temporary", "kept image" };
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < plan->passes->len; i++) {
    const CudapipePass *pass = cudapipe_plan_pass (plan, i);
    const CudapipeImage *from = cudapipe_plan_image (plan, pass->from),
                        *to = cudapipe_plan_image (plan, pass->to);
    gboolean is_general = pass->code == CUDAPIPE_CODE_RECIPE && pass->argument.recipe.is_general;

    g_string_append_printf (text, "%s%dx%d %s to %dx%d %s%s by a %s kernel", i ? "; " : "",
        from->picture.width, from->picture.height, kinds[from->kind], to->picture.width,
        to->picture.height, kinds[to->kind], pass->field ? ", one field," : "",
        is_general ? "general" : codes[pass->code]);
    if (pass->sampler)
      g_string_append_printf (text, " with the %s sampler", pass->sampler->name);
    for (guint j = 0; j < pass->n_links; j++)
      g_string_append_printf (text, ", %s", chain->links[pass->first_link + j].effect->name);
    if (pass->buffer)
      g_string_append_printf (text, "'s buffer %s", pass->buffer->name);
  }
  return g_string_free (text, FALSE);
}
