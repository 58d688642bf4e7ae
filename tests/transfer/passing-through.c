/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An element with nothing to change passes a device frame on as it is, unless the stock encoders or
 * cudaipcsink could not take it. */
#include "stock/encoder.h"
#include "support/application.h"
#include "support/rig.h"

#include <gst/app/gstappsrc.h>

#define HEIGHT 48
#define ALLOCATION_BYTES 65536

static const char *const elements[] = { "cudapipeupload name=it", "cudaprocess name=it" };

static void
free_on_device (gpointer pointer)
{
  assert_cuda (cuMemFree, (CUdeviceptr) pointer);
}

/* A numbered NV12 frame, `offset` bytes into an allocation, with `gap` rows between its planes. */
static GstBuffer *
new_wrapped (const GstCaps *plain, guint number, gsize offset, int pitch, int gap)
{
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;
  g_autoptr (GError) error = NULL;
  GstVideoInfo info;

  fail_unless (gst_video_info_from_caps (&info, plain));
  fail_unless (cudapipe_guard_enter (&guard, shared_context (), NULL));
  g_autoptr (GstCaps) taller = device_caps ("NV12", info.width, HEIGHT + gap);
  CUdeviceptr pointer = allocate_on_device (ALLOCATION_BYTES);
  GstBuffer *buffer = cudapipe_buffer_new_wrapped (shared_context (), taller, pointer + offset,
      pitch, NULL, free_on_device, (gpointer) pointer, &error);

  assert_ok (buffer);
  gst_buffer_get_video_meta (buffer)->height = HEIGHT;
  fill_numbered (buffer, plain, number);
  return buffer;
}

static void
check_layout (const char *element, int width, gsize offset, int pitch, int gap, gboolean passes)
{
  g_autoptr (GstCaps) plain = numbered_caps ("NV12", width, HEIGHT);
  g_autoptr (Rig) rig = rig_new (element, device_caps ("NV12", width, HEIGHT));
  g_autoptr (GstBuffer) in = new_wrapped (plain, 5, offset, pitch, gap);
  g_autoptr (GstBuffer) out = rig_run (rig, gst_buffer_ref (in));
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;

  assert_numbered (out, plain, 5);
  assert_equals_int (gst_buffer_peek_memory (out, 0) == gst_buffer_peek_memory (in, 0), passes);
  assert_equals_uint64 (stat_of_child (rig->bin, "it", "slow-frames"), !passes);

  g_autoptr (CudapipeFrame) frame = cudapipe_frame_begin (out, rig->caps, GST_MAP_READ, NULL, NULL);
  CUdeviceptr start = 0, luma = cudapipe_frame_get_plane (frame, 0);
  gsize out_pitch = cudapipe_frame_get_pitch (frame, 0);
  fail_unless (cudapipe_guard_enter (&guard, shared_context (), NULL));
  assert_cuda (cuMemGetAddressRange, &start, NULL, luma);
  fail_unless (start == luma && out_pitch % 4 == 0);
  assert_equals_uint64 (cudapipe_frame_get_plane (frame, 1), luma + HEIGHT * out_pitch);
}

static void
only_frames_that_encoders_can_take_pass_as_they_are (void)
{
  for (guint i = 0; i < G_N_ELEMENTS (elements); i++) {
    check_layout (elements[i], 84, 0, 0, 0, TRUE);
    check_layout (elements[i], 86, 0, 100, 0, TRUE);
    check_layout (elements[i], 86, 0, 0, 0, FALSE);
    check_layout (elements[i], 84, 512, 0, 0, FALSE);
    check_layout (elements[i], 84, 0, 0, 2, FALSE);
  }
}

static void
an_encoder_gets_a_dense_array_from_inside_another (void)
{
  const char *encoder = require_encoders ()[0];
  g_autoptr (GstCaps) plain = numbered_caps ("NV12", 86, HEIGHT),
                      caps = device_caps ("NV12", 86, HEIGHT);

  for (guint i = 0; i < G_N_ELEMENTS (elements); i++) {
    g_autoptr (Playback) playback =
        playback_new ("appsrc name=source format=time ! %s ! " ON_GPU " ! %s ! " TO_ENCODED,
            elements[i], encoder);
    GstAppSrc *source = GST_APP_SRC (child_named (playback, "source"));

    cudapipe_context_give_to (shared_context (), playback);
    gst_app_src_set_caps (source, caps);
    gst_element_set_state (playback, GST_STATE_PAUSED);
    for (guint number = 0; number < 4; number++)
      gst_app_src_push_buffer (source, new_wrapped (plain, number, 6, 0, 0));
    gst_app_src_end_of_stream (source);
    playback_finish (playback);
    assert_encoded_numbered (playback, plain, 4, 0);
  }
}

TEST_MAIN (TEST (only_frames_that_encoders_can_take_pass_as_they_are),
    TEST (an_encoder_gets_a_dense_array_from_inside_another))
