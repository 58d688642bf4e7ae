/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Hands frames to DLPack's consumers, and makes buffers of its producers' arrays. */
#include "api/array.h"
#include "api/frame.h"
#include "cuda/cleanup.h"

#include <cudapipe/dlpack.h>

typedef struct {
  union {
    DlManaged plain;
    DlVersioned versioned;
  } managed;
  CudapipeArray array;
  CudapipeAccess *access;
  CudapipeStream stream; /* zeroed for system memory */
  gboolean shared;
  CudapipeReleaseFunc release;
  gpointer user_data;
} Export;

static void
end_export (gpointer data)
{
  Export *export = data;
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;
  g_autoptr (CudapipeMark) mark = NULL;

  if (export->stream.context) {
    cudapipe_guard_enter_to_clean (&guard, export->stream.context);
    if (cudapipe_stream_is_capturing (&export->stream)) {
      cudapipe_postpone (end_export, export);
      return;
    }
    mark = cudapipe_stream_mark (&export->stream, NULL);
  }
  cudapipe_access_close_at (export->access, mark, NULL);
  if (export->release)
    cudapipe_defer (NULL, export->release, export->user_data);
  g_free (export);
}

static void
end_with_postponed (Export *export)
{
  cudapipe_retry_postponed ();
  end_export (export);
}

static void
delete_plain (DlManaged *managed)
{
  end_with_postponed (managed->owner);
}

static void
delete_versioned (DlVersioned *managed)
{
  end_with_postponed (managed->owner);
}

/* DLPack names a device and no context, so its default stream is that of the primary context,
 * whichever device the thread is on. A consumer of the driver API shows its own by making it
 * current. */
static gboolean
check_default_stream (CudapipeContext *context, GError **error)
{
  CUcontext current = NULL;

  if (!CUDAPIPE_CALL (error, cuCtxGetCurrent, &current))
    return FALSE;
  if (current == context->handle)
    return TRUE;

  g_autoptr (CudapipeContext) primary = cudapipe_context_get_for_device (context->device_id, error);
  return primary &&
      (primary->handle == context->handle ||
          CUDAPIPE_FAIL (error, MISUSE,
              "The frame is in a private context, but the consumer is in the primary one of GPU "
              "%d. Give that to the pipeline before it starts.",
              context->device_id));
}

static gboolean
order_stream (Export *export, CudapipeAccess *access, CUstream handle, GError **error)
{
  CudapipeContext *context = access->planes.context;

  /* The deleter may run on another thread, which cannot name this thread's default stream. The
   * legacy stream is ordered with every thread's. */
  if (!handle || handle == CU_STREAM_PER_THREAD)
    handle = CU_STREAM_LEGACY;
  if (handle == CU_STREAM_LEGACY && !check_default_stream (context, error))
    return FALSE;

  CUDAPIPE_GUARD_OR_RETURN (context, error, FALSE);
  return cudapipe_stream_borrow (&export->stream, &guard, context, handle, error) &&
      cudapipe_access_wait_on_gpu (access, &export->stream, error);
}

static gboolean
check_plane (const CudapipePlanes *planes, const CudapipeLayout *layout, int plane, GError **error)
{
  if (plane < CUDAPIPE_WHOLE_FRAME || plane >= (int) layout->n_planes)
    return CUDAPIPE_FAIL (
        error, MISUSE, "There is no plane %d: the frame has %u.", plane, layout->n_planes);

  return plane != CUDAPIPE_WHOLE_FRAME || cudapipe_planes_are_stacked (planes, layout) ||
      CUDAPIPE_FAIL (error, FRAME,
          "The planes of this frame are not evenly spaced, so it is not one array. Take its planes "
          "one by one.");
}

static gpointer
manage (Export *export, int plane, gboolean versioned)
{
  const CudapipePlanes *planes = &export->access->planes;
  DlTensor tensor = {
    .data = planes->data[plane],
    .device_type = planes->context ? DL_CUDA : DL_CPU,
    .device_id = planes->context ? planes->context->device_id : 0,
    .rank = export->array.rank,
    .type = export->array.type,
    .shape = export->array.shape,
    .strides = export->array.strides,
  };

  if (versioned)
    export->managed.versioned = (DlVersioned){ .major = 1,
      .owner = export,
      .deleter = delete_versioned,
      .flags = export->shared ? DL_FLAG_READ_ONLY : 0,
      .tensor = tensor };
  else
    export->managed.plain = (DlManaged){ tensor, export, delete_plain };
  return &export->managed;
}

gpointer
cudapipe_buffer_to_dlpack (GstBuffer *buffer, GstCaps *caps, int plane, gpointer stream,
    gboolean versioned, CudapipeReleaseFunc release, gpointer user_data, GError **error)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  CudapipeLayout of_caps, layout;
  if (!cudapipe_layout_from_caps (&of_caps, caps, error) ||
      !cudapipe_layout_for_buffer (&layout, &of_caps, buffer, error))
    return NULL;

  Export export = { .shared = !gst_buffer_is_writable (buffer) ||
        !gst_buffer_is_all_memory_writable (buffer),
    .release = release,
    .user_data = user_data };
  int first = MAX (plane, 0);
  g_autoptr (CudapipeAccess) access = cudapipe_access_open (buffer, &layout, GST_MAP_READ, error);
  if (!access || !check_plane (&access->planes, &layout, plane, error) ||
      !cudapipe_array_describe (
          &export.array, &layout, caps, plane, access->planes.pitch[first], error) ||
      !(access->planes.context ? order_stream (&export, access, stream, error)
                               : cudapipe_access_wait_on_host (access, error)))
    return NULL;
  export.access = g_steal_pointer (&access);
  return manage (g_memdup2 (&export, sizeof export), first, versioned);
}

GstBuffer *
cudapipe_buffer_new_from_dlpack (gconstpointer data, GstCaps *caps, gpointer stream,
    CudapipeReleaseFunc release, gpointer user_data, GError **error)
{
  g_return_val_if_fail (data, NULL);

  const DlTensor *tensor = data;
  CudapipeLayout layout;
  gsize pitch = 0;
  if (tensor->device_type != DL_CUDA) {
    g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_MISUSE,
        "The array is not in a GPU's memory: its DLPack device type is %d.", tensor->device_type);
    return NULL;
  }
  if (!cudapipe_layout_from_caps (&layout, caps, error) ||
      !cudapipe_array_match (tensor, &layout, caps, &pitch, error))
    return NULL;

  g_autoptr (CudapipeContext) context = cudapipe_context_get_for_device (tensor->device_id, error);
  if (!context)
    return NULL;
  /* Under this guard, a default stream means that of the tensor's device. */
  CUDAPIPE_GUARD_OR_RETURN (context, error, NULL);
  return cudapipe_buffer_new_wrapped (context, caps, (guint64) tensor->data + tensor->byte_offset,
      pitch, stream, release, user_data, error);
}
