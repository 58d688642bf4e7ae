/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* When cudabatch's batches leave, whose frames they have, and what one source can do to another. */
#include "batch/feeds.h"

#define SMALL "NV12 16x12"
#define ROW "float16 8:8:3:1"

static Playback *
small_batch_new (guint n_rows, const char *properties)
{
  g_autofree char *dimensions = g_strdup_printf ("8:8:3:%u", n_rows);

  use_kernels ("general");
  return batch_new ("float16", dimensions, properties);
}

/* Each row as its pad and its timestamp, such as "0:5 1:5". */
static void
expect_batch (Playback *playback, const char *expected)
{
  g_autoptr (GstSample) batch = pull_batch (playback);
  g_autoptr (GString) got = g_string_new (batch ? "" : "the end");

  for (guint i = 0; batch && i < cudapipe_buffer_get_n_rows (gst_sample_get_buffer (batch)); i++) {
    g_autoptr (GstSample) row = cudapipe_buffer_get_row (gst_sample_get_buffer (batch), i);

    g_string_append_printf (got, "%s%u:%" G_GUINT64_FORMAT, i ? " " : "", pad_of_row (row),
        GST_BUFFER_PTS (gst_sample_get_buffer (row)));
  }
  assert_equals_string (got->str, expected);
}

static void
set_property (Playback *playback, const char *name, const char *value)
{
  gst_util_set_object_arg (G_OBJECT (child_named (playback, "batch")), name, value);
}

static GstPadProbeReturn
note_block (GstPad *pad, GstPadProbeInfo *info, gpointer blocked)
{
  g_async_queue_push (blocked, pad);
  return GST_PAD_PROBE_OK;
}

/* Has the element's thread stuck in its push of a batch, which this frame must complete. */
static gulong
hold_up (Playback *playback, Feed *feed)
{
  g_autoptr (GAsyncQueue) blocked = g_async_queue_new ();
  gulong probe = gst_pad_add_probe (pad_of_child (playback, "batch", "src"),
      GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, note_block, g_async_queue_ref (blocked),
      (GDestroyNotify) g_async_queue_unref);

  feed_push (feed, 0);
  g_async_queue_pop (blocked);
  return probe;
}

static void
let_go (Playback *playback, gulong probe)
{
  gst_pad_remove_probe (pad_of_child (playback, "batch", "src"), probe);
  expect_batch (playback, "0:0");
}

static void
a_batch_leaves_when_full_or_when_all_are_in (void)
{
  g_autoptr (Playback) playback = small_batch_new (3, "");
  g_autoptr (Feed) one = feed_new (playback, SMALL);
  g_autoptr (Feed) other = feed_new (playback, SMALL);

  feed_push (one, 1);
  feed_push (other, 1);
  expect_batch (playback, "0:1 1:1");

  g_autoptr (Feed) late = feed_new (playback, SMALL);
  feed_push (one, 2);
  feed_push (one, 3);
  feed_push (other, 2);
  expect_batch (playback, "0:2 1:2 0:3");

  feed_push (late, 4);
  feed_end (one);
  feed_end (other);
  expect_batch (playback, "2:4");
  feed_end (late);
  expect_batch (playback, "the end");
}

static void
more_sources_than_rows_take_turns (void)
{
  g_autoptr (Playback) playback = small_batch_new (2, "");
  g_autoptr (Feed) first = feed_new (playback, SMALL);
  gulong probe = hold_up (playback, first);
  g_autoptr (Feed) second = feed_new (playback, SMALL);
  g_autoptr (Feed) third = feed_new (playback, SMALL);

  for (int i = 0; i < 6; i++)
    feed_push (((Feed *[]){ first, second, third })[i / 2], 1 + i % 2);
  let_go (playback, probe);
  expect_batch (playback, "0:1 1:1");
  expect_batch (playback, "2:1 0:2");
  expect_batch (playback, "1:2 2:2");
}

static void
a_silent_source_is_waited_for_once_and_rejoins (void)
{
  g_autoptr (Playback) playback = small_batch_new (4, "");
  g_autoptr (Feed) steady = feed_new (playback, SMALL);
  g_autoptr (Feed) frozen = feed_new (playback, SMALL);

  set_property (playback, "max-wait", "1000000");
  feed_push (steady, 1);
  expect_batch (playback, "0:1");
  set_property (playback, "max-wait", FOR_EVER);
  feed_push (steady, 2);
  expect_batch (playback, "0:2");

  feed_push (frozen, 3);
  feed_push (steady, 3);
  expect_batch (playback, "1:3 0:3");
  feed_push (steady, 4);
  feed_push (frozen, 4);
  expect_batch (playback, "1:4 0:4");
}

static void
a_live_source_drops_old_frames_and_never_blocks (void)
{
  g_autoptr (Playback) playback = small_batch_new (2, "");
  g_autoptr (Feed) camera = feed_new (playback, SMALL);

  camera->is_live = TRUE;
  gulong probe = hold_up (playback, camera);
  for (int i = 1; i <= 70; i++)
    feed_push (camera, i);
  assert_equals_int (feed_statistic (camera, "dropped"), 70 - 64);

  g_usleep (2000);
  set_property (playback, "max-age", "1000000");
  feed_push (camera, 71);
  set_property (playback, "max-age", "0");
  assert_equals_int (feed_statistic (camera, "dropped"), 70);
  assert_equals_int (feed_statistic (camera, "frames"), 72);
  let_go (playback, probe);
  expect_batch (playback, "0:71");
}

static void
a_live_source_that_catches_up_keeps_its_latest_frames (void)
{
  g_autoptr (Playback) playback = small_batch_new (2, "max-age=1000000000000");
  g_autoptr (Feed) camera = feed_new (playback, SMALL);

  camera->is_live = TRUE;
  gulong probe = hold_up (playback, camera);
  /* Neither a jump nor a missing timestamp loses a frame, or hides the backlog after it. */
  feed_push (camera, GST_CLOCK_TIME_NONE);
  for (int i = 1; i <= 10; i++)
    feed_push (camera, i);
  feed_push (camera, 90000 * GST_SECOND);
  feed_push (camera, 5000 * GST_SECOND);
  assert_equals_int (feed_statistic (camera, "dropped"), 0);
  for (int i = 1; i <= 20; i++)
    feed_push (camera, (5000 + 200 * i) * GST_SECOND);
  assert_equals_int (feed_statistic (camera, "dropped"), 33 - 6);
  let_go (playback, probe);
  expect_batch (playback, "0:8000000000000 0:8200000000000");
}

static gpointer
push_until_refused (gpointer feed)
{
  GstFlowReturn flow = GST_FLOW_OK;

  for (int i = 1; flow == GST_FLOW_OK; i++)
    flow = feed_try_push (feed, i);
  return GINT_TO_POINTER (flow);
}

static void
a_flush_or_a_release_wakes_only_its_own_source (void)
{
  g_autoptr (Playback) playback = small_batch_new (2, "");
  g_autoptr (Feed) kept = feed_new (playback, SMALL);
  gulong probe = hold_up (playback, kept);
  g_autoptr (Feed) flushed = feed_new (playback, SMALL);
  g_autoptr (Feed) released = feed_new (playback, SMALL);
  GThread *threads[] = { g_thread_new (NULL, push_until_refused, flushed),
    g_thread_new (NULL, push_until_refused, released) };

  feed_push (kept, 1);
  while (feed_statistic (flushed, "frames") < 2 || feed_statistic (released, "frames") < 2)
    g_usleep (1000);
  fail_unless (gst_pad_push_event (flushed->source, gst_event_new_flush_start ()));
  assert_equals_int (GPOINTER_TO_INT (g_thread_join (threads[0])), GST_FLOW_FLUSHING);
  assert_equals_int (feed_statistic (flushed, "dropped"), 2);
  feed_release_pad (released);
  fail_unless (GPOINTER_TO_INT (g_thread_join (threads[1])) < GST_FLOW_OK);

  fail_unless (gst_pad_push_event (flushed->source, gst_event_new_flush_stop (TRUE)));
  feed_set_caps (flushed, "NV12 20x20");
  feed_push (flushed, 9);
  let_go (playback, probe);
  expect_batch (playback, "0:1 1:9");
}

/* The pad has let the EOS in, and its function is called only after the flush has begun. */
static void
an_eos_that_a_flush_overtakes_ends_nothing (void)
{
  g_autoptr (Playback) playback = small_batch_new (1, "");
  g_autoptr (Feed) feed = feed_new (playback, SMALL);

  fail_unless (gst_pad_push_event (feed->source, gst_event_new_flush_start ()));
  GST_PAD_EVENTFUNC (feed->sink) (feed->sink, GST_OBJECT_PARENT (feed->sink), gst_event_new_eos ());
  g_usleep (20000);
  fail_unless (gst_pad_push_event (feed->source, gst_event_new_flush_stop (TRUE)));
  feed_set_caps (feed, SMALL);
  feed_push (feed, 1);
  expect_batch (playback, "0:1");
}

static void
a_bad_buffer_costs_only_itself (void)
{
  g_autoptr (Playback) playback = small_batch_new (2, "");
  g_autoptr (Feed) good = feed_new (playback, SMALL);
  g_autoptr (Feed) bad = feed_new (playback, SMALL);

  feed_push (good, 1);
  for (int i = 0; i < 3; i++)
    assert_equals_int (gst_pad_push (bad->source, gst_buffer_new_and_alloc (10)), GST_FLOW_OK);
  feed_push (bad, 2);
  expect_batch (playback, "0:1 1:2");
  assert_equals_int (feed_statistic (bad, "refused"), 3);

  g_auto (GStrv) texts =
      take_bus_texts (GST_ELEMENT_BUS (playback), GST_MESSAGE_WARNING | GST_MESSAGE_ERROR);
  assert_equals_int (g_strv_length (texts), 1);
  assert_contains (texts[0], "sink_1: The buffer is too short");
}

static void
held_batches_keep_nothing_of_a_small_pool (void)
{
  g_autoptr (Playback) playback = small_batch_new (1, "");
  g_autoptr (Feed) feed = feed_new (playback, SMALL);
  g_autoptr (GstBufferPool) pool = gst_buffer_pool_new ();
  g_autoptr (GPtrArray) held = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_sample_unref);
  GstStructure *config = gst_buffer_pool_get_config (pool);

  gst_buffer_pool_config_set_params (config, NULL, feed->frame->size, 1, 1);
  fail_unless (
      gst_buffer_pool_set_config (pool, config) && gst_buffer_pool_set_active (pool, TRUE));
  for (guint i = 0; i < 5; i++) {
    GstBuffer *buffer = NULL;

    assert_equals_int (gst_buffer_pool_acquire_buffer (pool, &buffer, NULL), GST_FLOW_OK);
    gst_buffer_memset (buffer, 0, i, feed->frame->size);
    assert_equals_int (gst_pad_push (feed->source, buffer), GST_FLOW_OK);
    g_ptr_array_add (held, pull_batch (playback));
  }
  for (guint i = 0; i < held->len; i++) {
    g_autoptr (GstSample) row = cudapipe_buffer_get_row (gst_sample_get_buffer (held->pdata[i]), 0);

    fail_if (gst_buffer_memcmp (gst_sample_get_buffer (row), 0, (guint8[]){ i, i }, 2));
  }
  gst_buffer_pool_set_active (pool, FALSE);
}

static void
the_number_of_pads_has_a_limit (void)
{
  g_autoptr (GstElement) batch = gst_object_ref_sink (gst_element_factory_make ("cudabatch", NULL));

  for (int i = 0; i < 1024; i++) {
    gst_object_unref (gst_element_request_pad_simple (batch, "sink_%u"));
    if (i == 0)
      fail_if (gst_element_request_pad_simple (batch, "sink_00"));
  }
  fail_if (gst_element_request_pad_simple (batch, "sink_%u"));
}

static gpointer
come_and_go (gpointer playback)
{
  for (guint i = 0; i < test_length (15, 1000); i++) {
    g_autofree char *shorthand = g_strdup_printf ("NV12 %ux%u", 8 + i % 37, 8 + i % 23);
    g_autoptr (Feed) feed = feed_new (playback, shorthand);

    feed->is_live = i % 2;
    feed_push (feed, 0);
    if (i % 3 == 0)
      feed_end (feed);
    else
      feed_push (feed, 1);
  }
  return NULL;
}

#define N_STEADY_FRAMES test_length (60, 4000)

static gpointer
push_steadily (gpointer feed)
{
  for (guint i = 0; i < N_STEADY_FRAMES; i++)
    feed_push (feed, i);
  return NULL;
}

static gpointer
run_sources (gpointer data)
{
  Feed *steady = data;
  g_autoptr (GstObject) batch = gst_pad_get_parent (steady->sink);
  GThread *threads[] = { g_thread_new (NULL, push_steadily, steady),
    g_thread_new (NULL, come_and_go, GST_OBJECT_PARENT (batch)),
    g_thread_new (NULL, come_and_go, GST_OBJECT_PARENT (batch)) };

  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);
  feed_end (steady);
  return NULL;
}

static void
a_file_loses_no_frame_while_others_come_and_go (void)
{
  g_autoptr (Playback) playback = small_batch_new (3, "max-wait=1000000 max-age=1000000");
  g_autoptr (Feed) steady = feed_new (playback, SMALL);
  GThread *thread = g_thread_new (NULL, run_sources, steady);
  guint n_frames = 0;

  for (GstSample *batch; (batch = pull_batch (playback)); gst_sample_unref (batch)) {
    GstBuffer *tensor = gst_sample_get_buffer (batch);

    for (guint i = 0; i < cudapipe_buffer_get_n_rows (tensor); i++) {
      g_autoptr (GstSample) row = cudapipe_buffer_get_row (tensor, i);
      g_autoptr (RefFrame) in = read_frame (gst_sample_get_caps (row), gst_sample_get_buffer (row));
      g_autoptr (RefFrame) got = read_row (tensor, i, ROW);

      assert_matches_reference (got, in, "", "a row");
      if (pad_of_row (row) == 0)
        assert_equals_int (GST_BUFFER_PTS (gst_sample_get_buffer (row)), n_frames++);
    }
  }
  g_thread_join (thread);
  assert_equals_int (n_frames, N_STEADY_FRAMES);
}

/* No capsfilter: stopped just as an event passes, it can make a source fail. */
#define TWO_SOURCES \
  "cudabatch name=batch ! appsink sync=false drop=true max-buffers=1 wait-on-eos=false " \
  "caps=\"" TENSORS ",types=float16,dimensions=(string)8:8:3:2\" " \
  "numberedsrc num-buffers=4 prefer=video/x-raw,format=NV12,width=16,height=12,framerate=100/1 " \
  "! cudapipeupload ! batch. " \
  "numberedsrc num-buffers=4 prefer=video/x-raw,format=NV12,width=24,height=12,framerate=100/1 " \
  "! cudapipeupload ! batch."

static void
it_stops_at_any_moment_and_starts_again (void)
{
  use_kernels ("general");
  g_autoptr (Playback) playback = playback_new (TWO_SOURCES);
  g_autoptr (GRand) random = g_rand_new_with_seed (test_seed ());

  playback_finish (playback);
  for (guint i = 0; i < test_length (10, 1000); i++) {
    playback_set_state (playback, GST_STATE_READY);
    gst_element_set_state (playback, GST_STATE_PLAYING);
    g_usleep (g_rand_int_range (random, 0, 4000));
  }
  playback_assert_no_error (playback);
  playback_set_state (playback, GST_STATE_NULL);
  playback_finish (playback);
  fail_unless (stat_of_child (playback, "batch", "frames") >= 4);
}

static void
a_failed_call_gives_one_error_and_leaks_nothing (void)
{
  static const char *const functions[] = { "cuLaunchKernel", "cuMemsetD8Async", "cuMemAlloc",
    "cuModuleGetFunction", "cuEventRecord", "cuStreamCreate" };

  require_emulator ();
  g_autoptr (CudapipeContext) context = cudapipe_context_get_for_device (0, NULL);
  for (guint i = 0; i < 2 * G_N_ELEMENTS (functions); i++) {
    const char *function = functions[i / 2];
    g_autoptr (Playback) playback = small_batch_new (2, "");
    g_autoptr (Feed) feed = feed_new (playback, SMALL);

    cudapipe_wait_for_cleanup ();
    CUDAPIPE_EMULATOR (fail_call) (function, i < 10 ? 1 + i % 2 : 1, CUDA_ERROR_UNKNOWN);
    while (feed_try_push (feed, 0) == GST_FLOW_OK) {
      g_autoptr (GstSample) batch = pull_batch (playback);
    }
    g_auto (GStrv) texts = take_bus_texts (GST_ELEMENT_BUS (playback), GST_MESSAGE_ERROR);
    assert_equals_int (g_strv_length (texts), 1);
    assert_contains (texts[0], function);
  }
}

TEST_MAIN (TEST (a_batch_leaves_when_full_or_when_all_are_in),
    TEST (more_sources_than_rows_take_turns), TEST (a_silent_source_is_waited_for_once_and_rejoins),
    TEST (a_live_source_drops_old_frames_and_never_blocks),
    TEST (a_live_source_that_catches_up_keeps_its_latest_frames),
    TEST (a_flush_or_a_release_wakes_only_its_own_source),
    TEST (an_eos_that_a_flush_overtakes_ends_nothing), TEST (a_bad_buffer_costs_only_itself),
    TEST (held_batches_keep_nothing_of_a_small_pool), TEST (the_number_of_pads_has_a_limit),
    TEST (a_file_loses_no_frame_while_others_come_and_go),
    TEST (it_stops_at_any_moment_and_starts_again),
    TEST (a_failed_call_gives_one_error_and_leaks_nothing))
