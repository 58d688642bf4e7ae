/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The public API's frames, pools and wrapped memory, and their misuse. */
#include "support/application.h"
#include "support/rig.h"

#define WIDTH 64
#define HEIGHT 16
#define SIZE (WIDTH * HEIGHT)

#define ENTER_SHARED_CONTEXT() \
  g_autoptr (GError) error = NULL; \
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT; \
  assert_ok (cudapipe_guard_enter (&guard, shared_context (), &error))

static GstBuffer *
acquire (GstCaps *caps)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstBufferPool) pool = cudapipe_buffer_pool_new (shared_context (), caps, &error);
  GstBuffer *buffer = NULL;

  assert_ok (pool);
  assert_equals_int (gst_buffer_pool_acquire_buffer (pool, &buffer, NULL), GST_FLOW_OK);
  return buffer;
}

static void
fill_late (GstBuffer *buffer, GstCaps *caps, guint8 value, CUstream stream)
{
  ENTER_SHARED_CONTEXT ();
  g_autoptr (CudapipeFrame) frame =
      cudapipe_frame_begin (buffer, caps, GST_MAP_WRITE, stream, &error);

  assert_ok (frame);
  stall (stream);
  assert_cuda (cuMemsetD8Async, cudapipe_frame_get_plane (frame, 0), value, SIZE, stream);
  assert_ok (cudapipe_frame_end (frame, &error));
}

/* Reads a 4:2:0 frame through its planes and pitches. */
static void
check_planes (GstBuffer *buffer, GstCaps *caps, guint64 number)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CudapipeContext) context = cudapipe_context_get_for_buffer (buffer, &error);
  g_auto (OwnStream) stream = own_stream_new (context);
  g_autoptr (CudapipeFrame) frame =
      cudapipe_frame_begin (buffer, caps, GST_MAP_READ, stream.handle, &error);
  g_autoptr (GstBuffer) expected = new_numbered (caps, number);
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;
  guint8 rows[36 * 15];

  assert_ok (frame && cudapipe_guard_enter (&guard, cudapipe_frame_get_context (frame), &error));
  assert_equals_string (cudapipe_frame_get_format (frame), "NV12");
  assert_equals_int (cudapipe_frame_get_width (frame), 36);
  assert_equals_int (cudapipe_frame_get_height (frame), 10);
  assert_equals_int (cudapipe_frame_get_n_planes (frame), 2);
  for (guint plane = 0; plane < 2; plane++) {
    CUDA_MEMCPY2D copy = { .srcMemoryType = CU_MEMORYTYPE_DEVICE,
      .srcDevice = cudapipe_frame_get_plane (frame, plane),
      .srcPitch = cudapipe_frame_get_pitch (frame, plane),
      .dstMemoryType = CU_MEMORYTYPE_HOST,
      .dstHost = rows + plane * 36 * 10,
      .dstPitch = 36,
      .WidthInBytes = 36,
      .Height = 10 >> plane };
    assert_cuda (cuMemcpy2DAsync, &copy, stream.handle);
  }
  assert_cuda (cuStreamSynchronize, stream.handle);
  assert_equals_int (gst_buffer_memcmp (expected, 0, rows, sizeof rows), 0);
}

static void
check_frames_of (const char *upload, const char *plugin)
{
  g_autofree char *chain = g_strconcat (upload, " name=up ! " ON_GPU " ! identity", NULL);
  g_autoptr (Rig) rig = rig_new (chain, numbered_caps ("NV12", 36, 10));

  assert_equals_string (gst_plugin_feature_get_plugin_name (GST_PLUGIN_FEATURE (
                            gst_element_get_factory (child_named (rig->bin, "up")))),
      plugin);
  for (guint64 number = 0; number < 10; number++) {
    g_autoptr (GstBuffer) buffer = rig_run (rig, new_numbered (rig->caps, number));
    check_planes (buffer, rig->caps, number);
    fail_unless (cudapipe_buffer_wait (buffer, NULL));
  }
}

static void
a_frame_gives_its_planes_on_the_callers_stream (void)
{
  check_frames_of ("cudapipeupload", "cudapipe");
}

static void
a_stock_frame_does_too (void)
{
  shared_context ();
  g_autoptr (GstPlugin) stock = gst_plugin_load_by_name ("nvcodec");
  if (!stock)
    skip_test ("needs the stock nvcodec plugin");
  check_frames_of ("cudaupload", "nvcodec");

  /* It has no fence, so it is held until the stream has finished with it. */
  g_autoptr (GError) error = NULL;
  g_autoptr (Rig) rig =
      rig_new ("cudaupload ! " ON_GPU " ! identity", numbered_caps ("NV12", 36, 10));
  g_autoptr (GstBuffer) buffer = rig_run (rig, new_numbered (rig->caps, 0));
  g_autoptr (CudapipeContext) context = cudapipe_context_get_for_buffer (buffer, &error);
  g_auto (OwnStream) stream = own_stream_new (context);
  CudapipeFrame *frame =
      cudapipe_frame_begin (buffer, rig->caps, GST_MAP_READ, stream.handle, &error);
  assert_ok (frame && cudapipe_context_push (context, &error));
  stall (stream.handle);
  assert_ok (cudapipe_context_pop (context, &error));
  cudapipe_frame_unref (frame);
  cudapipe_wait_for_cleanup ();
  assert_equals_int (count_finished_stalls (), 1);
  assert_equals_int (GST_MINI_OBJECT_REFCOUNT_VALUE (buffer), 1);
}

static void
readers_wait_for_a_writer (void)
{
  ENTER_SHARED_CONTEXT ();
  g_autoptr (GstCaps) caps = device_caps ("GRAY8", WIDTH, HEIGHT);
  g_autoptr (Rig) rig = rig_new ("cudapipedownload ! video/x-raw ! identity", gst_caps_ref (caps));
  g_auto (OwnStream) writer = own_stream_new (shared_context ());
  CUstream streams[] = { writer.handle, NULL, CU_STREAM_PER_THREAD };

  for (guint i = 0; i < G_N_ELEMENTS (streams); i++) {
    g_autoptr (GstBuffer) mapped = acquire (caps);
    fill_late (mapped, caps, i + 1, streams[i]);
    assert_all_bytes (mapped, i + 1);

    GstBuffer *pushed = acquire (caps);
    fill_late (pushed, caps, i + 11, streams[i]);
    g_autoptr (GstBuffer) downloaded = rig_run (rig, pushed);
    assert_all_bytes (downloaded, i + 11);
  }
}

static void
a_writer_waits_for_a_frame_that_was_only_dropped (void)
{
  ENTER_SHARED_CONTEXT ();
  g_autoptr (GstCaps) caps = device_caps ("GRAY8", WIDTH, HEIGHT);
  g_autoptr (GstBuffer) buffer = acquire (caps);
  g_auto (OwnStream) reader = own_stream_new (shared_context ());
  g_auto (OwnStream) writer = own_stream_new (shared_context ());
  guint8 *seen = NULL;

  assert_cuda (cuMemAllocHost, (void **) &seen, SIZE);
  fill_late (buffer, caps, 1, writer.handle);
  CudapipeFrame *frame = cudapipe_frame_begin (buffer, caps, GST_MAP_READ, reader.handle, &error);
  assert_ok (frame);
  for (int i = 0; i < 3; i++)
    stall (reader.handle);
  assert_cuda (cuMemcpyDtoHAsync, seen, cudapipe_frame_get_plane (frame, 0), SIZE, reader.handle);
  cudapipe_frame_unref (frame);
  fill_late (buffer, caps, 2, writer.handle);

  assert_all_bytes (buffer, 2);
  assert_cuda (cuStreamSynchronize, reader.handle);
  g_autoptr (GstBuffer) read = gst_buffer_new_memdup (seen, SIZE);
  assert_all_bytes (read, 1);
  assert_cuda (cuMemFreeHost, seen);
}

static void
beginning_and_ending_do_not_block (void)
{
  require_emulator ();
  g_autoptr (GstCaps) caps = device_caps ("GRAY8", WIDTH, HEIGHT);
  g_autoptr (GstBuffer) buffer = acquire (caps);
  g_auto (OwnStream) stream = own_stream_new (shared_context ());

  CUDAPIPE_EMULATOR (pause) ();
  fill_late (buffer, caps, 1, stream.handle);
  fill_late (buffer, caps, 2, NULL);
  assert_equals_int64 (COUNT (HOST_WAITS), 0);
  CUDAPIPE_EMULATOR (resume) ();
  assert_all_bytes (buffer, 2);
}

static gpointer
drop_frame (gpointer frame)
{
  cudapipe_frame_unref (frame);
  return NULL;
}

static void
a_frame_on_a_threads_own_stream_may_end_on_another (void)
{
  ENTER_SHARED_CONTEXT ();
  g_autoptr (GstCaps) caps = device_caps ("GRAY8", WIDTH, HEIGHT);
  g_autoptr (GstBuffer) buffer = acquire (caps);

  fill_late (buffer, caps, 1, NULL);
  assert_all_bytes (buffer, 1);
  CudapipeFrame *frame =
      cudapipe_frame_begin (buffer, caps, GST_MAP_WRITE, CU_STREAM_PER_THREAD, &error);
  assert_ok (frame);
  stall (CU_STREAM_PER_THREAD);
  assert_cuda (cuMemsetD8Async, cudapipe_frame_get_plane (frame, 0), 7, SIZE, CU_STREAM_PER_THREAD);
  g_thread_join (g_thread_new ("ender", drop_frame, frame));
  assert_all_bytes (buffer, 7);
}

static void
a_graph_is_captured_between_begin_and_end (void)
{
  require_gpu ();
  ENTER_SHARED_CONTEXT ();
  g_autoptr (GstCaps) caps = device_caps ("GRAY8", WIDTH, HEIGHT);
  g_autoptr (GstBuffer) buffer = acquire (caps), other = acquire (caps);
  g_auto (OwnStream) stream = own_stream_new (shared_context ());
  g_autoptr (CudapipeFrame) frame =
      cudapipe_frame_begin (buffer, caps, GST_MAP_WRITE, stream.handle, &error);
  CudapipeFrame *dropped = cudapipe_frame_begin (other, caps, GST_MAP_READ, stream.handle, &error);
  CUgraph graph;
  CUgraphExec program;

  assert_ok (frame && dropped);
  assert_cuda (cuStreamBeginCapture, stream.handle, CU_STREAM_CAPTURE_MODE_GLOBAL);
  assert_cuda (cuMemsetD8Async, cudapipe_frame_get_plane (frame, 0), 7, SIZE, stream.handle);
  assert_refused (cudapipe_frame_begin (other, caps, GST_MAP_READ, stream.handle, &error), MISUSE,
      "captures a graph");
  assert_refused (cudapipe_frame_end (frame, &error), MISUSE, "captures a graph");
  cudapipe_frame_unref (dropped);
  fail_if (gst_buffer_is_writable (other));
  assert_cuda (cuStreamEndCapture, stream.handle, &graph);

  assert_cuda (cuGraphInstantiateWithFlags, &program, graph, 0);
  stall (stream.handle);
  assert_cuda (cuGraphLaunch, program, stream.handle);
  assert_ok (cudapipe_frame_end (frame, &error));
  assert_all_bytes (buffer, 7);
  cudapipe_wait_for_cleanup ();
  fail_unless (gst_buffer_is_writable (other));
  assert_cuda (cuGraphExecDestroy, program);
  assert_cuda (cuGraphDestroy, graph);
}

static void
a_frame_dropped_during_a_capture_ends_later (void)
{
  require_emulator ();
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCaps) caps = device_caps ("GRAY8", WIDTH, HEIGHT);
  g_autoptr (GstBuffer) buffer = acquire (caps);
  CudapipeFrame *frame = cudapipe_frame_begin (buffer, caps, GST_MAP_READ, NULL, &error);

  assert_ok (frame);
  CUDAPIPE_EMULATOR (fail_call) ("cuStreamIsCapturing", 1, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  cudapipe_frame_unref (frame);
  fail_if (gst_buffer_is_writable (buffer));
  cudapipe_wait_for_cleanup ();
  fail_unless (gst_buffer_is_writable (buffer));

  /* Beginning the next frame ends it too. */
  assert_ok (frame = cudapipe_frame_begin (buffer, caps, GST_MAP_READ, NULL, &error));
  CUDAPIPE_EMULATOR (fail_call) ("cuStreamIsCapturing", 1, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  cudapipe_frame_unref (frame);
  fill_late (buffer, caps, 1, NULL);
  assert_all_bytes (buffer, 1);
}

static void
report_stalls (GstBuffer *buffer, const GError *error, gpointer calls)
{
  g_async_queue_push (calls, GINT_TO_POINTER (error ? -1 : count_finished_stalls ()));
}

static void
waiting_sleeps_until_the_write_is_done (void)
{
  ENTER_SHARED_CONTEXT ();
  g_autoptr (GstCaps) caps = device_caps ("GRAY8", WIDTH, HEIGHT);
  g_autoptr (GstBuffer) buffer = acquire (caps);
  g_auto (OwnStream) stream = own_stream_new (shared_context ());
  g_autoptr (GAsyncQueue) calls = g_async_queue_new ();

  fill_late (buffer, caps, 1, stream.handle);
  assert_ok (cudapipe_buffer_wait (buffer, &error));
  assert_equals_int (count_finished_stalls (), 1);

  fill_late (buffer, caps, 2, stream.handle);
  cudapipe_buffer_when_ready (buffer, report_stalls, calls);
  assert_equals_int (GPOINTER_TO_INT (g_async_queue_pop (calls)), 2);
  assert_counted (COUNT (SPINNING_WAITS) == 0 && ledger_calls ("cuEventQuery") < 5);
  /* The library's thread lets go just after the callback. */
  while (GST_MINI_OBJECT_REFCOUNT_VALUE (buffer) > 1)
    g_usleep (1000);
}

static void
a_failed_wait_is_reported (void)
{
  require_emulator ();
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCaps) caps = device_caps ("GRAY8", WIDTH, HEIGHT);
  g_autoptr (GstBuffer) buffer = acquire (caps);

  fill_late (buffer, caps, 1, NULL);
  CUDAPIPE_EMULATOR (fail_call) ("cuEventSynchronize", 1, CUDA_ERROR_UNKNOWN);
  assert_refused (cudapipe_buffer_wait (buffer, &error), DRIVER, "CUDA_ERROR_UNKNOWN");
}

static void
a_pool_of_host_frames_needs_no_staging (void)
{
  g_autoptr (Rig) rig = rig_new (UP_AND_DOWN, numbered_caps ("I420", WIDTH, HEIGHT));

  for (guint64 number = 0; number < 3; number++) {
    GstBuffer *buffer = acquire (rig->caps);
    fill_numbered (buffer, rig->caps, number);
    rig_push (rig, buffer);
  }
  rig_expect_numbered (rig, 0, 3);
  assert_equals_uint64 (stat_of_child (rig->bin, "up", "slow-frames"), 0);
}

static void
misused_frames_say_why (void)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCaps) caps = device_caps ("GRAY8", WIDTH, HEIGHT);
  g_autoptr (GstCaps) larger = device_caps ("GRAY8", WIDTH, 2 * HEIGHT);
  g_autoptr (GstCaps) unfixed = gst_caps_new_any ();
  g_autoptr (GstBuffer) buffer = acquire (caps);
  g_autoptr (GstBuffer) in_system_memory = new_numbered (caps, 0);

  assert_refused (cudapipe_frame_begin (in_system_memory, caps, GST_MAP_READ, NULL, &error), MISUSE,
      "system memory");
  assert_refused (cudapipe_frame_begin (buffer, caps, 0, NULL, &error), MISUSE, "GST_MAP_READ");
  assert_refused (
      cudapipe_frame_begin (buffer, NULL, GST_MAP_READ, NULL, &error), FRAME, "missing");
  assert_refused (
      cudapipe_frame_begin (buffer, larger, GST_MAP_READ, NULL, &error), FRAME, "64x32");
  assert_refused (
      cudapipe_buffer_pool_new (shared_context (), unfixed, &error), FRAME, "not fixed");

  g_autoptr (CudapipeFrame) frame = cudapipe_frame_begin (buffer, caps, GST_MAP_READ, NULL, &error);
  assert_refused (
      cudapipe_frame_begin (buffer, caps, GST_MAP_WRITE, NULL, &error), MISUSE, "shared");
  ASSERT_CRITICAL (cudapipe_frame_get_plane (frame, 1));
  assert_ok (cudapipe_frame_end (frame, &error));
  assert_refused (cudapipe_frame_end (frame, &error), MISUSE, "already ended");
  ASSERT_CRITICAL (cudapipe_frame_get_plane (frame, 0));
}

static void
another_contexts_stream_is_refused (void)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCaps) caps = device_caps ("GRAY8", WIDTH, HEIGHT);
  g_autoptr (GstBuffer) buffer = acquire (caps);
  g_autoptr (CudapipeContext) other = new_private_context ();
  g_auto (OwnStream) stream = own_stream_new (other);
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;
  g_autoptr (GstBufferPool) private_pool = cudapipe_buffer_pool_new (other, caps, &error);
  g_autoptr (GstBuffer) private_buffer = NULL;

  gst_buffer_pool_acquire_buffer (private_pool, &private_buffer, NULL);
  assert_refused (
      cudapipe_buffer_to_dlpack (private_buffer, caps, 0, NULL, TRUE, NULL, NULL, &error), MISUSE,
      "private context");
  assert_refused (cudapipe_frame_begin (buffer, caps, GST_MAP_READ, stream.handle, &error), MISUSE,
      "the stream belongs to another context");
  assert_ok (cudapipe_guard_enter (&guard, other, &error));
  assert_refused (cudapipe_frame_begin (buffer, caps, GST_MAP_READ, NULL, &error), MISUSE,
      "default stream is in another context");
}

typedef struct {
  CUdeviceptr pointer;
  int n_released;
} OwnMemory;

/* Whatever still had to read the memory would now see zeros. */
static void
wipe (gpointer data)
{
  ENTER_SHARED_CONTEXT ();
  OwnMemory *memory = data;

  assert_cuda (cuMemsetD8, memory->pointer, 0, 2 * SIZE);
  assert_cuda (cuStreamSynchronize, NULL);
  g_atomic_int_inc (&memory->n_released);
}

static void
wrapped_memory_is_waited_for_and_released_once (void)
{
  ENTER_SHARED_CONTEXT ();
  g_autoptr (Rig) rig =
      rig_new ("cudapipedownload ! video/x-raw ! identity", device_caps ("NV12", 60, HEIGHT));
  g_auto (OwnStream) stream = own_stream_new (shared_context ());
  OwnMemory memory = { allocate_on_device (2 * SIZE) };

  assert_cuda (cuMemsetD8Async, memory.pointer, 99, 2 * SIZE, stream.handle);
  stall (stream.handle);
  assert_cuda (cuMemsetD2D8Async, memory.pointer + 3, 70, 7, 60, HEIGHT * 3 / 2, stream.handle);
  GstBuffer *wrapped = cudapipe_buffer_new_wrapped (
      shared_context (), rig->caps, memory.pointer + 3, 70, stream.handle, wipe, &memory, &error);
  assert_ok (wrapped);
  g_autoptr (GstBuffer) downloaded = rig_run (rig, wrapped);
  assert_all_bytes (downloaded, 7);
  assert_counted (COUNT (BYTES_WITHIN_DEVICE) == 0);

  cudapipe_wait_for_cleanup ();
  assert_equals_int (memory.n_released, 1);
  assert_cuda (cuMemFree, memory.pointer);
}

static void
what_cannot_be_wrapped_says_why (void)
{
  g_autoptr (CudapipeContext) other = new_private_context ();
  ENTER_SHARED_CONTEXT ();
  CudapipeContext *context = shared_context ();
  g_autoptr (GstCaps) caps = device_caps ("GRAY8", WIDTH, HEIGHT);
  g_autoptr (GstCaps) huge = device_caps ("RGBA", 16384, 16384);
  OwnMemory memory = { allocate_on_device (SIZE) };
  guint8 on_host[SIZE] = { 0 };

#define WRAP(context, caps, pointer, pitch) \
  cudapipe_buffer_new_wrapped ( \
      context, caps, (guint64) (pointer), pitch, NULL, wipe, &memory, &error)
  assert_refused (WRAP (context, caps, on_host, 0), MISUSE, "not all device memory");
  assert_refused (WRAP (context, caps, 0, 0), MISUSE, "not all device memory");
  assert_refused (WRAP (context, huge, memory.pointer, 0), MISUSE, "not all device memory");
  assert_refused (WRAP (context, caps, memory.pointer, WIDTH - 1), MISUSE, "pitch of 63");
  cudapipe_guard_leave (&guard);
  assert_refused (
      WRAP (other, caps, memory.pointer, 0), MISUSE, "The pointer is on GPU 0 in context");

  cudapipe_wait_for_cleanup ();
  assert_equals_int (memory.n_released, 0);
  assert_ok (cudapipe_guard_enter (&guard, context, &error));
  assert_cuda (cuMemFree, memory.pointer);
}

/* The head of a DLManagedTensorVersioned. */
typedef struct Versioned {
  guint32 major, minor;
  gpointer owner;
  void (*deleter) (struct Versioned *self);
  guint64 flags;
} Versioned;

static void
a_shared_frame_is_read_only_for_dlpack (void)
{
  g_autoptr (GstCaps) caps = device_caps ("GRAY8", 64, 4);
  g_autoptr (GstBufferPool) pool = cudapipe_buffer_pool_new (shared_context (), caps, NULL);
  g_autoptr (GstBuffer) buffer = NULL;
  g_autoptr (GError) error = NULL;

  assert_equals_int (gst_buffer_pool_acquire_buffer (pool, &buffer, NULL), GST_FLOW_OK);
  for (int i = 0; i < 3; i++) {
    g_autoptr (GstBuffer) other = i == 0 ? NULL
        : i == 1                         ? gst_buffer_ref (buffer)
                                         : gst_buffer_copy (buffer);
    Versioned *tensor = cudapipe_buffer_to_dlpack (buffer, caps, 0, NULL, TRUE, NULL, NULL, &error);

    assert_ok (tensor);
    assert_equals_uint64 (tensor->flags, other != NULL);
    tensor->deleter (tensor);
  }
}

TEST_MAIN (TEST (a_shared_frame_is_read_only_for_dlpack),
    TEST (a_frame_gives_its_planes_on_the_callers_stream), TEST (a_stock_frame_does_too),
    TEST (readers_wait_for_a_writer), TEST (a_writer_waits_for_a_frame_that_was_only_dropped),
    TEST (a_frame_on_a_threads_own_stream_may_end_on_another),
    TEST (a_graph_is_captured_between_begin_and_end),
    TEST (a_frame_dropped_during_a_capture_ends_later), TEST (beginning_and_ending_do_not_block),
    TEST (waiting_sleeps_until_the_write_is_done), TEST (a_failed_wait_is_reported),
    TEST (a_pool_of_host_frames_needs_no_staging), TEST (misused_frames_say_why),
    TEST (another_contexts_stream_is_refused),
    TEST (wrapped_memory_is_waited_for_and_released_once), TEST (what_cannot_be_wrapped_says_why))
