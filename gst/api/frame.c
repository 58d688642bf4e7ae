/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CudapipeFrame: an access to a buffer that lasts while the application queues work on it. */
#include "api/frame.h"

#include "cuda/cleanup.h"

struct _CudapipeFrame {
  CudapipeContext *context;
  const char *format;
  int width, height;
  guint n_planes;

  CudapipePlanes planes;
  gboolean ended;
  CudapipeAccess *access; /* NULL in a view */
  CudapipeStream stream;
  GThread *thread; /* whose stream it is, for CU_STREAM_PER_THREAD */
};

G_DEFINE_BOXED_TYPE (CudapipeFrame, cudapipe_frame, cudapipe_frame_ref, cudapipe_frame_unref)

CudapipeFrame *
cudapipe_frame_new_view (const CudapipePlanes *planes, const CudapipeLayout *layout,
    const GstCaps *caps, const CudapipeStream *stream)
{
  CudapipeFrame *frame = g_atomic_rc_box_new0 (CudapipeFrame);
  const char *field = layout->media == CUDAPIPE_MEDIA_TENSOR ? "types" : "format";

  frame->context = g_object_ref (planes->context);
  frame->format =
      g_intern_string (gst_structure_get_string (gst_caps_get_structure (caps, 0), field));
  frame->width = layout->width;
  frame->height = layout->height;
  frame->n_planes = layout->n_planes;
  frame->planes = *planes;
  frame->stream = *stream;
  return frame;
}

void
cudapipe_frame_end_view (CudapipeFrame *frame)
{
  frame->ended = TRUE;
}

gboolean
cudapipe_stream_borrow (CudapipeStream *stream, CudapipeGuard *guard, CudapipeContext *context,
    CUstream handle, GError **error)
{
  CUcontext owner = NULL;
  gboolean is_default = !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;

  /* A default stream is that of the current context, so that must not be another one. */
  if (is_default ? !CUDAPIPE_CALL (error, cuCtxGetCurrent, &owner)
                 : !CUDAPIPE_CALL (error, cuStreamGetCtx, handle, &owner))
    return FALSE;
  if (owner && owner != context->handle)
    return CUDAPIPE_FAIL (error, MISUSE,
        "The frame is on GPU %d in context %p, but %s another context, %p. Use the frame's own "
        "context, or move the frame with cudaprocess cuda-device-id=N.",
        context->device_id, (gpointer) context->handle,
        is_default ? "this thread's default stream is in" : "the stream belongs to",
        (gpointer) owner);
  *stream = (CudapipeStream){ context, handle };

  if (!guard->context && !cudapipe_guard_enter (guard, context, error))
    return FALSE;
  if (cudapipe_stream_is_capturing (stream))
    return CUDAPIPE_FAIL (error, MISUSE,
        "A frame cannot be used while its stream captures a graph. Capture with memory of your "
        "own, and copy each frame to or from that.");
  return TRUE;
}

static gboolean
check_access (GstBuffer *buffer, GstMapFlags access, GError **error)
{
  if (!(access & GST_MAP_READWRITE))
    return CUDAPIPE_FAIL (error, MISUSE, "The access must be GST_MAP_READ, GST_MAP_WRITE or both.");
  if ((access & GST_MAP_WRITE) &&
      !(gst_buffer_is_writable (buffer) && gst_buffer_is_all_memory_writable (buffer)))
    return CUDAPIPE_FAIL (error, MISUSE,
        "The buffer is shared, so it cannot be written. Write to a gst_buffer_copy_deep of it.");
  return TRUE;
}

CudapipeFrame *
cudapipe_frame_begin (
    GstBuffer *buffer, GstCaps *caps, GstMapFlags access, gpointer stream, GError **error)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  cudapipe_retry_postponed ();

  g_autoptr (CudapipeContext) context = cudapipe_context_get_for_buffer (buffer, error);
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;
  CudapipeLayout of_caps, layout;
  CudapipeStream borrowed;
  if (!context || !check_access (buffer, access, error) ||
      !cudapipe_layout_from_caps (&of_caps, caps, error) ||
      !cudapipe_layout_for_buffer (&layout, &of_caps, buffer, error) ||
      !cudapipe_stream_borrow (&borrowed, &guard, context, stream, error))
    return NULL;

  g_autoptr (CudapipeAccess) opened =
      cudapipe_access_open (buffer, &layout, access & GST_MAP_READWRITE, error);
  if (opened && !opened->planes.context) {
    g_set_error (
        error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_MISUSE, "The buffer is only partly on one GPU.");
    return NULL;
  }
  if (!opened || !cudapipe_access_wait_on_gpu (opened, &borrowed, error))
    return NULL;

  CudapipeFrame *frame = cudapipe_frame_new_view (&opened->planes, &layout, caps, &borrowed);
  if (stream == CU_STREAM_PER_THREAD)
    frame->thread = g_thread_ref (g_thread_self ());
  frame->access = g_steal_pointer (&opened);
  return frame;
}

gboolean
cudapipe_frame_end (CudapipeFrame *frame, GError **error)
{
  g_return_val_if_fail (frame, FALSE);

  if (!frame->access)
    return CUDAPIPE_FAIL (error, MISUSE, "%s",
        frame->ended ? "The frame has already ended."
                     : "cudaprocess ends the frames of its signal itself.");

  /* This thread cannot name another thread's default stream, but the legacy stream is ordered with
   * that one. */
  CudapipeStream stream = frame->stream;
  if (frame->thread && frame->thread != g_thread_self ())
    stream.handle = CU_STREAM_LEGACY;

  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;
  cudapipe_guard_enter_to_clean (&guard, frame->context);
  if (cudapipe_stream_is_capturing (&stream))
    return CUDAPIPE_FAIL (error, MISUSE,
        "A frame cannot end while its stream captures a graph. End it after the capture.");
  g_autoptr (CudapipeMark) mark = cudapipe_stream_mark (&stream, error);
  cudapipe_access_close_at (g_steal_pointer (&frame->access), mark, NULL);
  frame->ended = TRUE;
  return mark != NULL;
}

CudapipeFrame *
cudapipe_frame_ref (CudapipeFrame *frame)
{
  return g_atomic_rc_box_acquire (frame);
}

static void
frame_clear (gpointer data)
{
  CudapipeFrame *frame = data;

  if (frame->access)
    cudapipe_frame_end (frame, NULL);
  if (frame->access) {
    cudapipe_postpone (
        (GDestroyNotify) cudapipe_frame_unref, g_atomic_rc_box_dup (sizeof *frame, frame));
    return;
  }
  g_clear_pointer (&frame->thread, g_thread_unref);
  g_object_unref (frame->context);
}

void
cudapipe_frame_unref (CudapipeFrame *frame)
{
  if (frame)
    g_atomic_rc_box_release_full (frame, frame_clear);
}

CudapipeContext *
cudapipe_frame_get_context (CudapipeFrame *frame)
{
  return frame->context;
}

gpointer
cudapipe_frame_get_stream (CudapipeFrame *frame)
{
  return frame->stream.handle;
}

const char *
cudapipe_frame_get_format (CudapipeFrame *frame)
{
  return frame->format;
}

int
cudapipe_frame_get_width (CudapipeFrame *frame)
{
  return frame->width;
}

int
cudapipe_frame_get_height (CudapipeFrame *frame)
{
  return frame->height;
}

guint
cudapipe_frame_get_n_planes (CudapipeFrame *frame)
{
  return frame->n_planes;
}

guint64
cudapipe_frame_get_plane (CudapipeFrame *frame, guint plane)
{
  g_return_val_if_fail (frame && !frame->ended && plane < frame->n_planes, 0);
  return (guint64) frame->planes.data[plane];
}

gsize
cudapipe_frame_get_pitch (CudapipeFrame *frame, guint plane)
{
  g_return_val_if_fail (frame && !frame->ended && plane < frame->n_planes, 0);
  return frame->planes.pitch[plane];
}
