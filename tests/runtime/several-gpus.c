/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Choosing a device, and frames that move between devices and contexts. */
#include "support/application.h"

#include <gst/app/gstappsink.h>

#define N_DEVICES 3
#define N_FRAMES 16
#define FRAME_BYTES (64 * 48)
#define INVERTED 255
#define PATIENCE_US (60 * G_USEC_PER_SEC)

#define SOURCE \
  "numberedsrc num-buffers=" G_STRINGIFY (N_FRAMES) " ! " \
                                                    "video/x-raw,format=GRAY8,width=64,height=48"
#define SINK \
  "cudapipedownload name=down ! video/x-raw ! appsink name=sink sync=false wait-on-eos=false"
#define STAGE(name, device) "cudaprocess effects=invert name=" #name " cuda-device-id=" #device
#define THREE_STAGES \
  SOURCE " ! cudapipeupload name=up ! " STAGE (a, 0) " ! queue ! " STAGE ( \
      b, 1) " ! queue ! " STAGE (c, 2) " ! " SINK

static void
emulate_devices (gboolean peer_access)
{
  require_emulator ();
  CUDAPIPE_EMULATOR (set_setting) (CUDAPIPE_EMULATOR_DEVICES, N_DEVICES);
  CUDAPIPE_EMULATOR (set_setting) (CUDAPIPE_EMULATOR_PEER_ACCESS, peer_access);
}

static void
play_and_check (Playback *playback, guint mask)
{
  playback_finish (playback);
  for (guint64 number = 0; number < N_FRAMES; number++) {
    g_autoptr (GstSample) sample =
        gst_app_sink_pull_sample (GST_APP_SINK (child_named (playback, "sink")));
    fail_unless (sample != NULL, "frame %lu is missing", number);
    assert_equals_int (assert_numbered_masked (gst_sample_get_buffer (sample),
                           gst_sample_get_caps (sample), number, mask),
        mask);
  }
}

/* Does not give a reference. */
static CudapipeContext *
context_of (Playback *playback, const char *name)
{
  g_autoptr (GError) error = NULL;
  CudapipeContext *context =
      cudapipe_context_get_for_element (child_named (playback, name), &error);

  assert_ok (context);
  g_object_unref (context);
  return context;
}

/* As nvidia-smi prints it. */
static char *
uuid_of (CUdevice device)
{
  CUresult (*get_uuid) (CUuuid *, CUdevice) = cudapipe_emulator_find ("cuDeviceGetUuid_v2");
  GString *text = g_string_new ("GPU-");
  CUuuid uuid;

  assert_cuda (cuInit, 0);
  assert_equals_int (get_uuid (&uuid, device), CUDA_SUCCESS);
  for (int i = 0; i < 16; i++)
    g_string_append_printf (
        text, i == 4 || i == 6 || i == 8 || i == 10 ? "-%02x" : "%02x", (guint8) uuid.bytes[i]);
  return g_string_free (text, FALSE);
}

static void
check_all_follow (const char *chooser, const char *property, const char *value, int device)
{
  static const char *const names[] = { "up", "process", "down" };
  g_autoptr (Playback) playback = playback_new (
      SOURCE " ! cudapipeupload name=up ! queue ! cudaprocess name=process effects=invert ! " SINK);

  gst_util_set_object_arg (G_OBJECT (child_named (playback, chooser)), property, value);
  play_and_check (playback, INVERTED);
  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    assert_equals_int (cudapipe_context_get_device_id (context_of (playback, names[i])), device);
  assert_counted (
      device == 0 || CUDAPIPE_EMULATOR (get_count) (CUDAPIPE_EMULATOR_CONTEXTS_CREATED, 0) == 0);
}

static void
a_device_chosen_on_any_element_is_followed_by_all (void)
{
  emulate_devices (TRUE);
  check_all_follow ("up", "cuda-device-id", "1", 1);
  check_all_follow ("process", "cuda-device-id", "2", 2);
  check_all_follow ("down", "cuda-device-id", "1", 1);
}

static void
a_device_can_be_chosen_by_uuid (void)
{
  if (on_emulator ())
    emulate_devices (TRUE);
  int device = on_emulator () ? 2 : 0;
  g_autofree char *uuid = uuid_of (device);
  g_autofree char *bare_in_capitals = g_ascii_strup (uuid + strlen ("GPU-"), -1);
  g_autofree char *of_a_partition = g_strconcat ("MIG-", uuid + strlen ("GPU-"), NULL);

  check_all_follow ("up", "cuda-device-uuid", uuid, device);
  check_all_follow ("up", "cuda-device-uuid", bare_in_capitals, device);
  check_all_follow ("up", "cuda-device-uuid", of_a_partition, device);
}

static char *
error_for (const char *properties)
{
  g_autoptr (Playback) playback =
      playback_new (SOURCE " ! cudapipeupload %s ! cudaprocess ! " SINK, properties);
  return playback_fail (playback);
}

static void
a_missing_device_gets_a_list_of_those_there_are (void)
{
  if (on_emulator ())
    emulate_devices (TRUE);
  g_autofree char *last = uuid_of (on_emulator () ? N_DEVICES - 1 : 0);
  g_autofree char *by_id = error_for ("cuda-device-id=99");
  g_autofree char *by_uuid = error_for ("cuda-device-uuid=GPU-1234");
  g_autofree char *both = g_strconcat ("cuda-device-id=1 cuda-device-uuid=", last, NULL);
  g_autofree char *in_conflict = error_for (both);

  assert_contains (by_id, "no CUDA device 99. The devices are: 0 (");
  assert_contains (by_id, last);
  assert_contains (by_uuid, "no CUDA device GPU-1234");
  assert_contains (by_uuid, last);
  assert_contains (in_conflict, "but cuda-device-id is 1");
}

static void
collect_info (GstBus *bus, GstMessage *message, GstBus *collected)
{
  gst_bus_post (collected, gst_message_ref (message));
}

/* Gives what the stages said. */
static GStrv
run_three_stages (guint64 expected_slow_frames)
{
  g_autoptr (GstBus) said = gst_bus_new ();
  g_autoptr (Playback) playback = playback_new (THREE_STAGES);

  gst_bus_enable_sync_message_emission (GST_ELEMENT_BUS (playback));
  g_signal_connect (
      GST_ELEMENT_BUS (playback), "sync-message::info", G_CALLBACK (collect_info), said);
  play_and_check (playback, INVERTED);

  for (int device = 0; device < N_DEVICES; device++) {
    char name[] = { 'a' + device, '\0' };
    assert_equals_int (cudapipe_context_get_device_id (context_of (playback, name)), device);
    assert_equals_uint64 (
        stat_of_child (playback, name, "slow-frames"), device ? expected_slow_frames : 0);
  }
  fail_unless (context_of (playback, "up") == context_of (playback, "a"));
  fail_unless (context_of (playback, "down") == context_of (playback, "c"));
  assert_equals_int64 (COUNT (CONTEXTS_CREATED), N_DEVICES);
  assert_equals_int64 (COUNT (BYTES_BOUNCED), 0);
  return take_bus_texts (said, GST_MESSAGE_INFO);
}

static void
with_peer_access_no_frame_crosses_the_host (void)
{
  emulate_devices (TRUE);
  g_auto (GStrv) said = run_three_stages (0);

  fail_if (said[0], "%s", said[0]);
  assert_equals_int64 (COUNT (BYTES_PEER), 2 * N_FRAMES * FRAME_BYTES);
  assert_equals_int64 (COUNT (BYTES_TO_HOST), N_FRAMES * FRAME_BYTES);
}

static void
without_it_frames_cross_pinned_memory_and_each_stage_says_so_once (void)
{
  emulate_devices (FALSE);
  g_auto (GStrv) said = run_three_stages (N_FRAMES);

  assert_equals_int (g_strv_length (said), 2);
  assert_contains (said[0], "b: The two GPUs have no peer access");
  assert_contains (said[1], "c: The two GPUs have no peer access");
  assert_equals_int64 (COUNT (BYTES_PEER), 0);
  assert_equals_int64 (COUNT (BYTES_TO_HOST), 3 * N_FRAMES * FRAME_BYTES);
  fail_unless (COUNT (BYTES_PAGEABLE) < FRAME_BYTES);
}

/* The three streams can only meet if each is on a different frame at the same moment. */
static struct {
  GMutex lock;
  GCond arrival;
  int n_arrived;
  gboolean missed;
} meeting;

static void
meet (gpointer unused)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&meeting.lock);
  gint64 deadline = g_get_monotonic_time () + PATIENCE_US;

  meeting.n_arrived++;
  g_cond_broadcast (&meeting.arrival);
  while (meeting.n_arrived < N_DEVICES && !meeting.missed)
    meeting.missed |= !g_cond_wait_until (&meeting.arrival, &meeting.lock, deadline);
}

static void
meet_after_some_frames (
    GstElement *stage, CudapipeFrame *in, CudapipeFrame *out, gpointer stream, int *frames_to_go)
{
  if ((*frames_to_go)-- == 0)
    assert_cuda (cuLaunchHostFunc, stream, meet, NULL);
}

static void
check_stages_overlap (gboolean peer_access)
{
  emulate_devices (peer_access);
  g_autoptr (Playback) playback = playback_new (THREE_STAGES);
  int frames_to_go[N_DEVICES] = { 10, 9, 8 };

  for (int device = 0; device < N_DEVICES; device++)
    g_signal_connect (child_named (playback, (char[]){ 'a' + device, '\0' }), "process",
        G_CALLBACK (meet_after_some_frames), &frames_to_go[device]);
  play_and_check (playback, INVERTED);
  fail_unless (meeting.n_arrived == N_DEVICES && !meeting.missed, "the stages ran one at a time");
}

static void
stages_overlap_with_peer_access (void)
{
  check_stages_overlap (TRUE);
}

static void
stages_overlap_without_peer_access (void)
{
  check_stages_overlap (FALSE);
}

static void
a_stage_with_nothing_else_to_do_still_moves_frames (void)
{
  emulate_devices (TRUE);
  g_autoptr (Playback) playback = playback_new (
      SOURCE " ! cudapipeupload cuda-device-id=0 "
             "! cudaprocess cuda-device-id=1 ! cudapipeupload cuda-device-id=2 ! " SINK);

  play_and_check (playback, 0);
  assert_equals_int64 (COUNT (BYTES_PEER), 2 * N_FRAMES * FRAME_BYTES);
  assert_equals_int (cudapipe_context_get_device_id (context_of (playback, "down")), 2);
}

static void
frames_move_between_two_contexts_of_one_gpu (void)
{
  CudapipeContext *primary = shared_context ();
  g_autoptr (CudapipeContext) own = new_private_context ();
  g_autoptr (Playback) playback = playback_new (SOURCE " ! cudapipeupload ! " STAGE (
      a, 0) " ! queue ! " STAGE (b, 0) " ! queue ! " STAGE (c, 0) " ! " SINK);

  cudapipe_context_give_to (primary, child_named (playback, "a"));
  cudapipe_context_give_to (own, child_named (playback, "b"));
  cudapipe_context_give_to (primary, child_named (playback, "c"));
  play_and_check (playback, INVERTED);

  fail_unless (context_of (playback, "a") == primary && context_of (playback, "b") == own &&
      context_of (playback, "c") == primary);
  assert_equals_uint64 (stat_of_child (playback, "b", "slow-frames"), 0);
  assert_counted (COUNT (BYTES_TO_HOST) == N_FRAMES * FRAME_BYTES);
}

static void
a_stream_of_the_wrong_device_is_refused (void)
{
  emulate_devices (TRUE);
  g_autoptr (GError) error = NULL;
  g_autoptr (Playback) playback =
      playback_new (SOURCE " ! cudapipeupload cuda-device-id=1 ! " ON_GPU
                           " ! appsink name=sink sync=false wait-on-eos=false");
  g_autoptr (CudapipeContext) first = cudapipe_context_get_for_device (0, &error);
  g_auto (OwnStream) stream = own_stream_new (first);

  playback_finish (playback);
  g_autoptr (GstSample) sample =
      gst_app_sink_pull_sample (GST_APP_SINK (child_named (playback, "sink")));
  assert_refused (cudapipe_frame_begin (gst_sample_get_buffer (sample),
                      gst_sample_get_caps (sample), GST_MAP_READ, stream.handle, &error),
      MISUSE, "The frame is on GPU 1");
}

TEST_MAIN (TEST (a_device_chosen_on_any_element_is_followed_by_all),
    TEST (a_device_can_be_chosen_by_uuid), TEST (a_missing_device_gets_a_list_of_those_there_are),
    TEST (with_peer_access_no_frame_crosses_the_host),
    TEST (without_it_frames_cross_pinned_memory_and_each_stage_says_so_once),
    TEST (stages_overlap_with_peer_access), TEST (stages_overlap_without_peer_access),
    TEST (a_stage_with_nothing_else_to_do_still_moves_frames),
    TEST (frames_move_between_two_contexts_of_one_gpu),
    TEST (a_stream_of_the_wrong_device_is_refused))
