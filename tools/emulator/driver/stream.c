/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Streams, each of which runs its work in order on a thread of its own. */
#include "stream.h"

#include "fault.h"
#include "pages.h"

struct _EmuStream {
  EmuObject object;
  gboolean blocking;
  /* For a per-thread default stream, which thread's it is. */
  guint owner;
  GRand *delays;
  /* The head is running. */
  GQueue queue;
  EmuWork *last;
  pthread_cond_t wake;
  gboolean has_thread, closed;
};

static gboolean paused;
static pthread_cond_t resumed = PTHREAD_COND_INITIALIZER;

EmuWork *
emu_work_ref (EmuWork *work)
{
  work->references++;
  return work;
}

void
emu_work_unref (EmuWork *work)
{
  if (--work->references > 0)
    return;
  pthread_cond_destroy (&work->finished);
  g_free (work);
}

void
emu_work_wait (EmuWork *work)
{
  emu_work_ref (work);
  while (!work->done)
    pthread_cond_wait (&work->finished, &emu_lock);
  emu_work_unref (work);
}

static void
finish (EmuWork *work)
{
  if (work->free_data)
    work->free_data (work->data);
  g_clear_pointer (&work->dependencies, g_ptr_array_unref);
  work->done = TRUE;
  work->done_at = g_get_monotonic_time ();
  pthread_cond_broadcast (&work->finished);
}

static void
perform (EmuStream *stream, EmuWork *work)
{
  gint64 longest = EMU_SETTING (DELAY_US);

  if (longest > 0) {
    gulong delay = g_rand_int_range (stream->delays, 0, longest + 1);
    pthread_mutex_unlock (&emu_lock);
    g_usleep (delay);
    pthread_mutex_lock (&emu_lock);
  }
  while (paused)
    pthread_cond_wait (&resumed, &emu_lock);
  if (emu_health () != CUDA_SUCCESS)
    return;

  pthread_mutex_unlock (&emu_lock);
  CUresult result = work->run (work->data);
  pthread_mutex_lock (&emu_lock);
  emu_break (result);
}

static void
stream_free (EmuStream *stream)
{
  g_queue_remove (&stream->object.context->streams, stream);
  pthread_cond_destroy (&stream->wake);
  g_rand_free (stream->delays);
  g_clear_pointer (&stream->last, emu_work_unref);
  g_free (stream);
}

static void *
stream_thread (void *data)
{
  EmuStream *stream = data;
  EmuFaultStack *fault_stack = emu_fault_stack_new ();

  pthread_setname_np (pthread_self (), "emulated-stream");
  emu_forbid_calls_on_this_thread ();
  emu_pages_allow_this_thread ();
  pthread_mutex_lock (&emu_lock);
  while (!stream->closed || stream->queue.head) {
    EmuWork *work = g_queue_peek_head (&stream->queue);

    if (!work) {
      pthread_cond_wait (&stream->wake, &emu_lock);
      continue;
    }
    for (guint i = 0; i < work->dependencies->len; i++)
      emu_work_wait (work->dependencies->pdata[i]);
    if (work->run)
      perform (stream, work);
    finish (work);
    emu_work_unref (g_queue_pop_head (&stream->queue));
  }
  stream_free (stream);
  pthread_mutex_unlock (&emu_lock);
  emu_fault_stack_free (fault_stack);
  return NULL;
}

static EmuStream *
stream_new (EmuContext *context, gboolean blocking)
{
  static guint32 serial;
  EmuStream *stream = g_new0 (EmuStream, 1);
  const guint32 seed[] = { EMU_SETTING (SEED), serial++ };

  stream->object.context = context;
  stream->blocking = blocking;
  stream->delays = g_rand_new_with_seed_array (seed, G_N_ELEMENTS (seed));
  pthread_cond_init (&stream->wake, NULL);
  g_queue_push_tail (&context->streams, stream);
  return stream;
}

/* Queued work still runs, and then the thread frees the stream. */
static void
stream_close (EmuObject *object)
{
  EmuStream *stream = (EmuStream *) object;

  stream->closed = TRUE;
  if (stream->has_thread)
    pthread_cond_signal (&stream->wake);
  else
    stream_free (stream);
}

void
emu_stream_close_all (EmuContext *context)
{
  g_autoptr (GList) streams = g_list_copy (context->streams.head);

  context->legacy_stream = NULL;
  for (GList *each = streams; each; each = each->next)
    stream_close (each->data);
}

static void
add_if_pending (GPtrArray *pending, EmuWork *work)
{
  if (work && !work->done)
    g_ptr_array_add (pending, emu_work_ref (work));
}

void
emu_stream_collect_pending (EmuContext *context, GPtrArray *pending)
{
  for (GList *each = context->streams.head; each; each = each->next)
    add_if_pending (pending, ((EmuStream *) each->data)->last);
}

/* The legacy stream and the blocking streams of its context wait for each other. */
static GPtrArray *
list_implicit_dependencies (const EmuStream *stream)
{
  GPtrArray *pending = g_ptr_array_new_with_free_func ((GDestroyNotify) emu_work_unref);
  const EmuContext *context = stream->object.context;

  if (stream == context->legacy_stream) {
    for (GList *each = context->streams.head; each; each = each->next) {
      const EmuStream *other = each->data;
      if (other->blocking)
        add_if_pending (pending, other->last);
    }
  } else if (stream->blocking && context->legacy_stream) {
    add_if_pending (pending, context->legacy_stream->last);
  }
  return pending;
}

static void
wake (EmuStream *stream)
{
  pthread_t thread;

  if (stream->has_thread) {
    pthread_cond_signal (&stream->wake);
    return;
  }
  int error = pthread_create (&thread, NULL, stream_thread, stream);
  if (error != 0)
    g_error ("cudapipe-emulator: cannot start a stream's thread: %s", g_strerror (error));
  pthread_detach (thread);
  stream->has_thread = TRUE;
}

static EmuWork *
submit (EmuStream *stream, EmuWork description, EmuWork *other)
{
  EmuWork *work = g_memdup2 (&description, sizeof description);

  pthread_cond_init (&work->finished, NULL);
  work->dependencies = list_implicit_dependencies (stream);
  add_if_pending (work->dependencies, other);
  g_clear_pointer (&stream->last, emu_work_unref);
  stream->last = emu_work_ref (work);

  if (!work->run && !stream->queue.head && work->dependencies->len == 0) {
    finish (work);
  } else {
    g_queue_push_tail (&stream->queue, emu_work_ref (work));
    wake (stream);
  }
  return work;
}

EmuWork *
emu_stream_queue (EmuStream *stream, EmuWorkFunc run, gpointer data, GDestroyNotify free)
{
  return submit (stream, (EmuWork){ .run = run, .data = data, .free_data = free }, NULL);
}

EmuWork *
emu_stream_mark (EmuStream *stream, EmuWork *other)
{
  return submit (stream, (EmuWork){ 0 }, other);
}

static EmuStream *
get_per_thread_stream (EmuContext *context)
{
  static guint threads;
  static __thread guint this_thread;

  if (!this_thread)
    this_thread = ++threads;
  for (GList *each = context->streams.head; each; each = each->next) {
    EmuStream *stream = each->data;
    if (stream->owner == this_thread && !stream->closed)
      return stream;
  }
  EmuStream *stream = stream_new (context, TRUE);
  stream->owner = this_thread;
  return stream;
}

static gboolean
is_implicit (CUstream handle)
{
  return !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
}

CUresult
emu_stream_find (CUstream handle, EmuContext *context, EmuStream **stream)
{
  if (!is_implicit (handle))
    return emu_object_find (handle, CUDAPIPE_EMULATOR_STREAMS, context, stream);
  if (!context->legacy_stream)
    context->legacy_stream = stream_new (context, FALSE);
  *stream =
      handle == CU_STREAM_PER_THREAD ? get_per_thread_stream (context) : context->legacy_stream;
  return CUDA_SUCCESS;
}

static CUresult
find_in_any_context (CUstream handle, EmuContext *current, EmuStream **stream)
{
  return emu_stream_find (handle, is_implicit (handle) ? current : NULL, stream);
}

static CUresult
create (CUstream *handle, unsigned flags, EmuContext *context)
{
  EMU_REQUIRE (handle && flags <= CU_STREAM_NON_BLOCKING);
  EmuStream *stream = stream_new (context, flags != CU_STREAM_NON_BLOCKING);
  *handle = emu_object_add (&stream->object, CUDAPIPE_EMULATOR_STREAMS, context, stream_close);
  return CUDA_SUCCESS;
}

CUresult
cuStreamCreate (CUstream *handle, unsigned flags)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  return create (handle, flags, call.context);
}

CUresult
cuStreamCreateWithPriority (CUstream *handle, unsigned flags, int priority)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  return create (handle, flags, call.context);
}

CUresult
cuStreamDestroy (CUstream handle)
{
  EmuObject *stream;

  EMU_BEGIN (EMU_NEEDS_CONTEXT | EMU_RELEASES);
  EMU_TRY (emu_object_find (handle, CUDAPIPE_EMULATOR_STREAMS, NULL, &stream));
  emu_object_destroy (stream);
  return call.late_error;
}

/* GStreamer 1.22 asks for the name with no version. */
#undef cuStreamDestroy
EMU_ALIAS (cuStreamDestroy, cuStreamDestroy_v2);

CUresult
cuStreamSynchronize (CUstream handle)
{
  EmuStream *stream;

  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_TRY (find_in_any_context (handle, call.context, &stream));
  emu_context_count_host_wait (stream->object.context, FALSE);
  emu_work_wait (emu_stream_mark (stream, NULL));
  return emu_health ();
}

CUresult
cuStreamQuery (CUstream handle)
{
  EmuStream *stream;

  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_TRY (find_in_any_context (handle, call.context, &stream));
  g_autoptr (GPtrArray) pending = list_implicit_dependencies (stream);
  return stream->queue.head || pending->len > 0 ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult
cuStreamGetCtx (CUstream handle, CUcontext *context)
{
  EmuStream *stream;

  EMU_BEGIN (is_implicit (handle) ? EMU_NEEDS_CONTEXT : EMU_NEEDS_INIT);
  EMU_REQUIRE (context);
  EMU_TRY (find_in_any_context (handle, call.context, &stream));
  *context = (CUcontext) stream->object.context;
  return CUDA_SUCCESS;
}

/* There are no graphs. */
CUresult
cuStreamIsCapturing (CUstream handle, CUstreamCaptureStatus *status)
{
  EmuStream *stream;

  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_REQUIRE (status);
  EMU_TRY (find_in_any_context (handle, call.context, &stream));
  *status = CU_STREAM_CAPTURE_STATUS_NONE;
  return CUDA_SUCCESS;
}

typedef struct {
  CUhostFn function;
  void *data;
} HostCall;

static CUresult
run_host_call (gpointer data)
{
  const HostCall *host_call = data;

  host_call->function (host_call->data);
  return CUDA_SUCCESS;
}

CUresult
cuLaunchHostFunc (CUstream handle, CUhostFn function, void *data)
{
  EmuStream *stream;
  const HostCall host_call = { function, data };

  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_REQUIRE (function);
  EMU_TRY (emu_stream_find (handle, call.context, &stream));
  emu_stream_queue (stream, run_host_call, g_memdup2 (&host_call, sizeof host_call), g_free);
  return CUDA_SUCCESS;
}

static void
set_paused (gboolean value)
{
  pthread_mutex_lock (&emu_lock);
  paused = value;
  pthread_cond_broadcast (&resumed);
  pthread_mutex_unlock (&emu_lock);
}

void
cudapipe_emulator_pause (void)
{
  set_paused (TRUE);
}

void
cudapipe_emulator_resume (void)
{
  set_paused (FALSE);
}
