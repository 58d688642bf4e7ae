/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames are used and freed on threads that know nothing of CUDA. */
#include "support/driver-calls.h"
#include "support/playback.h"

#include <gst/app/gstappsink.h>

#define N_THREADS 8
#define N_SAMPLES 64

static GstSample *
pull (Playback *playback, const char *sink)
{
  GstSample *sample = gst_app_sink_pull_sample (GST_APP_SINK (child_named (playback, sink)));

  fail_unless (sample != NULL);
  return sample;
}

/* Takes the samples, and copies each before anything has waited for it. */
static gpointer
copy_map_and_drop (gpointer data)
{
  g_autoptr (GPtrArray) samples = data;

  while (samples->len) {
    g_autoptr (GstSample) sample = g_ptr_array_steal_index (samples, 0);
    GstBuffer *buffer = gst_sample_get_buffer (sample);
    g_autoptr (GstBuffer) copy = gst_buffer_copy_deep (buffer);

    assert_numbered (buffer, gst_sample_get_caps (sample), GST_BUFFER_OFFSET (buffer));
    assert_numbered (copy, gst_sample_get_caps (sample), GST_BUFFER_OFFSET (buffer));
  }
  return NULL;
}

/* Each sample goes to two threads at once. */
static void
deal_samples (Playback *playback, GPtrArray **hands)
{
  for (int i = 0; i < N_THREADS; i++)
    hands[i] = g_ptr_array_new ();
  for (int i = 0; i < N_SAMPLES; i++) {
    GstSample *sample = pull (playback, "sink");
    g_ptr_array_add (hands[i % N_THREADS], gst_sample_ref (sample));
    g_ptr_array_add (hands[(i + 1) % N_THREADS], sample);
  }
}

static void
use_on_new_threads (GPtrArray **hands)
{
  GThread *threads[N_THREADS];

  for (int i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new ("user", copy_map_and_drop, hands[i]);
  for (int i = 0; i < N_THREADS; i++)
    g_thread_join (threads[i]);
}

static void
samples_work_on_any_thread_and_outlive_their_pipeline (void)
{
  Playback *playback =
      playback_new ("numberedsrc ! cudapipeupload ! appsink name=sink sync=false max-buffers=2");
  GPtrArray *early[N_THREADS], *late[N_THREADS];

  playback_set_state (playback, GST_STATE_PLAYING);
  deal_samples (playback, early);
  use_on_new_threads (early);
  deal_samples (playback, late);
  playback_assert_no_error (playback);
  playback_free (playback);

  assert_counted (COUNT (CONTEXTS) == 1);
  use_on_new_threads (late);
  assert_nothing_left ();
  assert_counted (COUNT (CONTEXTS_CREATED) == 1);
  assert_counted (COUNT (PRIMARY_RELEASES) == COUNT (PRIMARY_RETAINS));
}

static gpointer
drop (gpointer samples)
{
  g_ptr_array_unref (samples);
  return NULL;
}

static void
buffers_are_freed_on_a_new_thread_while_another_keeps_working (void)
{
  g_autoptr (Playback) busy =
      playback_new ("numberedsrc ! " UP_AND_DOWN " ! numberedsink name=sink");

  playback_set_state (busy, GST_STATE_PLAYING);
  for (int round = 0; round < 4; round++) {
    GPtrArray *samples = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_sample_unref);
    Playback *playback =
        playback_new ("numberedsrc num-buffers=10 ! cudapipeupload ! tee name=t "
                      "t. ! queue ! appsink name=device sync=false "
                      "t. ! queue ! cudapipedownload ! appsink name=pinned sync=false");

    playback_set_state (playback, GST_STATE_PLAYING);
    for (int i = 0; i < 20; i++)
      g_ptr_array_add (samples, pull (playback, i % 2 ? "device" : "pinned"));
    if (round % 2)
      g_clear_pointer (&playback, playback_free);
    g_thread_join (g_thread_new ("stranger", drop, samples));
    g_clear_pointer (&playback, playback_free);
    wait_for_frames (busy, "sink", 10);
  }
  playback_assert_no_error (busy);
  cudapipe_wait_for_cleanup ();
  assert_counted (COUNT (DEVICE_ALLOCATIONS) <= 6 && COUNT (PINNED_ALLOCATIONS) <= 12);
}

static void
a_slow_kernel_feeds_a_fast_and_a_slow_reader (void)
{
  g_autoptr (Playback) playback = playback_new (
      "numberedsrc num-buffers=10000 ! video/x-raw,format=RGBA,width=32,height=16 ! cudapipeupload "
      "! "
      "cudaprocess " WITH_MASK " kernel::mask=1 kernel::pause=50 ! tee name=t "
      "t. ! queue max-size-buffers=2 ! cudapipedownload ! numberedsink name=fast max-mask=1 "
      "t. ! queue max-size-buffers=2 ! cudaprocess " WITH_MASK
      " kernel::mask=2 kernel::pause=150 ! "
      "cudapipedownload ! numberedsink name=slow max-mask=3");

  playback_finish (playback);
  assert_equals_uint64 (frames_checked (playback, "fast"), 10000);
  assert_equals_uint64 (frames_checked (playback, "slow"), 10000);
  fail_unless (masks_seen (playback, "fast") == 1 << 1 && masks_seen (playback, "slow") == 1 << 3);
}

typedef struct {
  GAsyncQueue *opener;
  int passed;
} Gate;

/* On a GPU this can hold up other streams' allocations, so there it also opens by itself. */
static void
wait_at_gate (void *data)
{
  Gate *gate = data;

  g_async_queue_timeout_pop (
      gate->opener, (cudapipe_emulator_is_active () ? 200 : 2) * G_TIME_SPAN_SECOND);
  g_atomic_int_set (&gate->passed, TRUE);
}

/* Gives a frame that the GPU is still writing, until the gate opens. */
static GstBuffer *
new_frame_behind (Gate *gate, GstBufferPool *pool, GstCaps *caps, CUstream stream)
{
  g_autoptr (GError) error = NULL;
  GstBuffer *buffer = NULL;

  assert_equals_int (gst_buffer_pool_acquire_buffer (pool, &buffer, NULL), GST_FLOW_OK);
  g_autoptr (CudapipeFrame) frame =
      cudapipe_frame_begin (buffer, caps, GST_MAP_WRITE, stream, &error);
  assert_ok (frame);
  assert_cuda (cuLaunchHostFunc, stream, wait_at_gate, gate);
  assert_cuda (cuMemsetD8Async, cudapipe_frame_get_plane (frame, 0), 77, 64, stream);
  assert_ok (cudapipe_frame_end (frame, &error));
  return buffer;
}

static gpointer
wait_then_read (gpointer buffer)
{
  guint8 byte = 0;

  fail_unless (cudapipe_buffer_wait (buffer, NULL));
  gst_buffer_extract (buffer, 63, &byte, 1);
  return GUINT_TO_POINTER (byte);
}

static gboolean
driver_calls_cease (void)
{
  for (int attempt = 0; attempt < 100; attempt++) {
    gint64 calls = ledger_calls (NULL);
    g_usleep (100000);
    if (ledger_calls (NULL) == calls)
      return TRUE;
  }
  return FALSE;
}

#define BRANCH \
  " t. ! queue max-size-buffers=2 ! cudapipeupload ! cudaprocess " WITH_MASK \
  " ! cudapipedownload ! numberedsink"

static void
one_thread_sleeps_on_the_gpu_while_others_keep_queueing (void)
{
  /* So that the branches have just one module to share. */
  g_setenv ("CUDAPIPE_KERNELS", "specialized", TRUE);

  g_autoptr (GstCaps) caps = gst_caps_from_string (
      "video/x-raw(memory:CUDAMemory),format=GRAY8,width=64,height=1,framerate=0/1");
  g_autoptr (GstBufferPool) pool = cudapipe_buffer_pool_new (shared_context (), caps, NULL);
  g_autoptr (Playback) others = playback_new (
      "numberedsrc ! video/x-raw,format=RGBA ! tee name=t" BRANCH " name=one" BRANCH " name=two");
  g_autoptr (GAsyncQueue) opener = g_async_queue_new ();
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;
  Gate gate = { opener };
  CUstream stream = NULL;

  playback_set_state (others, GST_STATE_PLAYING);
  fail_unless (cudapipe_guard_enter (&guard, shared_context (), NULL));
  assert_cuda (cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  g_autoptr (GstBuffer) buffer = new_frame_behind (&gate, pool, caps, stream);
  GThread *waiter = g_thread_new ("waiter", wait_then_read, buffer);

  wait_for_frames (others, "one", 50);
  wait_for_frames (others, "two", 50);
  assert_counted (!g_atomic_int_get (&gate.passed));
  assert_counted (COUNT (CONTEXTS_CREATED) == 1 && ledger_calls ("cuModuleLoadData") == 1);
  playback_set_state (others, GST_STATE_PAUSED);
  fail_unless (driver_calls_cease (), "something polls");

  g_async_queue_push (opener, &gate);
  assert_equals_int (GPOINTER_TO_UINT (g_thread_join (waiter)), 77);
  assert_counted (COUNT (SPINNING_WAITS) == 0);
  assert_cuda (cuStreamDestroy, stream);
}

TEST_MAIN (TEST (samples_work_on_any_thread_and_outlive_their_pipeline),
    TEST (a_slow_kernel_feeds_a_fast_and_a_slow_reader),
    TEST (one_thread_sleeps_on_the_gpu_while_others_keep_queueing),
    TEST (buffers_are_freed_on_a_new_thread_while_another_keeps_working))
