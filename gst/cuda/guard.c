/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Guards, which make a context current and then leave the thread as they found it. */
#include "cuda/context.h"

static void free_pushed_guards (gpointer guards);

/* What cudapipe_context_push has entered on this thread. */
static GPrivate pushed_guards = G_PRIVATE_INIT (free_pushed_guards);

gboolean
cudapipe_guard_enter (CudapipeGuard *guard, CudapipeContext *context, GError **error)
{
  g_return_val_if_fail (guard && CUDAPIPE_IS_CONTEXT (context), FALSE);

  if (guard->context)
    return CUDAPIPE_FAIL (error, MISUSE, "This guard has already been entered.");
  if (!CUDAPIPE_CALL (error, cuCtxPushCurrent, context->handle))
    return FALSE;

  /* In any other mode, our calls would spoil a graph that another thread is capturing. */
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  if (!CUDAPIPE_CALL (error, cuThreadExchangeStreamCaptureMode, &mode)) {
    CUDAPIPE_CALL (NULL, cuCtxPopCurrent, NULL);
    return FALSE;
  }
  guard->capture_mode = mode;
  guard->context = g_object_ref (context);
  return TRUE;
}

gboolean
cudapipe_guard_enter_to_clean (CudapipeGuard *guard, CudapipeContext *context)
{
  for (int attempt = 0; attempt < 2; attempt++) {
    if (cudapipe_guard_enter (guard, context, NULL))
      return TRUE;
  }
  return FALSE;
}

void
cudapipe_guard_leave (CudapipeGuard *guard)
{
  if (!guard->context)
    return;

  CUstreamCaptureMode mode = guard->capture_mode;
  CUDAPIPE_CALL (NULL, cuThreadExchangeStreamCaptureMode, &mode);
  CUDAPIPE_CALL (NULL, cuCtxPopCurrent, NULL);
  g_clear_object (&guard->context);
}

/* The thread is ending, and its context stack with it. */
static void
free_pushed_guards (gpointer data)
{
  g_autoptr (GArray) guards = data;
  for (guint i = 0; i < guards->len; i++)
    g_object_unref (g_array_index (guards, CudapipeGuard, i).context);
}

gboolean
cudapipe_context_push (CudapipeContext *context, GError **error)
{
  GArray *guards = g_private_get (&pushed_guards);
  CudapipeGuard guard = CUDAPIPE_GUARD_INIT;

  if (!cudapipe_guard_enter (&guard, context, error))
    return FALSE;
  if (!guards) {
    guards = g_array_new (FALSE, FALSE, sizeof guard);
    g_private_set (&pushed_guards, guards);
  }
  g_array_append_val (guards, guard);
  return TRUE;
}

gboolean
cudapipe_context_pop (CudapipeContext *context, GError **error)
{
  g_return_val_if_fail (CUDAPIPE_IS_CONTEXT (context), FALSE);

  GArray *guards = g_private_get (&pushed_guards);
  if (!guards || guards->len == 0)
    return CUDAPIPE_FAIL (error, MISUSE, "Unbalanced pop: this thread has pushed no context.");

  CudapipeGuard *last = &g_array_index (guards, CudapipeGuard, guards->len - 1);
  CUcontext current = NULL;
  if (!CUDAPIPE_CALL (error, cuCtxGetCurrent, &current))
    return FALSE;
  if (last->context != context || current != context->handle)
    return CUDAPIPE_FAIL (
        error, MISUSE, "Unbalanced pop: another context was made current after this one.");
  cudapipe_guard_leave (last);
  g_array_set_size (guards, guards->len - 1);
  return TRUE;
}
