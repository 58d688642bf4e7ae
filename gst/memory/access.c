/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds and checks a buffer's planes, and orders work against whatever else uses them. */
#include "memory/access.h"

#include "memory/compat.h"
#include "memory/device-memory.h"
#include "memory/pinned-memory.h"
#include "memory/registration.h"

#define ENCODER_PITCH_ALIGNMENT 4

/* The context of a buffer that is wholly in one, or NULL. */
static GstCudaContext *
common_context (GstBuffer *buffer)
{
  GstCudaContext *context = NULL;

  for (guint i = 0; i < gst_buffer_n_memory (buffer); i++) {
    GstMemory *memory = gst_buffer_peek_memory (buffer, i);
    if (!gst_is_cuda_memory (memory) || (i && GST_CUDA_MEMORY_CAST (memory)->context != context))
      return NULL;
    context = GST_CUDA_MEMORY_CAST (memory)->context;
  }
  return context;
}

static gboolean
find_context (CudapipeAccess *access, GError **error)
{
  GstCudaContext *gst_context = common_context (access->buffer);
  if (!gst_context)
    return TRUE;

  CudapipeBacking *backing =
      cudapipe_device_memory_get_backing (gst_buffer_peek_memory (access->buffer, 0));
  access->planes.context =
      backing ? g_object_ref (backing->fence.context) : cudapipe_context_adopt (gst_context, error);
  return access->planes.context != NULL;
}

static gboolean
has_own_mapping (const GstVideoMeta *meta)
{
  static gpointer usual_map;

  if (g_once_init_enter (&usual_map)) {
    g_autoptr (GstBuffer) sample = gst_buffer_new ();
    g_once_init_leave (
        &usual_map, gst_buffer_add_video_meta (sample, 0, GST_VIDEO_FORMAT_GRAY8, 1, 1)->map);
  }
  return meta && (gpointer) meta->map != usual_map;
}

static gboolean
open_through_meta (CudapipeAccess *access, const CudapipeLayout *layout, GError **error)
{
  if (!gst_video_frame_map (&access->frame, (GstVideoInfo *) &layout->info, access->buffer,
          access->mode | GST_VIDEO_FRAME_MAP_FLAG_NO_REF)) {
    access->frame.buffer = NULL;
    return CUDAPIPE_FAIL (error, FRAME, "The buffer's video meta cannot map its planes.");
  }
  for (guint plane = 0; plane < layout->n_planes; plane++) {
    access->planes.data[plane] = access->frame.data[plane];
    access->planes.pitch[plane] = access->frame.info.stride[plane];
  }
  return TRUE;
}

/* Takes `memory`. Our own memory is not mapped, since that would wait. */
static gboolean
open_part (CudapipeAccess *access, GstMemory *memory, guint8 **data, GError **error)
{
  gboolean on_device = access->planes.context != NULL;
  CudapipeAccessPart *part = &access->parts[access->n_parts++];
  CudapipeBacking *backing = on_device ? cudapipe_device_memory_get_backing (memory)
                                       : cudapipe_pinned_memory_get_backing (memory);

  part->memory = memory;
  part->fence = backing ? &backing->fence : NULL;
  if (backing && on_device)
    return cudapipe_device_memory_get_pointer (memory, access->mode, (CUdeviceptr *) data, error);
  if (backing) {
    *data = cudapipe_pinned_memory_get_data (memory);
    return TRUE;
  }
  if (!gst_memory_map (memory, &part->map, access->mode | (on_device ? GST_MAP_CUDA : 0))) {
    part->map.memory = NULL;
    return CUDAPIPE_FAIL (
        error, FRAME, "The buffer's %s cannot be mapped.", memory->allocator->mem_type);
  }
  *data = part->map.data;
  return TRUE;
}

static gboolean
check_plane (GstBuffer *buffer, const CudapipeLayout *layout, guint plane, gsize offset, int stride,
    gsize *extent, GError **error)
{
  gsize size = gst_buffer_get_size (buffer);

  if (stride < 0 || (gsize) stride < layout->row_bytes[plane])
    return CUDAPIPE_FAIL (error, FRAME,
        "Plane %u has a stride of %d, but its rows need %" G_GSIZE_FORMAT " bytes.", plane, stride,
        layout->row_bytes[plane]);
  *extent = (gsize) stride * (layout->rows[plane] - 1) + layout->row_bytes[plane];
  if (offset > size || *extent > size - offset)
    return CUDAPIPE_FAIL (error, FRAME,
        "The buffer is too short for its caps: it has %" G_GSIZE_FORMAT
        " bytes, but plane %u needs %" G_GSIZE_FORMAT " from offset %" G_GSIZE_FORMAT ".",
        size, plane, *extent, offset);
  return TRUE;
}

static gboolean
open_planes (CudapipeAccess *access, const CudapipeLayout *layout, const gsize *offsets,
    const int *strides, GError **error)
{
  guint open_index = G_MAXUINT, open_length = 0;
  guint8 *data = NULL;

  for (guint plane = 0; plane < layout->n_planes; plane++) {
    guint index = 0, length = 0;
    gsize extent = 0, skip = 0;

    if (!check_plane (
            access->buffer, layout, plane, offsets[plane], strides[plane], &extent, error))
      return FALSE;
    gst_buffer_find_memory (access->buffer, offsets[plane], extent, &index, &length, &skip);
    if (length > 1 && access->planes.context)
      return CUDAPIPE_FAIL (error, FRAME, "Plane %u is split between CUDA memories.", plane);

    if (index != open_index || length != open_length) {
      GstMemory *memory = gst_buffer_get_memory_range (access->buffer, index, length);
      if (!memory)
        return CUDAPIPE_FAIL (error, FRAME, "The memories of plane %u cannot be joined.", plane);
      if (!open_part (access, memory, &data, error))
        return FALSE;
      open_index = index;
      open_length = length;
    }
    access->planes.data[plane] = data + skip;
    access->planes.pitch[plane] = strides[plane];
  }
  access->planes.one_allocation = access->n_parts == 1;
  return TRUE;
}

static gboolean
open_buffer (CudapipeAccess *access, const CudapipeLayout *layout, GError **error)
{
  const GstVideoMeta *meta = gst_buffer_get_video_meta (access->buffer);
  const GstVideoInfo *placed = &layout->info;

  if (layout->media == CUDAPIPE_MEDIA_TENSOR)
    return open_planes (access, layout, placed->offset, placed->stride, error);
  if (!access->planes.context && layout->media == CUDAPIPE_MEDIA_VIDEO && has_own_mapping (meta))
    return open_through_meta (access, layout, error);
  if (meta)
    return open_planes (access, layout, meta->offset, meta->stride, error);
  if (access->planes.context)
    placed = &GST_CUDA_MEMORY_CAST (gst_buffer_peek_memory (access->buffer, 0))->info;
  return open_planes (access, layout, placed->offset, placed->stride, error);
}

CudapipeAccess *
cudapipe_access_open (
    GstBuffer *buffer, const CudapipeLayout *layout, GstMapFlags mode, GError **error)
{
  g_autoptr (CudapipeAccess) access = g_new0 (CudapipeAccess, 1);

  access->buffer = gst_buffer_ref (buffer);
  access->mode = mode;
  if (!find_context (access, error) || !open_buffer (access, layout, error))
    return NULL;
  return g_steal_pointer (&access);
}

gboolean
cudapipe_access_is_fenced (const CudapipeAccess *access)
{
  for (guint i = 0; i < access->n_parts; i++) {
    if (!access->parts[i].fence)
      return FALSE;
  }
  return access->n_parts > 0;
}

gboolean
cudapipe_planes_are_aligned (const CudapipePlanes *planes, gsize alignment)
{
  for (int plane = 0; plane < GST_VIDEO_MAX_PLANES; plane++) {
    if (((guintptr) planes->data[plane] | planes->pitch[plane]) % alignment)
      return FALSE;
  }
  return TRUE;
}

gboolean
cudapipe_planes_are_stacked (const CudapipePlanes *planes, const CudapipeLayout *layout)
{
  for (guint i = 1; i < layout->n_planes; i++) {
    if (planes->pitch[i] != planes->pitch[0] ||
        planes->data[i] != planes->data[i - 1] + planes->pitch[0] * layout->rows[i - 1])
      return FALSE;
  }
  return TRUE;
}

static gboolean
starts_an_allocation (const CudapipeAccess *access, const CudapipeBacking *backing)
{
  CUdeviceptr pointer = (CUdeviceptr) access->planes.data[0], start = 0;

  if (backing->allocation)
    return access->planes.data[0] == backing->allocation->data;
  CUDAPIPE_GUARD_OR_RETURN (access->planes.context, NULL, FALSE);
  return CUDAPIPE_CALL (
             NULL, cuPointerGetAttribute, &start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, pointer) &&
      start == pointer;
}

gboolean
cudapipe_access_suits_encoders (const CudapipeAccess *access, const CudapipeLayout *layout)
{
  if (layout->media != CUDAPIPE_MEDIA_VIDEO)
    return TRUE;
  if (access->n_parts != 1 || access->planes.pitch[0] % ENCODER_PITCH_ALIGNMENT)
    return FALSE;

  /* The stock elements know the layouts of their own memory, some of which have several pitches. */
  const CudapipeBacking *backing = cudapipe_memory_get_backing (access->parts[0].memory);
  return !backing ||
      (cudapipe_planes_are_stacked (&access->planes, layout) &&
          starts_an_allocation (access, backing));
}

gboolean
cudapipe_access_is_pageable (const CudapipeAccess *access)
{
  return access->n_parts > 0 && cudapipe_pinned_memory_is_pageable (access->parts[0].memory);
}

gboolean
cudapipe_access_pin (CudapipeAccess *access, const CudapipeStream *stream)
{
  gboolean pinned = access->n_parts > 0;
  GstMemory *last_root = NULL;

  for (guint i = 0; i < access->n_parts; i++) {
    CudapipeAccessPart *part = &access->parts[i];
    GstMemory *root = part->memory->parent ? part->memory->parent : part->memory;
    /* Memory is pinned on its second use, so planes that share a root must count as one use. */
    if (!part->fence && root != last_root)
      pinned &= cudapipe_registration_use (stream, &part->map);
    last_root = root;
  }
  return pinned;
}

gboolean
cudapipe_access_is_pooled (const CudapipeAccess *access)
{
  return access->n_parts == 1 && access->parts[0].fence &&
      cudapipe_memory_get_backing (access->parts[0].memory)->recycler;
}

static CudapipeStream
stream_of_foreign (const CudapipeAccess *access, const CudapipeAccessPart *part)
{
  return (
      CudapipeStream){ access->planes.context, cudapipe_compat_memory_get_stream (part->memory) };
}

static CudapipeMark *
mark_foreign (const CudapipeAccess *access, const CudapipeAccessPart *part, GError **error)
{
  CudapipeStream stream = stream_of_foreign (access, part);

  CUDAPIPE_GUARD_OR_RETURN (stream.context, error, NULL);
  return cudapipe_stream_mark (&stream, error);
}

/* With no stream, waits on the host. */
static gboolean
wait_for_part (CudapipeAccess *access, const CudapipeAccessPart *part, const CudapipeStream *stream,
    GError **error)
{
  if (part->fence)
    return stream ? cudapipe_fence_wait_on_gpu (part->fence, access->mode, stream, error)
                  : cudapipe_fence_wait_on_host (part->fence, access->mode, error);
  if (!access->planes.context)
    return TRUE;

  g_autoptr (CudapipeMark) mark = mark_foreign (access, part, error);
  return mark &&
      (stream ? cudapipe_stream_wait (stream, mark, error) : cudapipe_mark_wait (mark, error));
}

gboolean
cudapipe_access_wait_on_gpu (CudapipeAccess *access, const CudapipeStream *stream, GError **error)
{
  for (guint i = 0; i < access->n_parts; i++) {
    if (!wait_for_part (access, &access->parts[i], stream, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
cudapipe_access_wait_on_host (CudapipeAccess *access, GError **error)
{
  return cudapipe_access_wait_on_gpu (access, NULL, error);
}

static void
unmap_part (CudapipeAccessPart *part)
{
  if (part->map.memory)
    gst_memory_unmap (part->memory, &part->map);
  part->map.memory = NULL;
}

void
cudapipe_access_close (CudapipeAccess *access)
{
  for (guint i = 0; i < access->n_parts; i++) {
    unmap_part (&access->parts[i]);
    gst_memory_unref (access->parts[i].memory);
  }
  if (access->frame.buffer)
    gst_video_frame_unmap (&access->frame);
  gst_buffer_unref (access->buffer);
  g_clear_object (&access->planes.context);
  g_free (access);
}

/* The next user of a stock memory looks only at its stream, and needs it unmapped. */
static void
publish_foreign_write (CudapipeAccess *access, CudapipeAccessPart *part, CudapipeMark *mark)
{
  CudapipeStream stream = stream_of_foreign (access, part);
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;

  if (!cudapipe_guard_enter (&guard, stream.context, NULL) ||
      !cudapipe_stream_wait (&stream, mark, NULL))
    cudapipe_mark_wait (mark, NULL);
  unmap_part (part);
}

void
cudapipe_access_close_at (CudapipeAccess *access, CudapipeMark *mark, CudapipeWorkQueue *queue)
{
  for (guint i = 0; mark && i < access->n_parts; i++) {
    CudapipeAccessPart *part = &access->parts[i];
    if (part->fence)
      cudapipe_fence_add (part->fence, access->mode, mark);
    else if (access->planes.context && (access->mode & GST_MAP_WRITE))
      publish_foreign_write (access, part, mark);
  }
  if (!mark || cudapipe_access_is_fenced (access))
    cudapipe_access_close (access);
  else
    cudapipe_work_queue_add (queue, mark, (GDestroyNotify) cudapipe_access_close, access);
}
