/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All five elements play together, while sizes, effects and pads change. One stream stays, and
 * covers the others in the mix, so that the sink can check each of its frames. Every stream also
 * goes into the batch, whose rows are checked. Memory must stay flat. */
#include "batch/feeds.h"
#include "support/footprint.h"

#define MAX_GUESTS 3
#define MAX_MASK 5
#define FRAMES_TO_PASS_THROUGH 30
#define LONG_SECONDS 120
#define ROW "float32 8:8:3:1"
/* Guests have other names, since a bin finds a name at any depth. */
#define STREAM(prefix) \
  "numberedsrc name=" prefix "source ! video/x-raw,format=RGBA ! cudapipeupload ! " \
  "cudaprocess name=" prefix "process " WITH_MASK " ! tee name=" prefix "tee"

#define PICK(random, array) (array)[g_rand_int_range (random, 0, G_N_ELEMENTS (array))]

typedef struct {
  GstElement *bin;
  GstPad *pads[2]; /* of the mix, and of the batch */
} Guest;

typedef struct {
  Playback *playback;
  GRand *random;
  Guest guests[MAX_GUESTS];
  guint n_edits;
  int n_steady_rows, n_guest_rows, n_output_sizes; /* counted on the pipeline's threads */
} Soak;

static GstPadProbeReturn
check_rows (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Soak *soak = data;

  for (guint i = 0; i < cudapipe_buffer_get_n_rows (info->data); i++) {
    g_autoptr (GstSample) row = cudapipe_buffer_get_row (info->data, i);
    GstBuffer *frame = gst_sample_get_buffer (row);
    g_autoptr (RefFrame) in = read_frame (gst_sample_get_caps (row), frame);
    g_autoptr (RefFrame) got = read_row (info->data, i, ROW);
    gboolean is_steady = pad_of_row (row) == 0;
    int count = g_atomic_int_add (is_steady ? &soak->n_steady_rows : &soak->n_guest_rows, 1);

    assert_numbered_masked (frame, gst_sample_get_caps (row),
        is_steady ? (guint64) count : GST_BUFFER_OFFSET (frame), MAX_MASK);
    assert_matches_reference (got, in, "add-borders=false", "a row");
  }
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
count_caps (GstPad *pad, GstPadProbeInfo *info, gpointer count)
{
  if (GST_EVENT_TYPE (info->data) == GST_EVENT_CAPS)
    g_atomic_int_inc ((int *) count);
  return GST_PAD_PROBE_OK;
}

static void
set_size (GstElement *source, int width, int height)
{
  g_autoptr (GstCaps) caps = numbered_caps ("RGBA", width, height);
  g_object_set (source, "prefer", caps, NULL);
}

/* Guests are never larger than the stream that stays, so they leave the mix's size alone. */
static void
resize_guest (Soak *soak, Guest *guest)
{
  set_size (child_named (guest->bin, "guest-source"), g_rand_int_range (soak->random, 1, 33),
      g_rand_int_range (soak->random, 1, 17));
}

static void
add_guest (Soak *soak, Guest *guest)
{
  static const char *const takers[] = { "mix", "batch" };

  guest->bin = gst_parse_bin_from_description (STREAM ("guest-"), FALSE, NULL);
  resize_guest (soak, guest);
  gst_bin_add (GST_BIN (soak->playback), guest->bin);
  for (guint i = 0; i < G_N_ELEMENTS (takers); i++) {
    g_autoptr (GstPad) branch =
        gst_element_request_pad_simple (child_named (guest->bin, "guest-tee"), "src_%u");

    /* It starts from frame 0, and would otherwise have to catch up with the mix. */
    gst_pad_set_offset (branch, frames_checked (soak->playback, "sink") * NUMBERED_DURATION);
    guest->pads[i] =
        gst_element_request_pad_simple (child_named (soak->playback, takers[i]), "sink_%u");
    if (i == 0)
      g_object_set (guest->pads[i], "zorder", 0, NULL);
    fail_unless (gst_pad_link_maybe_ghosting (branch, guest->pads[i]));
  }
  fail_unless (gst_element_sync_state_with_parent (guest->bin));
}

/* The flushes wake its source, which then stops with no error. */
static void
remove_guest (Soak *soak, Guest *guest)
{
  for (guint i = 0; i < G_N_ELEMENTS (guest->pads); i++)
    gst_pad_send_event (guest->pads[i], gst_event_new_flush_start ());
  gst_element_set_state (guest->bin, GST_STATE_NULL);
  for (guint i = 0; i < G_N_ELEMENTS (guest->pads); i++) {
    gst_element_release_request_pad (GST_PAD_PARENT (guest->pads[i]), guest->pads[i]);
    gst_clear_object (&guest->pads[i]);
  }
  gst_bin_remove (GST_BIN (soak->playback), g_steal_pointer (&guest->bin));
}

static void
change_a_guest (Soak *soak)
{
  Guest *guest = &PICK (soak->random, soak->guests);

  if (!guest->bin)
    add_guest (soak, guest);
  else if (g_rand_boolean (soak->random))
    resize_guest (soak, guest);
  else
    remove_guest (soak, guest);
}

static void
change_the_size (Soak *soak)
{
  set_size (child_named (soak->playback, "source"), g_rand_int_range (soak->random, 32, 100),
      g_rand_int_range (soak->random, 16, 60));
}

/* The frames go on while it compiles. */
static void
edit_and_wait (Soak *soak, const char *element, const char *property, const char *value)
{
  g_object_set (child_named (soak->playback, element), property, value, NULL);
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (GST_ELEMENT_BUS (soak->playback),
      GST_CLOCK_TIME_NONE, GST_MESSAGE_ELEMENT | GST_MESSAGE_WARNING | GST_MESSAGE_ERROR);

  fail_unless (gst_message_has_name (message, "cudapipe-effects-changed"), "%s",
      gst_structure_to_string (gst_message_get_structure (message)));
}

static void
change_the_effects (Soak *soak)
{
  gboolean is_odd = ++soak->n_edits % 2;

  edit_and_wait (
      soak, "process", "kernel", is_odd ? SOURCE_DIR "/tests/kernels/mask-filter.cu" : MASK_KERNEL);
  edit_and_wait (soak, "mix", "effects", is_odd ? "invert; invert" : "");
  gst_child_proxy_set (GST_CHILD_PROXY (child_named (soak->playback, "process")), "kernel::mask",
      g_rand_int_range (soak->random, 1, MAX_MASK + 1), NULL);
}

/* It ends with no guests and at one size, so that the ends of two rounds can be compared. */
static void
play_a_round (Soak *soak)
{
  static void (*const changes[]) (
      Soak *) = { change_a_guest, change_the_size, change_a_guest, change_the_effects };

  for (guint i = 0; i < 3 * G_N_ELEMENTS (changes); i++) {
    changes[i % G_N_ELEMENTS (changes)](soak);
    wait_for_frames (soak->playback, "sink", g_rand_int_range (soak->random, 1, 6));
    playback_assert_no_error (soak->playback);
  }
  for (guint i = 0; i < MAX_GUESTS; i++) {
    if (soak->guests[i].bin)
      remove_guest (soak, &soak->guests[i]);
  }
  set_size (child_named (soak->playback, "source"), 32, 16);
  wait_for_frames (soak->playback, "sink", FRAMES_TO_PASS_THROUGH);
}

static void
play_rounds (Soak *soak, guint n_rounds, guint long_seconds)
{
  gint64 end = g_get_monotonic_time () + test_length (0, long_seconds) * G_TIME_SPAN_SECOND;

  for (guint i = 0; i < n_rounds || g_get_monotonic_time () < end; i++)
    play_a_round (soak);
}

static void
five_elements_keep_their_pixels_and_stay_flat (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (test_seed ());

  shared_context ();
  /* A short run spares the CPU: it compiles nothing for one geometry, and its sink pauses. */
  if (test_length (TRUE, FALSE))
    use_kernels ("general");
  g_autoptr (Playback) playback = playback_new (
      STREAM ("") " tee. ! mix.sink_0 tee. ! batch.sink_0 "
                  "cudamix name=mix sink_0::operator=source sink_0::zorder=99 ! cudapipedownload ! "
                  "numberedsink name=sink by-time=true hold=2 max-mask=%d pause-us=%u "
                  "cudabatch name=batch max-wait=1000000 add-borders=false ! " TENSORS
                  ",types=float32,dimensions=(string)8:8:3:3 ! fakesink name=rows sync=false "
                  "async=false",
      MAX_MASK, test_length (10000, 0));
  Soak soak = { playback, random };

  gst_pad_add_probe (
      pad_of_child (playback, "rows", "sink"), GST_PAD_PROBE_TYPE_BUFFER, check_rows, &soak, NULL);
  gst_pad_add_probe (pad_of_child (playback, "sink", "sink"), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
      count_caps, &soak.n_output_sizes, NULL);
  playback_set_state (playback, GST_STATE_PLAYING);

  play_rounds (&soak, 2, LONG_SECONDS / 4);
  Footprint settled = measure_footprint ();
  play_rounds (&soak, 3, LONG_SECONDS * 3 / 4);
  assert_flat_since (&settled, 1 + MAX_GUESTS);

  gst_element_send_event (playback, gst_event_new_eos ());
  playback_finish (playback);
  assert_equals_uint64 (soak.n_steady_rows, frames_checked (playback, "sink"));
  fail_unless (soak.n_guest_rows > 0 && soak.n_output_sizes > 1);
  fail_unless (masks_seen (playback, "sink") > 1, "no change of an effect reached a frame");
}

TEST_MAIN (TEST (five_elements_keep_their_pixels_and_stay_flat))
