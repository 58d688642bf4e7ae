/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The buffer pool that other elements and applications fill. Each buffer is new, and its memory
 * comes from a recycler. */
#include "memory/pool.h"

#include "cuda/debug.h"
#include "video/layout.h"
#include "memory/recycler.h"

#include <cudapipe/buffer.h>

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-pool", "Buffer pools")

/* Some producers write a little past a frame's end, as pngdec does by 2 bytes. malloc's rounding
 * hides that, but pinned memory can end exactly where a page does. */
#define OVERRUN_BYTES 64

G_DECLARE_FINAL_TYPE (CudapipePool, cudapipe_pool, CUDAPIPE, POOL, GstBufferPool)

struct _CudapipePool {
  GstBufferPool parent;

  CudapipeContext *context;
  CudapipeLayout layout;
  GstVideoInfo placed;
  GstVideoAlignment alignment;
  GstAllocationParams params; /* of host memory */
  gboolean add_meta;
  guint max_buffers;

  /* Under the object lock. */
  CudapipeRecycler *recycler;
  guint n_out;
  GCond returned;
};

G_DEFINE_TYPE (CudapipePool, cudapipe_pool, GST_TYPE_BUFFER_POOL)

static const char **
get_options (GstBufferPool *pool)
{
  static const char *options[] = { GST_BUFFER_POOL_OPTION_VIDEO_META,
    GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT, NULL };
  return options;
}

static gboolean
place_in_host_memory (CudapipePool *self, GstStructure *config)
{
  self->placed = self->layout.info;
  gst_buffer_pool_config_get_allocator (config, NULL, &self->params);
  self->params.padding += OVERRUN_BYTES;
  self->add_meta = gst_buffer_pool_config_has_option (config, GST_BUFFER_POOL_OPTION_VIDEO_META);

  if (self->add_meta && self->layout.media == CUDAPIPE_MEDIA_VIDEO &&
      gst_buffer_pool_config_has_option (config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT)) {
    gst_buffer_pool_config_get_video_alignment (config, &self->alignment);
    for (int plane = 0; plane < GST_VIDEO_MAX_PLANES; plane++)
      self->alignment.stride_align[plane] |= self->params.align;
    if (!gst_video_info_align (&self->placed, &self->alignment))
      return FALSE;
    gst_buffer_pool_config_set_video_alignment (config, &self->alignment);
  }
  return TRUE;
}

static gboolean
set_config (GstBufferPool *pool, GstStructure *config)
{
  CudapipePool *self = CUDAPIPE_POOL (pool);
  g_autoptr (GError) error = NULL;
  GstCaps *caps = NULL;
  guint size = 0, min_buffers = 0;

  gst_buffer_pool_config_get_params (config, &caps, &size, &min_buffers, &self->max_buffers);
  if (!cudapipe_layout_from_caps (&self->layout, caps, &error)) {
    GST_WARNING_OBJECT (self, "%s", error->message);
    return FALSE;
  }

  gst_video_alignment_reset (&self->alignment);
  if (self->layout.on_device) {
    self->placed = cudapipe_layout_device_info (&self->layout);
    self->add_meta = TRUE;
  } else if (place_in_host_memory (self, config)) {
    self->placed.size = MAX (self->placed.size, size);
  } else {
    return FALSE;
  }

  GST_DEBUG_OBJECT (self, "Configured for %" G_GSIZE_FORMAT " bytes of %s memory: %" GST_PTR_FORMAT,
      self->placed.size, self->layout.on_device ? "device" : "pinned", caps);
  gst_buffer_pool_config_set_params (
      config, caps, MIN (self->placed.size, G_MAXUINT), min_buffers, self->max_buffers);
  return GST_BUFFER_POOL_CLASS (cudapipe_pool_parent_class)->set_config (pool, config);
}

static gboolean
start (GstBufferPool *pool)
{
  CudapipePool *self = CUDAPIPE_POOL (pool);

  GST_OBJECT_LOCK (self);
  self->recycler = self->layout.on_device
      ? cudapipe_recycler_new_device (self->context, &self->placed)
      : cudapipe_recycler_new_pinned (
            self->context, self->params.prefix + self->placed.size + self->params.padding);
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static gboolean
stop (GstBufferPool *pool)
{
  CudapipePool *self = CUDAPIPE_POOL (pool);

  GST_OBJECT_LOCK (self);
  CudapipeRecycler *recycler = g_steal_pointer (&self->recycler);
  GST_OBJECT_UNLOCK (self);
  g_clear_pointer (&recycler, cudapipe_recycler_close);
  return TRUE;
}

/* We never ask for a maximum, but honour one that the pool's user has configured. */
static GstFlowReturn
reserve (CudapipePool *self, gboolean may_wait)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));

  while (!GST_BUFFER_POOL_IS_FLUSHING (GST_BUFFER_POOL (self))) {
    if (self->max_buffers == 0 || self->n_out < self->max_buffers) {
      self->n_out++;
      return GST_FLOW_OK;
    }
    if (!may_wait)
      return GST_FLOW_EOS;
    g_cond_wait (&self->returned, GST_OBJECT_GET_LOCK (self));
  }
  return GST_FLOW_FLUSHING;
}

static void
unreserve (CudapipePool *self)
{
  GST_OBJECT_LOCK (self);
  self->n_out--;
  if (self->max_buffers)
    g_cond_signal (&self->returned);
  GST_OBJECT_UNLOCK (self);
}

/* If pinning fails, a source can still work in plain memory. cudaupload then meets the same failure
 * and reports it on the bus, which a pool cannot. */
static GstMemory *
take_memory (CudapipePool *self)
{
  g_autoptr (GError) error = NULL;
  GstMemory *memory = cudapipe_recycler_take (self->recycler, &error);

  if (error)
    GST_ERROR_OBJECT (self, "%s", error->message);
  if (self->layout.on_device)
    return memory;
  if (!memory)
    return gst_allocator_alloc (NULL, self->placed.size, &self->params);
  gst_memory_resize (memory, self->params.prefix, self->placed.size);
  return memory;
}

/* pngdec never writes this sample, which would otherwise be left over from an earlier frame. */
static void
make_first_pixel_opaque (CudapipePool *self, GstBuffer *buffer)
{
  if (!self->layout.on_device && GST_VIDEO_INFO_FORMAT (&self->placed) == GST_VIDEO_FORMAT_ARGB64)
    gst_buffer_memset (buffer, self->placed.offset[0], 0xff, sizeof (guint16));
}

static GstFlowReturn
acquire_buffer (GstBufferPool *pool, GstBuffer **buffer, GstBufferPoolAcquireParams *params)
{
  CudapipePool *self = CUDAPIPE_POOL (pool);
  GstFlowReturn flow =
      reserve (self, !params || !(params->flags & GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT));

  if (flow != GST_FLOW_OK)
    return flow;
  GstMemory *memory = take_memory (self);
  if (!memory) {
    unreserve (self);
    return GST_FLOW_ERROR;
  }

  *buffer = gst_buffer_new ();
  gst_buffer_append_memory (*buffer, memory);
  make_first_pixel_opaque (self, *buffer);
  GST_BUFFER_FLAG_UNSET (*buffer, GST_BUFFER_FLAG_TAG_MEMORY);
  GstVideoMeta *meta =
      self->add_meta ? cudapipe_layout_add_meta (&self->layout, *buffer, &self->placed) : NULL;
  if (meta)
    meta->alignment = self->alignment;
  return GST_FLOW_OK;
}

static void
release_buffer (GstBufferPool *pool, GstBuffer *buffer)
{
  gst_buffer_unref (buffer);
  unreserve (CUDAPIPE_POOL (pool));
}

static void
flush_start (GstBufferPool *pool)
{
  GST_OBJECT_LOCK (pool);
  g_cond_broadcast (&CUDAPIPE_POOL (pool)->returned);
  GST_OBJECT_UNLOCK (pool);
}

static void
cudapipe_pool_finalize (GObject *object)
{
  CudapipePool *self = CUDAPIPE_POOL (object);

  gst_buffer_pool_set_active (GST_BUFFER_POOL (self), FALSE);
  g_object_unref (self->context);
  g_cond_clear (&self->returned);
  G_OBJECT_CLASS (cudapipe_pool_parent_class)->finalize (object);
}

static void
cudapipe_pool_class_init (CudapipePoolClass *klass)
{
  GstBufferPoolClass *pool_class = GST_BUFFER_POOL_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = cudapipe_pool_finalize;
  pool_class->get_options = get_options;
  pool_class->set_config = set_config;
  pool_class->start = start;
  pool_class->stop = stop;
  pool_class->acquire_buffer = acquire_buffer;
  pool_class->release_buffer = release_buffer;
  pool_class->reset_buffer = NULL;
  pool_class->flush_start = flush_start;
}

static void
cudapipe_pool_init (CudapipePool *self)
{
  g_cond_init (&self->returned);
}

GstBufferPool *
cudapipe_pool_new_unconfigured (CudapipeContext *context)
{
  CudapipePool *self = g_object_new (cudapipe_pool_get_type (), NULL);

  self->context = g_object_ref (context);
  return gst_object_ref_sink (self);
}

GstBufferPool *
cudapipe_buffer_pool_new (CudapipeContext *context, GstCaps *caps, GError **error)
{
  g_return_val_if_fail (CUDAPIPE_IS_CONTEXT (context), NULL);

  CudapipeLayout layout;
  if (!cudapipe_layout_from_caps (&layout, caps, error))
    return NULL;

  GstBufferPool *pool = cudapipe_pool_new_unconfigured (context);
  GstStructure *config = gst_buffer_pool_get_config (pool);
  gst_buffer_pool_config_set_params (config, caps, 0, 0, 0);
  gst_buffer_pool_set_config (pool, config);
  gst_buffer_pool_set_active (pool, TRUE);
  return pool;
}

guint
cudapipe_pool_measure (GstBufferPool *pool, guint64 *bytes)
{
  CudapipePool *self = CUDAPIPE_POOL (pool);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));

  return self->recycler ? cudapipe_recycler_measure (self->recycler, bytes) : 0;
}
