/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Streams and their marks. A mark is an event, which goes back to its context for reuse. */
#include "cuda/stream.h"

#include "cuda/allocation.h"
#include "cuda/right-of-way.h"

#include <stdatomic.h>

/* Both are in microseconds. Linux lets a sleep run late by its timer slack. */
#define TIMER_SLACK 50
#define SHORTEST_SLEEP 10

struct CudapipeMark {
  CudapipeContext *context;
  CUevent event;
  guint64 stream_id;
  gconstpointer stream_key;
  guint poll_interval;
  /* CUDA_ERROR_NOT_READY until someone has seen the end, which saves everyone else the call. */
  _Atomic CUresult outcome;
  const char *_Atomic failed_call;
};

gboolean
cudapipe_stream_open (CudapipeStream *stream, CudapipeContext *context, GError **error)
{
  static _Atomic guint64 last_id;

  CUDAPIPE_GUARD_OR_RETURN (context, error, FALSE);
  CUDAPIPE_RIGHT_OF_WAY;
  if (!CUDAPIPE_CALL (error, cuStreamCreate, &stream->handle, CU_STREAM_NON_BLOCKING))
    return FALSE;
  stream->context = g_object_ref (context);
  stream->id = ++last_id;
  g_atomic_int_inc (&context->n_streams);
  return TRUE;
}

void
cudapipe_stream_close (CudapipeStream *stream)
{
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;

  if (!stream->context)
    return;
  if (cudapipe_guard_enter_to_clean (&guard, stream->context)) {
    CUDAPIPE_RIGHT_OF_WAY;
    CUDAPIPE_CALL (NULL, cuStreamDestroy, stream->handle);
  }
  cudapipe_stream_set_live (stream, FALSE);
  if (g_atomic_int_dec_and_test (&stream->context->n_streams))
    cudapipe_allocations_evict (stream->context, CUDAPIPE_ALLOCATION_ANY);
  g_clear_object (&stream->context);
}

void
cudapipe_stream_set_live (CudapipeStream *stream, gboolean live)
{
  g_atomic_int_add (&stream->context->n_live_streams, !!live - stream->live);
  stream->live = !!live;
}

static GPtrArray *
spare_events_for (const CudapipeMark *mark)
{
  return mark->context->spare_events[mark->poll_interval > 0];
}

static gboolean
take_event (CudapipeMark *mark, GError **error)
{
  GPtrArray *spare = spare_events_for (mark);

  g_mutex_lock (&mark->context->lock);
  mark->event = spare->len ? g_ptr_array_steal_index_fast (spare, spare->len - 1) : NULL;
  g_mutex_unlock (&mark->context->lock);

  if (mark->event)
    return TRUE;
  CUDAPIPE_RIGHT_OF_WAY;
  return CUDAPIPE_CALL (error, cuEventCreate, &mark->event,
      CU_EVENT_DISABLE_TIMING | (mark->poll_interval ? 0 : CU_EVENT_BLOCKING_SYNC));
}

/* The mark's event can be reused at once: a wait that is already queued is not affected when its
 * event is recorded again. */
static void
mark_clear (gpointer data)
{
  CudapipeMark *mark = data;

  if (mark->event && !cudapipe_driver_is_lost_to_fork ()) {
    g_mutex_lock (&mark->context->lock);
    g_ptr_array_add (spare_events_for (mark), mark->event);
    g_mutex_unlock (&mark->context->lock);
  }
  g_object_unref (mark->context);
}

/* Waits for all work in the context. When no event could be recorded, that is the only way to know
 * that the GPU has let go of memory. */
static void
outlast_all_work (CudapipeContext *context)
{
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;

  if (cudapipe_guard_enter_to_clean (&guard, context))
    cudapipe_driver_check (cudapipe_driver.cuCtxSynchronize (), "cuCtxSynchronize", NULL);
}

/* The handles of the default streams mean a different stream in each context or thread. */
static gconstpointer
key_of (const CudapipeStream *stream)
{
  if (stream->handle == CU_STREAM_PER_THREAD)
    return g_thread_self ();
  return stream->handle && stream->handle != CU_STREAM_LEGACY ? (gpointer) stream->handle
                                                              : stream->context;
}

CudapipeMark *
cudapipe_stream_mark (const CudapipeStream *stream, GError **error)
{
  if (!cudapipe_driver_check_not_forked (error))
    return NULL;

  g_autoptr (CudapipeMark) mark = g_atomic_rc_box_new0 (CudapipeMark);

  mark->context = g_object_ref (stream->context);
  mark->stream_id = stream->id;
  mark->stream_key = key_of (stream);
  mark->poll_interval = stream->poll_interval;
  mark->outcome = CUDA_ERROR_NOT_READY;
  if (take_event (mark, error) && CUDAPIPE_CALL (error, cuEventRecord, mark->event, stream->handle))
    return g_steal_pointer (&mark);
  outlast_all_work (stream->context);
  return NULL;
}

gboolean
cudapipe_stream_wait (const CudapipeStream *stream, CudapipeMark *mark, GError **error)
{
  if (mark->outcome == CUDA_SUCCESS || (stream->id && stream->id == mark->stream_id))
    return TRUE;
  return CUDAPIPE_CALL (error, cuStreamWaitEvent, stream->handle, mark->event, 0);
}

gboolean
cudapipe_stream_is_capturing (const CudapipeStream *stream)
{
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;

  if (cudapipe_driver_is_lost_to_fork ())
    return FALSE;
  CUresult result = cudapipe_driver.cuStreamIsCapturing (stream->handle, &status);

  return result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT || status != CU_STREAM_CAPTURE_STATUS_NONE;
}

static void
observe (CudapipeMark *mark, CUresult (*function) (CUevent), const char *name)
{
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;

  cudapipe_guard_enter_to_clean (&guard, mark->context);
  CUresult result =
      cudapipe_driver_is_lost_to_fork () ? CUDA_ERROR_NOT_INITIALIZED : function (mark->event);
  if (result == CUDA_ERROR_NOT_READY)
    return;
  if (result != CUDA_SUCCESS) {
    mark->failed_call = name;
    outlast_all_work (mark->context);
  }
  CUresult pending = CUDA_ERROR_NOT_READY;
  atomic_compare_exchange_strong (&mark->outcome, &pending, result);
}

/* Waits for a mark that raises no interrupt, on which the driver's own wait would spin. The
 * interval grows, in case the work has become slow. */
static void
poll_until_passed (CudapipeMark *mark)
{
  gint64 start = g_get_monotonic_time ();
  gint64 first = MAX ((gint64) mark->poll_interval - TIMER_SLACK, SHORTEST_SLEEP);

  while (!cudapipe_mark_is_passed (mark)) {
    gint64 waited = g_get_monotonic_time () - start;
    g_usleep (CLAMP (waited / 4, first, CUDAPIPE_LONGEST_POLL_INTERVAL));
  }
}

gboolean
cudapipe_mark_wait (CudapipeMark *mark, GError **error)
{
  if (!cudapipe_mark_was_seen (mark)) {
    CUDAPIPE_OUT_OF_TRAFFIC;
    if (mark->poll_interval)
      poll_until_passed (mark);
    else
      observe (mark, cudapipe_driver.cuEventSynchronize, "cuEventSynchronize");
  }
  CUresult outcome = mark->outcome;
  return cudapipe_driver_check (outcome, mark->failed_call, error);
}

gboolean
cudapipe_mark_is_passed (CudapipeMark *mark)
{
  if (!cudapipe_mark_was_seen (mark))
    observe (mark, cudapipe_driver.cuEventQuery, "cuEventQuery");
  return cudapipe_mark_was_seen (mark);
}

gboolean
cudapipe_mark_was_seen (const CudapipeMark *mark)
{
  return mark->outcome != CUDA_ERROR_NOT_READY;
}

gboolean
cudapipe_mark_supersedes (const CudapipeMark *later, const CudapipeMark *earlier)
{
  return later->stream_id && later->stream_id == earlier->stream_id;
}

gconstpointer
cudapipe_mark_get_stream_key (const CudapipeMark *mark)
{
  return mark->stream_key;
}

CudapipeMark *
cudapipe_mark_ref (CudapipeMark *mark)
{
  return g_atomic_rc_box_acquire (mark);
}

void
cudapipe_mark_unref (CudapipeMark *mark)
{
  g_atomic_rc_box_release_full (mark, mark_clear);
}

void
cudapipe_mark_replace (CudapipeMark **slot, CudapipeMark *mark)
{
  g_autoptr (CudapipeMark) old = *slot;
  *slot = mark ? cudapipe_mark_ref (mark) : NULL;
}
