/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rows of cudamix, beside the stock cudacompositor. Each mix shows its first source's picture
 * somewhere, so that the patches can be checked as any conversion's are. */
#include "conversion.h"
#include "report.h"
#include "row.h"

#include <math.h>

/* `side` pictures go each way on a wall. With a side of 1, the one picture gets an inset. */
typedef struct {
  const char *name;
  Shape in, out;
  int side;
} Mix;

static const Mix wall = { "kernel time", { "NV12", 1920, 1080 }, { "NV12", 3840, 2160 }, 4 };
static const Mix inset = { "kernel time", { "NV12", 3840, 2160 }, { "NV12", 3840, 2160 }, 1 };
static const Mix other_mixes[] = {
  { "inset on 1080p NV12", { "NV12", 1920, 1080 }, { "NV12", 1920, 1080 }, 1 },
  { "inset on 4K P010", { "P010_10LE", 3840, 2160 }, { "P010_10LE", 3840, 2160 }, 1 },
  { "inset on 4K v210", { "v210", 3840, 2160 }, { "v210", 3840, 2160 }, 1 },
  { "inset on 1440p BGRx", { "BGRx", 2560, 1440 }, { "BGRx", 2560, 1440 }, 1 },
  { "inset on 1366x768 I420", { "I420", 1366, 768 }, { "I420", 1366, 768 }, 1 },
  { "9 of 720p I420 on 1080p", { "I420", 1280, 720 }, { "I420", 1920, 1080 }, 3 },
  { "9 of 4K NV12 on 1080p", { "NV12", 3840, 2160 }, { "NV12", 1920, 1080 }, 3 },
  { "25 of 1080p NV12 on 4K", { "NV12", 1920, 1080 }, { "NV12", 3840, 2160 }, 5 },
  { "16 of 1080p P010 on 4K", { "P010_10LE", 1920, 1080 }, { "P010_10LE", 3840, 2160 }, 4 },
  { "16 of 1080p UYVY on 4K", { "UYVY", 1920, 1080 }, { "UYVY", 3840, 2160 }, 4 },
  { "4 of 1080p v210 on 1080p", { "v210", 1920, 1080 }, { "v210", 1920, 1080 }, 2 },
  { "16 of 1080p NV12 on 4K BGRx", { "NV12", 1920, 1080 }, { "BGRx", 3840, 2160 }, 4 },
};

/* With the siting that these sizes have anyway, so that --shrink does not change it. */
static char *
describe (Shape shape)
{
  return g_strdup_printf ("%s:%dx%d%s", shape.format, shape.width, shape.height,
      g_str_equal (shape.format, "BGRx") ? "" : ",chroma-site=mpeg2");
}

/* The inset lies in the top left corner, clear of the patches. */
static GstVideoRectangle
place_of (const Mix *mix, int number)
{
  int width = mix->out.width / mix->side, height = mix->out.height / mix->side;

  if (mix->side == 1 && number == 1)
    return (GstVideoRectangle){ 0, 0, width / 8, height / 8 };
  return (
      GstVideoRectangle){ number % mix->side * width, number / mix->side * height, width, height };
}

/* The first source goes to the first of the places, and each other place gets a source of its own.
 */
static char *
describe_mix (const char *mixer, const Mix *mix)
{
  guint n_places = mix->side > 1 ? mix->side * mix->side : 2;
  GString *text = g_string_new ("mix.sink_0");

  for (guint i = 1; i < n_places; i++)
    g_string_append_printf (text, " benchsource ! mix.sink_%u", i);
  g_string_append_printf (text, " %s name=mix", mixer);
  for (guint i = 0; i < n_places; i++) {
    GstVideoRectangle place = place_of (mix, i);

    g_string_append_printf (text,
        " sink_%u::xpos=%d sink_%u::ypos=%d sink_%u::width=%d sink_%u::height=%d", i,
        shrunk (place.x), i, shrunk (place.y), i, shrunk (place.w), i, shrunk (place.h));
  }
  return g_string_free (text, FALSE);
}

/* A failure of the stock element is only noted. */
static void
measure_stock (Conversion conversion, const Mix *mix)
{
  g_autofree char *elements = describe_mix ("cudacompositor", mix);
  ConversionResult result = { { NAN } };

  conversion.elements = elements;
  conversion.stock = conversion.may_fail = TRUE;
  if (!stock_has ("cudacompositor"))
    report_note ("stock is skipped", "cudacompositor needs GStreamer 1.26 or later, and a GPU");
  else if (stock_takes ("cudacompositor", conversion.in))
    result = conversion_measure (conversion_prepare (&conversion));
  report_fault ("cudacompositor", TRUE, result.fault);
  report_kernel_time ("stock", mix->name, result.time);
}

/* Gives our result, whose seconds are NAN unless they are the kernels' own. The view says that the
 * first picture has others to its right and below, so the floor counts the bytes of them all. */
static ConversionResult
measure (const Mix *mix)
{
  Shape other = mix->side > 1 ? mix->in : (Shape){ mix->in.format, 960, 540 };
  g_autofree char *in = describe (mix->in), *out = describe (mix->out),
                  *other_in = describe (other);
  g_autofree char *elements = describe_mix ("cudamix", mix);
  Conversion conversion = { in, out, elements, .change = keep_flat_colors,
    .view = { .right = 1 - mix->side, .bottom = 1 - mix->side }, .other_in = other_in };
  ConversionResult result = conversion_report (&conversion, mix->name);

  measure_stock (conversion, mix);
  return result;
}

static void
run_wall (gconstpointer data)
{
  ConversionResult result = measure (&wall);

  report_target ("launches a frame", result.launches, AT_MOST, 1);
  report_target ("kernel time, in us", result.time.seconds * 1e6, AT_MOST, 60);
}

static void
run_inset (gconstpointer data)
{
  ConversionResult result = measure (&inset);

  report_target ("launches a frame", result.launches, AT_MOST, 1);
  report_target ("times the floor", result.time.seconds / result.floor, AT_MOST, 3);
}

static void
run_other_mixes (gconstpointer data)
{
  double launches = 0;

  for (guint i = 0; i < G_N_ELEMENTS (other_mixes); i++)
    launches = fmax (launches, measure (&other_mixes[i]).launches);
  report_target ("launches a frame", launches, AT_MOST, 1);
}

const Row mix_rows[] = {
  { "mix/wall", "sixteen 1080p NV12 pictures on a 4K wall", run_wall },
  { "mix/inset", "a 4K NV12 picture with one small inset", run_inset },
  { "mix/elsewhere", "insets and walls in other sizes and formats", run_other_mixes },
  { NULL },
};
