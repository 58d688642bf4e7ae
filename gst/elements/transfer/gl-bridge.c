/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shares a pixel buffer between GL and CUDA, and queues each frame's copies from GL's thread. */
#include "elements/transfer/gl-bridge.h"

#include "memory/copy.h"
#include "cuda/debug.h"
#include "video/planes.h"

#include <gst/gl/gstglfuncs.h>

/* GL's default for the rows of a pixel buffer, which GStreamer's own code also relies on. */
#define ROW_ALIGNMENT 4
#define PLANE_ALIGNMENT 256
#define ALL_GL_DEVICES 1 /* CU_GL_DEVICE_LIST_ALL */
#define MAX_GL_DEVICES 16

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-gl", "OpenGL interop")

static struct {
  CUresult (*cuGLGetDevices) (unsigned *count, CUdevice *devices, unsigned room, int which);
  CUresult (*cuGraphicsGLRegisterBuffer) (CUgraphicsResource *resource, GLuint id, unsigned flags);
  __typeof__ (cuGraphicsUnregisterResource) *cuGraphicsUnregisterResource;
  __typeof__ (cuGraphicsMapResources) *cuGraphicsMapResources;
  __typeof__ (cuGraphicsUnmapResources) *cuGraphicsUnmapResources;
  __typeof__ (cuGraphicsResourceGetMappedPointer) *cuGraphicsResourceGetMappedPointer;
} interop;

#define FIND(name, suffix) (interop.name = cudapipe_driver_find_symbol (#name suffix))
#define INTEROP(error, name, ...) cudapipe_driver_check (interop.name (__VA_ARGS__), #name, error)

struct CudapipeGlBridge {
  GstGLContext *gl;
  CudapipeContext *cuda;
  gsize size;
  GLuint pixel_buffer, framebuffer;
  CUgraphicsResource resource; /* NULL if the two cannot share memory */
  CudapipeMark *last_use;
};

static gpointer
find_interop (gpointer unused)
{
  return GINT_TO_POINTER (FIND (cuGLGetDevices, "_v2") && FIND (cuGraphicsGLRegisterBuffer, "") &&
      FIND (cuGraphicsUnregisterResource, "") && FIND (cuGraphicsMapResources, "") &&
      FIND (cuGraphicsUnmapResources, "") && FIND (cuGraphicsResourceGetMappedPointer, "_v2"));
}

static GstGLMemory *
texture_of (GstBuffer *frame, guint plane)
{
  return GST_GL_MEMORY_CAST (gst_buffer_peek_memory (frame, plane));
}

static gsize
pitch_of (GstGLMemory *texture)
{
  GstGLFormat format;
  guint type;

  gst_gl_format_type_from_sized_gl_format (texture->tex_format, &format, &type);
  return GST_ROUND_UP_N (
      (gsize) texture->tex_width * gst_gl_format_type_n_bytes (format, type), ROW_ALIGNMENT);
}

GstGLContext *
cudapipe_gl_context_of_frame (GstBuffer *frame, const CudapipeLayout *layout)
{
  if (layout->media != CUDAPIPE_MEDIA_VIDEO || gst_buffer_n_memory (frame) != layout->n_planes)
    return NULL;
  for (guint plane = 0; plane < layout->n_planes; plane++) {
    GstGLMemory *texture = texture_of (frame, plane);
    if (!gst_is_gl_memory (GST_MEMORY_CAST (texture)) ||
        texture->mem.context != texture_of (frame, 0)->mem.context ||
        texture->tex_target == GST_GL_TEXTURE_TARGET_EXTERNAL_OES ||
        pitch_of (texture) < layout->row_bytes[plane] ||
        gst_gl_memory_get_texture_height (texture) < layout->rows[plane])
      return NULL;
  }
  return texture_of (frame, 0)->mem.context;
}

/* Where GL puts the frame's planes in the pixel buffer. */
static GstVideoInfo
describe_pixel_buffer (GstBuffer *frame, guint n_planes)
{
  GstVideoInfo placed = { 0 };
  int rows[GST_VIDEO_MAX_PLANES];

  for (guint plane = 0; plane < n_planes; plane++) {
    placed.stride[plane] = pitch_of (texture_of (frame, plane));
    rows[plane] = gst_gl_memory_get_texture_height (texture_of (frame, plane));
  }
  cudapipe_stack_planes (&placed, n_planes, rows, PLANE_ALIGNMENT);
  return placed;
}

/* On GL's thread. An error only means that GL is not NVIDIA's. */
static gboolean
is_on_same_gpu (const CudapipeGlBridge *bridge)
{
  CUdevice devices[MAX_GL_DEVICES];
  unsigned count = 0;

  if (interop.cuGLGetDevices (&count, devices, MAX_GL_DEVICES, ALL_GL_DEVICES) != CUDA_SUCCESS)
    return FALSE;
  for (unsigned i = 0; i < MIN (count, MAX_GL_DEVICES); i++) {
    if (devices[i] == bridge->cuda->device.handle)
      return TRUE;
  }
  return FALSE;
}

static void
share_pixel_buffer (GstGLContext *context, gpointer data)
{
  CudapipeGlBridge *bridge = data;
  const GstGLFuncs *gl = context->gl_vtable;
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;

  if (!cudapipe_guard_enter (&guard, bridge->cuda, NULL) || !is_on_same_gpu (bridge))
    return;
  gl->GenFramebuffers (1, &bridge->framebuffer);
  gl->GenBuffers (1, &bridge->pixel_buffer);
  gl->BindBuffer (GL_PIXEL_PACK_BUFFER, bridge->pixel_buffer);
  gl->BufferData (GL_PIXEL_PACK_BUFFER, bridge->size, NULL, GL_STREAM_COPY);
  gl->BindBuffer (GL_PIXEL_PACK_BUFFER, 0);
  if (!INTEROP (NULL, cuGraphicsGLRegisterBuffer, &bridge->resource, bridge->pixel_buffer,
          CU_GRAPHICS_REGISTER_FLAGS_NONE))
    bridge->resource = NULL;
}

static void
delete_pixel_buffer (GstGLContext *context, gpointer data)
{
  CudapipeGlBridge *bridge = data;
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;

  if (bridge->resource && cudapipe_guard_enter_to_clean (&guard, bridge->cuda))
    INTEROP (NULL, cuGraphicsUnregisterResource, bridge->resource);
  context->gl_vtable->DeleteBuffers (1, &bridge->pixel_buffer);
  context->gl_vtable->DeleteFramebuffers (1, &bridge->framebuffer);
}

void
cudapipe_gl_bridge_free (CudapipeGlBridge *bridge)
{
  if (bridge->last_use)
    cudapipe_mark_wait (bridge->last_use, NULL);
  cudapipe_mark_replace (&bridge->last_use, NULL);
  if (bridge->pixel_buffer)
    gst_gl_context_thread_add (bridge->gl, delete_pixel_buffer, bridge);
  gst_object_unref (bridge->gl);
  g_object_unref (bridge->cuda);
  g_free (bridge);
}

gboolean
cudapipe_gl_bridge_ensure (CudapipeGlBridge **slot, GstBuffer *frame, const CudapipeLayout *layout,
    CudapipeContext *context)
{
  static GOnce search = G_ONCE_INIT;
  GstGLContext *gl = texture_of (frame, 0)->mem.context;
  gsize size = describe_pixel_buffer (frame, layout->n_planes).size;
  CudapipeGlBridge *bridge = *slot;

  if (bridge && bridge->gl == gl && bridge->cuda == context && bridge->size >= size)
    return bridge->resource != NULL;

  g_clear_pointer (slot, cudapipe_gl_bridge_free);
  bridge = *slot = g_new0 (CudapipeGlBridge, 1);
  *bridge = (CudapipeGlBridge){ gst_object_ref (gl), g_object_ref (context), size };
  if (g_once (&search, find_interop, NULL) &&
      gst_gl_context_check_gl_version (gl, GST_GL_API_OPENGL | GST_GL_API_OPENGL3, 3, 0))
    gst_gl_context_thread_add (gl, share_pixel_buffer, bridge);
  GST_INFO_OBJECT (gl, "%s memory with GPU %d", bridge->resource ? "Shares" : "Cannot share",
      context->device_id);
  return bridge->resource != NULL;
}

/* One frame's copy, all of which is queued from GL's thread. */
typedef struct {
  CudapipeGlBridge *bridge;
  CudapipeStage *stage;
  GstBuffer *textures;
  CudapipeAccess *cuda; /* until it is submitted */
  const CudapipeLayout *layout;
  GstVideoInfo placed;
  GError **error;

  CudapipeMark *end;
  gboolean done;
} Crossing;

/* GStreamer's own reader takes the texture's stride in host memory, and in some releases leaves it
 * set for the next caller. */
static gboolean
read_texture (const CudapipeGlBridge *bridge, GstGLMemory *texture, gpointer offset)
{
  const GstGLFuncs *gl = bridge->gl->gl_vtable;
  GLenum target = gst_gl_texture_target_to_gl (texture->tex_target);
  GstGLFormat format;
  guint type;

  gst_gl_format_type_from_sized_gl_format (texture->tex_format, &format, &type);
  gl->BindFramebuffer (GL_FRAMEBUFFER, bridge->framebuffer);
  gl->FramebufferTexture2D (GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, target, texture->tex_id, 0);
  gboolean readable = gl->CheckFramebufferStatus (GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
  if (readable) {
    gl->PixelStorei (GL_PACK_ROW_LENGTH, 0);
    gl->PixelStorei (GL_PACK_ALIGNMENT, ROW_ALIGNMENT);
    gl->ReadPixels (
        0, 0, texture->tex_width, gst_gl_memory_get_texture_height (texture), format, type, offset);
  }
  gl->FramebufferTexture2D (GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, target, 0, 0);
  gl->BindFramebuffer (GL_FRAMEBUFFER, 0);
  return readable;
}

static void
write_texture (GstGLMemory *texture, gconstpointer offset)
{
  const GstGLFuncs *gl = texture->mem.context->gl_vtable;
  GLenum target = gst_gl_texture_target_to_gl (texture->tex_target);
  GstGLFormat format;
  guint type;

  gst_gl_format_type_from_sized_gl_format (texture->tex_format, &format, &type);
  gl->BindTexture (target, texture->tex_id);
  gl->PixelStorei (GL_UNPACK_ROW_LENGTH, 0);
  gl->PixelStorei (GL_UNPACK_ALIGNMENT, ROW_ALIGNMENT);
  gl->TexSubImage2D (target, 0, 0, 0, texture->tex_width,
      gst_gl_memory_get_texture_height (texture), format, type, offset);
  gl->BindTexture (target, 0);
}

/* The map brings a texture up to date for reading, or marks its other copies as stale. It binds
 * buffers of its own, so ours is bound after it. */
static gboolean
transfer_textures (const Crossing *crossing, GstMapFlags mode)
{
  const GstGLFuncs *gl = crossing->bridge->gl->gl_vtable;
  GLenum binding = mode == GST_MAP_READ ? GL_PIXEL_PACK_BUFFER : GL_PIXEL_UNPACK_BUFFER;
  gboolean done = TRUE;

  for (guint plane = 0; done && plane < crossing->layout->n_planes; plane++) {
    GstGLMemory *texture = texture_of (crossing->textures, plane);
    gpointer offset = GSIZE_TO_POINTER (crossing->placed.offset[plane]);
    GstMapInfo map;

    if (!gst_memory_map (GST_MEMORY_CAST (texture), &map, mode | GST_MAP_GL))
      return FALSE;
    gl->BindBuffer (binding, crossing->bridge->pixel_buffer);
    if (mode == GST_MAP_READ)
      done = read_texture (crossing->bridge, texture, offset);
    else
      write_texture (texture, offset);
    gl->BindBuffer (binding, 0);
    gst_memory_unmap (GST_MEMORY_CAST (texture), &map);
  }
  return done;
}

static gboolean
queue_mapped_copy (const Crossing *crossing)
{
  const CudapipePlanes *frame = &crossing->cuda->planes;
  gboolean to_cuda = crossing->cuda->mode & GST_MAP_WRITE;
  CUdeviceptr pointer = 0;
  size_t size = 0;

  if (!INTEROP (crossing->error, cuGraphicsResourceGetMappedPointer, &pointer, &size,
          crossing->bridge->resource))
    return FALSE;
  CudapipePlanes shared = cudapipe_planes_at (
      (gpointer) pointer, &crossing->placed, crossing->layout->n_planes, crossing->bridge->cuda);
  return cudapipe_copy_async (to_cuda ? frame : &shared, to_cuda ? &shared : frame,
      crossing->layout, &crossing->stage->stream, crossing->error);
}

/* Mapping orders the stream after GL's earlier commands, and unmapping orders GL's later ones after
 * the stream. */
static gboolean
queue_cuda_copy (gpointer data, const CudapipeStream *stream, GError **error)
{
  const Crossing *crossing = data;
  CUgraphicsResource *resource = &crossing->bridge->resource;

  if (!INTEROP (error, cuGraphicsMapResources, 1, resource, stream->handle))
    return FALSE;
  gboolean queued = queue_mapped_copy (crossing);
  return INTEROP (queued ? error : NULL, cuGraphicsUnmapResources, 1, resource, stream->handle) &&
      queued;
}

static gboolean
submit_cuda_copy (Crossing *crossing)
{
  CudapipeSubmission submission = { &crossing->cuda, 1, queue_cuda_copy, crossing,
    &crossing->stage->stream, crossing->stage->queue };
  gboolean submitted = cudapipe_submit (&submission, crossing->error);

  crossing->cuda = NULL;
  crossing->end = submission.end;
  return submitted;
}

static void
cross (GstGLContext *context, gpointer data)
{
  Crossing *crossing = data;
  GstGLSyncMeta *sync = gst_buffer_get_gl_sync_meta (crossing->textures);

  /* Another GL context may still be drawing these textures, or reading the frame before. */
  if (sync)
    gst_gl_sync_meta_wait (sync, context);
  if (crossing->cuda->mode & GST_MAP_WRITE) {
    crossing->done = transfer_textures (crossing, GST_MAP_READ) && submit_cuda_copy (crossing);
    return;
  }
  crossing->done = submit_cuda_copy (crossing) &&
      (transfer_textures (crossing, GST_MAP_WRITE) ||
          CUDAPIPE_FAIL (crossing->error, FRAME, "A GL texture cannot be mapped for writing."));
  if (sync)
    gst_gl_sync_meta_set_sync_point (sync, context);
}

CudapipeMark *
cudapipe_gl_bridge_copy (CudapipeGlBridge *bridge, CudapipeStage *stage, GstBuffer *textures,
    CudapipeAccess *cuda, const CudapipeLayout *layout, GError **error)
{
  Crossing crossing = { bridge, stage, textures, cuda, layout,
    describe_pixel_buffer (textures, layout->n_planes), error };

  gst_gl_context_thread_add (bridge->gl, cross, &crossing);
  g_autoptr (CudapipeMark) end = crossing.end;
  g_clear_pointer (&crossing.cuda, cudapipe_access_close);
  if (end)
    cudapipe_mark_replace (&bridge->last_use, end);
  return crossing.done ? g_steal_pointer (&end) : NULL;
}
