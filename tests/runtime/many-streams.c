/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pipelines that share a process: restarts, a stalled sink, a slow kernel, a fault, and a soak. */
#include "support/driver-calls.h"
#include "support/footprint.h"
#include "support/playback.h"

#define RGBA "video/x-raw,format=RGBA,width=32,height=24"
#define TRANSFERS UP_AND_DOWN " ! numberedsink name=sink"
/* Takes more of the kernel's parameters as its one argument. */
#define MASKING \
  RGBA " ! cudapipeupload name=up ! cudaprocess name=process " WITH_MASK " %s ! " \
       "cudapipedownload name=down ! numberedsink name=sink max-mask=63"

static GPtrArray *
new_streams (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) playback_free);
}

static Playback *
start (GPtrArray *streams, Playback *playback)
{
  g_ptr_array_add (streams, playback);
  playback_set_state (playback, GST_STATE_PLAYING);
  return playback;
}

static void
wait_for_each (GPtrArray *streams, guint64 n_frames)
{
  g_autofree guint64 *goals = g_new (guint64, streams->len);

  for (guint i = 0; i < streams->len; i++)
    goals[i] = frames_checked (streams->pdata[i], "sink") + n_frames;
  for (guint i = 0; i < streams->len; i++) {
    guint64 checked = frames_checked (streams->pdata[i], "sink");
    wait_for_frames (streams->pdata[i], "sink", goals[i] - MIN (checked, goals[i]));
    playback_assert_no_error (streams->pdata[i]);
  }
}

static void
live_briefly (guint cycle)
{
  static const char *const memories[] = { "offered", "own", "fresh" };
  g_autoptr (Playback) playback =
      playback_new ("numberedsrc memory=%s ! " MASKING, memories[cycle % 3], "kernel::mask=1");

  if (cycle % 4 == 3) {
    gst_element_set_state (playback, GST_STATE_PAUSED);
    g_usleep (cycle * 37 % 2000);
  } else {
    playback_set_state (playback, GST_STATE_PLAYING);
    wait_for_frames (playback, "sink", 3);
    assert_equals_uint64 (masks_seen (playback, "sink"), 1 << 1);
  }
  playback_assert_no_error (playback);
}

static void
restarts_leave_nothing_behind (void)
{
  g_autoptr (GPtrArray) streams = new_streams ();
  Footprint settled = { 0 };

  shared_context ();
  start (streams, playback_new ("numberedsrc live-fps=10 ! " TRANSFERS));
  for (guint cycle = 0; cycle < test_length (500, 5000); cycle++) {
    if (cycle == 50)
      settled = measure_footprint ();
    live_briefly (cycle);
  }
  wait_for_each (streams, 3);
  assert_flat_since (&settled, 1);
}

static void
a_kernel_fault_stops_every_pipeline_cleanly (void)
{
  require_leave_to_fault ();
  g_autoptr (Playback) bystander = playback_new ("numberedsrc live-fps=10 ! " TRANSFERS);
  g_autoptr (Playback) culprit = playback_new ("numberedsrc ! " MASKING, "kernel::fault=10");
  g_autoptr (Playback) latecomer = playback_new ("numberedsrc ! " TRANSFERS);

  playback_set_state (bystander, GST_STATE_PLAYING);
  Playback *in_turn[] = { culprit, bystander, latecomer };
  for (guint i = 0; i < G_N_ELEMENTS (in_turn); i++) {
    g_autofree char *error = playback_fail (in_turn[i]);

    assert_contains (error, "CUDA_ERROR_ILLEGAL_ADDRESS");
    assert_contains (error, "mask.cu");
    assert_contains (error, "until the process is restarted");
  }
  fail_unless (frames_checked (culprit, "sink") <= 10);
}

/* Leaves too little for a frame of 64 MiB, and gives what it took. */
static CUdeviceptr
take_most_gpu_memory (void)
{
  size_t unused = 0, total = 0;

  if (on_emulator ())
    CUDAPIPE_EMULATOR (set_setting) (CUDAPIPE_EMULATOR_MEMORY_BYTES, 96 << 20);
  assert_cuda (cuMemGetInfo, &unused, &total);
  return allocate_on_device (unused - (48 << 20));
}

static void
check_running_out_of_memory (void)
{
  g_autoptr (Playback) large = playback_new (
      "numberedsrc num-buffers=1 ! video/x-raw,format=RGBA,width=4096,height=4096 ! " TRANSFERS);

  fail_unless (cudapipe_context_push (shared_context (), NULL));
  CUdeviceptr ballast = take_most_gpu_memory ();
  g_autofree char *error = playback_fail (large);
  assert_contains (error, "Cannot allocate 67108864 bytes on GPU 0");
  assert_contains (error, "CUDA_ERROR_OUT_OF_MEMORY");

  assert_cuda (cuMemFree, ballast);
  fail_unless (cudapipe_context_pop (shared_context (), NULL));
  playback_finish (large);
  assert_equals_uint64 (frames_checked (large, "sink"), 1);
}

static void
a_stalled_sink_among_a_hundred_stops_growing (void)
{
  g_autoptr (GPtrArray) streams = new_streams ();
  g_autoptr (Playback) stalled =
      playback_new ("numberedsrc live-fps=10 ! " TRANSFERS " stall=true");

  shared_context ();
  playback_set_state (stalled, GST_STATE_PLAYING);
  while (streams->len < 99)
    g_ptr_array_add (streams, playback_new ("numberedsrc live-fps=10 ! " TRANSFERS));
  for (guint i = 0; i < streams->len; i++)
    gst_element_set_state (streams->pdata[i], GST_STATE_PLAYING);
  wait_for_each (streams, 10);
  fail_unless (stat_of_child (stalled, "up", "frames") <= 6);
  fail_unless (stat_of_child (stalled, "up", "pool-frames") <= 6);
  fail_unless (stat_of_child (stalled, "down", "pool-frames") <= 6);

  g_object_set (child_named (stalled, "sink"), "stall", FALSE, NULL);
  wait_for_frames (stalled, "sink", 10);
}

static void
only_the_stream_that_runs_out_of_memory_fails (void)
{
  if (!on_emulator () && !test_length (FALSE, TRUE))
    skip_test ("takes all of the GPU's memory; set CUDAPIPE_TEST_LONG=1 and run it alone");
  g_autoptr (GPtrArray) streams = new_streams ();

  shared_context ();
  while (streams->len < test_length (10, 100))
    start (streams, playback_new ("numberedsrc live-fps=10 ! " TRANSFERS));
  check_running_out_of_memory ();
  wait_for_each (streams, 3);
}

static guint64
count_frames (GPtrArray *streams)
{
  guint64 total = 0;

  for (guint i = 0; i < streams->len; i++)
    total += frames_checked (streams->pdata[i], "sink");
  return total;
}

static void
destroy_context (gpointer handle)
{
  assert_cuda (cuCtxDestroy, handle);
}

static void
nobody_spins_or_waits_for_anothers_slow_kernel (void)
{
  CUcontext handle = create_private_context (CU_CTX_SCHED_SPIN);
  assert_cuda (cuCtxPopCurrent, NULL);
  g_autoptr (CudapipeContext) context =
      cudapipe_context_wrap (handle, destroy_context, handle, NULL);
  g_autoptr (GPtrArray) streams = new_streams ();

  while (streams->len < 16) {
    Playback *playback = playback_new ("numberedsrc live-fps=30 ! " MASKING,
        streams->len ? "kernel::mask=2" : "kernel::mask=2 kernel::pause=25000");
    cudapipe_context_give_to (context, playback);
    start (streams, playback);
  }
  wait_for_each (streams, 2);

  gint64 context_waits = COUNT (CONTEXT_WAITS), queries = ledger_calls ("cuEventQuery");
  guint64 n_frames = count_frames (streams);
  wait_for_each (streams, 12);
  queries = ledger_calls ("cuEventQuery") - queries;
  n_frames = count_frames (streams) - n_frames;
  assert_counted (COUNT (CONTEXT_WAITS) == context_waits && COUNT (SPINNING_WAITS) == 0);
  assert_counted (queries < 20 * (gint64) n_frames && COUNT (CONTEXTS_CREATED) == 1);
  for (guint i = 0; i < streams->len; i++)
    assert_equals_uint64 (masks_seen (streams->pdata[i], "sink"), 1 << 2);
}

/* Each stream has a mask of its own, so a frame cannot pass for another stream's. */
static void
soak (void)
{
  guint n_frames = test_length (60, 1000000 / 64);
  g_autoptr (GPtrArray) streams = new_streams ();

  shared_context ();
  while (streams->len < 64) {
    g_autofree char *mask = g_strdup_printf ("kernel::mask=%u", streams->len);
    g_ptr_array_add (
        streams, playback_new ("numberedsrc num-buffers=%u ! " MASKING, n_frames, mask));
    playback_set_state (streams->pdata[streams->len - 1], GST_STATE_PAUSED);
  }
  for (guint i = 0; i < streams->len; i++)
    gst_element_set_state (streams->pdata[i], GST_STATE_PLAYING);
  while (count_frames (streams) < 64 * n_frames / 10)
    g_usleep (20000);

  Footprint settled = measure_footprint ();
  for (guint i = 0; i < streams->len; i++) {
    playback_finish (streams->pdata[i]);
    assert_equals_uint64 (frames_checked (streams->pdata[i], "sink"), n_frames);
    assert_equals_uint64 (masks_seen (streams->pdata[i], "sink"), 1UL << i);
  }
  assert_flat_since (&settled, 64);
}

TEST_MAIN (TEST (restarts_leave_nothing_behind), TEST (a_kernel_fault_stops_every_pipeline_cleanly),
    TEST (a_stalled_sink_among_a_hundred_stops_growing),
    TEST (only_the_stream_that_runs_out_of_memory_fails),
    TEST (nobody_spins_or_waits_for_anothers_slow_kernel), TEST (soak))
