/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fork and exit, at any moment. */
#include "support/application.h"

#include <gst/app/gstappsink.h>
#include <sys/wait.h>

#define PATIENCE_SECONDS 60
#define CHOSEN_STATUS 42

static gboolean is_child;

static void
end_child (int status, void *unused)
{
  if (is_child)
    _exit (status);
}

/* A child runs the exit handlers that are added after this. It skips the audit, and gst-check's
 * gst_deinit, which waits for threads that a child lacks. */
static void
prepare_for_children (void)
{
  audit_at_exit ();
  on_exit (end_child, NULL);
}

/* The child ends through exit, so that the library's handlers run. */
static void
run_in_child (void (*function) (gpointer data), gpointer data)
{
  int status = 0;
  pid_t child = fork ();

  if (child == 0) {
    is_child = TRUE;
    signal (SIGALRM, SIG_DFL);
    alarm (PATIENCE_SECONDS);
    function (data);
    exit (CHOSEN_STATUS);
  }
  assert_equals_int (waitpid (child, &status, 0), child);
  fail_unless (WIFEXITED (status) && WEXITSTATUS (status) == CHOSEN_STATUS,
      "the child %s, with status %#x", WIFEXITED (status) ? "failed" : "hung or crashed", status);
}

static void
play_some_frames (gpointer unused)
{
  g_autoptr (Playback) playback = playback_new (
      "numberedsrc memory=own num-buffers=10 ! " UP_AND_DOWN " ! numberedsink name=sink");

  playback_finish (playback);
  assert_equals_uint64 (frames_checked (playback, "sink"), 10);
}

static void
a_child_plays_after_its_parent_made_and_freed_elements (void)
{
  static const char *const factories[] = { "cudapipeupload", "cudaprocess", "cudapipedownload" };

  prepare_for_children ();
  for (guint i = 0; i < G_N_ELEMENTS (factories); i++)
    gst_object_unref (gst_object_ref_sink (gst_element_factory_make (factories[i], NULL)));
  run_in_child (play_some_frames, NULL);
}

static void
be_refused (gpointer unused)
{
  g_autoptr (Playback) playback = playback_new ("fakesrc ! " UP_AND_DOWN " ! fakesink");
  g_autofree char *text = playback_fail (playback);
  g_autoptr (GError) error = NULL;

  assert_contains (text, "CUDA does not survive fork");
  assert_refused (cudapipe_context_get_for_device (0, &error), UNAVAILABLE, "fork");
}

static void
a_child_is_told_why_even_if_another_library_started_cuda (void)
{
  prepare_for_children ();
  assert_cuda (cuInit, 0);
  run_in_child (be_refused, NULL);
}

static void
drop_inherited_frames (gpointer data)
{
  GstSample **samples = data;
  g_autoptr (GError) error = NULL;

  be_refused (NULL);
  for (int i = 0; i < 2; i++) {
    assert_refused (
        cudapipe_buffer_wait (gst_sample_get_buffer (samples[i]), &error), UNAVAILABLE, "fork");
    gst_sample_unref (samples[i]);
  }
  cudapipe_wait_for_cleanup ();
}

static void
do_nothing (gpointer unused)
{
}

static void
a_child_of_a_busy_parent_drops_its_frames_and_exits (void)
{
  prepare_for_children ();
  g_autoptr (Playback) playback =
      playback_new ("numberedsrc ! video/x-raw,width=1280,height=720 ! cudapipeupload ! tee name=t "
                    "t. ! queue ! appsink name=device sync=false max-buffers=1 "
                    "t. ! queue ! cudapipedownload ! appsink name=host sync=false max-buffers=1");
  GstSample *samples[2];

  playback_set_state (playback, GST_STATE_PLAYING);
  for (int i = 0; i < 2; i++)
    samples[i] =
        gst_app_sink_pull_sample (GST_APP_SINK (child_named (playback, i ? "host" : "device")));
  /* Frames are in flight at the first fork of each round, and being freed at the second. */
  for (int i = 0; i < 5; i++) {
    playback_set_state (playback, GST_STATE_PLAYING);
    run_in_child (do_nothing, NULL);
    playback_set_state (playback, GST_STATE_READY);
    run_in_child (do_nothing, NULL);
  }
  playback_set_state (playback, GST_STATE_NULL);
  run_in_child (drop_inherited_frames, samples);

  for (int i = 0; i < 2; i++) {
    g_autoptr (GstSample) sample = samples[i];
    assert_numbered (gst_sample_get_buffer (sample), gst_sample_get_caps (sample), 0);
  }
}

static void
leave_playing (gpointer n_frames)
{
  Playback *playback =
      playback_new ("numberedsrc memory=own ! " UP_AND_DOWN " ! numberedsink name=sink");

  gst_element_set_state (playback, GST_STATE_PLAYING);
  wait_for_frames (playback, "sink", GPOINTER_TO_UINT (n_frames));
}

static void
leave_a_frame_that_never_finishes (gpointer unused)
{
  Playback *playback = playback_new ("numberedsrc num-buffers=1 ! cudapipeupload ! fakesink");

  CUDAPIPE_EMULATOR (pause) ();
  playback_set_state (playback, GST_STATE_PAUSED);
  gst_element_set_state (playback, GST_STATE_READY);
}

static void
exit_keeps_its_status_while_frames_are_in_flight (void)
{
  prepare_for_children ();
  for (guint n_frames = 0; n_frames < 30; n_frames += 10)
    run_in_child (leave_playing, GUINT_TO_POINTER (n_frames));
  if (on_emulator ())
    run_in_child (leave_a_frame_that_never_finishes, NULL);
}

TEST_MAIN (TEST (a_child_plays_after_its_parent_made_and_freed_elements),
    TEST (a_child_is_told_why_even_if_another_library_started_cuda),
    TEST (a_child_of_a_busy_parent_drops_its_frames_and_exits),
    TEST (exit_keeps_its_status_while_frames_are_in_flight))
