/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "support/desk.h"

#include "reference/steps.h"

#include <gst/app/app.h>
#include <math.h>

#define PATIENCE (200 * GST_SECOND)
#define LIGHT_ERROR 2e-6

static void
free_input (gpointer data)
{
  g_autofree DeskInput *input = data;

  ref_frame_free (input->frame);
  gst_clear_buffer (&input->next);
  gst_object_unref (input->pad);
}

void
desk_set (gpointer object, const char *properties, ...)
{
  va_list arguments;

  va_start (arguments, properties);
  g_autofree char *text = g_strdup_vprintf (properties, arguments);
  va_end (arguments);

  g_auto (GStrv) words = g_strsplit (text, " ", 0);
  for (char **word = words; *word; word++) {
    g_auto (GStrv) pair = g_strsplit (*word, "=", 2);
    g_autoptr (GObject) owner = NULL;
    GParamSpec *spec = NULL;

    if (!pair[0])
      continue;
    if (GST_IS_CHILD_PROXY (object))
      gst_child_proxy_lookup (object, pair[0], &owner, &spec);
    else
      spec = g_object_class_find_property (
          G_OBJECT_GET_CLASS (owner = g_object_ref (object)), pair[0]);
    fail_unless (spec != NULL, "there is no property %s", pair[0]);
    gst_util_set_object_arg (owner, spec->name, pair[1]);
  }
}

static Desk *
new_around (const char *chain, const char *out, const char *properties)
{
  Desk *desk = g_new0 (Desk, 1);
  g_autoptr (GstCaps) caps = out ? caps_from_shorthand (out) : NULL;

  shared_context ();
  desk->playback = playback_new ("%s ! appsink name=sink sync=false async=false", chain);
  desk->mix = child_named (desk->playback, "mix");
  desk->inputs = g_ptr_array_new_with_free_func (free_input);
  g_object_set (child_named (desk->playback, "sink"), "caps", caps, NULL);
  desk_set (desk->mix, "%s", properties);
  return desk;
}

Desk *
desk_new (const char *out, const char *properties)
{
  return new_around (
      "cudamix name=mix background-color=" G_STRINGIFY (DESK_BACKGROUND) " ! cudapipedownload", out,
      properties);
}

Desk *
desk_new_stock (const char *out, const char *properties)
{
  require_element ("compositor");
  return new_around ("compositor name=mix", out, properties);
}

void
desk_free (Desk *desk)
{
  g_clear_pointer (&desk->sample, gst_sample_unref);
  gst_element_set_state (desk->playback, GST_STATE_NULL);
  g_ptr_array_unref (desk->inputs);
  playback_free (desk->playback);
  g_free (desk);
}

void
desk_change_caps (DeskInput *input, const char *shorthand)
{
  static guint32 n_frames;
  g_autoptr (GstCaps) caps = caps_from_shorthand (shorthand);
  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (input->source), "source");

  g_clear_pointer (&input->frame, ref_frame_free);
  input->frame = ref_frame_new (caps);
  ref_frame_fill (input->frame, REF_NOISE, ++n_frames);
  g_object_set (source, "caps", caps, NULL);
}

DeskInput *
desk_add_through (Desk *desk, const char *before, const char *caps, const char *properties)
{
  g_autofree char *text = g_strdup_printf ("appsrc name=source format=time ! %s", before);
  g_autoptr (GError) error = NULL;
  DeskInput *input = g_new0 (DeskInput, 1);

  assert_ok (input->source = gst_parse_bin_from_description (text, FALSE, &error));
  g_autoptr (GstPad) end = gst_bin_find_unlinked_pad (GST_BIN (input->source), GST_PAD_SRC);
  gst_element_add_pad (input->source, gst_ghost_pad_new ("src", end));
  input->pad = gst_element_request_pad_simple (desk->mix, "sink_%u");
  desk_set (input->pad, "%s", properties);
  desk_change_caps (input, caps);
  gst_bin_add (GST_BIN (desk->playback), input->source);
  assert_equals_int (gst_pad_link (input->source->srcpads->data, input->pad), GST_PAD_LINK_OK);
  if (desk->n_frames)
    fail_unless (gst_element_sync_state_with_parent (input->source));
  g_ptr_array_add (desk->inputs, input);
  return input;
}

DeskInput *
desk_add (Desk *desk, const char *caps, const char *properties)
{
  gboolean is_stock = g_str_equal (G_OBJECT_TYPE_NAME (desk->mix), "GstCompositor");

  return desk_add_through (desk, is_stock ? "identity" : "cudapipeupload", caps, properties);
}

void
desk_remove (Desk *desk, DeskInput *input)
{
  gst_element_set_state (input->source, GST_STATE_NULL);
  gst_bin_remove (GST_BIN (desk->playback), input->source);
  gst_element_release_request_pad (desk->mix, input->pad);
  g_ptr_array_remove (desk->inputs, input);
}

static GstClockTime
time_of_frame (guint number)
{
  return gst_util_uint64_scale (number, GST_SECOND, DESK_FRAME_RATE);
}

void
desk_push (Desk *desk)
{
  if (desk->n_frames == 0)
    gst_element_set_state (desk->playback, GST_STATE_PLAYING);
  for (guint i = 0; i < desk->inputs->len; i++) {
    DeskInput *input = desk->inputs->pdata[i];

    if (input->is_silent)
      continue;
    g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (input->source), "source");
    GstBuffer *buffer =
        input->next ? g_steal_pointer (&input->next) : ref_frame_to_buffer (input->frame);

    if (!GST_BUFFER_PTS_IS_VALID (buffer))
      GST_BUFFER_PTS (buffer) = time_of_frame (desk->n_frames);
    if (!GST_BUFFER_DURATION_IS_VALID (buffer))
      GST_BUFFER_DURATION (buffer) =
          time_of_frame (desk->n_frames + 1) - time_of_frame (desk->n_frames);
    gst_app_src_push_buffer (GST_APP_SRC (source), buffer);
  }
  desk->n_frames++;
}

static RefFrame *
desk_pull (Desk *desk)
{
  GstAppSink *sink = GST_APP_SINK (child_named (desk->playback, "sink"));

  g_clear_pointer (&desk->sample, gst_sample_unref);
  for (GstClockTime waited = 0; !desk->sample && waited < PATIENCE; waited += GST_SECOND) {
    desk->sample = gst_app_sink_try_pull_sample (sink, GST_SECOND);
    if (!desk->sample)
      playback_assert_no_error (desk->playback);
  }
  fail_unless (desk->sample != NULL, "no frame came out");
  return read_frame (gst_sample_get_caps (desk->sample), gst_sample_get_buffer (desk->sample));
}

RefFrame *
desk_run (Desk *desk)
{
  desk_push (desk);
  return desk_pull (desk);
}

char *
desk_refusal (Desk *desk)
{
  desk_push (desk);
  return playback_fail (desk->playback);
}

char *
desk_warnings (Desk *desk)
{
  g_auto (GStrv) texts = take_bus_texts (GST_ELEMENT_BUS (desk->playback), GST_MESSAGE_WARNING);

  return g_strjoinv ("\n", texts);
}

RefLayer
desk_layer (const DeskInput *input)
{
  static const RefMethod methods[] = { REF_NEAREST, REF_BILINEAR, REF_BICUBIC, REF_LANCZOS,
    REF_AREA };
  RefLayer layer = { input->frame, ref_options_parse ("") };
  RefOptions *options = &layer.options;
  GstVideoRectangle *target = &layer.target;
  int method = 0;

  g_object_get (input->pad, "xpos", &target->x, "ypos", &target->y, "width", &target->w, "height",
      &target->h, "alpha", &layer.alpha, "operator", &layer.blend, "method", &method,
      "video-direction", &options->direction, "crop-left", &options->crop_left, "crop-right",
      &options->crop_right, "crop-top", &options->crop_top, "crop-bottom", &options->crop_bottom,
      NULL);
  options->method = methods[method];

  int own[] = { input->frame->width - options->crop_left - options->crop_right,
    input->frame->height - options->crop_top - options->crop_bottom };
  int turned = ref_direction_transposes (options->direction);
  target->w = target->w > 0 ? target->w : own[turned];
  target->h = target->h > 0 ? target->h : own[!turned];
  return layer;
}

static int
compare_depths (gconstpointer one, gconstpointer other)
{
  guint depths[2];

  g_object_get ((*(DeskInput *const *) one)->pad, "zorder", &depths[0], NULL);
  g_object_get ((*(DeskInput *const *) other)->pad, "zorder", &depths[1], NULL);
  return (int) depths[0] - (int) depths[1];
}

RefCanvas
desk_draw (const Desk *desk, const RefFrame *out, double light_error)
{
  g_autoptr (GPtrArray) sorted = g_ptr_array_new ();
  guint background = 0;

  g_object_get (desk->mix, "background-color", &background, NULL);
  RefCanvas canvas = ref_canvas_new (out, out->width, out->height, background);
  g_ptr_array_extend (sorted, desk->inputs, NULL, NULL);
  g_ptr_array_sort (sorted, compare_depths);
  for (guint i = 0; i < sorted->len; i++) {
    const DeskInput *input = sorted->pdata[i];
    RefLayer layer = desk_layer (input);
    g_autofree char *name = NULL;

    g_object_get (input->pad, "input", &name, NULL);
    layer.options.light_error = light_error;
    if (!name)
      ref_canvas_draw (&canvas, &layer);
  }
  return canvas;
}

static void
assert_between (const RefFrame *got, const RefCanvas *low, const RefCanvas *high, const char *what)
{
  g_autoptr (RefFrame) one = ref_canvas_encode (low);
  g_autoptr (RefFrame) other = ref_canvas_encode (high);
  double tolerance = got->format.depth <= 12 ? 0.75 : 1.5;

  for (int c = 0; c < 4; c++) {
    const RefPlane *plane = &got->channels[c];

    for (int i = 0; i < plane->width * plane->height; i++) {
      double a = one->channels[c].values[i], b = other->channels[c].values[i];

      if (!(plane->values[i] >= fmin (a, b) - tolerance &&
              plane->values[i] <= fmax (a, b) + tolerance))
        ck_abort_msg ("%s: channel %d at %d,%d is %g, not %g", what, c, i % plane->width,
            i / plane->width, plane->values[i], (a + b) / 2);
    }
  }
}

void
assert_matches_canvas (const RefFrame *got, const RefCanvas *canvas, const char *what)
{
  assert_between (got, canvas, canvas, what);
}

void
desk_check_next (Desk *desk, const char *what)
{
  g_autoptr (RefFrame) got = desk_pull (desk);
  g_auto (RefCanvas) low = desk_draw (desk, got, -LIGHT_ERROR);
  g_auto (RefCanvas) high = desk_draw (desk, got, LIGHT_ERROR);

  assert_between (got, &low, &high, what);
}

void
desk_check (Desk *desk, const char *what)
{
  desk_push (desk);
  desk_check_next (desk, what);
}
