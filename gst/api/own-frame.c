/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "api/own-frame.h"

#include "memory/device-memory.h"
#include "memory/submission.h"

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
  return cudapipe_planes_are_aligned (planes, CUDAPIPE_KERNEL_ALIGNMENT) && planes->context &&
      planes->context->handle == context->handle;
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

  CudapipeAccess *to = buffer ? cudapipe_access_open (buffer, layout, GST_MAP_WRITE, error) : NULL;
  if (!to) {
    cudapipe_access_close (from);
    return NULL;
  }
  g_auto (CudapipeSubmission) submission = { .stream = stream };
  return cudapipe_submit_copy (&submission, to, from, layout, error) ? g_steal_pointer (&buffer)
                                                                     : NULL;
}
