/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A sink pad of cudabatch. All that can fail or be slow for one source happens here, on that
 * source's thread, and none of its events or queries go further. */
#include "elements/batch/batch.h"

#include "api/own-frame.h"
#include "stage/stats.h"

typedef GstPadClass CudapipeBatchPadClass;

G_DEFINE_TYPE (CudapipeBatchPad, cudapipe_batch_pad, GST_TYPE_PAD)

enum {
  PROP_STATS = 1,
};

/* Gives the frame in memory that is ours. A decoder may have only a few surfaces of its own, and
 * would stall while batches held them. */
static GstBuffer *
secure_frame (CudapipeBatchPad *pad, CudapipeContext *context, GstBuffer *buffer,
    const CudapipeLayout *layout, GError **error)
{
  g_autoptr (CudapipeAccess) from = cudapipe_access_open (buffer, layout, GST_MAP_READ, error);

  if (!from)
    return NULL;
  if (cudapipe_access_is_fenced (from) && cudapipe_planes_suit_kernels (&from->planes, context))
    return buffer->pool ? gst_buffer_copy (buffer) : gst_buffer_ref (buffer);
  if (!pad->stream.context && !cudapipe_stream_open (&pad->stream, context, error))
    return NULL;
  return cudapipe_own_frame_copy (g_steal_pointer (&from), layout, &pad->stream, error);
}

/* Cameras are mostly alike, so the first request also gets a specialised kernel. */
static gboolean
load_kernels (CudapipeBatch *self, CudapipeBatchPad *pad, CudapipeContext *context,
    const CudapipeRequest *request, GError **error)
{
  guint n_compiles = 0;

  if (memcmp ((const char *) &pad->loaded, (const char *) request, sizeof *request) == 0)
    return TRUE;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->negotiation);
  gboolean is_first = !self->has_specialised;
  self->has_specialised = TRUE;
  if (!is_first)
    g_clear_pointer (&locker, g_mutex_locker_free);
  if (!cudapipe_batcher_preload (context, request, is_first, &n_compiles, error))
    return FALSE;
  cudapipe_stats_count_compiles (&self->stage, n_compiles);
  pad->loaded = *request;
  return TRUE;
}

static CudapipeArrival *
admit (CudapipeBatch *self, CudapipeBatchPad *pad, GstBuffer *buffer, GError **error)
{
  g_autoptr (CudapipeContext) context = cudapipe_stage_get_context (&self->stage);
  g_autoptr (CudapipeArrival) arrival = g_new0 (CudapipeArrival, 1);

  g_mutex_lock (&self->lock);
  CudapipeSettings settings = self->settings;
  g_mutex_unlock (&self->lock);

  arrival->caps = gst_caps_ref (pad->caps);
  arrival->segment = pad->segment;
  arrival->pad = pad->number;
  if (!cudapipe_layout_for_buffer (&arrival->layout, &pad->layout, buffer, error) ||
      !cudapipe_request_for_buffer (&arrival->request, buffer, &arrival->layout, pad->caps,
          &self->tensor.row, self->tensor.row_caps, &settings, error) ||
      !load_kernels (self, pad, context, &arrival->request, error))
    return NULL;
  arrival->buffer = secure_frame (pad, context, buffer, &arrival->layout, error);
  return arrival->buffer ? g_steal_pointer (&arrival) : NULL;
}

/* Counts a buffer or caps that cannot be used. A run of refusals gives one warning. */
static void
refuse (CudapipeBatch *self, CudapipeBatchPad *pad, const GError *error)
{
  g_mutex_lock (&self->lock);
  pad->n_refused++;
  g_mutex_unlock (&self->lock);
  if (!pad->has_warned)
    GST_ELEMENT_WARNING_WITH_DETAILS (self, STREAM, FORMAT,
        ("%s: %s", GST_PAD_NAME (pad), error->message), (NULL),
        ("pad", G_TYPE_UINT, pad->number, NULL));
  pad->has_warned = TRUE;
}

/* Asks whether the source is live. This waits for the first frame, since a bin upstream may not be
 * able to answer before. */
static void
find_liveness (CudapipeBatch *self, CudapipeBatchPad *pad)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  gboolean is_live = FALSE;

  if (gst_pad_peer_query (GST_PAD (pad), query))
    gst_query_parse_latency (query, &is_live, NULL, NULL);
  pad->knows_liveness = TRUE;
  g_mutex_lock (&self->lock);
  pad->is_live = is_live;
  g_mutex_unlock (&self->lock);
}

static GstFlowReturn
receive_frame (GstPad *sink, GstObject *parent, GstBuffer *taken)
{
  CudapipeBatch *self = (CudapipeBatch *) parent;
  CudapipeBatchPad *pad = (CudapipeBatchPad *) sink;
  g_autoptr (GstBuffer) buffer = taken;
  g_autoptr (GError) error = NULL;

  if (!pad->caps)
    return GST_FLOW_NOT_NEGOTIATED;
  if (GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size (buffer) == 0)
    return GST_FLOW_OK;
  if (!cudapipe_batch_negotiate (self, &error)) {
    cudapipe_stage_fail (&self->stage, error);
    return GST_FLOW_NOT_NEGOTIATED;
  }
  if (!pad->knows_liveness)
    find_liveness (self, pad);

  CudapipeArrival *arrival = admit (self, pad, buffer, &error);
  if (arrival) {
    pad->has_warned = FALSE;
    gst_clear_buffer (&buffer);
    return cudapipe_batch_enqueue (self, pad, arrival);
  }
  if (g_error_matches (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_FRAME)) {
    refuse (self, pad, error);
    return GST_FLOW_OK;
  }
  cudapipe_stage_fail (&self->stage, error);
  return GST_FLOW_ERROR;
}

static gboolean
set_caps (CudapipeBatch *self, CudapipeBatchPad *pad, GstEvent *event)
{
  g_autoptr (GError) error = NULL;
  GstCaps *caps = NULL;

  gst_event_parse_caps (event, &caps);
  gst_caps_replace (
      &pad->caps, cudapipe_layout_from_caps (&pad->layout, caps, &error) ? caps : NULL);
  if (error)
    refuse (self, pad, error);
  return error == NULL;
}

static gboolean
receive_event (GstPad *sink, GstObject *parent, GstEvent *taken)
{
  CudapipeBatch *self = (CudapipeBatch *) parent;
  CudapipeBatchPad *pad = (CudapipeBatchPad *) sink;
  g_autoptr (GstEvent) event = taken;
  GstEventType type = GST_EVENT_TYPE (event);

  if (type == GST_EVENT_CAPS)
    return set_caps (self, pad, event);
  if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP)
    cudapipe_batch_set_flushing (self, pad, type == GST_EVENT_FLUSH_START);
  if (type == GST_EVENT_STREAM_START || type == GST_EVENT_EOS)
    cudapipe_batch_set_ended (self, pad, type == GST_EVENT_EOS);
  if (type == GST_EVENT_SEGMENT) {
    gst_event_copy_segment (event, &pad->segment);
    pad->knows_liveness = FALSE;
  }
  return TRUE;
}

static gboolean
answer_query (GstPad *sink, GstObject *parent, GstQuery *query)
{
  if (cudapipe_query_is_for_context (query))
    return cudapipe_stage_answer_context_query (
        &((CudapipeBatch *) parent)->stage, GST_PAD_SINK, query);
  if (GST_QUERY_TYPE (query) == GST_QUERY_ALLOCATION) {
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
    gst_query_add_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);
    return TRUE;
  }
  if (GST_QUERY_TYPE (query) == GST_QUERY_CAPS || GST_QUERY_TYPE (query) == GST_QUERY_ACCEPT_CAPS)
    return gst_pad_query_default (sink, parent, query);
  /* Nothing of upstream's pools is held, so there is nothing to drain. */
  return GST_QUERY_TYPE (query) == GST_QUERY_DRAIN;
}

static gboolean
activate (GstPad *sink, GstObject *parent, GstPadMode mode, gboolean active)
{
  CudapipeBatch *self = (CudapipeBatch *) parent;
  CudapipeBatchPad *pad = (CudapipeBatchPad *) sink;

  if (mode != GST_PAD_MODE_PUSH)
    return FALSE;
  cudapipe_batch_set_flushing (self, pad, !active);
  if (active)
    return TRUE;

  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (GST_PAD_GET_STREAM_LOCK (pad));
  cudapipe_stream_close (&pad->stream);
  gst_clear_caps (&pad->caps);
  pad->stream = (CudapipeStream){ 0 };
  pad->loaded = (CudapipeRequest){ 0 };
  pad->knows_liveness = pad->has_warned = FALSE;
  return TRUE;
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  CudapipeBatchPad *pad = (CudapipeBatchPad *) object;
  g_autoptr (GstObject) parent = gst_object_get_parent (GST_OBJECT (pad));
  g_autoptr (GMutexLocker) locker =
      parent ? g_mutex_locker_new (&((CudapipeBatch *) parent)->lock) : NULL;

  g_value_take_boxed (value,
      gst_structure_new ("cudapipe-pad-stats", "frames", G_TYPE_UINT64, pad->n_received, "dropped",
          G_TYPE_UINT64, pad->n_dropped, "refused", G_TYPE_UINT64, pad->n_refused, "queued",
          G_TYPE_UINT, pad->queue.length, "live", G_TYPE_BOOLEAN, pad->is_live, "silent",
          G_TYPE_BOOLEAN, pad->is_silent, NULL));
}

/* Only a sink pad can have a chain function, and a pad gets its direction after its init function
 * has run. */
static void
constructed (GObject *object)
{
  G_OBJECT_CLASS (cudapipe_batch_pad_parent_class)->constructed (object);
  gst_pad_set_chain_function (GST_PAD (object), receive_frame);
}

static void
cudapipe_batch_pad_class_init (CudapipeBatchPadClass *klass)
{
  G_OBJECT_CLASS (klass)->constructed = constructed;
  G_OBJECT_CLASS (klass)->get_property = get_property;
  g_object_class_install_property (G_OBJECT_CLASS (klass), PROP_STATS,
      g_param_spec_boxed ("stats", "Statistics",
          "Since the pad was made: frames (that were queued), dropped (of those) and refused. Now: "
          "queued, live and silent",
          GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

static void
cudapipe_batch_pad_init (CudapipeBatchPad *pad)
{
  pad->is_flushing = TRUE;
  gst_segment_init (&pad->segment, GST_FORMAT_UNDEFINED);
  gst_pad_set_event_function (GST_PAD (pad), receive_event);
  gst_pad_set_query_function (GST_PAD (pad), answer_query);
  gst_pad_set_activatemode_function (GST_PAD (pad), activate);
  /* Caps that do not name their interlace-mode are progressive. */
  GST_PAD_SET_ACCEPT_INTERSECT (pad);
}
