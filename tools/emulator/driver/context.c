/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Contexts, primary and private, and each thread's stack of them. */
#include "context.h"

#include "device.h"
#include "stream.h"

#define MAX_DEPTH 256

EMU_EXPORT CUresult cuCtxCreate_v2 (CUcontext *handle, unsigned flags, CUdevice device);

static GSList *contexts;
static EmuContext *primaries[EMU_MAX_DEVICES];

static __thread EmuContext *stack[MAX_DEPTH];
static __thread int depth;

EmuContext *
emu_context_current (void)
{
  return depth > 0 ? stack[depth - 1] : NULL;
}

CUresult
emu_context_find (CUcontext handle, EmuContext **context)
{
  *context = (EmuContext *) handle;
  if (!handle || !g_slist_find (contexts, handle))
    return EMU_REFUSE (CUDA_ERROR_INVALID_CONTEXT, "%p is not a context", (void *) handle);
  if (!(*context)->alive)
    return EMU_REFUSE (CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context was destroyed");
  return CUDA_SUCCESS;
}

gboolean
emu_context_can_reach (const EmuContext *context, const EmuContext *owner)
{
  return context == owner || g_slist_find (context->peers, owner);
}

void
emu_context_drain (EmuContext *context)
{
  g_autoptr (GPtrArray) pending = g_ptr_array_new_with_free_func ((GDestroyNotify) emu_work_unref);

  for (GSList *each = contexts; each; each = each->next)
    if (!context || each->data == context)
      emu_stream_collect_pending (each->data, pending);
  for (guint i = 0; i < pending->len; i++)
    emu_work_wait (pending->pdata[i]);
}

void
emu_context_count_host_wait (const EmuContext *context, gboolean asked_to_sleep)
{
  EMU_COUNT (HOST_WAITS, context->device, 1);
  if (!asked_to_sleep && !(context->flags & CU_CTX_SCHED_BLOCKING_SYNC))
    EMU_COUNT (SPINNING_WAITS, context->device, 1);
}

static EmuContext *
context_new (CUdevice device, unsigned flags)
{
  EmuContext *context = g_new0 (EmuContext, 1);

  context->device = device;
  context->flags = flags;
  contexts = g_slist_prepend (contexts, context);
  return context;
}

static void
start (EmuContext *context)
{
  context->alive = TRUE;
  EMU_COUNT (CONTEXTS, context->device, 1);
  EMU_COUNT (CONTEXTS_CREATED, context->device, 1);
}

static void
stop (EmuContext *context)
{
  emu_context_drain (context);
  /* Other threads may have retained or released a primary context during that wait. */
  if (context->retains > 0 || !context->alive)
    return;

  context->alive = FALSE;
  EMU_COUNT (CONTEXTS, context->device, -1);
  EMU_COUNT (LEAKS, context->device, context->objects.length);
  while (context->objects.tail)
    emu_object_destroy (context->objects.tail->data);
  emu_stream_close_all (context);
  g_clear_pointer (&context->peers, g_slist_free);
  for (GSList *each = contexts; each; each = each->next) {
    EmuContext *other = each->data;
    other->peers = g_slist_remove (other->peers, context);
  }
}

static CUresult
push (EmuContext *context)
{
  if (depth == MAX_DEPTH)
    return EMU_REFUSE (CUDA_ERROR_OUT_OF_MEMORY, "%d contexts were pushed and not popped", depth);
  stack[depth++] = context;
  return CUDA_SUCCESS;
}

static CUresult
create (CUcontext *handle, unsigned flags, CUdevice device)
{
  EMU_REQUIRE (handle);
  EMU_TRY (emu_device_check (device));
  EmuContext *context = context_new (device, flags);
  EMU_TRY (push (context));
  start (context);
  *handle = (CUcontext) context;
  return CUDA_SUCCESS;
}

CUresult
cuCtxCreate_v2 (CUcontext *handle, unsigned flags, CUdevice device)
{
  EMU_BEGIN (EMU_NEEDS_HEALTH);
  return create (handle, flags, device);
}

#if CUDA_VERSION >= 12050
CUresult
cuCtxCreate_v4 (CUcontext *handle, CUctxCreateParams *parameters, unsigned flags, CUdevice device)
{
  EMU_BEGIN (EMU_NEEDS_HEALTH);
  return create (handle, flags, device);
}
#endif

CUresult
cuCtxDestroy (CUcontext handle)
{
  EmuContext *context;

  EMU_BEGIN (EMU_NEEDS_INIT | EMU_RELEASES);
  EMU_TRY (emu_context_find (handle, &context));
  if (context == primaries[context->device])
    return EMU_REFUSE (CUDA_ERROR_INVALID_CONTEXT, "a primary context is released, not destroyed");
  if (context == call.context)
    depth--;
  stop (context);
  return call.late_error;
}

static EmuContext *
get_primary (CUdevice device)
{
  if (!primaries[device])
    primaries[device] = context_new (device, 0);
  return primaries[device];
}

CUresult
cuDevicePrimaryCtxRetain (CUcontext *handle, CUdevice device)
{
  EMU_BEGIN (EMU_NEEDS_HEALTH);
  EMU_REQUIRE (handle);
  EMU_TRY (emu_device_check (device));
  EmuContext *context = get_primary (device);
  if (!context->alive)
    start (context);
  context->retains++;
  EMU_COUNT (PRIMARY_RETAINS, device, 1);
  *handle = (CUcontext) context;
  return CUDA_SUCCESS;
}

CUresult
cuDevicePrimaryCtxRelease (CUdevice device)
{
  EMU_BEGIN (EMU_NEEDS_INIT | EMU_RELEASES);
  EMU_TRY (emu_device_check (device));
  EmuContext *context = get_primary (device);
  if (context->retains == 0)
    return EMU_REFUSE (CUDA_ERROR_INVALID_CONTEXT, "the primary context is not retained");
  EMU_COUNT (PRIMARY_RELEASES, device, 1);
  if (--context->retains == 0)
    stop (context);
  return call.late_error;
}

CUresult
cuDevicePrimaryCtxGetState (CUdevice device, unsigned *flags, int *active)
{
  EMU_BEGIN (EMU_NEEDS_INIT);
  EMU_REQUIRE (flags && active);
  EMU_TRY (emu_device_check (device));
  *flags = get_primary (device)->flags;
  *active = get_primary (device)->alive;
  return CUDA_SUCCESS;
}

CUresult
cuDevicePrimaryCtxSetFlags (CUdevice device, unsigned flags)
{
  EMU_BEGIN (EMU_NEEDS_INIT);
  EMU_TRY (emu_device_check (device));
  get_primary (device)->flags = flags;
  return CUDA_SUCCESS;
}

CUresult
cuCtxPushCurrent (CUcontext handle)
{
  EmuContext *context;

  EMU_BEGIN (EMU_NEEDS_INIT);
  EMU_TRY (emu_context_find (handle, &context));
  return push (context);
}

CUresult
cuCtxPopCurrent (CUcontext *handle)
{
  EMU_BEGIN (EMU_NEEDS_INIT | EMU_RELEASES);
  if (depth == 0)
    return EMU_REFUSE (CUDA_ERROR_INVALID_CONTEXT, "no context is current on this thread");
  depth--;
  if (handle)
    *handle = (CUcontext) call.context;
  return call.late_error;
}

CUresult
cuCtxSetCurrent (CUcontext handle)
{
  EmuContext *context = NULL;

  EMU_BEGIN (EMU_NEEDS_INIT);
  if (handle)
    EMU_TRY (emu_context_find (handle, &context));
  depth = MAX (depth - 1, 0);
  return context ? push (context) : CUDA_SUCCESS;
}

CUresult
cuCtxGetCurrent (CUcontext *handle)
{
  EMU_BEGIN (EMU_NEEDS_INIT);
  EMU_REQUIRE (handle);
  *handle = (CUcontext) call.context;
  return CUDA_SUCCESS;
}

CUresult
cuCtxGetDevice (CUdevice *device)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_REQUIRE (device);
  *device = call.context->device;
  return CUDA_SUCCESS;
}

CUresult
cuCtxGetFlags (unsigned *flags)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_REQUIRE (flags);
  *flags = call.context->flags;
  return CUDA_SUCCESS;
}

CUresult
cuCtxSynchronize (void)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_COUNT (CONTEXT_WAITS, call.context->device, 1);
  emu_context_count_host_wait (call.context, FALSE);
  emu_context_drain (call.context);
  return emu_health ();
}

CUresult
cuCtxEnablePeerAccess (CUcontext handle, unsigned flags)
{
  EmuContext *peer;

  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_REQUIRE (flags == 0);
  EMU_TRY (emu_context_find (handle, &peer));
  if (!emu_device_can_reach (call.context->device, peer->device))
    return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
  if (emu_context_can_reach (call.context, peer))
    return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
  call.context->peers = g_slist_prepend (call.context->peers, peer);
  return CUDA_SUCCESS;
}

CUresult
cuCtxDisablePeerAccess (CUcontext handle)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT | EMU_RELEASES);
  if (!g_slist_find (call.context->peers, handle))
    return CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
  call.context->peers = g_slist_remove (call.context->peers, handle);
  return call.late_error;
}

/* Nothing here can capture, so the mode is only remembered. */
CUresult
cuThreadExchangeStreamCaptureMode (CUstreamCaptureMode *mode)
{
  static __thread CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

  EMU_BEGIN (EMU_NEEDS_INIT);
  EMU_REQUIRE (mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
  CUstreamCaptureMode previous = thread_mode;
  thread_mode = *mode;
  *mode = previous;
  return CUDA_SUCCESS;
}
