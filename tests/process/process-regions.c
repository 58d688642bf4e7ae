/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The objects in analytics metas, and what is said about metas that cannot be kept or read. */
#include "process/helpers.h"

#if HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

/* The 40x20 crop becomes 40x80 at 20,0. */
#define TURNED_AND_BOXED \
  "RGB 50x20", "RGB 80x80 pixel-aspect-ratio=1/1", "crop-left=10 video-direction=90r"

static GstBuffer *
new_frame (void)
{
  g_autoptr (RefFrame) frame = frame_from_shorthand ("RGB 50x20", REF_NOISE);

  return ref_frame_to_buffer (frame);
}

static gboolean
only_copy (
    GstBuffer *out, GstCustomMeta *meta, GstBuffer *in, GQuark type, gpointer data, gpointer name)
{
  return GST_META_TRANSFORM_IS_COPY (type) && gst_buffer_add_custom_meta (out, name);
}

static void
a_lost_meta_is_reported_once_for_each_kind (void)
{
  const char *tags[] = { GST_META_TAG_VIDEO_SIZE_STR, NULL }, *kinds[] = { "Outline", "Heatmap" };

  use_generic_kernels ();
  g_autoptr (Converter) converter = converter_new (TURNED_AND_BOXED);
  for (guint kind = 0; kind < G_N_ELEMENTS (kinds); kind++) {
    gst_meta_register_custom (kinds[kind], tags, only_copy, (gpointer) kinds[kind], NULL);
    for (int frame = 0; frame < 2; frame++) {
      GstBuffer *buffer = new_frame ();

      gst_buffer_add_custom_meta (buffer, kinds[kind]);
      g_autoptr (GstBuffer) out = converter_run (converter, buffer);
      fail_if (gst_buffer_get_custom_meta (out, kinds[kind]));
      assert_warning (converter, frame == 0 ? kinds[kind] : NULL);
    }
  }
}

#if HAVE_ANALYTICS

static gboolean
copies_lose_objects (void)
{
  return GST_CHECK_VERSION (1, 28, 0) && !GST_CHECK_VERSION (1, 28, 3);
}

static guint
add_object (GstBuffer *buffer, const char *label, int x, int y, int w, int h)
{
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (buffer);
  GQuark name = g_quark_from_string (label);
  GstAnalyticsMtd object, class;

  if (!meta)
    meta = gst_buffer_add_analytics_relation_meta (buffer);
  fail_unless (gst_analytics_relation_meta_add_od_mtd (meta, name, x, y, w, h, 0.75F, &object));
  fail_unless (gst_analytics_relation_meta_add_one_cls_mtd (meta, 0.5F, name, &class));
  gst_analytics_relation_meta_set_relation (
      meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, object.id, class.id);
  return object.id;
}

static void
detected_objects_are_hidden (void)
{
  g_autoptr (RefFrame) in = frame_from_shorthand ("RGB 50x20", REF_NOISE);
  g_autoptr (Converter) converter = converter_new_started_with (
      "RGB 50x20", "RGB", "crop-left=10 effects=pixelate,area=regions,size=4");
  GstBuffer *buffer = ref_frame_to_buffer (in);

  add_object (buffer, "face", 18, 4, 4, 4);
  g_autoptr (GstBuffer) out = converter_run (converter, buffer);
  if (copies_lose_objects ()) {
    assert_warning (converter, "until 1.28.3");
    skip_test ("this release of GStreamer loses detected objects");
  }
  g_autoptr (GstCaps) caps = converter_output_caps (converter);
  g_autoptr (RefFrame) got = read_frame (caps, out);
  const RefPlane *red = &got->channels[0];

  for (int y = 0; y < 20; y++) {
    for (int x = 0; x < 40; x++) {
      gboolean is_hidden = x / 4 == 2 && y / 4 == 1;
      assert_equals_float (*ref_at (red, x, y),
          is_hidden ? *ref_at (red, 8, 4) : *ref_at (&in->channels[0], x + 10, y));
    }
  }
  assert_warning (converter, NULL);
}

static void
detected_objects_follow_the_picture (void)
{
  if (copies_lose_objects ())
    skip_test ("this release of GStreamer loses detected objects");
  use_generic_kernels ();
  g_autoptr (Converter) converter = converter_new (TURNED_AND_BOXED);
  GstBuffer *buffer = new_frame ();
  GstAnalyticsMtd object, class;
  float confidence;
  int x, y, w, h;

  add_object (buffer, "cropped", 0, 0, 10, 20);
  add_object (buffer, "seen", 15, 2, 10, 4);
  g_autoptr (GstBuffer) out = converter_run (converter, buffer);
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (out);

  assert_equals_int (gst_analytics_relation_get_length (meta), 2);
  fail_unless (gst_analytics_relation_meta_get_od_mtd (meta, 0, &object));
  gst_analytics_od_mtd_get_location (&object, &x, &y, &w, &h, &confidence);
  fail_unless (x == 48 && y == 10 && w == 8 && h == 20 && confidence == 0.75F);
  assert_equals_string (g_quark_to_string (gst_analytics_od_mtd_get_obj_type (&object)), "seen");
  fail_unless (gst_analytics_relation_meta_get_cls_mtd (meta, 1, &class));
  assert_equals_string (g_quark_to_string (gst_analytics_cls_mtd_get_quark (&class, 0)), "seen");
  assert_equals_int (
      gst_analytics_relation_meta_get_relation (meta, 0, 1), GST_ANALYTICS_REL_TYPE_RELATE_TO);
  assert_warning (converter, NULL);
}

#else

static void
detected_objects_are_hidden (void)
{
  skip_test ("needs gstreamer-analytics-1.0");
}

static void
detected_objects_follow_the_picture (void)
{
  skip_test ("needs gstreamer-analytics-1.0");
}

#endif

#if HAVE_ANALYTICS && GST_CHECK_VERSION(1, 28, 0)

static GstBuffer *
with_mask_and_tilted_object (GstBuffer *mask)
{
  GstBuffer *buffer = new_frame ();
  GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta (buffer);
  guint ids[] = { 1 };
  GstAnalyticsMtd entry;

  gst_analytics_relation_meta_add_oriented_od_mtd (meta, 0, 20, 6, 10, 4, 0.5F, 1, &entry);
  gst_analytics_relation_meta_add_segmentation_mtd (
      meta, gst_buffer_ref (mask), GST_SEGMENTATION_TYPE_INSTANCE, 1, ids, 20, 6, 10, 4, &entry);
  return buffer;
}

static void
masks_and_tilted_objects_follow_where_they_can (void)
{
  if (copies_lose_objects ())
    skip_test ("this release of GStreamer loses detected objects");
  use_generic_kernels ();
  g_autoptr (Converter) converter = converter_new ("RGB 50x20", "RGB", "crop-left=10");
  g_autoptr (GstBuffer) given = gst_buffer_new_allocate (NULL, 16, NULL);

  gst_buffer_add_video_meta (given, 0, GST_VIDEO_FORMAT_GRAY8, 4, 4);
  g_autoptr (GstBuffer) cropped = converter_run (converter, with_mask_and_tilted_object (given));
  GstAnalyticsMtd entry = { .id = 1, .meta = gst_buffer_get_analytics_relation_meta (cropped) };
  guint mask_w, mask_h;
  int x, y, w, h;
  float angle;

  g_autoptr (GstBuffer) mask =
      gst_analytics_segmentation_mtd_get_mask (&entry, &x, &y, &mask_w, &mask_h);
  fail_unless (mask && x == 10 && y == 6 && mask_w == 10 && mask_h == 4);
  assert_warning (converter, NULL);

  converter_set (converter, "video-direction=ul-lr");
  g_autoptr (GstBuffer) flipped = converter_run (converter, with_mask_and_tilted_object (given));
  entry = (GstAnalyticsMtd){ .id = 0, .meta = gst_buffer_get_analytics_relation_meta (flipped) };
  assert_equals_int (gst_analytics_relation_get_length (entry.meta), 1);
  gst_analytics_od_mtd_get_oriented_location (&entry, &x, &y, &w, &h, &angle, NULL);
  fail_unless (x == 6 && y == 10 && w == 4 && h == 10 && angle == -0.5F);
  assert_warning (converter, "segmentation");

  g_clear_pointer (&converter, converter_free);
  gst_clear_buffer (&cropped);
  gst_clear_buffer (&mask);
  assert_equals_int (GST_MINI_OBJECT_REFCOUNT_VALUE (given), 1);
}

#else

static void
masks_and_tilted_objects_follow_where_they_can (void)
{
  skip_test ("needs gstreamer-analytics-1.0 of GStreamer 1.28");
}

#endif

static gboolean
init_nothing (GstMeta *meta, gpointer params, GstBuffer *buffer)
{
  return TRUE;
}

static gboolean
copy_nothing (GstBuffer *out, GstMeta *meta, GstBuffer *in, GQuark type, gpointer data)
{
  return gst_buffer_add_meta (out, meta->info, NULL) != NULL;
}

/* As when the plugin was built for an older GStreamer than it runs on. */
static void
objects_that_cannot_be_read_are_reported (void)
{
  if (HAVE_ANALYTICS)
    skip_test ("needs a build without gstreamer-analytics-1.0");

  const GstMetaInfo *info = gst_meta_register (
      gst_meta_api_type_register ("GstAnalyticsRelationMetaAPI", (const char *[]){ NULL }),
      "GstAnalyticsRelationMeta", sizeof (GstMeta), init_nothing, NULL, copy_nothing);
  g_autoptr (Converter) converter = converter_new_started_with (
      "RGB 50x20", "RGB", "crop-left=10 effects=pixelate,area=regions,size=4");

  for (int frame = 0; frame < 2; frame++) {
    GstBuffer *buffer = new_frame ();

    gst_buffer_add_meta (buffer, info, NULL);
    gst_buffer_unref (converter_run (converter, buffer));
    assert_warning (converter, frame == 0 ? "cannot hide" : NULL);
  }
}

TEST_MAIN (TEST (a_lost_meta_is_reported_once_for_each_kind), TEST (detected_objects_are_hidden),
    TEST (detected_objects_follow_the_picture),
    TEST (masks_and_tilted_objects_follow_where_they_can),
    TEST (objects_that_cannot_be_read_are_reported))
