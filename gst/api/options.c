/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "api/options.h"

#include "render/graphics/labels.h"

#define DEFAULT_THICKNESS 2
#define DEFAULT_TEXT_SIZE 16
#define MAX_THICKNESS 256

#define CROP_NAMES \
  "antialias", "add-borders", "border-color", "channel-order", "mean", "std", "tone-map", \
      "hdr-peak", "primaries-mode", "gamma-mode"

static const char *const crop_names[] = { CROP_NAMES, NULL };
static const char *const convert_names[] = { CROP_NAMES, "method", "video-direction", "crop-left",
  "crop-right", "crop-top", "crop-bottom", "dither", "legalize", "alpha-mode", NULL };
static const char *const draw_names[] = { "thickness", "text-size", NULL };

static gboolean
check_names (const GstStructure *options, const char *const *known, GError **error)
{
  for (int i = 0; options && i < gst_structure_n_fields (options); i++) {
    const char *name = gst_structure_nth_field_name (options, i);

    if (!g_strv_contains (known, name)) {
      g_autofree char *list = g_strjoinv (", ", (char **) known);
      return CUDAPIPE_FAIL (error, MISUSE, "There is no option %s here, only %s.", name, list);
    }
  }
  return TRUE;
}

/* `value` starts zeroed, and stays so if the option is not given. */
static gboolean
read_value (const GstStructure *options, GParamSpec *spec, GValue *value, GError **error)
{
  const GValue *given = options ? gst_structure_get_value (options, spec->name) : NULL;

  if (!given)
    return TRUE;
  g_autofree char *text =
      G_VALUE_HOLDS_STRING (given) ? g_value_dup_string (given) : gst_value_serialize (given);

  g_value_init (value, spec->value_type);
  return (text && gst_value_deserialize_with_pspec (value, text, spec) &&
             !g_param_value_validate (spec, value)) ||
      CUDAPIPE_FAIL (error, MISUSE, "%s cannot be %s.", spec->name, GST_STR_NULL (text));
}

static gpointer
make_specs (gpointer unused)
{
  GParamSpec **specs = cudapipe_settings_new_specs ();

  for (guint id = 1; specs[id]; id++)
    g_param_spec_ref_sink (specs[id]);
  return (gpointer) specs;
}

static gboolean
read_settings (CudapipeSettings *settings, const GstStructure *options, GError **error)
{
  static GOnce once = G_ONCE_INIT;
  GParamSpec **specs = (GParamSpec **) g_once (&once, make_specs, NULL);

  for (guint id = 1; specs[id]; id++) {
    g_auto (GValue) value = G_VALUE_INIT;

    if (!read_value (options, specs[id], &value, error))
      return FALSE;
    if (G_IS_VALUE (&value))
      cudapipe_settings_set_property (settings, id, &value);
  }
  return settings->framing.direction < GST_VIDEO_ORIENTATION_AUTO ||
      CUDAPIPE_FAIL (error, MISUSE, "A frame has no tags, so video-direction must name a turn.");
}

gboolean
cudapipe_read_convert_options (
    CudapipeSettings *settings, const GstStructure *options, GError **error)
{
  cudapipe_settings_init (settings);
  return check_names (options, convert_names, error) && read_settings (settings, options, error);
}

gboolean
cudapipe_read_crop_options (CudapipeSettings *settings, const GstStructure *options, GError **error)
{
  cudapipe_settings_init (settings);
  settings->framing.add_borders = FALSE;
  return check_names (options, crop_names, error) && read_settings (settings, options, error);
}

static gboolean
read_pixels (const GstStructure *options, const char *name, int most, int *pixels, GError **error)
{
  g_autoptr (GParamSpec) spec =
      g_param_spec_ref_sink (g_param_spec_int (name, NULL, NULL, 0, most, 0, 0));
  g_auto (GValue) value = G_VALUE_INIT;

  if (!read_value (options, spec, &value, error))
    return FALSE;
  if (G_IS_VALUE (&value))
    *pixels = g_value_get_int (&value);
  return TRUE;
}

gboolean
cudapipe_read_draw_options (CudapipeDrawStyle *style, const GstStructure *options, GError **error)
{
  style->thickness = DEFAULT_THICKNESS;
  style->text_size = DEFAULT_TEXT_SIZE;
  return check_names (options, draw_names, error) &&
      read_pixels (options, "thickness", MAX_THICKNESS, &style->thickness, error) &&
      read_pixels (options, "text-size", CUDAPIPE_MAX_LABEL_SIZE, &style->text_size, error);
}
