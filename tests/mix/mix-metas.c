/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What travels beside the pixels through cudamix, and the graphics that it draws from that. */
#include "support/desk.h"

#if HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

static GstBuffer *
next_buffer (DeskInput *input)
{
  if (!input->next)
    input->next = ref_frame_to_buffer (input->frame);
  return input->next;
}

static GstBuffer *
run_for_buffer (Desk *desk)
{
  g_autoptr (RefFrame) frame = desk_run (desk);
  return gst_sample_get_buffer (desk->sample);
}

static char *
describe_regions (GstBuffer *buffer)
{
  GString *text = g_string_new (NULL);
  gpointer state = NULL;

  for (GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered (
                           buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE));) {
    const GstVideoRegionOfInterestMeta *region = (GstVideoRegionOfInterestMeta *) meta;

    g_string_append_printf (text, "%s %ux%u at %u,%u; ", g_quark_to_string (region->roi_type),
        region->w, region->h, region->x, region->y);
  }
  return g_string_free (text, FALSE);
}

static void
regions_follow_their_picture (void)
{
  g_autoptr (Desk) desk = desk_new ("RGBA 100x60", "");
  DeskInput *one = desk_add (desk, "RGBA 40x30", "xpos=-10 ypos=5 width=80 height=60");
  DeskInput *other = desk_add (desk, "RGBA 40x30", "xpos=50 video-direction=horiz crop-top=2");
  DeskInput *hidden = desk_add (desk, "RGBA 40x30", "alpha=0");

  gst_buffer_add_video_region_of_interest_meta (next_buffer (one), "cut", 2, 3, 10, 4);
  gst_buffer_add_video_region_of_interest_meta (next_buffer (one), "outside", 0, 0, 5, 5);
  gst_buffer_add_video_region_of_interest_meta (next_buffer (other), "mirrored", 1, 4, 6, 7);
  gst_buffer_add_video_region_of_interest_meta (next_buffer (hidden), "hidden", 1, 4, 6, 7);
  g_autofree char *regions = describe_regions (run_for_buffer (desk));
  assert_equals_string (regions, "cut 14x8 at 0,11; mirrored 6x7 at 83,2; ");
}

static void
the_objects_of_all_inputs_share_one_meta (void)
{
#if HAVE_ANALYTICS
  g_autoptr (Desk) desk = desk_new ("RGBA 100x60", "");
  g_autoptr (GString) text = g_string_new (NULL);
  static const char *const places[] = { "xpos=10", "xpos=50 ypos=20 width=20 height=15" };
  GstAnalyticsODMtd object;
  gpointer state = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (places); i++)
    gst_analytics_relation_meta_add_od_mtd (gst_buffer_add_analytics_relation_meta (next_buffer (
                                                desk_add (desk, "RGBA 40x30", places[i]))),
        g_quark_from_static_string ("face"), 2, 4, 10, 6, 0.5F, &object);
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (run_for_buffer (desk));

  while (gst_analytics_relation_meta_iterate (
      meta, &state, gst_analytics_od_mtd_get_mtd_type (), &object)) {
    int x, y, w, h;
    float confidence;

    gst_analytics_od_mtd_get_location (&object, &x, &y, &w, &h, &confidence);
    g_string_append_printf (text, "%dx%d at %d,%d; ", w, h, x, y);
  }
  assert_equals_string (text->str, "10x6 at 12,4; 5x3 at 51,22; ");
#else
  skip_test ("needs gstreamer-analytics-1.0");
#endif
}

static void
add_time_and_captions (DeskInput *input, guint8 number)
{
  gst_buffer_add_video_time_code_meta_full (
      next_buffer (input), 30, 1, NULL, GST_VIDEO_TIME_CODE_FLAGS_NONE, 1, 2, 3, number, 0);
  gst_buffer_add_video_caption_meta (
      next_buffer (input), GST_VIDEO_CAPTION_TYPE_CEA608_RAW, (guint8[]){ number, 0 }, 2);
}

static void
timecode_and_captions_come_from_the_first_pad (void)
{
  g_autoptr (Desk) desk = desk_new ("RGBA 40x30", "");
  DeskInput *first = desk_add (desk, "RGBA 40x30", "zorder=9 alpha=0");
  DeskInput *second = desk_add (desk, "RGBA 40x30", "");

  add_time_and_captions (first, 11);
  add_time_and_captions (second, 22);
  GST_BUFFER_DURATION (first->next) = GST_SECOND;
  GstBuffer *out = run_for_buffer (desk);
  assert_equals_int (gst_buffer_get_n_meta (out, GST_VIDEO_TIME_CODE_META_API_TYPE), 1);
  assert_equals_int (gst_buffer_get_n_meta (out, GST_VIDEO_CAPTION_META_API_TYPE), 1);
  assert_equals_int (gst_buffer_get_video_time_code_meta (out)->tc.frames, 11);
  assert_equals_int (gst_buffer_get_video_caption_meta (out)->data[0], 11);

  /* The first frame lasts, so the next one on its pad is from the past, and is dropped. */
  out = run_for_buffer (desk);
  assert_equals_int (gst_buffer_get_video_time_code_meta (out)->tc.frames, 11);
  fail_if (gst_buffer_get_video_caption_meta (out), "a caption was repeated");
}

static void
a_crop_meta_is_applied (void)
{
  g_autoptr (Desk) desk = desk_new ("RGBA 40x30", "");
  DeskInput *input = desk_add (desk, "RGBA 40x30", "xpos=3");
  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (next_buffer (input));

  crop->x = 5, crop->y = 2, crop->width = 20, crop->height = 25;
  g_autoptr (RefFrame) got = desk_run (desk);
  desk_set (input->pad, "crop-left=5 crop-right=15 crop-top=2 crop-bottom=3");
  g_auto (RefCanvas) expected = desk_draw (desk, got, 0);
  assert_matches_canvas (got, &expected, "crop meta");
  fail_if (gst_buffer_get_video_crop_meta (gst_sample_get_buffer (desk->sample)));

  crop = gst_buffer_add_video_crop_meta (next_buffer (input));
  crop->x = 30, crop->width = 20, crop->height = 25;
  g_autofree char *text = desk_refusal (desk);
  assert_contains (text, "sink_0: The crop meta, 20x25 at 30,0, is not within");
}

/* An opaque red square of 4x4 at 2,6. */
static void
add_overlay (DeskInput *input)
{
  g_autoptr (GstBuffer) pixels = gst_buffer_new_memdup ((guint32[]){ 0xffff0000 }, 4);

  gst_buffer_add_video_meta (pixels, 0, GST_VIDEO_OVERLAY_COMPOSITION_FORMAT_RGB, 1, 1);
  g_autoptr (GstVideoOverlayRectangle) square =
      gst_video_overlay_rectangle_new_raw (pixels, 2, 6, 4, 4, 0);
  g_autoptr (GstVideoOverlayComposition) composition = gst_video_overlay_composition_new (square);
  gst_buffer_add_video_overlay_composition_meta (next_buffer (input), composition);
}

static void
assert_red_only_in (const RefFrame *got, GstVideoRectangle box, double red)
{
  for (int i = 0; i < got->width * got->height; i++) {
    int x = i % got->width - box.x, y = i / got->width - box.y;
    double expected = x >= 0 && x < box.w && y >= 0 && y < box.h ? red : 0;

    if (got->channels[0].values[i] != expected)
      ck_abort_msg (
          "red at %d,%d is %g", i % got->width, i / got->width, got->channels[0].values[i]);
  }
}

static void
overlays_follow_their_picture (void)
{
  g_autoptr (Desk) desk = desk_new ("RGBA 60x40", "background-color=0xff000000");
  DeskInput *input = desk_add (desk, "RGBA 20x16", "xpos=10 ypos=3 width=40 height=32 alpha=0.2");
  DeskInput *cover = desk_add (desk, "RGBA 60x40", "alpha=0 operator=source");

  ref_frame_fill_flat (input->frame, 0, 90, 0, 255);
  ref_frame_fill_flat (cover->frame, 0, 0, 90, 255);
  add_overlay (input);
  g_autoptr (RefFrame) shown = desk_run (desk);
  assert_red_only_in (shown, (GstVideoRectangle){ 14, 15, 8, 8 }, 51);
  fail_if (gst_buffer_get_video_overlay_composition_meta (gst_sample_get_buffer (desk->sample)));

  desk_set (input->pad, "xpos=-8 alpha=1");
  add_overlay (input);
  g_autoptr (RefFrame) cut = desk_run (desk);
  assert_red_only_in (cut, (GstVideoRectangle){ 0, 15, 4, 8 }, 255);

  desk_set (cover->pad, "alpha=1");
  add_overlay (input);
  g_autoptr (RefFrame) covered = desk_run (desk);
  assert_red_only_in (covered, (GstVideoRectangle){ 0 }, 0);
}

static void
an_effects_input_has_its_overlays_and_boxes_are_drawn (void)
{
  g_autoptr (Desk) desk = desk_new (
      "RGBA 20x16", "effects=transition,progress=1;boxes,thickness=0,text-size=0,color=0xffff0000");
  DeskInput *picture = desk_add (desk, "RGBA 20x16", "xpos=1");
  DeskInput *next = desk_add (desk, "RGBA 20x16", "input=to");

  ref_frame_fill_flat (next->frame, 0, 90, 0, 255);
  add_overlay (next);
  gst_buffer_add_video_region_of_interest_meta (next_buffer (picture), "face", 5, 6, 3, 4);
  g_autoptr (RefFrame) got = desk_run (desk);
  assert_red_only_in (got, (GstVideoRectangle){ 2, 6, 7, 4 }, 255);
}

static void
an_inputs_overlays_fade_with_it (void)
{
  g_autoptr (Desk) desk = desk_new ("RGBA 20x16", "effects=transition,progress=0.2;boxes");
  DeskInput *picture = desk_add (desk, "RGBA 20x16", "");
  DeskInput *next = desk_add (desk, "RGBA 20x16", "input=to");

  ref_frame_fill_flat (picture->frame, 0, 0, 90, 255);
  ref_frame_fill_flat (next->frame, 0, 90, 0, 255);
  add_overlay (next);
  g_autoptr (RefFrame) got = desk_run (desk);
  assert_red_only_in (got, (GstVideoRectangle){ 2, 6, 4, 4 }, 51);
}

static void
textoverlay_links_in_front (void)
{
  require_element ("textoverlay");
  g_autoptr (Desk) desk = desk_new ("RGBA 160x90", "");
  DeskInput *input = desk_add_through (desk,
      "cudapipeupload ! textoverlay text=HH font-desc=\"Sans 80\" valignment=center", "RGBA 160x90",
      "");
  guint n_white = 0;

  ref_frame_fill_flat (input->frame, 0, 0, 0, 255);
  g_autoptr (RefFrame) got = desk_run (desk);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (input->pad);
  fail_unless (gst_caps_features_contains (
      gst_caps_get_features (caps, 0), GST_CAPS_FEATURE_META_GST_VIDEO_OVERLAY_COMPOSITION));
  for (int i = 0; i < 160 * 90; i++)
    n_white += got->channels[0].values[i] > 200;
  fail_unless (n_white > 20, "%u pixels are white", n_white);
}

static GstPadProbeReturn
note_pointer (GstPad *pad, GstPadProbeInfo *info, gpointer text)
{
  double x, y;

  if (GST_EVENT_TYPE (info->data) == GST_EVENT_NAVIGATION &&
      gst_navigation_event_get_coordinates (info->data, &x, &y))
    g_string_append_printf (text, "%s %d,%d; ", GST_PAD_NAME (pad), (int) x, (int) y);
  return GST_PAD_PROBE_OK;
}

static void
a_click_reaches_the_pictures_under_it (void)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (Desk) desk = desk_new ("RGBA 100x60", "");
  static const char *const places[] = { "width=80 height=60", "xpos=50 ypos=10", "xpos=70" };

  for (guint i = 0; i < G_N_ELEMENTS (places); i++)
    gst_pad_add_probe (desk_add (desk, "RGBA 40x30", places[i])->pad,
        GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, note_pointer, text, NULL);
  run_for_buffer (desk);
  gst_pad_send_event (pad_of_child (desk->playback, "mix", "src"),
      gst_navigation_event_new_mouse_move (60, 20, GST_NAVIGATION_MODIFIER_NONE));
  assert_equals_string (text->str, "sink_0 30,10; sink_1 10,10; ");
}

static void
a_pad_can_follow_its_orientation_tag (void)
{
  require_element ("taginject");
  g_autoptr (Desk) desk = desk_new ("RGBA", "");
  DeskInput *input =
      desk_add_through (desk, "taginject tags=\"image-orientation=rotate-90\" ! cudapipeupload",
          "RGBA 40x30", "video-direction=auto");
  g_autoptr (RefFrame) got = desk_run (desk);

  desk_set (input->pad, "video-direction=90r");
  g_auto (RefCanvas) expected = desk_draw (desk, got, 0);
  fail_unless (got->width == 30 && got->height == 40);
  assert_matches_canvas (got, &expected, "turned");
}

TEST_MAIN (TEST (regions_follow_their_picture), TEST (the_objects_of_all_inputs_share_one_meta),
    TEST (timecode_and_captions_come_from_the_first_pad), TEST (a_crop_meta_is_applied),
    TEST (overlays_follow_their_picture),
    TEST (an_effects_input_has_its_overlays_and_boxes_are_drawn),
    TEST (an_inputs_overlays_fade_with_it), TEST (textoverlay_links_in_front),
    TEST (a_click_reaches_the_pictures_under_it), TEST (a_pad_can_follow_its_orientation_tag))
