/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The converter's object, which keeps a worker for each stream and thread that is using it. */
#include "api/call.h"

#include "api/frame.h"
#include "api/own-frame.h"
#include "cuda/cleanup.h"

#define MAX_IDLE_WORKERS 32
#define MAX_RUNNERS 16

struct _CudapipeConverter {
  GObject parent;

  /* Nothing is queued on it. While it is open, the context keeps dropped results for reuse, where
   * freeing each would stall the GPU. */
  CudapipeStream stream;
  CudapipeChain *no_effects;
  GMutex lock;
  GQueue idle; /* workers, the last used first */
};

G_DEFINE_TYPE (CudapipeConverter, cudapipe_converter, G_TYPE_OBJECT)

/* A runner keeps the kernels of one pair of formats, which serve every size. */
typedef struct {
  CudapipeFormat formats[2];
  CudapipeRunner *runner;
} Runner;

static void
free_runner (gpointer data)
{
  g_autofree Runner *runner = data;

  cudapipe_runner_free (runner->runner);
}

static CudapipeWorker *
new_worker (const CudapipeStream *stream)
{
  CudapipeWorker *worker = g_new0 (CudapipeWorker, 1);

  worker->stream = *stream;
  cudapipe_workspace_init (&worker->workspace, &worker->stream);
  worker->kernels = cudapipe_row_kernels_new (stream->context);
  return worker;
}

static void
free_worker (gpointer data)
{
  g_autofree CudapipeWorker *worker = data;

  g_queue_clear_full (&worker->runners, free_runner);
  g_clear_pointer (&worker->drawer, cudapipe_drawer_free);
  for (int i = 0; i < CUDAPIPE_N_WORKER_AREAS; i++)
    cudapipe_workspace_release (&worker->workspace, &worker->areas[i]);
  cudapipe_workspace_release_later (
      &worker->workspace, (GDestroyNotify) cudapipe_row_kernels_free, worker->kernels);
  cudapipe_workspace_clear (&worker->workspace);
}

static void
cudapipe_converter_finalize (GObject *object)
{
  CudapipeConverter *self = CUDAPIPE_CONVERTER (object);

  if (!cudapipe_driver_is_lost_to_fork ()) {
    g_queue_clear_full (&self->idle, free_worker);
    cudapipe_stream_close (&self->stream);
  }
  g_clear_pointer (&self->no_effects, cudapipe_chain_unref);
  g_mutex_clear (&self->lock);
  G_OBJECT_CLASS (cudapipe_converter_parent_class)->finalize (object);
}

static void
cudapipe_converter_class_init (CudapipeConverterClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = cudapipe_converter_finalize;
}

static void
cudapipe_converter_init (CudapipeConverter *self)
{
  g_mutex_init (&self->lock);
}

CudapipeConverter *
cudapipe_converter_new (CudapipeContext *context, GError **error)
{
  g_return_val_if_fail (CUDAPIPE_IS_CONTEXT (context), NULL);

  g_autoptr (CudapipeConverter) self = g_object_new (CUDAPIPE_TYPE_CONVERTER, NULL);
  self->no_effects = cudapipe_chain_new (&(CudapipeChainSettings){ 0 }, NULL, TRUE, NULL, error);
  return self->no_effects && cudapipe_stream_open (&self->stream, context, error)
      ? g_steal_pointer (&self)
      : NULL;
}

static CudapipeWorker *
take_worker (CudapipeConverter *self, const CudapipeStream *stream)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  for (GList *link = self->idle.head; link; link = link->next) {
    CudapipeWorker *worker = link->data;

    if (worker->stream.handle == stream->handle) {
      g_queue_delete_link (&self->idle, link);
      return worker;
    }
  }
  return new_worker (stream);
}

gboolean
cudapipe_call_begin (
    CudapipeCall *call, CudapipeConverter *converter, CUstream stream, GError **error)
{
  CudapipeContext *context = converter->stream.context;
  CudapipeStream borrowed;

  if (!context)
    return CUDAPIPE_FAIL (error, MISUSE, "The converter is not from cudapipe_converter_new.");
  if (!cudapipe_driver_check_not_forked (error))
    return FALSE;
  cudapipe_retry_postponed ();
  if (!cudapipe_guard_enter (&call->guard, context, error) ||
      !cudapipe_stream_borrow (&borrowed, &call->guard, context, stream, error))
    return FALSE;
  call->converter = converter;
  call->worker = take_worker (converter, &borrowed);
  call->accesses = g_ptr_array_new_with_free_func ((GDestroyNotify) cudapipe_access_close);

  /* The handle may have come to mean another stream since the worker's memory was last used. */
  CudapipeMark *last = call->worker->workspace.last_frame;
  return !last || cudapipe_stream_wait (&borrowed, last, error);
}

void
cudapipe_call_clear (CudapipeCall *call)
{
  CudapipeConverter *converter = call->converter;

  if (converter) {
    CudapipeWorker *worker = call->worker;

    /* A call that failed may have queued an upload, and no mark after it. */
    if (worker->workspace.staged->len) {
      g_autoptr (CudapipeMark) end = cudapipe_stream_mark (&worker->stream, NULL);
      cudapipe_workspace_end_frame (&worker->workspace, end);
    }
    g_ptr_array_unref (call->accesses);
    g_mutex_lock (&converter->lock);
    g_queue_push_head (&converter->idle, worker);
    worker = converter->idle.length > MAX_IDLE_WORKERS ? g_queue_pop_tail (&converter->idle) : NULL;
    g_mutex_unlock (&converter->lock);
    g_clear_pointer (&worker, free_worker);
  }
  cudapipe_guard_leave (&call->guard);
}

gboolean
cudapipe_check_writable (GstBuffer *out, GError **error)
{
  return !out || (gst_buffer_is_writable (out) && gst_buffer_is_all_memory_writable (out)) ||
      CUDAPIPE_FAIL (error, MISUSE, "Something else holds the output, so it cannot be written.");
}

static gboolean
check_place (const CudapipeCall *call, const CudapipePlanes *planes, int alignment,
    const char *what, GError **error)
{
  const CudapipeContext *context = call->worker->stream.context;

  if (!planes->context)
    return CUDAPIPE_FAIL (error, MISUSE, "The memory of %s is not on a GPU.", what);
  if (planes->context->handle != context->handle)
    return CUDAPIPE_FAIL (error, MISUSE,
        "The memory of %s is on GPU %d in context %p, but the converter is on GPU %d in context "
        "%p.",
        what, planes->context->device_id, (gpointer) planes->context->handle, context->device_id,
        (gpointer) context->handle);
  return cudapipe_planes_are_aligned (planes, alignment) ||
      CUDAPIPE_FAIL (error, MISUSE, "The address or the pitch of %s is not a multiple of %d bytes.",
          what, alignment);
}

static CudapipeAccess *
open_sample (GstSample *sample, CudapipeLayout *layout, GError **error)
{
  GstBuffer *buffer = sample ? gst_sample_get_buffer (sample) : NULL;
  CudapipeLayout of_caps;

  if (!buffer) {
    (void) CUDAPIPE_FAIL (error, MISUSE, "A sample is missing, or has no buffer.");
    return NULL;
  }
  return cudapipe_layout_from_caps (&of_caps, gst_sample_get_caps (sample), error) &&
          cudapipe_layout_for_buffer (layout, &of_caps, buffer, error)
      ? cudapipe_access_open (buffer, layout, GST_MAP_READ, error)
      : NULL;
}

gboolean
cudapipe_call_open_frame (
    CudapipeCall *call, GstSample *frame, CudapipeMedia media, CudapipeInput *input, GError **error)
{
  const CudapipeStream *stream = &call->worker->stream;
  g_autoptr (CudapipeAccess) access = open_sample (frame, &input->layout, error);

  if (!access || !check_place (call, &access->planes, 1, "a frame", error))
    return FALSE;
  if (!(input->layout.media & media))
    return CUDAPIPE_FAIL (error, FRAME, "A frame cannot be %s here.",
        input->layout.media == CUDAPIPE_MEDIA_TENSOR ? "a tensor" : "a Bayer mosaic");
  if (input->layout.info.interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE)
    return CUDAPIPE_FAIL (error, FRAME, "A frame cannot be a single field here.");

  if (!cudapipe_planes_suit_kernels (&access->planes, stream->context)) {
    g_autoptr (GstBuffer) copy =
        cudapipe_own_frame_copy (g_steal_pointer (&access), &input->layout, stream, error);

    access = copy ? cudapipe_access_open (copy, &input->layout, GST_MAP_READ, error) : NULL;
    if (!access)
      return FALSE;
  }
  input->planes = &access->planes;
  g_ptr_array_add (call->accesses, g_steal_pointer (&access));
  return TRUE;
}

static gboolean
describe_numbers (const GstCaps *caps, const CudapipeLayout *layout, const char *what,
    CudapipeNumbersArg *numbers, int *size, GError **error)
{
  static const struct {
    const char *name;
    int size;
  } types[] = {
    [CUDAPIPE_NUMBER_FLOAT16] = { "float16", 2 },
    [CUDAPIPE_NUMBER_FLOAT32] = { "float32", 4 },
    [CUDAPIPE_NUMBER_FLOAT64] = { "float64", 8 },
    [CUDAPIPE_NUMBER_UINT8] = { "uint8", 1 },
    [CUDAPIPE_NUMBER_INT32] = { "int32", 4 },
    [CUDAPIPE_NUMBER_INT64] = { "int64", 8 },
  };
  const GstStructure *structure = gst_caps_get_structure (caps, 0);
  const char *type = gst_structure_get_string (structure, "types");

  for (guint i = 0; layout->media == CUDAPIPE_MEDIA_TENSOR && i < G_N_ELEMENTS (types); i++) {
    if (!g_str_equal (type, types[i].name))
      continue;
    const char *dimensions = gst_structure_get_string (structure, "dimensions");

    *size = types[i].size;
    numbers->type = i;
    numbers->n_columns = strchr (dimensions, ':') ? g_ascii_strtoll (dimensions, NULL, 10) : 1;
    numbers->n_rows = layout->info.size / *size / numbers->n_columns;
    return numbers->n_rows <= CUDAPIPE_MAX_ROWS ||
        CUDAPIPE_FAIL (error, MISUSE, "There are %d rows of %s, but the limit is %d.",
            numbers->n_rows, what, CUDAPIPE_MAX_ROWS);
  }
  return CUDAPIPE_FAIL (error, MISUSE,
      "The type of %s must be float16, float32, float64, uint8, int32 or int64.", what);
}

gboolean
cudapipe_call_open_numbers (CudapipeCall *call, GstSample *sample, const char *what,
    CudapipeWorkerArea area, CudapipeNumbersArg *numbers, GError **error)
{
  CudapipeWorker *worker = call->worker;
  CudapipeLayout layout;
  g_autoptr (CudapipeAccess) access = open_sample (sample, &layout, error);
  int size = 0;

  if (!access ||
      !describe_numbers (gst_sample_get_caps (sample), &layout, what, numbers, &size, error))
    return FALSE;
  if (numbers->n_columns > CUDAPIPE_MATRIX_COLUMNS)
    return CUDAPIPE_FAIL (
        error, MISUSE, "A row of %s cannot have %d numbers.", what, numbers->n_columns);
  if (access->planes.context) {
    numbers->data = (const char *) access->planes.data[0];
    if (!check_place (call, &access->planes, size, what, error))
      return FALSE;
    g_ptr_array_add (call->accesses, g_steal_pointer (&access));
    return TRUE;
  }
  if (!cudapipe_access_wait_on_host (access, error) ||
      !cudapipe_workspace_upload (&worker->workspace, &worker->areas[area], access->planes.data[0],
          layout.info.size, error))
    return FALSE;
  numbers->data = (const char *) worker->areas[area].pointer;
  return TRUE;
}

const CudapipePlanes *
cudapipe_call_open_output (
    CudapipeCall *call, GstBuffer *out, const CudapipeLayout *layout, GError **error)
{
  CudapipeLayout of_buffer;
  CudapipeAccess *access = cudapipe_layout_for_buffer (&of_buffer, layout, out, error)
      ? cudapipe_access_open (out, layout, GST_MAP_WRITE, error)
      : NULL;

  if (!access)
    return NULL;
  g_ptr_array_add (call->accesses, access);
  return check_place (call, &access->planes, layout->format.word_size, "the output", error)
      ? &access->planes
      : NULL;
}

CudapipeRunner *
cudapipe_call_prepare_runner (CudapipeCall *call, const CudapipeRequest *request, GError **error)
{
  GQueue *runners = &call->worker->runners;
  Runner wanted = { { request->in.format, request->out.format } };
  GList *link = runners->head;

  while (
      link && memcmp (((Runner *) link->data)->formats, wanted.formats, sizeof wanted.formats) != 0)
    link = link->next;
  if (link) {
    g_queue_unlink (runners, link);
    g_queue_push_head_link (runners, link);
  } else {
    wanted.runner = cudapipe_runner_new (&call->worker->stream);
    g_queue_push_head (runners, g_memdup2 (&wanted, sizeof wanted));
  }
  if (runners->length > MAX_RUNNERS)
    free_runner (g_queue_pop_tail (runners));

  CudapipeRunner *runner = ((Runner *) g_queue_peek_head (runners))->runner;
  return cudapipe_runner_prepare (runner, request, call->converter->no_effects, error) ? runner
                                                                                       : NULL;
}

gboolean
cudapipe_call_submit (CudapipeCall *call, CudapipeSubmission *submission, GError **error)
{
  submission->accesses = (CudapipeAccess **) call->accesses->pdata;
  submission->n_accesses = call->accesses->len;
  submission->stream = &call->worker->stream;
  g_ptr_array_set_free_func (call->accesses, NULL);

  gboolean submitted = cudapipe_submit (submission, error);
  cudapipe_workspace_end_frame (&call->worker->workspace, submission->end);
  return submitted;
}
