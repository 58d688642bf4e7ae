/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Directs a live stream from its source's thread: waits until each frame is due, and then sets that
 * frame's geometry. */
#include "live.h"

#include "report.h"
#include "row.h"
#include "stream.h"

#include <math.h>

#define MOST_SECONDS_BEHIND 1
#define POLL_MICROSECONDS 500

struct Live {
  LivePlan plan;
  GPtrArray *footages; /* one, or one for each frame */
  char *elements;
  GArray *latencies;

  Stream *stream;
  GstElement *converter, *size_filter;
  double start; /* written before `may_go_on` */
  guint n_sent; /* read after `has_sent_all` */
  int may_go_on, must_stop, has_sent_all;
};

static double
progress_at (const Live *live, guint frame)
{
  return (double) frame / live->plan.n_frames;
}

static int
dragged_height (const Live *live, guint frame)
{
  return 360 + 2 * lround (fabs (540 * progress_at (live, frame) - 180));
}

static char *
caps_of (const char *format, int height)
{
  g_autofree char *shorthand =
      g_strdup_printf ("%s:%dx%d,pixel-aspect-ratio=1/1", format, height * 16 / 9 & ~1, height);
  return caps_from_shorthand (shorthand);
}

Live *
live_new (const LivePlan *plan)
{
  gboolean drags_input = plan->motion == MOTION_DRAG_INPUT;
  GString *elements =
      g_string_new (plan->stock ? "cudaupload ! video/x-raw(memory:CUDAMemory) ! cudaconvertscale"
                                : "cudapipeupload ! cudaprocess");
  Live *live = g_new0 (Live, 1);

  live->plan = *plan;
  live->latencies = g_array_new (FALSE, FALSE, sizeof (double));
  live->footages = g_ptr_array_new_with_free_func ((GDestroyNotify) footage_free);
  for (guint i = 0; i <= (drags_input ? plan->n_frames : 0); i++) {
    g_autofree char *caps =
        caps_of (plan->in_format, drags_input ? dragged_height (live, i) : 1080);
    g_ptr_array_add (live->footages, footage_new (caps, 1, FALSE));
  }
  if (plan->method)
    g_string_append_printf (elements, " method=%s", plan->method);
  if (plan->effect)
    g_string_append_printf (elements, " effects=\"%s\"", plan->effect->chain);
  g_string_append_printf (elements,
      " name=convert add-borders=false ! capsfilter name=size ! %s ! video/x-raw",
      plan->stock ? "cudadownload" : "cudapipedownload");
  live->elements = g_string_free (elements, FALSE);
  return live;
}

void
live_free (Live *live)
{
  if (live->stream)
    live_stop (live);
  g_ptr_array_unref (live->footages);
  g_array_unref (live->latencies);
  g_free (live->elements);
  g_free (live);
}

static void
set_output_height (Live *live, int height)
{
  g_autofree char *text = caps_of (live->plan.out_format, height);
  g_autofree char *on_device = caps_in_memory (text, "memory:CUDAMemory");

  gst_util_set_object_arg (G_OBJECT (live->size_filter), "caps", on_device);
}

/* It closes in on the first patch, which ends up in the middle. */
static void
zoom (Live *live, guint frame)
{
  const GstVideoInfo *info = &live->stream->recipe.source.footage->info;
  double cut = 1 - 1 / (1 + 4 * progress_at (live, frame)), before = cut * 3 / 16;
  int left = before * info->width, right = (cut - before) * info->width;
  int top = before * info->height, bottom = (cut - before) * info->height;

  live->stream->recipe.view = (View){ (double) left / info->width, (double) right / info->width,
    (double) top / info->height, (double) bottom / info->height };
  if (!live->plan.stock)
    g_object_set (live->converter, "crop-left", left, "crop-right", right, "crop-top", top,
        "crop-bottom", bottom, NULL);
}

/* FALSE if the stream should end instead. */
static gboolean
wait_until_due (Live *live, guint frame, double *due)
{
  while (!g_atomic_int_get (&live->may_go_on)) {
    if (g_atomic_int_get (&live->must_stop))
      return FALSE;
    g_usleep (POLL_MICROSECONDS);
  }
  *due = live->start + (double) frame / LIVE_RATE;

  double early = *due - now_seconds ();
  if (early > 0)
    g_usleep (ceil (early * G_USEC_PER_SEC));
  return !g_atomic_int_get (&live->must_stop);
}

static const Footage *
direct (gpointer data, guint frame, double *due)
{
  Live *live = data;
  Recipe *recipe = &live->stream->recipe;

  *due = now_seconds ();
  if (g_atomic_int_get (&live->has_sent_all) || (frame > 0 && !wait_until_due (live, frame, due)))
    return NULL;
  if (live->plan.motion == MOTION_ZOOM)
    zoom (live, frame);
  else if (live->plan.motion == MOTION_DRAG_INPUT)
    recipe->source.footage = live->footages->pdata[frame];
  else if (live->plan.motion == MOTION_DRAG_OUTPUT && frame > 0)
    set_output_height (live, dragged_height (live, frame));

  /* A frame that is far behind is still sent, so that its latency counts. */
  live->n_sent = frame + 1;
  if (frame == live->plan.n_frames || now_seconds () - *due > MOST_SECONDS_BEHIND)
    g_atomic_int_set (&live->has_sent_all, TRUE);
  return recipe->source.footage;
}

double
live_start (Live *live)
{
  const LivePlan *plan = &live->plan;
  SourceSettings source = { live->footages->pdata[0], .live_rate = LIVE_RATE, .director = direct,
    live };

  live->may_go_on = live->must_stop = live->has_sent_all = FALSE;
  live->stream = stream_new (&(Recipe){ source, live->elements, plan->stock,
      .change = plan->effect ? plan->effect->change : keep_flat_colors });
  live->converter = gst_bin_get_by_name (GST_BIN (live->stream->pipeline), "convert");
  live->size_filter = gst_bin_get_by_name (GST_BIN (live->stream->pipeline), "size");
  set_output_height (live, plan->motion == MOTION_ZOOM ? 1080 : 720);
  if (plan->stock && plan->motion == MOTION_ZOOM)
    stream_crop_by_meta (live->stream);
  bench_sink_hold (live->stream->sink, 1);
  stream_set_state (live->stream, GST_STATE_PLAYING);
  stream_wait_for_frames (live->stream, 1);
  return bench_sink_first_arrival (live->stream->sink);
}

void
live_go_on (Live *live, double moment)
{
  g_array_set_size (live->latencies, 0);
  bench_sink_record_latencies (live->stream->sink, live->latencies);
  live->start = moment;
  g_atomic_int_set (&live->may_go_on, TRUE);
}

gboolean
live_has_sent_all (Live *live)
{
  return g_atomic_int_get (&live->has_sent_all);
}

static char *
find_wrong_size (Live *live)
{
  g_autoptr (GstCaps) asked = NULL;
  g_autoptr (GstCaps) got = gst_pad_get_current_caps (GST_BASE_SINK_PAD (live->stream->sink));
  int asked_height = 0, height = 0;

  g_object_get (live->size_filter, "caps", &asked, NULL);
  gst_structure_get_int (gst_caps_get_structure (asked, 0), "height", &asked_height);
  gst_structure_get_int (gst_caps_get_structure (got, 0), "height", &height);
  return height == asked_height
      ? NULL
      : g_strdup_printf ("the last frame has %d rows, not %d", height, asked_height);
}

double
live_finish (Live *live)
{
  while (!live_has_sent_all (live))
    g_usleep (POLL_MICROSECONDS);
  stream_wait_for_frames (live->stream, live->n_sent);
  bench_sink_record_latencies (live->stream->sink, NULL);
  report_fault (live->elements, live->plan.stock, find_wrong_size (live));
  report_fault (live->elements, live->plan.stock, stream_find_fault (live->stream, 1));
  return percentile (live->latencies, 100);
}

void
live_stop (Live *live)
{
  g_atomic_int_set (&live->must_stop, TRUE);
  stream_set_state (live->stream, GST_STATE_NULL);
  gst_clear_object (&live->converter);
  gst_clear_object (&live->size_filter);
  g_clear_pointer (&live->stream, stream_free);
}
