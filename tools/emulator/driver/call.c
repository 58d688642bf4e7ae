/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every driver call does first: it takes the lock, checks its caller, and may fail on request.
 */
#include "call.h"

#include "context.h"

pthread_mutex_t emu_lock = PTHREAD_MUTEX_INITIALIZER;

static gboolean initialised, forked;
static CUresult sticky_error;

static __thread const char *present_function;
static __thread gboolean calls_forbidden;

void
emu_report_refusal (const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *reason = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_printerr ("cudapipe-emulator: %s: %s\n", present_function, reason);

  EmuContext *context = emu_context_current ();
  EMU_COUNT (REFUSALS, context ? context->device : 0, 1);
}

void
emu_break (CUresult error)
{
  if (sticky_error == CUDA_SUCCESS)
    sticky_error = error;
}

CUresult
emu_health (void)
{
  return sticky_error;
}

void
emu_forbid_calls_on_this_thread (void)
{
  calls_forbidden = TRUE;
}

static gboolean
includes (EmuNeeds needs, EmuNeeds need)
{
  return (needs & need) == need;
}

static CUresult
check_caller (EmuNeeds needs, const EmuContext *context)
{
  if (!includes (needs, EMU_NEEDS_INIT))
    return CUDA_SUCCESS;
  if (forked)
    return EMU_REFUSE (CUDA_ERROR_NOT_INITIALIZED, "this process was forked after cuInit");
  if (!initialised)
    return EMU_REFUSE (CUDA_ERROR_NOT_INITIALIZED, "cuInit has not succeeded");
  if (calls_forbidden)
    return EMU_REFUSE (CUDA_ERROR_NOT_PERMITTED, "a host function may not call CUDA");
  if (!includes (needs, EMU_NEEDS_CONTEXT))
    return CUDA_SUCCESS;
  if (!context)
    return EMU_REFUSE (CUDA_ERROR_INVALID_CONTEXT, "no context is current on this thread");
  if (!context->alive)
    return EMU_REFUSE (CUDA_ERROR_CONTEXT_IS_DESTROYED, "the current context was destroyed");
  return CUDA_SUCCESS;
}

EmuCall
emu_call_begin (const char *function, EmuNeeds needs)
{
  EmuCall call = { .context = emu_context_current () };
  CUresult failure = cudapipe_emulator_note_call (function);

  present_function = function;
  pthread_mutex_lock (&emu_lock);
  if (failure == CUDA_SUCCESS && includes (needs, EMU_NEEDS_HEALTH))
    failure = sticky_error;
  call.error = check_caller (needs, call.context);
  if (includes (needs, EMU_RELEASES))
    call.late_error = failure;
  else if (call.error == CUDA_SUCCESS)
    call.error = failure;
  return call;
}

void
emu_call_end (EmuCall *call)
{
  pthread_mutex_unlock (&emu_lock);
}

static void
note_fork (void)
{
  forked = TRUE;
  pthread_mutex_init (&emu_lock, NULL);
}

CUresult
cuInit (unsigned flags)
{
  EMU_BEGIN (EMU_NEEDS_NOTHING);
  EMU_REQUIRE (flags == 0);
  if (forked)
    return check_caller (EMU_NEEDS_INIT, NULL);
  if (EMU_SETTING (DEVICES) == 0)
    return CUDA_ERROR_NO_DEVICE;
  if (!initialised)
    pthread_atfork (NULL, NULL, note_fork);
  initialised = TRUE;
  return CUDA_SUCCESS;
}

CUresult
cuDriverGetVersion (int *version)
{
  EMU_BEGIN (EMU_NEEDS_NOTHING);
  EMU_REQUIRE (version);
  *version = EMU_SETTING (DRIVER_VERSION);
  return CUDA_SUCCESS;
}
