/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the output's colorimetry, chroma siting and HDR metadata. */
#include "elements/process/fixate.h"

#include "render/request.h"

enum {
  COST_RANGE = 1 << 0,
  COST_MATRIX = 1 << 1,
  COST_CONVERTED = 1 << 2,
  COST_RELABELLED = 1 << 4,
  COST_WRONG_MODEL = 1 << 6,
};

/* The colorimetry that changes least. `out` holds GStreamer's defaults for the output. */
static GstVideoColorimetry
natural_colorimetry (const GstVideoInfo *in, const GstVideoInfo *out)
{
  const GstVideoFormatFlags models =
      GST_VIDEO_FORMAT_FLAG_YUV | GST_VIDEO_FORMAT_FLAG_RGB | GST_VIDEO_FORMAT_FLAG_GRAY;
  GstVideoColorimetry color = in->colorimetry;

  if ((in->finfo->flags & models) == (out->finfo->flags & models))
    return color;

  color.range = out->colorimetry.range;
  if (GST_VIDEO_INFO_IS_GRAY (out))
    color.matrix = GST_VIDEO_INFO_IS_YUV (in) ? color.matrix : GST_VIDEO_COLOR_MATRIX_BT601;
  else if (GST_VIDEO_INFO_IS_YUV (out) && color.primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020)
    color.matrix = GST_VIDEO_COLOR_MATRIX_BT2020;
  else
    color.matrix = out->colorimetry.matrix;
  return color;
}

/* Eight bits are too few for PQ and HLG, and what asks for them seldom looks at the transfer. */
static gboolean
needs_sdr (
    const GstVideoInfo *in, int in_depth, const GstVideoInfo *out, const CudapipeFixation *how)
{
  return how->tone_map && cudapipe_transfer_is_hdr (in->colorimetry.transfer) && in_depth > 8 &&
      GST_VIDEO_INFO_COMP_DEPTH (out, 0) <= 8;
}

static GstVideoColorimetry
sdr_colorimetry (GstVideoColorRange range, const GstVideoInfo *out)
{
  return (GstVideoColorimetry){ range,
    GST_VIDEO_INFO_IS_RGB (out) ? GST_VIDEO_COLOR_MATRIX_RGB : GST_VIDEO_COLOR_MATRIX_BT709,
    GST_VIDEO_INFO_IS_YUV (out) ? GST_VIDEO_TRANSFER_BT709 : GST_VIDEO_TRANSFER_SRGB,
    GST_VIDEO_COLOR_PRIMARIES_BT709 };
}

static guint
color_space_loss (
    const GstVideoColorimetry *from, const GstVideoColorimetry *to, const CudapipeFixation *how)
{
  gboolean hdr = from->transfer != to->transfer &&
      (cudapipe_transfer_is_hdr (from->transfer) || cudapipe_transfer_is_hdr (to->transfer));
  guint loss = 0;

  if (from->transfer != to->transfer)
    loss += (hdr ? how->tone_map : how->remap_gamma) ? COST_CONVERTED : COST_RELABELLED;
  if (from->primaries != to->primaries)
    loss += (hdr ? how->tone_map : how->convert_primaries) ? COST_CONVERTED : COST_RELABELLED;
  return loss;
}

static guint
colorimetry_loss (
    const GstVideoColorimetry *wanted, const GstVideoColorimetry *to, const CudapipeFixation *how)
{
  gboolean wants_rgb = wanted->matrix == GST_VIDEO_COLOR_MATRIX_RGB;

  return color_space_loss (wanted, to, how) + (to->range != wanted->range) * COST_RANGE +
      (to->matrix != wanted->matrix) * COST_MATRIX +
      ((to->matrix == GST_VIDEO_COLOR_MATRIX_RGB) != wants_rgb) * COST_WRONG_MODEL;
}

/* Settles on the offered colorimetry nearest to `wanted`, and returns it. */
static GstVideoColorimetry
pick_colorimetry (
    GstStructure *output, const GstVideoColorimetry *wanted, const CudapipeFixation *how)
{
  g_autoptr (GPtrArray) names = cudapipe_allowed_strings (output, "colorimetry");
  GstVideoColorimetry best = *wanted;
  const char *best_name = NULL;
  guint least = G_MAXUINT;

  for (guint i = 0; i < names->len; i++) {
    GstVideoColorimetry offered;

    if (gst_video_colorimetry_from_string (&offered, names->pdata[i]) &&
        colorimetry_loss (wanted, &offered, how) < least) {
      least = colorimetry_loss (wanted, &offered, how);
      best = offered;
      best_name = names->pdata[i];
    }
  }
  if (best_name)
    gst_structure_set (output, "colorimetry", G_TYPE_STRING, best_name, NULL);
  return best;
}

static void
fixate_chroma_site (GstStructure *output, GstVideoChromaSite wanted)
{
  g_autoptr (GPtrArray) names = cudapipe_allowed_strings (output, "chroma-site");
  g_autofree char *name = names->len == 0 ? gst_video_chroma_site_to_string (wanted) : NULL;

  for (guint i = 0; i < names->len && !name; i++) {
    if (gst_video_chroma_site_from_string (names->pdata[i]) == wanted)
      name = g_strdup (names->pdata[i]);
  }
  if (name)
    gst_structure_set (output, "chroma-site", G_TYPE_STRING, name, NULL);
}

/* Copies the field as the input spells it, or its absence, unless downstream has a say in it. */
static gboolean
inherit (GstStructure *output, const GstStructure *input, const char *field)
{
  if (gst_structure_has_field (output, field))
    return FALSE;
  if (gst_structure_has_field (input, field))
    gst_structure_set_value (output, field, gst_structure_get_value (input, field));
  return TRUE;
}

static GstVideoInfo
default_info (const GstStructure *output)
{
  const char *format = gst_structure_get_string (output, "format");
  GstVideoInfo info;
  int height = 1;

  /* The width has no bearing on the defaults, and a large one could overflow the frame's size. */
  gst_structure_get_int (output, "height", &height);
  gst_video_info_set_format (&info, gst_video_format_from_string (format), 1, height);
  return info;
}

guint
cudapipe_fixate_color (GstStructure *output, const GstStructure *input,
    const GstVideoInfo *input_info, int input_depth, const CudapipeFixation *how)
{
  GstVideoInfo out = default_info (output);
  GstVideoColorimetry color = natural_colorimetry (input_info, &out);
  /* With the same format and height, the input's colour fields, and the defaults for those it
   * lacks, mean the same on the output. */
  gboolean same_defaults = gst_structure_has_name (input, "video/x-raw") &&
      out.finfo == input_info->finfo && out.height == input_info->height;

  if (gst_structure_has_field (output, "colorimetry")) {
    color = pick_colorimetry (output, &color, how);
  } else if (same_defaults) {
    inherit (output, input, "colorimetry");
  } else {
    if (needs_sdr (input_info, input_depth, &out, how))
      color = sdr_colorimetry (color.range, &out);
    g_autofree char *name = gst_video_colorimetry_to_string (&color);
    if (name)
      gst_structure_set (output, "colorimetry", G_TYPE_STRING, name, NULL);
  }

  if (!(same_defaults && inherit (output, input, "chroma-site")) && GST_VIDEO_INFO_IS_YUV (&out))
    fixate_chroma_site (
        output, cudapipe_chroma_site_of (GST_VIDEO_INFO_IS_YUV (input_info) ? input : output));

  if (color.transfer == input_info->colorimetry.transfer) {
    inherit (output, input, "mastering-display-info");
    inherit (output, input, "content-light-level");
  }
  return color_space_loss (&input_info->colorimetry, &color, how);
}
