/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the rows, and runs them in a process that is replaced whenever one fails or hangs. */
#include "gpu.h"
#include "report.h"
#include "row.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

Options options = { .seconds = 0.5, .shrink = 1, .most_streams = 160, .seed = 1, .timeout = 60 };

static char *json_path;
static GStrv conversions;
static gboolean list_only;

static const GOptionEntry option_entries[] = {
  { "list", 'l', 0, G_OPTION_ARG_NONE, &list_only, "List the rows and run nothing", NULL },
  { "duration", 'd', 0, G_OPTION_ARG_DOUBLE, &options.seconds,
      "The length of each timed run (0.5); live runs take a multiple of it", "SECONDS" },
  { "json", 'o', 0, G_OPTION_ARG_FILENAME, &json_path, "Also write the results here", "FILE" },
  { "convert", 'c', 0, G_OPTION_ARG_STRING_ARRAY, &conversions,
      "Time the kernels of a conversion of your own; may be repeated", "'IN ! PROPERTIES ! OUT'" },
  { "format", 'f', 0, G_OPTION_ARG_STRING_ARRAY, &options.formats,
      "Only these formats in kernel/formats; may be repeated", "PATTERN" },
  { "seed", 0, 0, G_OPTION_ARG_INT, &options.seed, "Draws the sweep's jobs (1)", "N" },
  { "jobs", 'j', 0, G_OPTION_ARG_INT, &options.jobs,
      "This many jobs of each kind in the sweep, and at most this many variants in other rows",
      "N" },
  { "verbose", 'v', 0, G_OPTION_ARG_NONE, &options.verbose, "Print every job and variant", NULL },
  { "streams", 0, 0, G_OPTION_ARG_INT, &options.most_streams, "At most this many streams (160)",
      "N" },
  { "shrink", 0, 0, G_OPTION_ARG_INT, &options.shrink,
      "Divide widths and heights by 1 to 8, to try the program on the emulator", "N" },
  { "timeout", 0, 0, G_OPTION_ARG_INT, &options.timeout, "Give up on a row after this long (60)",
      "SECONDS" },
  { NULL },
};

static gboolean
parse_options (int *argc, char ***argv, GError **error)
{
  g_autoptr (GOptionContext) parser = g_option_context_new ("[ROW-PATTERN...]");

  g_option_context_set_summary (parser,
      "Measures the link, the stock elements and ours in one run. The exit status tells whether\n"
      "every row ran and our pixels were right, not whether the targets were met.\n\n"
      "  cudapipe-benchmark 'transfer/*' --json results.json\n"
      "  cudapipe-benchmark 'sweep/*' --seed 7 --verbose\n"
      "  cudapipe-benchmark -c 'NV12:3840x2160 ! method=lanczos ! RGBA:1280x720'\n\n"
      "IN and OUT may end in more fields, such as \",colorimetry=bt2100-pq\". They may also be\n"
      "caps, with no memory feature.");
  g_option_context_add_main_entries (parser, option_entries, NULL);
  if (!g_option_context_parse (parser, argc, argv, error))
    return FALSE;
  if (options.seconds > 0 && options.shrink >= 1 && options.shrink <= 8 &&
      options.most_streams >= 2 && options.timeout > 0 && options.jobs >= 0)
    return TRUE;
  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
      "--duration and --timeout must be positive, --shrink from 1 to 8, --streams at least 2, "
      "and --jobs not negative");
  return FALSE;
}

static void
add_warm_up (GArray *rows)
{
  Row warm_up = { "warm-up", "compiles the jobs of the rows below", run_warm_up, rows };

  for (guint i = 0; i < rows->len; i++) {
    if (g_array_index (rows, Row, i).list_jobs) {
      g_array_insert_val (rows, i, warm_up);
      return;
    }
  }
}

/* Kernel rows come last, so that the profiler is not loaded while anything else is timed. */
static GArray *
choose_rows (char **patterns, GError **error)
{
  const Row *groups[] = { startup_rows, stall_rows, key_rows, machine_rows, transfer_rows,
    stream_rows, gl_rows, mix_rows, kernel_rows, sweep_rows };
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (Row));
  g_autofree gboolean *used = g_new0 (gboolean, g_strv_length (patterns) + 1);

  for (guint group = 0; group < G_N_ELEMENTS (groups); group++) {
    for (const Row *row = groups[group]; row->name; row++) {
      gboolean chosen = groups[group] == machine_rows || (!patterns[0] && !conversions);
      for (guint i = 0; patterns[i]; i++) {
        if (g_pattern_match_simple (patterns[i], row->name))
          chosen = used[i] = TRUE;
      }
      if (chosen)
        g_array_append_val (rows, *row);
    }
  }
  for (guint i = 0; patterns[i]; i++) {
    if (!used[i]) {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
          "No row matches \"%s\"; --list shows them", patterns[i]);
      return NULL;
    }
  }
  for (guint i = 0; conversions && conversions[i]; i++) {
    g_autofree char *name = g_strdup_printf ("convert/%u", i + 1);
    Row row = { g_intern_string (name), conversions[i], run_custom_conversion, conversions[i],
      .list_jobs = list_custom_conversion };
    g_array_append_val (rows, row);
  }
  add_warm_up (rows);
  return g_steal_pointer (&rows);
}

G_NORETURN static void
work_through (GArray *rows, guint *next)
{
  for (; *next < rows->len; ++*next) {
    const Row *row = &g_array_index (rows, Row, *next);

    alarm (options.timeout);
    report_begin_row (row->name, row->about);
    if (!row->starts_cuda_itself)
      gpu_open ();
    row->run (row->data);
  }
  _exit (EXIT_SUCCESS);
}

/* Starting CUDA is slow, so rows share a process for as long as all goes well. */
static guint
run_rows (GArray *rows)
{
  guint *next =
      mmap (NULL, sizeof *next, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  guint n_failed = 0;

  g_assert (next != MAP_FAILED);
  for (; *next < rows->len; ++*next) {
    int status = 0;
    pid_t worker = fork ();

    if (worker == 0)
      work_through (rows, next);
    if (worker < 0 || waitpid (worker, &status, 0) < 0)
      g_error ("Cannot start a process");
    if (*next == rows->len)
      break;
    n_failed++;
    if (WIFSIGNALED (status))
      report_failure (g_array_index (rows, Row, *next).name,
          WTERMSIG (status) == SIGALRM ? "it ran past --timeout" : g_strsignal (WTERMSIG (status)));
  }
  return n_failed;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GArray) rows =
      parse_options (&argc, &argv, &error) ? choose_rows (argv + 1, &error) : NULL;

  if (!rows) {
    g_printerr ("%s\n", error->message);
    return 2;
  }
  if (list_only) {
    for (const Row *row = (Row *) rows->data; row < (Row *) rows->data + rows->len; row++)
      g_print ("%-28s %s\n", row->name, row->about);
    return EXIT_SUCCESS;
  }

  double start = now_seconds ();
  setvbuf (stdout, NULL, _IOLBF, 0);
  /* Rows measure the steady state, but for those that start processes of their own. */
  g_setenv ("CUDAPIPE_KERNELS", "specialized", FALSE);
  report_open ();
  guint n_failed = run_rows (rows);
  g_print ("%u rows in %.0f s, %u failed\n", rows->len, now_seconds () - start, n_failed);
  if (json_path && !report_save (json_path, &error)) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }
  return n_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
