/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A sink that maps every frame of system or GL memory, since the stock download finishes its copy
 * only then. Any thread may call these functions. */
#pragma once

#include <gst/base/gstbasesink.h>

G_DECLARE_FINAL_TYPE (BenchSink, bench_sink, BENCH, SINK, GstBaseSink)

void bench_sink_accept_video_meta (BenchSink *self, gboolean accept);
guint bench_sink_count (BenchSink *self);
/* When the first frame had been mapped, on the clock of now_seconds. */
double bench_sink_first_arrival (BenchSink *self);

/* Appends each frame's latency, in seconds, until this is called again with NULL. */
void bench_sink_record_latencies (BenchSink *self, GArray *latencies);

/* From now on, holds the last frames. */
void bench_sink_hold (BenchSink *self, guint n_frames);
/* The newest of them, which the sink then forgets, or NULL. */
GstBuffer *bench_sink_take (BenchSink *self);
