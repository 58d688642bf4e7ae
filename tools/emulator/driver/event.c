/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Events: recording them, asking about them and waiting for them. */
#include "stream.h"

typedef struct {
  EmuObject object;
  unsigned flags;
  /* NULL until it is first recorded, and then it counts as complete. */
  EmuWork *mark;
} Event;

static CUresult
find_event (CUevent handle, const EmuContext *context, Event **event)
{
  return emu_object_find (handle, CUDAPIPE_EMULATOR_EVENTS, context, event);
}

static void
event_free (EmuObject *object)
{
  Event *event = (Event *) object;

  g_clear_pointer (&event->mark, emu_work_unref);
  g_free (event);
}

CUresult
cuEventCreate (CUevent *handle, unsigned flags)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_REQUIRE (handle);
  EMU_REQUIRE (
      !(flags & ~(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS)));
  Event *event = g_new0 (Event, 1);
  event->flags = flags;
  *handle = emu_object_add (&event->object, CUDAPIPE_EMULATOR_EVENTS, call.context, event_free);
  return CUDA_SUCCESS;
}

CUresult
cuEventDestroy (CUevent handle)
{
  Event *event;

  EMU_BEGIN (EMU_NEEDS_CONTEXT | EMU_RELEASES);
  EMU_TRY (find_event (handle, NULL, &event));
  emu_object_destroy (&event->object);
  return call.late_error;
}

CUresult
cuEventRecord (CUevent handle, CUstream stream_handle)
{
  Event *event;
  EmuStream *stream;

  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_TRY (find_event (handle, call.context, &event));
  EMU_TRY (emu_stream_find (stream_handle, call.context, &stream));
  g_clear_pointer (&event->mark, emu_work_unref);
  event->mark = emu_work_ref (emu_stream_mark (stream, NULL));
  return CUDA_SUCCESS;
}

CUresult
cuStreamWaitEvent (CUstream stream_handle, CUevent handle, unsigned flags)
{
  Event *event;
  EmuStream *stream;

  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_REQUIRE (flags == 0);
  EMU_TRY (find_event (handle, NULL, &event));
  EMU_TRY (emu_stream_find (stream_handle, call.context, &stream));
  emu_stream_mark (stream, event->mark);
  return CUDA_SUCCESS;
}

CUresult
cuEventQuery (CUevent handle)
{
  Event *event;

  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_TRY (find_event (handle, NULL, &event));
  return !event->mark || event->mark->done ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult
cuEventSynchronize (CUevent handle)
{
  Event *event;

  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_TRY (find_event (handle, NULL, &event));
  emu_context_count_host_wait (event->object.context, (event->flags & CU_EVENT_BLOCKING_SYNC) != 0);
  if (event->mark)
    emu_work_wait (event->mark);
  return emu_health ();
}

/* Which of the two names cuda.h declares depends on its version. */
#undef cuEventElapsedTime
#undef cuEventDestroy
EMU_EXPORT CUresult cuEventElapsedTime (float *milliseconds, CUevent start, CUevent end);

CUresult
cuEventElapsedTime (float *milliseconds, CUevent start_handle, CUevent end_handle)
{
  Event *start, *end;

  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_REQUIRE (milliseconds);
  EMU_TRY (find_event (start_handle, NULL, &start));
  EMU_TRY (find_event (end_handle, start->object.context, &end));
  if (!start->mark || !end->mark || (start->flags | end->flags) & CU_EVENT_DISABLE_TIMING)
    return EMU_REFUSE (CUDA_ERROR_INVALID_HANDLE, "both events must be recorded, with timing");
  if (!start->mark->done || !end->mark->done)
    return CUDA_ERROR_NOT_READY;
  *milliseconds = (end->mark->done_at - start->mark->done_at) / 1000.0f;
  return CUDA_SUCCESS;
}
EMU_ALIAS (cuEventElapsedTime_v2, cuEventElapsedTime);
EMU_ALIAS (cuEventDestroy, cuEventDestroy_v2);
