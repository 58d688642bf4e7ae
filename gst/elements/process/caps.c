/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Says which caps cudaprocess can convert between, and picks the output among those on offer. */
#include "elements/process/fixate.h"

#include "elements/process/caps-fields.h"
#include "render/graphics/overlays.h"
#include "render/unpack.h"

#define RAW "video/x-raw"
#define BAYER "video/x-bayer"
#define TENSORS "other/tensors"
#define CUDA_MEMORY "memory:CUDAMemory"

/* Outputs are ranked by these, then by what becomes of their fields, then by their format's loss,
 * and then by that of their colour space. */
typedef enum {
  RANK_PASSTHROUGH,
  RANK_VIDEO,
  RANK_TENSOR,
} Rank;

typedef struct {
  GstCaps *caps;
  const GstStructure *structure;
  GstVideoInfo info;
  CudapipeFormat format; /* with any alpha that the effects add */
  int depth;
  CudapipeShape picture; /* cropped and oriented */
} Input;

static GstStructure *
copy_as (const GstStructure *structure, const char *name)
{
  GstStructure *copy = gst_structure_copy (structure);

  gst_structure_set_name (copy, name);
  return copy;
}

static GstStructure *
copy_frame_rate (const GstStructure *structure, GstStructure *to)
{
  if (gst_structure_has_field (structure, "framerate"))
    gst_structure_set_value (to, "framerate", gst_structure_get_value (structure, "framerate"));
  return to;
}

/* The fields that say what the samples mean, and not where they are. */
static void
remove_labels (GstStructure *video)
{
  gst_structure_remove_fields (video, "pixel-aspect-ratio", "display-aspect-ratio", "colorimetry",
      "chroma-site", "mastering-display-info", "content-light-level", NULL);
}

/* The video on the other pad: what a conversion cannot change, and nothing else. */
static GstStructure *
other_video (const GstStructure *structure, const char *name)
{
  if (gst_structure_has_name (structure, TENSORS))
    return copy_frame_rate (structure, gst_structure_new_empty (name));

  GstStructure *video = copy_as (structure, name);
  gst_structure_remove_fields (video, "format", "width", "height", NULL);
  remove_labels (video);
  return video;
}

static GstStructure *
any_tensor (const GstStructure *video)
{
  return copy_frame_rate (video,
      gst_structure_new (
          TENSORS, "format", G_TYPE_STRING, "static", "num_tensors", G_TYPE_INT, 1, NULL));
}

static GstCaps *
merge_on_device (GstCaps *caps, GstStructure *structure, gboolean alternate)
{
  return gst_caps_merge_structure_full (
      caps, structure, cudapipe_features_new (CUDA_MEMORY, alternate));
}

static gboolean
is_convertible (const GstCapsFeatures *features)
{
  return gst_caps_features_is_any (features) ||
      (gst_caps_features_get_size (features) == 1U + cudapipe_features_are_alternate (features) &&
          gst_caps_features_contains (features, CUDA_MEMORY));
}

/* What one pad's caps allow on the other: the usual choices, and those that come after them. */
typedef struct {
  GstCaps *first, *last;
} Choices;

static void
add_with_same_fields (Choices *choices, GstPadDirection direction, const GstStructure *structure,
    const GstCapsFeatures *features)
{
  gboolean alternate = cudapipe_features_are_alternate (features);

  choices->first = merge_on_device (choices->first, other_video (structure, RAW), alternate);
  /* A single field is no tensor's picture. */
  if (alternate)
    return;
  if (gst_caps_features_is_any (features) && gst_structure_has_name (structure, RAW))
    choices->last = merge_on_device (choices->last, other_video (structure, RAW), TRUE);
  if (direction == GST_PAD_SINK)
    choices->last = merge_on_device (choices->last, any_tensor (structure), FALSE);
}

static void
add_deinterlaced_outputs (Choices *choices, const GstStructure *input)
{
  for (int factor = 1; factor <= 2; factor++) {
    GstStructure *video = cudapipe_with_interlacing (other_video (input, RAW), "progressive");

    choices->first =
        merge_on_device (choices->first, cudapipe_with_rate_times (video, factor, 1), FALSE);
    choices->last = merge_on_device (
        choices->last, cudapipe_with_rate_times (any_tensor (input), factor, 1), FALSE);
  }
}

static void
add_inputs_to_deinterlace (GstCaps **caps, const GstStructure *output, const char *modes)
{
  for (int divisor = 1; divisor <= 2; divisor++) {
    GstStructure *video = cudapipe_with_interlacing (other_video (output, RAW), modes);

    *caps = merge_on_device (
        *caps, cudapipe_with_rate_times (video, 1, divisor), g_strcmp0 (modes, "alternate") == 0);
  }
}

static void
add_outputs (Choices *choices, const GstStructure *input, const GstCapsFeatures *features,
    CudapipeDeinterlace deinterlace)
{
  gboolean is_video = gst_structure_has_name (input, RAW);
  gboolean must = is_video && deinterlace == CUDAPIPE_DEINTERLACE_ALWAYS;

  if (gst_structure_has_name (input, TENSORS))
    choices->first = merge_on_device (
        choices->first, cudapipe_with_interlacing (other_video (input, RAW), "progressive"), FALSE);
  else if (!must)
    add_with_same_fields (choices, GST_PAD_SINK, input, features);
  if (must ||
      (is_video && deinterlace == CUDAPIPE_DEINTERLACE_AUTO && cudapipe_may_be_interlaced (input)))
    add_deinterlaced_outputs (choices, input);
}

/* A videorate offers its stream's own rate first, and then any other. */
static gboolean
converts_rate (const GstCaps *filter)
{
  return gst_structure_has_field_typed (
             gst_caps_get_structure (filter, 0), "framerate", GST_TYPE_FRACTION) &&
      gst_structure_has_field_typed (
          gst_caps_get_structure (filter, gst_caps_get_size (filter) - 1), "framerate",
          GST_TYPE_FRACTION_RANGE);
}

/* Upstream would take an interlace mode that its own caps leave out from ours, and so relabel a
 * progressive stream. */
static gboolean
offers_interlaced (const GstCaps *filter)
{
  for (guint i = 0; filter && i < gst_caps_get_size (filter); i++) {
    const GstStructure *structure = gst_caps_get_structure (filter, i);

    if (cudapipe_may_be_interlaced (structure) &&
        (gst_structure_has_field (structure, "interlace-mode") || !converts_rate (filter)))
      return TRUE;
  }
  return !filter || gst_caps_is_any (filter);
}

static void
add_inputs (Choices *choices, const GstStructure *output, const GstCapsFeatures *features,
    CudapipeDeinterlace deinterlace, const GstCaps *filter)
{
  gboolean alternate = cudapipe_features_are_alternate (features);

  if (deinterlace != CUDAPIPE_DEINTERLACE_ALWAYS)
    add_with_same_fields (choices, GST_PAD_SRC, output, features);
  if (alternate)
    return;
  choices->last = merge_on_device (choices->last, other_video (output, BAYER), FALSE);
  if (!cudapipe_may_be_progressive (output))
    return;
  if (gst_structure_has_name (output, RAW))
    choices->last = merge_on_device (choices->last, any_tensor (output), FALSE);
  if (deinterlace == CUDAPIPE_DEINTERLACE_NEVER)
    return;
  if (deinterlace == CUDAPIPE_DEINTERLACE_ALWAYS)
    add_inputs_to_deinterlace (&choices->first, output, NULL);
  else if (offers_interlaced (filter))
    add_inputs_to_deinterlace (&choices->last, output, "{ interleaved, mixed }");
  add_inputs_to_deinterlace (&choices->last, output, "alternate");
}

GstCaps *
cudapipe_process_transform_caps (
    GstPadDirection direction, GstCaps *given, GstCaps *filter, CudapipeDeinterlace deinterlace)
{
  if (gst_caps_is_any (given))
    return gst_caps_ref (filter ? filter : given);

  g_autoptr (GstCaps) caps = cudapipe_caps_without_overlays (given);
  Choices choices = { gst_caps_new_empty (), gst_caps_new_empty () };

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *structure = gst_caps_get_structure (caps, i);
    const GstCapsFeatures *features = gst_caps_get_features (caps, i);

    if (!is_convertible (features))
      choices.first = gst_caps_merge_structure_full (
          choices.first, gst_structure_copy (structure), gst_caps_features_copy (features));
    else if (direction == GST_PAD_SINK)
      add_outputs (&choices, structure, features, deinterlace);
    else
      add_inputs (&choices, structure, features, deinterlace, filter);
  }
  g_autoptr (GstCaps) result = gst_caps_merge (choices.first, choices.last);
  if (direction == GST_PAD_SRC)
    result = cudapipe_caps_offer_overlays (result);

  if (filter)
    return gst_caps_intersect_full (filter, result, GST_CAPS_INTERSECT_FIRST);
  return g_steal_pointer (&result);
}

void
cudapipe_process_withhold_labels (GstQuery *query)
{
  GstCaps *answer = NULL, *filter = NULL;

  gst_query_parse_caps (query, &filter);
  gst_query_parse_caps_result (query, &answer);

  g_autoptr (GstCaps) bare = gst_caps_copy (answer);
  for (guint i = 0; i < gst_caps_get_size (bare); i++)
    remove_labels (gst_caps_get_structure (bare, i));

  g_autoptr (GstCaps) result = filter
      ? gst_caps_intersect_full (bare, filter, GST_CAPS_INTERSECT_FIRST)
      : gst_caps_ref (bare);
  gst_query_set_caps_result (query, result);
}

static CudapipeShape
visible_picture (const GstVideoInfo *info, const CudapipeFixation *how)
{
  /* A crop that leaves nothing is reported with the first frame. */
  int width = (int) MAX ((gint64) info->width - how->crop_left - how->crop_right, 1);
  int height = (int) MAX ((gint64) info->height - how->crop_top - how->crop_bottom, 1);
  int par_n = MAX (info->par_n, 1), par_d = info->par_d;

  if (how->transposed)
    return (CudapipeShape){ height, width, par_d, par_n };
  return (CudapipeShape){ width, height, par_n, par_d };
}

static int
apply_factor (int length, const CudapipeFixation *how)
{
  if (how->factor_d == 0)
    return length;
  return CLAMP (
      gst_util_uint64_scale_int_round (length, how->factor_n, how->factor_d), 1, G_MAXINT);
}

static gboolean
read_input (GstCaps *caps, gboolean was_tensor, const CudapipeFixation *how, Input *input)
{
  const GstStructure *structure = gst_caps_get_structure (caps, 0);
  g_autoptr (GstCaps) video = gst_caps_new_full (copy_as (structure, RAW), NULL);
  gboolean bayer = gst_structure_has_name (structure, BAYER);
  const char *format = gst_structure_get_string (structure, "format");

  *input = (Input){ caps, structure };
  gst_caps_set_features (video, 0, gst_caps_features_copy (gst_caps_get_features (caps, 0)));
  if (bayer) {
    if (!cudapipe_format_of_bayer (format, &input->format))
      return FALSE;
    gst_caps_set_simple (video, "format", G_TYPE_STRING, "RGB", NULL);
  } else if (cudapipe_video_format_from_name (format) == GST_VIDEO_FORMAT_UNKNOWN) {
    return FALSE;
  }
  if (!gst_video_info_from_caps (&input->info, video))
    return FALSE;

  if (!bayer)
    input->format = cudapipe_format_of_video (GST_VIDEO_INFO_FORMAT (&input->info));
  input->depth = input->format.components[0].depth;
  /* The 16 bits and the alpha that a tensor is unpacked to are no reason to choose such a format.
   */
  if (was_tensor)
    input->format = cudapipe_format_of_video (
        input->format.model == CUDAPIPE_MODEL_GRAY ? GST_VIDEO_FORMAT_GRAY8 : GST_VIDEO_FORMAT_RGB);
  if (how->makes_alpha && input->format.components[3].depth < 8)
    input->format.components[3].depth = 8;
  input->picture = visible_picture (&input->info, how);
  input->picture.width = apply_factor (input->picture.width, how);
  input->picture.height = apply_factor (input->picture.height, how);
  return TRUE;
}

/* Fixes a field that downstream names to `wanted`, if it allows that. */
static gboolean
prefer_string (GstStructure *output, const char *field, const char *wanted)
{
  g_autoptr (GPtrArray) allowed = cudapipe_allowed_strings (output, field);

  if (!gst_structure_has_field (output, field))
    return TRUE;
  if (!g_ptr_array_find_with_equal_func (allowed, wanted, g_str_equal, NULL))
    return FALSE;
  gst_structure_set (output, field, G_TYPE_STRING, wanted, NULL);
  return TRUE;
}

static void
fixate_shape (GstStructure *output, const Input *input)
{
  CudapipeShape shape = cudapipe_choose_shape (output, &input->picture);

  gst_structure_set (
      output, "width", G_TYPE_INT, shape.width, "height", G_TYPE_INT, shape.height, NULL);
  if (shape.par_n != shape.par_d || gst_structure_has_field (output, "pixel-aspect-ratio") ||
      gst_structure_has_field (input->structure, "pixel-aspect-ratio")) {
    gst_structure_set (
        output, "pixel-aspect-ratio", GST_TYPE_FRACTION, shape.par_n, shape.par_d, NULL);
  }
}

static gboolean
fixate_video (GstStructure *output, const Input *input, const CudapipeFixation *how, guint64 *loss)
{
  const char *interlacing = gst_video_interlace_mode_to_string (input->info.interlace_mode);
  guint format_loss;

  if ((!prefer_string (output, "interlace-mode", interlacing) &&
          !prefer_string (output, "interlace-mode", "progressive")) ||
      !cudapipe_fixate_format (output, &input->format, &format_loss))
    return FALSE;

  prefer_string (output, "multiview-mode", "mono");
  fixate_shape (output, input);
  *loss = (guint64) format_loss << 8 |
      cudapipe_fixate_color (output, input->structure, &input->info, input->depth, how);
  return TRUE;
}

static void
fixate_tensor (GstStructure *output, const Input *input)
{
  g_autoptr (GstStructure) square =
      gst_structure_new (RAW, "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, NULL);
  CudapipeShape shape = cudapipe_choose_shape (square, &input->picture);
  /* A first dimension of 3 always means NHWC. */
  g_autofree char *dimensions = shape.width == 3
      ? g_strdup_printf ("3:3:%d:1", shape.height)
      : g_strdup_printf ("%d:%d:3:1", shape.width, shape.height);

  if (!gst_structure_has_field (output, "dimensions"))
    gst_structure_set (output, "dimensions", G_TYPE_STRING, dimensions, NULL);
  if (!gst_structure_has_field (output, "types"))
    gst_structure_set (output, "types", G_TYPE_STRING, "float32", NULL);
  prefer_string (output, "dimensions", dimensions);
  prefer_string (output, "types", "float32");
}

/* Fields are kept if they can be, and after that the frame rate. They cannot be turned. */
static guint64
cost_of_fields (const GstCaps *output, const Input *input, const CudapipeFixation *how)
{
  int n = input->info.fps_n, d = input->info.fps_d;

  if (cudapipe_caps_are_interlaced (output))
    return (guint64) how->transposed << 52;
  gst_structure_get_fraction (gst_caps_get_structure (output, 0), "framerate", &n, &d);
  return (guint64) GST_VIDEO_INFO_IS_INTERLACED (&input->info) << 47 |
      (guint64) (gst_util_fraction_compare (n, d, input->info.fps_n, input->info.fps_d) != 0) << 46;
}

/* Takes one of downstream's structures, and returns it fixed with its cost, or NULL. */
static GstCaps *
fixate_candidate (
    GstCaps *candidate, const Input *input, const CudapipeFixation *how, guint64 *cost)
{
  GstStructure *output = gst_caps_get_structure (candidate, 0);
  Rank rank = gst_structure_has_name (output, TENSORS) ? RANK_TENSOR : RANK_VIDEO;
  guint64 loss = 0;

  if (rank == RANK_TENSOR) {
    fixate_tensor (output, input);
  } else if (!gst_structure_has_name (output, RAW) || !fixate_video (output, input, how, &loss)) {
    gst_caps_unref (candidate);
    return NULL;
  }

  candidate = gst_caps_fixate (candidate);
  if (gst_caps_is_subset (candidate, input->caps) && loss == 0)
    rank = RANK_PASSTHROUGH;
  *cost = (guint64) rank << 48 | cost_of_fields (candidate, input, how) | loss;
  return candidate;
}

GstCaps *
cudapipe_process_fixate_caps (GstCaps *input_caps, GstCaps *candidates, const CudapipeFixation *how)
{
  g_autoptr (GstCaps) offered = candidates;
  gboolean is_tensor = gst_structure_has_name (gst_caps_get_structure (input_caps, 0), TENSORS);
  g_autoptr (GstCaps) bare = is_tensor ? cudapipe_tensor_caps_as_video (input_caps, NULL)
                                       : cudapipe_caps_without_overlays (input_caps);
  GstCaps *best = gst_caps_new_empty ();
  guint64 least = G_MAXUINT64;
  Input input;

  if (!bare || !read_input (bare, is_tensor, how, &input))
    return best;

  for (guint i = 0; i < gst_caps_get_size (offered); i++) {
    guint64 cost;
    g_autoptr (GstCaps) fixed =
        fixate_candidate (gst_caps_copy_nth (offered, i), &input, how, &cost);

    if (fixed && cost < least) {
      gst_caps_replace (&best, fixed);
      least = cost;
    }
  }
  return best;
}
