/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compiles jobs on all cores, times them one at a time, and prints each on a line. */
#include "job.h"

#include "report.h"
#include "row.h"

#include <math.h>

/* Each holds up to half a gigabyte of frames on the GPU while it waits. */
#define JOBS_PREPARED_AT_ONCE 8

/* The properties for which the stock converter has a counterpart. */
#define STOCK_PROPERTIES \
  "^\\s*((antialias=\\w+|method=bilinear|crop-\\w+=\\d+|video-direction=[\\w-]+)\\s*)*$"

static char *
find_property (const char *properties, const char *name)
{
  g_autofree char *pattern = g_strdup_printf ("\\b%s=([\\w-]+)", name);
  g_auto (GStrv) parts = g_regex_split_simple (pattern, properties, 0, 0);

  return parts[0] ? g_strdup (parts[1]) : NULL;
}

static double
find_crop (const char *properties, const char *name, int length)
{
  g_autofree char *value = find_property (properties, name);
  return value ? g_ascii_strtod (value, NULL) / length : 0;
}

static View
view_of (const char *in, const char *properties)
{
  g_autofree char *caps = caps_from_shorthand (in);
  g_autofree char *nick = find_property (properties, "video-direction");
  g_autoptr (GEnumClass) directions = g_type_class_ref (GST_TYPE_VIDEO_ORIENTATION_METHOD);
  const GEnumValue *direction = nick ? g_enum_get_value_by_nick (directions, nick) : NULL;
  GstVideoInfo info = caps_video_info (caps);

  return (View){ find_crop (properties, "crop-left", info.width),
    find_crop (properties, "crop-right", info.width),
    find_crop (properties, "crop-top", info.height),
    find_crop (properties, "crop-bottom", info.height), direction ? direction->value : 0 };
}

Job *
job_new (const char *in, const char *properties, const char *out)
{
  GString *text = g_string_new (NULL);
  View view = view_of (in, properties);
  Job *job = g_new0 (Job, 1);

  g_string_printf (text, "%s ! %s%s%s", in, properties, *properties ? " ! " : "", out);
  g_string_replace (text, ASSET_DIR, "", 0);
  g_string_replace (text, KERNEL_DIR, "", 0);
  job->text = g_string_free (text, FALSE);
  job->in = g_strdup (in);
  job->out = g_strdup (out);
  job->elements = g_strconcat ("cudaprocess ", properties, NULL);
  /* The stock converter does not map tones. */
  if (g_regex_match_simple (STOCK_PROPERTIES, properties, 0, 0) && !strstr (job->text, "bt2100"))
    job->stock_elements =
        g_strdup_printf ("cudaconvertscale name=convert video-direction=%d", view.direction);
  job->conversion = (Conversion){ job->in, job->out, job->elements, .change = keep_flat_colors,
    view, .may_fail = TRUE };
  job->checks_patches = TRUE;
  job->stock_time.seconds = NAN;
  return job;
}

void
job_free (Job *job)
{
  g_free (job->text);
  g_free (job->in);
  g_free (job->out);
  g_free (job->elements);
  g_free (job->stock_elements);
  g_free (job->result.fault);
  g_free (job->stock_fault);
  g_free (job);
}

GPtrArray *
job_array_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) job_free);
}

static void
run_on_all_cores (GFunc function, gpointer *jobs, guint n_jobs)
{
  GThreadPool *threads = g_thread_pool_new (function, NULL, g_get_num_processors (), FALSE, NULL);

  for (guint i = 0; i < n_jobs; i++)
    g_thread_pool_push (threads, jobs[i], NULL);
  g_thread_pool_free (threads, FALSE, TRUE);
}

static void
compile (gpointer data, gpointer unused)
{
  const Job *job = data;
  g_autoptr (GError) error = NULL;
  g_autoptr (GstElement) element =
      gst_parse_launch_full (job->elements, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);

  if (element)
    conversion_compile (&job->conversion);
}

void
jobs_compile (GPtrArray *jobs)
{
  run_on_all_cores (compile, jobs->pdata, jobs->len);
}

void
run_warm_up (gconstpointer data)
{
  const GArray *rows = data;
  g_autoptr (GPtrArray) jobs = job_array_new ();
  double start = now_seconds ();

  for (const Row *row = (Row *) rows->data; row < (Row *) rows->data + rows->len; row++) {
    if (row->list_jobs)
      row->list_jobs (row->data, jobs);
  }
  jobs_compile (jobs);
  report_note ("compiled", "%u jobs in %.1f s, with the seed %d", jobs->len, now_seconds () - start,
      options.seed);
}

static void
prepare (gpointer data, gpointer unused)
{
  Job *job = data;
  Conversion stock = job->conversion;

  stock.elements = job->stock_elements;
  stock.stock = TRUE;
  job->run = conversion_prepare (&job->conversion);
  if (stock.elements) {
    job->stock_run = conversion_prepare (&stock);
    conversion_wait (job->stock_run);
  }
  conversion_wait (job->run);
}

static void
measure (Job *job)
{
  job->result = conversion_measure (g_steal_pointer (&job->run));
  if (job->stock_run) {
    ConversionResult stock = conversion_measure (g_steal_pointer (&job->stock_run));
    if (stock.time.exact)
      job->stock_time = stock.time;
    job->stock_fault = stock.fault;
  }
}

void
jobs_measure (GPtrArray *jobs, gboolean with_stock)
{
  for (guint i = 0; i < jobs->len; i++) {
    Job *job = jobs->pdata[i];
    if (job->stock_elements &&
        !(with_stock && stock_has ("cudaconvertscale") &&
            stock_takes ("cudaconvertscale", job->in) &&
            stock_takes ("cudaconvertscale", job->out)))
      g_clear_pointer (&job->stock_elements, g_free);
  }
  for (guint first = 0; first < jobs->len; first += JOBS_PREPARED_AT_ONCE) {
    guint count = MIN (JOBS_PREPARED_AT_ONCE, jobs->len - first);

    run_on_all_cores (prepare, jobs->pdata + first, count);
    for (guint i = first; i < first + count; i++)
      measure (jobs->pdata[i]);
  }
}

void
job_report (const Job *job, const char *label)
{
  const ConversionResult *result = &job->result;
  g_autofree char *what = g_strconcat (label ? label : "", label ? ", " : "", job->text, NULL);
  g_autoptr (GString) line = g_string_new (NULL);

  g_string_printf (line, "%.1f us%s, floor %.1f, %.1f floors, %.3g launch%s",
      result->time.seconds * 1e6, result->time.exact ? "" : " of wall time", result->floor * 1e6,
      result->time.seconds / result->floor, result->launches, result->launches == 1 ? "" : "es");
  if (!isnan (job->stock_time.seconds))
    g_string_append_printf (line, ", stock %.1f", job->stock_time.seconds * 1e6);
  if (job->stock_fault)
    g_string_append_printf (line, " (stock went wrong: %.100s)", job->stock_fault);
  report_note (what, "%s", line->str);
}

void
job_report_times (const Job *job, const char *what)
{
  report_kernel_time ("ours", what, job->result.time);
  report_kernel_time ("stock", what, job->stock_time);
  report_figure ("floor", what, job->result.floor * 1e6, "us");
}

const char *
job_fault (const Job *job)
{
  return job->checks_patches || isnan (job->result.time.seconds) ? job->result.fault : NULL;
}
