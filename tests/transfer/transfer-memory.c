/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pools, registration and staging: where frames live, and what a frame costs in steady state. */
#include "support/rig.h"

#include <gst/video/gstvideopool.h>

#define FRAME_BYTES 4608

static Rig *
new_rig (void)
{
  return rig_new (UP_AND_DOWN, numbered_caps ("NV12", 64, 48));
}

static GstQuery *
query_allocation (Rig *rig, gboolean need_pool)
{
  GstQuery *query = gst_query_new_allocation (rig->caps, need_pool);

  fail_unless (gst_pad_peer_query (rig->harness->srcpad, query));
  return query;
}

static void
drain (Rig *rig)
{
  g_autoptr (GstQuery) query = gst_query_new_drain ();
  gst_pad_peer_query (rig->harness->srcpad, query);
}

static void
the_allocation_query_offers_a_pool_with_no_maximum (void)
{
  g_autoptr (Rig) rig = new_rig ();
  g_autoptr (GstQuery) with_pool = query_allocation (rig, TRUE);
  g_autoptr (GstQuery) without = query_allocation (rig, FALSE);
  g_autoptr (GstBufferPool) pool = NULL, unwanted = NULL;
  guint size = 0, min = 0, max = 0;

  gst_query_parse_nth_allocation_pool (with_pool, 0, &pool, &size, &min, &max);
  fail_unless (pool && size == FRAME_BYTES && max == 0);
  fail_unless (gst_buffer_pool_has_option (pool, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT));
  fail_unless (gst_query_find_allocation_meta (with_pool, GST_VIDEO_META_API_TYPE, NULL));

  gst_query_parse_nth_allocation_pool (without, 0, &unwanted, &size, NULL, NULL);
  fail_unless (!unwanted && size == FRAME_BYTES);
}

static GstBufferPool *
take_offered_pool (Rig *rig, GstVideoAlignment *alignment, const GstAllocationParams *params)
{
  g_autoptr (GstQuery) query = query_allocation (rig, TRUE);
  GstBufferPool *pool = NULL;

  gst_query_parse_nth_allocation_pool (query, 0, &pool, NULL, NULL, NULL);
  GstStructure *config = gst_buffer_pool_get_config (pool);
  if (alignment) {
    gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
    gst_buffer_pool_config_set_video_alignment (config, alignment);
    gst_buffer_pool_config_set_allocator (config, NULL, params);
  }
  fail_unless (
      gst_buffer_pool_set_config (pool, config) && gst_buffer_pool_set_active (pool, TRUE));
  return pool;
}

static GstBuffer *
acquire_numbered (GstBufferPool *pool, const GstCaps *caps, guint64 number)
{
  GstBuffer *buffer = NULL;

  assert_equals_int (gst_buffer_pool_acquire_buffer (pool, &buffer, NULL), GST_FLOW_OK);
  fill_numbered (buffer, caps, number);
  return buffer;
}

static void
the_pool_honours_alignment_and_padding (void)
{
  g_autoptr (Rig) rig = new_rig ();
  GstVideoAlignment alignment = { 4, 6, 16, 10, { 31, 31 } };
  GstAllocationParams params = { .align = 127, .padding = 100 };
  g_autoptr (GstBufferPool) pool = take_offered_pool (rig, &alignment, &params);
  GstBuffer *buffer = acquire_numbered (pool, rig->caps, 0);
  const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);
  GstMapInfo map;

  fail_unless (meta->stride[0] >= 90 && meta->stride[0] % 128 == 0, "stride %d", meta->stride[0]);
  assert_equals_uint64 (meta->offset[0], 4 * meta->stride[0] + meta->alignment.padding_left);
  fail_unless (meta->alignment.padding_left >= 16);
  fail_unless (gst_buffer_map (buffer, &map, GST_MAP_READ));
  fail_unless ((guintptr) map.data % 128 == 0 && map.maxsize >= map.size + params.padding);
  gst_buffer_unmap (buffer, &map);

  rig_push (rig, buffer);
  rig_expect_numbered (rig, 0, 1);
  assert_equals_uint64 (stat_of_child (rig->bin, "up", "slow-frames"), 0);
}

static void
shallow_copies_and_views_cost_no_allocation (void)
{
  g_autoptr (Rig) rig = new_rig ();
  g_autoptr (GstBufferPool) pool = take_offered_pool (rig, NULL, NULL);

  for (int i = 0; i < 100; i++) {
    g_autoptr (GstBuffer) buffer = acquire_numbered (pool, rig->caps, i);
    GstBuffer *copy = gst_buffer_copy (buffer);
    if (i % 2)
      gst_buffer_replace_all_memory (
          copy, gst_memory_share (gst_buffer_peek_memory (buffer, 0), 0, -1));
    rig_push (rig, copy);
    rig_expect_numbered (rig, i, i + 1);
  }
  assert_equals_uint64 (stat_of_child (rig->bin, "up", "slow-frames"), 0);
  fail_unless (stat_of_child (rig->bin, "up", "pool-frames") <= 3);
}

static void
memory_that_comes_back_is_registered (void)
{
  g_autoptr (Rig) rig = new_rig ();
  GstBuffer *reused[] = { new_numbered (rig->caps, 0), new_numbered (rig->caps, 0) };

  for (int i = 0; i < 20; i++) {
    drain (rig);
    fill_numbered (reused[i % 2], rig->caps, i);
    rig_push (rig, gst_buffer_ref (reused[i % 2]));
  }
  rig_expect_numbered (rig, 0, 20);
  assert_equals_uint64 (stat_of_child (rig->bin, "up", "slow-frames"), 2);
  assert_counted (COUNT (REGISTRATIONS) == 2 && ledger_calls ("cuMemHostRegister") == 2);

  drain (rig);
  gst_buffer_unref (reused[0]);
  gst_buffer_unref (reused[1]);
  cudapipe_wait_for_cleanup ();
  assert_counted (COUNT (REGISTRATIONS) == 0 && COUNT (BYTES_PAGEABLE) == 0);
}

static void
fresh_memory_is_staged_and_that_is_said_once (void)
{
  g_autoptr (Rig) rig = new_rig ();

  rig_push_numbered (rig, 0, 100);
  rig_expect_numbered (rig, 0, 100);
  assert_equals_uint64 (stat_of_child (rig->bin, "up", "slow-frames"), 100);
  assert_counted (ledger_calls ("cuMemHostRegister") == 0 && COUNT (BYTES_PAGEABLE) == 0);
  g_auto (GStrv) notes = take_bus_texts (rig->bus, GST_MESSAGE_INFO);
  assert_equals_int (g_strv_length (notes), 1);
  assert_contains (notes[0], "the CPU copies");
}

/* Registering it would cost more than the copy, and unregistering waits for the whole GPU. */
static void
fresh_memory_on_two_branches_is_not_registered (void)
{
  g_autoptr (Playback) playback =
      playback_new ("numberedsrc memory=fresh num-buffers=50 ! tee name=t "
                    "t. ! queue ! " UP_AND_DOWN " ! numberedsink name=one "
                    "t. ! queue ! cudapipeupload ! cudapipedownload ! numberedsink name=other");

  playback_finish (playback);
  fail_unless (frames_checked (playback, "one") == 50 && frames_checked (playback, "other") == 50);
  assert_equals_uint64 (stat_of_child (playback, "up", "slow-frames"), 50);
  assert_counted (ledger_calls ("cuMemHostRegister") == 0);
}

static void
large_frames_are_staged_whole (void)
{
  g_autoptr (Rig) rig = rig_new (UP_AND_DOWN, numbered_caps ("I420", 3841, 2161));

  rig_push_numbered (rig, 0, 2);
  rig_expect_numbered (rig, 0, 2);
  rig_set_caps (rig, numbered_caps ("RGBA", 1920, 1080));
  rig_push_numbered (rig, 2, 4);
  rig_expect_numbered (rig, 2, 4);
}

/* Pools grow only with the frames in flight, so their size bounds the allocations of any run. */
static void
steady_state_neither_allocates_nor_spins (void)
{
  static const char *const memories[] = { "offered", "own", "fresh" };

  shared_context ();
  for (guint i = 0; i < G_N_ELEMENTS (memories); i++) {
    gint64 waits = COUNT (CONTEXT_WAITS), events = ledger_calls ("cuEventCreate");
    gint64 allocations = ledger_calls ("cuMemAlloc") + ledger_calls ("cuMemHostAlloc");
    g_autoptr (Playback) playback = playback_new (
        "numberedsrc memory=%s num-buffers=1000 ! " UP_AND_DOWN " ! numberedsink name=sink",
        memories[i]);

    playback_finish (playback);
    assert_equals_uint64 (frames_checked (playback, "sink"), 1000);
    fail_unless (stat_of_child (playback, "up", "pool-frames") <= 6);
    fail_unless (stat_of_child (playback, "down", "pool-frames") <= 6);
    assert_counted (
        ledger_calls ("cuMemAlloc") + ledger_calls ("cuMemHostAlloc") - allocations <= 18);
    assert_counted (ledger_calls ("cuEventCreate") - events <= 40);
    assert_counted (COUNT (CONTEXT_WAITS) == waits && COUNT (SPINNING_WAITS) == 0);
  }
}

static void
a_pool_of_two_is_enough (void)
{
  static const char *const endings[] = { "numberedsink name=sink hold=20",
    "queue ! numberedsink name=sink pause-us=300" };

  shared_context ();
  for (guint i = 0; i < G_N_ELEMENTS (endings); i++) {
    g_autoptr (Playback) playback =
        playback_new ("numberedsrc memory=own num-buffers=200 ! " UP_AND_DOWN " ! %s", endings[i]);

    playback_finish (playback);
    assert_equals_uint64 (frames_checked (playback, "sink"), 200);
    fail_unless (stat_of_child (playback, "up", "slow-frames") <= 2);
  }
}

static void
a_sink_may_hold_every_frame (void)
{
  g_autoptr (Playback) playback =
      playback_new ("numberedsrc num-buffers=300 ! cudapipeupload ! tee name=t "
                    "t. ! queue ! cudapipedownload ! numberedsink name=host hold=300 "
                    "t. ! queue ! cudapipedownload ! numberedsink name=some hold=7");

  playback_finish (playback);
  fail_unless (
      frames_checked (playback, "host") == 300 && frames_checked (playback, "some") == 300);
}

static void
a_download_can_feed_an_upload_with_no_copy_on_the_cpu (void)
{
  g_autoptr (Playback) playback =
      playback_new ("numberedsrc num-buffers=100 ! cudapipeupload ! cudapipedownload ! video/x-raw "
                    "! " UP_AND_DOWN " ! numberedsink name=sink");

  playback_finish (playback);
  assert_equals_uint64 (frames_checked (playback, "sink"), 100);
  assert_equals_uint64 (stat_of_child (playback, "up", "bytes"), 100 * FRAME_BYTES);
  assert_equals_uint64 (stat_of_child (playback, "up", "slow-frames"), 0);
}

TEST_MAIN (TEST (the_allocation_query_offers_a_pool_with_no_maximum),
    TEST (the_pool_honours_alignment_and_padding),
    TEST (shallow_copies_and_views_cost_no_allocation), TEST (memory_that_comes_back_is_registered),
    TEST (fresh_memory_is_staged_and_that_is_said_once),
    TEST (fresh_memory_on_two_branches_is_not_registered), TEST (large_frames_are_staged_whole),
    TEST (steady_state_neither_allocates_nor_spins), TEST (a_pool_of_two_is_enough),
    TEST (a_sink_may_hold_every_frame),
    TEST (a_download_can_feed_an_upload_with_no_copy_on_the_cpu))
