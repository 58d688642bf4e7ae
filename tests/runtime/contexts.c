/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One context, however it is supplied, and never a change to the one that a thread has current. */
#include "support/driver-calls.h"
#include "support/playback.h"

#include <gst/app/gstappsink.h>

#define CHAIN "numberedsrc num-buffers=20 ! " UP_AND_DOWN " ! numberedsink name=sink"

#define assert_still_current(handle) \
  G_STMT_START \
  { \
    CUcontext current = NULL; \
    assert_cuda (cuCtxGetCurrent, &current); \
    fail_unless (current == (handle), "the thread's context has changed"); \
  } \
  G_STMT_END

static void
use_frames_under (CUcontext own)
{
  static const GstState states[] = { GST_STATE_READY, GST_STATE_PAUSED, GST_STATE_PLAYING };
  Playback *playback =
      playback_new ("numberedsrc num-buffers=9 ! cudapipeupload ! tee name=t "
                    "t. ! queue ! appsink name=device sync=false "
                    "t. ! queue ! cudapipedownload ! appsink name=host sync=false");

  for (guint i = 0; i < G_N_ELEMENTS (states); i++) {
    playback_set_state (playback, states[i]);
    assert_still_current (own);
  }
  GstSample *samples[] = { gst_app_sink_pull_sample (GST_APP_SINK (child_named (playback, "host"))),
    gst_app_sink_pull_sample (GST_APP_SINK (child_named (playback, "device"))) };
  playback_free (playback);
  assert_still_current (own);

  for (guint i = 0; i < G_N_ELEMENTS (samples); i++) {
    GstBuffer *copy = gst_buffer_copy_deep (gst_sample_get_buffer (samples[i]));
    assert_still_current (own);
    assert_numbered (copy, gst_sample_get_caps (samples[i]), 0);
    assert_still_current (own);
    gst_buffer_unref (copy);
    gst_sample_unref (samples[i]);
    assert_still_current (own);
  }
}

static void
fail_under (CUcontext own)
{
  g_autoptr (Playback) no_device = playback_new ("fakesrc ! cudapipeupload cuda-device-id=99");
  assert_equals_int (gst_element_set_state (no_device, GST_STATE_READY), GST_STATE_CHANGE_FAILURE);
  assert_still_current (own);

  /* A harness makes this thread the streaming thread. */
  GstHarness *harness = gst_harness_new ("cudapipeupload");
  gst_harness_set_src_caps (harness, numbered_caps ("NV12", 64, 48));
  assert_equals_int (
      gst_harness_push (harness, gst_harness_create_buffer (harness, 4608)), GST_FLOW_OK);
  assert_still_current (own);
  assert_equals_int (gst_harness_push (harness, gst_buffer_new ()), GST_FLOW_ERROR);
  assert_still_current (own);
  if (on_emulator ()) {
    /* Or the cache of allocations would serve the next frame. */
    cudapipe_wait_for_cleanup ();
    CUDAPIPE_EMULATOR (fail_call) ("cuMemAlloc", 1, CUDA_ERROR_INVALID_VALUE);
    assert_equals_int (
        gst_harness_push (harness, gst_harness_create_buffer (harness, 4608)), GST_FLOW_ERROR);
    assert_still_current (own);
  }
  gst_harness_teardown (harness);
  assert_still_current (own);
}

static void
the_applications_current_context_is_left_alone (void)
{
  audit_at_exit ();
  CUcontext own = create_private_context (0);

  use_frames_under (own);
  fail_under (own);
  assert_cuda (cuCtxPopCurrent, NULL);
  assert_still_current (NULL);
  assert_cuda (cuCtxDestroy, own);
}

static void
a_thread_with_no_context_is_left_with_none (void)
{
  shared_context ();
  use_frames_under (NULL);
  fail_under (NULL);
}

static void
assert_plays_in (Playback *playback, CudapipeContext *expected)
{
  g_autoptr (GError) error = NULL;

  playback_finish (playback);
  assert_equals_uint64 (frames_checked (playback, "sink"), 20);
  g_autoptr (CudapipeContext) up =
      cudapipe_context_get_for_element (child_named (playback, "up"), &error);
  g_autoptr (CudapipeContext) down =
      cudapipe_context_get_for_element (child_named (playback, "down"), &error);
  assert_ok (up && down);
  fail_unless (up == down && (!expected || up == expected));
  assert_counted (COUNT (CONTEXTS_CREATED) == 1);
}

static void
with_no_context_supplied_the_primary_one_is_used (void)
{
  g_autoptr (Playback) playback = playback_new (CHAIN);

  assert_plays_in (playback, NULL);
  g_autoptr (CudapipeContext) primary = cudapipe_context_get_for_device (0, NULL);
  g_autoptr (CudapipeContext) used =
      cudapipe_context_get_for_element (child_named (playback, "up"), NULL);
  fail_unless (used == primary);
}

static GstBusSyncReply
supply_on_request (GstBus *bus, GstMessage *message, gpointer context)
{
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_NEED_CONTEXT)
    cudapipe_context_give_to (context, GST_ELEMENT (message->src));
  return GST_BUS_PASS;
}

static void
count_release (gpointer count)
{
  g_atomic_int_inc ((int *) count);
}

static void
check_supplied (int n_presets, gboolean from_handler)
{
  g_autoptr (GError) error = NULL;
  CUcontext own = create_private_context (0);
  Playback *playback = playback_new (CHAIN);
  int n_releases = 0;

  assert_cuda (cuCtxPopCurrent, NULL);
  CudapipeContext *context = cudapipe_context_wrap (own, count_release, &n_releases, &error);
  assert_ok (context);
  for (int i = 0; i < n_presets; i++)
    cudapipe_context_give_to (context, playback);
  if (from_handler)
    gst_bus_set_sync_handler (GST_ELEMENT_BUS (playback), supply_on_request, context, NULL);

  playback_set_state (playback, GST_STATE_PAUSED);
  if (n_presets > 1)
    cudapipe_context_give_to (context, playback);
  assert_plays_in (playback, context);
  playback_free (playback);
  assert_equals_int (n_releases, 0);
  g_object_unref (context);
  cudapipe_wait_for_cleanup ();
  assert_equals_int (n_releases, 1);
  assert_cuda (cuCtxDestroy, own);
}

static void
a_preset_context_is_used (void)
{
  check_supplied (1, FALSE);
}

static void
a_context_from_a_sync_handler_is_used (void)
{
  check_supplied (0, TRUE);
}

static void
a_context_may_be_supplied_again_and_again (void)
{
  check_supplied (2, TRUE);
}

TEST_MAIN (TEST (the_applications_current_context_is_left_alone),
    TEST (a_thread_with_no_context_is_left_with_none),
    TEST (with_no_context_supplied_the_primary_one_is_used), TEST (a_preset_context_is_used),
    TEST (a_context_from_a_sync_handler_is_used), TEST (a_context_may_be_supplied_again_and_again))
