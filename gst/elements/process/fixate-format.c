/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the output format that loses least of the input. */
#include "elements/process/fixate.h"

/* Each kind of loss outweighs any amount of those above it. */
enum {
  COST_REPACKING = 1,
  COST_SPARE_CAPACITY = 1 << 1, /* for each bit, halving or channel that carries nothing */
  COST_MODEL = 1 << 7,
  COST_DEPTH_BIT = 1 << 8,
  COST_ALPHA = 1 << 12,
  COST_CHROMA_HALVING = 1 << 14,
  COST_COLOR = 1 << 17,
};

GPtrArray *
cudapipe_allowed_strings (const GstStructure *output, const char *field)
{
  const GValue *value = gst_structure_get_value (output, field);
  gboolean is_list = value && GST_VALUE_HOLDS_LIST (value);
  guint n_values = is_list ? gst_value_list_get_size (value) : value != NULL;
  GPtrArray *strings = g_ptr_array_new ();

  for (guint i = 0; i < n_values; i++) {
    const GValue *item = is_list ? gst_value_list_get_value (value, i) : value;

    if (G_VALUE_HOLDS_STRING (item) && g_value_get_string (item))
      g_ptr_array_add (strings, (gpointer) g_value_get_string (item));
  }
  return strings;
}

static guint
cost_of_change (int lost, guint cost_of_each)
{
  return lost > 0 ? lost * cost_of_each : (guint) -lost * COST_SPARE_CAPACITY;
}

/* 0 for none, 1 for a token two bits, 2 for a real channel. */
static int
alpha_grade (const CudapipeFormat *format)
{
  int depth = format->components[3].depth;

  return (depth > 0) + (depth >= 8);
}

static guint
format_loss (const CudapipeFormat *from, const CudapipeFormat *to)
{
  if (memcmp (from, to, sizeof *from) == 0)
    return 0;

  gboolean from_gray = from->model == CUDAPIPE_MODEL_GRAY;
  guint chroma_cost = from_gray ? COST_SPARE_CAPACITY : COST_CHROMA_HALVING;
  int model = from->model == CUDAPIPE_MODEL_BAYER ? CUDAPIPE_MODEL_RGB : from->model;
  guint loss = COST_REPACKING;

  if (to->model != model)
    loss += to->model == CUDAPIPE_MODEL_GRAY ? COST_COLOR : COST_MODEL;
  loss += cost_of_change (from->components[0].depth - to->components[0].depth, COST_DEPTH_BIT);
  loss += cost_of_change (alpha_grade (from) - alpha_grade (to), COST_ALPHA);
  loss += cost_of_change (to->sub_x - from->sub_x, chroma_cost);
  loss += cost_of_change (to->sub_y - from->sub_y, chroma_cost);
  return loss;
}

gboolean
cudapipe_fixate_format (GstStructure *output, const CudapipeFormat *input, guint *loss)
{
  g_autoptr (GPtrArray) names = cudapipe_allowed_strings (output, "format");
  GstVideoFormat best = GST_VIDEO_FORMAT_UNKNOWN;

  if (!gst_structure_has_field (output, "format")) {
    guint n_formats;
    const GstVideoFormat *formats = cudapipe_video_formats (&n_formats);

    for (guint i = 0; i < n_formats; i++)
      g_ptr_array_add (names, (gpointer) gst_video_format_to_string (formats[i]));
  }

  *loss = G_MAXUINT;
  for (guint i = 0; i < names->len; i++) {
    GstVideoFormat candidate = cudapipe_video_format_from_name (names->pdata[i]);
    if (candidate == GST_VIDEO_FORMAT_UNKNOWN)
      continue;

    CudapipeFormat format = cudapipe_format_of_video (candidate);
    guint candidate_loss = format_loss (input, &format);
    if (candidate_loss < *loss) {
      *loss = candidate_loss;
      best = candidate;
    }
  }

  if (best == GST_VIDEO_FORMAT_UNKNOWN)
    return FALSE;
  gst_structure_set (output, "format", G_TYPE_STRING, gst_video_format_to_string (best), NULL);
  return TRUE;
}
