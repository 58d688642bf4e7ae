/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "support/converter.h"

#include <math.h>

#define LIGHT_ERROR 2e-6

void
use_generic_kernels (void)
{
  g_setenv ("CUDAPIPE_GENERIC_KERNELS", "1", TRUE);
}

void
use_kernels (const char *which)
{
  g_setenv ("CUDAPIPE_KERNELS", which, TRUE);
}

static void
append_format (GString *text, const char *name)
{
  if (g_str_has_prefix (name, "float") || strstr (name, "int"))
    g_string_append (text, "other/tensors,format=static,num_tensors=1,types=");
  else if (strspn (name, "rgb") == 4)
    g_string_append (text, "video/x-bayer,format=");
  else
    g_string_append (text, "video/x-raw,format=");
  g_string_append_printf (text, "%s,framerate=30/1", name);
}

GstCaps *
caps_from_shorthand (const char *shorthand)
{
  g_auto (GStrv) words = g_strsplit (shorthand, " ", 0);
  g_autoptr (GString) text = g_string_new (NULL);

  append_format (text, words[0]);
  for (char **word = words + 1; *word; word++) {
    const char *times = strchr (*word, 'x');

    if (strchr (*word, '='))
      g_string_append_printf (text, ",%s", *word);
    else if (times)
      g_string_append_printf (
          text, ",width=%.*s,height=%s", (int) (times - *word), *word, times + 1);
    else if (**word)
      g_string_append_printf (text, ",dimensions=(string)%s", *word);
  }

  GstCaps *caps = gst_caps_from_string (text->str);
  fail_unless (caps != NULL, "%s is not caps", text->str);
  return caps;
}

RefFrame *
frame_from_shorthand (const char *shorthand, RefPattern pattern)
{
  g_autoptr (GstCaps) caps = caps_from_shorthand (shorthand);
  RefFrame *frame = ref_frame_new (caps);

  ref_frame_fill (frame, pattern, g_str_hash (shorthand));
  return frame;
}

static GstElement *keeper;

static void
release_context (void)
{
  gst_element_set_state (keeper, GST_STATE_NULL);
  gst_clear_object (&keeper);
}

/* Creating a context for each conversion would take most of a test's time. */
static void
keep_context_alive (void)
{
  if (keeper)
    return;
  on_emulator (); /* skips if there is no driver */
  keeper = gst_element_factory_make ("cudapipeupload", NULL);
  fail_unless (keeper != NULL, "the plugin was not found");
  after_test (release_context);
  assert_equals_int (gst_element_set_state (keeper, GST_STATE_READY), GST_STATE_CHANGE_SUCCESS);
}

Converter *
converter_new_around (const char *chain)
{
  g_autoptr (GError) error = NULL;
  Converter *converter = g_new0 (Converter, 1);

  keep_context_alive ();
  g_autoptr (GstElement) bin = gst_parse_bin_from_description (chain, TRUE, &error);
  assert_ok (bin && !error);
  gst_object_ref_sink (bin);
  converter->bus = gst_bus_new ();
  gst_element_set_bus (bin, converter->bus);
  converter->process = gst_bin_get_by_name (GST_BIN (bin), "process");
  converter->harness = gst_harness_new_with_element (bin, "sink", "src");
  return converter;
}

Converter *
converter_new (const char *in, const char *out, const char *properties)
{
  Converter *converter =
      converter_new_around ("cudapipeupload ! cudaprocess name=process ! cudapipedownload");

  converter_set (converter, properties);
  gst_harness_set_sink_caps (converter->harness, caps_from_shorthand (out));
  gst_harness_set_src_caps (converter->harness, caps_from_shorthand (in));
  return converter;
}

void
converter_free (Converter *converter)
{
  gst_object_unref (converter->process);
  gst_bus_set_flushing (converter->bus, TRUE);
  gst_harness_teardown (converter->harness);
  gst_object_unref (converter->bus);
  g_free (converter);
}

void
converter_set (Converter *converter, const char *properties)
{
  g_auto (GStrv) words = g_strsplit (properties, " ", 0);

  for (char **word = words; *word; word++) {
    g_auto (GStrv) pair = g_strsplit (*word, "=", 2);

    if (!pair[0])
      continue;
    fail_unless (g_object_class_find_property (G_OBJECT_GET_CLASS (converter->process), pair[0]),
        "there is no property %s", pair[0]);
    gst_util_set_object_arg (G_OBJECT (converter->process), pair[0], pair[1]);
  }
}

static char *
take_complaints (Converter *converter)
{
  GString *text = g_string_new (NULL);
  GstMessage *message;

  while (
      (message = gst_bus_pop_filtered (converter->bus, GST_MESSAGE_ERROR | GST_MESSAGE_WARNING))) {
    g_autoptr (GError) error = NULL;

    gst_structure_get (gst_message_get_structure (message), "gerror", G_TYPE_ERROR, &error, NULL);
    g_string_append_printf (text, "%s\n", error->message);
    gst_message_unref (message);
  }
  return g_string_free (text, FALSE);
}

void
converter_push (Converter *converter, GstBuffer *buffer)
{
  GstFlowReturn flow = gst_harness_push (converter->harness, buffer);

  fail_unless (
      flow == GST_FLOW_OK, "%s: %.2000s", gst_flow_get_name (flow), take_complaints (converter));
}

GstBuffer *
converter_run (Converter *converter, GstBuffer *buffer)
{
  converter_push (converter, buffer);

  GstBuffer *result = gst_harness_pull (converter->harness);
  fail_unless (result != NULL, "no frame came out: %s", take_complaints (converter));
  return result;
}

char *
converter_refusal (Converter *converter, GstBuffer *buffer)
{
  fail_unless (gst_harness_push (converter->harness, buffer) <= GST_FLOW_NOT_NEGOTIATED,
      "the frame was accepted");
  return take_complaints (converter);
}

GstCaps *
converter_output_caps (Converter *converter)
{
  return gst_pad_get_current_caps (converter->harness->sinkpad);
}

RefFrame *
read_frame (const GstCaps *caps, GstBuffer *buffer)
{
  RefFrame *frame = ref_frame_new (caps);

  fail_unless (ref_frame_read (frame, buffer), "the buffer is short, or has stray bits, for %s",
      gst_caps_to_string (caps));
  return frame;
}

RefFrame *
converter_convert (Converter *converter, const RefFrame *in)
{
  g_autoptr (GstBuffer) buffer = converter_run (converter, ref_frame_to_buffer (in));
  g_autoptr (GstCaps) caps = converter_output_caps (converter);

  return read_frame (caps, buffer);
}

static RefFrame *
reference_like (const RefFrame *got, const RefFrame *in, RefOptions options, double light_error)
{
  RefFrame *frame = g_memdup2 (got, sizeof *got);

  for (int c = 0; c < 4; c++)
    frame->channels[c] = ref_plane_copy (&got->channels[c]);
  options.light_error = light_error;
  ref_convert (in, &options, frame);
  return frame;
}

static double
tolerance_of (const RefFrame *frame, const RefOptions *options, int channel, double value)
{
  if (frame->format.storage != REF_FLOAT)
    return frame->format.depth <= 12 ? 0.75 : 1.5;
  return 2e-5 / fabs (options->std[channel]) +
      (frame->format.depth == 16 ? fabs (value) / 2048 : 0);
}

void
assert_matches_reference (
    const RefFrame *got, const RefFrame *in, const char *properties, const char *what)
{
  RefOptions options = ref_options_parse (properties);
  gboolean converts_light = options.convert_primaries || in->color.transfer != got->color.transfer;
  g_autoptr (RefFrame) one = reference_like (got, in, options, converts_light ? -LIGHT_ERROR : 0);
  g_autoptr (RefFrame) other =
      converts_light ? reference_like (got, in, options, LIGHT_ERROR) : NULL;

  for (int c = 0; c < 4; c++) {
    const RefPlane *plane = &got->channels[c];

    for (int i = 0; i < plane->width * plane->height; i++) {
      double a = one->channels[c].values[i], b = other ? other->channels[c].values[i] : a;
      double value = plane->values[i], tolerance = tolerance_of (got, &options, c, a);

      if (!(value >= fmin (a, b) - tolerance && value <= fmax (a, b) + tolerance))
        ck_abort_msg ("%s: channel %d at %d,%d is %g, not %g", what, c, i % plane->width,
            i / plane->width, value, (a + b) / 2);
    }
  }
}

void
assert_same_samples (const RefFrame *got, const RefFrame *expected, const char *what)
{
  for (int c = 0; c < 4; c++) {
    const RefPlane *plane = &got->channels[c], *wanted = &expected->channels[c];

    if (!plane->values || !wanted->values)
      continue;
    fail_unless (plane->width == wanted->width && plane->height == wanted->height,
        "%s: channel %d is %dx%d", what, c, plane->width, plane->height);
    for (int i = 0; i < plane->width * plane->height; i++) {
      if (plane->values[i] != wanted->values[i])
        ck_abort_msg ("%s: channel %d at %d,%d is %g, not %g", what, c, i % plane->width,
            i / plane->width, plane->values[i], wanted->values[i]);
    }
  }
}

guint64
converter_statistic (Converter *converter, const char *name)
{
  g_autoptr (GstStructure) stats = NULL;
  guint64 value = 0;

  g_object_get (converter->process, "stats", &stats, NULL);
  fail_unless (gst_structure_get_uint64 (stats, name, &value));
  return value;
}

static void
check_conversion (RefPattern pattern, const char *conversion)
{
  g_auto (GStrv) parts = g_regex_split_simple (" [>|] ", conversion, 0, 0);
  const char *properties = parts[2] ? parts[2] : "";
  g_autoptr (RefFrame) in = frame_from_shorthand (parts[0], pattern);
  g_autoptr (Converter) converter = converter_new (parts[0], parts[1], properties);

  GST_INFO ("checking %s", conversion);
  g_autoptr (RefFrame) got = converter_convert (converter, in);
  assert_matches_reference (got, in, properties, conversion);
}

void
check (const char *conversion, ...)
{
  va_list arguments;

  va_start (arguments, conversion);
  g_autofree char *text = g_strdup_vprintf (conversion, arguments);
  va_end (arguments);
  check_conversion (REF_NOISE, text);
}

void
check_pattern (RefPattern pattern, const char *conversion, ...)
{
  va_list arguments;

  va_start (arguments, conversion);
  g_autofree char *text = g_strdup_vprintf (conversion, arguments);
  va_end (arguments);
  check_conversion (pattern, text);
}
