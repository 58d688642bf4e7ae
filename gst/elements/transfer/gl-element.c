/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/transfer/gl-element.h"

#include "memory/copy.h"
#include "elements/transfer/gl-bridge.h"
#include "elements/transfer/gl-discovery.h"
#include "stage/stats.h"

G_DEFINE_ABSTRACT_TYPE (CudapipeGlElement, cudapipe_gl_element, CUDAPIPE_TYPE_ELEMENT)
#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (cudapipe_gl_element_parent_class)
#define GL_ELEMENT(object) ((CudapipeGlElement *) (object))

GstCaps *
cudapipe_gl_template_caps (void)
{
  g_autoptr (GstCaps) ours = cudapipe_template_caps (CUDAPIPE_MEDIA_VIDEO, CUDAPIPE_GL_FEATURE);
  g_autoptr (GstCaps) textures = gst_caps_from_string (
      "video/x-raw(" CUDAPIPE_GL_FEATURE "), format = (string) " GST_GL_MEMORY_VIDEO_FORMATS_STR
      ", texture-target = (string) { 2D, rectangle }");

  return gst_caps_intersect_full (ours, textures, GST_CAPS_INTERSECT_FIRST);
}

static gboolean
is_gl (const GstCaps *caps)
{
  return caps && gst_caps_features_contains (gst_caps_get_features (caps, 0), CUDAPIPE_GL_FEATURE);
}

static GstGLContext *
get_context (CudapipeGlElement *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));
  return self->context ? gst_object_ref (self->context) : NULL;
}

static void
replace_context (CudapipeGlElement *self, GstGLContext *context)
{
  GST_OBJECT_LOCK (self);
  g_autoptr (GstGLContext) old = self->context;
  self->context = context ? gst_object_ref (context) : NULL;
  GST_OBJECT_UNLOCK (self);
}

static GstGLContext *
ensure_context (CudapipeGlElement *self, GError **error)
{
  GstGLContext *context = get_context (self);

  if (!context && (context = cudapipe_gl_discover_context (GST_ELEMENT (self), error)))
    replace_context (self, context);
  return context;
}

/* Gives the size of its frames too, or 0 if it refuses the caps. */
static GstBufferPool *
new_pool (GstGLContext *context, GstCaps *caps, guint *size)
{
  GstBufferPool *pool = gst_gl_buffer_pool_new (context);
  GstStructure *config = gst_buffer_pool_get_config (pool);

  *size = 0;
  gst_buffer_pool_config_set_params (config, caps, 0, 0, 0);
  gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_GL_SYNC_META);
  if (gst_buffer_pool_set_config (pool, config)) {
    g_autoptr (GstStructure) accepted = gst_buffer_pool_get_config (pool);
    gst_buffer_pool_config_get_params (accepted, NULL, size, NULL, NULL);
  }
  return pool;
}

gboolean
cudapipe_gl_propose_allocation (CudapipeElement *self, GstQuery *query)
{
  GstCaps *caps = NULL;
  guint size = 0;

  gst_query_parse_allocation (query, &caps, NULL);
  if (!is_gl (caps))
    return FALSE;

  g_autoptr (GstGLContext) context = ensure_context (GL_ELEMENT (self), NULL);
  g_autoptr (GstBufferPool) pool = context ? new_pool (context, caps, &size) : NULL;
  if (size)
    gst_query_add_allocation_pool (query, pool, size, 0, 0);
  gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  gst_query_add_allocation_meta (query, GST_GL_SYNC_META_API_TYPE, NULL);
  return TRUE;
}

static void
note_crossing (CudapipeElement *self, CudapipeMark *end, const CudapipeLayout *layout)
{
  cudapipe_worker_add_frame (self->worker, end);
  cudapipe_stats_count_work (self, cudapipe_layout_payload (layout), 0);
}

/* DEEP leaves out the metas that refer to the old memory. */
static void
copy_metadata (GstBuffer *to, GstBuffer *from)
{
  gst_buffer_copy_into (to, from, GST_BUFFER_COPY_METADATA | GST_BUFFER_COPY_DEEP, 0, -1);
}

/* OK with no `out` if the frame has to go through the host after all. */
static GstFlowReturn
upload_on_gpu (CudapipeElement *self, GstBuffer *in, const CudapipeLayout *layout, GstBuffer **out,
    GError **error)
{
  CudapipeWorker *worker = self->worker;
  GstFlowReturn flow = cudapipe_worker_wait_for_room (worker, error);

  if (flow != GST_FLOW_OK)
    return flow;
  g_autoptr (GstBuffer) target =
      cudapipe_worker_new_buffer (worker, CUDAPIPE_POOL_OUTPUT, layout, TRUE, error);
  if (!target)
    return GST_FLOW_ERROR;
  copy_metadata (target, in);
  CudapipeAccess *to = cudapipe_access_open (target, layout, GST_MAP_WRITE, error);
  if (!to)
    return GST_FLOW_ERROR;

  g_autoptr (CudapipeMark) end =
      cudapipe_gl_bridge_copy (GL_ELEMENT (self)->bridge, worker, in, to, layout, error);
  if (!end)
    return *error ? GST_FLOW_ERROR : GST_FLOW_OK;
  /* A producer in another GL context would not wait for our read before it drew again. */
  cudapipe_work_queue_add (
      worker->watcher, end, (GDestroyNotify) gst_buffer_unref, gst_buffer_ref (in));
  note_crossing (self, end, layout);
  *out = g_steal_pointer (&target);
  return GST_FLOW_OK;
}

static GstFlowReturn
upload_through_host (CudapipeElement *self, GstBuffer *in, GstBuffer **out, GError **error)
{
  GstGLSyncMeta *sync = gst_buffer_get_gl_sync_meta (in);
  CudapipeLayout layout;

  cudapipe_stats_note_slow_path (self, CUDAPIPE_SLOW_GL_THROUGH_HOST);
  /* The advice on staged frames does not apply to textures. */
  self->slow_paths_told |= 1U << CUDAPIPE_SLOW_STAGED;
  if (sync)
    gst_gl_sync_meta_wait (sync, GST_GL_BASE_MEMORY_CAST (gst_buffer_peek_memory (in, 0))->context);

  CudapipeAccess *from = cudapipe_element_open_input (self, in, &layout, error);
  return from ? cudapipe_element_transfer (self, from, &layout, TRUE, out, error) : GST_FLOW_ERROR;
}

/* The caps do not decide: gldownload passes GL memory on under system caps. */
GstFlowReturn
cudapipe_gl_upload (CudapipeElement *self, GstBuffer *in, GstBuffer **out, GError **error)
{
  GstFlowReturn flow = GST_FLOW_OK;
  CudapipeLayout layout;

  if (!gst_buffer_n_memory (in) || !gst_is_gl_memory (gst_buffer_peek_memory (in, 0)))
    return GST_FLOW_NOT_SUPPORTED;
  if (!cudapipe_layout_for_buffer (&layout, &self->in, in, error))
    return GST_FLOW_ERROR;

  if (cudapipe_gl_context_of_frame (in, &layout) &&
      cudapipe_gl_bridge_ensure (&GL_ELEMENT (self)->bridge, in, &layout, self->worker->context))
    flow = upload_on_gpu (self, in, &layout, out, error);
  if (flow == GST_FLOW_OK && !*out)
    flow = upload_through_host (self, in, out, error);

  GstGLSyncMeta *stale = *out ? gst_buffer_get_gl_sync_meta (*out) : NULL;
  if (stale)
    gst_buffer_remove_meta (*out, &stale->parent);
  return flow;
}

static void
drop_pool (CudapipeGlElement *self)
{
  if (self->pool)
    gst_buffer_pool_set_active (self->pool, FALSE);
  gst_clear_object (&self->pool);
}

/* Frames that have a crop meta are larger than the caps say. */
static gboolean
ensure_pool (CudapipeGlElement *self, const CudapipeLayout *layout, GError **error)
{
  if (self->pool && gst_video_info_is_equal (&self->pool_info, &layout->info))
    return TRUE;

  g_autoptr (GstGLContext) context = ensure_context (self, error);
  if (!context)
    return FALSE;
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (GST_BASE_TRANSFORM_SRC_PAD (self));
  g_autoptr (GstCaps) caps =
      current ? gst_caps_copy (current) : gst_video_info_to_caps (&layout->info);
  guint size = 0;

  gst_caps_set_simple (caps, "width", G_TYPE_INT, layout->info.width, "height", G_TYPE_INT,
      layout->info.height, NULL);
  drop_pool (self);
  self->pool = new_pool (context, caps, &size);
  self->pool_info = layout->info;
  gst_buffer_pool_set_active (self->pool, size > 0);
  return TRUE;
}

static GstBuffer *
new_textures (CudapipeGlElement *self, const CudapipeLayout *layout, GError **error)
{
  GstBuffer *textures = NULL;

  if (!ensure_pool (self, layout, error))
    return NULL;
  if (gst_buffer_pool_acquire_buffer (self->pool, &textures, NULL) != GST_FLOW_OK)
    g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_NO_MEMORY,
        "OpenGL cannot allocate textures for a frame of %dx%d.", layout->width, layout->height);
  return textures;
}

/* Takes `from`. */
static GstFlowReturn
download_through_host (CudapipeElement *self, GstBuffer *textures, CudapipeAccess *from,
    const CudapipeLayout *layout, GError **error)
{
  g_autoptr (GstBuffer) on_host = NULL;

  cudapipe_stats_note_slow_path (self, CUDAPIPE_SLOW_GL_THROUGH_HOST);
  GstFlowReturn flow = cudapipe_element_transfer (self, from, layout, FALSE, &on_host, error);
  if (flow == GST_FLOW_OK)
    flow = cudapipe_worker_finish (self->worker, error);
  if (flow != GST_FLOW_OK)
    return flow;

  g_autoptr (CudapipeAccess) source = cudapipe_access_open (on_host, layout, GST_MAP_READ, error);
  g_autoptr (CudapipeAccess) target =
      source ? cudapipe_access_open (textures, layout, GST_MAP_WRITE, error) : NULL;
  if (!target)
    return GST_FLOW_ERROR;
  cudapipe_copy_on_host (&target->planes, &source->planes, layout);
  return GST_FLOW_OK;
}

/* Takes `from`. */
static GstFlowReturn
download_on_gpu (CudapipeElement *self, GstBuffer *textures, CudapipeAccess *from,
    const CudapipeLayout *layout, GError **error)
{
  GstFlowReturn flow = cudapipe_worker_wait_for_room (self->worker, error);

  /* Here, so that a slow kernel does not hold up GL's thread. */
  if (flow == GST_FLOW_OK && !cudapipe_access_wait_on_host (from, error))
    flow = GST_FLOW_ERROR;
  if (flow != GST_FLOW_OK) {
    cudapipe_access_close (from);
    return flow;
  }

  g_autoptr (CudapipeMark) end = cudapipe_gl_bridge_copy (
      GL_ELEMENT (self)->bridge, self->worker, textures, from, layout, error);

  if (!end)
    return GST_FLOW_ERROR;
  note_crossing (self, end, layout);
  return GST_FLOW_OK;
}

GstFlowReturn
cudapipe_gl_download (CudapipeElement *self, GstBuffer *in, GstBuffer **out, GError **error)
{
  CudapipeGlElement *gl = GL_ELEMENT (self);
  CudapipeLayout layout;

  if (!gl->outputs_gl)
    return GST_FLOW_NOT_SUPPORTED;
  g_autoptr (CudapipeAccess) from = cudapipe_element_open_input (self, in, &layout, error);
  g_autoptr (GstBuffer) textures = from ? new_textures (gl, &layout, error) : NULL;
  if (!textures)
    return GST_FLOW_ERROR;
  copy_metadata (textures, in);

  gboolean on_gpu = cudapipe_element_can_reach (self, &from->planes) &&
      cudapipe_gl_context_of_frame (textures, &layout) &&
      cudapipe_gl_bridge_ensure (&gl->bridge, textures, &layout, self->worker->context);
  GstFlowReturn flow = (on_gpu ? download_on_gpu : download_through_host) (
      self, textures, g_steal_pointer (&from), &layout, error);
  if (flow == GST_FLOW_OK)
    *out = g_steal_pointer (&textures);
  return flow;
}

/* New caps may come with new neighbours, in another context. */
static gboolean
set_caps (GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
  CudapipeGlElement *self = GL_ELEMENT (transform);

  drop_pool (self);
  replace_context (self, NULL);
  self->outputs_gl = is_gl (out);
  /* A neighbour that passes textures through makes no context, and asks for ours only once. */
  g_autoptr (GstGLContext) context =
      self->outputs_gl || is_gl (in) ? ensure_context (self, NULL) : NULL;
  return PARENT_CLASS->set_caps (transform, in, out);
}

/* A GL neighbour has its context once it has answered the allocation query. */
static gboolean
decide_allocation (GstBaseTransform *transform, GstQuery *query)
{
  CudapipeGlElement *self = GL_ELEMENT (transform);

  drop_pool (self);
  if (self->outputs_gl)
    replace_context (self, NULL);
  return PARENT_CLASS->decide_allocation (transform, query);
}

static gboolean
handle_query (GstBaseTransform *transform, GstPadDirection direction, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) == GST_QUERY_CONTEXT) {
    g_autoptr (GstGLContext) context = get_context (GL_ELEMENT (transform));
    if (context &&
        gst_gl_handle_context_query (
            GST_ELEMENT (transform), query, context->display, context, NULL))
      return TRUE;
  }
  return PARENT_CLASS->query (transform, direction, query);
}

static gboolean
stop (GstBaseTransform *transform)
{
  CudapipeGlElement *self = GL_ELEMENT (transform);

  g_clear_pointer (&self->bridge, cudapipe_gl_bridge_free);
  drop_pool (self);
  replace_context (self, NULL);
  return PARENT_CLASS->stop (transform);
}

static void
cudapipe_gl_element_class_init (CudapipeGlElementClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  transform_class->set_caps = set_caps;
  transform_class->decide_allocation = decide_allocation;
  transform_class->query = handle_query;
  transform_class->stop = stop;
  gst_type_mark_as_plugin_api (CUDAPIPE_TYPE_GL_ELEMENT, 0);
}

static void
cudapipe_gl_element_init (CudapipeGlElement *self)
{
}
