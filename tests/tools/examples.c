/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the C examples, each of which checks its own result. */
#include "support/samples.h"
#include "support/scratch.h"

#include <gio/gio.h>

/* The first NULL ends the arguments. */
static void
run_with_arguments (const char *name, const char *const arguments[3], const char *expected)
{
  g_autofree char *path = g_build_filename (BUILD_DIR, "examples", name, NULL);
  g_autofree char *printed = NULL;
  g_autoptr (GError) error = NULL;

  on_emulator ();
  g_autoptr (GSubprocess) process =
      g_subprocess_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE, &error,
          path, arguments[0], arguments[1], arguments[2], NULL);
  assert_ok (
      process && g_subprocess_communicate_utf8 (process, NULL, NULL, &printed, NULL, &error));
  fail_unless (g_subprocess_get_successful (process), "%s failed: %s", name, printed);
  assert_contains (printed, expected);
}

static void
run_example (const char *name, const char *expected)
{
  run_with_arguments (name, (const char *[3]){ NULL }, expected);
}

static void
cublas_works_on_another_thread (void)
{
  require_gpu ();
  if (!g_file_test (BUILD_DIR "/examples/cublas-thread", G_FILE_TEST_EXISTS))
    skip_test ("needs cuBLAS in the toolkit");
  run_example ("cublas-thread", "tripled 1024 values");
}

static void
a_runtime_kernel_runs_on_another_thread (void)
{
  require_gpu ();
  if (!g_file_test (BUILD_DIR "/examples/runtime-kernel", G_FILE_TEST_EXISTS))
    skip_test ("needs nvcc in the toolkit");
  run_example ("runtime-kernel", "the same pixels on both threads");
}

static void
frames_are_freed_anywhere (void)
{
  run_example ("free-anywhere", "freed every frame");
}

static void
stages_run_on_several_gpus (void)
{
  g_setenv ("CUDAPIPE_EMULATOR_DEVICES", "3", TRUE);
  run_example ("gpu-stages", on_emulator () ? "Stage 2 ran on GPU 2." : "Stage 2 ran on GPU");
}

static void
one_thread_waits_for_several_pipelines (void)
{
  run_example ("sleeping-waiter", "waited for 100 frames");
}

/* The red of pixel (x, y) of a frame of 128x72. */
static int
red_at (GBytes *frame, int x, int y)
{
  return ((const guint8 *) g_bytes_get_data (frame, NULL))[128 * y + x];
}

static void
the_studio_saves_a_video (void)
{
  const char *path = scratch_path ("studio.mkv");

  require_element ("matroskademux");
  run_with_arguments ("studio", (const char *[]){ "--height=72", "--frames=4", path }, "Wrote");
  g_autoptr (Playback) playback = playback_new (
      "filesrc name=file ! decodebin ! videoconvert ! video/x-raw,format=RGB ! " TO_SAMPLES);
  g_object_set (child_named (playback, "file"), "location", path, NULL);
  g_autoptr (GPtrArray) frames = play_for_samples (playback);

  /* The white bar shows through the green screen, and the ball hides the green one. After the wipe,
   * the blue bar is on the left. */
  assert_equals_int (frames->len, 4);
  fail_unless (red_at (frames->pdata[0], 6, 10) > 200);
  fail_unless (red_at (frames->pdata[0], 64, 36) > 200 && red_at (frames->pdata[3], 16, 10) < 60);
}

TEST_MAIN (TEST (the_studio_saves_a_video), TEST (cublas_works_on_another_thread),
    TEST (a_runtime_kernel_runs_on_another_thread), TEST (frames_are_freed_anywhere),
    TEST (stages_run_on_several_gpus), TEST (one_thread_waits_for_several_pipelines))
