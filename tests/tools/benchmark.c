/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps the benchmark working. It checks its own pixels; nothing here looks at a time. */
#include "support/ledger.h"
#include "support/scratch.h"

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

static char *
read_text (const char *path)
{
  char *text = NULL;

  fail_unless (g_file_get_contents (path, &text, NULL, NULL), "%s cannot be read", path);
  return text;
}

/* One of the benchmark's scripts, on the results of the last run_rows. */
static char *
run_script (const char *name, const char *option, const char *path, int expected_status)
{
  g_autofree char *folder = g_shell_quote (SOURCE_DIR "/tests/benchmark");
  g_autofree char *json = g_shell_quote (scratch_path ("results.json"));
  g_autofree char *quoted = g_shell_quote (path);
  g_autofree char *command = g_strdup_printf ("%s/%s %s %s %s", folder, name, json, option, quoted);

  g_setenv ("PYTHONDONTWRITEBYTECODE", "1", TRUE);
  return run (command, expected_status);
}

/* Each figure that the manual's tables want of these rows must be among their results. */
static char *
run_rows (const char *rows)
{
  g_autofree char *json = g_shell_quote (scratch_path ("results.json"));
  g_autofree char *arguments = g_strconcat (rows, " --json ", json, NULL);
  char *output = run_benchmark (arguments, 0);
  g_autofree char *lacks =
      run_script ("tables.py", "--allow-missing --into", scratch_path ("."), 0);

  fail_if (strstr (lacks, "has no figure"), "%.2000s", strstr (lacks, "The row"));
  return output;
}

/* The rows that are written in Python need a GPU, so only their names are looked for. */
static void
assert_rows_exist (const char *lacks)
{
  g_auto (GStrv) parts = g_regex_split_simple ("The row (\\S+) did not run", lacks, 0, 0);
  g_autofree char *listed = run_benchmark ("--list", 0);
  g_autofree char *cameras = read_text (SOURCE_DIR "/tests/benchmark/many_cameras.py");
  g_autofree char *pytorch = read_text (SOURCE_DIR "/tests/benchmark/pytorch.py");

  fail_unless (g_strv_length (parts) > 2, "%s", lacks);
  for (guint i = 1; i < g_strv_length (parts); i += 2) {
    g_autofree char *line = g_strdup_printf ("^%s ", parts[i]);
    g_autofree char *quoted = g_strdup_printf ("\"%s\"", parts[i]);

    fail_unless (g_regex_match_simple (line, listed, G_REGEX_MULTILINE, 0) ||
            strstr (cameras, quoted) || strstr (pytorch, quoted),
        "a table wants the row %s, and there is none", parts[i]);
  }
}

static void
transfer_rows_run_and_fill_the_chart_and_the_tables (void)
{
  g_autofree char *output = run_rows ("transfer/* live/*");

  assert_contains (output, "share of the link");
  assert_contains (output, "ours p99 latency");

  g_free (run_script ("chart.py", "-o", scratch_path ("chart.svg"), 0));
  g_autofree char *chart = read_text (scratch_path ("chart.svg"));
  assert_contains (chart, "4K NV12 up and down, from the offered pool");

  g_autofree char *page = read_text (scratch_path ("performance.md"));
  assert_contains (page, "measured on an Emulated GPU");
  fail_unless (g_regex_match_simple ("\\| 360p \\| [\\d.]+ ± [\\d.]+ \\|", page, 0, 0));
  assert_contains (page, "| 16 streams | not measured |");

  g_autofree char *lacks = run_script ("tables.py", "--into", scratch_path ("refused"), 1);
  fail_if (g_file_test (scratch_path ("refused"), G_FILE_TEST_EXISTS));
  assert_rows_exist (lacks);

  /* For the manual itself, it refuses before it looks for what is missing. */
  g_autofree char *refusal = run_script ("tables.py", "", scratch_path ("results.json"), 1);
  assert_equals_string (refusal, "");
}

static void
stream_and_startup_rows_run (void)
{
  g_autofree char *output = run_rows ("streams/* startup");

  assert_contains (output, "ms with a warm cache");
  assert_contains (output, "share of a core a stream");
}

static void
rows_with_cold_caches_run (void)
{
  g_autofree char *output = run_rows ("cold/* --jobs 1");

  assert_contains (output, "ours NV12:1920x1080 to RGBA:1280x720, past that");
  assert_contains (output, "ours sharpen");
  assert_contains (output, "time over the specialised kernel's");
  assert_contains (output, "ours worst frame, bilinear");
  assert_contains (output, "its output is dragged");
  fail_if (g_regex_match_simple ("ours .*not measured|takes -?nan", output, 0, 0), "%s", output);
}

static void
gl_rows_run (void)
{
  g_setenv ("GST_GL_PLATFORM", "egl", FALSE);
  g_setenv ("GST_GL_WINDOW", "egl-device", FALSE);
  g_autofree char *output = HAVE_GL ? run_rows ("gl/*") : NULL;

  if (!output || strstr (output, "no OpenGL"))
    skip_test ("needs OpenGL through EGL, such as Mesa's");
  assert_contains (output, "times stock's rate");
}

static void
kernel_rows_run (void)
{
  g_autofree char *output = run_rows ("kernel/* --format v210 --format rggb");

  assert_contains (output, "[met] launches a frame: 1 ");
  assert_contains (output, "RGBA to v210");
}

static void
mix_rows_run (void)
{
  g_autofree char *output = run_rows (test_length (FALSE, TRUE) ? "mix/*" : "mix/inset");

  assert_contains (output, "[met] launches a frame: 1 ");
  assert_contains (output, "stock is skipped");
}

/* The first job of a kind with a target is always the one that the target names. */
static void
sweep_rows_run (void)
{
  g_autofree char *output = run_rows ("sweep/aliased sweep/turn sweep/pq sweep/pixelate --jobs 1");

  assert_contains (output, "compiled: 4 jobs");
  assert_contains (output, "NV12:3840x2160 ! video-direction=90r ! NV12:2160x3840: ");
  assert_contains (output, "jobs that changed bytes which should stay");
  assert_contains (output, "extra GPU memory");
}

/* Gives the text of the job that was drawn. */
static char *
draw_job (int seed, const char *other_rows)
{
  g_autofree char *arguments =
      g_strdup_printf ("sweep/nearest %s --jobs 1 --seed %d", other_rows, seed);
  g_autofree char *output = run_benchmark (arguments, 0);
  g_auto (GStrv) parts = g_regex_split_simple ("(\\S+ ! method=nearest ! \\S+)", output, 0, 0);

  fail_unless (parts[1] != NULL, "%s", output);
  return g_strdup (parts[1]);
}

static void
the_seed_alone_chooses_a_job (void)
{
  g_autofree char *alone = draw_job (1, ""), *among_others = draw_job (1, "sweep/crop");
  g_autofree char *reseeded = draw_job (2, "");

  assert_equals_string (alone, among_others);
  fail_if (g_str_equal (alone, reseeded));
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

TEST_MAIN (TEST (transfer_rows_run_and_fill_the_chart_and_the_tables),
    TEST (stream_and_startup_rows_run), TEST (rows_with_cold_caches_run), TEST (gl_rows_run),
    TEST (kernel_rows_run), TEST (mix_rows_run), TEST (sweep_rows_run),
    TEST (the_seed_alone_chooses_a_job),
    TEST (wrong_pixels_are_noticed_and_a_failed_row_spares_the_next))
