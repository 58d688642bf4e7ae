/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "reference/formats.h"

#include <gst/gst.h>

static const RefFormat formats[] = {
  { "NV12", "Y UV", 8, 2, 2 },
  { "NV21", "Y VU", 8, 2, 2 },
  { "I420", "Y U V", 8, 2, 2 },
  { "YV12", "Y V U", 8, 2, 2 },
  { "A420", "Y U V A", 8, 2, 2 },
  { "P010_10LE", "Y UV", 10, 2, 2, REF_HIGH_BITS },
  { "P012_LE", "Y UV", 12, 2, 2, REF_HIGH_BITS },
  { "P016_LE", "Y UV", 16, 2, 2 },
  { "I420_10LE", "Y U V", 10, 2, 2 },
  { "I420_12LE", "Y U V", 12, 2, 2 },
  { "Y42B", "Y U V", 8, 2, 1 },
  { "NV16", "Y UV", 8, 2, 1 },
  { "YUY2", "YUYV", 8, 2, 1 },
  { "UYVY", "UYVY", 8, 2, 1 },
  { "YVYU", "YVYU", 8, 2, 1 },
  { "I422_10LE", "Y U V", 10, 2, 1 },
  { "I422_12LE", "Y U V", 12, 2, 1 },
  { "v210", "UYV_YUY_VYU_YVY_", 10, 2, 1, REF_TEN_BITS },
  { "Y41B", "Y U V", 8, 4, 1 },
  { "Y444", "Y U V", 8, 1, 1 },
  { "NV24", "Y UV", 8, 1, 1 },
  { "Y444_10LE", "Y U V", 10, 1, 1 },
  { "Y444_12LE", "Y U V", 12, 1, 1 },
  { "Y444_16LE", "Y U V", 16, 1, 1 },
  { "AYUV", "AYUV", 8, 1, 1 },
  { "VUYA", "VUYA", 8, 1, 1 },
  { "RGBA", "RGBA", 8, 1, 1 },
  { "BGRA", "BGRA", 8, 1, 1 },
  { "ARGB", "ARGB", 8, 1, 1 },
  { "ABGR", "ABGR", 8, 1, 1 },
  { "RGBx", "RGBx", 8, 1, 1 },
  { "BGRx", "BGRx", 8, 1, 1 },
  { "xRGB", "xRGB", 8, 1, 1 },
  { "xBGR", "xBGR", 8, 1, 1 },
  { "RGB", "RGB", 8, 1, 1 },
  { "BGR", "BGR", 8, 1, 1 },
  { "RGB10A2_LE", "RGBA", 10, 1, 1, REF_TEN_BITS },
  { "BGR10A2_LE", "BGRA", 10, 1, 1, REF_TEN_BITS },
  { "ARGB64", "ARGB", 16, 1, 1 },
  { "RGBA64_LE", "RGBA", 16, 1, 1 },
  { "RGBA64_BE", "RGBA", 16, 1, 1, REF_BIG_ENDIAN },
  { "RGBP", "R G B", 8, 1, 1 },
  { "BGRP", "B G R", 8, 1, 1 },
  { "GBR", "G B R", 8, 1, 1 },
  { "GBRA", "G B R A", 8, 1, 1 },
  { "GBR_10LE", "G B R", 10, 1, 1 },
  { "GBR_12LE", "G B R", 12, 1, 1 },
#if GST_CHECK_VERSION(1, 24, 0)
  { "GBR_16LE", "G B R", 16, 1, 1 },
#endif
  { "GRAY8", "Y", 8, 1, 1 },
  { "GRAY16_LE", "Y", 16, 1, 1 },
  { "GRAY16_BE", "Y", 16, 1, 1, REF_BIG_ENDIAN },
};

const RefFormat *
ref_formats (guint *n_formats)
{
  *n_formats = G_N_ELEMENTS (formats);
  return formats;
}

const RefFormat *
ref_format_find (const char *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    if (g_str_equal (formats[i].name, name))
      return &formats[i];
  }
  g_error ("the reference has no format %s", name);
}

gboolean
ref_format_is_yuv (const RefFormat *format)
{
  return strchr (format->samples, 'U') != NULL;
}

gboolean
ref_format_is_gray (const RefFormat *format)
{
  return g_str_equal (format->samples, "Y");
}

gboolean
ref_format_is_mosaic (const RefFormat *format)
{
  return g_str_equal (format->samples, "M");
}

char
ref_format_letter (const RefFormat *format, int channel)
{
  if (ref_format_is_mosaic (format) && channel == 0)
    return 'M';
  return (strchr (format->samples, 'Y') ? "YUVA" : "RGBA")[channel];
}

int
ref_format_depth (const RefFormat *format, int channel)
{
  if (!strchr (format->samples, ref_format_letter (format, channel)))
    return 0;
  return format->storage == REF_TEN_BITS && channel == 3 ? 2 : format->depth;
}

RefAddress
ref_format_address (const RefFormat *format, char letter, int x)
{
  const char *group = format->samples, *found = strchr (group, letter);
  RefAddress address = { .word_size = (format->depth + 7) / 8, .bits = format->depth };
  int places[6] = { 0 }, n_places = 0, length = 0;

  for (const char *c = group; c < found; c++) {
    if (*c == ' ') {
      group = c + 1;
      address.plane++;
    }
  }
  for (; group[length] && group[length] != ' '; length++) {
    if (group[length] == letter)
      places[n_places++] = length;
  }
  g_assert (n_places > 0);

  int index = x / n_places * length + places[x % n_places];
  if (format->storage == REF_TEN_BITS)
    return (RefAddress){ 0, index / 4 * 4, 4, index % 4 * 10, index % 4 == 3 ? 2 : 10 };
  address.offset = (gsize) index * address.word_size;
  address.shift = format->storage == REF_HIGH_BITS ? 16 - format->depth : 0;
  return address;
}
