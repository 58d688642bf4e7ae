/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The images that a kernel declares for itself with //!buffer: their options, and their sizes. */
#include "effects/buffer.h"

#include "cuda/fail.h"

#include <gst/gst.h>

#define SPACE " \t"
#define MAX_TERM 1024

static gboolean
parse_pair (const char *text, const char *separator, guint limit, guint *first, guint *second)
{
  g_auto (GStrv) parts = g_strsplit (text, separator, 2);
  guint64 numbers[2];

  for (int i = 0; i < 2; i++) {
    if (!parts[i] || !g_ascii_string_to_unsigned (parts[i], 10, 1, limit, &numbers[i], NULL))
      return FALSE;
  }
  *first = numbers[0];
  *second = numbers[1];
  return TRUE;
}

gboolean
cudapipe_ratio_parse (
    const char *what, const char *text, guint limit, CudapipeRatio *ratio, GError **error)
{
  char *end;
  double number = g_ascii_strtod (text, &end);

  if (*end == '\0' && number >= 1.0 / MAX_TERM && number <= limit) {
    int n, d;

    gst_util_double_to_fraction (number, &n, &d);
    *ratio = (CudapipeRatio){ n, d };
    return TRUE;
  }
  if (parse_pair (text, "/", MAX_TERM, &ratio->n, &ratio->d) && ratio->n <= limit * ratio->d)
    return TRUE;
  return CUDAPIPE_FAIL (error, EFFECT,
      "%s must be a number or a fraction from 1/%d to %u, not \"%s\"", what, MAX_TERM, limit, text);
}

gboolean
cudapipe_buffer_parse_options (CudapipeBuffer *buffer, const char *text, GError **error)
{
  g_auto (GStrv) words = g_strsplit_set (text, SPACE, -1);
  guint n_sizes = 0;

  buffer->scale = (CudapipeRatio){ 1, 1 };
  for (char **word = words; *word; word++) {
    if (g_str_has_prefix (*word, "scale=")) {
      n_sizes++;
      if (!cudapipe_ratio_parse ("a buffer's scale", *word + strlen ("scale="),
              CUDAPIPE_MAX_BUFFER_SCALE, &buffer->scale, error))
        return FALSE;
    } else if (g_str_has_prefix (*word, "size=")) {
      n_sizes++;
      if (!parse_pair (*word + strlen ("size="), "x", CUDAPIPE_MAX_BUFFER_SIDE, &buffer->width,
              &buffer->height))
        return CUDAPIPE_FAIL (error, EFFECT,
            "a buffer's size must be WIDTHxHEIGHT, each from 1 to %d, not \"%s\"",
            CUDAPIPE_MAX_BUFFER_SIDE, *word + strlen ("size="));
    } else if (g_str_equal (*word, "keep")) {
      buffer->keep = TRUE;
    } else if (**word) {
      return CUDAPIPE_FAIL (error, EFFECT,
          "unknown option \"%s\"; write //!buffer NAME [scale=N/D or size=WxH] [keep]", *word);
    }
  }
  return n_sizes <= 1 ||
      CUDAPIPE_FAIL (error, EFFECT, "a buffer has one scale or one size, and not both");
}

static int
scale_up (int length, CudapipeRatio scale)
{
  return gst_util_uint64_scale_int_ceil (length, scale.n, scale.d);
}

void
cudapipe_buffer_find_size (
    const CudapipeBuffer *buffer, gboolean two_fields, int *width, int *height)
{
  *width = buffer->width ? (int) buffer->width : scale_up (*width, buffer->scale);
  if (buffer->height)
    *height = buffer->height * (two_fields ? 2 : 1);
  else if (two_fields && buffer->scale.n != buffer->scale.d)
    *height = 2 * scale_up ((*height + 1) / 2, buffer->scale);
  else
    *height = scale_up (*height, buffer->scale);
}
