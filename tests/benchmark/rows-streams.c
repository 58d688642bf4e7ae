/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Many streams in one process. */
#include "ceilings.h"
#include "flow.h"
#include "report.h"
#include "row.h"

static Footage *
new_hd_footage (void)
{
  g_autofree char *caps = caps_from_shorthand ("NV12:1920x1080");
  return footage_new (caps, FOOTAGE_MOST_FRAMES, FALSE);
}

static guint
at_most_allowed (guint n_streams)
{
  return MIN (n_streams, (guint) options.most_streams);
}

static void
run_scaling (gconstpointer data)
{
  static const guint counts[] = { 1, 16, 160 };
  g_autoptr (Footage) footage = new_hd_footage ();
  Recipe recipe = { { footage }, "cudapipeupload ! cudapipedownload ! video/x-raw" };
  double slowest = G_MAXDOUBLE, fastest = 0, rate_of_one = 0, rate_of_most = 0, bytes_of_one = 0,
         most_bytes = 0;

  measure_link ("rate", footage->info.size, footage->info.size);
  for (guint i = 0; i < G_N_ELEMENTS (counts); i++) {
    guint n_streams = at_most_allowed (counts[i]);
    g_autofree char *who = g_strdup_printf ("ours x%u", n_streams);
    Flow flow = measure_flow (&(FlowPlan){ &recipe, n_streams, 2 * options.seconds });
    double bytes = (double) flow.stats.pool_bytes / n_streams;

    report_flow (who, &flow);
    if (n_streams < counts[i]) {
      g_autofree char *left_out = g_strdup_printf ("ours x%u", counts[i]);
      report_flow (left_out, &FLOW_NOT_MEASURED);
    }
    slowest = MIN (slowest, flow.rate);
    fastest = MAX (fastest, flow.rate);
    rate_of_one = i == 0 ? flow.rate : rate_of_one;
    rate_of_most = flow.rate;
    bytes_of_one = i == 0 ? bytes : bytes_of_one;
    most_bytes = MAX (most_bytes, bytes);
  }
  report_target (
      "total of the most streams over one stream's", rate_of_most / rate_of_one, AT_LEAST, 0.9);
  report_target ("slowest total over the fastest", slowest / fastest, AT_LEAST, 0.9);
  report_target (
      "pool bytes a stream, over a lone stream's", most_bytes / bytes_of_one, AT_MOST, 1.25);
}

static void
run_tensors (gconstpointer data)
{
  g_autoptr (Footage) footage = new_hd_footage ();
  g_autofree char *tensor = caps_from_shorthand ("float16:640x640");
  g_autofree char *on_device = caps_in_memory (tensor, "memory:CUDAMemory");
  g_autofree char *elements = g_strconcat ("cudapipeupload ! cudaprocess ! ", on_device, NULL);
  Recipe recipe = { { footage }, elements };
  double link = measure_link ("rate", footage->info.size, 0);

  Flow flow = measure_flow (&(FlowPlan){ &recipe, at_most_allowed (16), 2 * options.seconds });
  report_flow ("ours", &flow);
  report_target ("share of the link's upload rate", flow.rate / link, AT_LEAST, 0.85);
}

static void
run_slow_neighbour (gconstpointer data)
{
  g_autoptr (Footage) footage = new_hd_footage ();
  g_autoptr (CudapipeContext) context = gpu_new_foreign_context ();
  Recipe quick = { { footage, .live_rate = 30 },
    "cudapipeupload ! cudaprocess ! cudapipedownload ! video/x-raw,format=RGBA",
    .context = context };
  Recipe slow = quick;
  guint n_streams = at_most_allowed (16);
  FlowPlan plan = { &quick, n_streams - 1, 3 * options.seconds, &quick };

  Flow calm = measure_flow (&plan);
  report_latency ("no slow kernel", &calm);

  slow.elements = "cudapipeupload ! cudaprocess kernel=\"" KERNEL_DIR "slow.cu"
                  "\" ! cudapipedownload ! video/x-raw,format=RGBA";
  plan.neighbour = &slow;
  Flow flow = measure_flow (&plan);
  report_latency ("beside it", &flow);
  report_figure ("slow stream", "rate", flow.neighbour_rate, "fps");
  report_target ("share of a core a stream", flow.cores / n_streams, AT_MOST, 0.05);
  report_target ("median over that with no slow kernel", flow.latency_median / calm.latency_median,
      AT_MOST, 1.25);
  report_target (
      "p99 over that with no slow kernel", flow.latency_p99 / calm.latency_p99, AT_MOST, 2);
}

const Row stream_rows[] = {
  { "streams/tensors", "16 streams of 1080p NV12 up and to 640x640 FP16 tensors", run_tensors },
  { "streams/slow-neighbour",
      "16 streams of 1080p at 30 fps, one with a 25 ms kernel, in an application's context",
      run_slow_neighbour },
  { "streams/scaling", "1, 16 and 160 streams of 1080p NV12 up and down", run_scaling },
  { NULL },
};
