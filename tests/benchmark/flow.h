/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs streams at once: warms them up, times them, and then checks their pixels. */
#pragma once

#include "stream.h"

#include <math.h>

typedef struct {
  const Recipe *recipe;
  guint n_streams;
  double seconds;
  const Recipe *neighbour; /* one more stream, left out of the rate and the latencies */
  gboolean count_allocations;
  double catch_up_seconds; /* more warm-up, for frames that have queued behind a compile */
} FlowPlan;

/* Of the timed part, over all streams. Times are in seconds. */
typedef struct {
  double rate, neighbour_rate;
  double cores; /* CPU time over wall time, for the whole process */
  double latency_median, latency_p99, latency_most;
  double host_bytes, device_bytes; /* the most in use, above what was before the start */
  StreamStats stats;
  guint allocations;
  double rate_spread, cpu_spread; /* among slices of the time; the second is for one frame */
  double latency_spread;          /* among the frames */
  double first_frame;             /* from building the streams until each has given a frame */
} Flow;

#define FLOW_NOT_MEASURED ((Flow){ NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN })

Flow measure_flow (const FlowPlan *plan);

/* Rate, CPU and memory. */
void report_flow (const char *who, const Flow *flow);
void report_cpu (const char *who, const Flow *flow);
void report_latency (const char *who, const Flow *flow);
