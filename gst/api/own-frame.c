/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "api/own-frame.h"

#include "memory/copy.h"
#include "memory/device-memory.h"
#include "memory/submission.h"

#define KERNEL_ALIGNMENT 16

typedef struct {
  CudapipeAccess *to, *from;
  const CudapipeLayout *layout;
} Copy;

GstBuffer *
cudapipe_own_frame_new (CudapipeContext *context, const CudapipeLayout *layout, GError **error)
{
  GstVideoInfo placed = cudapipe_layout_device_info (layout);
  GstMemory *memory = cudapipe_device_memory_new (context, &placed, error);

  if (!memory)
    return NULL;
  GstBuffer *buffer = gst_buffer_new ();
  gst_buffer_append_memory (buffer, memory);
  cudapipe_layout_add_meta (layout, buffer, &placed);
  return buffer;
}

gboolean
cudapipe_planes_suit_kernels (const CudapipePlanes *planes, const CudapipeContext *context)
{
  for (int plane = 0; plane < GST_VIDEO_MAX_PLANES; plane++) {
    if (((guintptr) planes->data[plane] | planes->pitch[plane]) % KERNEL_ALIGNMENT)
      return FALSE;
  }
  return planes->context && planes->context->handle == context->handle;
}

static gboolean
queue_copy (gpointer data, const CudapipeStream *stream, GError **error)
{
  const Copy *copy = data;

  return cudapipe_copy_async (&copy->to->planes, &copy->from->planes, copy->layout, stream, error);
}

GstBuffer *
cudapipe_own_frame_copy (CudapipeAccess *from, const CudapipeLayout *layout,
    const CudapipeStream *stream, GError **error)
{
  g_autoptr (GstBuffer) buffer = cudapipe_own_frame_new (stream->context, layout, error);

  /* DEEP leaves out the metas that refer to the old memory. */
  if (buffer)
    gst_buffer_copy_into (
        buffer, from->buffer, GST_BUFFER_COPY_METADATA | GST_BUFFER_COPY_DEEP, 0, -1);

  Copy copy = { buffer ? cudapipe_access_open (buffer, layout, GST_MAP_WRITE, error) : NULL, from,
    layout };
  if (!copy.to) {
    cudapipe_access_close (from);
    return NULL;
  }
  g_auto (CudapipeSubmission) submission = { (CudapipeAccess *[]){ copy.to, from }, 2, queue_copy,
    &copy, stream };
  return cudapipe_submit (&submission, error) ? g_steal_pointer (&buffer) : NULL;
}
