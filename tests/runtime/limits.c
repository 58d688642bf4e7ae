/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The limits on frame size and pinned memory: what lies below them works, and the rest is refused
 * or takes a slower way. */
#include "support/rig.h"

#define LIMIT_VARIABLE "CUDAPIPE_PINNED_LIMIT_MB"
#define THROUGH_A_KERNEL \
  "cudapipeupload ! cudaprocess " WITH_MASK " kernel::mask=1 ! cudapipedownload"

static void
frames_past_the_size_limit_are_refused (void)
{
  static const int sizes[][2] = { { 32769, 1 }, { 1, 32769 }, { 32768, 32768 }, { 65536, 65536 },
    { G_MAXINT, 1 }, { G_MAXINT, G_MAXINT } };
  static const char *const chains[] = { UP_AND_DOWN, THROUGH_A_KERNEL };

  for (guint i = 0; i < 2 * G_N_ELEMENTS (sizes); i++) {
    g_autoptr (Rig) rig =
        rig_new (chains[i % 2], numbered_caps ("RGBA", sizes[i / 2][0], sizes[i / 2][1]));
    g_autofree char *error = rig_refusal (rig, gst_buffer_new_allocate (NULL, 64, NULL));

    assert_contains (error, "outside the limits: from 1 to 32768 pixels each way, and under 4 GiB");
  }
  assert_counted (ledger_calls ("cuMemAlloc") + ledger_calls ("cuMemHostAlloc") == 0);
}

static void
tensors_past_the_size_limit_are_refused (void)
{
  static const char *const shapes[] = { "536870912", "65536:65536:65536:65536", "0:3", "4294967297",
    "-1", "" };

  for (guint i = 0; i < G_N_ELEMENTS (shapes); i++) {
    g_autoptr (Rig) rig = rig_new (UP_AND_DOWN,
        gst_caps_new_simple ("other/tensors", "format", G_TYPE_STRING, "static", "num_tensors",
            G_TYPE_INT, 1, "types", G_TYPE_STRING, "float32", "dimensions", G_TYPE_STRING,
            shapes[i], "framerate", GST_TYPE_FRACTION, 0, 1, NULL));
    g_autofree char *error = rig_refusal (rig, gst_buffer_new_allocate (NULL, 64, NULL));

    assert_contains (error, "one tensor under 2 GiB");
  }
}

static void
check_through_a_kernel (int width, int height)
{
  g_autoptr (Rig) rig = rig_new (THROUGH_A_KERNEL, numbered_caps ("RGBA", width, height));
  g_autoptr (GstBuffer) out = rig_run (rig, new_numbered (rig->caps, 3));

  assert_equals_int (assert_numbered_masked (out, rig->caps, 3, 1), 1);
}

static void
the_longest_rows_and_columns_work (void)
{
  check_through_a_kernel (32768, 3);
  check_through_a_kernel (3, 32768);
}

static void
a_16k_frame_comes_back (void)
{
  g_autoptr (Rig) rig = rig_new (UP_AND_DOWN, numbered_caps ("NV12", 15360, 8640));

  rig_push_numbered (rig, 0, 1);
  rig_expect_numbered (rig, 0, 1);
}

/* The long run's frame has offsets that do not fit an int. */
static void
a_16k_frame_goes_through_a_kernel (void)
{
  require_gpu ();
  check_through_a_kernel (test_length (15360, 32768), test_length (8640, 20000));
}

static Playback *
new_with_limit (const char *limit, const char *memory)
{
  g_setenv (LIMIT_VARIABLE, limit, TRUE);
  return playback_new ("numberedsrc memory=%s num-buffers=70 ! "
                       "video/x-raw,format=GRAY8,width=1024,height=1024 ! " UP_AND_DOWN
                       " ! numberedsink name=sink hold=60",
      memory);
}

static void
count_limit_note (GstBus *bus, GstMessage *message, gpointer count)
{
  g_autofree char *text = NULL;

  gst_message_parse_info (message, NULL, &text);
  if (g_str_equal (GST_MESSAGE_SRC_NAME (message), "down") && strstr (text, LIMIT_VARIABLE))
    g_atomic_int_inc ((int *) count);
}

/* Gives the download's slow frames. */
static guint64
play_with_limit (int megabytes, const char *memory)
{
  g_autofree char *limit = g_strdup_printf ("%d", megabytes);
  g_autoptr (Playback) playback = new_with_limit (limit, memory);
  int n_notes = 0;

  gst_bus_enable_sync_message_emission (GST_ELEMENT_BUS (playback));
  g_signal_connect (
      GST_ELEMENT_BUS (playback), "sync-message::info", G_CALLBACK (count_limit_note), &n_notes);
  playback_finish (playback);
  assert_equals_uint64 (frames_checked (playback, "sink"), 70);
  assert_equals_int (g_atomic_int_get (&n_notes), 1);
  assert_counted (COUNT (PINNED_BYTES) + COUNT (REGISTERED_BYTES) <= megabytes << 20);
  if (megabytes == 0)
    assert_equals_uint64 (stat_of_child (playback, "up", "slow-frames"), 70);
  return stat_of_child (playback, "down", "slow-frames");
}

static void
past_the_pinned_limit_frames_cross_in_ordinary_memory (void)
{
  static const char *const memories[] = { "offered", "own", "fresh" };

  shared_context ();
  for (guint i = 0; i < G_N_ELEMENTS (memories); i++) {
    assert_equals_uint64 (play_with_limit (0, memories[i]), 70);
    guint64 slow = play_with_limit (36, memories[i]);
    fail_unless (slow >= 60 - 36 && slow < 70, "%" G_GUINT64_FORMAT " frames were slow", slow);
  }
}

static void
a_driver_that_pins_no_more_only_slows_the_stream (void)
{
  require_emulator ();
  g_autoptr (Rig) rig = rig_new (UP_AND_DOWN, numbered_caps ("GRAY8", 1024, 1024));

  CUDAPIPE_EMULATOR (set_setting) (CUDAPIPE_EMULATOR_PINNABLE_BYTES, 0);
  rig_push_numbered (rig, 0, 3);
  rig_expect_numbered (rig, 0, 3);
  assert_equals_uint64 (stat_of_child (rig->bin, "down", "slow-frames"), 3);

  /* The pools come back to pinned memory by themselves. */
  CUDAPIPE_EMULATOR (set_setting) (CUDAPIPE_EMULATOR_PINNABLE_BYTES, 1 << 30);
  for (guint64 n = 3, slow = 0; slow != stat_of_child (rig->bin, "down", "slow-frames"); n++) {
    fail_if (n == 200, "every frame is still slow");
    slow = stat_of_child (rig->bin, "down", "slow-frames");
    g_usleep (100000);
    rig_push_numbered (rig, n, n + 1);
    rig_expect_numbered (rig, n, n + 1);
  }
}

static void
a_pinned_limit_that_is_no_number_is_an_error (void)
{
  g_autoptr (Playback) playback = new_with_limit ("2G", "offered");
  g_autofree char *error = playback_fail (playback);

  assert_contains (error, LIMIT_VARIABLE "=2G is not a whole number");
}

static void
registering_leaves_room_for_the_pools (void)
{
  g_setenv (LIMIT_VARIABLE, "16", TRUE);
  g_autoptr (Rig) rig = rig_new (UP_AND_DOWN, numbered_caps ("GRAY8", 1024, 1024));
  g_autoptr (GPtrArray) frames = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);

  for (int i = 0; i < 24; i++)
    g_ptr_array_add (frames, new_numbered (rig->caps, i));
  for (int i = 0; i < 2 * 24; i++) {
    rig_push (rig, gst_buffer_ref (frames->pdata[i % 24]));
    rig_expect_numbered (rig, i % 24, i % 24 + 1);
  }
  fail_unless (stat_of_child (rig->bin, "up", "slow-frames") < 2 * 24);
  rig_push_numbered (rig, 0, 4);
  rig_expect_numbered (rig, 0, 4);
  assert_counted (COUNT (PINNED_BYTES) + COUNT (REGISTERED_BYTES) <= 16 << 20);
}

TEST_MAIN (TEST (frames_past_the_size_limit_are_refused),
    TEST (tensors_past_the_size_limit_are_refused), TEST (the_longest_rows_and_columns_work),
    TEST (a_16k_frame_comes_back), TEST (a_16k_frame_goes_through_a_kernel),
    TEST (past_the_pinned_limit_frames_cross_in_ordinary_memory),
    TEST (a_driver_that_pins_no_more_only_slows_the_stream),
    TEST (a_pinned_limit_that_is_no_number_is_an_error),
    TEST (registering_leaves_room_for_the_pools))
