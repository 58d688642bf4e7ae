/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the caps of pad templates, from the tables of formats. */
#include "video/template-caps.h"

static GstStructure *
picture_structure (const char *media_type, GStrv formats)
{
  GValue list = G_VALUE_INIT;

  gst_value_list_init (&list, 0);
  for (GStrv name = formats; *name; name++) {
    GValue item = G_VALUE_INIT;
    g_value_set_string (g_value_init (&item, G_TYPE_STRING), *name);
    gst_value_list_append_and_take_value (&list, &item);
  }
  GstStructure *structure = gst_structure_new_empty (media_type);
  gst_structure_take_value (structure, "format", &list);
  /* Sizes past the limit are refused later, where an error can say why. */
  gst_structure_set (structure, "width", GST_TYPE_INT_RANGE, 1, G_MAXINT, "height",
      GST_TYPE_INT_RANGE, 1, G_MAXINT, "framerate", GST_TYPE_FRACTION_RANGE, 0, 1, G_MAXINT, 1,
      NULL);
  return structure;
}

static GStrv
video_format_names (void)
{
  guint n_formats = 0;
  const GstVideoFormat *formats = cudapipe_video_formats (&n_formats);
  GStrv names = g_new0 (char *, n_formats + 1);

  for (guint i = 0; i < n_formats; i++)
    names[i] = g_strdup (gst_video_format_to_string (formats[i]));
  return names;
}

GstCaps *
cudapipe_template_caps (CudapipeMedia media, const char *feature)
{
  GstCaps *caps = gst_caps_new_empty ();

  if (media & CUDAPIPE_MEDIA_VIDEO) {
    g_auto (GStrv) names = video_format_names ();
    gst_caps_append_structure (caps, picture_structure ("video/x-raw", names));
  }
  if (media & CUDAPIPE_MEDIA_BAYER) {
    g_auto (GStrv) names = cudapipe_bayer_format_names ();
    gst_caps_append_structure (caps, picture_structure ("video/x-bayer", names));
  }
  if (media & CUDAPIPE_MEDIA_TENSOR) {
    gst_caps_append_structure (caps,
        gst_structure_new ("other/tensors", "format", G_TYPE_STRING, "static", "num_tensors",
            G_TYPE_INT, 1, "framerate", GST_TYPE_FRACTION_RANGE, 0, 1, G_MAXINT, 1, NULL));
  }
  if (feature)
    gst_caps_set_features_simple (caps, gst_caps_features_from_string (feature));
  if (media & CUDAPIPE_MEDIA_VIDEO) {
    GstStructure *fields = gst_structure_copy (gst_caps_get_structure (caps, 0));

    gst_structure_set (fields, "interlace-mode", G_TYPE_STRING, "alternate", NULL);
    gst_caps_append_structure_full (caps, fields, cudapipe_features_new (feature, TRUE));
  }
  return caps;
}
