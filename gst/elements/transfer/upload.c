/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudaupload: it queues a copy of each frame to the GPU, passes on those that are there already,
 * and offers upstream a pool of pinned memory. */
#include "cuda/debug.h"
#include "memory/pool.h"
#include "stage/stock-advice.h"
#include "elements/elements.h"
#include "elements/transfer/gl.h"
#include "elements/transfer/transfer-caps.h"

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-upload", "cudaupload")

typedef struct {
  CudapipeElement parent;
  CudapipeGl *gl;
} CudapipeUpload;

typedef CudapipeElementClass CudapipeUploadClass;

G_DEFINE_TYPE (CudapipeUpload, cudapipe_upload, CUDAPIPE_TYPE_ELEMENT)
#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (cudapipe_upload_parent_class)

static CudapipeGl *
gl_of (gpointer element)
{
  return ((CudapipeUpload *) element)->gl;
}

static GstFlowReturn
upload_frame (CudapipeElement *self, GstBuffer *taken, GstBuffer **out, GError **error)
{
  g_autoptr (GstBuffer) in = taken;
  CudapipeLayout layout;

  if (!self->out.on_device) {
    *out = g_steal_pointer (&in);
    return GST_FLOW_OK;
  }

  GstFlowReturn flow = cudapipe_gl_upload (gl_of (self), in, out, error);
  if (flow != GST_FLOW_NOT_SUPPORTED)
    return flow;

  /* The caps do not decide: the stock cudadownload passes CUDA memory on under system caps. */
  CudapipeAccess *from = cudapipe_element_open_input (self, in, &layout, error);
  return from ? cudapipe_move_or_pass (&self->stage, from, &layout, out, error) : GST_FLOW_ERROR;
}

static GstCaps *
transform_caps (
    GstBaseTransform *transform, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  return cudapipe_transfer_transform_caps (caps, direction == GST_PAD_SINK, filter);
}

static GstCaps *
fixate_caps (
    GstBaseTransform *transform, GstPadDirection direction, GstCaps *caps, GstCaps *candidates)
{
  return cudapipe_transfer_fixate_caps (
      transform, caps, candidates, GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY);
}

static gboolean
set_caps (GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
  cudapipe_gl_set_caps (gl_of (transform), in, out);
  if (!PARENT_CLASS->set_caps (transform, in, out))
    return FALSE;
  GST_INFO_OBJECT (transform, "From %" GST_PTR_FORMAT " to %" GST_PTR_FORMAT, in, out);
  cudapipe_advise_on_decoder (
      transform, GST_VIDEO_INFO_FORMAT (&CUDAPIPE_ELEMENT (transform)->in.info));
  return TRUE;
}

static void
offer_pinned_pool (CudapipeElement *self, GstQuery *query, GstCaps *caps, guint size)
{
  GstBufferPool *pool = cudapipe_pool_new_unconfigured (self->stage.stream.context);
  GstStructure *config = gst_buffer_pool_get_config (pool);

  gst_buffer_pool_config_set_params (config, caps, size, 0, 0);
  gst_buffer_pool_set_config (pool, config);
  gst_query_add_allocation_pool (query, pool, size, 0, 0);
  GST_DEBUG_OBJECT (self, "Offering upstream %" GST_PTR_FORMAT, pool);

  GST_OBJECT_LOCK (self);
  g_autoptr (GstBufferPool) previous = self->stage.offered_pool;
  self->stage.offered_pool = pool;
  GST_OBJECT_UNLOCK (self);
}

static gboolean
propose_allocation (GstBaseTransform *transform, GstQuery *decided, GstQuery *query)
{
  GstCaps *caps = NULL;
  gboolean need_pool = FALSE;
  CudapipeLayout layout;

  if (!decided || cudapipe_gl_propose_allocation (gl_of (transform), query))
    return PARENT_CLASS->propose_allocation (transform, decided, query);
  gst_query_parse_allocation (query, &caps, &need_pool);
  if (!cudapipe_layout_from_caps (&layout, caps, NULL))
    return FALSE;

  if (!layout.on_device && need_pool)
    offer_pinned_pool (CUDAPIPE_ELEMENT (transform), query, caps, layout.info.size);
  else if (!layout.on_device)
    gst_query_add_allocation_pool (query, NULL, layout.info.size, 0, 0);
  gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  return PARENT_CLASS->propose_allocation (transform, decided, query);
}

static gboolean
handle_query (GstBaseTransform *transform, GstPadDirection direction, GstQuery *query)
{
  return cudapipe_gl_query (gl_of (transform), query) ||
      PARENT_CLASS->query (transform, direction, query);
}

static gboolean
stop (GstBaseTransform *transform)
{
  cudapipe_gl_stop (gl_of (transform));
  return PARENT_CLASS->stop (transform);
}

static void
set_context (GstElement *element, GstContext *context)
{
  cudapipe_gl_set_context (gl_of (element), context);
  GST_ELEMENT_CLASS (PARENT_CLASS)->set_context (element, context);
}

static void
cudapipe_upload_finalize (GObject *object)
{
  cudapipe_gl_free (gl_of (object));
  G_OBJECT_CLASS (PARENT_CLASS)->finalize (object);
}

static void
cudapipe_upload_class_init (CudapipeUploadClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  klass->process = upload_frame;
  G_OBJECT_CLASS (klass)->finalize = cudapipe_upload_finalize;
  GST_ELEMENT_CLASS (klass)->set_context = set_context;
  transform_class->stop = stop;
  transform_class->query = handle_query;
  transform_class->passthrough_on_same_caps = TRUE;
  transform_class->transform_caps = transform_caps;
  transform_class->fixate_caps = fixate_caps;
  transform_class->set_caps = set_caps;
  transform_class->filter_meta = cudapipe_transfer_filter_meta;
  transform_class->propose_allocation = propose_allocation;

  cudapipe_element_class_add_pads (GST_ELEMENT_CLASS (klass),
      cudapipe_transfer_template_caps (FALSE), cudapipe_transfer_template_caps (TRUE));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "CUDA upload",
      "Filter/Video/Hardware",
      "Copies frames to an NVIDIA GPU without waiting for it, and offers upstream pinned memory to "
      "write them in",
      CUDAPIPE_AUTHOR);
}

static void
cudapipe_upload_init (CudapipeUpload *self)
{
  self->gl = cudapipe_gl_new (&self->parent);
}
