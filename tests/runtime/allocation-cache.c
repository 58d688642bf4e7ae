/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The context's cache of allocations: nothing is freed beside a running stream, and all of it is
 * given back in the end. */
#include "support/application.h"
#include "support/rig.h"

#define MIB (1L << 20)

static gint64
count_frees (void)
{
  return ledger_calls ("cuMemFree") + ledger_calls ("cuMemFreeHost") +
      ledger_calls ("cuMemHostUnregister");
}

static gint64
count_allocations (void)
{
  return ledger_calls ("cuMemAlloc") + ledger_calls ("cuMemHostAlloc") +
      ledger_calls ("cuMemHostRegister");
}

static gint64
count_held (void)
{
  return COUNT (DEVICE_ALLOCATIONS) + COUNT (PINNED_ALLOCATIONS) + COUNT (REGISTRATIONS);
}

/* A stream that stays open, and holds no frames. */
static Rig *
new_neighbour (void)
{
  require_emulator ();
  return rig_new (UP_AND_DOWN, numbered_caps ("NV12", 64, 48));
}

static void
play_once (const char *memory, int side)
{
  g_autoptr (Playback) playback = playback_new (
      "numberedsrc memory=%s num-buffers=12 ! video/x-raw,format=GRAY8,width=%d,height=%d "
      "! " UP_AND_DOWN " ! numberedsink name=sink",
      memory, side, side);

  playback_finish (playback);
  assert_equals_uint64 (frames_checked (playback, "sink"), 12);
}

static void
restarts_beside_a_stream_free_nothing_and_stay_flat (void)
{
  g_autoptr (Rig) neighbour = new_neighbour ();

  for (int i = 0; i < 20; i++)
    play_once (i % 2 ? "offered" : "fresh", i % 4 < 2 ? 64 : 1200);
  /* Four kinds of pool, each of at most six frames, in two sizes. */
  fail_unless (count_allocations () <= 4 * 6 * 2, "%ld allocations", count_allocations ());
  play_once ("own", 64);
  assert_equals_int (count_frees (), 0);

  cudapipe_wait_for_cleanup ();
  assert_equals_int (count_held (), 0);
}

static void
the_last_stream_to_stop_empties_the_cache (void)
{
  Rig *neighbour = new_neighbour ();

  play_once ("own", 1200);
  fail_unless (count_held () > 0);
  rig_free (neighbour);
  assert_equals_int (count_held (), 0);
}

static void
a_size_dragged_on_every_frame_seldom_allocates_and_never_frees (void)
{
  g_autoptr (Rig) rig = new_neighbour ();

  for (int i = 0; i < 160; i++) {
    int side = 600 + 10 * MIN (i, 160 - i);
    rig_set_caps (rig, numbered_caps ("GRAY8", side, side));
    rig_push_numbered (rig, i, i + 1);
    rig_expect_numbered (rig, i, i + 1);
  }
  assert_equals_int (count_frees (), 0);
  fail_unless (count_allocations () <= 80, "%ld allocations for 480 pools", count_allocations ());
}

static void
drop_one_device_frame (int width, int height)
{
  g_autoptr (GstCaps) caps = device_caps ("GRAY8", width, height);
  g_autoptr (GstBufferPool) pool = cudapipe_buffer_pool_new (shared_context (), caps, NULL);
  g_autoptr (GstBuffer) buffer = NULL;

  assert_equals_int (gst_buffer_pool_acquire_buffer (pool, &buffer, NULL), GST_FLOW_OK);
}

/* Going to NULL waits for what has been dropped to reach the cache. */
static void
settle (void)
{
  g_autoptr (Playback) playback = playback_new ("cudapipeupload ! fakesink");
  playback_set_state (playback, GST_STATE_READY);
}

static void
the_cache_is_bounded_and_gives_way_when_memory_runs_out (void)
{
  require_emulator ();
  CUDAPIPE_EMULATOR (set_setting) (CUDAPIPE_EMULATOR_MEMORY_BYTES, 64 * MIB);
  g_autoptr (Rig) neighbour = new_neighbour ();

  for (int megabytes = 2; megabytes <= 8; megabytes += 2) {
    drop_one_device_frame (1024, megabytes * 1024);
    settle ();
    fail_unless (COUNT (DEVICE_BYTES) <= 8 * MIB);
  }
  fail_unless (COUNT (DEVICE_BYTES) > 0);
  drop_one_device_frame (8192, 8192);
}

static void
a_burst_is_counted_truly_and_then_serves_other_pools (void)
{
  g_autoptr (Rig) rig = rig_new ("cudapipeupload name=up", numbered_caps ("GRAY8", 1088, 1024));

  rig_push_numbered (rig, 0, 30);
  guint64 bytes = stat_of_child (rig->bin, "up", "pool-bytes");
  fail_unless (bytes >= 30 * 2 * MIB, "pool-bytes is %" G_GUINT64_FORMAT, bytes);
  assert_counted (bytes == (guint64) (COUNT (DEVICE_BYTES) + COUNT (REGISTERED_BYTES)));
  rig_expect_numbered (rig, 0, 30);

  for (int i = 30; i < 200; i++)
    gst_buffer_unref (rig_run (rig, new_numbered (rig->caps, i)));
  fail_unless (stat_of_child (rig->bin, "up", "pool-frames") <= 6);

  settle ();
  gint64 allocations = ledger_calls ("cuMemAlloc");
  g_autoptr (Rig) other = rig_new ("cudapipeupload", numbered_caps ("NV12", 1280, 720));
  rig_push_numbered (other, 0, 20);
  rig_expect_numbered (other, 0, 20);
  assert_counted (ledger_calls ("cuMemAlloc") == allocations && count_frees () == 0);
}

static void
a_burst_that_outlasts_its_stream_is_given_back (void)
{
  g_autoptr (Rig) rig = rig_new ("cudapipeupload name=up", numbered_caps ("NV12", 64, 48));

  rig_push_numbered (rig, 0, 30);
  fail_unless (gst_harness_push_event (rig->harness, gst_event_new_eos ()));
  rig_expect_numbered (rig, 0, 30);
  cudapipe_wait_for_cleanup ();
  assert_counted (COUNT (DEVICE_ALLOCATIONS) <= 6);
}

/* The application may free these pages as soon as it has dropped the buffer. */
static void
wrapped_pages_are_unpinned_at_once (void)
{
  g_autoptr (Rig) rig = new_neighbour ();
  g_autoptr (GstQuery) drain = gst_query_new_drain ();
  GstBuffer *buffer = gst_buffer_new_wrapped (g_malloc (4608), 4608);

  fill_numbered (buffer, rig->caps, 0);
  for (int i = 0; i < 2; i++) {
    rig_push (rig, gst_buffer_ref (buffer));
    rig_expect_numbered (rig, 0, 1);
  }
  gst_pad_peer_query (rig->harness->srcpad, drain);
  assert_equals_int (COUNT (REGISTRATIONS), 1);
  gst_buffer_unref (buffer);
  assert_equals_int (COUNT (REGISTRATIONS), 0);
}

static void
one_frame_for_many_streams_is_not_taken_for_reused_memory (void)
{
  g_autoptr (GstCaps) caps = numbered_caps ("NV12", 64, 48);
  g_autoptr (GstBuffer) frame = new_numbered (caps, 0);

  for (int i = 0; i < 40; i++) {
    g_autoptr (Rig) rig = rig_new ("cudapipeupload name=up", gst_caps_ref (caps));
    rig_push (rig, gst_buffer_ref (frame));
    rig_expect_numbered (rig, 0, 1);
    assert_equals_uint64 (stat_of_child (rig->bin, "up", "slow-frames"), 1);
  }
}

/* A file or a checksum takes the whole buffer, with the padding of its rows and planes. */
static void
a_download_shows_nothing_of_what_its_memory_held_before (void)
{
  g_autoptr (Rig) rig = rig_new (UP_AND_DOWN, numbered_caps ("NV12", 64, 48));

  rig_push_numbered (rig, 0, 12);
  rig_expect_numbered (rig, 0, 12);
  rig_set_caps (rig, numbered_caps ("NV12", 62, 47));
  for (int i = 0; i < 12; i++) {
    GstBuffer *black = gst_buffer_new_allocate (NULL, 64 * 72, NULL);
    guint8 bytes[64 * 72];

    gst_buffer_memset (black, 0, 0, sizeof bytes);
    g_autoptr (GstBuffer) out = rig_run (rig, black);
    assert_equals_uint64 (gst_buffer_extract (out, 0, bytes, sizeof bytes), sizeof bytes);
    for (gsize at = 0; at < sizeof bytes; at++)
      fail_unless (bytes[at] == 0, "Byte %zu of frame %d is %d", at, i, bytes[at]);
  }
}

TEST_MAIN (TEST (restarts_beside_a_stream_free_nothing_and_stay_flat),
    TEST (the_last_stream_to_stop_empties_the_cache),
    TEST (a_size_dragged_on_every_frame_seldom_allocates_and_never_frees),
    TEST (the_cache_is_bounded_and_gives_way_when_memory_runs_out),
    TEST (a_burst_is_counted_truly_and_then_serves_other_pools),
    TEST (a_burst_that_outlasts_its_stream_is_given_back),
    TEST (a_download_shows_nothing_of_what_its_memory_held_before),
    TEST (wrapped_pages_are_unpinned_at_once),
    TEST (one_frame_for_many_streams_is_not_taken_for_reused_memory))
