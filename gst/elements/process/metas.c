/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Carries metas and navigation events across a conversion, and reads a buffer's regions. */
#include "elements/process/metas.h"

#include "render/effect-state.h"
#include "elements/process/analytics.h"

/* The properties of a frame that a meta can depend on, and that a conversion can change. */
typedef enum {
  ASPECT_SIZE = 1 << 0,
  ASPECT_ORIENTATION = 1 << 1,
  ASPECT_COLOR = 1 << 2,
  ASPECT_MEMORY = 1 << 3,
  ASPECT_OTHER = 1 << 4, /* something that we cannot vouch for */
} Aspect;

typedef struct {
  GstBuffer *out, *in;
  const CudapipePlacement *placement;
  const GstVideoInfo *in_info, *out_info;
  CudapipeAnalyticsEntry *entry; /* if set, this is transformed in the place of a meta */
} Conversion;

static gboolean
fills_frame (const GstVideoRectangle *rectangle, const GstVideoInfo *info)
{
  return rectangle->w == info->width && rectangle->h == info->height;
}

static gboolean
is_plain_stretch (const Conversion *conversion)
{
  return fills_frame (&conversion->placement->source, conversion->in_info) &&
      fills_frame (&conversion->placement->target, conversion->out_info);
}

static Aspect
changed_aspects (const Conversion *conversion)
{
  const GstVideoInfo *in = conversion->in_info, *out = conversion->out_info;
  Aspect changed = ASPECT_MEMORY | ASPECT_OTHER;

  if (!is_plain_stretch (conversion) || in->width != out->width || in->height != out->height)
    changed |= ASPECT_SIZE;
  if (conversion->placement->direction != GST_VIDEO_ORIENTATION_IDENTITY)
    changed |= ASPECT_ORIENTATION;
  if (in->finfo != out->finfo ||
      !gst_video_colorimetry_is_equal (&in->colorimetry, &out->colorimetry))
    changed |= ASPECT_COLOR;
  return changed;
}

static Aspect
aspects_of (GType api)
{
  Aspect aspects = 0;

  for (const char *const *tag = gst_meta_api_type_get_tags (api); tag && *tag; tag++) {
    if (g_str_equal (*tag, GST_META_TAG_VIDEO_SIZE_STR))
      aspects |= ASPECT_SIZE;
    else if (g_str_equal (*tag, GST_META_TAG_VIDEO_ORIENTATION_STR))
      aspects |= ASPECT_ORIENTATION;
    else if (g_str_equal (*tag, GST_META_TAG_VIDEO_COLORSPACE_STR))
      aspects |= ASPECT_COLOR;
    else if (g_str_equal (*tag, GST_META_TAG_MEMORY_STR) ||
        g_str_equal (*tag, GST_META_TAG_MEMORY_REFERENCE_STR))
      aspects |= ASPECT_MEMORY;
    else if (!g_str_equal (*tag, GST_META_TAG_VIDEO_STR))
      aspects |= ASPECT_OTHER;
  }
  return aspects;
}

static gboolean
transform (const Conversion *conversion, GstMeta *meta, GQuark type, gpointer data)
{
  if (conversion->entry)
    return cudapipe_analytics_transform_entry (conversion->entry, type, data);
  return meta->info->transform_func &&
      meta->info->transform_func (conversion->out, meta, conversion->in, type, data);
}

static gboolean
copy_meta (const Conversion *conversion, GstMeta *meta)
{
  GstMetaTransformCopy whole = { FALSE, 0, (gsize) -1 };

  return transform (conversion, meta, _gst_meta_transform_copy, &whole);
}

static gboolean
move_by_matrix (const Conversion *conversion, GstMeta *meta)
{
#if GST_CHECK_VERSION(1, 28, 0)
  const GstVideoRectangle *from = &conversion->placement->source;
  const GstVideoRectangle *to = &conversion->placement->target;
  CudapipeTurn turn = cudapipe_turn_of_direction (conversion->placement->direction);
  GstVideoMetaTransformMatrix move = { conversion->in_info, *from, conversion->out_info, *to };
  const int from_size[] = { from->w, from->h }, to_size[] = { to->w, to->h };
  const gboolean mirror[] = { turn.mirror_x, turn.mirror_y };

  for (int axis = 0; axis < 2; axis++) {
    int from_axis = turn.transposed ? 1 - axis : axis;
    float scale = (float) to_size[axis] / (float) from_size[from_axis];

    move.matrix[axis][from_axis] = mirror[axis] ? -scale : scale;
    move.matrix[axis][2] = mirror[axis] ? (float) to_size[axis] : 0;
  }
  move.matrix[2][2] = 1;
  return transform (conversion, meta, gst_video_meta_transform_matrix_get_quark (), &move);
#else
  return FALSE;
#endif
}

/* The scale transform knows only the two frame sizes, so it is wrong for any other change. */
static gboolean
move_meta (const Conversion *conversion, GstMeta *meta)
{
  GstVideoInfo in_info = *conversion->in_info, out_info = *conversion->out_info;
  GstVideoMetaTransform scale = { &in_info, &out_info };

  return move_by_matrix (conversion, meta) ||
      (is_plain_stretch (conversion) &&
          conversion->placement->direction == GST_VIDEO_ORIENTATION_IDENTITY &&
          transform (conversion, meta, gst_video_meta_transform_scale_get_quark (), &scale));
}

/* Has the meta carry itself over, and says whether it could. */
static gboolean
carry_meta (const Conversion *conversion, GstMeta *meta, Aspect affected)
{
  if (affected & ~(ASPECT_SIZE | ASPECT_ORIENTATION))
    return FALSE;
  return affected ? move_meta (conversion, meta) : copy_meta (conversion, meta);
}

typedef struct {
  Conversion conversion;
  GstMeta *meta;
  Aspect affected;
} AnalyticsMove;

static gboolean
carry_entry (CudapipeAnalyticsEntry *entry, gpointer data)
{
  AnalyticsMove *move = data;

  move->conversion.entry = entry;
  return carry_meta (&move->conversion, move->meta, move->affected);
}

static void
move_analytics (const Conversion *conversion, GstMeta *meta, Aspect affected, GPtrArray *lost)
{
  cudapipe_analytics_move (conversion->out, conversion->in, conversion->placement, carry_entry,
      &(AnalyticsMove){ *conversion, meta, affected }, lost);
}

static GstVideoRectangle
box_of (const GstVideoRegionOfInterestMeta *region)
{
  /* Detectors store a corner left of or above the frame as a wrapped negative number. */
  return (GstVideoRectangle){ (int) region->x, (int) region->y, (int) MIN (region->w, G_MAXINT),
    (int) MIN (region->h, G_MAXINT) };
}

static void
move_region (const Conversion *conversion, const GstVideoRegionOfInterestMeta *region)
{
  GstVideoRectangle placed = box_of (region);

  if (!cudapipe_placement_rectangle_to_output (conversion->placement, &placed))
    return;

  GstVideoRegionOfInterestMeta *moved = gst_buffer_add_video_region_of_interest_meta_id (
      conversion->out, region->roi_type, placed.x, placed.y, placed.w, placed.h);
  moved->id = region->id;
  moved->parent_id = region->parent_id;
  for (GList *param = region->params; param; param = param->next)
    gst_video_region_of_interest_meta_add_param (moved, gst_structure_copy (param->data));
}

GPtrArray *
cudapipe_process_copy_metas (GstBuffer *out, GstBuffer *in, const CudapipePlacement *placement,
    const GstVideoInfo *in_info, const GstVideoInfo *out_info)
{
  const Conversion conversion = { out, in, placement, in_info, out_info };
  Aspect changed = changed_aspects (&conversion);
  GPtrArray *lost = g_ptr_array_new ();
  gpointer state = NULL;

  for (GstMeta *meta; (meta = gst_buffer_iterate_meta (in, &state));) {
    GType api = meta->info->api;
    Aspect affected = aspects_of (api) & changed;

    if (api == GST_VIDEO_CROP_META_API_TYPE || api == GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE ||
        (affected & ASPECT_MEMORY))
      continue;
    if (api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)
      move_region (&conversion, (GstVideoRegionOfInterestMeta *) meta);
    else if (affected && cudapipe_analytics_can_read (api))
      move_analytics (&conversion, meta, affected, lost);
    else if (!carry_meta (&conversion, meta, affected) &&
        !GST_META_FLAG_IS_SET (meta, GST_META_FLAG_POOLED))
      g_ptr_array_add (lost, (gpointer) g_type_name (meta->info->type));
  }
  return lost;
}

GstEvent *
cudapipe_process_map_navigation (GstEvent *event, const CudapipePlacement *placement)
{
  double x, y;

  if (!gst_navigation_event_get_coordinates (event, &x, &y))
    return event;

  cudapipe_placement_point_to_input (placement, &x, &y);
  event = gst_event_make_writable (event);
  gst_navigation_event_set_coordinates (event, x, y);
  return event;
}

GArray *
cudapipe_process_read_regions (GstBuffer *in)
{
  GArray *regions = g_array_new (FALSE, FALSE, sizeof (CudapipeRegion));
  GType api = GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE;
  gpointer state = NULL;

  for (GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered (in, &state, api));) {
    const GstVideoRegionOfInterestMeta *interest = (GstVideoRegionOfInterestMeta *) meta;
    CudapipeRegion region = { box_of (interest), interest->roi_type };

    g_array_append_val (regions, region);
  }
  cudapipe_analytics_read_regions (in, regions);
  return regions;
}

GArray *
cudapipe_process_place_regions (const GArray *regions, const CudapipePlacement *placement)
{
  GArray *boxes = g_array_new (FALSE, FALSE, sizeof (CudapipeLabelledBox));

  for (guint i = 0; i < regions->len; i++) {
    GstVideoRectangle placed = g_array_index (regions, CudapipeRegion, i).box;

    if (!cudapipe_placement_rectangle_to_output (placement, &placed))
      continue;
    CudapipeLabelledBox box = { { placed.x - placement->target.x, placed.y - placement->target.y,
                                    placed.w, placed.h },
      g_array_index (regions, CudapipeRegion, i).label };
    g_array_append_val (boxes, box);
  }
  return boxes;
}
