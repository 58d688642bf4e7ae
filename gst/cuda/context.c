/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps one CudapipeContext for each GstCudaContext, and one of those for each CUDA context. */
#include "cuda/context.h"

#include "cuda/module.h"

#include <gst/cuda/gstcudamemory.h>
#include <gst/cuda/gstcudautils.h>

#define RECORD_KEY "cudapipe-record"

/* What we know of one GstCudaContext. It lives as long as that does, which can be longer than our
 * own object: memories of the stock elements and a pipeline's GstContext also hold it. */
typedef struct {
  GWeakRef gst_context;
  GWeakRef context;
  CUcontext handle;
  CUdevice device;
  gboolean retains_primary;
  GSList *releases; /* of Release */
} Record;

typedef struct {
  GDestroyNotify function;
  gpointer data;
} Release;

/* Recursive, since a last reference can be dropped under it. */
static GRecMutex records_lock;
static GSList *records;

G_DEFINE_TYPE (CudapipeContext, cudapipe_context, G_TYPE_OBJECT)

/* Runs after the GstCudaContext's own finalizer. */
static void
record_free (gpointer data)
{
  Record *record = data;

  if (cudapipe_driver_is_lost_to_fork ())
    return;
  g_rec_mutex_lock (&records_lock);
  records = g_slist_remove (records, record);
  g_rec_mutex_unlock (&records_lock);

  if (record->retains_primary)
    CUDAPIPE_CALL (NULL, cuDevicePrimaryCtxRelease, record->device);
  for (GSList *item = record->releases; item; item = item->next) {
    Release *release = item->data;
    release->function (release->data);
  }
  g_slist_free_full (record->releases, g_free);
  g_weak_ref_clear (&record->gst_context);
  g_weak_ref_clear (&record->context);
  g_free (record);
}

static Record *
record_of (GstCudaContext *gst_context)
{
  Record *record = g_object_get_data (G_OBJECT (gst_context), RECORD_KEY);

  if (!record) {
    record = g_new0 (Record, 1);
    record->handle = gst_cuda_context_get_handle (gst_context);
    g_weak_ref_init (&record->gst_context, gst_context);
    g_weak_ref_init (&record->context, NULL);
    g_object_set_data_full (G_OBJECT (gst_context), RECORD_KEY, record, record_free);
    records = g_slist_append (records, record);
  }
  return record;
}

/* Stock elements compare GstCudaContext objects, so a handle is wrapped only once. */
static GstCudaContext *
gst_context_for_handle (CUcontext handle, CUdevice device, GError **error)
{
  for (GSList *item = records; item; item = item->next) {
    Record *record = item->data;
    GstCudaContext *gst_context =
        record->handle == handle ? g_weak_ref_get (&record->gst_context) : NULL;
    if (gst_context)
      return gst_context;
  }
  GstCudaContext *gst_context = gst_cuda_context_new_wrapped (handle, device);
  if (!gst_context)
    g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_DRIVER,
        "gst_cuda_context_new_wrapped failed in cuInit or cuDeviceGetAttribute");
  return gst_context;
}

static CudapipeContext *
context_new (GstCudaContext *gst_context, GError **error)
{
  CudapipeDevice device;
  guint device_id = 0;

  g_object_get (gst_context, "cuda-device-id", &device_id, NULL);
  if (!cudapipe_device_get (device_id, &device, error))
    return NULL;

  CudapipeContext *self = g_object_new (CUDAPIPE_TYPE_CONTEXT, NULL);
  self->gst_context = gst_object_ref (gst_context);
  self->handle = gst_cuda_context_get_handle (gst_context);
  self->device_id = device_id;
  self->device = device;
  return self;
}

CudapipeContext *
cudapipe_context_adopt (GstCudaContext *gst_context, GError **error)
{
  if (!cudapipe_driver_check_not_forked (error))
    return NULL;

  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&records_lock);
  Record *record = record_of (gst_context);
  CudapipeContext *self = g_weak_ref_get (&record->context);

  if (!self) {
    self = context_new (gst_context, error);
    g_weak_ref_set (&record->context, self);
  }
  return self;
}

CudapipeContext *
cudapipe_context_get_for_device (int device_id, GError **error)
{
  CudapipeDevice device;
  CUcontext handle = NULL;

  if (!cudapipe_device_get (device_id, &device, error) ||
      !CUDAPIPE_CALL (error, cuDevicePrimaryCtxRetain, &handle, device.handle))
    return NULL;

  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&records_lock);
  g_autoptr (GstObject) gst_context =
      GST_OBJECT_CAST (gst_context_for_handle (handle, device.handle, error));
  Record *record = gst_context ? record_of (GST_CUDA_CONTEXT (gst_context)) : NULL;
  if (record && !record->retains_primary) {
    record->retains_primary = TRUE;
    record->device = device.handle;
  } else {
    CUDAPIPE_CALL (NULL, cuDevicePrimaryCtxRelease, device.handle);
  }
  return gst_context ? cudapipe_context_adopt (GST_CUDA_CONTEXT (gst_context), error) : NULL;
}

static gboolean
device_of_handle (CUcontext handle, CUdevice *device, GError **error)
{
  if (!handle)
    return CUDAPIPE_FAIL (error, MISUSE, "The CUcontext to wrap is NULL.");
  if (!cudapipe_driver_load (error) || !CUDAPIPE_CALL (error, cuCtxPushCurrent, handle))
    return FALSE;
  gboolean found = CUDAPIPE_CALL (error, cuCtxGetDevice, device);
  CUDAPIPE_CALL (NULL, cuCtxPopCurrent, NULL);
  return found;
}

CudapipeContext *
cudapipe_context_wrap (gpointer handle, GDestroyNotify release, gpointer user_data, GError **error)
{
  CUdevice device = 0;

  if (!device_of_handle (handle, &device, error))
    return NULL;

  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&records_lock);
  g_autoptr (GstObject) gst_context =
      GST_OBJECT_CAST (gst_context_for_handle (handle, device, error));
  CudapipeContext *self =
      gst_context ? cudapipe_context_adopt (GST_CUDA_CONTEXT (gst_context), error) : NULL;
  if (self && release) {
    Record *record = record_of (self->gst_context);
    record->releases = g_slist_prepend (
        record->releases, g_memdup2 (&(Release){ release, user_data }, sizeof (Release)));
  }
  return self;
}

CudapipeContext *
cudapipe_context_get_for_buffer (GstBuffer *buffer, GError **error)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  GstMemory *memory = gst_buffer_n_memory (buffer) ? gst_buffer_peek_memory (buffer, 0) : NULL;
  if (memory && gst_is_cuda_memory (memory))
    return cudapipe_context_adopt (GST_CUDA_MEMORY_CAST (memory)->context, error);
  g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_MISUSE,
      "The buffer is in system memory, not on a GPU. Take it after cudaupload or cudaprocess, with "
      "memory:CUDAMemory in the caps.");
  return NULL;
}

void
cudapipe_context_give_to (CudapipeContext *context, GstElement *element)
{
  g_return_if_fail (CUDAPIPE_IS_CONTEXT (context) && GST_IS_ELEMENT (element));

  g_autoptr (GstContext) message = gst_context_new_cuda_context (context->gst_context);
  gst_element_set_context (element, message);
}

gpointer
cudapipe_context_get_handle (CudapipeContext *context)
{
  g_return_val_if_fail (CUDAPIPE_IS_CONTEXT (context), NULL);
  return context->handle;
}

int
cudapipe_context_get_device_id (CudapipeContext *context)
{
  g_return_val_if_fail (CUDAPIPE_IS_CONTEXT (context), -1);
  return context->device_id;
}

gboolean
cudapipe_context_has_live_streams (CudapipeContext *context)
{
  return g_atomic_int_get (&context->n_live_streams) > 0;
}

gboolean
cudapipe_context_get_map_stream (CudapipeContext *context, CUstream *stream, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&context->lock);

  if (!context->map_stream &&
      !CUDAPIPE_CALL (error, cuStreamCreate, &context->map_stream, CU_STREAM_NON_BLOCKING))
    return FALSE;
  *stream = context->map_stream;
  return TRUE;
}

/* The context is cleaned up in dispose and not in finalize, because a guard takes a reference to
 * it. */
static void
cudapipe_context_dispose (GObject *object)
{
  CudapipeContext *self = CUDAPIPE_CONTEXT (object);
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;

  if (cudapipe_driver_is_lost_to_fork ())
    return;
  cudapipe_guard_enter_to_clean (&guard, self);
  cudapipe_module_unload_all (self);
  for (guint i = 0; i < G_N_ELEMENTS (self->spare_events); i++) {
    while (self->spare_events[i]->len)
      CUDAPIPE_CALL (NULL, cuEventDestroy, g_ptr_array_steal_index_fast (self->spare_events[i], 0));
  }
  if (self->map_stream)
    CUDAPIPE_CALL (NULL, cuStreamDestroy, g_steal_pointer (&self->map_stream));

  G_OBJECT_CLASS (cudapipe_context_parent_class)->dispose (object);
}

static void
cudapipe_context_finalize (GObject *object)
{
  CudapipeContext *self = CUDAPIPE_CONTEXT (object);

  for (guint i = 0; i < G_N_ELEMENTS (self->spare_events); i++)
    g_ptr_array_unref (self->spare_events[i]);
  g_ptr_array_unref (self->modules);
  g_mutex_clear (&self->lock);
  /* GStreamer's finalizer calls the driver. */
  if (!cudapipe_driver_is_lost_to_fork ())
    gst_object_unref (self->gst_context);

  G_OBJECT_CLASS (cudapipe_context_parent_class)->finalize (object);
}

static void
cudapipe_context_class_init (CudapipeContextClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = cudapipe_context_dispose;
  G_OBJECT_CLASS (klass)->finalize = cudapipe_context_finalize;
}

static void
cudapipe_context_init (CudapipeContext *self)
{
  g_mutex_init (&self->lock);
  for (guint i = 0; i < G_N_ELEMENTS (self->spare_events); i++)
    self->spare_events[i] = g_ptr_array_new ();
  self->modules = g_ptr_array_new ();
}
