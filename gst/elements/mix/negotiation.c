/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses cudamix's output caps. Size and rate follow the stock compositor's rules, and format and
 * colour are those that cudaprocess would choose for the largest input. */
#include "elements/mix/mix.h"

#include "elements/mix/placing.h"
#include "elements/process/caps.h"
#include "video/template-caps.h"

#include <gst/cuda/gstcudamemory.h>

/* The output's defaults, for a mix that has no picture yet. */
#define USUAL_WIDTH 320
#define USUAL_HEIGHT 240
#define USUAL_RATE 25

/* What the inputs would have the output be. */
typedef struct {
  gint64 size[2];
  int fps_n, fps_d;
  GstVideoInterlaceMode interlacing;
  GstVideoFieldOrder field_order;
  const CudapipeMixPad *leader;
  gboolean leader_is_drawn;
} Wish;

/* A frame that holds one field cannot be a layer. */
GstCaps *
cudapipe_mix_template_caps (void)
{
  return gst_caps_truncate (
      cudapipe_template_caps (CUDAPIPE_MEDIA_VIDEO, GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY));
}

/* A new reference to those of the caps that have this value. */
static GstCaps *
narrow (GstCaps *caps, const char *field, const char *value)
{
  g_autoptr (GstCaps) filter =
      gst_caps_new_simple ("video/x-raw", field, G_TYPE_STRING, value, NULL);

  gst_caps_set_features_simple (filter, gst_caps_features_new_any ());
  return gst_caps_intersect_full (caps, filter, GST_CAPS_INTERSECT_FIRST);
}

static gboolean
allows_interlacing (GstCaps *caps, GstVideoInterlaceMode mode)
{
  g_autoptr (GstCaps) left =
      narrow (caps, "interlace-mode", gst_video_interlace_mode_to_string (mode));

  return !gst_caps_is_empty (left);
}

GstCaps *
cudapipe_mix_get_sink_caps (CudapipeMix *self, GstPad *pad, GstCaps *filter)
{
  g_autoptr (GstCaps) ours = gst_pad_get_pad_template_caps (pad);
  g_autoptr (GstCaps) outputs = gst_pad_get_pad_template_caps (GST_AGGREGATOR_SRC_PAD (self));
  g_autoptr (GstCaps) allowed = gst_pad_peer_query_caps (GST_AGGREGATOR_SRC_PAD (self), outputs);

  /* If the mix cannot be interlaced, the pad asks for progressive video, so that a cudaprocess
   * before it deinterlaces. */
  if (!allows_interlacing (allowed, GST_VIDEO_INTERLACE_MODE_INTERLEAVED) &&
      !allows_interlacing (allowed, GST_VIDEO_INTERLACE_MODE_MIXED))
    gst_caps_take (&ours, narrow (ours, "interlace-mode", "progressive"));
  return filter ? gst_caps_intersect_full (filter, ours, GST_CAPS_INTERSECT_FIRST)
                : gst_caps_ref (ours);
}

static gboolean
outranks (const CudapipeMixPad *pad, gboolean is_drawn, const Wish *wish)
{
  if (!wish->leader || is_drawn != wish->leader_is_drawn)
    return !wish->leader || is_drawn;

  const CudapipeLayout *one = &pad->format.layout, *other = &wish->leader->format.layout;
  gint64 lead = (gint64) one->width * one->height - (gint64) other->width * other->height;
  return lead ? lead > 0 : pad->serial < wish->leader->serial;
}

static void
add_wishes (Wish *wish, CudapipeMixPad *pad, CudapipePlacing placing)
{
  const GstVideoInfo *info = &pad->format.layout.info;
  g_autofree char *input = NULL;
  CudapipePadSettings settings = cudapipe_mix_pad_get_settings (pad, &input);
  CudapipePlacement placement;
  gint64 extent[2];

  placing.in = info;
  placing.visible = (GstVideoRectangle){ 0, 0, info->width, info->height };
  if (!input && cudapipe_place_layer (&settings, &placing, &placement, extent)) {
    wish->size[0] = MAX (wish->size[0], extent[0]);
    wish->size[1] = MAX (wish->size[1], extent[1]);
  }
  if (gst_util_fraction_compare (info->fps_n, info->fps_d, wish->fps_n, wish->fps_d) > 0) {
    wish->fps_n = info->fps_n;
    wish->fps_d = info->fps_d;
  }
  if (GST_VIDEO_INFO_IS_INTERLACED (info) &&
      wish->interlacing != GST_VIDEO_INTERLACE_MODE_INTERLEAVED) {
    wish->interlacing = info->interlace_mode;
    wish->field_order = GST_VIDEO_INFO_FIELD_ORDER (info);
  }
  if (outranks (pad, !input, wish)) {
    wish->leader = pad;
    wish->leader_is_drawn = !input;
  }
}

static Wish
collect_wishes (CudapipeMix *self, const GPtrArray *pads, int par_n, int par_d)
{
  CudapipePlacing placing = { .out_par_n = par_n,
    .out_par_d = par_d,
    .zero_size_is_unscaled = cudapipe_mix_get_settings (self).zero_size_is_unscaled };
  Wish wish = { .fps_d = 1 };

  for (guint i = 0; i < pads->len; i++) {
    CudapipeMixPad *pad = pads->pdata[i];
    /* Getting the pad's frame brings its format up to date. */
    g_autoptr (GstBuffer) frame = cudapipe_mix_pad_get_frame (pad);

    if (pad->format.caps)
      add_wishes (&wish, pad, placing);
  }
  if (wish.size[0] == 0) {
    wish.size[0] = wish.leader ? wish.leader->format.layout.width : USUAL_WIDTH;
    wish.size[1] = wish.leader ? wish.leader->format.layout.height : USUAL_HEIGHT;
  }
  if (wish.fps_n == 0)
    wish.fps_n = USUAL_RATE;
  return wish;
}

/* Narrows the caps to the inputs' interlace mode if downstream takes that, and otherwise to the
 * first of mixed, interleaved and progressive that it takes. */
static GstCaps *
choose_interlacing (GstCaps *allowed, const Wish *wish)
{
  GstVideoInterlaceMode modes[] = { wish->interlacing, GST_VIDEO_INTERLACE_MODE_MIXED,
    GST_VIDEO_INTERLACE_MODE_INTERLEAVED, GST_VIDEO_INTERLACE_MODE_PROGRESSIVE };
  guint i = 0;

  while (i + 1 < G_N_ELEMENTS (modes) && !allows_interlacing (allowed, modes[i]))
    i++;
  return narrow (allowed, "interlace-mode", gst_video_interlace_mode_to_string (modes[i]));
}

static void
fixate_pixel_shape (GstStructure *output, int *par_n, int *par_d)
{
  *par_n = *par_d = 1;
  if (gst_structure_has_field (output, "pixel-aspect-ratio"))
    gst_structure_fixate_field_nearest_fraction (output, "pixel-aspect-ratio", 1, 1);
  gst_structure_get_fraction (output, "pixel-aspect-ratio", par_n, par_d);
  gst_structure_set (output, "pixel-aspect-ratio", GST_TYPE_FRACTION, *par_n, *par_d, NULL);
}

/* Settles all but the format and the colour, and says how far that is from the wish. */
static int
fixate_shape (GstStructure *output, const Wish *wish)
{
  static const char *const sides[] = { "width", "height" };
  const char *order = gst_video_field_order_to_string (wish->field_order);
  int misses = 0, size = 0, fps_n = 0, fps_d = 1;

  for (int i = 0; i < 2; i++) {
    gst_structure_fixate_field_nearest_int (output, sides[i], MIN (wish->size[i], G_MAXINT));
    gst_structure_get_int (output, sides[i], &size);
    misses += 2 * (size != wish->size[i]);
  }
  gst_structure_fixate_field_nearest_fraction (output, "framerate", wish->fps_n, wish->fps_d);
  gst_structure_get_fraction (output, "framerate", &fps_n, &fps_d);
  if (wish->field_order && gst_structure_has_field (output, "field-order"))
    gst_structure_fixate_field_string (output, "field-order", order);
  else if (wish->field_order &&
      g_strcmp0 (gst_structure_get_string (output, "interlace-mode"), "interleaved") == 0)
    gst_structure_set (output, "field-order", G_TYPE_STRING, order, NULL);
  return misses + (gst_util_fraction_compare (fps_n, fps_d, wish->fps_n, wish->fps_d) != 0);
}

/* The leader's format and colour, as the caps of a frame that has the output's interlacing. */
static GstCaps *
describe_leader (const Wish *wish, const GstStructure *output)
{
  g_autoptr (GstCaps) usual = gst_caps_new_simple ("video/x-raw", "format", G_TYPE_STRING, "RGBA",
      "width", G_TYPE_INT, USUAL_WIDTH, "height", G_TYPE_INT, USUAL_HEIGHT, NULL);
  GstCaps *caps = gst_caps_copy (wish->leader ? wish->leader->format.caps : usual);

  gst_caps_set_value (caps, "interlace-mode", gst_structure_get_value (output, "interlace-mode"));
  return caps;
}

GstCaps *
cudapipe_mix_choose_caps (CudapipeMix *self, GstCaps *allowed)
{
  g_autoptr (GPtrArray) pads = cudapipe_mix_list_pads (self);
  Wish wish = collect_wishes (self, pads, 1, 1);
  g_autoptr (GstCaps) candidates = choose_interlacing (allowed, &wish);
  g_autoptr (GstCaps) best = gst_caps_new_empty ();
  int fewest_misses = G_MAXINT;

  for (guint i = 0; i < gst_caps_get_size (candidates); i++) {
    g_autoptr (GstCaps) candidate = gst_caps_copy_nth (candidates, i);
    GstStructure *output = gst_caps_get_structure (candidate, 0);
    int par_n, par_d;

    fixate_pixel_shape (output, &par_n, &par_d);
    wish = collect_wishes (self, pads, par_n, par_d);
    int misses = fixate_shape (output, &wish);
    if (misses < fewest_misses)
      gst_caps_take (&best, gst_caps_new_empty ());
    if (misses <= fewest_misses)
      gst_caps_append (best, g_steal_pointer (&candidate));
    fewest_misses = MIN (misses, fewest_misses);
  }
  if (gst_caps_is_empty (best))
    return g_steal_pointer (&best);

  CudapipeMixSettings settings = cudapipe_mix_get_settings (self);
  g_autoptr (GstCaps) leader = describe_leader (&wish, gst_caps_get_structure (best, 0));
  CudapipeFixation how = { .tone_map = TRUE,
    .makes_alpha = settings.background == CUDAPIPE_BACKGROUND_TRANSPARENT &&
        settings.background_color >> 24 != 0xFF };
  return cudapipe_process_fixate_caps (leader, g_steal_pointer (&best), &how);
}
