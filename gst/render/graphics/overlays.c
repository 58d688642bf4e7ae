/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/graphics/overlays.h"

#include "cuda/fail.h"

#include <math.h>

#define FEATURE GST_CAPS_FEATURE_META_GST_VIDEO_OVERLAY_COMPOSITION
#define META_API GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE
#define PREMULTIPLIED GST_VIDEO_OVERLAY_FORMAT_FLAG_PREMULTIPLIED_ALPHA

struct CudapipeOverlays {
  GHashTable *bitmaps; /* by their rectangles' sequence numbers */
};

GstCaps *
cudapipe_caps_offer_overlays (GstCaps *caps)
{
  guint count = gst_caps_get_size (caps);

  for (guint i = 0; i < count; i++) {
    const GstStructure *structure = gst_caps_get_structure (caps, i);
    const GstCapsFeatures *features = gst_caps_get_features (caps, i);

    if (!gst_structure_has_name (structure, "video/x-raw") || gst_caps_features_is_any (features))
      continue;
    GstCapsFeatures *extended = gst_caps_features_copy (features);
    gst_caps_features_add (extended, FEATURE);
    caps = gst_caps_merge_structure_full (caps, gst_structure_copy (structure), extended);
  }
  return caps;
}

GstCaps *
cudapipe_caps_without_overlays (const GstCaps *caps)
{
  GstCaps *copy = gst_caps_copy (caps);

  for (guint i = 0; i < gst_caps_get_size (copy); i++)
    gst_caps_features_remove (gst_caps_get_features (copy, i), FEATURE);
  return copy;
}

void
cudapipe_query_offer_overlays (GstQuery *query)
{
  GstCaps *caps = NULL;

  gst_query_parse_allocation (query, &caps, NULL);
  if (caps && gst_caps_get_size (caps) &&
      gst_caps_features_contains (gst_caps_get_features (caps, 0), FEATURE))
    gst_query_add_allocation_meta (query, META_API, NULL);
}

static gboolean
remove_overlay (GstBuffer *buffer, GstMeta **meta, gpointer unused)
{
  if ((*meta)->info->api == META_API)
    *meta = NULL;
  return TRUE;
}

void
cudapipe_buffer_remove_overlays (GstBuffer *buffer)
{
  gst_buffer_foreach_meta (buffer, remove_overlay, NULL);
}

static GHashTable *
new_bitmap_table (void)
{
  return g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) cudapipe_bitmap_unref);
}

CudapipeOverlays *
cudapipe_overlays_new (void)
{
  return g_memdup2 (&(CudapipeOverlays){ new_bitmap_table () }, sizeof (CudapipeOverlays));
}

void
cudapipe_overlays_free (CudapipeOverlays *overlays)
{
  g_hash_table_unref (overlays->bitmaps);
  g_free (overlays);
}

/* Asks for the pixels as they are, with no global alpha applied. Only AYUV is converted. */
static CudapipeBitmap *
read_rectangle (GstVideoOverlayRectangle *rectangle, GError **error)
{
  guint premultiplied = gst_video_overlay_rectangle_get_flags (rectangle) & PREMULTIPLIED;
  GstBuffer *pixels = gst_video_overlay_rectangle_get_pixels_unscaled_argb (
      rectangle, premultiplied | GST_VIDEO_OVERLAY_FORMAT_FLAG_GLOBAL_ALPHA);
  const GstVideoMeta *meta = gst_buffer_get_video_meta (pixels);
  g_autoptr (CudapipeBitmap) bitmap =
      cudapipe_bitmap_new (meta->width, meta->height, premultiplied != 0, error);
  gsize row_bytes = sizeof (guint32) * meta->width;

  for (int y = 0; bitmap && y < bitmap->height; y++) {
    gsize offset = meta->offset[0] + (gssize) y * meta->stride[0];

    if (offset >= gst_buffer_get_size (pixels) ||
        gst_buffer_extract (pixels, offset, bitmap->pixels + (gsize) y * meta->width, row_bytes) <
            row_bytes) {
      g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_FRAME,
          "Row %d of a %ux%u overlay rectangle is not within its buffer.", y, meta->width,
          meta->height);
      return NULL;
    }
  }
  return g_steal_pointer (&bitmap);
}

static gboolean
is_same_bitmap (gpointer seqnum, gpointer value, gpointer data)
{
  const CudapipeBitmap *one = value, *other = data;

  return one->width == other->width && one->height == other->height &&
      one->premultiplied == other->premultiplied &&
      memcmp (one->pixels, other->pixels, cudapipe_bitmap_size (one)) == 0;
}

/* A rectangle that moves or fades gets a new sequence number, though its pixels stay. */
static CudapipeBitmap *
find_bitmap (CudapipeOverlays *overlays, GHashTable *last, GstVideoOverlayRectangle *rectangle,
    GError **error)
{
  gpointer seqnum = GUINT_TO_POINTER (gst_video_overlay_rectangle_get_seqnum (rectangle));
  CudapipeBitmap *known = g_hash_table_lookup (last, seqnum);
  g_autoptr (CudapipeBitmap) read = known ? NULL : read_rectangle (rectangle, error);

  if (read)
    known = g_hash_table_find (last, is_same_bitmap, read);
  if (!known)
    known = read;
  if (known)
    g_hash_table_insert (overlays->bitmaps, seqnum, cudapipe_bitmap_ref (known));
  return known;
}

/* Covers the pixels whose centres lie in the rectangle, once that has been moved. */
static CudapipeGraphic
place_rectangle (GstVideoOverlayRectangle *rectangle, const CudapipeBitmap *bitmap,
    const CudapipePlacement *placement)
{
  const GstVideoRectangle *clip = &placement->target;
  CudapipeGraphic graphic = { .color = { 1, 1, 1,
                                  gst_video_overlay_rectangle_get_global_alpha (rectangle) },
    .transposed = cudapipe_turn_of_direction (placement->direction).transposed };
  int x, y;
  guint width, height;

  gst_video_overlay_rectangle_get_render_rectangle (rectangle, &x, &y, &width, &height);
  double from[2] = { x, y }, to[2] = { (double) x + width, (double) y + height };
  cudapipe_placement_point_to_output (placement, &from[0], &from[1]);
  cudapipe_placement_point_to_output (placement, &to[0], &to[1]);

  graphic.left = CLAMP (ceil (fmin (from[0], to[0]) - 0.5), clip->x, clip->x + clip->w);
  graphic.right = CLAMP (ceil (fmax (from[0], to[0]) - 0.5), clip->x, clip->x + clip->w);
  graphic.top = CLAMP (ceil (fmin (from[1], to[1]) - 0.5), clip->y, clip->y + clip->h);
  graphic.bottom = CLAMP (ceil (fmax (from[1], to[1]) - 0.5), clip->y, clip->y + clip->h);
  for (int own = 0; own < 2 && width && height; own++) {
    int axis = own ^ graphic.transposed;
    double step = (own ? bitmap->height : bitmap->width) / (to[axis] - from[axis]);

    graphic.step[own] = step;
    graphic.start[own] = ((axis ? graphic.top : graphic.left) + 0.5 - from[axis]) * step - 0.5;
  }
  return graphic;
}

static GstBuffer *
pixels_of (GstVideoOverlayRectangle *rectangle)
{
  return gst_video_overlay_rectangle_get_pixels_unscaled_raw (rectangle,
      gst_video_overlay_rectangle_get_flags (rectangle) |
          GST_VIDEO_OVERLAY_FORMAT_FLAG_GLOBAL_ALPHA);
}

/* A second textoverlay starts its own meta with copies of the first one's rectangles. */
static gboolean
is_copy_of (GstVideoOverlayRectangle *rectangle, GstVideoOverlayRectangle *original)
{
  int x[2], y[2];

  if (!original || pixels_of (rectangle) != pixels_of (original))
    return FALSE;
  gst_video_overlay_rectangle_get_render_rectangle (rectangle, &x[0], &y[0], NULL, NULL);
  gst_video_overlay_rectangle_get_render_rectangle (original, &x[1], &y[1], NULL, NULL);
  return x[0] == x[1] && y[0] == y[1];
}

gboolean
cudapipe_overlays_paint (CudapipeOverlays *overlays, CudapipePainter *painter, GstBuffer *buffer,
    const CudapipePlacement *placement, double opacity, GError **error)
{
  if (!gst_buffer_get_meta (buffer, META_API) && g_hash_table_size (overlays->bitmaps) == 0)
    return TRUE;

  g_autoptr (GHashTable) last = overlays->bitmaps;
  GstVideoOverlayComposition *first = NULL;
  gpointer state = NULL;

  overlays->bitmaps = new_bitmap_table ();
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered (buffer, &state, META_API));) {
    GstVideoOverlayComposition *composition = ((GstVideoOverlayCompositionMeta *) meta)->overlay;

    for (guint i = 0; i < gst_video_overlay_composition_n_rectangles (composition); i++) {
      GstVideoOverlayRectangle *rectangle =
          gst_video_overlay_composition_get_rectangle (composition, i);

      if (first && is_copy_of (rectangle, gst_video_overlay_composition_get_rectangle (first, i)))
        continue;
      CudapipeBitmap *bitmap = find_bitmap (overlays, last, rectangle, error);
      if (!bitmap)
        return FALSE;
      CudapipeGraphic graphic = place_rectangle (rectangle, bitmap, placement);
      graphic.color[3] *= opacity;
      cudapipe_painter_add (painter, &graphic, bitmap);
    }
    first = first ? first : composition;
  }
  return TRUE;
}
