/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "reference/convert.h"

static int
index_of (const char *value, const char *choices)
{
  g_auto (GStrv) names = g_strsplit (choices, " ", 0);

  for (int i = 0; names[i]; i++) {
    if (g_str_equal (names[i], value))
      return i;
  }
  g_error ("%s is not one of %s", value, choices);
}

static void
parse_triple (const char *value, double triple[3])
{
  char *rest = strchr (value, '<');

  for (int i = 0; i < 3; i++)
    triple[i] = g_ascii_strtod (rest + 1, &rest);
}

static void
set_option (RefOptions *options, const char *name, const char *value)
{
  gint64 number = g_ascii_strtoll (value, NULL, 0);

  if (g_str_equal (name, "method"))
    options->method = index_of (value, "bilinear nearest bicubic lanczos area");
  else if (g_str_equal (name, "antialias"))
    options->antialias = index_of (value, "false true");
  else if (g_str_equal (name, "add-borders"))
    options->add_borders = index_of (value, "false true");
  else if (g_str_equal (name, "border-color"))
    options->border_color = (guint32) number;
  else if (g_str_equal (name, "video-direction"))
    options->direction = index_of (value, "identity 90r 180 90l horiz vert ul-lr ur-ll");
  else if (g_str_equal (name, "crop-left"))
    options->crop_left = (int) number;
  else if (g_str_equal (name, "crop-right"))
    options->crop_right = (int) number;
  else if (g_str_equal (name, "crop-top"))
    options->crop_top = (int) number;
  else if (g_str_equal (name, "crop-bottom"))
    options->crop_bottom = (int) number;
  else if (g_str_equal (name, "primaries-mode"))
    options->convert_primaries = index_of (value, "none merge-only fast") > 0;
  else if (g_str_equal (name, "gamma-mode"))
    options->remap_gamma = index_of (value, "none remap");
  else if (g_str_equal (name, "tone-map"))
    options->tone_map = !g_str_equal (value, "none");
  else if (g_str_equal (name, "mean"))
    parse_triple (value, options->mean);
  else if (g_str_equal (name, "std"))
    parse_triple (value, options->std);
  else if (g_str_equal (name, "channel-order"))
    options->bgr = index_of (value, "rgb bgr");
  else if (g_str_equal (name, "legalize"))
    options->legalize = index_of (value, "none reserved nominal");
  else if (g_str_equal (name, "alpha-mode"))
    options->weights_by_alpha = index_of (value, "independent weighted");
  else
    g_error ("the reference has no property %s", name);
}

RefOptions
ref_options_parse (const char *properties)
{
  g_auto (GStrv) words = g_strsplit_set (properties, " =", 0);
  RefOptions options = { .antialias = TRUE,
    .add_borders = TRUE,
    .border_color = 0xff000000,
    .tone_map = TRUE,
    .std = { 1, 1, 1 } };

  for (char **word = words; *word; word++) {
    if (**word) {
      set_option (&options, word[0], word[1]);
      word++;
    }
  }
  return options;
}
