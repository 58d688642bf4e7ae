/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and moves the objects in a GstAnalyticsRelationMeta. Before GStreamer 1.28 the meta can
 * only follow a plain scaling, and its entries cannot be edited, so a new one is built entry by
 * entry. */
#include "elements/process/analytics.h"

#if HAVE_ANALYTICS

#include <gst/analytics/analytics.h>
#include <math.h>

#define LEFT_OUT G_MAXUINT
/* How much the two axes' scales may differ, by rounding, for a tilted box to stay a rectangle. */
#define SCALE_TOLERANCE 0.01

gboolean
cudapipe_analytics_can_read (GType meta_api)
{
  return meta_api == GST_ANALYTICS_RELATION_META_API_TYPE;
}

const char *
cudapipe_analytics_why_unreadable (GstBuffer *buffer)
{
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (buffer);
  guint major, minor, micro, nano;

  gst_version (&major, &minor, &micro, &nano);
  if (!meta || minor != 28 || micro >= 3)
    return NULL;
  /* An object that GStreamer has lost leaves an entry with no type. */
  for (guint id = 0; id < gst_analytics_relation_get_length (meta); id++) {
    if (!gst_analytics_mtd_get_mtd_type (&(GstAnalyticsMtd){ .id = id, .meta = meta }))
      return "GStreamer 1.28 loses them whenever a buffer is copied, until 1.28.3. Upgrade it.";
  }
  return NULL;
}

static gboolean
is_object (GstAnalyticsRelationMeta *meta, guint id)
{
  GstAnalyticsMtd entry = { .id = id, .meta = meta };

  return gst_analytics_mtd_get_mtd_type (&entry) == gst_analytics_od_mtd_get_mtd_type ();
}

/* A tilted object's box is the upright one around it. */
static CudapipeRegion
read_object (GstAnalyticsODMtd *object, float *confidence)
{
  CudapipeRegion region = { .label = gst_analytics_od_mtd_get_obj_type (object) };
  GstVideoRectangle *box = &region.box;

  gst_analytics_od_mtd_get_location (object, &box->x, &box->y, &box->w, &box->h, confidence);
  return region;
}

void
cudapipe_analytics_read_regions (GstBuffer *buffer, GArray *regions)
{
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (buffer);

  for (guint id = 0; meta && id < gst_analytics_relation_get_length (meta); id++) {
    if (is_object (meta, id)) {
      CudapipeRegion region = read_object (&(GstAnalyticsODMtd){ .id = id, .meta = meta }, NULL);
      g_array_append_val (regions, region);
    }
  }
}

/* FALSE if the object is upright, or if the picture is stretched, which would shear its box. */
static gboolean
add_tilted_object (GstAnalyticsRelationMeta *to, GstAnalyticsODMtd *object,
    const CudapipePlacement *placement, GstAnalyticsODMtd *moved)
{
#if GST_CHECK_VERSION(1, 26, 0)
  CudapipeTurn turn = cudapipe_turn_of_direction (placement->direction);
  const GstVideoRectangle *source = &placement->source, *target = &placement->target;
  double across = (double) (turn.transposed ? target->h : target->w) / source->w;
  double down = (double) (turn.transposed ? target->w : target->h) / source->h;
  float angle, confidence;
  int x, y, w, h;

  gst_analytics_od_mtd_get_oriented_location (object, &x, &y, &w, &h, &angle, &confidence);
  if (angle == 0 || fabs (across / down - 1) > SCALE_TOLERANCE)
    return FALSE;

  double middle_x = x + w / 2.0, middle_y = y + h / 2.0;
  double width = turn.transposed ? h * down : w * across,
         height = turn.transposed ? w * across : h * down;
  gboolean is_reflection = turn.transposed ^ turn.mirror_x ^ turn.mirror_y;

  cudapipe_placement_point_to_output (placement, &middle_x, &middle_y);
  return gst_analytics_relation_meta_add_oriented_od_mtd (to,
      gst_analytics_od_mtd_get_obj_type (object), (int) lround (middle_x - width / 2),
      (int) lround (middle_y - height / 2), (int) lround (width), (int) lround (height),
      is_reflection ? -angle : angle, confidence, moved);
#else
  return FALSE;
#endif
}

/* Like the function after it, this adds an entry to `to` and gives the new entry's id. */
static guint
add_object (
    GstAnalyticsRelationMeta *to, GstAnalyticsODMtd *object, const CudapipePlacement *placement)
{
  float confidence;
  CudapipeRegion region = read_object (object, &confidence);
  GstVideoRectangle *box = &region.box;
  GstAnalyticsODMtd moved;

  if (cudapipe_placement_rectangle_to_output (placement, box) &&
      (add_tilted_object (to, object, placement, &moved) ||
          gst_analytics_relation_meta_add_od_mtd (
              to, region.label, box->x, box->y, box->w, box->h, confidence, &moved)))
    return moved.id;
  return LEFT_OUT;
}

/* An entry's type is the address of its functions. It is 0 where a transform has given it up. */
static const GstAnalyticsMtdImpl *
functions_of (GstAnalyticsMtd *entry)
{
  return GSIZE_TO_POINTER (gst_analytics_mtd_get_mtd_type (entry));
}

static guint
add_copy (GstBuffer *out, GstBuffer *in, GstAnalyticsMtd *entry)
{
  const GstAnalyticsMtdImpl *functions = functions_of (entry);
  GstMetaTransformCopy whole = { FALSE, 0, (gsize) -1 };
  gsize size = gst_analytics_mtd_get_size (entry);
  GstAnalyticsMtd copy;

  memcpy (gst_analytics_relation_meta_add_mtd (
              gst_buffer_get_analytics_relation_meta (out), functions, size, &copy),
      gst_analytics_relation_meta_get_mtd_data (entry->meta, entry->id), size);
  if (functions->mtd_meta_transform)
    functions->mtd_meta_transform (out, &copy, in, _gst_meta_transform_copy, &whole);
  return copy.id;
}

struct CudapipeAnalyticsEntry {
  GstBuffer *buffer;
  GstAnalyticsMtd entry;
};

gboolean
cudapipe_analytics_transform_entry (CudapipeAnalyticsEntry *entry, GQuark type, gpointer data)
{
  return functions_of (&entry->entry)
      ->mtd_meta_transform (entry->buffer, &entry->entry, entry->buffer, type, data);
}

/* A copy is moved in place, on a buffer of its own. On the way from one buffer to another,
 * GStreamer leaks a mask that it cannot move. */
static guint
add_moved (
    GstBuffer *out, GstBuffer *in, GstAnalyticsMtd *entry, CudapipeMoveEntry move, gpointer data)
{
  g_autoptr (GstBuffer) aside = gst_buffer_new ();
  CudapipeAnalyticsEntry copy = { aside,
    { .meta = gst_buffer_add_analytics_relation_meta (aside) } };

  copy.entry.id = add_copy (aside, in, entry);
  return move (&copy, data) ? add_copy (out, aside, &copy.entry) : LEFT_OUT;
}

/* Whether the entry is about objects that have all been cropped away. Left behind, an object's
 * class would read as that of the whole picture. */
static gboolean
is_orphan (GstAnalyticsRelationMeta *meta, guint id, const gboolean *is_cropped)
{
  gboolean has_object = FALSE;

  for (guint other = 0; other < gst_analytics_relation_get_length (meta); other++) {
    if (is_object (meta, other) &&
        (gst_analytics_relation_meta_get_relation (meta, other, id) ||
            gst_analytics_relation_meta_get_relation (meta, id, other))) {
      if (!is_cropped[other])
        return FALSE;
      has_object = TRUE;
    }
  }
  return has_object;
}

static gboolean *
find_cropped_objects (GstAnalyticsRelationMeta *meta, const CudapipePlacement *placement)
{
  gboolean *is_cropped = g_new0 (gboolean, gst_analytics_relation_get_length (meta));

  for (guint id = 0; id < gst_analytics_relation_get_length (meta); id++) {
    if (is_object (meta, id)) {
      CudapipeRegion region = read_object (&(GstAnalyticsODMtd){ .id = id, .meta = meta }, NULL);
      is_cropped[id] = !cudapipe_placement_rectangle_to_output (placement, &region.box);
    }
  }
  return is_cropped;
}

static void
copy_relations (
    GstAnalyticsRelationMeta *to, GstAnalyticsRelationMeta *from, const guint *new_ids, guint count)
{
  for (guint a = 0; a < count; a++) {
    for (guint b = 0; b < count && new_ids[a] != LEFT_OUT; b++) {
      GstAnalyticsRelTypes relation = gst_analytics_relation_meta_get_relation (from, a, b);

      if (relation && new_ids[b] != LEFT_OUT)
        gst_analytics_relation_meta_set_relation (to, relation, new_ids[a], new_ids[b]);
    }
  }
}

void
cudapipe_analytics_move (GstBuffer *out, GstBuffer *in, const CudapipePlacement *placement,
    CudapipeMoveEntry move, gpointer data, GPtrArray *lost)
{
  GstAnalyticsRelationMeta *from = gst_buffer_get_analytics_relation_meta (in);
  GstAnalyticsRelationMeta *to = gst_buffer_add_analytics_relation_meta (out);
  guint count = gst_analytics_relation_get_length (from);
  g_autofree gboolean *is_cropped = find_cropped_objects (from, placement);
  g_autofree guint *new_ids = g_new (guint, count);

  for (guint id = 0; id < count; id++) {
    GstAnalyticsMtd entry = { .id = id, .meta = from };
    const GstAnalyticsMtdImpl *functions = functions_of (&entry);

    new_ids[id] = LEFT_OUT;
    if (is_object (from, id))
      new_ids[id] = add_object (to, &entry, placement);
    else if (!functions || is_orphan (from, id, is_cropped))
      continue;
    else if (!functions->mtd_meta_transform)
      new_ids[id] = add_copy (out, in, &entry);
    else
      new_ids[id] = add_moved (out, in, &entry, move, data);
    if (new_ids[id] == LEFT_OUT && !is_object (from, id))
      g_ptr_array_add (lost, (gpointer) functions->name);
  }
  copy_relations (to, from, new_ids, count);
}

#else

gboolean
cudapipe_analytics_can_read (GType meta_api)
{
  return FALSE;
}

const char *
cudapipe_analytics_why_unreadable (GstBuffer *buffer)
{
  GType api = g_type_from_name ("GstAnalyticsRelationMetaAPI");

  return api && gst_buffer_get_meta (buffer, api)
      ? "Build gst-cudapipe again where gstreamer-analytics-1.0 is installed."
      : NULL;
}

void
cudapipe_analytics_read_regions (GstBuffer *buffer, GArray *regions)
{
}

gboolean
cudapipe_analytics_transform_entry (CudapipeAnalyticsEntry *entry, GQuark type, gpointer data)
{
  g_return_val_if_reached (FALSE);
}

void
cudapipe_analytics_move (GstBuffer *out, GstBuffer *in, const CudapipePlacement *placement,
    CudapipeMoveEntry move, gpointer data, GPtrArray *lost)
{
  g_return_if_reached ();
}

#endif
