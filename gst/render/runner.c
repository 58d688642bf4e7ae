/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/runner.h"

#include "render/effect-state.h"
#include "render/results.h"
#include "memory/pinned-memory.h"

struct CudapipeRunner {
  CudapipeStream stream;
  CudapipeWorkspace workspace;
  CudapipeProgram *program;
  GPtrArray *effects; /* a CudapipeEffectState for each link */

  CudapipeArea taps, regions, results, scratch[CUDAPIPE_N_SCRATCH_SURFACES];
  gboolean taps_are_uploaded;

  gsize results_size;
  CudapipeRecycler *result_blocks;
  GstMemory *result_block; /* this frame's */
};

CudapipeRunner *
cudapipe_runner_new (const CudapipeStream *stream)
{
  CudapipeRunner *runner = g_new0 (CudapipeRunner, 1);

  runner->stream = *stream;
  g_object_ref (stream->context);
  cudapipe_workspace_init (&runner->workspace, &runner->stream);
  runner->effects = g_ptr_array_new ();
  return runner;
}

static void
drop_program (CudapipeRunner *runner)
{
  for (guint i = 0; i < runner->effects->len; i++)
    cudapipe_effect_state_free (runner->effects->pdata[i], &runner->workspace);
  g_ptr_array_unref (runner->effects);
  if (runner->program)
    cudapipe_workspace_retire (
        &runner->workspace, (GDestroyNotify) cudapipe_program_free, runner->program);
}

void
cudapipe_runner_free (CudapipeRunner *runner)
{
  CudapipeArea *areas[] = { &runner->taps, &runner->regions, &runner->results, &runner->scratch[0],
    &runner->scratch[1] };

  drop_program (runner);
  for (guint i = 0; i < G_N_ELEMENTS (areas); i++)
    cudapipe_workspace_release (&runner->workspace, areas[i]);
  g_clear_pointer (&runner->result_blocks, cudapipe_recycler_close);
  cudapipe_workspace_clear (&runner->workspace);
  g_object_unref (runner->stream.context);
  g_free (runner);
}

/* An effect that stays in the chain keeps its uploaded files and its previous frame. */
static CudapipeEffectState *
take_effect_state (CudapipeRunner *runner, const CudapipeLink *link)
{
  for (guint i = 0; i < runner->effects->len; i++) {
    if (cudapipe_effect_state_suits (runner->effects->pdata[i], link))
      return g_ptr_array_steal_index_fast (runner->effects, i);
  }
  return cudapipe_effect_state_new (link);
}

const CudapipeProgram *
cudapipe_runner_prepare (
    CudapipeRunner *runner, const CudapipeRequest *request, CudapipeChain *chain, GError **error)
{
  /* Equal requests with other bits only cost a new plan. */
  if (runner->program && runner->program->chain == chain &&
      memcmp ((const char *) &runner->program->request, (const char *) request, sizeof *request) ==
          0)
    return runner->program;

  CudapipeProgram *program = cudapipe_program_new (runner->stream.context, request, chain, error);
  if (!program)
    return NULL;
  GPtrArray *effects = g_ptr_array_new ();
  for (guint i = 0; i < chain->n_links; i++)
    g_ptr_array_add (effects, take_effect_state (runner, &chain->links[i]));
  drop_program (runner);
  runner->program = program;
  runner->effects = effects;
  runner->taps_are_uploaded = FALSE;

  gsize results_size = cudapipe_results_offset (chain, chain->n_links, 0);
  if (results_size != runner->results_size) {
    g_clear_pointer (&runner->result_blocks, cudapipe_recycler_close);
    runner->result_blocks =
        results_size ? cudapipe_recycler_new_pinned (runner->stream.context, results_size) : NULL;
    runner->results_size = results_size;
  }
  return program;
}

void
cudapipe_runner_forget_history (CudapipeRunner *runner)
{
  for (guint i = 0; i < runner->effects->len; i++)
    ((CudapipeEffectState *) runner->effects->pdata[i])->history_width = 0;
}

static gboolean
prepare_areas (CudapipeRunner *runner, const CudapipeRun *run, GError **error)
{
  const CudapipePlan *plan = &runner->program->plan;
  CudapipeWorkspace *workspace = &runner->workspace;

  for (int i = 0; i < CUDAPIPE_N_SCRATCH_SURFACES; i++) {
    if (!cudapipe_workspace_reserve (workspace, &runner->scratch[i], plan->scratch_sizes[i], error))
      return FALSE;
  }
  if (!runner->taps_are_uploaded &&
      !cudapipe_workspace_upload (
          workspace, &runner->taps, plan->tables->data, plan->tables->len, error))
    return FALSE;
  runner->taps_are_uploaded = TRUE;
  if (run->regions &&
      !cudapipe_workspace_upload (workspace, &runner->regions, run->regions->data,
          run->regions->len * sizeof (CudapipeBox), error))
    return FALSE;
  return runner->results_size == 0 ||
      (cudapipe_workspace_reserve (workspace, &runner->results, runner->results_size, error) &&
          CUDAPIPE_CALL (error, cuMemsetD8Async, runner->results.pointer, 0, runner->results_size,
              runner->stream.handle));
}

static gboolean
advance_effects (CudapipeRunner *runner, const CudapipeRun *run, GError **error)
{
  const GstVideoRectangle *target = &runner->program->request.placement.target;
  CudapipeEffectFrame frame = { runner->program->chain, run->stream_time, target->w, target->h,
    runner->results.pointer, { runner->regions.pointer, run->regions ? run->regions->len : 0 } };

  for (guint i = 0; i < runner->effects->len; i++) {
    if (!cudapipe_effect_state_advance (
            runner->effects->pdata[i], i, &frame, &runner->workspace, error))
      return FALSE;
  }
  return TRUE;
}

static void
find_planes (const CudapipeRunner *runner, const CudapipeRun *run, const CudapipeSurface *surface,
    guint64 planes[4], gint32 pitches[4])
{
  const CudapipePlanes *frame = surface->kind == CUDAPIPE_SURFACE_INPUT ? run->in : run->out;

  if (surface->kind == CUDAPIPE_SURFACE_SCRATCH) {
    cudapipe_picture_lay_out (
        &surface->picture, runner->scratch[surface->number].pointer, planes, pitches);
  } else if (surface->kind == CUDAPIPE_SURFACE_HISTORY) {
    const CudapipeEffectState *state = runner->effects->pdata[surface->number];
    cudapipe_picture_lay_out (&surface->picture, state->history[0].pointer, planes, pitches);
  } else if (surface->picture.is_tensor) {
    cudapipe_picture_lay_out (&surface->picture, (guint64) frame->data[0], planes, pitches);
  } else {
    for (int plane = 0; plane < 4; plane++) {
      planes[plane] = (guint64) frame->data[plane];
      pitches[plane] = frame->pitch[plane];
    }
  }
}

static CudapipeFrameArg
describe_frame (const CudapipeRunner *runner, const CudapipeRun *run, const CudapipeStep *step,
    const CudapipeSurface *surface)
{
  const GstVideoColorimetry *colorimetry = &runner->program->request.in.colorimetry;
  CudapipeFrameArg frame = {
    .width = surface->picture.width,
    .height = surface->picture.height,
    .format = step->format_index,
    .time = GST_CLOCK_TIME_IS_VALID (run->stream_time) ? (double) run->stream_time / GST_SECOND : 0,
    .index = run->index,
    .primaries = gst_video_color_primaries_to_iso (colorimetry->primaries),
    .transfer = gst_video_transfer_function_to_iso (colorimetry->transfer),
  };

  find_planes (runner, run, surface, frame.planes, frame.pitches);
  return frame;
}

static CudapipePassArg
complete_pass (const CudapipeStep *step, const CudapipeFrameArg *in, const CudapipeFrameArg *out,
    CUdeviceptr taps)
{
  CudapipePassArg pass = step->pass;

  pass.out_aligned = TRUE;
  for (int plane = 0; plane < 4; plane++) {
    pass.in[plane] = in->planes[plane];
    pass.in_pitch[plane] = in->pitches[plane];
    pass.out[plane] = out->planes[plane];
    pass.out_pitch[plane] = out->pitches[plane];
    pass.out_aligned &= (out->planes[plane] | out->pitches[plane]) % 16 == 0;
  }
  for (int i = 0; i < 4; i++) {
    CudapipeTapsArg *table = i < 2 ? &pass.x[i] : &pass.y[i - 2];
    table->first += taps;
    table->weights += taps;
  }
  pass.time = in->time;
  pass.index = in->index;
  pass.primaries = in->primaries;
  pass.transfer = in->transfer;
  return pass;
}

static gboolean
launch (CudapipeRunner *runner, const CudapipeRun *run, guint index, GError **error)
{
  const CudapipeProgram *program = runner->program;
  CudapipeStep *step = &g_array_index (program->plan.steps, CudapipeStep, index);
  CudapipeFrameArg in = describe_frame (runner, run, step, &step->from),
                   out = describe_frame (runner, run, step, &step->to);
  CudapipePassArg pass = complete_pass (step, &in, &out, runner->taps.pointer);
  gpointer arguments[2 + CUDAPIPE_MAX_CHAIN_LENGTH] = { &pass, &step->recipe };
  guint n_arguments = 1;

  if (step->is_frame_kernel) {
    arguments[0] = &in;
    arguments[n_arguments++] = &out;
  }
  for (guint i = 0; i < step->n_links; i++)
    arguments[n_arguments++] =
        ((CudapipeEffectState *) runner->effects->pdata[step->first_link + i])->params;

  if (program->suspects[index])
    cudapipe_driver_suspect (program->suspects[index]);
  if (CUDAPIPE_CALL (error, cuLaunchKernel, program->functions[index], step->grid[0], step->grid[1],
          1, step->block[0], step->block[1], 1, step->shared_bytes, runner->stream.handle,
          arguments, NULL))
    return TRUE;
  if (step->is_frame_kernel && program->suspects[index])
    g_prefix_error (error, "Cannot launch %s with blocks of %ux%u: ", program->suspects[index],
        step->block[0], step->block[1]);
  return FALSE;
}

static gboolean
fetch_results (CudapipeRunner *runner, GError **error)
{
  if (runner->results_size == 0)
    return TRUE;
  runner->result_block = cudapipe_recycler_take (runner->result_blocks, error);
  return runner->result_block &&
      CUDAPIPE_CALL (error, cuMemcpyDtoHAsync,
          cudapipe_pinned_memory_get_data (runner->result_block), runner->results.pointer,
          runner->results_size, runner->stream.handle);
}

gboolean
cudapipe_runner_queue_frame (CudapipeRunner *runner, const CudapipeRun *run, GError **error)
{
  if (!prepare_areas (runner, run, error) || !advance_effects (runner, run, error))
    return FALSE;
  for (guint i = 0; i < runner->program->plan.steps->len; i++) {
    if (!launch (runner, run, i, error))
      return FALSE;
  }
  return fetch_results (runner, error);
}

GstMemory *
cudapipe_runner_end_frame (CudapipeRunner *runner, CudapipeMark *end)
{
  cudapipe_workspace_end_frame (&runner->workspace, end);
  if (end && runner->result_block)
    cudapipe_fence_add (
        &cudapipe_memory_get_block (runner->result_block)->fence, GST_MAP_WRITE, end);
  return g_steal_pointer (&runner->result_block);
}
