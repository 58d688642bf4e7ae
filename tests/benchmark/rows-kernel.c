/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Kernel times, beside the floor, the stock converter and NPP. */
#include "ceilings.h"
#include "conversion.h"
#include "npp.h"
#include "report.h"
#include "row.h"

#include <math.h>

#define UHD_NV12 "NV12:3840x2160"
#define UHD_RGBA "RGBA:3840x2160"
#define HD_RGBA "RGBA:1920x1080"

/* Conversions that compile at once. */
#define BATCH_SIZE 16

static ConversionResult
measure (const char *who, const Conversion *conversion)
{
  return conversion_report_time (conversion, who, "kernel time");
}

static ConversionResult
measure_ours (const Conversion *conversion)
{
  return conversion_report (conversion, "kernel time");
}

static double
measure_stock (const char *in, const char *out)
{
  Conversion conversion = { in, out, "cudaconvertscale", .stock = TRUE };

  if (!stock_has (conversion.elements))
    return report_kernel_time ("stock", "kernel time", (KernelTime){ NAN });
  return measure ("stock", &conversion).time.seconds;
}

static void
run_copy (gconstpointer data)
{
  report_device_copy_rate ();
}

typedef struct {
  const char *in, *out;
  double ambitious_times_floor;
} Pair;

static void
run_pair (gconstpointer data)
{
  const Pair *pair = data;
  ConversionResult ours = measure_ours (&(Conversion){ pair->in, pair->out, "cudaprocess" });

  report_target ("times the floor", ours.time.seconds / ours.floor, AT_MOST, 1.8);
  if (pair->ambitious_times_floor)
    report_target (
        "times the floor", ours.time.seconds / ours.floor, AT_MOST, pair->ambitious_times_floor);
  report_target (
      "times stock's speed", measure_stock (pair->in, pair->out) / ours.time.seconds, AT_LEAST, 2);
}

static void
run_scale (gconstpointer data)
{
  double bilinear = measure_ours (&(Conversion){ UHD_NV12, HD_RGBA, "cudaprocess" }).time.seconds;
  double lanczos =
      measure ("ours, Lanczos", &(Conversion){ UHD_NV12, HD_RGBA, "cudaprocess method=lanczos" })
          .time.seconds;
  double stock = measure_stock (UHD_NV12, HD_RGBA);

  report_target ("antialiased bilinear over stock's aliased", bilinear / stock, AT_MOST, 1);
  report_target ("Lanczos over stock's aliased bilinear", lanczos / stock, AT_MOST, 3);
  report_target ("Lanczos over our bilinear", lanczos / bilinear, AT_MOST, 3);
}

static void
run_tensor (gconstpointer data)
{
  ConversionResult ours =
      measure_ours (&(Conversion){ "NV12:1920x1080", "float16:640x640", "cudaprocess" });

  report_target ("launches a frame", ours.launches, AT_MOST, 1);
}

static const char *const five_effects[] = { "balance, brightness=0.1", "gamma, gamma=2.2",
  "chromakey", "invert", "grayscale", NULL };

static void
apply_five_effects (double rgb[3])
{
  static const double weights[] = { 0.2126, 0.7152, 0.0722 };
  double luma = 0;

  for (int c = 0; c < 3; c++)
    luma += weights[c] * (1 - pow (rgb[c] + 0.1, 1 / 2.2));
  rgb[0] = rgb[1] = rgb[2] = luma;
}

static double
measure_five_effects (const char *who, const char *separator, double *launches)
{
  g_autofree char *chain = g_strjoinv (separator, (GStrv) five_effects);
  g_autofree char *elements = g_strdup_printf ("cudaprocess effects=\"%s\"", chain);
  ConversionResult result =
      measure (who, &(Conversion){ UHD_NV12, UHD_RGBA, elements, .change = apply_five_effects });

  *launches = result.launches;
  return result.time.seconds;
}

static void
run_fusion (gconstpointer data)
{
  double launches, fused = measure_five_effects ("ours", "; ", &launches);

  report_target ("launches a frame", launches, AT_MOST, 1);
  double apart = measure_five_effects ("five elements",
      "\" ! video/x-raw(memory:CUDAMemory),format=RGBA ! cudaprocess effects=\"", &launches);
  report_target ("times the speed of five elements", apart / fused, AT_LEAST, 2.5);
}

static void
run_blur (gconstpointer data)
{
  ConversionResult ours = measure_ours (&(Conversion){
      UHD_RGBA, UHD_RGBA, "cudaprocess effects=\"blur, sigma=3\"", .change = keep_flat_colors });
  double npp = report_kernel_time ("NPP", "kernel time", time_npp_blur (UHD_RGBA, 3));

  report_target ("time over NPP's", ours.time.seconds / npp, AT_MOST, 1);
}

/* At single rate, where a frame out is a frame in. Double rate runs the same kernel twice. */
static ConversionResult
measure_deinterlacing (const char *name, const char *in, const char *out)
{
  g_autofree char *fields =
      g_strconcat (in, ",interlace-mode=interleaved,field-order=top-field-first", NULL);
  g_autofree char *frames = g_strconcat (out, ",interlace-mode=progressive", NULL);

  return conversion_report (
      &(Conversion){ fields, frames, "cudaprocess", .change = keep_flat_colors }, name);
}

static void
run_deinterlace (gconstpointer data)
{
  ConversionResult ours = measure_deinterlacing ("kernel time", "NV12:1920x1080", "NV12:1920x1080");

  report_target ("launches a frame", ours.launches, AT_MOST, 1);
  report_target ("microseconds for each frame out", ours.time.seconds * 1e6, AT_MOST, 12);
  measure_deinterlacing ("1080i UYVY", "UYVY:1920x1080", "UYVY:1920x1080");
  measure_deinterlacing ("1080i v210", "v210:1920x1080", "v210:1920x1080");
  measure_deinterlacing ("1080i P010", "P010_10LE:1920x1080", "P010_10LE:1920x1080");
  measure_deinterlacing ("576i UYVY", "UYVY:720x576", "UYVY:720x576");
  measure_deinterlacing ("1080i UYVY to 720p NV12", "UYVY:1920x1080", "NV12:1280x720");
}

/* The source keeps its frames, so each is copied before it is drawn on. */
static ConversionResult
measure_text (const char *name, const char *caps)
{
  const char *elements = "textoverlay text=\"One line of text\" ypad=0 ! cudaprocess";

  return conversion_report (
      &(Conversion){ caps, caps, elements, .change = keep_flat_colors }, name);
}

static void
run_text (gconstpointer data)
{
  g_autoptr (GstElementFactory) factory = gst_element_factory_find ("textoverlay");

  if (!factory) {
    report_note ("not measured", "there is no textoverlay");
    return;
  }
  ConversionResult ours = measure_text ("kernel time", UHD_NV12);

  report_target ("times the floor", ours.time.seconds / ours.floor, AT_MOST, 3);
  measure_text ("1080p NV12", "NV12:1920x1080");
  measure_text ("4K P010", "P010_10LE:3840x2160");
  measure_text ("4K v210", "v210:3840x2160");
  measure_text ("1440p BGRx", "BGRx:2560x1440");
}

static gboolean
is_format_chosen (const char *format)
{
  for (GStrv pattern = options.formats; pattern && *pattern; pattern++) {
    if (g_pattern_match_simple (*pattern, format))
      return TRUE;
  }
  return !options.formats;
}

static void
add_pair (GPtrArray *pairs, const char *from, const char *to)
{
  g_ptr_array_add (pairs, g_strconcat (from, ":3840x2160", NULL));
  g_ptr_array_add (pairs, g_strconcat (to, ":3840x2160", NULL));
}

/* Inputs and outputs in turn: each format that cudaprocess lists, to and from RGBA. */
static GPtrArray *
list_format_pairs (void)
{
  static const char *const bayer[] = { "rggb", "rggb16le" };
  g_autoptr (GstElement) process = gst_element_factory_make ("cudaprocess", NULL);
  GPtrArray *pairs = g_ptr_array_new_with_free_func (g_free);

  if (!process)
    fail_row ("there is no cudaprocess");
  g_autoptr (GstCaps) caps = gst_pad_get_pad_template_caps (process->srcpads->data);
  const GValue *formats = gst_structure_get_value (gst_caps_get_structure (caps, 0), "format");
  for (guint i = 0; i < gst_value_list_get_size (formats); i++) {
    const char *format = g_value_get_string (gst_value_list_get_value (formats, i));
    if (!g_str_equal (format, "RGBA") && is_format_chosen (format)) {
      add_pair (pairs, format, "RGBA");
      add_pair (pairs, "RGBA", format);
    }
  }
  for (guint i = 0; i < G_N_ELEMENTS (bayer); i++) {
    if (is_format_chosen (bayer[i]))
      add_pair (pairs, bayer[i], "RGBA");
  }
  return pairs;
}

static gpointer
prepare_pair (gpointer pair)
{
  ConversionRun *run =
      conversion_prepare (&(Conversion){ ((GStrv) pair)[0], ((GStrv) pair)[1], "cudaprocess" });

  conversion_wait (run);
  return run;
}

/* Gives its time over the floor. */
static double
measure_pair (ConversionRun *run, GStrv pair, guint *n_wrong)
{
  ConversionResult result = conversion_measure (run);
  g_autofree char *fault = result.fault;
  g_autofree char *who = g_strdup_printf (
      "%.*s to %.*s", (int) strcspn (pair[0], ":"), pair[0], (int) strcspn (pair[1], ":"), pair[1]);
  double times_floor = result.time.exact ? result.time.seconds / result.floor : NAN;

  report_figure (who, "over the floor", times_floor, "times");
  if (fault)
    report_note (who, "wrong pixels: %s", fault);
  *n_wrong += fault != NULL;
  return times_floor;
}

static void
run_formats (gconstpointer data)
{
  g_autoptr (GPtrArray) list = list_format_pairs ();
  GStrv pairs = (GStrv) list->pdata;
  guint n_pairs = list->len / 2, n_wrong = 0;
  double best = NAN, worst = NAN;

  for (guint first = 0; first < n_pairs; first += BATCH_SIZE) {
    guint count = MIN (BATCH_SIZE, n_pairs - first);
    GThread *threads[BATCH_SIZE];
    ConversionRun *runs[BATCH_SIZE];

    for (guint i = 0; i < count; i++)
      threads[i] = g_thread_new ("prepare", prepare_pair, pairs + 2 * (first + i));
    for (guint i = 0; i < count; i++)
      runs[i] = g_thread_join (threads[i]);
    for (guint i = 0; i < count; i++) {
      double times_floor = measure_pair (runs[i], pairs + 2 * (first + i), &n_wrong);
      best = fmin (best, times_floor);
      worst = fmax (worst, times_floor);
    }
  }
  report_figure ("ours", "over the floor, at best", best, "times");
  report_target ("times the floor, at worst", worst, AT_MOST, 3);
  if (n_wrong)
    fail_row ("%u conversions gave wrong pixels", n_wrong);
}

const Row kernel_rows[] = {
  { "kernel/copy", "a large copy on the GPU, which sets the floor", run_copy },
  { "kernel/nv12-to-rgba", "4K NV12 to RGBA", run_pair, &(const Pair){ UHD_NV12, UHD_RGBA, 1.4 } },
  { "kernel/rgba-to-nv12", "4K RGBA to NV12", run_pair, &(const Pair){ UHD_RGBA, UHD_NV12 } },
  { "kernel/scale", "4K NV12 to 1080p RGBA", run_scale },
  { "kernel/tensor", "1080p NV12 to a letterboxed 640x640 FP16 tensor", run_tensor },
  { "kernel/fusion", "five pixel effects with 4K NV12 to RGBA", run_fusion },
  { "kernel/blur", "a blur of 4K RGBA with sigma 3", run_blur },
  { "kernel/deinterlace", "1080i NV12 to 1080p, and other formats", run_deinterlace },
  { "kernel/text", "a line of text on 4K NV12, and on other frames", run_text },
  { "kernel/formats", "every format to and from RGBA at 4K", run_formats },
  { NULL },
};
