/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Seeks, stops and inputs that come and go, while another thread moves the layers. The top layer
 * covers the others, so the sink can check every frame. */
#include "support/playback.h"

#define MAX_GUESTS 3
/* No capsfilter and no bin: stopped just as an event passes, either can make its source fail. */
#define SOURCE "numberedsrc prefer=video/x-raw,format=RGBA,width=64,height=48,framerate=100/1"
#define INPUT SOURCE " ! cudapipeupload ! mix. "
#define SINK "cudapipedownload ! numberedsink name=sink by-time=true "
#define THREE_INPUTS "cudamix name=mix ! " SINK INPUT INPUT INPUT

typedef struct {
  GstElement *source, *upload;
} Guest;

typedef struct {
  Playback *playback;
  GstElement *mix;
  Guest guests[MAX_GUESTS];
  int is_finished;
} Stress;

static gboolean
move_layer (GstElement *mix, GstPad *pad, gpointer random)
{
  if (g_str_equal (GST_PAD_NAME (pad), "sink_0"))
    return TRUE;
  g_object_set (pad, "xpos", g_rand_int_range (random, -70, 70), "height",
      g_rand_int_range (random, 0, 200), "alpha", g_rand_double (random), "crop-left",
      g_rand_int_range (random, 0, 70), "video-direction", g_rand_int_range (random, 0, 9),
      "zorder", g_rand_int_range (random, 0, 50), NULL);
  return TRUE;
}

static gpointer
keep_moving (gpointer data)
{
  Stress *stress = data;
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  while (!g_atomic_int_get (&stress->is_finished)) {
    gst_element_foreach_sink_pad (stress->mix, move_layer, random);
    stat_of_child (stress->playback, "mix", "frames");
    g_usleep (500);
  }
  return NULL;
}

static void
stop_for_good (GstElement *element)
{
  gst_element_set_locked_state (element, TRUE);
  gst_element_set_state (element, GST_STATE_NULL);
}

static void
remove_guest (Stress *stress, Guest *guest)
{
  g_autoptr (GstPad) pad = gst_pad_get_peer (guest->upload->srcpads->data);

  /* The flush wakes its source, which then stops with no error. */
  gst_pad_send_event (pad, gst_event_new_flush_start ());
  stop_for_good (guest->upload);
  stop_for_good (guest->source);
  gst_element_release_request_pad (stress->mix, pad);
  gst_bin_remove_many (GST_BIN (stress->playback), guest->source, guest->upload, NULL);
  *guest = (Guest){ 0 };
}

static void
add_guest (Stress *stress, Guest *guest)
{
  g_autoptr (GstPad) pad = gst_element_request_pad_simple (stress->mix, "sink_%u");

  *guest =
      (Guest){ gst_parse_launch (SOURCE, NULL), gst_element_factory_make ("cudapipeupload", NULL) };
  g_object_set (pad, "zorder", 0, NULL);
  gst_bin_add_many (GST_BIN (stress->playback), guest->source, guest->upload, NULL);
  fail_unless (gst_element_link (guest->source, guest->upload));
  assert_equals_int (gst_pad_link (guest->upload->srcpads->data, pad), GST_PAD_LINK_OK);
  fail_unless (gst_element_sync_state_with_parent (guest->upload));
  fail_unless (gst_element_sync_state_with_parent (guest->source));
}

static void
add_or_remove_guest (Stress *stress, GRand *random)
{
  Guest *guest = &stress->guests[g_rand_int_range (random, 0, MAX_GUESTS)];

  if (guest->source)
    remove_guest (stress, guest);
  else
    add_guest (stress, guest);
}

static void
random_actions_lose_no_frame (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (test_seed ());
  g_autoptr (Playback) playback =
      playback_new ("cudamix name=mix sink_0::operator=source sink_0::zorder=99 ! " SINK
                    "caps=video/x-raw,width=64,height=48 " INPUT);
  Stress stress = { playback, child_named (playback, "mix") };
  GThread *mover = g_thread_new ("mover", keep_moving, &stress);

  for (guint i = 0; i < test_length (60, 3000); i++) {
    playback_set_state (playback, GST_STATE_PLAYING);
    wait_for_frames (playback, "sink", g_rand_int_range (random, 1, 6));
    switch (g_rand_int_range (random, 0, 6)) {
      case 0:
        playback_seek (playback, g_rand_int_range (random, 0, 50));
        break;
      case 1:
        playback_set_state (playback, g_rand_int_range (random, GST_STATE_NULL, GST_STATE_PLAYING));
        break;
      default:
        add_or_remove_guest (&stress, random);
    }
    playback_assert_no_error (playback);
  }
  g_atomic_int_set (&stress.is_finished, TRUE);
  g_thread_join (mover);
}

static void
wait_until_mixed (Playback *playback, guint64 n_frames)
{
  while (stat_of_child (playback, "mix", "frames") < n_frames)
    g_usleep (1000);
}

/* One input frame lasts for many of the output, so it is the mix that waits, and not the upload. */
static void
a_flush_wakes_a_mix_that_waits_for_the_gpu (void)
{
  require_emulator ();
  g_autoptr (Playback) playback = playback_new (
      "videotestsrc num-buffers=1 ! video/x-raw,format=RGBA,width=32,height=16,framerate=1/100000 "
      "! "
      "cudapipeupload ! cudamix name=mix ! video/x-raw(memory:CUDAMemory),framerate=100/1 ! "
      "fakesink sync=false async=false");

  gst_element_set_state (playback, GST_STATE_PLAYING);
  wait_until_mixed (playback, 10);
  CUDAPIPE_EMULATOR (pause) ();
  guint64 before = stat_of_child (playback, "mix", "frames");
  g_usleep (50000);
  fail_unless (stat_of_child (playback, "mix", "frames") <= before + 5, "it had no limit");
  fail_unless (
      gst_pad_send_event (pad_of_child (playback, "mix", "sink_0"), gst_event_new_flush_start ()));
  CUDAPIPE_EMULATOR (resume) ();
}

static GstPadProbeReturn
restack_on_seek (GstPad *pad, GstPadProbeInfo *info, gpointer n_seeks)
{
  if (GST_EVENT_TYPE (info->data) == GST_EVENT_SEEK && ++*(int *) n_seeks == 1) {
    GstElement *mix = GST_PAD_PARENT (GST_PAD_PEER (pad));

    g_object_set (mix->sinkpads->next->data, "zorder", 99, NULL);
  }
  return GST_PAD_PROBE_OK;
}

/* The input that the seek would reach second goes to the end of the list, past the third. */
static void
a_seek_reaches_inputs_that_change_places (void)
{
  int n_seeks = 0;
  g_autoptr (Playback) playback = playback_new (THREE_INPUTS);

  for (const GList *pad = child_named (playback, "mix")->sinkpads; pad; pad = pad->next) {
    gst_util_set_object_arg (pad->data, "operator", "source");
    gst_pad_add_probe (GST_PAD_PEER (pad->data), GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, restack_on_seek,
        &n_seeks, NULL);
  }
  playback_set_state (playback, GST_STATE_PLAYING);
  wait_for_frames (playback, "sink", 2);
  playback_seek (playback, 20);
  assert_equals_int (n_seeks, 3);
  wait_for_frames (playback, "sink", 2);
  playback_assert_no_error (playback);
}

static GstPadActivateModeFunction activate_as_usual;

static gboolean
restack_on_activation (GstPad *pad, GstObject *mix, GstPadMode mode, gboolean active)
{
  static guint top = 10;

  g_object_set (GST_ELEMENT (mix)->sinkpads->next->data, "zorder", top++, NULL);
  return activate_as_usual (pad, mix, mode, active);
}

static void
assert_inputs_are_active (GstElement *mix, gboolean expected)
{
  for (const GList *pad = mix->sinkpads; pad; pad = pad->next)
    assert_equals_int (gst_pad_is_active (pad->data), expected);
}

static void
inputs_start_and_stop_while_they_change_places (void)
{
  g_autoptr (Playback) playback = playback_new (THREE_INPUTS);
  GstElement *mix = child_named (playback, "mix");
  GstPad *first = pad_of_child (playback, "mix", "sink_0");

  for (const GList *pad = mix->sinkpads; pad; pad = pad->next)
    gst_util_set_object_arg (pad->data, "operator", "source");
  activate_as_usual = GST_PAD_ACTIVATEMODEFUNC (first);
  gst_pad_set_activatemode_function (first, restack_on_activation);
  for (int i = 0; i < 2; i++) {
    gst_element_set_state (playback, GST_STATE_PLAYING);
    assert_inputs_are_active (mix, TRUE);
    wait_for_frames (playback, "sink", 2);
    playback_set_state (playback, GST_STATE_READY);
    assert_inputs_are_active (mix, FALSE);
  }
  playback_assert_no_error (playback);
}

TEST_MAIN (TEST (a_seek_reaches_inputs_that_change_places),
    TEST (inputs_start_and_stop_while_they_change_places), TEST (random_actions_lose_no_frame),
    TEST (a_flush_wakes_a_mix_that_waits_for_the_gpu))
