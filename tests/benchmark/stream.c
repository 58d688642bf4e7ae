/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Builds, runs and inspects one of the benchmark's pipelines. */
#include "stream.h"

#include "report.h"

#include <gst/video/gstvideoaggregator.h>
#include <math.h>

#define POLL_MICROSECONDS 1000

/* The factory's name if it is a CUDA element's, and the plugin that it came from. */
static const char *
cuda_factory_of (GstElement *element, const char **plugin)
{
  GstPluginFeature *factory = GST_PLUGIN_FEATURE (gst_element_get_factory (element));

  *plugin = gst_plugin_feature_get_plugin_name (factory);
  return g_str_has_prefix (GST_OBJECT_NAME (factory), "cuda") ? GST_OBJECT_NAME (factory) : NULL;
}

static void
check_plugins (Stream *stream)
{
  const char *wanted = stream->recipe.stock ? "nvcodec" : "cudapipe", *plugin;

  for (GList *child = GST_BIN_CHILDREN (stream->pipeline); child; child = child->next) {
    const char *factory = cuda_factory_of (child->data, &plugin);
    if (factory && g_strcmp0 (plugin, wanted) != 0)
      fail_row ("%s came from the plugin %s, not %s", factory, plugin, wanted);
  }
}

static void
fail_stream (Stream *stream, const char *cause)
{
  if (!stream->recipe.may_fail)
    fail_row ("%s", cause);

  char *copy = g_strdup (cause);
  if (!g_atomic_pointer_compare_and_exchange (&stream->error, NULL, copy))
    g_free (copy);
}

static GstBusSyncReply
handle_message (GstBus *bus, GstMessage *message, gpointer data)
{
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR) {
    g_autoptr (GError) error = NULL;
    g_autofree char *detail = NULL;
    gst_message_parse_error (message, &error, &detail);
    g_autofree char *cause = g_strdup_printf (
        "%s: %s %s", GST_MESSAGE_SRC_NAME (message), error->message, detail ? detail : "");
    fail_stream (data, cause);
  }
  gst_message_unref (message);
  return GST_BUS_DROP;
}

/* A mixer's output has no offsets, so it is given those of its first input's frame. */
static GstPadProbeReturn
copy_offsets (GstPad *pad, GstPadProbeInfo *info, gpointer first)
{
  GstBuffer *in = gst_video_aggregator_pad_get_current_buffer (first);

  if (in) {
    GST_BUFFER_OFFSET (info->data) = GST_BUFFER_OFFSET (in);
    GST_BUFFER_OFFSET_END (info->data) = GST_BUFFER_OFFSET_END (in);
  }
  return GST_PAD_PROBE_OK;
}

static void
watch_mixer (Stream *stream)
{
  g_autoptr (GstElement) mixer = gst_bin_get_by_name (GST_BIN (stream->pipeline), "mix");

  if (mixer)
    gst_pad_add_probe (mixer->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, copy_offsets,
        gst_element_get_static_pad (mixer, "sink_0"), gst_object_unref);
}

static void
configure_sources (Stream *stream)
{
  SourceSettings others = stream->recipe.source;

  others.footage = stream->recipe.other_footage;
  for (GList *child = GST_BIN_CHILDREN (stream->pipeline); child; child = child->next) {
    if (BENCH_IS_SOURCE (child->data))
      bench_source_configure (
          child->data, child->data == stream->source ? &stream->recipe.source : &others);
  }
}

Stream *
stream_new (const Recipe *recipe)
{
  g_autofree char *description =
      g_strdup_printf ("benchsource name=source ! %s ! benchsink name=sink", recipe->elements);
  g_autoptr (GError) error = NULL;
  Stream *stream = g_new0 (Stream, 1);

  stream->recipe = *recipe;
  stream->pipeline = gst_parse_launch_full (description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (!stream->pipeline)
    fail_row ("%s: %s", description, error->message);
  check_plugins (stream);
  watch_mixer (stream);

  g_autoptr (GstBus) bus = gst_element_get_bus (stream->pipeline);
  gst_bus_set_sync_handler (bus, handle_message, stream, NULL);
  cudapipe_context_give_to (recipe->context ? recipe->context : gpu_context (), stream->pipeline);
  stream->source = BENCH_SOURCE (gst_bin_get_by_name (GST_BIN (stream->pipeline), "source"));
  stream->sink = BENCH_SINK (gst_bin_get_by_name (GST_BIN (stream->pipeline), "sink"));
  configure_sources (stream);
  bench_sink_accept_video_meta (stream->sink, recipe->video_meta);
  return stream;
}

void
stream_free (Stream *stream)
{
  stream_set_state (stream, GST_STATE_NULL);
  gst_object_unref (stream->source);
  gst_object_unref (stream->sink);
  gst_object_unref (stream->pipeline);
  g_free (stream->error);
  g_free (stream);
}

void
stream_limit_frames (Stream *stream, guint n_frames)
{
  for (GList *child = GST_BIN_CHILDREN (stream->pipeline); child; child = child->next) {
    if (BENCH_IS_SOURCE (child->data))
      g_object_set (child->data, "num-buffers", n_frames, NULL);
  }
}

void
stream_set_state (Stream *stream, GstState state)
{
  if (gst_element_set_state (stream->pipeline, state) == GST_STATE_CHANGE_FAILURE)
    fail_stream (stream, "the pipeline refused a change of state");
}

void
stream_wait_for_preroll (Stream *stream)
{
  GstStateChangeReturn result = GST_STATE_CHANGE_ASYNC;

  while (result == GST_STATE_CHANGE_ASYNC && !g_atomic_pointer_get (&stream->error))
    result = gst_element_get_state (stream->pipeline, NULL, NULL, 100 * GST_MSECOND);
  /* The error that says why may still be on its way to the bus. */
  if (result == GST_STATE_CHANGE_FAILURE) {
    g_usleep (G_USEC_PER_SEC / 10);
    fail_stream (stream, "the pipeline did not preroll");
  }
}

void
stream_wait_for_frames (Stream *stream, guint count)
{
  while (bench_sink_count (stream->sink) < count && !g_atomic_pointer_get (&stream->error))
    g_usleep (POLL_MICROSECONDS);
}

static GstPadProbeReturn
add_crop_meta (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  const Recipe *recipe = &((Stream *) data)->recipe;
  int width = recipe->source.footage->info.width, height = recipe->source.footage->info.height;

  info->data = gst_buffer_make_writable (info->data);
  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (info->data);
  crop->x = lround (recipe->view.left * width);
  crop->y = lround (recipe->view.top * height);
  crop->width = width - crop->x - lround (recipe->view.right * width);
  crop->height = height - crop->y - lround (recipe->view.bottom * height);
  return GST_PAD_PROBE_OK;
}

void
stream_crop_by_meta (Stream *stream)
{
  g_autoptr (GstElement) converter = gst_bin_get_by_name (GST_BIN (stream->pipeline), "convert");

  gst_pad_add_probe (
      converter->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, add_crop_meta, stream, NULL);
}

static GstPadProbeReturn
count_new_memory (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  static GQuark seen;
  Stream *stream = data;
  GstMiniObject *memory = GST_MINI_OBJECT_CAST (gst_buffer_peek_memory (info->data, 0));

  if (!g_atomic_int_get (&seen))
    g_atomic_int_set (&seen, g_quark_from_static_string ("bench-seen"));
  if (!gst_mini_object_get_qdata (memory, seen)) {
    gst_mini_object_set_qdata (memory, seen, stream, NULL);
    g_atomic_int_inc (&stream->new_memories);
  }
  return GST_PAD_PROBE_OK;
}

void
stream_watch_memories (Stream *stream)
{
  for (GList *child = GST_BIN_CHILDREN (stream->pipeline); child; child = child->next) {
    g_autoptr (GstPad) pad = gst_element_get_static_pad (child->data, "src");
    if (pad)
      gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, count_new_memory, stream, NULL);
  }
}

void
stream_add_stats (Stream *stream, StreamStats *stats)
{
  for (GList *child = GST_BIN_CHILDREN (stream->pipeline); child; child = child->next) {
    g_autoptr (GstStructure) fields = NULL;
    const char *plugin;
    StreamStats own;

    if (stream->recipe.stock || !cuda_factory_of (child->data, &plugin))
      continue;
    g_object_get (child->data, "stats", &fields, NULL);
    if (!gst_structure_get (fields, "pool-frames", G_TYPE_UINT, &own.pool_frames, "pool-bytes",
            G_TYPE_UINT64, &own.pool_bytes, "slow-frames", G_TYPE_UINT64, &own.slow_frames,
            "launches", G_TYPE_UINT64, &own.launches, NULL))
      fail_row ("a field is missing from %s", gst_structure_to_string (fields));
    stats->pool_frames = MAX (stats->pool_frames, own.pool_frames);
    stats->pool_bytes += own.pool_bytes;
    stats->slow_frames += own.slow_frames;
    stats->launches += own.launches;
  }
}

char *
stream_find_fault (Stream *stream, guint n_frames)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (GST_BASE_SINK_PAD (stream->sink));
  char *fault = g_strdup (g_atomic_pointer_get (&stream->error));

  for (guint i = 0; !fault && i < n_frames; i++) {
    g_autoptr (GstBuffer) buffer = bench_sink_take (stream->sink);
    fault = buffer ? footage_compare (stream->recipe.source.footage, buffer, caps,
                         stream->recipe.change, &stream->recipe.view)
                   : g_strdup ("too few frames arrived");
  }
  return fault;
}
