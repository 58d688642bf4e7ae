/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The public functions that wait for a buffer, and that make one of the application's memory. */
#include "memory/compat.h"
#include "memory/device-memory.h"
#include "api/frame.h"

#include <cudapipe/buffer.h>

typedef struct {
  GstBuffer *buffer;
  CudapipeReadyFunc callback;
  gpointer user_data;
  guint n_ready; /* of its memories */
} ReadyRequest;

/* The end of what is queued for a memory of the stock elements. NULL with no error for memory that
 * is not on a GPU. */
static CudapipeMark *
mark_foreign (GstMemory *memory, GError **error)
{
  g_autoptr (CudapipeContext) context = gst_is_cuda_memory (memory)
      ? cudapipe_context_adopt (GST_CUDA_MEMORY_CAST (memory)->context, error)
      : NULL;

  if (!context)
    return NULL;
  CUDAPIPE_GUARD_OR_RETURN (context, error, NULL);
  CudapipeStream stream = { context, cudapipe_compat_memory_get_stream (memory) };
  return cudapipe_stream_mark (&stream, error);
}

static gboolean
wait_for_memory (GstMemory *memory, GError **error)
{
  CudapipeBacking *backing = cudapipe_memory_get_backing (memory);

  if (backing)
    return cudapipe_fence_wait_on_host (&backing->fence, GST_MAP_READ, error);

  g_autoptr (CudapipeMark) mark = mark_foreign (memory, error);
  return mark ? cudapipe_mark_wait (mark, error) : !gst_is_cuda_memory (memory);
}

gboolean
cudapipe_buffer_wait (GstBuffer *buffer, GError **error)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), FALSE);

  for (guint i = 0; i < gst_buffer_n_memory (buffer); i++) {
    if (!wait_for_memory (gst_buffer_peek_memory (buffer, i), error))
      return FALSE;
  }
  return TRUE;
}

/* The marks have passed, so this wait only collects their errors. */
static void
call_back (gpointer data)
{
  g_autofree ReadyRequest *request = data;
  g_autoptr (GstBuffer) buffer = request->buffer;
  g_autoptr (GError) error = NULL;

  cudapipe_buffer_wait (buffer, &error);
  request->callback (buffer, error, request->user_data);
}

static void
call_back_when_ready (gpointer data)
{
  ReadyRequest *request = data;

  while (request->n_ready < gst_buffer_n_memory (request->buffer) &&
      !cudapipe_driver_is_lost_to_fork ()) {
    GstMemory *memory = gst_buffer_peek_memory (request->buffer, request->n_ready++);
    CudapipeBacking *backing = cudapipe_memory_get_backing (memory);
    g_autoptr (CudapipeMark) pending = backing
        ? cudapipe_fence_find_pending (&backing->fence, GST_MAP_READ)
        : mark_foreign (memory, NULL);

    if (pending) {
      cudapipe_defer (pending, call_back_when_ready, request);
      return;
    }
  }
  cudapipe_run_in_background (call_back, request);
}

void
cudapipe_buffer_when_ready (GstBuffer *buffer, CudapipeReadyFunc callback, gpointer user_data)
{
  g_return_if_fail (GST_IS_BUFFER (buffer) && callback);

  ReadyRequest request = { gst_buffer_ref (buffer), callback, user_data };
  call_back_when_ready (g_memdup2 (&request, sizeof request));
}

/* The last row needs no padding, so a view into a larger image can be wrapped. */
static gboolean
describe_wrapped (const CudapipeLayout *layout, gsize pitch, GstVideoInfo *placed, GError **error)
{
  gsize widest = cudapipe_layout_longest_row (layout);
  guint last = layout->n_planes - 1;

  pitch = pitch ? pitch : widest;
  if (pitch < widest || pitch > G_MAXINT)
    return CUDAPIPE_FAIL (error, MISUSE,
        "A pitch of %" G_GSIZE_FORMAT " does not fit rows of %" G_GSIZE_FORMAT " bytes.", pitch,
        widest);

  *placed = cudapipe_layout_with_pitch (layout, pitch);
  placed->size -= pitch - layout->row_bytes[last];
  return TRUE;
}

static gboolean
check_pointer (CudapipeContext *context, CUdeviceptr pointer, gsize size, GError **error)
{
  CUmemorytype type = CU_MEMORYTYPE_HOST;
  CUcontext owner = NULL;
  int device = -1;

  for (int end = 0; end < 2; end++) {
    if (!CUDAPIPE_CALL (NULL, cuPointerGetAttribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
            pointer + end * (size - 1)) ||
        type != CU_MEMORYTYPE_DEVICE)
      return CUDAPIPE_FAIL (error, MISUSE,
          "The %" G_GSIZE_FORMAT " bytes at 0x%llx are not all device memory.", size, pointer);
  }
  if (!CUDAPIPE_CALL (
          error, cuPointerGetAttribute, &device, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, pointer) ||
      !CUDAPIPE_CALL (error, cuPointerGetAttribute, &owner, CU_POINTER_ATTRIBUTE_CONTEXT, pointer))
    return FALSE;
  /* Memory from a pool or from cuMemMap belongs to no context. */
  if (device != context->device_id || (owner && owner != context->handle))
    return CUDAPIPE_FAIL (error, MISUSE,
        "The pointer is on GPU %d in context %p, not on GPU %d in context %p.", device,
        (gpointer) owner, context->device_id, (gpointer) context->handle);
  return TRUE;
}

GstBuffer *
cudapipe_buffer_new_wrapped (CudapipeContext *context, GstCaps *caps, guint64 pointer, gsize pitch,
    gpointer stream, CudapipeReleaseFunc release, gpointer user_data, GError **error)
{
  g_return_val_if_fail (CUDAPIPE_IS_CONTEXT (context), NULL);

  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;
  CudapipeLayout layout;
  CudapipeStream borrowed;
  GstVideoInfo placed;
  if (!cudapipe_layout_from_caps (&layout, caps, error) ||
      !describe_wrapped (&layout, pitch, &placed, error) ||
      !cudapipe_stream_borrow (&borrowed, &guard, context, stream, error))
    return NULL;

  g_autoptr (CudapipeMark) written = check_pointer (context, pointer, placed.size, error)
      ? cudapipe_stream_mark (&borrowed, error)
      : NULL;
  if (!written)
    return NULL;

  GstMemory *memory = cudapipe_device_memory_wrap (context, &placed, pointer, release, user_data);
  cudapipe_fence_add (cudapipe_memory_get_fence (memory), GST_MAP_WRITE, written);
  GstBuffer *buffer = gst_buffer_new ();
  gst_buffer_append_memory (buffer, memory);
  cudapipe_layout_add_meta (&layout, buffer, &placed);
  return buffer;
}
