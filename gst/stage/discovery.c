/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stage/discovery.h"

#include <gst/cuda/gstcudautils.h>

#define ANY_DEVICE (-1)

gboolean
cudapipe_has_chosen_device (CudapipeElement *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));
  return self->device_id != ANY_DEVICE || self->device_uuid;
}

static gboolean
find_chosen_device (CudapipeElement *self, int *id, GError **error)
{
  GST_OBJECT_LOCK (self);
  int by_id = self->device_id;
  g_autofree char *uuid = g_strdup (self->device_uuid);
  GST_OBJECT_UNLOCK (self);

  *id = by_id;
  if (!cudapipe_driver_load (error) || (uuid && !cudapipe_device_find_uuid (uuid, id, error)))
    return FALSE;
  return by_id == ANY_DEVICE || by_id == *id ||
      CUDAPIPE_FAIL (
          error, MISUSE, "cuda-device-uuid names device %d, but cuda-device-id is %d.", *id, by_id);
}

/* The GstCudaContext inside, if it is on that device. */
static GstCudaContext *
unwrap (const GstContext *context, int device_id)
{
  GstCudaContext *wire = NULL;
  guint its_device = 0;

  if (!context ||
      !gst_structure_get (gst_context_get_structure (context), GST_CUDA_CONTEXT_TYPE,
          GST_TYPE_CUDA_CONTEXT, &wire, NULL) ||
      !wire)
    return NULL;
  g_object_get (wire, "cuda-device-id", &its_device, NULL);
  if (device_id != ANY_DEVICE && its_device != (guint) device_id)
    gst_clear_object (&wire);
  return wire;
}

/* GstElement keeps what set_context was given, so there is no need to override it. */
static GstCudaContext *
take_supplied (CudapipeElement *self, int device_id)
{
  g_autoptr (GstContext) context =
      gst_element_get_context (GST_ELEMENT (self), GST_CUDA_CONTEXT_TYPE);
  return unwrap (context, device_id);
}

static GstCudaContext *
ask_peer (GstPad *pad, int device_id)
{
  g_autoptr (GstQuery) query = gst_query_new_context (GST_CUDA_CONTEXT_TYPE);
  GstContext *context = NULL;

  if (gst_pad_peer_query (pad, query))
    gst_query_parse_context (query, &context);
  return unwrap (context, device_id);
}

static GstCudaContext *
ask_application (CudapipeElement *self, int device_id)
{
  gst_element_post_message (
      GST_ELEMENT (self), gst_message_new_need_context (GST_OBJECT (self), GST_CUDA_CONTEXT_TYPE));
  return take_supplied (self, device_id);
}

/* State changes run from the sink up, so an element that follows must look upstream first: a device
 * may have been chosen there. */
static GstCudaContext *
search (CudapipeElement *self, int device_id, gboolean ask_peers)
{
  GstCudaContext *wire = device_id == ANY_DEVICE ? NULL : take_supplied (self, device_id);

  if (!wire && ask_peers)
    wire = ask_peer (GST_BASE_TRANSFORM_SINK_PAD (self), device_id);
  if (!wire)
    wire = take_supplied (self, device_id);
  if (!wire && ask_peers)
    wire = ask_peer (GST_BASE_TRANSFORM_SRC_PAD (self), device_id);
  return wire ? wire : ask_application (self, device_id);
}

static CudapipeContext *
find_or_create (CudapipeElement *self, gboolean ask_peers, GError **error)
{
  int device_id = ANY_DEVICE;

  if (!find_chosen_device (self, &device_id, error))
    return NULL;
  g_autoptr (GstObject) wire = GST_OBJECT_CAST (search (self, device_id, ask_peers));
  if (wire)
    return cudapipe_context_adopt (GST_CUDA_CONTEXT (wire), error);

  CudapipeContext *context = cudapipe_context_get_for_device (MAX (device_id, 0), error);
  if (context)
    gst_element_post_message (GST_ELEMENT (self),
        gst_message_new_have_context (
            GST_OBJECT (self), gst_context_new_cuda_context (context->wire)));
  return context;
}

/* Gives the previous value. */
static gboolean
set_discovering (CudapipeElement *self, gboolean discovering)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));
  gboolean was = self->discovering;

  self->discovering = discovering;
  return was;
}

gboolean
cudapipe_discover_context (CudapipeElement *self, GError **error)
{
  set_discovering (self, TRUE);
  g_autoptr (CudapipeContext) context = find_or_create (self, TRUE, error);
  set_discovering (self, FALSE);

  GST_OBJECT_LOCK (self);
  g_set_object (&self->context, context);
  GST_OBJECT_UNLOCK (self);
  return context != NULL;
}

/* An element that is asked before its own turn keeps nothing, since it may never leave NULL. The
 * asker keeps the context alive, and discovery then finds the same one. */
static GstCudaContext *
context_to_share (CudapipeElement *self)
{
  g_autoptr (CudapipeContext) context = cudapipe_element_get_context (self);

  if (!context && cudapipe_has_chosen_device (self) && !set_discovering (self, TRUE)) {
    context = find_or_create (self, FALSE, NULL);
    set_discovering (self, FALSE);
  }
  return context ? gst_object_ref (context->wire) : NULL;
}

gboolean
cudapipe_answer_context_query (CudapipeElement *self, GstPadDirection direction, GstQuery *query)
{
  GstPad *other_pad = direction == GST_PAD_SRC ? GST_BASE_TRANSFORM_SINK_PAD (self)
                                               : GST_BASE_TRANSFORM_SRC_PAD (self);
  g_autoptr (GstObject) wire = GST_OBJECT_CAST (context_to_share (self));

  if (!wire && gst_pad_peer_query (other_pad, query))
    return TRUE;
  if (!wire)
    wire = GST_OBJECT_CAST (take_supplied (self, ANY_DEVICE));
  return wire && gst_cuda_handle_context_query (GST_ELEMENT (self), query, GST_CUDA_CONTEXT (wire));
}
