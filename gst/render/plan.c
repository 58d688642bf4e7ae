/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/plan.h"

#include "render/images.h"
#include "render/planner.h"
#include "render/prebuilt.h"
#include "render/samplers/sampler.h"

/* A launch takes 4096 bytes of arguments, and each effect's are padded to 16. */
#define MAX_FUSED_PARAMS_SIZE (4096 - sizeof (CudapipePassArg) - 16)

/* Past this many reads for each pixel of the input, it is quicker to decode that once, in a pass of
 * its own. A filter that keeps the size has a window, where most reads find their pixel decoded. */
#define MAX_READS 2
#define MAX_READS_WITH_WINDOW 32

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

/* Code that reads much does so in place only where there is little work in decoding. */
static gboolean
is_readable_in_place (const CudapipePlanner *planner, gboolean reads_little)
{
  const CudapipeFormat *format = &cudapipe_planner_current_picture (planner)->format;

  if (reads_little)
    return format->model != CUDAPIPE_MODEL_BAYER &&
        !(format->sub_y && (planner->request->interlaced || planner->request->field));
  return format->model == CUDAPIPE_MODEL_RGB && cudapipe_format_n_planes (format) == 1;
}

static void
make_readable (CudapipePlanner *planner, gboolean reads_little)
{
  if (cudapipe_planner_has_work_pending (planner) || !is_readable_in_place (planner, reads_little))
    cudapipe_planner_finish_as_float (planner);
  cudapipe_planner_move_on (planner, planner->current);
}

static void
add_launches (CudapipePlanner *planner, guint link, guint target)
{
  if (cudapipe_planner_goes_by_field (planner, link)) {
    cudapipe_planner_add_launch (planner, target, CUDAPIPE_PARITY_TOP);
    cudapipe_planner_add_launch (planner, target, CUDAPIPE_PARITY_BOTTOM);
  } else {
    cudapipe_planner_add_launch (planner, target, CUDAPIPE_PARITY_NONE);
  }
}

/* The buffers' functions branch off from the chain. If making an image for them is no more than
 * decoding, an entry point that needs none goes on from the frame as it is, which is smaller. */
static void
plan_buffers (CudapipePlanner *planner, guint link)
{
  const CudapipeKernel *kernel = planner->chain->links[link].kernel;
  gboolean may_bypass = !cudapipe_planner_has_work_pending (planner) &&
      kernel->entry != CUDAPIPE_ENTRY_FILTER && !cudapipe_planner_goes_by_field (planner, link);
  CudapipePlanner side = *planner, *source = may_bypass ? &side : planner;

  for (guint i = 0; i < kernel->n_fields; i++) {
    const CudapipeField *field = &kernel->fields[i];

    if (field->kind != CUDAPIPE_FIELD_BUFFER)
      continue;
    guint image = cudapipe_planner_add_image (planner,
        field->buffer.keep ? CUDAPIPE_IMAGE_KEPT : CUDAPIPE_IMAGE_TEMPORARY,
        cudapipe_plan_buffer_picture (planner->request, planner->chain, link, &field->buffer));
    cudapipe_plan_image (planner->plan, image)->link = link;
    cudapipe_plan_image (planner->plan, image)->buffer = field;
    if (!field->buffer.has_function)
      continue;

    make_readable (source, buffers_read_little (kernel));
    CudapipePlanner stage = *source;
    cudapipe_planner_join_pass (&stage, link);
    stage.buffer = field;
    stage.repetition = (int) i;
    add_launches (&stage, link, image);
  }
}

/* For an effect that starts a pass of its own. */
static void
plan_from_image (CudapipePlanner *planner, guint link)
{
  gboolean reads_little = filter_reads_little (planner->chain->links[link].kernel);

  for (guint i = 0; i < planner->chain->links[link].kernel->passes; i++) {
    make_readable (planner, reads_little);
    planner->size = cudapipe_plan_input_size (planner->request, planner->chain, link + 1);
    cudapipe_planner_join_pass (planner, link);
    planner->repetition = i;
    planner->wants_window = reads_little;
    if (cudapipe_planner_goes_by_field (planner, link)) {
      guint target =
          cudapipe_planner_add_temporary (planner, cudapipe_planner_working_picture (planner));

      add_launches (planner, link, target);
      cudapipe_planner_move_on (planner, target);
    }
  }
}

static void
plan_pixel_effect (CudapipePlanner *planner, guint link)
{
  gsize size = 0;

  for (guint i = link - planner->n_links; i <= link; i++)
    size += GST_ROUND_UP_16 (planner->chain->links[i].kernel->params_size);
  if (size > MAX_FUSED_PARAMS_SIZE ||
      (planner->flags & CUDAPIPE_PLAN_MOVES_APART && cudapipe_planner_has_move_pending (planner) &&
          cudapipe_common_kernel_reads (&cudapipe_planner_current_picture (planner)->format)))
    cudapipe_planner_finish_as_float (planner);
  cudapipe_planner_join_pass (planner, link);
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
  return cudapipe_planner_float_picture (size.w, size.h);
}

/* Whether the effect's own pass can keep its input, which is then the stream's frame as it is.
 * A mixed stream would lose its last frame whenever it changed to or from floats. */
static gboolean
can_keep_in_passing (const CudapipePlanner *planner, guint link)
{
  const CudapipeKernel *kernel = planner->chain->links[link].kernel;
  const CudapipeRequest *request = planner->request;
  const CudapipeFormat *format = &request->in.format;

  return kernel->entry == CUDAPIPE_ENTRY_PIXEL &&
      !cudapipe_kernel_has_field (kernel, CUDAPIPE_FIELD_BUFFER) &&
      planner->current == CUDAPIPE_INPUT_IMAGE && !cudapipe_planner_has_work_pending (planner) &&
      !(planner->flags & CUDAPIPE_PLAN_GENERAL) && !request->interlaced && !request->field &&
      !request->is_mixed &&
      cudapipe_placement_is_identity (&request->placement, &request->in, &request->out) &&
      format->model != CUDAPIPE_MODEL_BAYER && format->packing < CUDAPIPE_PACKING_HALF &&
      cudapipe_format_group_width (format) <= 2;
}

static void
keep_current (CudapipePlanner *planner, guint link)
{
  gboolean in_passing = can_keep_in_passing (planner, link);
  guint kept = cudapipe_planner_add_image (planner, CUDAPIPE_IMAGE_KEPT,
      in_passing ? planner->request->in : cudapipe_planner_working_picture (planner));

  cudapipe_plan_image (planner->plan, kept)->link = link;
  if (in_passing)
    planner->kept = kept;
  else
    cudapipe_planner_finish_into (planner, kept);
}

void
cudapipe_plan_init (CudapipePlan *plan, const CudapipeRequest *request, const CudapipeChain *chain,
    CudapipePlanFlags flags)
{
  CudapipePlanner planner = { plan, request, chain, flags,
    cudapipe_plan_input_size (request, chain, 0), CUDAPIPE_INPUT_IMAGE };
  guint n_raw = cudapipe_planner_count_raw_links (request, chain);

  *plan = (CudapipePlan){ g_array_new (FALSE, FALSE, sizeof (CudapipeImage)),
    g_array_new (FALSE, FALSE, sizeof (CudapipePass)) };
  cudapipe_planner_add_image (&planner, CUDAPIPE_IMAGE_INPUT, request->in);
  cudapipe_planner_add_image (&planner, CUDAPIPE_IMAGE_OUTPUT, request->out);
  for (guint link = 0; link < n_raw; link++)
    cudapipe_planner_add_raw_kernel (&planner, link);
  for (guint link = n_raw; link < chain->n_links; link++) {
    const CudapipeKernel *kernel = chain->links[link].kernel;

    if (cudapipe_planner_takes_only_mosaics (kernel))
      continue;
    if (cudapipe_kernel_has_field (kernel, CUDAPIPE_FIELD_PREVIOUS))
      keep_current (&planner, link);
    plan_buffers (&planner, link);
    if (kernel->entry == CUDAPIPE_ENTRY_FRAME)
      cudapipe_planner_add_frame_kernel (&planner, link);
    else if (kernel->entry == CUDAPIPE_ENTRY_FILTER ||
        cudapipe_planner_goes_by_field (&planner, link))
      plan_from_image (&planner, link);
    else
      plan_pixel_effect (&planner, link);
  }
  if (planner.current != CUDAPIPE_OUTPUT_IMAGE)
    cudapipe_planner_finish_into (&planner, CUDAPIPE_OUTPUT_IMAGE);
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
