/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The benchmark's sink, which maps, counts, times and holds frames. */
#include "sink.h"

#include "gpu.h"
#include "report.h"
#include "source.h"

#include <gst/video/video.h>

struct _BenchSink {
  GstBaseSink parent;
  gboolean accepts_video_meta;
  GstMapFlags map_mode; /* 0 for CUDA memory */

  GMutex lock;
  guint count, n_to_hold;
  double first_arrival;
  GArray *latencies;
  GQueue held;
};

G_DEFINE_TYPE (BenchSink, bench_sink, GST_TYPE_BASE_SINK)

#define LOCK(self) g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&(self)->lock)

void
bench_sink_accept_video_meta (BenchSink *self, gboolean accept)
{
  self->accepts_video_meta = accept;
}

guint
bench_sink_count (BenchSink *self)
{
  LOCK (self);
  return self->count;
}

double
bench_sink_first_arrival (BenchSink *self)
{
  LOCK (self);
  return self->first_arrival;
}

void
bench_sink_record_latencies (BenchSink *self, GArray *latencies)
{
  LOCK (self);
  self->latencies = latencies;
}

void
bench_sink_hold (BenchSink *self, guint n_frames)
{
  LOCK (self);
  self->n_to_hold = n_frames;
}

GstBuffer *
bench_sink_take (BenchSink *self)
{
  LOCK (self);
  return g_queue_pop_tail (&self->held);
}

static gboolean
set_caps (GstBaseSink *sink, GstCaps *caps)
{
  const GstCapsFeatures *features = gst_caps_get_features (caps, 0);

  BENCH_SINK (sink)->map_mode = gst_caps_features_contains (features, "memory:CUDAMemory") ? 0
      : gst_caps_features_contains (features, "memory:GLMemory") ? GST_MAP_READ | MAP_AS_TEXTURE
                                                                 : GST_MAP_READ;
  return TRUE;
}

static gboolean
propose_allocation (GstBaseSink *sink, GstQuery *query)
{
  if (BENCH_SINK (sink)->accepts_video_meta)
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  return TRUE;
}

static GstFlowReturn
render (GstBaseSink *sink, GstBuffer *buffer)
{
  BenchSink *self = BENCH_SINK (sink);
  GstMapInfo map;

  if (self->map_mode) {
    if (!gst_buffer_map (buffer, &map, self->map_mode))
      fail_row ("the sink cannot map a frame");
    gst_buffer_unmap (buffer, &map);
  }
  double now = now_seconds (), latency = now - (double) GST_BUFFER_OFFSET_END (buffer) / GST_SECOND;

  LOCK (self);
  if (self->count++ == 0)
    self->first_arrival = now;
  if (self->latencies)
    g_array_append_val (self->latencies, latency);
  if (self->n_to_hold)
    g_queue_push_tail (&self->held, gst_buffer_ref (buffer));
  if (self->held.length > self->n_to_hold)
    gst_buffer_unref (g_queue_pop_head (&self->held));
  return GST_FLOW_OK;
}

static gboolean
stop (GstBaseSink *sink)
{
  LOCK (BENCH_SINK (sink));
  g_queue_clear_full (&BENCH_SINK (sink)->held, (GDestroyNotify) gst_buffer_unref);
  return TRUE;
}

static void
bench_sink_finalize (GObject *object)
{
  g_mutex_clear (&BENCH_SINK (object)->lock);
  G_OBJECT_CLASS (bench_sink_parent_class)->finalize (object);
}

static void
bench_sink_class_init (BenchSinkClass *klass)
{
  static GstStaticPadTemplate pad =
      GST_STATIC_PAD_TEMPLATE ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);
  GstBaseSinkClass *sink_class = GST_BASE_SINK_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = bench_sink_finalize;
  sink_class->set_caps = set_caps;
  sink_class->propose_allocation = propose_allocation;
  sink_class->render = render;
  sink_class->stop = stop;
  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &pad);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Benchmark sink", "Sink",
      "Maps, counts and times frames", "The gst-cudapipe developers");
}

static void
bench_sink_init (BenchSink *self)
{
  g_mutex_init (&self->lock);
  gst_base_sink_set_sync (GST_BASE_SINK (self), FALSE);
  gst_base_sink_set_last_sample_enabled (GST_BASE_SINK (self), FALSE);
}
