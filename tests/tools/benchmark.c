/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps the benchmark working. It checks its own pixels; nothing here looks at a time. */
#include "support/scratch.h"
#include "support/suite.h"

#include <sys/wait.h>

/* Gives what it printed. */
static char *
run (const char *command, int expected_status)
{
  g_autoptr (GError) error = NULL;
  char *output = NULL;
  int status = 0;

  assert_ok (g_spawn_command_line_sync (command, &output, NULL, &status, &error));
  fail_unless (WIFEXITED (status) && WEXITSTATUS (status) == expected_status,
      "%s ended with %#x: %.2000s", command, status,
      strstr (output, "[FAILED]") ? strstr (output, "[FAILED]") : output);
  return output;
}

static char *
run_benchmark (const char *arguments, int expected_status)
{
  g_autofree char *program = g_shell_quote (BUILD_DIR "/benchmark/cudapipe-benchmark");
  g_autofree char *command = g_strconcat (
      program, " --shrink 8 --streams 2 --duration 0.02 --timeout 250 ", arguments, NULL);

  require_emulator ();
  return run (command, expected_status);
}

static void
transfer_rows_run_and_can_be_drawn (void)
{
  const char *json = scratch_path ("results.json"), *svg = scratch_path ("chart.svg");
  g_autofree char *quoted_json = g_shell_quote (json), *quoted_svg = g_shell_quote (svg);
  g_autofree char *script = g_shell_quote (SOURCE_DIR "/tests/benchmark/chart.py");
  g_autofree char *arguments = g_strconcat ("transfer/* live/* --json ", quoted_json, NULL);
  g_autofree char *command = g_strjoin (" ", script, quoted_json, "-o", quoted_svg, NULL);
  g_autofree char *output = run_benchmark (arguments, 0), *chart = NULL;

  assert_contains (output, "share of the link");
  assert_contains (output, "ours p99 latency");
  g_free (run (command, 0));
  fail_unless (g_file_get_contents (svg, &chart, NULL, NULL));
  assert_contains (chart, "4K NV12 up and down, from the offered pool");
}

static void
stream_and_startup_rows_run (void)
{
  g_autofree char *output = run_benchmark ("streams/* startup", 0);

  assert_contains (output, "ms with a warm cache");
  assert_contains (output, "share of a core a stream");
}

static void
gl_rows_run (void)
{
  g_setenv ("GST_GL_PLATFORM", "egl", FALSE);
  g_setenv ("GST_GL_WINDOW", "egl-device", FALSE);
  g_autofree char *output = HAVE_GL ? run_benchmark ("gl/*", 0) : NULL;

  if (!output || strstr (output, "no OpenGL"))
    skip_test ("needs OpenGL through EGL, such as Mesa's");
  assert_contains (output, "times stock's rate");
}

static void
kernel_rows_run (void)
{
  g_autofree char *output = run_benchmark ("kernel/* --format v210 --format rggb", 0);

  assert_contains (output, "[met] launches a frame: 1 ");
  assert_contains (output, "RGBA to v210");
}

static void
wrong_pixels_are_noticed_and_a_failed_row_spares_the_next (void)
{
  g_autofree char *output = run_benchmark ("-c 'NV12:640x360 ! no-such=1 ! RGBA:640x360' "
                                           "-c 'NV12:640x360 ! effects=invert ! RGBA:640x360' "
                                           "-c 'NV12:640x360 ! RGBA:640x360'",
      1);

  assert_contains (output, "[FAILED] convert/1");
  assert_contains (output, "flat patches: R of patch 0 is");
  assert_contains (output, "flat patches: unchanged");
}

TEST_MAIN (TEST (transfer_rows_run_and_can_be_drawn), TEST (stream_and_startup_rows_run),
    TEST (gl_rows_run), TEST (kernel_rows_run),
    TEST (wrong_pixels_are_noticed_and_a_failed_row_spares_the_next))
