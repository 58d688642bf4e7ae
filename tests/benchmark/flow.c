/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures the rate, latency, CPU time and memory of streams that run together. */
#include "flow.h"

#include "report.h"
#include "row.h"

#include <malloc.h>
#include <unistd.h>

/* Enough for pools to grow and for reused memory to be pinned. */
#define WARM_UP_FRAMES (3 * FOOTAGE_MOST_FRAMES)
#define LIVE_WARM_UP_FRAMES 8
#define N_SLICES 10

static double
cpu_seconds (void)
{
  struct timespec used;

  clock_gettime (CLOCK_PROCESS_CPUTIME_ID, &used);
  return used.tv_sec + used.tv_nsec * 1e-9;
}

static double
resident_bytes (void)
{
  g_autofree char *pages = NULL;

  if (!g_file_get_contents ("/proc/self/statm", &pages, NULL, NULL))
    fail_row ("/proc/self/statm cannot be read");
  return g_ascii_strtod (strchr (pages, ' '), NULL) * sysconf (_SC_PAGESIZE);
}

static GPtrArray *
start_streams (const FlowPlan *plan, Flow *flow)
{
  double start = now_seconds ();
  GPtrArray *streams = g_ptr_array_new_with_free_func ((GDestroyNotify) stream_free);
  guint n_streams = plan->n_streams + (plan->neighbour != NULL);

  for (guint i = 0; i < n_streams; i++) {
    Recipe recipe = i < plan->n_streams ? *plan->recipe : *plan->neighbour;
    recipe.source.phase = (double) i / n_streams;
    Stream *stream = stream_new (&recipe);
    if (plan->count_allocations)
      stream_watch_memories (stream);
    stream_set_state (stream, GST_STATE_PAUSED);
    g_ptr_array_add (streams, stream);
  }
  for (guint i = 0; i < n_streams; i++)
    stream_wait_for_preroll (streams->pdata[i]);
  for (guint i = 0; i < n_streams; i++)
    stream_set_state (streams->pdata[i], GST_STATE_PLAYING);
  for (guint i = 0; i < n_streams; i++)
    stream_wait_for_frames (streams->pdata[i], 1);
  flow->first_frame = now_seconds () - start;
  for (guint i = 0; i < n_streams; i++)
    stream_wait_for_frames (
        streams->pdata[i], plan->recipe->source.live_rate ? LIVE_WARM_UP_FRAMES : WARM_UP_FRAMES);
  g_usleep ((options.seconds / 4 + plan->catch_up_seconds) * G_USEC_PER_SEC);
  return streams;
}

typedef struct {
  double time, cpu;
  guint64 frames, neighbour_frames, new_memories;
} Reading;

static Reading
take_reading (const FlowPlan *plan, GPtrArray *streams)
{
  Reading reading = { now_seconds (), cpu_seconds () };

  for (guint i = 0; i < streams->len; i++) {
    Stream *stream = streams->pdata[i];
    *(i < plan->n_streams ? &reading.frames : &reading.neighbour_frames) +=
        bench_sink_count (stream->sink);
    reading.new_memories += g_atomic_int_get (&stream->new_memories);
  }
  return reading;
}

static void
time_streams (const FlowPlan *plan, GPtrArray *streams, Flow *flow)
{
  Reading start = take_reading (plan, streams), end = start;
  g_autoptr (GArray) rates = g_array_new (FALSE, FALSE, sizeof (double));
  g_autoptr (GArray) costs = g_array_new (FALSE, FALSE, sizeof (double));

  /* A slow machine gets more time, until a frame has arrived. */
  for (int i = 0; i < N_SLICES || end.frames == start.frames; i++) {
    Reading last = end;

    g_usleep (plan->seconds / N_SLICES * G_USEC_PER_SEC);
    end = take_reading (plan, streams);
    double n_frames = end.frames - last.frames, resident = resident_bytes ();
    double rate = n_frames / (end.time - last.time),
           cost = (end.cpu - last.cpu) / MAX (n_frames, 1);
    g_array_append_val (rates, rate);
    g_array_append_val (costs, cost);
    flow->host_bytes = MAX (flow->host_bytes, resident);
  }
  double seconds = end.time - start.time;
  flow->rate = (end.frames - start.frames) / seconds;
  flow->neighbour_rate = (end.neighbour_frames - start.neighbour_frames) / seconds;
  flow->cores = (end.cpu - start.cpu) / seconds;
  flow->rate_spread = spread_of (rates);
  flow->cpu_spread = spread_of (costs);
  flow->allocations = end.new_memories - start.new_memories;
  flow->device_bytes = gpu_used_bytes ();
  for (guint i = 0; i < streams->len; i++)
    stream_add_stats (streams->pdata[i], &flow->stats);
}

static GPtrArray *
record_latencies (const FlowPlan *plan, GPtrArray *streams)
{
  GPtrArray *records = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);

  for (guint i = 0; i < plan->n_streams; i++) {
    g_ptr_array_add (records, g_array_new (FALSE, FALSE, sizeof (double)));
    bench_sink_record_latencies (((Stream *) streams->pdata[i])->sink, records->pdata[i]);
  }
  return records;
}

static void
summarize_latencies (GPtrArray *records, GPtrArray *streams, Flow *flow)
{
  g_autoptr (GArray) all = g_array_new (FALSE, FALSE, sizeof (double));

  for (guint i = 0; i < records->len; i++) {
    GArray *record = records->pdata[i];
    bench_sink_record_latencies (((Stream *) streams->pdata[i])->sink, NULL);
    g_array_append_vals (all, record->data, record->len);
  }
  flow->latency_median = percentile (all, 50);
  flow->latency_p99 = percentile (all, 99);
  flow->latency_most = percentile (all, 100);
  flow->latency_spread = spread_of (all);
}

/* The frames are caught while every stream still runs at full speed. */
static void
finish_and_check (GPtrArray *streams)
{
  guint n_frames = streams->len > 1 ? 1 : 4;
  g_autofree guint *counts = g_new (guint, streams->len);
  Stream **all = (Stream **) streams->pdata;

  for (guint i = 0; i < streams->len; i++) {
    bench_sink_hold (all[i]->sink, n_frames);
    counts[i] = bench_sink_count (all[i]->sink);
  }
  for (guint i = 0; i < streams->len; i++) {
    stream_wait_for_frames (all[i], counts[i] + n_frames);
    bench_source_finish (all[i]->source);
  }
  for (guint i = 0; i < streams->len; i++)
    report_fault (
        all[i]->recipe.elements, all[i]->recipe.stock, stream_find_fault (all[i], n_frames));
}

Flow
measure_flow (const FlowPlan *plan)
{
  Flow flow = { 0 };

  cudapipe_wait_for_cleanup ();
  malloc_trim (0);
  double host_before = resident_bytes (), device_before = gpu_used_bytes ();

  g_autoptr (GPtrArray) streams = start_streams (plan, &flow);
  g_autoptr (GPtrArray) latencies = record_latencies (plan, streams);
  time_streams (plan, streams, &flow);
  summarize_latencies (latencies, streams, &flow);
  finish_and_check (streams);
  flow.host_bytes -= host_before;
  flow.device_bytes -= device_before;
  return flow;
}

void
report_flow (const char *who, const Flow *flow)
{
  report_with_spread (who, "rate", flow->rate, flow->rate_spread, "fps");
  report_cpu (who, flow);
  report_figure (who, "peak host memory", flow->host_bytes / 1e6, "MB");
  report_figure (who, "peak GPU memory", flow->device_bytes / 1e6, "MB");
}

void
report_cpu (const char *who, const Flow *flow)
{
  report_with_spread (
      who, "CPU a frame", flow->cores / flow->rate * 1e6, flow->cpu_spread * 1e6, "us");
}

void
report_latency (const char *who, const Flow *flow)
{
  report_with_spread (
      who, "median latency", flow->latency_median * 1e6, flow->latency_spread * 1e6, "us");
  report_figure (who, "p99 latency", flow->latency_p99 * 1e6, "us");
}
