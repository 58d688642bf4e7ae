/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudaprocess inside an application: its signal, statistics, and frames from elsewhere. */
#include "support/application.h"
#include "support/rig.h"

#include <gst/app/app.h>

#define N_FRAMES 12
#define FRAME_BYTES (64 * 48)
#define GRAY "video/x-raw,format=GRAY8,width=64,height=48"
#define INVERTED 255

typedef struct {
  guint n_calls;
  CudapipeFrame *kept;
} Handler;

/* Puts the input's bytes in the output, late. */
static void
restore_input (
    GstElement *element, CudapipeFrame *in, CudapipeFrame *out, gpointer stream, Handler *handler)
{
  g_autoptr (GError) error = NULL;

  fail_unless (
      current_context () == cudapipe_context_get_handle (cudapipe_frame_get_context (out)));
  assert_equals_string (cudapipe_frame_get_format (in), "GRAY8");
  assert_refused (cudapipe_frame_end (out, &error), MISUSE, "ends the frames of its signal");
  if (handler->n_calls++ % 6 == 0)
    stall (stream);
  assert_cuda (cuMemcpyDtoDAsync, cudapipe_frame_get_plane (out, 0),
      cudapipe_frame_get_plane (in, 0), FRAME_BYTES, stream);
  cudapipe_frame_unref (handler->kept);
  handler->kept = cudapipe_frame_ref (out);
}

static void
the_handlers_work_follows_the_elements_and_is_fenced (void)
{
  g_autoptr (Playback) playback = playback_new (
      "numberedsrc num-buffers=%d ! " GRAY " ! cudapipeupload "
      "! cudaprocess name=process effects=invert ! cudapipedownload ! numberedsink name=sink",
      N_FRAMES);
  Handler handler = { 0 };

  g_signal_connect (
      child_named (playback, "process"), "process", G_CALLBACK (restore_input), &handler);
  playback_finish (playback);
  assert_equals_int (handler.n_calls, N_FRAMES);
  assert_equals_uint64 (frames_checked (playback, "sink"), N_FRAMES);
  ASSERT_CRITICAL (cudapipe_frame_get_plane (handler.kept, 0));
  cudapipe_frame_unref (handler.kept);
}

static void
fill_output (GstElement *element, CudapipeFrame *in, CudapipeFrame *out, gpointer stream)
{
  assert_cuda (cuMemsetD8Async, cudapipe_frame_get_plane (out, 0), 42, FRAME_BYTES, stream);
}

static void
a_handler_ends_passthrough_and_spares_the_input (void)
{
  g_autoptr (Rig) rig =
      rig_new ("cudapipeupload ! tee name=t ! cudaprocess name=process ! identity "
               "t. ! appsink name=other sync=false async=false",
          numbered_caps ("GRAY8", 64, 48));
  GstElement *process = child_named (rig->bin, "process");

  rig_push_numbered (rig, 0, 1);
  rig_expect_numbered (rig, 0, 1);
  gulong handler = g_signal_connect (process, "process", G_CALLBACK (fill_output), NULL);
  g_autoptr (GstBuffer) filled = rig_run (rig, new_numbered (rig->caps, 1));
  assert_all_bytes (filled, 42);
  g_signal_handler_disconnect (process, handler);
  rig_push_numbered (rig, 2, 3);
  rig_expect_numbered (rig, 2, 3);

  for (guint64 number = 0; number < 3; number++) {
    g_autoptr (GstSample) sample =
        gst_app_sink_pull_sample (GST_APP_SINK (child_named (rig->bin, "other")));
    assert_numbered (gst_sample_get_buffer (sample), rig->caps, number);
  }
}

static void
every_element_keeps_statistics (void)
{
  static const char *const names[] = { "up", "process", "down" };
  g_autoptr (Playback) playback = playback_new (
      "numberedsrc num-buffers=%d ! " GRAY " ! cudapipeupload name=up ! cudaprocess name=process "
      "effects=invert ! cudapipedownload name=down "
      "! fakesink sync=false",
      N_FRAMES);

  /* The second run starts from nothing again. */
  for (int run = 0; run < 2; run++) {
    playback_finish (playback);
    for (guint i = 0; i < G_N_ELEMENTS (names); i++) {
      gboolean launches = g_str_equal (names[i], "process");
      guint64 pool_frames = stat_of_child (playback, names[i], "pool-frames");

      assert_equals_uint64 (stat_of_child (playback, names[i], "frames"), N_FRAMES);
      assert_equals_uint64 (stat_of_child (playback, names[i], "slow-frames"), 0);
      assert_equals_uint64 (stat_of_child (playback, names[i], "launches"), launches * N_FRAMES);
      assert_equals_uint64 (
          stat_of_child (playback, names[i], "bytes"), (1 + launches) * N_FRAMES * FRAME_BYTES);
      fail_unless (stat_of_child (playback, names[i], "gpu-time") > 0, "%s took no time", names[i]);
      fail_unless (pool_frames >= 1 && pool_frames <= N_FRAMES);
      fail_unless (stat_of_child (playback, names[i], "pool-bytes") >= pool_frames * FRAME_BYTES);
    }
    playback_set_state (playback, GST_STATE_READY);
  }
}

static void
note_input (
    GstElement *element, CudapipeFrame *in, CudapipeFrame *out, gpointer stream, guint64 *address)
{
  *address = cudapipe_frame_get_plane (in, 0);
}

static guint64
address_of (GstSample *sample)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CudapipeFrame) frame = cudapipe_frame_begin (
      gst_sample_get_buffer (sample), gst_sample_get_caps (sample), GST_MAP_READ, NULL, &error);

  assert_ok (frame);
  return cudapipe_frame_get_plane (frame, 0);
}

/* With no context, the first pipeline uses the primary one, as the second does. */
static void
hand_over_from (CudapipeContext *context)
{
  g_autoptr (Playback) first =
      playback_new ("numberedsrc num-buffers=%d ! " GRAY " ! cudapipeupload ! " ON_GPU
                    " ! appsink name=sink sync=false",
          N_FRAMES);
  g_autoptr (Playback) second =
      playback_new ("appsrc name=source format=time ! cudaprocess name=process "
                    "effects=invert ! appsink name=sink sync=false");
  guint64 address = 0;

  if (context)
    cudapipe_context_give_to (context, first);
  g_signal_connect (child_named (second, "process"), "process", G_CALLBACK (note_input), &address);
  playback_set_state (first, GST_STATE_PLAYING);
  gst_element_set_state (second, GST_STATE_PLAYING);

  for (guint64 number = 0; number < N_FRAMES; number++) {
    g_autoptr (GstSample) in =
        gst_app_sink_pull_sample (GST_APP_SINK (child_named (first, "sink")));
    gst_app_src_push_sample (GST_APP_SRC (child_named (second, "source")), in);
    g_autoptr (GstSample) out =
        gst_app_sink_pull_sample (GST_APP_SINK (child_named (second, "sink")));

    assert_equals_uint64 (address, address_of (in));
    assert_equals_int (assert_numbered_masked (gst_sample_get_buffer (out),
                           gst_sample_get_caps (out), number, INVERTED),
        INVERTED);
  }
  assert_counted (COUNT (BYTES_WITHIN_DEVICE) + COUNT (BYTES_PEER) + COUNT (BYTES_BOUNCED) == 0);
  assert_equals_uint64 (stat_of_child (second, "process", "slow-frames"), 0);
}

static void
samples_pass_to_another_pipeline_with_no_copy (void)
{
  g_autoptr (CudapipeContext) own = new_private_context ();

  hand_over_from (NULL);
  hand_over_from (own);
}

static void
wrapped_memory_is_copied_only_if_it_is_misaligned (void)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (Rig) rig =
      rig_new ("cudaprocess name=process effects=invert", device_caps ("GRAY8", 64, 48));
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;

  assert_ok (cudapipe_guard_enter (&guard, shared_context (), &error));
  CUdeviceptr memory = allocate_on_device (2 * FRAME_BYTES);
  assert_cuda (cuMemsetD8Async, memory, 5, 2 * FRAME_BYTES, NULL);

  for (guint64 skew = 0; skew < 2; skew++) {
    g_autoptr (GstBuffer) out = rig_run (rig,
        cudapipe_buffer_new_wrapped (
            shared_context (), rig->caps, memory + skew, 0, NULL, NULL, NULL, &error));
    assert_all_bytes (out, INVERTED - 5);
    assert_equals_uint64 (stat_of_child (rig->bin, "process", "slow-frames"), skew);
  }
  assert_cuda (cuMemFree, memory);
}

TEST_MAIN (TEST (the_handlers_work_follows_the_elements_and_is_fenced),
    TEST (a_handler_ends_passthrough_and_spares_the_input), TEST (every_element_keeps_statistics),
    TEST (samples_pass_to_another_pipeline_with_no_copy),
    TEST (wrapped_memory_is_copied_only_if_it_is_misaligned))
