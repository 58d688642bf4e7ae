/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rows of cudamix, beside the stock cudacompositor. Each mix shows its first source's picture
 * somewhere, so that the patches can be checked as any conversion's are. */
#include "ceilings.h"
#include "conversion.h"
#include "effects.h"
#include "flow.h"
#include "report.h"
#include "row.h"

#include <math.h>

/* The siting that these sizes have anyway, so that --shrink does not change it. */
#define UHD_NV12 "NV12:3840x2160,chroma-site=mpeg2"
#define HD_NV12 "NV12:1920x1080,chroma-site=mpeg2"
#define WALL_SIDE 4

/* The first source goes to the first of the places, and each other place gets a source of its own.
 */
static char *
describe_mix (const char *mixer, const GstVideoRectangle *places, guint n_places)
{
  GString *text = g_string_new ("mix.sink_0");

  for (guint i = 1; i < n_places; i++)
    g_string_append_printf (text, " benchsource ! mix.sink_%u", i);
  g_string_append_printf (text, " %s name=mix", mixer);
  for (guint i = 0; i < n_places; i++)
    g_string_append_printf (text,
        " sink_%u::xpos=%d sink_%u::ypos=%d sink_%u::width=%d sink_%u::height=%d", i,
        shrunk (places[i].x), i, shrunk (places[i].y), i, shrunk (places[i].w), i,
        shrunk (places[i].h));
  return g_string_free (text, FALSE);
}

/* Gives its seconds, or NAN. A failure of the stock element is only noted. */
static double
measure_stock (Conversion mix, const GstVideoRectangle *places, guint n_places)
{
  g_autofree char *elements = describe_mix ("cudacompositor", places, n_places);
  ConversionResult result = { { NAN } };

  mix.elements = elements;
  mix.stock = mix.may_fail = TRUE;
  if (stock_has ("cudacompositor"))
    result = conversion_measure (conversion_prepare (&mix));
  else
    report_note ("stock is skipped", "cudacompositor needs GStreamer 1.26 or later, and a GPU");
  report_fault ("cudacompositor", TRUE, result.fault);
  return report_kernel_time ("stock", "kernel time", result.time);
}

/* Gives our result, whose seconds are NAN unless they are the kernels' own. */
static ConversionResult
measure (Conversion mix, const GstVideoRectangle *places, guint n_places)
{
  g_autofree char *elements = describe_mix ("cudamix", places, n_places);

  mix.elements = elements;
  mix.change = keep_flat_colors;
  ConversionResult result = conversion_measure (conversion_prepare (&mix));
  report_fault (elements, FALSE, g_steal_pointer (&result.fault));
  result.time.seconds = report_kernel_time ("ours", "kernel time", result.time);
  report_figure ("floor", "kernel time", result.floor * 1e6, "us");
  report_target ("launches a frame", result.launches, AT_MOST, 1);
  report_figure ("ours", "time over stock's",
      result.time.seconds / measure_stock (mix, places, n_places), "times");
  return result;
}

/* The view says that the first picture has others to its right and below, so the floor counts the
 * bytes of all sixteen. */
static void
run_wall (gconstpointer data)
{
  const int width = 3840 / WALL_SIDE, height = 2160 / WALL_SIDE;
  Conversion mix = { HD_NV12, UHD_NV12, .view = { .right = 1 - WALL_SIDE, .bottom = 1 - WALL_SIDE },
    .other_in = HD_NV12 };
  GstVideoRectangle places[WALL_SIDE * WALL_SIDE];

  for (int i = 0; i < WALL_SIDE * WALL_SIDE; i++)
    places[i] = (GstVideoRectangle){ i % WALL_SIDE * width, i / WALL_SIDE * height, width, height };
  ConversionResult result = measure (mix, places, G_N_ELEMENTS (places));
  report_target ("kernel time, in us", result.time.seconds * 1e6, AT_MOST, 60);
}

/* The inset lies in the top left corner, clear of the patches. */
static void
run_inset (gconstpointer data)
{
  static const GstVideoRectangle places[] = { { 0, 0, 3840, 2160 }, { 0, 0, 480, 270 } };
  Conversion mix = { UHD_NV12, UHD_NV12,
    .other_in = "NV12:960x540,chroma-site=mpeg2,colorimetry=bt709" };
  ConversionResult result = measure (mix, places, G_N_ELEMENTS (places));

  report_target ("times the floor", result.time.seconds / result.floor, AT_MOST, 3);
}

/* Both sources cross the link. They show the same picture, so the key changes no patch. The mix's
 * latency only keeps it from giving up on a frame: it does not wait when both have come. */
static Flow
measure_key (const Footage *footage, const char *caps, gboolean with_clock)
{
  const Effect *lut = effect_named ("lut3d");
  g_autofree char *elements = g_strdup_printf (
      "tee name=split split. ! queue ! cudapipeupload ! %s mix.sink_0 "
      "split. ! queue ! cudapipeupload ! mix.sink_1 "
      "cudamix name=mix latency=%" G_GUINT64_FORMAT " sink_1::input=background "
      "effects=\"key, spill=0; %s\" ! cudapipedownload ! %s",
      with_clock ? "timeoverlay halignment=center valignment=center font-desc=\"Sans 6\" !" : "",
      (guint64) (100 * GST_SECOND), lut->chain, caps);
  Recipe recipe = { { footage, SUPPLY_OFFERED_POOL, 60 }, elements, .change = lut->change };

  return measure_flow (
      &(FlowPlan){ &recipe, 1, 8 * options.seconds, .catch_up_seconds = 4 * options.seconds });
}

static void
run_live_key (gconstpointer data)
{
  g_autoptr (GstElementFactory) clock = gst_element_factory_find ("timeoverlay");
  g_autofree char *caps = caps_from_shorthand ("v210:3840x2160");
  g_autoptr (Footage) footage = footage_new (caps, 2, FALSE);
  Flow flow = measure_key (footage, caps, clock != NULL);

  report_latency ("ours", &flow);
  if (clock) {
    /* timeoverlay renders its text on the CPU, and holds the frame meanwhile. */
    Flow bare = measure_key (footage, caps, FALSE);
    report_latency ("ours, with no clock", &bare);
  } else {
    report_note ("clock", "left out, since there is no timeoverlay");
  }
  report_note ("stock is skipped", "cudacompositor takes no v210");
  double up = measure_link ("up", footage->info.size, 0);
  double down = measure_link ("down", 0, footage->info.size);
  report_figure ("link", "two frames up and then one down", (2 / up + 1 / down) * 1e6, "us");
  report_target ("99th-percentile latency, in ms", flow.latency_p99 * 1e3, AT_MOST, 2.5);
}

const Row mix_rows[] = {
  { "mix/key", "a 4K v210 key at 60 fps with a LUT and a clock, host to host", run_live_key },
  { "mix/wall", "sixteen 1080p NV12 pictures on a 4K wall", run_wall },
  { "mix/inset", "a 4K NV12 picture with one small inset", run_inset },
  { NULL },
};
