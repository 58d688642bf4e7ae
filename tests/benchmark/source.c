/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The benchmark's source, which supplies prepared frames in each kind of memory. */
#include "source.h"

#include "gpu.h"
#include "report.h"
#include "row.h"

#include <math.h>

struct _BenchSource {
  GstPushSrc parent;
  SourceSettings settings;
  GstCaps *caps;
  GPtrArray *reused; /* of GstBuffer */
  guint n_pushed, n_filled;
  int finished;
};

G_DEFINE_TYPE (BenchSource, bench_source, GST_TYPE_PUSH_SRC)

static GQuark filled_with; /* on a memory: 1 + the index of the frame in it */
static GQuark filled_from; /* and that frame's footage */

guint
frames_to_defeat_cache (gsize frame_bytes)
{
  return options.shrink > 1 ? 2 : CLAMP ((120 << 20) / frame_bytes + 1, 2, 256);
}

static gboolean
is_on_device (Supply supply)
{
  return supply == SUPPLY_CUDA_MEMORY || supply == SUPPLY_ONE_CUDA_FRAME;
}

static void
update_caps (BenchSource *self)
{
  const SourceSettings *settings = &self->settings;

  gst_clear_caps (&self->caps);
  self->caps = gst_caps_copy (settings->footage->caps);
  gst_caps_set_simple (self->caps, "framerate", GST_TYPE_FRACTION,
      settings->live_rate ? settings->live_rate : 60, 1, NULL);
  if (is_on_device (settings->supply))
    gst_caps_set_features_simple (self->caps, gst_caps_features_from_string ("memory:CUDAMemory"));
  if (settings->supply == SUPPLY_GL_MEMORY)
    gst_caps_set_features_simple (self->caps, gst_caps_features_from_string ("memory:GLMemory"));
}

void
bench_source_configure (BenchSource *self, const SourceSettings *settings)
{
  self->settings = *settings;
  update_caps (self);
  gst_base_src_set_live (GST_BASE_SRC (self), settings->live_rate > 0);
}

void
bench_source_finish (BenchSource *self)
{
  g_atomic_int_set (&self->finished, TRUE);
}

static gboolean
negotiate (GstBaseSrc *source)
{
  return gst_base_src_set_caps (source, BENCH_SOURCE (source)->caps);
}

static gboolean
decide_allocation (GstBaseSrc *source, GstQuery *query)
{
  Supply supply = BENCH_SOURCE (source)->settings.supply;

  while (gst_query_get_n_allocation_pools (query) &&
      (supply == SUPPLY_REUSED_MEMORY || supply == SUPPLY_NEW_MEMORY))
    gst_query_remove_nth_allocation_pool (query, 0);
  return GST_BASE_SRC_CLASS (bench_source_parent_class)->decide_allocation (source, query);
}

static GstBuffer *
acquire (GstBufferPool *pool)
{
  GstBuffer *buffer = NULL;

  if (!pool)
    fail_row ("the source was offered no pool");
  gst_buffer_pool_acquire_buffer (pool, &buffer, NULL);
  return buffer;
}

static GstBuffer *
wrap_frame (const Footage *footage, guint index)
{
  GstBuffer *buffer = gst_buffer_new ();

  gst_buffer_append_memory (buffer, footage_wrap (footage, index));
  GST_BUFFER_OFFSET (buffer) = index;
  return buffer;
}

static GstVideoFrame
map_frame (const Footage *footage, GstBuffer *buffer, GstMapFlags mode)
{
  GstVideoFrame frame;

  if (!gst_video_frame_map (&frame, &footage->info, buffer, mode))
    fail_row ("the source cannot map a frame");
  return frame;
}

static void
touch_frame (const Footage *footage, GstBuffer *buffer, GstMapFlags mode)
{
  GstVideoFrame frame = map_frame (footage, buffer, mode);
  gst_video_frame_unmap (&frame);
}

static void
fill_on_host (const Footage *footage, GstBuffer *buffer, guint index)
{
  g_autoptr (GstBuffer) original = wrap_frame (footage, index);
  GstVideoFrame from = map_frame (footage, original, GST_MAP_READ);
  GstVideoFrame to = map_frame (footage, buffer, GST_MAP_WRITE);

  gst_video_frame_copy (&to, &from);
  gst_video_frame_unmap (&from);
  gst_video_frame_unmap (&to);
}

/* Maps every frame for writing, as a real source must, but fills each memory only once. */
static GstBuffer *
take_from_pool (BenchSource *self)
{
  const Footage *footage = self->settings.footage;
  GstMapFlags kind = self->settings.supply == SUPPLY_GL_MEMORY ? MAP_AS_TEXTURE : 0;
  g_autoptr (GstBufferPool) pool = gst_base_src_get_buffer_pool (GST_BASE_SRC (self));
  GstBuffer *buffer = acquire (pool);

  if (!buffer)
    return NULL;
  GstMiniObject *memory = GST_MINI_OBJECT_CAST (gst_buffer_peek_memory (buffer, 0));
  guint number = GPOINTER_TO_UINT (gst_mini_object_get_qdata (memory, filled_with));
  if (!number || gst_mini_object_get_qdata (memory, filled_from) != footage) {
    number = 1 + self->n_filled++ % footage->n_frames;
    fill_on_host (footage, buffer, number - 1);
    touch_frame (footage, buffer, GST_MAP_READ | kind); /* which uploads a texture */
    gst_mini_object_set_qdata (memory, filled_with, GUINT_TO_POINTER (number), NULL);
    gst_mini_object_set_qdata (memory, filled_from, (gpointer) footage, NULL);
  }
  touch_frame (footage, buffer, GST_MAP_WRITE | kind);
  GST_BUFFER_OFFSET (buffer) = number - 1;
  return buffer;
}

/* A map for the CPU would allocate pinned memory for each frame, which is slow. */
static void
fill_on_device (BenchSource *self, GstBuffer *buffer, guint index)
{
  const GstVideoInfo *info = &self->settings.footage->info;
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;
  g_autoptr (GError) error = NULL;
  g_autoptr (CudapipeFrame) frame =
      cudapipe_frame_begin (buffer, self->caps, GST_MAP_WRITE, NULL, &error);

  if (!frame || !cudapipe_guard_enter (&guard, cudapipe_frame_get_context (frame), &error))
    fail_row ("%s", error->message);
  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES (info); plane++) {
    CUDA_MEMCPY2D copy = {
      .srcMemoryType = CU_MEMORYTYPE_HOST,
      .srcHost = self->settings.footage->frames[index] + info->offset[plane],
      .srcPitch = info->stride[plane],
      .dstMemoryType = CU_MEMORYTYPE_DEVICE,
      .dstDevice = cudapipe_frame_get_plane (frame, plane),
      .dstPitch = cudapipe_frame_get_pitch (frame, plane),
      .Height = plane_rows (info, plane),
    };
    copy.WidthInBytes = MIN (copy.srcPitch, copy.dstPitch);
    CU (cuMemcpy2D, &copy);
  }
  CU (cuStreamSynchronize, NULL);
}

static void
prepare_device_frames (BenchSource *self)
{
  const Footage *footage = self->settings.footage;
  g_autoptr (GstBufferPool) pool = gst_base_src_get_buffer_pool (GST_BASE_SRC (self));
  guint n_frames = self->settings.supply == SUPPLY_ONE_CUDA_FRAME
      ? 1
      : frames_to_defeat_cache (footage->info.size);
  g_autoptr (GError) error = NULL;

  if (!pool && !(pool = cudapipe_buffer_pool_new (gpu_context (), self->caps, &error)))
    fail_row ("%s", error->message);
  for (guint i = 0; i < n_frames; i++) {
    GstBuffer *buffer = acquire (pool);
    if (!buffer)
      fail_row ("the source cannot allocate its frames on the GPU");
    GST_BUFFER_OFFSET (buffer) = i % footage->n_frames;
    fill_on_device (self, buffer, i % footage->n_frames);
    g_ptr_array_add (self->reused, buffer);
  }
}

static GstBuffer *
next_frame (BenchSource *self)
{
  const Footage *footage = self->settings.footage;
  Supply supply = self->settings.supply;

  if (supply == SUPPLY_OFFERED_POOL || supply == SUPPLY_GL_MEMORY)
    return take_from_pool (self);
  if (supply == SUPPLY_NEW_MEMORY)
    return wrap_frame (footage, self->n_pushed % footage->n_frames);
  if (supply == SUPPLY_REUSED_MEMORY && self->reused->len < footage->n_frames)
    g_ptr_array_add (self->reused, wrap_frame (footage, self->reused->len));
  if (is_on_device (supply) && self->reused->len == 0)
    prepare_device_frames (self);
  return gst_buffer_copy (self->reused->pdata[self->n_pushed % self->reused->len]);
}

static void
sleep_until_due (const SourceSettings *settings)
{
  double intervals = now_seconds () * settings->live_rate - settings->phase;
  g_usleep (ceil ((floor (intervals) + 1 - intervals) / settings->live_rate * G_USEC_PER_SEC));
}

static GstFlowReturn
follow_director (BenchSource *self, double *due)
{
  const Footage *footage =
      self->settings.director (self->settings.director_data, self->n_pushed, due);

  if (!footage)
    return GST_FLOW_EOS;
  if (footage == self->settings.footage)
    return GST_FLOW_OK;
  self->settings.footage = footage;
  update_caps (self);
  return gst_base_src_negotiate (GST_BASE_SRC (self)) ? GST_FLOW_OK : GST_FLOW_NOT_NEGOTIATED;
}

static GstFlowReturn
create (GstPushSrc *source, GstBuffer **out)
{
  BenchSource *self = BENCH_SOURCE (source);
  double due = 0;

  if (g_atomic_int_get (&self->finished))
    return GST_FLOW_EOS;
  if (self->settings.director) {
    GstFlowReturn flow = follow_director (self, &due);
    if (flow != GST_FLOW_OK)
      return flow;
  } else if (self->settings.live_rate) {
    sleep_until_due (&self->settings);
  }
  *out = next_frame (self);
  if (!*out)
    return GST_FLOW_FLUSHING;
  GST_BUFFER_DURATION (*out) =
      GST_SECOND / (self->settings.live_rate ? self->settings.live_rate : 60);
  GST_BUFFER_PTS (*out) = self->n_pushed++ * GST_BUFFER_DURATION (*out);
  GST_BUFFER_OFFSET_END (*out) = (due ? due : now_seconds ()) * GST_SECOND;
  return GST_FLOW_OK;
}

static void
bench_source_finalize (GObject *object)
{
  g_ptr_array_unref (BENCH_SOURCE (object)->reused);
  gst_clear_caps (&BENCH_SOURCE (object)->caps);
  G_OBJECT_CLASS (bench_source_parent_class)->finalize (object);
}

static void
bench_source_class_init (BenchSourceClass *klass)
{
  static GstStaticPadTemplate pad =
      GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);

  filled_with = g_quark_from_static_string ("bench-filled-with");
  filled_from = g_quark_from_static_string ("bench-filled-from");
  G_OBJECT_CLASS (klass)->finalize = bench_source_finalize;
  GST_BASE_SRC_CLASS (klass)->negotiate = negotiate;
  GST_BASE_SRC_CLASS (klass)->decide_allocation = decide_allocation;
  GST_PUSH_SRC_CLASS (klass)->create = create;
  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &pad);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Benchmark source", "Source",
      "Pushes frames that were filled beforehand", "The gst-cudapipe developers");
}

static void
bench_source_init (BenchSource *self)
{
  self->reused = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
  gst_base_src_set_format (GST_BASE_SRC (self), GST_FORMAT_TIME);
}
