/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rows of cudamix. Each mix takes one source apart and puts it together again, so that its
 * patches can be checked as any conversion's are. */
#include "conversion.h"
#include "effects.h"
#include "flow.h"
#include "report.h"
#include "row.h"

#include <math.h>

/* The siting that this size has anyway, so that --shrink does not change it. */
#define UHD_NV12 "NV12:3840x2160,chroma-site=mpeg2"
#define WALL_SIDE 4

/* Draws this part of the source, `shrink` times smaller. The source is `whole`. */
static void
add_layer (GString *branches, GString *properties, int pad, GstVideoRectangle part,
    const GstVideoInfo *whole, int shrink)
{
  g_autofree char *text = g_strdup_printf (
      " xpos=%d ypos=%d width=%d height=%d crop-left=%d crop-top=%d crop-right=%d crop-bottom=%d",
      part.x / shrink, part.y / shrink, part.w / shrink, part.h / shrink, part.x, part.y,
      whole->width - part.x - part.w, whole->height - part.y - part.h);
  g_auto (GStrv) words = g_strsplit (text + 1, " ", 0);

  g_string_append_printf (branches, " split. ! queue ! mix.sink_%d", pad);
  for (char **word = words; *word; word++)
    g_string_append_printf (properties, " sink_%d::%s", pad, *word);
}

/* The seconds are NAN unless they are the kernels' own. */
static ConversionResult
measure (const char *in, const GString *branches, const GString *properties)
{
  g_autofree char *elements =
      g_strdup_printf ("tee name=split%s cudamix name=mix%s", branches->str, properties->str);
  ConversionResult result = conversion_measure (
      conversion_prepare (&(Conversion){ in, UHD_NV12, elements, .change = keep_flat_colors }));

  report_fault (elements, FALSE, g_steal_pointer (&result.fault));
  report_figure ("ours", result.time.exact ? "kernel time" : "wall time, with no CUPTI",
      result.time.seconds * 1e6, "us");
  report_figure ("floor", "kernel time", result.floor * 1e6, "us");
  report_target ("launches a frame", result.launches, AT_MOST, 1);
  result.time.seconds = result.time.exact ? result.time.seconds : NAN;
  return result;
}

static GstVideoInfo
info_of (const char *shorthand)
{
  g_autofree char *caps = caps_from_shorthand (shorthand);
  return caps_video_info (caps);
}

/* The sixteen pictures are the parts of one frame, which has as many bytes as they would. */
static void
run_wall (gconstpointer data)
{
  const char *in = "NV12:7680x4320";
  GstVideoInfo whole = info_of (in);
  g_autoptr (GString) branches = g_string_new (NULL), properties = g_string_new (NULL);

  for (int i = 0; i < WALL_SIDE * WALL_SIDE; i++) {
    int left = GST_ROUND_DOWN_2 (whole.width * (i % WALL_SIDE) / WALL_SIDE);
    int top = GST_ROUND_DOWN_2 (whole.height * (i / WALL_SIDE) / WALL_SIDE);
    int right = GST_ROUND_DOWN_2 (whole.width * (i % WALL_SIDE + 1) / WALL_SIDE);
    int bottom = GST_ROUND_DOWN_2 (whole.height * (i / WALL_SIDE + 1) / WALL_SIDE);

    add_layer (branches, properties, i,
        (GstVideoRectangle){ left, top, right - left, bottom - top }, &whole, 2);
  }
  report_target (
      "kernel time, in us", measure (in, branches, properties).time.seconds * 1e6, AT_MOST, 60);
}

/* The inset lies in the top left corner, clear of the patches. */
static void
run_inset (gconstpointer data)
{
  GstVideoInfo whole = info_of (UHD_NV12);
  g_autoptr (GString) branches = g_string_new (NULL), properties = g_string_new (NULL);

  add_layer (
      branches, properties, 0, (GstVideoRectangle){ 0, 0, whole.width, whole.height }, &whole, 1);
  add_layer (branches, properties, 1,
      (GstVideoRectangle){ 0, 0, whole.width / 4, whole.height / 4 }, &whole, 2);
  ConversionResult result = measure (UHD_NV12, branches, properties);
  report_target ("times the floor", result.time.seconds / result.floor, AT_MOST, 3);
}

/* Both sources cross the link. They show the same picture, so the key changes no patch. The mix's
 * latency only keeps it from giving up on a frame: it does not wait when both have come. */
static void
run_live_key (gconstpointer data)
{
  const Effect *lut = effect_named ("lut3d");
  g_autoptr (GstElementFactory) clock = gst_element_factory_find ("timeoverlay");
  g_autofree char *caps = caps_from_shorthand ("v210:3840x2160");
  g_autoptr (Footage) footage = footage_new (caps, 2, FALSE);
  g_autofree char *elements =
      g_strdup_printf ("tee name=split split. ! queue ! cudapipeupload ! %s mix.sink_0 "
                       "split. ! queue ! cudapipeupload ! mix.sink_1 "
                       "cudamix name=mix latency=%" G_GUINT64_FORMAT " sink_1::input=background "
                       "effects=\"key, spill=0; %s\" ! cudapipedownload ! %s",
          clock ? "timeoverlay halignment=center valignment=center font-desc=\"Sans 6\" !" : "",
          (guint64) (100 * GST_SECOND), lut->chain, caps);
  Recipe recipe = { { footage, SUPPLY_OFFERED_POOL, 60 }, elements, .change = lut->change };
  Flow flow = measure_flow (&(FlowPlan){ &recipe, 1, 8 * options.seconds });

  if (!clock)
    report_note ("clock", "left out, since there is no timeoverlay");
  report_latency ("ours", &flow);
  report_target ("99th-percentile latency, in ms", flow.latency_p99 * 1e3, AT_MOST, 2.5);
}

const Row mix_rows[] = {
  { "mix/key", "a 4K v210 key at 60 fps with a LUT and a clock, host to host", run_live_key },
  { "mix/wall", "sixteen 1080p NV12 pictures on a 4K wall", run_wall },
  { "mix/inset", "a 4K NV12 picture with one small inset", run_inset },
  { NULL },
};
