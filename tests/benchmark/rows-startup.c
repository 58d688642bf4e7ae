/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From building a pipeline to its first frame, in a process that has started CUDA and no more; and
 * the speed of the kernels that serve where there is no compiler. */
#include "effects.h"
#include "job.h"
#include "report.h"
#include "row.h"
#include "trial.h"

#include <glib/gstdio.h>
#include <math.h>

#define HD_NV12 "NV12:1920x1080"

typedef struct {
  const char *in, *out; /* no `out` for a plain transfer */
  gboolean stock;
  const Effect *effect;
} Start;

/* In milliseconds. NAN if it needs stock elements that are not there. */
static double
time_first_frame (const Start *start)
{
  const Effect *effect = start->effect;
  g_autofree char *in = caps_from_shorthand (start->in);
  g_autofree char *out = caps_from_shorthand (start->out ? start->out : start->in);
  g_autoptr (Footage) footage = footage_new (in, 1, FALSE);
  g_autoptr (GString) elements = g_string_new (
      start->stock ? "cudaupload ! video/x-raw(memory:CUDAMemory)" : "cudapipeupload");

  if (start->out)
    g_string_append (elements,
        start->stock ? " ! cudaconvertscale ! video/x-raw(memory:CUDAMemory)" : " ! cudaprocess");
  if (effect)
    g_string_append_printf (elements, " effects=\"%s\"", effect->chain);
  g_string_append_printf (
      elements, " ! %s ! %s", start->stock ? "cudadownload" : "cudapipedownload", out);

  gpu_open ();
  gboolean possible = !start->stock || stock_has (start->out ? "cudaconvertscale" : "cudaupload");
  trial_wait_for_turn ();
  if (!possible)
    return NAN;

  double begin = now_seconds ();
  g_autoptr (Stream) stream = stream_new (&(Recipe){
      { footage }, elements->str, start->stock, .change = effect ? effect->change : NULL });
  g_object_set (stream->source, "num-buffers", 1, NULL);
  bench_sink_hold (stream->sink, 1);
  stream_set_state (stream, GST_STATE_PLAYING);
  stream_wait_for_frames (stream, 1);
  if (!effect || effect_spares_patches (effect, footage->info.height))
    report_fault (elements->str, start->stock, stream_find_fault (stream, 1));
  return (bench_sink_first_arrival (stream->sink) - begin) * 1e3;
}

static void
try_start (guint index, gconstpointer starts, double *milliseconds)
{
  *milliseconds = time_first_frame ((const Start *) starts + index);
}

static void
try_with_cache (guint index, gconstpointer cache, double *milliseconds)
{
  g_unsetenv ("CUDAPIPE_CACHE_MIB");
  g_setenv ("CUDAPIPE_CACHE_DIR", cache, TRUE);
  *milliseconds =
      time_first_frame (&(Start){ HD_NV12, "RGBA:1920x1080", .effect = effect_named ("invert") });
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
  guint n_failed = 0;

  if (!cache)
    fail_row ("%s", error->message);
  g_autofree double *times = run_trials (try_with_cache, cache, 2, 1, &n_failed);
  remove_tree (cache);
  report_target ("ms with an empty cache", times[0], AT_MOST, 1000);
  report_target ("ms with a warm cache", times[1], AT_MOST, 30);
  fail_row_for_trials (n_failed);
}

/* Every input is 1080p, and each is held against the plain transfer of the smallest. */
static const struct {
  const char *in, *out;
  gboolean with_stock;
} first_conversions[] = {
  { HD_NV12, "RGBA:1280x720", TRUE },
  { HD_NV12, "float16:640x640" },
  { "I420:1920x1080", "BGRx:1920x1080", TRUE },
  { "P010_10LE:1920x1080", "NV12:1920x1080" },
  { "YUY2:1920x1080", "I420:1280x720" },
  { "UYVY:1920x1080", "RGB:960x540" },
  { "BGRx:1920x1080", "NV12:854x480", TRUE },
};

static void
run_first_conversions (gconstpointer data)
{
  guint count = variants_allowed (G_N_ELEMENTS (first_conversions)), n_failed = 0;
  Start starts[2 + 2 * G_N_ELEMENTS (first_conversions)] = { { HD_NV12 },
    { HD_NV12, .stock = TRUE } };
  guint n_starts = 2 + count;

  for (guint i = 0; i < count; i++) {
    starts[2 + i] = (Start){ first_conversions[i].in, first_conversions[i].out };
    if (first_conversions[i].with_stock)
      starts[n_starts++] = (Start){ first_conversions[i].in, first_conversions[i].out, TRUE };
  }
  g_autofree double *times = run_trials (try_start, starts, n_starts, 1, &n_failed);
  guint worst = 2 + find_worst (times + 2, count);
  guint stock_worst = 2 + count + find_worst (times + 2 + count, n_starts - 2 - count);

  report_figure ("ours", "plain transfer", times[0], "ms");
  report_figure ("stock", "plain transfer", times[1], "ms");
  for (guint i = 2; i < n_starts; i++) {
    g_autofree char *what = g_strdup_printf ("%s to %s, past that", starts[i].in, starts[i].out);

    report_set_quiet (!options.verbose && i != worst && i != stock_worst);
    report_figure (
        starts[i].stock ? "stock" : "ours", what, times[i] - times[starts[i].stock], "ms");
  }
  report_set_quiet (TRUE);
  report_figure ("stock", "past a plain transfer, at worst", times[stock_worst] - times[1], "ms");
  report_set_quiet (FALSE);
  report_target ("ms past a plain transfer, at worst", times[worst] - times[0], AT_MOST, 200);
  fail_row_for_trials (n_failed);
}

static void
run_first_effects (gconstpointer data)
{
  g_autoptr (GArray) array = g_array_new (FALSE, FALSE, sizeof (Start));
  guint n_failed = 0;

  for (const Effect *effect = effects; effect->name; effect++) {
    Start start = { HD_NV12, effect->out_format ? effect->out_format : "NV12", .effect = effect };
    g_autofree char *out = g_strconcat (start.out, ":1920x1080", NULL);

    start.out = g_intern_string (out);
    if (!g_str_has_prefix (effect->chain, "kernel,"))
      g_array_append_val (array, start);
  }
  const Start *starts = (Start *) array->data;
  guint count = variants_allowed (array->len);
  g_autofree double *times = run_trials (try_start, starts, count, 1, &n_failed);
  guint worst = find_worst (times, count);
  double best = NAN;

  for (guint i = 0; i < count; i++) {
    best = fmin (best, times[i]);
    report_set_quiet (!options.verbose && i != worst);
    report_figure ("ours", starts[i].effect->name, times[i], "ms");
  }
  report_set_quiet (FALSE);
  report_figure ("ours", "with an effect, at best", best, "ms");
  report_target ("ms with an effect, at worst", times[worst], AT_MOST, 1000);
  fail_row_for_trials (n_failed);
}

static const struct {
  const char *in, *out;
} common_conversions[] = {
  { HD_NV12, "NV12:854x480" },
  { "NV12:3840x2160", "RGBA:3840x2160" },
  { "NV12:3840x2160", "RGBA:1920x1080" },
  { HD_NV12, "float16:640x640" },
  { "NV12:640x360", "BGRx:640x360" },
  { "NV12:1280x720", "NV12:1920x1080" },
  { "I420:1920x1080", "NV12:1920x1080" },
  { "I420:1280x720", "RGB:1280x720" },
  { "P010_10LE:3840x2160", "NV12:3840x2160" },
  { "P010_10LE:3840x2160", "float32:640x640" },
  { "YUY2:1920x1080", "I420:1280x720" },
  { "UYVY:1920x1080", "BGRA:1920x1080" },
  { "RGBA:3840x2160", "NV12:3840x2160" },
  { "BGRx:2560x1440", "NV12:1920x1080" },
  { "BGR:1920x1080", "UYVY:1920x1080" },
  { "RGB:1920x1080", "P010_10LE:2560x1440" },
};

/* The first trial has no NVRTC, and the second specialises every kernel. */
static void
try_common_conversions (guint index, gconstpointer data, double *microseconds)
{
  g_autoptr (GPtrArray) jobs = job_array_new ();

  /* The emulator runs only what its own NVRTC has compiled, and gives no kernel's time anyway. */
  if (index == 0 && !gpu_is_emulated ())
    g_setenv ("GST_CUDA_NVRTC_LIBNAME", "/nonexistent/libnvrtc.so", TRUE);
  if (index == 1)
    g_setenv ("CUDAPIPE_KERNELS", "specialized", TRUE);
  for (guint i = 0; i < variants_allowed (G_N_ELEMENTS (common_conversions)); i++)
    g_ptr_array_add (jobs, job_new (common_conversions[i].in, "", common_conversions[i].out));
  gpu_open ();
  jobs_compile (jobs);
  trial_wait_for_turn ();
  jobs_measure (jobs, FALSE);
  for (guint i = 0; i < jobs->len; i++) {
    const Job *job = jobs->pdata[i];

    if (job_fault (job))
      fail_row ("%s: %s", job->text, job_fault (job));
    microseconds[i] = job->result.time.exact ? job->result.time.seconds * 1e6 : NAN;
  }
}

/* The range of the ratios of those conversions that scale, or of those that do not. */
static void
report_range (const double *ratios, guint count, gboolean scaled)
{
  double least = NAN, most = NAN;

  for (guint i = 0; i < count; i++) {
    if (scaled !=
        g_str_has_suffix (common_conversions[i].out, strchr (common_conversions[i].in, ':'))) {
      least = fmin (least, ratios[i]);
      most = fmax (most, ratios[i]);
    }
  }
  report_figure (scaled ? "scaled" : "unscaled", "at best", least, "times");
  report_figure (scaled ? "scaled" : "unscaled", "at worst", most, "times");
}

static void
run_without_nvrtc (gconstpointer data)
{
  guint count = variants_allowed (G_N_ELEMENTS (common_conversions)), n_failed = 0;
  g_autofree double *times = run_trials (try_common_conversions, NULL, 2, count, &n_failed);
  double ratios[G_N_ELEMENTS (common_conversions)] = { 0 };

  for (guint i = 0; i < count; i++)
    ratios[i] = times[i] / times[count + i];
  guint worst = find_worst (ratios, count);
  for (guint i = 0; i < count; i++) {
    g_autofree char *what =
        g_strconcat (common_conversions[i].in, " ! ", common_conversions[i].out, NULL);

    report_set_quiet (!options.verbose && i != worst);
    report_note (
        what, "%.1f us, specialised %.1f, %.2f times", times[i], times[count + i], ratios[i]);
  }
  report_set_quiet (FALSE);
  report_range (ratios, count, FALSE);
  report_range (ratios, count, TRUE);
  report_target ("time over the specialised kernel's, at worst", ratios[worst], AT_MOST, 2);
  fail_row_for_trials (n_failed);
}

const Row startup_rows[] = {
  { "startup", "to the first 1080p frame through an effect, past CUDA's own start-up", run_startup,
      .starts_cuda_itself = TRUE },
  { "cold/first-frame", "to the first 1080p frame of a common conversion", run_first_conversions,
      .starts_cuda_itself = TRUE },
  { "cold/first-effect", "to the first 1080p frame through each built-in effect", run_first_effects,
      .starts_cuda_itself = TRUE },
  { "cold/no-nvrtc", "common conversions with only the driver installed", run_without_nvrtc,
      .starts_cuda_itself = TRUE },
  { NULL },
};
