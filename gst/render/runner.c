/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/runner.h"

#include "render/launch.h"
#include "render/results.h"
#include "memory/pinned-memory.h"

struct CudapipeRunner {
  CudapipeStream stream;
  CudapipeWorkspace workspace;
  CudapipeDispatch dispatch;
  GPtrArray *effects; /* a CudapipeEffectState for each link */
  CudapipeArea tables, scratch, results;
  guint weighed_plan; /* the plan, by the dispatch's count, whose taps are in the tables */
  gsize results_size;
  CudapipeRecycler *result_memorys;
  GstMemory *result_memory; /* this frame's */
};

CudapipeRunner *
cudapipe_runner_new (const CudapipeStream *stream)
{
  CudapipeRunner *runner = g_new0 (CudapipeRunner, 1);

  runner->stream = *stream;
  g_object_ref (stream->context);
  cudapipe_workspace_init (&runner->workspace, &runner->stream);
  cudapipe_dispatch_init (&runner->dispatch, &runner->workspace);
  runner->effects = g_ptr_array_new ();
  return runner;
}

void
cudapipe_runner_free (CudapipeRunner *runner)
{
  CudapipeArea *areas[] = { &runner->tables, &runner->scratch, &runner->results };

  cudapipe_effect_states_follow (runner->effects, NULL, &runner->workspace);
  g_ptr_array_unref (runner->effects);
  for (guint i = 0; i < G_N_ELEMENTS (areas); i++)
    cudapipe_workspace_release (&runner->workspace, areas[i]);
  cudapipe_dispatch_clear (&runner->dispatch);
  g_clear_pointer (&runner->result_memorys, cudapipe_recycler_close);
  cudapipe_workspace_clear (&runner->workspace);
  g_object_unref (runner->stream.context);
  g_free (runner);
}

static void
adopt_chain (CudapipeRunner *runner, const CudapipeChain *chain)
{
  gsize results_size = cudapipe_results_offset (chain, chain->n_links, 0);

  cudapipe_effect_states_follow (runner->effects, chain, &runner->workspace);
  if (results_size != runner->results_size) {
    g_clear_pointer (&runner->result_memorys, cudapipe_recycler_close);
    runner->result_memorys =
        results_size ? cudapipe_recycler_new_pinned (runner->stream.context, results_size) : NULL;
    runner->results_size = results_size;
  }
}

CudapipeDispatch *
cudapipe_runner_prepare (
    CudapipeRunner *runner, const CudapipeRequest *request, CudapipeChain *chain, GError **error)
{
  gboolean chain_is_new = chain != runner->dispatch.chain;

  if (!cudapipe_plan_check (request, chain, error) ||
      !cudapipe_dispatch_choose (&runner->dispatch, request, chain, error))
    return NULL;
  if (chain_is_new)
    adopt_chain (runner, chain);
  return &runner->dispatch;
}

void
cudapipe_runner_forget_history (CudapipeRunner *runner)
{
  for (guint i = 0; i < runner->effects->len; i++)
    cudapipe_effect_state_forget_history (runner->effects->pdata[i]);
}

static gboolean
reserve_memory (CudapipeRunner *runner, GError **error)
{
  const CudapipePlan *plan = &runner->dispatch.plan;
  CudapipeWorkspace *workspace = &runner->workspace;

  if (!cudapipe_workspace_reserve (workspace, &runner->scratch, plan->scratch_size, error) ||
      !cudapipe_workspace_reserve (workspace, &runner->tables, plan->tables_size, error))
    return FALSE;
  return runner->results_size == 0 ||
      (cudapipe_workspace_reserve (workspace, &runner->results, runner->results_size, error) &&
          CUDAPIPE_CALL (error, cuMemsetD8Async, runner->results.pointer, 0, runner->results_size,
              runner->stream.handle));
}

static gboolean
advance_effects (CudapipeRunner *runner, const CudapipeRun *run, GError **error)
{
  CudapipeEffectFrame frame = { runner->dispatch.chain, &runner->dispatch.plan, run->stream_time,
    &runner->dispatch.request, runner->results.pointer, run->regions, run->inputs };

  return cudapipe_effect_states_advance (runner->effects, &frame, &runner->workspace, error);
}

CudapipeMoment
cudapipe_describe_moment (const CudapipeRequest *request, const CudapipeRun *run)
{
  GstClockTime time = GST_CLOCK_TIME_IS_VALID (run->stream_time) ? run->stream_time : 0;

  return (CudapipeMoment){
    .time = (double) time / GST_SECOND,
    .index = run->index,
    .primaries = gst_video_color_primaries_to_iso (request->in.colorimetry.primaries),
    .transfer = gst_video_transfer_function_to_iso (request->in.colorimetry.transfer),
    .time_ns = time,
    .interlaced = request->interlaced || request->field,
    .field = request->field,
  };
}

static gboolean
launch_passes (CudapipeRunner *runner, const CudapipeRun *run, GError **error)
{
  const CudapipeDispatch *dispatch = &runner->dispatch;
  CudapipeLaunch launch = { dispatch, runner->stream.handle, run->in, run->out,
    runner->scratch.pointer, runner->tables.pointer,
    (CudapipeEffectState **) runner->effects->pdata,
    cudapipe_describe_moment (&dispatch->request, run) };

  for (guint i = 0; i < dispatch->plan.passes->len; i++) {
    const CudapipePass *pass = cudapipe_plan_pass (&dispatch->plan, i);

    if ((runner->weighed_plan != dispatch->n_plans &&
            !cudapipe_launch_weights (&launch, pass, error)) ||
        !cudapipe_launch_pass (&launch, pass, error))
      return FALSE;
  }
  runner->weighed_plan = dispatch->n_plans;
  return TRUE;
}

static gboolean
fetch_results (CudapipeRunner *runner, GError **error)
{
  if (runner->results_size == 0)
    return TRUE;
  runner->result_memory = cudapipe_recycler_take (runner->result_memorys, error);
  return runner->result_memory &&
      CUDAPIPE_CALL (error, cuMemcpyDtoHAsync,
          cudapipe_pinned_memory_get_data (runner->result_memory), runner->results.pointer,
          runner->results_size, runner->stream.handle);
}

gboolean
cudapipe_runner_queue_frame (CudapipeRunner *runner, const CudapipeRun *run, GError **error)
{
  return reserve_memory (runner, error) && advance_effects (runner, run, error) &&
      launch_passes (runner, run, error) && fetch_results (runner, error);
}

GstMemory *
cudapipe_runner_end_frame (CudapipeRunner *runner, CudapipeMark *end)
{
  cudapipe_workspace_end_frame (&runner->workspace, end);
  if (end && runner->result_memory)
    cudapipe_fence_add (cudapipe_memory_get_fence (runner->result_memory), GST_MAP_WRITE, end);
  return g_steal_pointer (&runner->result_memory);
}
