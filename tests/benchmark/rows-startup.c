/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From building a pipeline to its first frame, in a process that has started CUDA and no more. */
#include "report.h"
#include "row.h"
#include "stream.h"

#include <glib/gstdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void
invert (double rgb[3])
{
  for (int c = 0; c < 3; c++)
    rgb[c] = 1 - rgb[c];
}

static double
time_first_frame (void)
{
  g_autofree char *caps = caps_from_shorthand ("NV12:1920x1080");
  g_autoptr (Footage) footage = footage_new (caps, 1, FALSE);
  Recipe recipe = { { footage },
    "cudapipeupload ! cudaprocess effects=invert ! cudapipedownload ! video/x-raw,format=RGBA",
    .change = invert };

  double start = now_seconds ();
  g_autoptr (Stream) stream = stream_new (&recipe);
  bench_sink_hold (stream->sink, 1);
  stream_set_state (stream, GST_STATE_PLAYING);
  stream_wait_for_frames (stream, 1);

  const char *fault = stream_find_fault (stream, 1);
  if (fault)
    fail_row ("wrong pixels: %s", fault);
  return bench_sink_first_arrival (stream->sink) - start;
}

/* Gives the process's wait status. */
static int
start_in_new_process (const char *cache, const char *what, double target)
{
  guint seconds_left = alarm (0);
  int status = 0;
  pid_t child = fork ();

  alarm (seconds_left);
  if (child == 0) {
    g_setenv ("CUDAPIPE_CACHE_DIR", cache, TRUE);
    /* NVRTC has a cache of its own, in the driver. */
    g_setenv ("CUDA_CACHE_DISABLE", "1", TRUE);
    gpu_open ();
    report_target (what, time_first_frame () * 1e3, AT_MOST, target);
    _exit (EXIT_SUCCESS);
  }
  if (child < 0 || waitpid (child, &status, 0) < 0)
    fail_row ("cannot start a process");
  return status;
}

static void
remove_tree (const char *path)
{
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);

  for (const char *name; folder && (name = g_dir_read_name (folder));) {
    g_autofree char *entry = g_build_filename (path, name, NULL);
    remove_tree (entry);
  }
  g_remove (path);
}

static void
run_startup (gconstpointer data)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *cache = g_dir_make_tmp ("cudapipe-benchmark-XXXXXX", &error);

  if (!cache)
    fail_row ("%s", error->message);
  int status = start_in_new_process (cache, "ms with an empty cache", 1000);
  if (status == 0)
    status = start_in_new_process (cache, "ms with a warm cache", 30);
  remove_tree (cache);
  if (status != 0)
    fail_row ("its process %s", WIFSIGNALED (status) ? "crashed" : "failed");
}

const Row startup_rows[] = {
  { "startup", "to the first 1080p frame through an effect, past CUDA's own start-up", run_startup,
      .starts_cuda_itself = TRUE },
  { NULL },
};
