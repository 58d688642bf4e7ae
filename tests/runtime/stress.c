/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Several threads do random things to a playing pipeline, whose sinks check every frame. */
#include "support/playback.h"

#include <gst/base/gstbasetransform.h>

#define MAX_VIEWERS 3
#define MAX_MASK 5

typedef struct {
  Playback *playback;
  gboolean has_process;
  /* GStreamer itself cannot take state changes, seeks and relinks at the same time. */
  GMutex control;
  GstElement *viewers[MAX_VIEWERS];
  int interrupting, finished;
} Stress;

typedef void (*Action) (Stress *stress, GRand *random);

#define PICK(random, array) (array)[g_rand_int_range (random, 0, G_N_ELEMENTS (array))]

/* A GstBin can lose a state change that meets the end of a preroll, unless it is one that stops. */
static GstState
settle (Stress *stress)
{
  GstState state = GST_STATE_NULL;

  fail_if (gst_element_get_state (stress->playback, &state, NULL, 200 * GST_SECOND) ==
          GST_STATE_CHANGE_ASYNC,
      "the pipeline hangs");
  return state;
}

static void
play_on (Stress *stress, GRand *random)
{
  settle (stress);
  playback_set_state (stress->playback, GST_STATE_PLAYING);
  wait_for_frames (stress->playback, "sink", g_rand_int_range (random, 1, 12));
}

static void
seek (Stress *stress, GRand *random)
{
  if (settle (stress) < GST_STATE_PAUSED)
    play_on (stress, random);
  g_atomic_int_set (&stress->interrupting, TRUE);
  fail_unless (gst_element_send_event (child_named (stress->playback, "source"),
      gst_event_new_seek (1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET,
          g_rand_int_range (random, 0, 10000) * NUMBERED_DURATION, GST_SEEK_TYPE_NONE, 0)));
  g_atomic_int_set (&stress->interrupting, FALSE);
}

static GstPadProbeReturn
unlink_and_link (GstPad *pad, GstPadProbeInfo *info, gpointer done)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);

  gst_pad_unlink (pad, peer);
  assert_equals_int (gst_pad_link_full (pad, peer, GST_PAD_LINK_CHECK_NOTHING), GST_PAD_LINK_OK);
  g_async_queue_push (done, pad);
  return GST_PAD_PROBE_REMOVE;
}

static void
relink (Stress *stress, GRand *random)
{
  static const char *const elements[] = { "up", "down" };
  g_autoptr (GAsyncQueue) done = g_async_queue_new ();

  play_on (stress, random);
  gst_pad_add_probe (pad_of_child (stress->playback, PICK (random, elements), "src"),
      GST_PAD_PROBE_TYPE_IDLE, unlink_and_link, g_async_queue_ref (done),
      (GDestroyNotify) g_async_queue_unref);
  g_async_queue_pop (done);
}

static GstElement *
add_viewer (Playback *playback)
{
  GstElement *viewer = gst_parse_bin_from_description (
      "queue max-size-buffers=2 ! cudapipedownload ! "
      "numberedsink async=false join=true hold=2 max-mask=" G_STRINGIFY (MAX_MASK),
      TRUE, NULL);

  /* A paused one would block the tee, and so the preroll that it waits for. */
  gst_element_set_locked_state (viewer, TRUE);
  gst_bin_add (GST_BIN (playback), viewer);
  assert_equals_int (gst_element_set_state (viewer, GST_STATE_PLAYING), GST_STATE_CHANGE_SUCCESS);
  /* A frame that is on its way through a pad as that is linked would arrive with no segment. */
  GST_PAD_STREAM_LOCK (pad_of_child (playback, "tee", "sink"));
  fail_unless (gst_element_link (child_named (playback, "tee"), viewer));
  GST_PAD_STREAM_UNLOCK (pad_of_child (playback, "tee", "sink"));
  return viewer;
}

static void
remove_viewer (Playback *playback, GstElement *viewer)
{
  g_autoptr (GstPad) tee_pad = gst_pad_get_peer (viewer->sinkpads->data);

  /* Releasing drops the pad's events first, and could let a frame through without them. */
  gst_pad_unlink (tee_pad, viewer->sinkpads->data);
  gst_element_release_request_pad (child_named (playback, "tee"), tee_pad);
  gst_element_set_state (viewer, GST_STATE_NULL);
  gst_bin_remove (GST_BIN (playback), viewer);
}

static void
remove_viewers (Stress *stress)
{
  for (int i = 0; i < MAX_VIEWERS; i++) {
    if (stress->viewers[i])
      remove_viewer (stress->playback, g_steal_pointer (&stress->viewers[i]));
  }
}

static void
change_state (Stress *stress, GRand *random)
{
  static const GstState states[] = { GST_STATE_NULL, GST_STATE_READY, GST_STATE_PAUSED,
    GST_STATE_PAUSED, GST_STATE_PLAYING, GST_STATE_PLAYING, GST_STATE_PLAYING };
  GstState state = PICK (random, states);

  if (state >= GST_STATE_PAUSED) {
    settle (stress);
  } else {
    /* Elements must stop from the sinks up, and a viewer's state is locked. */
    remove_viewers (stress);
    g_atomic_int_set (&stress->interrupting, TRUE);
  }
  fail_if (gst_element_set_state (stress->playback, state) == GST_STATE_CHANGE_FAILURE);
  g_atomic_int_set (&stress->interrupting, FALSE);
}

static void
come_or_go (Stress *stress, GRand *random)
{
  GstElement **viewer = &PICK (random, stress->viewers);

  play_on (stress, random);
  if (*viewer)
    remove_viewer (stress->playback, g_steal_pointer (viewer));
  else
    *viewer = add_viewer (stress->playback);
}

static void
control (Stress *stress, GRand *random)
{
  static const Action actions[] = { change_state, change_state, change_state, play_on, seek, seek,
    relink, come_or_go };
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&stress->control);

  PICK (random, actions) (stress, random);
}

static void
change_caps (Stress *stress, GRand *random)
{
  static const char *const formats[] = { "NV12", "I420", "RGBA", "GRAY8" };
  g_autoptr (GstCaps) caps = numbered_caps (stress->has_process ? "RGBA" : PICK (random, formats),
      g_rand_int_range (random, 1, 100), g_rand_int_range (random, 1, 60));

  g_object_set (child_named (stress->playback, "source"), "prefer", caps, NULL);
}

static void
ask_questions (Stress *stress, GRand *random)
{
  static const char *const elements[] = { "up", "down" };
  const char *name = PICK (random, elements);
  g_autoptr (GstCaps) caps =
      gst_pad_query_caps (pad_of_child (stress->playback, name, "sink"), NULL);

  fail_if (gst_caps_is_empty (caps));
  fail_unless (stat_of_child (stress->playback, name, "pool-frames") <= 24);
  gst_base_transform_reconfigure_src (GST_BASE_TRANSFORM (child_named (stress->playback, name)));
}

static void
change_property (Stress *stress, GRand *random)
{
  static const char *const methods[] = { "nearest", "bilinear", "lanczos" };
  GstElement *process = child_named (stress->playback, "process");
  g_autoptr (GObject) kernel =
      gst_child_proxy_get_child_by_name (GST_CHILD_PROXY (process), "kernel");

  if (kernel)
    g_object_set (kernel, "mask", g_rand_int_range (random, 0, MAX_MASK + 1), NULL);
  if (g_rand_int_range (random, 0, 4) == 0)
    gst_util_set_object_arg (G_OBJECT (process), "method", PICK (random, methods));
}

static void
swap_kernel (Stress *stress, GRand *random)
{
  static const char *const kernels[] = { MASK_KERNEL, MASK_KERNEL,
    SOURCE_DIR "/tests/kernels/mask-filter.cu", NULL };

  g_object_set (child_named (stress->playback, "process"), "kernel", PICK (random, kernels), NULL);
}

static void
meddle (Stress *stress, GRand *random)
{
  static const Action actions[] = { change_caps, ask_questions, change_property, change_property,
    change_property, swap_kernel };

  g_usleep (g_rand_int_range (random, 0, 10000));
  actions[g_rand_int_range (random, 0, stress->has_process ? G_N_ELEMENTS (actions) : 2)](
      stress, random);
}

typedef struct {
  Stress *stress;
  guint32 seed;
  guint n_steps; /* 0 for one that meddles until the others have finished */
} Actor;

static gpointer
act (gpointer data)
{
  const Actor *actor = data;
  g_autoptr (GRand) random = g_rand_new_with_seed (actor->seed);

  for (guint step = 0; step < actor->n_steps; step++) {
    g_usleep (g_rand_int_range (random, 0, 2000));
    control (actor->stress, random);
  }
  while (!actor->n_steps && !g_atomic_int_get (&actor->stress->finished))
    meddle (actor->stress, random);
  return NULL;
}

static GstPadProbeReturn
note_number (GstPad *pad, GstPadProbeInfo *info, gpointer number)
{
  *(guint64 *) number = GST_BUFFER_OFFSET (info->data);
  return GST_PAD_PROBE_OK;
}

static void
assert_last_frame_arrives (Playback *playback)
{
  guint64 sent = 0, received = 1;

  playback_set_state (playback, GST_STATE_PLAYING);
  gst_pad_add_probe (pad_of_child (playback, "source", "src"), GST_PAD_PROBE_TYPE_BUFFER,
      note_number, &sent, NULL);
  gst_pad_add_probe (pad_of_child (playback, "sink", "sink"), GST_PAD_PROBE_TYPE_BUFFER,
      note_number, &received, NULL);
  wait_for_frames (playback, "sink", 30);
  gst_element_send_event (playback, gst_event_new_eos ());
  playback_finish (playback);
  assert_equals_uint64 (received, sent);
}

/* A tee or a ghost pad that is stopping or flushing can refuse an event as an error, which the
 * source or a queue then reports. */
static GstBusSyncReply
fail_on_error (GstBus *bus, GstMessage *message, gpointer data)
{
  Stress *stress = data;

  if (GST_MESSAGE_TYPE (message) != GST_MESSAGE_ERROR)
    return GST_BUS_PASS;
  if (!g_atomic_int_get (&stress->interrupting) || !is_follow_up (message))
    fail ("%s", describe_error (message));
  gst_message_unref (message);
  return GST_BUS_DROP;
}

static void
run_stress (const char *memory, gboolean has_process)
{
  guint32 seed = test_seed () * 16 + memory[1] + has_process;
  guint n_steps = test_length (150, 5000);

  shared_context ();
  g_autoptr (Playback) playback = playback_new (
      "numberedsrc name=source memory=%s ! %s cudapipeupload name=up ! %s "
      "tee name=tee ! cudapipedownload name=down ! numberedsink name=sink max-mask=%d",
      memory, has_process ? "video/x-raw,format=RGBA !" : "",
      has_process ? "queue max-size-buffers=3 ! cudaprocess name=process " WITH_MASK " !" : "",
      has_process ? MAX_MASK : 0);
  Stress stress = { playback, has_process };
  Actor actors[] = { { &stress, seed, n_steps }, { &stress, seed + 1000, n_steps },
    { &stress, seed + 2000 }, { &stress, seed + 3000 } };
  GThread *threads[G_N_ELEMENTS (actors)];

  gst_bus_set_sync_handler (GST_ELEMENT_BUS (playback), fail_on_error, &stress, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (actors); i++)
    threads[i] = g_thread_new ("actor", act, &actors[i]);
  for (guint i = 0; i < G_N_ELEMENTS (actors); i++) {
    g_atomic_int_set (&stress.finished, actors[i].n_steps == 0);
    g_thread_join (threads[i]);
  }
  settle (&stress);
  assert_last_frame_arrives (playback);
  remove_viewers (&stress);
  guint64 masks = masks_seen (playback, "sink");
  fail_unless (!has_process || (masks & (masks - 1)), "no change ever reached a frame");
}

static void
transfers_from_the_offered_pool (void)
{
  run_stress ("offered", FALSE);
}

static void
transfers_from_a_pool_of_two (void)
{
  run_stress ("own", FALSE);
}

static void
transfers_from_fresh_memory (void)
{
  run_stress ("fresh", FALSE);
}

static void
kernels_that_are_swapped_and_tuned (void)
{
  run_stress ("offered", TRUE);
}

TEST_MAIN (TEST (transfers_from_the_offered_pool), TEST (transfers_from_a_pool_of_two),
    TEST (transfers_from_fresh_memory), TEST (kernels_that_are_swapped_and_tuned))
