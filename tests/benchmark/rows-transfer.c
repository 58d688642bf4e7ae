/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One stream up to the GPU and down again, beside the link and the stock elements. */
#include "ceilings.h"
#include "flow.h"
#include "report.h"
#include "row.h"

#include <math.h>

#define UHD "NV12:3840x2160"

typedef struct {
  const char *in, *out; /* no `out` if nothing is converted */
  Supply supply;
  int live_rate;

  /* Targets, 0 where there is none. Of a pair, the second is the more ambitious. */
  double share_of_link[2], times_stock, share_of_stock_cpu[2];
  gboolean pools_settle;
} Transfer;

typedef struct {
  const Transfer *transfer;
  Footage *footage;
  char *out;
} Job;

static Job
job_of (const Transfer *transfer)
{
  g_autofree char *in = caps_from_shorthand (transfer->in);

  return (Job){ transfer, footage_new (in, FOOTAGE_MOST_FRAMES, FALSE),
    caps_from_shorthand (transfer->out ? transfer->out : transfer->in) };
}

static void
job_clear (Job *job)
{
  footage_free (job->footage);
  g_free (job->out);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Job, job_clear)

static SourceSettings
source_of (const Job *job)
{
  return (SourceSettings){ job->footage, job->transfer->supply, job->transfer->live_rate };
}

/* Naming CUDA memory stops the stock pair from agreeing to pass system memory through. */
static char *
describe (const Job *job, gboolean stock, gboolean queues)
{
  const char *link =
      queues ? " ! queue max-size-buffers=4 max-size-bytes=0 max-size-time=0 ! " : " ! ";
  GString *text = g_string_new (stock ? "cudaupload" : "cudapipeupload");

  if (stock)
    g_string_append (text, " ! video/x-raw(memory:CUDAMemory)");
  if (job->transfer->out)
    g_string_append_printf (text, "%s%s", link, stock ? "cudaconvertscale" : "cudaprocess");
  if (stock && job->transfer->out)
    g_string_append (text, " ! video/x-raw(memory:CUDAMemory)");
  g_string_append_printf (
      text, "%s%s ! %s", link, stock ? "cudadownload" : "cudapipedownload", job->out);
  return g_string_free (text, FALSE);
}

static Flow
measure_ours (const Job *job, double seconds)
{
  g_autofree char *elements = describe (job, FALSE, FALSE);
  Recipe recipe = { source_of (job), elements };

  return measure_flow (
      &(FlowPlan){ &recipe, 1, seconds, .count_allocations = job->transfer->pools_settle });
}

/* The fastest of four set-ups or, when live, the one with the least latency. */
static Flow
measure_stock (const Job *job, double seconds)
{
  static const char *const set_ups[] = { "plain", "queues", "video meta", "queues and video meta" };
  Flow best = FLOW_NOT_MEASURED;
  g_autoptr (GString) tried = g_string_new (NULL);
  gboolean live = job->transfer->live_rate > 0;

  if (!stock_has ("cudaupload") || (job->transfer->out && !stock_has ("cudaconvertscale")))
    return best;
  for (guint i = 0; i < G_N_ELEMENTS (set_ups); i++) {
    g_autofree char *elements = describe (job, TRUE, i & 1);
    Recipe recipe = { source_of (job), elements, .stock = TRUE, .video_meta = i & 2 };
    Flow flow = measure_flow (&(FlowPlan){ &recipe, 1, seconds });

    g_string_append_printf (tried, "%s%s %.0f %s", i ? ", " : "", set_ups[i],
        live ? flow.latency_median * 1e6 : flow.rate, live ? "us" : "fps");
    if (i == 0 || (live ? flow.latency_median < best.latency_median : flow.rate > best.rate))
      best = flow;
  }
  report_note ("stock set-ups", "%s", tried->str);
  return best;
}

static void
report_pair (const char *what, double value, Bound bound, const double targets[2])
{
  for (int i = 0; i < 2 && targets[i]; i++)
    report_target (what, value, bound, targets[i]);
}

static void
run_transfer (gconstpointer data)
{
  const Transfer *transfer = data;
  g_auto (Job) job = job_of (transfer);
  gsize up = job.footage->info.size, down = caps_frame_bytes (job.out);

  measure_link ("up", up, 0);
  measure_link ("down", 0, down);
  double link = measure_link ("rate", up, down);

  Flow ours = measure_ours (&job, options.seconds);
  report_flow ("ours", &ours);
  report_pair ("share of the link", ours.rate / link, AT_LEAST, transfer->share_of_link);
  if (transfer->pools_settle) {
    report_target ("frames in the largest pool", ours.stats.pool_frames, AT_MOST, 6);
    report_target ("allocations in steady state", ours.allocations, AT_MOST, 0);
  }

  Flow stock = measure_stock (&job, options.seconds);
  report_flow ("stock", &stock);
  if (transfer->times_stock)
    report_target ("times stock's rate", ours.rate / stock.rate, AT_LEAST, transfer->times_stock);
  report_pair ("share of stock's CPU a frame", ours.cores / ours.rate / (stock.cores / stock.rate),
      AT_MOST, transfer->share_of_stock_cpu);
}

static void
run_live (gconstpointer data)
{
  const Transfer *transfer = data;
  g_auto (Job) job = job_of (transfer);

  Flow ours = measure_ours (&job, 8 * options.seconds);
  report_cpu ("ours", &ours);
  report_latency ("ours", &ours);
  report_target ("longest latency, in frames", ours.latency_most * transfer->live_rate, AT_MOST, 1);

  Flow stock = measure_stock (&job, options.seconds);
  report_cpu ("stock", &stock);
  report_latency ("stock", &stock);
  report_target ("median over stock's", ours.latency_median / stock.latency_median, AT_MOST, 0.4);
  report_target ("p99 over stock's median", ours.latency_p99 / stock.latency_median, AT_MOST, 1);
}

const Row transfer_rows[] = {
  { "transfer/4k", "4K NV12 up and down, from the offered pool", run_transfer,
      &(const Transfer){ UHD, .share_of_link = { 0.85, 0.95 }, .times_stock = 3.5,
          .share_of_stock_cpu = { 0.2, 0.1 }, .pools_settle = TRUE } },
  { "transfer/1080p", "1080p NV12 up and down, from the offered pool", run_transfer,
      &(const Transfer){ "NV12:1920x1080", .share_of_link = { 0.75, 0.9 }, .times_stock = 3,
          .pools_settle = TRUE } },
  { "transfer/360p", "360p NV12 up and down, from the offered pool", run_transfer,
      &(const Transfer){ "NV12:640x360", .times_stock = 3 } },
  { "transfer/4k-reused", "4K NV12 up and down, from the source's own reused memory", run_transfer,
      &(const Transfer){ UHD, .supply = SUPPLY_REUSED_MEMORY, .share_of_link = { 0.75 } } },
  { "transfer/4k-new", "4K NV12 up and down, from a new memory for each frame", run_transfer,
      &(const Transfer){ UHD, .supply = SUPPLY_NEW_MEMORY, .times_stock = 2.5 } },
  { "transfer/4k-convert", "4K NV12 up, to 1080p RGBA, and down", run_transfer,
      &(const Transfer){ UHD, "RGBA:1920x1080", .times_stock = 3.5, .pools_settle = TRUE } },
  { "live/4k", "4K NV12 up and down at 60 fps", run_live,
      &(const Transfer){ UHD, .live_rate = 60 } },
  { NULL },
};
