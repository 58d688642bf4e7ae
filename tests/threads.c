/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames are used and freed on threads that know nothing of CUDA. */
#include "support/playback.h"

#include <gst/app/gstappsink.h>

#define N_THREADS 8
#define N_SAMPLES 64

static GstSample *
pull (Playback *playback, const char *sink)
{
  GstSample *sample = gst_app_sink_pull_sample (GST_APP_SINK (child_named (playback, sink)));

  fail_unless (sample != NULL);
  return sample;
}

/* Takes the samples, and copies each before anything has waited for it. */
static gpointer
copy_map_and_drop (gpointer data)
{
  g_autoptr (GPtrArray) samples = data;

  while (samples->len) {
    g_autoptr (GstSample) sample = g_ptr_array_steal_index (samples, 0);
    GstBuffer *buffer = gst_sample_get_buffer (sample);
    g_autoptr (GstBuffer) copy = gst_buffer_copy_deep (buffer);

    assert_numbered (buffer, gst_sample_get_caps (sample), GST_BUFFER_OFFSET (buffer));
    assert_numbered (copy, gst_sample_get_caps (sample), GST_BUFFER_OFFSET (buffer));
  }
  return NULL;
}

/* Each sample goes to two threads at once. */
static void
deal_samples (Playback *playback, GPtrArray **hands)
{
  for (int i = 0; i < N_THREADS; i++)
    hands[i] = g_ptr_array_new ();
  for (int i = 0; i < N_SAMPLES; i++) {
    GstSample *sample = pull (playback, "sink");
    g_ptr_array_add (hands[i % N_THREADS], gst_sample_ref (sample));
    g_ptr_array_add (hands[(i + 1) % N_THREADS], sample);
  }
}

static void
use_on_new_threads (GPtrArray **hands)
{
  GThread *threads[N_THREADS];

  for (int i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new ("user", copy_map_and_drop, hands[i]);
  for (int i = 0; i < N_THREADS; i++)
    g_thread_join (threads[i]);
}

static void
samples_work_on_any_thread_and_outlive_their_pipeline (void)
{
  Playback *playback =
      playback_new ("numberedsrc ! cudapipeupload ! appsink name=sink sync=false max-buffers=2");
  GPtrArray *early[N_THREADS], *late[N_THREADS];

  playback_set_state (playback, GST_STATE_PLAYING);
  deal_samples (playback, early);
  use_on_new_threads (early);
  deal_samples (playback, late);
  playback_assert_no_error (playback);
  playback_free (playback);

  assert_counted (COUNT (CONTEXTS) == 1);
  use_on_new_threads (late);
  assert_nothing_left ();
  assert_counted (COUNT (CONTEXTS_CREATED) == 1);
  assert_counted (COUNT (PRIMARY_RELEASES) == COUNT (PRIMARY_RETAINS));
}

static gpointer
drop (gpointer samples)
{
  g_ptr_array_unref (samples);
  return NULL;
}

static void
buffers_are_freed_on_a_new_thread_while_another_keeps_working (void)
{
  g_autoptr (Playback) busy =
      playback_new ("numberedsrc ! " UP_AND_DOWN " ! numberedsink name=sink");

  playback_set_state (busy, GST_STATE_PLAYING);
  for (int round = 0; round < 4; round++) {
    GPtrArray *samples = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_sample_unref);
    Playback *playback =
        playback_new ("numberedsrc num-buffers=10 ! cudapipeupload ! tee name=t "
                      "t. ! queue ! appsink name=device sync=false "
                      "t. ! queue ! cudapipedownload ! appsink name=pinned sync=false");

    playback_set_state (playback, GST_STATE_PLAYING);
    for (int i = 0; i < 20; i++)
      g_ptr_array_add (samples, pull (playback, i % 2 ? "device" : "pinned"));
    if (round % 2)
      g_clear_pointer (&playback, playback_free);
    g_thread_join (g_thread_new ("stranger", drop, samples));
    g_clear_pointer (&playback, playback_free);
    wait_for_frames (busy, "sink", 10);
  }
  playback_assert_no_error (busy);
  cudapipe_wait_for_cleanup ();
  assert_counted (COUNT (DEVICE_ALLOCATIONS) <= 6 && COUNT (PINNED_ALLOCATIONS) <= 12);
}

TEST_MAIN (TEST (samples_work_on_any_thread_and_outlive_their_pipeline),
    TEST (buffers_are_freed_on_a_new_thread_while_another_keeps_working))
