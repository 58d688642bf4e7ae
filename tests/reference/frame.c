/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "reference/frame.h"

#include <stdlib.h>

static void
describe_video (RefFrame *frame, const GstCaps *caps)
{
  const GstStructure *structure = gst_caps_get_structure (caps, 0);
  const char *site = gst_structure_get_string (structure, "chroma-site");
  GstVideoContentLightLevel level;
  GstVideoMasteringDisplayInfo display;
  GstVideoInfo info;

  if (!gst_video_info_from_caps (&info, caps))
    g_error ("unusable caps %s", gst_caps_to_string (caps));
  frame->format = *ref_format_find (info.finfo->name);
  frame->width = info.width;
  frame->height = info.height;
  frame->pixel_aspect_ratio = (double) info.par_n / info.par_d;
  frame->interlaced = info.interlace_mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
  frame->color = info.colorimetry;
  frame->size = info.size;
  memcpy (frame->offsets, info.offset, sizeof frame->offsets);
  memcpy (frame->strides, info.stride, sizeof frame->strides);

  if (!site)
    site = info.height > 576 ? "mpeg2" : "jpeg";
  frame->cosited[REF_X] =
      gst_video_chroma_site_from_string (site) & GST_VIDEO_CHROMA_SITE_H_COSITED;
  frame->cosited[REF_Y] =
      gst_video_chroma_site_from_string (site) & GST_VIDEO_CHROMA_SITE_V_COSITED;

  frame->pq_peak = 1000;
  if (gst_video_content_light_level_from_caps (&level, caps) && level.max_content_light_level)
    frame->pq_peak = level.max_content_light_level;
  else if (gst_video_mastering_display_info_from_caps (&display, caps))
    frame->pq_peak = display.max_display_mastering_luminance / 10000.0;
}

static void
describe_mosaic (RefFrame *frame, const GstCaps *caps)
{
  const char *name = gst_structure_get_string (gst_caps_get_structure (caps, 0), "format");
  g_autoptr (GstCaps) as_rgb = gst_caps_copy (caps);

  gst_structure_set_name (gst_caps_get_structure (as_rgb, 0), "video/x-raw");
  gst_caps_set_simple (as_rgb, "format", G_TYPE_STRING, "RGB", NULL);
  describe_video (frame, as_rgb);

  g_strlcpy (frame->mosaic, name, sizeof frame->mosaic);
  frame->format = (RefFormat){ "Bayer", "M", name[4] ? (int) strtol (name + 4, NULL, 10) : 8, 1, 1,
    g_str_has_suffix (name, "be") ? REF_BIG_ENDIAN : REF_LOW_BITS };
  frame->strides[0] = GST_ROUND_UP_4 (frame->width) * (name[4] ? 2 : 1);
  frame->size = (gsize) frame->strides[0] * frame->height;
}

static void
describe_tensor (RefFrame *frame, const GstStructure *structure)
{
  const char *type = gst_structure_get_string (structure, "types");
  g_auto (GStrv) parts = g_strsplit (gst_structure_get_string (structure, "dimensions"), ":", 0);
  gboolean is_grey = !g_str_equal (parts[0], "3") && !g_str_equal (parts[2], "3");
  gboolean interleaved = g_str_equal (parts[0], is_grey ? "1" : "3");
  int depth = (int) strtol (strpbrk (type, "813"), NULL, 10);

  frame->format = (RefFormat){ "tensor",
    is_grey           ? "Y"
        : interleaved ? "RGB"
                      : "R G B",
    depth, 1, 1, depth == 8 ? REF_LOW_BITS : REF_FLOAT };
  frame->is_tensor = TRUE;
  frame->width = (int) strtol (parts[interleaved], NULL, 10);
  frame->height = (int) strtol (parts[interleaved + 1], NULL, 10);
  frame->pixel_aspect_ratio = 1;
}

RefFrame *
ref_frame_new (const GstCaps *caps)
{
  const GstStructure *structure = gst_caps_get_structure (caps, 0);
  RefFrame *frame = g_new0 (RefFrame, 1);

  if (gst_structure_has_name (structure, "other/tensors"))
    describe_tensor (frame, structure);
  else if (gst_structure_has_name (structure, "video/x-bayer"))
    describe_mosaic (frame, caps);
  else
    describe_video (frame, caps);

  for (int c = 0; c < 4; c++) {
    int across = c == 1 || c == 2 ? frame->format.group_width : 1;
    int down = c == 1 || c == 2 ? frame->format.group_height : 1;

    if (ref_format_depth (&frame->format, c)) {
      frame->channels[c] = ref_plane_new (
          (frame->width + across - 1) / across, (frame->height + down - 1) / down, 0);
    }
  }
  if (frame->is_tensor)
    ref_frame_pad (frame, 0, 0);
  return frame;
}

void
ref_frame_free (RefFrame *frame)
{
  for (int c = 0; c < 4; c++)
    ref_plane_clear (&frame->channels[c]);
  g_free (frame);
}

static int
random_code (GRand *random, RefPattern pattern, int depth)
{
  int codes = 1 << depth;

  if (pattern == REF_MUTED)
    return codes / 2 + g_rand_int_range (random, -codes / 8, codes / 8 + 1);
  if (pattern == REF_EXTREMES || g_rand_int_range (random, 0, 8) == 0)
    return g_rand_boolean (random) ? codes - 1 : 0;
  return g_rand_int_range (random, 0, codes);
}

void
ref_frame_fill (RefFrame *frame, RefPattern pattern, guint32 seed)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);

  for (int c = 0; c < 4; c++) {
    const RefPlane *plane = &frame->channels[c];
    int depth = ref_format_depth (&frame->format, c);

    for (int i = 0; i < plane->width * plane->height; i++)
      plane->values[i] = random_code (random, pattern, depth);
  }
}

void
ref_frame_fill_flat (RefFrame *frame, double first, double second, double third, double alpha)
{
  const double codes[] = { first, second, third, alpha };

  for (int c = 0; c < 4; c++) {
    const RefPlane *plane = &frame->channels[c];

    for (int i = 0; i < plane->width * plane->height; i++)
      plane->values[i] = codes[c];
  }
}
