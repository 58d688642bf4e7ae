/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/process/caps-fields.h"

#include "elements/process/fixate.h"

#define MODE "interlace-mode"

gboolean
cudapipe_may_be_interlaced (const GstStructure *structure)
{
  if (!gst_structure_has_field (structure, MODE))
    return !gst_structure_has_field_typed (structure, "width", G_TYPE_INT);
  return g_strcmp0 (gst_structure_get_string (structure, MODE), "progressive") != 0;
}

gboolean
cudapipe_may_be_progressive (const GstStructure *structure)
{
  g_autoptr (GPtrArray) modes = cudapipe_allowed_strings (structure, MODE);

  return !gst_structure_has_field (structure, MODE) ||
      g_ptr_array_find_with_equal_func (modes, "progressive", g_str_equal, NULL);
}

gboolean
cudapipe_caps_are_interlaced (const GstCaps *caps)
{
  return !gst_caps_is_empty (caps) &&
      !cudapipe_may_be_progressive (gst_caps_get_structure (caps, 0));
}

GstStructure *
cudapipe_with_interlacing (GstStructure *structure, const char *modes)
{
  GValue value = G_VALUE_INIT;

  gst_structure_remove_fields (structure, MODE, "field-order", NULL);
  if (modes &&
      gst_value_deserialize (
          g_value_init (&value, modes[0] == '{' ? GST_TYPE_LIST : G_TYPE_STRING), modes))
    gst_structure_take_value (structure, MODE, &value);
  return structure;
}

/* A rate that would overflow stays, which suits the open end of a range. */
static void
scale_rate (const GValue *rate, int numerator, int denominator, GValue *scaled)
{
  g_value_init (scaled, G_VALUE_TYPE (rate));
  if (GST_VALUE_HOLDS_LIST (rate)) {
    for (guint i = 0; i < gst_value_list_get_size (rate); i++) {
      GValue item = G_VALUE_INIT;

      scale_rate (gst_value_list_get_value (rate, i), numerator, denominator, &item);
      gst_value_list_append_and_take_value (scaled, &item);
    }
    return;
  }
  g_value_copy (rate, scaled);
  if (GST_VALUE_HOLDS_FRACTION_RANGE (rate)) {
    GValue low = G_VALUE_INIT, high = G_VALUE_INIT;

    scale_rate (gst_value_get_fraction_range_min (rate), numerator, denominator, &low);
    scale_rate (gst_value_get_fraction_range_max (rate), numerator, denominator, &high);
    if (gst_value_compare (&low, &high) == GST_VALUE_LESS_THAN)
      gst_value_set_fraction_range (scaled, &low, &high);
  } else if (GST_VALUE_HOLDS_FRACTION (rate)) {
    int n = gst_value_get_fraction_numerator (rate), d = gst_value_get_fraction_denominator (rate);

    if (n != G_MAXINT && gst_util_fraction_multiply (n, d, numerator, denominator, &n, &d))
      gst_value_set_fraction (scaled, n, d);
  }
}

GstStructure *
cudapipe_with_rate_times (GstStructure *structure, int numerator, int denominator)
{
  const GValue *rate = gst_structure_get_value (structure, "framerate");
  GValue scaled = G_VALUE_INIT;

  if (rate) {
    scale_rate (rate, numerator, denominator, &scaled);
    gst_structure_take_value (structure, "framerate", &scaled);
  }
  return structure;
}
