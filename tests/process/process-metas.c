/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Coordinates, metas and navigation events, with no element and no GPU. */
#include "effects/kernel-abi.h"
#include "elements/process/metas.h"
#include "support/suite.h"

#include <math.h>

#define assert_rectangle(got, X, Y, W, H) \
  fail_unless ((int) (got)->x == (X) && (int) (got)->y == (Y) && (int) (got)->w == (W) && \
          (int) (got)->h == (H), \
      "got %dx%d at %d,%d", (got)->w, (got)->h, (got)->x, (got)->y)

static const CudapipePlacement unchanged = { { 0, 0, 200, 100 }, { 0, 0, 200, 100 } };
static const CudapipePlacement doubled = { { 0, 0, 200, 100 }, { 0, 0, 400, 200 } };
static const CudapipePlacement boxed = { { 20, 10, 100, 50 }, { 0, 30, 200, 100 } };

static GstBuffer *
convert (GstBuffer *in, const CudapipePlacement *placement, GstVideoFormat format)
{
  const GstVideoRectangle *target = &placement->target;
  GstBuffer *out = gst_buffer_new ();
  GstVideoInfo in_info, out_info;

  gst_video_info_set_format (&in_info, GST_VIDEO_FORMAT_RGBA, 200, 100);
  gst_video_info_set_format (
      &out_info, format, target->w + 2 * target->x, target->h + 2 * target->y);
  g_ptr_array_unref (cudapipe_process_copy_metas (out, in, placement, &in_info, &out_info));
  return out;
}

static void
rectangles_follow_every_direction (void)
{
  const GstVideoRectangle expected[] = {
    [GST_VIDEO_ORIENTATION_IDENTITY] = { 1, 2, 3, 4 },
    [GST_VIDEO_ORIENTATION_90R] = { 14, 1, 4, 3 },
    [GST_VIDEO_ORIENTATION_180] = { 36, 14, 3, 4 },
    [GST_VIDEO_ORIENTATION_90L] = { 2, 36, 4, 3 },
    [GST_VIDEO_ORIENTATION_HORIZ] = { 36, 2, 3, 4 },
    [GST_VIDEO_ORIENTATION_VERT] = { 1, 14, 3, 4 },
    [GST_VIDEO_ORIENTATION_UL_LR] = { 2, 1, 4, 3 },
    [GST_VIDEO_ORIENTATION_UR_LL] = { 14, 36, 4, 3 },
  };

  for (guint direction = 0; direction < G_N_ELEMENTS (expected); direction++) {
    const GstVideoRectangle *want = &expected[direction];
    gboolean turned = want->w == 4;
    CudapipePlacement placement = { { 100, 200, 40, 20 },
      { 5, 7, turned ? 40 : 80, turned ? 120 : 60 }, direction };
    GstVideoRectangle box = { 101, 202, 3, 4 };

    fail_unless (cudapipe_placement_rectangle_to_output (&placement, &box));
    assert_rectangle (&box, 5 + 2 * want->x, 7 + 3 * want->y, 2 * want->w, 3 * want->h);

    double x = box.x + box.w / 2.0, y = box.y + box.h / 2.0;
    cudapipe_placement_point_to_input (&placement, &x, &y);
    fail_unless (fabs (x - 102.5) < 1e-9 && fabs (y - 204) < 1e-9, "back at %g,%g", x, y);
  }
}

static void
rectangles_are_clipped_and_never_shrink_away (void)
{
  const CudapipePlacement tiny = { { 0, 0, 200, 100 }, { 0, 0, 2, 1 } };
  GstVideoRectangle huge = { 30, -5, G_MAXINT, G_MAXINT }, dot = { 150, 3, 1, 1 };
  GstVideoRectangle touching = { 120, 10, 5, 5 };

  fail_unless (cudapipe_placement_rectangle_to_output (&boxed, &huge));
  assert_rectangle (&huge, 20, 30, 180, 100);
  fail_unless (cudapipe_placement_rectangle_to_output (&tiny, &dot));
  assert_rectangle (&dot, 1, 0, 1, 1);
  fail_if (cudapipe_placement_rectangle_to_output (&boxed, &touching));
}

static void
regions_move_with_their_labels (void)
{
  g_autoptr (GstBuffer) in = gst_buffer_new ();
  GstVideoRegionOfInterestMeta *face =
      gst_buffer_add_video_region_of_interest_meta (in, "face", 10, 20, 30, 10);

  face->id = 7;
  face->parent_id = 3;
  gst_video_region_of_interest_meta_add_param (face, gst_structure_new_empty ("detection"));
  gst_buffer_add_video_region_of_interest_meta (in, "cropped", 150, 0, 10, 10);

  g_autoptr (GstBuffer) out = convert (in, &boxed, GST_VIDEO_FORMAT_NV12);
  GstVideoRegionOfInterestMeta *moved = gst_buffer_get_video_region_of_interest_meta_id (out, 7);
  assert_equals_int (gst_buffer_get_n_meta (out, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), 1);
  assert_rectangle (moved, 0, 50, 40, 20);
  assert_equals_int (moved->parent_id, 3);
  assert_equals_string (g_quark_to_string (moved->roi_type), "face");
  fail_unless (gst_video_region_of_interest_meta_get_param (moved, "detection"));

  g_autoptr (GArray) regions = cudapipe_process_read_regions (in);
  assert_equals_string (
      g_quark_to_string (g_array_index (regions, CudapipeRegion, 0).label), "face");
  g_autoptr (GArray) boxes = cudapipe_process_place_regions (regions, &boxed);
  const CudapipeBox expected = { 0, 20, 40, 20 };
  assert_equals_int (boxes->len, 1);
  fail_unless (memcmp (boxes->data, &expected, sizeof expected) == 0);
}

static void
layout_metas_are_consumed (void)
{
  g_autoptr (GstBuffer) in = gst_buffer_new_allocate (NULL, 200 * 100 * 4, NULL);

  gst_buffer_add_video_meta (in, 0, GST_VIDEO_FORMAT_RGBA, 200, 100);
  gst_buffer_add_video_crop_meta (in);

  g_autoptr (GstBuffer) out = convert (in, &unchanged, GST_VIDEO_FORMAT_RGBA);
  gpointer state = NULL;
  fail_if (gst_buffer_iterate_meta (out, &state));
}

/* Handles copies and the scale transform, and notes which it was given. */
static gboolean
transform_probe (
    GstBuffer *out, GstCustomMeta *meta, GstBuffer *in, GQuark type, gpointer data, gpointer name)
{
  if (!GST_META_TRANSFORM_IS_COPY (type) && !GST_VIDEO_META_TRANSFORM_IS_SCALE (type))
    return FALSE;

  GstStructure *note = gst_custom_meta_get_structure (gst_buffer_add_custom_meta (out, name));
  gst_structure_set (
      note, "fate", G_TYPE_STRING, GST_META_TRANSFORM_IS_COPY (type) ? "copied" : "scaled", NULL);
  return TRUE;
}

static void
metas_survive_what_cannot_affect_them (void)
{
  const CudapipePlacement flipped = { unchanged.source, unchanged.target,
    GST_VIDEO_ORIENTATION_VERT };
  const CudapipePlacement *placements[] = { &unchanged, &doubled, &boxed, &flipped, &unchanged };
  struct {
    const char *name, *tags[3], *fates[5]; /* the last placement goes with a change of format */
  } probes[] = {
    { "Untagged", { NULL }, { "copied", "copied", "copied", "copied", "copied" } },
    { "Video", { "video" }, { "copied", "copied", "copied", "copied", "copied" } },
    { "Sized", { "size", "orientation" }, { "copied", "scaled", "gone", "gone", "copied" } },
    { "Turned", { "orientation" }, { "copied", "copied", "copied", "gone", "copied" } },
    { "Colored", { "video", "colorspace" }, { "copied", "copied", "copied", "copied", "gone" } },
    { "Memory", { "memory" }, { "gone", "gone", "gone", "gone", "gone" } },
  };

  for (guint m = 0; m < G_N_ELEMENTS (probes); m++) {
    g_autoptr (GstBuffer) in = gst_buffer_new ();

    gst_meta_register_custom (
        probes[m].name, probes[m].tags, transform_probe, (gpointer) probes[m].name, NULL);
    gst_buffer_add_custom_meta (in, probes[m].name);
    for (guint p = 0; p < G_N_ELEMENTS (placements); p++) {
      g_autoptr (GstBuffer) out =
          convert (in, placements[p], p == 4 ? GST_VIDEO_FORMAT_NV12 : GST_VIDEO_FORMAT_RGBA);
      GstCustomMeta *meta = gst_buffer_get_custom_meta (out, probes[m].name);
      const char *fate =
          meta ? gst_structure_get_string (gst_custom_meta_get_structure (meta), "fate") : "gone";

      fail_unless (g_str_equal (fate, probes[m].fates[p]), "%s was %s by change %u", probes[m].name,
          fate, p);
    }
  }
}

static void
navigation_points_into_the_input (void)
{
  const CudapipePlacement turned = { { 20, 10, 100, 50 }, { 30, 0, 100, 200 },
    GST_VIDEO_ORIENTATION_90R };
  g_autoptr (GstEvent) move = gst_navigation_event_new_mouse_move (40, 7, 0);
  g_autoptr (GstEvent) mapped = cudapipe_process_map_navigation (gst_event_ref (move), &turned);
  g_autoptr (GstEvent) key = gst_navigation_event_new_key_press ("a", 0);
  g_autoptr (GstEvent) same_key = cudapipe_process_map_navigation (gst_event_ref (key), &turned);
  double x, y;

  fail_unless (gst_navigation_event_get_coordinates (mapped, &x, &y));
  assert_equals_float (x, 23.5);
  assert_equals_float (y, 55);
  fail_unless (gst_navigation_event_get_coordinates (move, &x, &y));
  assert_equals_float (x, 40);
  fail_unless (same_key == key);
}

TEST_MAIN (TEST (rectangles_follow_every_direction),
    TEST (rectangles_are_clipped_and_never_shrink_away), TEST (regions_move_with_their_labels),
    TEST (layout_metas_are_consumed), TEST (metas_survive_what_cannot_affect_them),
    TEST (navigation_points_into_the_input))
