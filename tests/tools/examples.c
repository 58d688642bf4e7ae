/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the C examples, each of which checks its own result. */
#include "support/ledger.h"

#include <gio/gio.h>

static void
run_example (const char *name, const char *expected)
{
  g_autofree char *path = g_build_filename (BUILD_DIR, "examples", name, NULL);
  g_autofree char *printed = NULL;
  g_autoptr (GError) error = NULL;

  on_emulator ();
  g_autoptr (GSubprocess) process = g_subprocess_new (
      G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE, &error, path, NULL);
  assert_ok (
      process && g_subprocess_communicate_utf8 (process, NULL, NULL, &printed, NULL, &error));
  fail_unless (g_subprocess_get_successful (process), "%s failed: %s", name, printed);
  assert_contains (printed, expected);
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

TEST_MAIN (TEST (cublas_works_on_another_thread), TEST (a_runtime_kernel_runs_on_another_thread),
    TEST (frames_are_freed_anywhere), TEST (stages_run_on_several_gpus),
    TEST (one_thread_waits_for_several_pipelines))
