/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a stage comes by its context, and shares it with its neighbours. */
#include "stage/stage.h"

#include "cuda/debug.h"

#include <gst/cuda/gstcudautils.h>

#define ANY_DEVICE (-1)

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-discovery", "The choice of each element's context")

CudapipeContext *
cudapipe_stage_get_context (CudapipeStage *stage)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (stage->element));
  return stage->context ? g_object_ref (stage->context) : NULL;
}

/* The old context is dropped outside the lock, since that can take long. */
void
cudapipe_stage_set_context (CudapipeStage *stage, CudapipeContext *context)
{
  GST_OBJECT_LOCK (stage->element);
  g_autoptr (CudapipeContext) old = stage->context;
  stage->context = context ? g_object_ref (context) : NULL;
  GST_OBJECT_UNLOCK (stage->element);
}

gboolean
cudapipe_stage_has_chosen_device (CudapipeStage *stage)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (stage->element));
  return stage->device_id != ANY_DEVICE || stage->device_uuid;
}

static gboolean
find_chosen_device (CudapipeStage *stage, int *id, GError **error)
{
  GST_OBJECT_LOCK (stage->element);
  int by_id = stage->device_id;
  g_autofree char *uuid = g_strdup (stage->device_uuid);
  GST_OBJECT_UNLOCK (stage->element);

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
  GstCudaContext *gst_context = NULL;
  guint its_device = 0;

  if (!context ||
      !gst_structure_get (gst_context_get_structure (context), GST_CUDA_CONTEXT_TYPE,
          GST_TYPE_CUDA_CONTEXT, &gst_context, NULL) ||
      !gst_context)
    return NULL;
  g_object_get (gst_context, "cuda-device-id", &its_device, NULL);
  if (device_id != ANY_DEVICE && its_device != (guint) device_id)
    gst_clear_object (&gst_context);
  return gst_context;
}

/* GstElement keeps what set_context was given, so there is no need to override it. */
static GstCudaContext *
take_supplied (CudapipeStage *stage, int device_id)
{
  g_autoptr (GstContext) context = gst_element_get_context (stage->element, GST_CUDA_CONTEXT_TYPE);
  return unwrap (context, device_id);
}

typedef struct {
  int device_id;
  GstCudaContext *found;
} Inquiry;

/* Gives whether to ask the next pad too. */
static gboolean
ask_peer (GstElement *element, GstPad *pad, gpointer data)
{
  g_autoptr (GstQuery) query = gst_query_new_context (GST_CUDA_CONTEXT_TYPE);
  GstContext *context = NULL;
  Inquiry *inquiry = data;

  if (gst_pad_peer_query (pad, query))
    gst_query_parse_context (query, &context);
  inquiry->found = unwrap (context, inquiry->device_id);
  return !inquiry->found;
}

static GstCudaContext *
ask_peers_of (CudapipeStage *stage, GstPadDirection direction, int device_id)
{
  Inquiry inquiry = { device_id };

  (direction == GST_PAD_SINK ? gst_element_foreach_sink_pad : gst_element_foreach_src_pad) (
      stage->element, ask_peer, &inquiry);
  return inquiry.found;
}

static GstCudaContext *
ask_application (CudapipeStage *stage, int device_id)
{
  gst_element_post_message (stage->element,
      gst_message_new_need_context (GST_OBJECT (stage->element), GST_CUDA_CONTEXT_TYPE));
  return take_supplied (stage, device_id);
}

/* State changes run from the sink up, so an element that follows must look upstream first: a device
 * may have been chosen there. */
static GstCudaContext *
search (CudapipeStage *stage, int device_id, gboolean ask_peers)
{
  GstCudaContext *gst_context = device_id == ANY_DEVICE ? NULL : take_supplied (stage, device_id);

  if (!gst_context && ask_peers)
    gst_context = ask_peers_of (stage, GST_PAD_SINK, device_id);
  if (!gst_context)
    gst_context = take_supplied (stage, device_id);
  if (!gst_context && ask_peers)
    gst_context = ask_peers_of (stage, GST_PAD_SRC, device_id);
  return gst_context ? gst_context : ask_application (stage, device_id);
}

static CudapipeContext *
find_or_create (CudapipeStage *stage, gboolean ask_peers, GError **error)
{
  int device_id = ANY_DEVICE;

  if (!find_chosen_device (stage, &device_id, error))
    return NULL;
  g_autoptr (GstObject) gst_context = GST_OBJECT_CAST (search (stage, device_id, ask_peers));
  if (gst_context)
    return cudapipe_context_adopt (GST_CUDA_CONTEXT (gst_context), error);

  CudapipeContext *context = cudapipe_context_get_for_device (MAX (device_id, 0), error);
  if (context)
    gst_element_post_message (stage->element,
        gst_message_new_have_context (
            GST_OBJECT (stage->element), gst_context_new_cuda_context (context->gst_context)));
  return context;
}

/* Gives the previous value. */
static gboolean
set_discovering (CudapipeStage *stage, gboolean discovering)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (stage->element));
  gboolean was = stage->discovering;

  stage->discovering = discovering;
  return was;
}

gboolean
cudapipe_stage_discover_context (CudapipeStage *stage, GError **error)
{
  set_discovering (stage, TRUE);
  g_autoptr (CudapipeContext) context = find_or_create (stage, TRUE, error);
  set_discovering (stage, FALSE);

  cudapipe_stage_set_context (stage, context);
  if (context)
    GST_INFO_OBJECT (stage->element, "Working in context %p on GPU %d", (gpointer) context->handle,
        context->device_id);
  return context != NULL;
}

/* An element that is asked before its own turn keeps nothing, since it may never leave NULL. The
 * asker keeps the context alive, and discovery then finds the same one. */
static GstCudaContext *
context_to_share (CudapipeStage *stage)
{
  g_autoptr (CudapipeContext) context = cudapipe_stage_get_context (stage);

  if (!context && cudapipe_stage_has_chosen_device (stage) && !set_discovering (stage, TRUE)) {
    context = find_or_create (stage, FALSE, NULL);
    set_discovering (stage, FALSE);
  }
  return context ? gst_object_ref (context->gst_context) : NULL;
}

gboolean
cudapipe_query_is_for_context (GstQuery *query)
{
  const char *type = NULL;

  return GST_QUERY_TYPE (query) == GST_QUERY_CONTEXT &&
      gst_query_parse_context_type (query, &type) && g_str_equal (type, GST_CUDA_CONTEXT_TYPE);
}

gboolean
cudapipe_stage_answer_context_query (
    CudapipeStage *stage, GstPadDirection direction, GstQuery *query)
{
  GstCudaContext *gst_context = context_to_share (stage);

  if (!gst_context)
    gst_context =
        ask_peers_of (stage, direction == GST_PAD_SRC ? GST_PAD_SINK : GST_PAD_SRC, ANY_DEVICE);
  if (!gst_context)
    gst_context = take_supplied (stage, ANY_DEVICE);
  gboolean answered =
      gst_context && gst_cuda_handle_context_query (stage->element, query, gst_context);
  gst_clear_object (&gst_context);
  return answered;
}
