/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs streams at once: warms them up, times them, and then checks their pixels. */
#pragma once

#include "stream.h"

typedef struct {
  const Recipe *recipe;
  guint n_streams;
  double seconds;
  const Recipe *neighbour; /* one more stream, left out of the rate and the latencies */
  gboolean count_allocations;
} FlowPlan;

/* Of the timed part, over all streams. Times are in seconds. */
typedef struct {
  double rate, neighbour_rate;
  double cores; /* CPU time over wall time, for the whole process */
  double latency_median, latency_p99, latency_most;
  double host_bytes, device_bytes; /* the most in use, above what was before the start */
  StreamStats stats;
  guint allocations;
} Flow;

Flow measure_flow (const FlowPlan *plan);

/* Rate, CPU and memory. */
void report_flow (const char *who, const Flow *flow);
void report_latency (const char *who, const Flow *flow);
