/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and writes single colours through GStreamer's own packing functions. */
#include "pixels.h"

#include <math.h>
#include <stdio.h>

/* Room for a row of 16-bit pixels, which some formats unpack in whole groups. */
#define ROW_BYTES(frame) ((GST_VIDEO_FRAME_WIDTH (frame) + 64) * 8)

gboolean
tensor_shape_from_caps (TensorShape *shape, const GstCaps *caps)
{
  const GstStructure *fields = gst_caps_get_structure (caps, 0);
  const char *dimensions = gst_structure_get_string (fields, "dimensions");
  const char *type = gst_structure_get_string (fields, "types");
  g_auto (GStrv) sizes = g_strsplit (dimensions ? dimensions : "", ":", -1);

  if (!type || g_strv_length (sizes) < 3)
    return FALSE;
  shape->planar = !g_str_equal (sizes[0], "3");
  shape->width = g_ascii_strtoll (sizes[shape->planar ? 0 : 1], NULL, 10);
  shape->height = g_ascii_strtoll (sizes[shape->planar ? 1 : 2], NULL, 10);
  shape->sample_size = g_str_equal (type, "float32") ? 4 : g_str_equal (type, "float16") ? 2 : 1;
  return TRUE;
}

static double
from_half (guint16 bits)
{
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  double size = exponent ? ldexp (fraction + 1024, exponent - 25) : ldexp (fraction, -24);

  return bits >> 15 ? -size : size;
}

void
tensor_read (const TensorShape *shape, const guint8 *data, int x, int y, double rgb[3])
{
  gsize pixel = (gsize) y * shape->width + x, n_pixels = (gsize) shape->width * shape->height;

  for (int c = 0; c < 3; c++) {
    const guint8 *sample =
        data + (shape->planar ? c * n_pixels + pixel : 3 * pixel + c) * shape->sample_size;
    rgb[c] = shape->sample_size == 4 ? GST_READ_FLOAT_LE (sample)
        : shape->sample_size == 2    ? from_half (GST_READ_UINT16_LE (sample))
                                     : *sample / 255.0;
  }
}

/* How the three colour components of GStreamer's unpacked rows relate to R'G'B'. */
typedef struct {
  gboolean wide, is_rgb;
  int offset[GST_VIDEO_MAX_COMPONENTS], scale[GST_VIDEO_MAX_COMPONENTS];
  double kr, kb;
} Coding;

static Coding
coding_of (const GstVideoInfo *info)
{
  const GstVideoFormatInfo *unpacked = gst_video_format_get_info (info->finfo->unpack_format);
  Coding coding = { unpacked->bits > 8, GST_VIDEO_FORMAT_INFO_IS_RGB (unpacked) };

  gst_video_color_range_offsets (info->colorimetry.range, unpacked, coding.offset, coding.scale);
  if (!gst_video_color_matrix_get_Kr_Kb (info->colorimetry.matrix, &coding.kr, &coding.kb))
    gst_video_color_matrix_get_Kr_Kb (GST_VIDEO_COLOR_MATRIX_BT601, &coding.kr, &coding.kb);
  return coding;
}

static void
unpack_row (const GstVideoFrame *frame, int y, gpointer row)
{
  frame->info.finfo->unpack_func (frame->info.finfo, GST_VIDEO_PACK_FLAG_NONE, row, frame->data,
      frame->info.stride, 0, y, GST_VIDEO_FRAME_WIDTH (frame));
}

void
frame_read (const GstVideoFrame *frame, int x, int y, double rgb[3])
{
  g_autofree guint8 *row = g_malloc0 (ROW_BYTES (frame));
  Coding coding = coding_of (&frame->info);

  unpack_row (frame, y, row);
  for (int c = 0; c < 3; c++) {
    int at = 4 * x + 1 + c, code = coding.wide ? ((guint16 *) row)[at] : row[at];
    rgb[c] = (double) (code - coding.offset[c]) / coding.scale[c];
  }
  if (!coding.is_rgb) {
    double luma = rgb[0], cb = rgb[1], cr = rgb[2];
    rgb[0] = luma + 2 * (1 - coding.kr) * cr;
    rgb[2] = luma + 2 * (1 - coding.kb) * cb;
    rgb[1] = (luma - coding.kr * rgb[0] - coding.kb * rgb[2]) / (1 - coding.kr - coding.kb);
  }
}

static void
encode (const Coding *coding, const double rgb[3], int codes[4])
{
  double luma = coding->kr * rgb[0] + (1 - coding->kr - coding->kb) * rgb[1] + coding->kb * rgb[2];
  double yuv[] = { luma, (rgb[2] - luma) / (2 * (1 - coding->kb)),
    (rgb[0] - luma) / (2 * (1 - coding->kr)) };

  codes[0] = coding->wide ? G_MAXUINT16 : G_MAXUINT8;
  for (int c = 0; c < 3; c++)
    codes[1 + c] = coding->offset[c] + lround ((coding->is_rgb ? rgb : yuv)[c] * coding->scale[c]);
}

void
frame_fill (GstVideoFrame *frame, int left, int top, int width, int height, const double rgb[3])
{
  g_autofree guint8 *row = g_malloc0 (ROW_BYTES (frame));
  Coding coding = coding_of (&frame->info);
  int codes[4];

  encode (&coding, rgb, codes);
  for (int y = top; y < top + height; y++) {
    unpack_row (frame, y, row);
    for (int at = 4 * left; at < 4 * (left + width); at++) {
      if (coding.wide)
        ((guint16 *) row)[at] = codes[at % 4];
      else
        row[at] = codes[at % 4];
    }
    frame->info.finfo->pack_func (frame->info.finfo, GST_VIDEO_PACK_FLAG_NONE, row, 0, frame->data,
        frame->info.stride, frame->info.chroma_site, y, GST_VIDEO_FRAME_WIDTH (frame));
  }
}
