/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/dispatch.h"

#include "cuda/debug.h"
#include "cuda/deferred.h"
#include "cuda/fail.h"
#include "render/pass-source.h"
#include "render/prebuilt.h"

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-plan", "Plans, and the kernels that they run on")

/* A short job would end before its specialised kernel had paid for its compile. */
#define FRAMES_BEFORE_UPGRADE 256

/* Which kernels a stream uses. That follows from the machine, unless a variable forces it. */
typedef struct CudapipePolicy {
  gboolean has_exact, has_general; /* the plan for this very geometry, and the one for any */
  CudapipePlanFlags exact_flags, general_flags;
  gboolean has_compiler;
} Policy;

/* The two plans for a request. One that the policy leaves out has no passes. */
typedef struct {
  CudapipePlan exact, general;
} Plans;

/* A compile in the background. It needs no context, so nothing has to wait for it to end. */
struct CudapipeUpgrade {
  CudapipeTarget target;
  char *source;
  GBytes *image;
  int is_done;
};

static Policy *
read_policy (const CudapipeContext *context, GError **error)
{
  CudapipeTarget target = cudapipe_target_of_context (context);
  gboolean generic = g_strcmp0 (g_getenv ("CUDAPIPE_GENERIC_KERNELS"), "1") == 0;
  const char *forced = generic ? "generic" : g_getenv ("CUDAPIPE_KERNELS");
  g_autofree Policy *policy = g_new (Policy, 1);

  *policy = (Policy){ TRUE, TRUE, 0, CUDAPIPE_PLAN_GENERAL,
    cudapipe_compiler_is_available (&target, NULL) };
  if (!policy->has_compiler)
    policy->exact_flags = CUDAPIPE_PLAN_COMMON | CUDAPIPE_PLAN_GENERIC;
  else if (cudapipe_common_kernel_is_at_hand (&target))
    policy->general_flags |= CUDAPIPE_PLAN_COMMON;
  policy->general_flags |= policy->exact_flags;

  if (g_strcmp0 (forced, "general") == 0) {
    policy->has_exact = FALSE;
  } else if (g_strcmp0 (forced, "specialized") == 0) {
    policy->has_general = FALSE;
  } else if (g_strcmp0 (forced, "generic") == 0) {
    policy->has_general = FALSE;
    policy->exact_flags = CUDAPIPE_PLAN_GENERIC;
  } else if (forced && *forced) {
    (void) CUDAPIPE_FAIL (
        error, MISUSE, "CUDAPIPE_KERNELS must be general, specialized or generic.");
    return NULL;
  }
  return g_steal_pointer (&policy);
}

/* Variables live in a module, so a fused kernel that has any must stay in its first one. */
static gboolean
fuses_variables (const CudapipeChain *chain)
{
  for (guint i = 0; i < chain->n_links; i++) {
    if (chain->links[i].kernel->has_variables &&
        chain->links[i].kernel->entry != CUDAPIPE_ENTRY_FRAME)
      return TRUE;
  }
  return FALSE;
}

static Plans
make_plans (const Policy *policy, const CudapipeRequest *request, const CudapipeChain *chain)
{
  gboolean has_exact = policy->has_exact && !(policy->has_general && fuses_variables (chain));
  CudapipePlanFlags general_flags = policy->general_flags;
  Plans plans = { 0 };

  /* Most streams never leave their exact plan, so the other one should be quick to compile. */
  if (has_exact && general_flags & CUDAPIPE_PLAN_COMMON)
    general_flags |= CUDAPIPE_PLAN_MOVES_APART;
  if (policy->has_general)
    cudapipe_plan_init (&plans.general, request, chain, general_flags);
  if (has_exact)
    cudapipe_plan_init (&plans.exact, request, chain, policy->exact_flags);
  return plans;
}

static void
clear_plans (Plans *plans)
{
  cudapipe_plan_clear (&plans->exact);
  cudapipe_plan_clear (&plans->general);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Plans, clear_plans)

/* Such a plan gives the same bytes as the exact one, so it does not matter which a frame gets. With
 * effects or curves the compiler may round the two differently, and the choice must not depend on
 * timing or on a cache. */
static gboolean
is_common_conversion (const CudapipePlan *plan)
{
  return plan->passes && plan->passes->len == 1 &&
      cudapipe_plan_pass (plan, 0)->code == CUDAPIPE_CODE_COMMON;
}

static gboolean
covers (const CudapipeProgram *program, const CudapipePlan *plan)
{
  return program && plan->passes && cudapipe_program_covers (program, plan);
}

static CudapipeProgram *
load_program (CudapipeContext *context, CudapipeChain *chain, const Plans *plans,
    gboolean needs_exact, guint *n_compiles, GError **error)
{
  g_autoptr (CudapipeProgram) program = cudapipe_program_new (context, chain);
  const CudapipePlan *needed[2];
  guint n_needed = 0;

  if (plans->general.passes)
    needed[n_needed++] = &plans->general;
  if (plans->exact.passes &&
      (n_needed == 0 || (needs_exact && !is_common_conversion (&plans->general))))
    needed[n_needed++] = &plans->exact;
  if (!cudapipe_program_load (program, needed, n_needed, n_compiles, error))
    return NULL;
  if (plans->exact.passes)
    cudapipe_program_adopt (program, &plans->exact);
  return g_steal_pointer (&program);
}

gboolean
cudapipe_dispatch_preload (CudapipeContext *context, const CudapipeRequest *request,
    CudapipeChain *chain, guint *n_compiles, GError **error)
{
  g_autofree Policy *policy = read_policy (context, error);

  if (!policy)
    return FALSE;
  g_auto (Plans) plans = make_plans (policy, request, chain);
  /* Its modules stay loaded when it goes. */
  g_autoptr (CudapipeProgram) program =
      load_program (context, chain, &plans, TRUE, n_compiles, error);
  return program != NULL;
}

static void
clear_upgrade (gpointer data)
{
  CudapipeUpgrade *upgrade = data;

  g_free (upgrade->source);
  g_clear_pointer (&upgrade->image, g_bytes_unref);
}

static void
release_upgrade (CudapipeUpgrade *upgrade)
{
  g_atomic_rc_box_release_full (upgrade, clear_upgrade);
}

static void
set_program (CudapipeDispatch *dispatch, CudapipeProgram *program)
{
  if (dispatch->program)
    cudapipe_workspace_release_later (
        dispatch->workspace, (GDestroyNotify) cudapipe_program_free, dispatch->program);
  dispatch->program = program;
}

static void
take_best_plan (CudapipeDispatch *dispatch, Plans *plans)
{
  CudapipePlan *best = covers (dispatch->program, &plans->exact) ? &plans->exact : &plans->general;

  g_assert (best->passes);
  cudapipe_plan_clear (&dispatch->plan);
  dispatch->plan = *best;
  *best = (CudapipePlan){ 0 };
  dispatch->n_plans++;
  dispatch->still_frames = 0;
  g_clear_pointer (&dispatch->upgrade, release_upgrade);

  dispatch->is_generic = FALSE;
  for (guint i = 0; i < dispatch->plan.passes->len; i++)
    dispatch->is_generic |= cudapipe_plan_pass (&dispatch->plan, i)->code == CUDAPIPE_CODE_GENERIC;
  if (gst_debug_category_get_threshold (GST_CAT_DEFAULT) >= GST_LEVEL_INFO) {
    g_autofree char *text = cudapipe_plan_describe (&dispatch->plan, dispatch->chain);
    GST_INFO ("Stream %" G_GUINT64_FORMAT " runs %s", dispatch->workspace->stream->id, text);
  }
}

static void
compile_upgrade (gpointer data)
{
  CudapipeUpgrade *upgrade = data;
  g_autoptr (GError) error = NULL;

  upgrade->image = cudapipe_compile (upgrade->source, &upgrade->target, &error);
  if (error)
    GST_WARNING ("The prebuilt kernel stays: %s", error->message);
  g_atomic_int_set (&upgrade->is_done, TRUE);
  release_upgrade (upgrade);
}

static void
start_upgrade (CudapipeDispatch *dispatch)
{
  g_auto (Plans) plans = make_plans (dispatch->policy, &dispatch->request, dispatch->chain);
  CudapipeUpgrade *upgrade = dispatch->upgrade = g_atomic_rc_box_new0 (CudapipeUpgrade);

  GST_INFO ("Stream %" G_GUINT64_FORMAT " has held still, and compiles a kernel for its geometry",
      dispatch->workspace->stream->id);
  upgrade->target = cudapipe_target_of_context (dispatch->workspace->stream->context);
  upgrade->source = cudapipe_pass_source (cudapipe_plan_pass (&plans.exact, 0), dispatch->chain);
  cudapipe_run_in_background (compile_upgrade, g_atomic_rc_box_acquire (upgrade));
}

static void
finish_upgrade (CudapipeDispatch *dispatch)
{
  g_auto (Plans) plans = make_plans (dispatch->policy, &dispatch->request, dispatch->chain);
  g_autoptr (GBytes) image = g_steal_pointer (&dispatch->upgrade->image);
  g_autoptr (GError) error = NULL;
  /* A new program, so that the kernels of past geometries do not pile up. */
  g_autoptr (CudapipeProgram) program = load_program (dispatch->workspace->stream->context,
      dispatch->chain, &plans, FALSE, &dispatch->n_compiles, &error);

  if (program && !covers (program, &plans.exact) &&
      cudapipe_program_load_image (program, cudapipe_plan_pass (&plans.exact, 0), image, &error))
    dispatch->n_compiles++;
  if (error) {
    GST_WARNING ("The prebuilt kernel stays: %s", error->message);
    return;
  }
  set_program (dispatch, g_steal_pointer (&program));
  take_best_plan (dispatch, &plans);
}

/* Loading a module stalls the whole context, which is worth it only while no stream is live. */
static void
hold_still (CudapipeDispatch *dispatch)
{
  if (!is_common_conversion (&dispatch->plan) || !dispatch->policy->has_exact ||
      !dispatch->policy->has_compiler || cudapipe_request_changes_nothing (&dispatch->request) ||
      cudapipe_context_has_live_streams (dispatch->workspace->stream->context))
    return;
  if (!dispatch->upgrade && ++dispatch->still_frames == FRAMES_BEFORE_UPGRADE)
    start_upgrade (dispatch);
  else if (dispatch->upgrade && g_atomic_int_get (&dispatch->upgrade->is_done) &&
      dispatch->upgrade->image)
    finish_upgrade (dispatch);
}

gboolean
cudapipe_dispatch_choose (CudapipeDispatch *dispatch, const CudapipeRequest *request,
    CudapipeChain *chain, GError **error)
{
  CudapipeContext *context = dispatch->workspace->stream->context;
  gboolean is_swap = dispatch->program && chain != dispatch->chain;

  /* Equal requests with other bits only cost a new plan. */
  if (chain == dispatch->chain &&
      memcmp ((const char *) &dispatch->request, (const char *) request, sizeof *request) == 0) {
    hold_still (dispatch);
    return TRUE;
  }
  if (!dispatch->policy && !(dispatch->policy = read_policy (context, error)))
    return FALSE;

  g_auto (Plans) plans = make_plans (dispatch->policy, request, chain);
  if (is_swap ||
      !(covers (dispatch->program, &plans.exact) || covers (dispatch->program, &plans.general))) {
    /* A swap's kernels were loaded ahead, but the geometry may have moved on since. */
    CudapipeProgram *program =
        load_program (context, chain, &plans, !is_swap, &dispatch->n_compiles, error);

    if (!program)
      return FALSE;
    set_program (dispatch, program);
  }
  dispatch->request = *request;
  cudapipe_chain_ref (chain);
  cudapipe_chain_unref (dispatch->chain);
  dispatch->chain = chain;
  take_best_plan (dispatch, &plans);
  return TRUE;
}

void
cudapipe_dispatch_init (CudapipeDispatch *dispatch, CudapipeWorkspace *workspace)
{
  *dispatch = (CudapipeDispatch){ .workspace = workspace };
}

void
cudapipe_dispatch_clear (CudapipeDispatch *dispatch)
{
  set_program (dispatch, NULL);
  cudapipe_plan_clear (&dispatch->plan);
  cudapipe_chain_unref (dispatch->chain);
  g_clear_pointer (&dispatch->upgrade, release_upgrade);
  g_clear_pointer (&dispatch->policy, g_free);
}
