/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the pipeline's GL context, and takes frames into and out of GL memory: over the bridge if
 * GL and CUDA can share memory, and otherwise through the host. */
#include "elements/transfer/gl.h"

#include "elements/transfer/gl-bridge.h"
#include "memory/copy.h"
#include "stage/stats.h"
#include "video/template-caps.h"

struct CudapipeGl {
  CudapipeElement *element;
  CudapipeStage *stage;

  /* Recursive, since asking for a display leads to set_context. */
  GRecMutex display_lock;
  GstGLDisplay *display;
  GstGLContext *application;

  GstGLContext *context; /* under the object lock; found once the caps name GL memory */

  /* The streaming thread's. */
  CudapipeGlBridge *bridge;
  gboolean outputs_gl;
  GstBufferPool *pool;
  GstVideoInfo pool_info;
};

CudapipeGl *
cudapipe_gl_new (CudapipeElement *element)
{
  CudapipeGl *gl = g_memdup2 (&(CudapipeGl){ element, &element->stage }, sizeof *gl);

  g_rec_mutex_init (&gl->display_lock);
  return gl;
}

void
cudapipe_gl_free (CudapipeGl *gl)
{
  gst_clear_object (&gl->display);
  gst_clear_object (&gl->application);
  g_rec_mutex_clear (&gl->display_lock);
  g_free (gl);
}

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
get_context (CudapipeGl *gl)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (gl->element));
  return gl->context ? gst_object_ref (gl->context) : NULL;
}

static void
replace_context (CudapipeGl *gl, GstGLContext *context)
{
  GST_OBJECT_LOCK (gl->element);
  g_autoptr (GstGLContext) old = gl->context;
  gl->context = context ? gst_object_ref (context) : NULL;
  GST_OBJECT_UNLOCK (gl->element);
}

void
cudapipe_gl_set_context (CudapipeGl *gl, GstContext *context)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&gl->display_lock);
  gst_gl_handle_set_context (GST_ELEMENT (gl->element), context, &gl->display, &gl->application);
}

/* A neighbour's context or, failing that, one of the pipeline's display, which shares with the
 * application's. */
static GstGLContext *
find_context (CudapipeGl *gl, GError **error)
{
  GstElement *element = GST_ELEMENT (gl->element);
  g_autoptr (GError) cause = NULL;
  GstGLContext *context = NULL;

  if (gst_gl_query_local_gl_context (element, GST_PAD_SRC, &context) ||
      gst_gl_query_local_gl_context (element, GST_PAD_SINK, &context))
    return context;

  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&gl->display_lock);
  if (gst_gl_ensure_element_data (element, &gl->display, &gl->application)) {
    GST_OBJECT_LOCK (gl->display);
    context = gst_gl_display_get_gl_context_for_thread (gl->display, NULL);
    if (!context && gst_gl_display_create_context (gl->display, gl->application, &context, &cause))
      gst_gl_display_add_context (gl->display, context);
    else if (cause)
      gst_clear_object (&context);
    GST_OBJECT_UNLOCK (gl->display);
  }
  if (!context)
    g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_UNAVAILABLE,
        "The caps ask for memory:GLMemory, but no OpenGL context can be made: %s",
        cause ? cause->message : "the display gave none");
  return context;
}

static GstGLContext *
ensure_context (CudapipeGl *gl, GError **error)
{
  GstGLContext *context = get_context (gl);

  if (!context && (context = find_context (gl, error)))
    replace_context (gl, context);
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
cudapipe_gl_propose_allocation (CudapipeGl *gl, GstQuery *query)
{
  GstCaps *caps = NULL;
  guint size = 0;

  gst_query_parse_allocation (query, &caps, NULL);
  if (!is_gl (caps))
    return FALSE;

  g_autoptr (GstGLContext) context = ensure_context (gl, NULL);
  g_autoptr (GstBufferPool) pool = context ? new_pool (context, caps, &size) : NULL;
  if (size)
    gst_query_add_allocation_pool (query, pool, size, 0, 0);
  gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  gst_query_add_allocation_meta (query, GST_GL_SYNC_META_API_TYPE, NULL);
  return TRUE;
}

static void
note_crossing (CudapipeGl *gl, CudapipeMark *end, const CudapipeLayout *layout)
{
  cudapipe_stage_add_frame (gl->stage, end);
  cudapipe_stats_count_work (gl->stage, cudapipe_layout_payload (layout), 0);
}

/* DEEP leaves out the metas that refer to the old memory. */
static void
copy_metadata (GstBuffer *to, GstBuffer *from)
{
  gst_buffer_copy_into (to, from, GST_BUFFER_COPY_METADATA | GST_BUFFER_COPY_DEEP, 0, -1);
}

/* Gives GST_FLOW_OK, and leaves `out` unset, if the frame has to go through the host after all. */
static GstFlowReturn
upload_on_gpu (
    CudapipeGl *gl, GstBuffer *in, const CudapipeLayout *layout, GstBuffer **out, GError **error)
{
  CudapipeStage *stage = gl->stage;
  GstFlowReturn flow = cudapipe_stage_wait_for_room (stage, error);

  if (flow != GST_FLOW_OK)
    return flow;
  g_autoptr (GstBuffer) target =
      cudapipe_stage_new_buffer (stage, CUDAPIPE_POOL_OUTPUT, layout, TRUE, error);
  if (!target)
    return GST_FLOW_ERROR;
  copy_metadata (target, in);
  CudapipeAccess *to = cudapipe_access_open (target, layout, GST_MAP_WRITE, error);
  if (!to)
    return GST_FLOW_ERROR;

  g_autoptr (CudapipeMark) end = cudapipe_gl_bridge_copy (gl->bridge, stage, in, to, layout, error);
  if (!end)
    return *error ? GST_FLOW_ERROR : GST_FLOW_OK;
  /* A producer in another GL context would not wait for our read before it drew again. */
  cudapipe_work_queue_add (
      stage->queue, end, (GDestroyNotify) gst_buffer_unref, gst_buffer_ref (in));
  note_crossing (gl, end, layout);
  *out = g_steal_pointer (&target);
  return GST_FLOW_OK;
}

static GstFlowReturn
upload_through_host (CudapipeGl *gl, GstBuffer *in, GstBuffer **out, GError **error)
{
  GstGLSyncMeta *sync = gst_buffer_get_gl_sync_meta (in);
  CudapipeLayout layout;

  cudapipe_stats_note_slow_path (gl->stage, CUDAPIPE_SLOW_GL_THROUGH_HOST);
  /* The advice on staged frames does not apply to textures. */
  gl->stage->slow_paths_told |= 1U << CUDAPIPE_SLOW_STAGED;
  if (sync)
    gst_gl_sync_meta_wait (sync, GST_GL_BASE_MEMORY_CAST (gst_buffer_peek_memory (in, 0))->context);

  CudapipeAccess *from = cudapipe_element_open_input (gl->element, in, &layout, error);
  return from ? cudapipe_move_to_output (gl->stage, from, &layout, TRUE, out, error)
              : GST_FLOW_ERROR;
}

/* The caps do not decide: gldownload passes GL memory on under system caps. */
GstFlowReturn
cudapipe_gl_upload (CudapipeGl *gl, GstBuffer *in, GstBuffer **out, GError **error)
{
  GstFlowReturn flow = GST_FLOW_OK;
  CudapipeLayout layout;

  if (!gst_buffer_n_memory (in) || !gst_is_gl_memory (gst_buffer_peek_memory (in, 0)))
    return GST_FLOW_NOT_SUPPORTED;
  if (!cudapipe_layout_for_buffer (&layout, &gl->element->in, in, error))
    return GST_FLOW_ERROR;

  if (cudapipe_gl_context_of_frame (in, &layout) &&
      cudapipe_gl_bridge_ensure (&gl->bridge, in, &layout, gl->stage->stream.context))
    flow = upload_on_gpu (gl, in, &layout, out, error);
  if (flow == GST_FLOW_OK && !*out)
    flow = upload_through_host (gl, in, out, error);

  GstGLSyncMeta *stale = *out ? gst_buffer_get_gl_sync_meta (*out) : NULL;
  if (stale)
    gst_buffer_remove_meta (*out, &stale->parent);
  return flow;
}

static void
drop_pool (CudapipeGl *gl)
{
  if (gl->pool)
    gst_buffer_pool_set_active (gl->pool, FALSE);
  gst_clear_object (&gl->pool);
}

/* Frames that have a crop meta are larger than the caps say. */
static gboolean
ensure_pool (CudapipeGl *gl, const CudapipeLayout *layout, GError **error)
{
  if (gl->pool && gst_video_info_is_equal (&gl->pool_info, &layout->info))
    return TRUE;

  g_autoptr (GstGLContext) context = ensure_context (gl, error);
  if (!context)
    return FALSE;
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (GST_BASE_TRANSFORM_SRC_PAD (gl->element));
  g_autoptr (GstCaps) caps =
      current ? gst_caps_copy (current) : gst_video_info_to_caps (&layout->info);
  guint size = 0;

  gst_caps_set_simple (caps, "width", G_TYPE_INT, layout->info.width, "height", G_TYPE_INT,
      layout->info.height, NULL);
  drop_pool (gl);
  gl->pool = new_pool (context, caps, &size);
  gl->pool_info = layout->info;
  gst_buffer_pool_set_active (gl->pool, size > 0);
  return TRUE;
}

static GstBuffer *
new_textures (CudapipeGl *gl, const CudapipeLayout *layout, GError **error)
{
  GstBuffer *textures = NULL;

  if (!ensure_pool (gl, layout, error))
    return NULL;
  if (gst_buffer_pool_acquire_buffer (gl->pool, &textures, NULL) != GST_FLOW_OK)
    g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_NO_MEMORY,
        "OpenGL cannot allocate textures for a frame of %dx%d.", layout->width, layout->height);
  return textures;
}

/* Takes `from`. */
static GstFlowReturn
download_through_host (CudapipeGl *gl, GstBuffer *textures, CudapipeAccess *from,
    const CudapipeLayout *layout, GError **error)
{
  g_autoptr (GstBuffer) on_host = NULL;

  cudapipe_stats_note_slow_path (gl->stage, CUDAPIPE_SLOW_GL_THROUGH_HOST);
  GstFlowReturn flow = cudapipe_move_to_output (gl->stage, from, layout, FALSE, &on_host, error);
  if (flow == GST_FLOW_OK)
    flow = cudapipe_stage_wait_for_all (gl->stage, error);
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
download_on_gpu (CudapipeGl *gl, GstBuffer *textures, CudapipeAccess *from,
    const CudapipeLayout *layout, GError **error)
{
  GstFlowReturn flow = cudapipe_stage_wait_for_room (gl->stage, error);

  /* This thread waits for the frame, so that a slow kernel does not hold up GL's thread. */
  if (flow == GST_FLOW_OK && !cudapipe_access_wait_on_host (from, error))
    flow = GST_FLOW_ERROR;
  if (flow != GST_FLOW_OK) {
    cudapipe_access_close (from);
    return flow;
  }

  g_autoptr (CudapipeMark) end =
      cudapipe_gl_bridge_copy (gl->bridge, gl->stage, textures, from, layout, error);

  if (!end)
    return GST_FLOW_ERROR;
  note_crossing (gl, end, layout);
  return GST_FLOW_OK;
}

GstFlowReturn
cudapipe_gl_download (CudapipeGl *gl, GstBuffer *in, GstBuffer **out, GError **error)
{
  CudapipeLayout layout;

  if (!gl->outputs_gl)
    return GST_FLOW_NOT_SUPPORTED;
  g_autoptr (CudapipeAccess) from = cudapipe_element_open_input (gl->element, in, &layout, error);
  g_autoptr (GstBuffer) textures = from ? new_textures (gl, &layout, error) : NULL;
  if (!textures)
    return GST_FLOW_ERROR;
  copy_metadata (textures, in);

  gboolean on_gpu = cudapipe_stage_can_reach (gl->stage, &from->planes) &&
      cudapipe_gl_context_of_frame (textures, &layout) &&
      cudapipe_gl_bridge_ensure (&gl->bridge, textures, &layout, gl->stage->stream.context);
  GstFlowReturn flow = (on_gpu ? download_on_gpu : download_through_host) (
      gl, textures, g_steal_pointer (&from), &layout, error);
  if (flow == GST_FLOW_OK)
    *out = g_steal_pointer (&textures);
  return flow;
}

/* New caps may come with new neighbours, in another context. */
void
cudapipe_gl_set_caps (CudapipeGl *gl, GstCaps *in, GstCaps *out)
{
  drop_pool (gl);
  replace_context (gl, NULL);
  gl->outputs_gl = is_gl (out);
  /* A neighbour that passes textures through makes no context, and asks for ours only once. */
  g_autoptr (GstGLContext) context =
      gl->outputs_gl || is_gl (in) ? ensure_context (gl, NULL) : NULL;
}

/* A GL neighbour has its context once it has answered the allocation query. */
void
cudapipe_gl_decide_allocation (CudapipeGl *gl)
{
  drop_pool (gl);
  if (gl->outputs_gl)
    replace_context (gl, NULL);
}

gboolean
cudapipe_gl_query (CudapipeGl *gl, GstQuery *query)
{
  g_autoptr (GstGLContext) context =
      GST_QUERY_TYPE (query) == GST_QUERY_CONTEXT ? get_context (gl) : NULL;

  return context &&
      gst_gl_handle_context_query (
          GST_ELEMENT (gl->element), query, context->display, context, NULL);
}

void
cudapipe_gl_stop (CudapipeGl *gl)
{
  g_clear_pointer (&gl->bridge, cudapipe_gl_bridge_free);
  drop_pool (gl);
  replace_context (gl, NULL);
}
