/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A plain GstElement with two inputs embeds a stage, with no help from GstBaseTransform. */
#include "stage/stats.h"
#include "support/application.h"

#define WIDTH 64

typedef struct {
  GstElement parent;
  CudapipeStage stage;
} Joiner;

typedef GstElementClass JoinerClass;

GType joiner_get_type (void);
G_DEFINE_TYPE (Joiner, joiner, GST_TYPE_ELEMENT)

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  return cudapipe_stage_change_state (
      &((Joiner *) element)->stage, joiner_parent_class, transition);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  cudapipe_stage_get_property (&((Joiner *) object)->stage, id, value);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  cudapipe_stage_set_property (&((Joiner *) object)->stage, id, value);
}

static void
finalize (GObject *object)
{
  cudapipe_stage_clear (&((Joiner *) object)->stage);
  G_OBJECT_CLASS (joiner_parent_class)->finalize (object);
}

static void
joiner_class_init (JoinerClass *klass)
{
  G_OBJECT_CLASS (klass)->get_property = get_property;
  G_OBJECT_CLASS (klass)->set_property = set_property;
  G_OBJECT_CLASS (klass)->finalize = finalize;
  klass->change_state = change_state;
  cudapipe_stage_install_properties (G_OBJECT_CLASS (klass));
}

static void
joiner_init (Joiner *self)
{
  cudapipe_stage_init (&self->stage, &self->parent);
  gst_element_add_pad (&self->parent, gst_pad_new ("first", GST_PAD_SINK));
  gst_element_add_pad (&self->parent, gst_pad_new ("second", GST_PAD_SINK));
}

static CudapipeContext *upstream_context;
static gboolean upstream_is_live;

static gboolean
answer_as_upstream (GstPad *pad, GstObject *parent, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) == GST_QUERY_LATENCY) {
    gst_query_set_latency (query, upstream_is_live, 0, 0);
    return TRUE;
  }
  g_autoptr (GstElement) holder = gst_object_ref_sink (gst_bin_new (NULL));
  cudapipe_context_give_to (upstream_context, holder);
  g_autoptr (GstContext) context = gst_element_get_context (holder, "gst.cuda.context");
  if (cudapipe_query_is_for_context (query))
    gst_query_set_context (query, context);
  return cudapipe_query_is_for_context (query);
}

/* Only its second pad is linked. */
static Joiner *
start_joiner (GstPad *upstream)
{
  Joiner *joiner = gst_object_ref_sink (g_object_new (joiner_get_type (), NULL));

  gst_pad_set_query_function (upstream, answer_as_upstream);
  gst_pad_link_full (upstream, joiner->parent.sinkpads->next->data, GST_PAD_LINK_CHECK_NOTHING);
  assert_equals_int (
      gst_element_set_state (&joiner->parent, GST_STATE_PAUSED), GST_STATE_CHANGE_SUCCESS);
  fail_unless (cudapipe_stage_start (&joiner->stage));
  return joiner;
}

static void
free_joiner (Joiner *joiner)
{
  gst_element_set_state (&joiner->parent, GST_STATE_NULL);
  gst_object_unref (joiner);
}

static void
any_pad_supplies_the_context_and_makes_it_live (void)
{
  g_autoptr (GstPad) upstream = gst_object_ref_sink (gst_pad_new (NULL, GST_PAD_SRC));
  g_autoptr (CudapipeContext) context = upstream_context = new_private_context ();
  Joiner *joiner = start_joiner (upstream);
  g_autoptr (CudapipeContext) found = cudapipe_context_get_for_element (&joiner->parent, NULL);

  fail_unless (found == context);
  for (int i = 0; i < 4; i++) {
    upstream_is_live = i % 2;
    cudapipe_stage_update_liveness (&joiner->stage);
    assert_equals_int (cudapipe_context_has_live_streams (context), upstream_is_live);
  }
  fail_unless (cudapipe_stage_follow (&joiner->stage, shared_context (), NULL));
  fail_unless (cudapipe_context_has_live_streams (shared_context ()) &&
      !cudapipe_context_has_live_streams (context));
  free_joiner (joiner);
  fail_if (cudapipe_context_has_live_streams (shared_context ()));
}

/* A frame of one row that another stream is still to fill. */
static CudapipeAccess *
open_late_frame (GstBufferPool *pool, GstCaps *caps, const CudapipeLayout *layout,
    const OwnStream *stream, guint8 value)
{
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;
  g_autoptr (GstBuffer) buffer = NULL;

  assert_equals_int (gst_buffer_pool_acquire_buffer (pool, &buffer, NULL), GST_FLOW_OK);
  fail_unless (cudapipe_guard_enter (&guard, stream->context, NULL));
  g_autoptr (CudapipeFrame) frame =
      cudapipe_frame_begin (buffer, caps, GST_MAP_WRITE, stream->handle, NULL);
  stall (stream->handle);
  assert_cuda (cuMemsetD8Async, cudapipe_frame_get_plane (frame, 0), value, WIDTH, stream->handle);
  fail_unless (cudapipe_frame_end (frame, NULL));
  return cudapipe_access_open (buffer, layout, GST_MAP_READ, NULL);
}

/* Half of the output comes from each input. */
static gboolean
join (gpointer data, const CudapipeStream *stream, GError **error)
{
  CudapipeAccess **accesses = data;

  for (gsize i = 0; i < 2; i++)
    assert_cuda (cuMemcpyDtoDAsync, (CUdeviceptr) accesses[2]->planes.data[0] + i * WIDTH / 2,
        (CUdeviceptr) accesses[i]->planes.data[0], WIDTH / 2, stream->handle);
  return TRUE;
}

static void
a_submission_waits_for_every_input (void)
{
  g_autoptr (GstPad) upstream = gst_object_ref_sink (gst_pad_new (NULL, GST_PAD_SRC));
  g_autoptr (GstCaps) caps = device_caps ("GRAY8", WIDTH, 1);
  g_autoptr (GstBufferPool) pool =
      cudapipe_buffer_pool_new (upstream_context = shared_context (), caps, NULL);
  g_auto (OwnStream) one = own_stream_new (upstream_context),
                     other = own_stream_new (upstream_context);
  Joiner *joiner = start_joiner (upstream);
  g_autoptr (GError) error = NULL;
  CudapipeLayout layout;
  guint8 row[WIDTH];

  assert_ok (cudapipe_layout_from_caps (&layout, caps, &error));
  g_autoptr (GstBuffer) out =
      cudapipe_stage_new_buffer (&joiner->stage, CUDAPIPE_POOL_OUTPUT, &layout, TRUE, NULL);
  CudapipeAccess *accesses[] = { open_late_frame (pool, caps, &layout, &one, 11),
    open_late_frame (pool, caps, &layout, &other, 22),
    cudapipe_access_open (out, &layout, GST_MAP_WRITE, NULL) };
  g_auto (CudapipeSubmission) submission = { accesses, 3, join, accesses };
  assert_ok (cudapipe_stage_submit (&joiner->stage, &submission, &error));
  gst_buffer_extract (out, 0, row, WIDTH);
  for (int x = 0; x < WIDTH; x++)
    assert_equals_int (row[x], x < WIDTH / 2 ? 11 : 22);

  g_autoptr (GstStructure) stats = NULL;
  guint64 compiles = 0;
  cudapipe_stats_count_compiles (&joiner->stage, 2);
  g_object_get (joiner, "stats", &stats, NULL);
  fail_unless (gst_structure_get_uint64 (stats, "compiles", &compiles) && compiles == 2);
  free_joiner (joiner);
}

TEST_MAIN (TEST (any_pad_supplies_the_context_and_makes_it_live),
    TEST (a_submission_waits_for_every_input))
