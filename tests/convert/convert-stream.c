/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What happens between frames: metas, events, changes of caps and properties, and refusals. */
#include "process/helpers.h"

#include <cudapipe/meta.h>

static void
check_buffer (Converter *converter, GstBuffer *buffer, const RefFrame *in, const char *properties,
    int width, int height)
{
  g_autoptr (GstBuffer) result = converter_run (converter, buffer);
  g_autoptr (GstCaps) caps = converter_output_caps (converter);
  g_autoptr (RefFrame) got = read_frame (caps, result);

  fail_unless (got->width == width && got->height == height, "%s gave %dx%d", properties,
      got->width, got->height);
  fail_if (gst_buffer_get_video_crop_meta (result));
  assert_matches_reference (got, in, properties, properties);
}

static void
check_next (Converter *converter, const RefFrame *in, const char *properties, int width, int height)
{
  check_buffer (converter, ref_frame_to_buffer (in), in, properties, width, height);
}

static GstBuffer *
with_crop_meta (const RefFrame *frame, guint x, guint y, guint width, guint height)
{
  GstBuffer *buffer = ref_frame_to_buffer (frame);
  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (buffer);

  crop->x = x;
  crop->y = y;
  crop->width = width;
  crop->height = height;
  return buffer;
}

static void
the_crop_meta_picks_the_picture (void)
{
  use_generic_kernels ();
  g_autoptr (RefFrame) in = frame_from_shorthand ("NV12 64x48", REF_NOISE);
  g_autoptr (Converter) converter = converter_new ("NV12 40x30", "RGB", "");

  ref_frame_pad (in, 0, 0);
  check_buffer (converter, with_crop_meta (in, 5, 3, 40, 30), in,
      "crop-left=5 crop-right=19 crop-top=3 crop-bottom=15", 40, 30);
  check_buffer (
      converter, with_crop_meta (in, 24, 18, 40, 30), in, "crop-left=24 crop-top=18", 40, 30);
  converter_set (converter, "crop-left=2 crop-bottom=1");
  check_buffer (converter, with_crop_meta (in, 24, 18, 40, 30), in,
      "crop-left=26 crop-top=18 crop-bottom=1", 38, 29);
}

static void
the_crop_meta_applies_between_equal_caps (void)
{
  use_generic_kernels ();
  g_autoptr (RefFrame) in = frame_from_shorthand ("RGB 64x48", REF_NOISE);
  g_autoptr (Converter) converter = converter_new ("RGB 64x48", "RGB", "");

  check_next (converter, in, "", 64, 48);
  check_buffer (converter, with_crop_meta (in, 8, 6, 32, 24), in,
      "crop-left=8 crop-right=24 crop-top=6 crop-bottom=18", 64, 48);
  check_next (converter, in, "", 64, 48);
}

static void
send_orientation (Converter *converter, const char *orientation)
{
  GstTagList *tags = gst_tag_list_new (GST_TAG_IMAGE_ORIENTATION, orientation, NULL);

  fail_unless (gst_harness_push_event (converter->harness, gst_event_new_tag (tags)));
}

static void
tags_turn_the_picture_on_request (void)
{
  const struct {
    const char *tag, *properties;
    int width;
  } turns[] = {
    { "rotate-90", "video-direction=90r", 12 },
    { "rotate-180", "video-direction=180", 20 },
    { "rotate-270", "video-direction=90l", 12 },
    { "flip-rotate-0", "video-direction=horiz", 20 },
    { "flip-rotate-90", "video-direction=ur-ll", 12 },
    { "flip-rotate-180", "video-direction=vert", 20 },
    { "flip-rotate-270", "video-direction=ul-lr", 12 },
    { "rotate-0", "", 20 },
  };

  use_generic_kernels ();
  g_autoptr (RefFrame) in = frame_from_shorthand ("RGB 20x12", REF_NOISE);
  g_autoptr (Converter) automatic = converter_new ("RGB 20x12", "RGB", "video-direction=auto");
  g_autoptr (Converter) fixed = converter_new ("RGB 20x12", "RGB", "");

  check_next (automatic, in, "", 20, 12);
  for (guint i = 0; i < G_N_ELEMENTS (turns); i++) {
    send_orientation (automatic, turns[i].tag);
    send_orientation (fixed, turns[i].tag);
    check_next (automatic, in, turns[i].properties, turns[i].width, 32 - turns[i].width);
    check_next (fixed, in, "", 20, 12);
  }
}

static void
send_scoped_tags (Converter *converter, GstTagScope scope, const char *name, const char *value)
{
  GstTagList *tags = gst_tag_list_new (name, value, NULL);

  gst_tag_list_set_scope (tags, scope);
  fail_unless (gst_harness_push_event (converter->harness, gst_event_new_tag (tags)));
}

static void
a_stream_tag_outranks_a_global_one (void)
{
  use_generic_kernels ();
  g_autoptr (RefFrame) in = frame_from_shorthand ("RGB 20x12", REF_NOISE);
  g_autoptr (Converter) converter = converter_new ("RGB 20x12", "RGB", "video-direction=auto");

  send_orientation (converter, "rotate-0");
  send_scoped_tags (converter, GST_TAG_SCOPE_GLOBAL, GST_TAG_IMAGE_ORIENTATION, "rotate-90");
  check_next (converter, in, "", 20, 12);
  send_scoped_tags (converter, GST_TAG_SCOPE_STREAM, GST_TAG_TITLE, "no orientation");
  check_next (converter, in, "video-direction=90r", 12, 20);
  send_orientation (converter, "rotate-180");
  send_scoped_tags (converter, GST_TAG_SCOPE_GLOBAL, GST_TAG_TITLE, "no orientation");
  check_next (converter, in, "video-direction=180", 20, 12);
}

/* Or a sink that follows tags would turn the picture a second time. */
static void
a_followed_tag_goes_no_further (void)
{
  use_generic_kernels ();
  g_autoptr (RefFrame) in = frame_from_shorthand ("RGB 20x12", REF_NOISE);
  g_autoptr (Converter) converter = converter_new ("RGB 20x12", "RGB", "video-direction=auto");

  send_orientation (converter, "rotate-90");
  check_next (converter, in, "video-direction=90r", 12, 20);
  for (GstEvent *event; (event = gst_harness_try_pull_event (converter->harness));
       gst_event_unref (event)) {
    const char *orientation = "rotate-0";
    GstTagList *tags;

    if (GST_EVENT_TYPE (event) != GST_EVENT_TAG)
      continue;
    gst_event_parse_tag (event, &tags);
    gst_tag_list_peek_string_index (tags, GST_TAG_IMAGE_ORIENTATION, 0, &orientation);
    assert_equals_string (orientation, "rotate-0");
  }
}

/* The 40x20 crop becomes 40x80 at 20,0. */
#define TURNED_AND_BOXED \
  "RGB 50x20", "RGB 80x80 pixel-aspect-ratio=1/1", "crop-left=10 video-direction=90r"

static void
regions_and_timing_go_with_the_picture (void)
{
  use_generic_kernels ();
  g_autoptr (RefFrame) in = frame_from_shorthand ("RGB 50x20", REF_NOISE);
  g_autoptr (Converter) converter = converter_new (TURNED_AND_BOXED);
  GstBuffer *buffer = ref_frame_to_buffer (in);

  GST_BUFFER_PTS (buffer) = 5 * GST_SECOND;
  GST_BUFFER_DURATION (buffer) = GST_MSECOND;
  GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_MARKER);
  gst_buffer_add_video_region_of_interest_meta (buffer, "seen", 15, 2, 10, 4)->id = 1;
  gst_buffer_add_video_region_of_interest_meta (buffer, "cropped", 0, 0, 10, 20)->id = 2;

  g_autoptr (GstBuffer) result = converter_run (converter, buffer);
  const GstVideoRegionOfInterestMeta *seen =
      gst_buffer_get_video_region_of_interest_meta_id (result, 1);
  assert_equals_int (gst_buffer_get_n_meta (result, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), 1);
  fail_unless (seen && seen->x == 48 && seen->y == 10 && seen->w == 8 && seen->h == 20);
  assert_equals_uint64 (GST_BUFFER_PTS (result), 5 * GST_SECOND);
  assert_equals_uint64 (GST_BUFFER_DURATION (result), GST_MSECOND);
  fail_unless (GST_BUFFER_FLAG_IS_SET (result, GST_BUFFER_FLAG_MARKER));
}

static void
navigation_comes_back_in_the_inputs_coordinates (void)
{
  use_generic_kernels ();
  g_autoptr (RefFrame) in = frame_from_shorthand ("RGB 50x20", REF_NOISE);
  g_autoptr (Converter) converter = converter_new (TURNED_AND_BOXED);
  double x = -1, y = -1;

  gst_buffer_unref (converter_run (converter, ref_frame_to_buffer (in)));
  gst_harness_push_upstream_event (
      converter->harness, gst_navigation_event_new_mouse_move (56, 10, 0));
  for (GstEvent *event; (event = gst_harness_try_pull_upstream_event (converter->harness));
       gst_event_unref (event)) {
    if (GST_EVENT_TYPE (event) == GST_EVENT_NAVIGATION)
      gst_navigation_event_get_coordinates (event, &x, &y);
  }
  assert_equals_float (x, 15);
  assert_equals_float (y, 2);
}

static void
change_in_turn (
    const char *in_caps, const char *out_caps, const char *const *changes, const int (*sizes)[2])
{
  g_autoptr (RefFrame) in = frame_from_shorthand (in_caps, REF_NOISE);
  g_autoptr (Converter) converter = converter_new (in_caps, out_caps, "");
  g_autoptr (GString) so_far = g_string_new (NULL);

  for (int i = 0; changes[i]; i++) {
    converter_set (converter, changes[i]);
    g_string_append_printf (so_far, " %s", changes[i]);
    check_next (converter, in, so_far->str, sizes ? sizes[i][0] : 24, sizes ? sizes[i][1] : 24);
  }
}

static void
properties_change_between_frames (void)
{
  const char *video[] = { "", "method=lanczos", "antialias=false", "border-color=0xff3366cc",
    "crop-left=7", "video-direction=90l", "add-borders=false", "primaries-mode=fast",
    "gamma-mode=remap", NULL };
  const char *tensor[] = { "", "mean=<0.5,0.4,0.3>", "std=<0.5,0.25,2.0>", "channel-order=bgr",
    NULL };

  use_generic_kernels ();
  change_in_turn (
      "NV12 40x30", "RGB 24x24 pixel-aspect-ratio=1/1 colorimetry=1:1:7:7", video, NULL);
  change_in_turn ("NV12 40x30", "float32 24:24:3:1", tensor, NULL);
}

static void
properties_renegotiate_and_leave_passthrough (void)
{
  const char *changes[] = { "", "video-direction=vert", "video-direction=90r", "crop-top=10",
    "video-direction=identity", "crop-top=0", NULL };
  const int sizes[][2] = { { 40, 30 }, { 40, 30 }, { 30, 40 }, { 20, 40 }, { 40, 20 }, { 40, 30 } };

  use_generic_kernels ();
  change_in_turn ("NV12 40x30", "NV12", changes, sizes);
}

static GstPadProbeReturn
note_memory (GstPad *pad, GstPadProbeInfo *info, gpointer memory)
{
  *(GstMemory **) memory = gst_buffer_peek_memory (GST_PAD_PROBE_INFO_BUFFER (info), 0);
  return GST_PAD_PROBE_OK;
}

static void
watch_memory (Converter *converter, const char *pad_name, GstMemory **memory)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (converter->process, pad_name);

  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, note_memory, (gpointer) memory, NULL);
}

static void
nothing_to_do_copies_nothing (void)
{
  g_autoptr (RefFrame) in = frame_from_shorthand ("NV12 40x30", REF_NOISE);
  g_autoptr (Converter) converter = converter_new ("NV12 40x30", "{RGBA,NV12}", "method=lanczos");
  GstMemory *entered = NULL, *left = NULL;

  watch_memory (converter, "sink", &entered);
  watch_memory (converter, "src", &left);
  g_autoptr (RefFrame) got = converter_convert (converter, in);
  fail_unless (entered && entered == left);
  assert_same_samples (got, in, "passthrough");
}

static GstPadProbeReturn
report_freeing (GstPad *pad, GstPadProbeInfo *info, gpointer freed)
{
  GstMiniObject *memory =
      GST_MINI_OBJECT (gst_buffer_peek_memory (GST_PAD_PROBE_INFO_BUFFER (info), 0));

  gst_mini_object_weak_ref (memory, (GstMiniObjectNotify) g_async_queue_push, freed);
  return GST_PAD_PROBE_REMOVE;
}

static RefFrame *
numbered_frame (const char *caps, guint number)
{
  RefFrame *frame = frame_from_shorthand (caps, REF_NOISE);

  ref_frame_fill (frame, REF_NOISE, number);
  return frame;
}

static void
caps_change_while_frames_are_queued (void)
{
  const char *inputs[] = { "NV12 64x48", "NV12 33x70", "YUY2 33x70", "YUY2 33x70 colorimetry=bt709",
    "YUY2 33x70 colorimetry=1:3:5:1", "RGBA 20x20", "rggb 20x20", "NV12 90x8" };
  const guint n_frames = 5 * G_N_ELEMENTS (inputs);

  use_generic_kernels ();
  g_autoptr (GAsyncQueue) freed = g_async_queue_new ();
  g_autoptr (Converter) converter = converter_new_around (
      "cudapipeupload ! queue ! cudaprocess name=process ! queue ! cudapipedownload");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (converter->process, "src");

  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, report_freeing, freed, NULL);
  gst_harness_set_sink_caps (converter->harness, caps_from_shorthand ("RGBA"));
  for (guint i = 0; i < n_frames; i++) {
    g_autoptr (RefFrame) in = numbered_frame (inputs[i / 5], i);

    if (i % 5 == 0)
      gst_harness_set_src_caps (converter->harness, caps_from_shorthand (inputs[i / 5]));
    converter_push (converter, ref_frame_to_buffer (in));
  }

  for (guint i = 0; i < n_frames; i++) {
    g_autoptr (RefFrame) in = numbered_frame (inputs[i / 5], i);
    g_autoptr (Converter) fresh = converter_new (inputs[i / 5], "RGBA", "");
    g_autoptr (RefFrame) expected = converter_convert (fresh, in);
    g_autoptr (GstCaps) caps = converter_output_caps (fresh);
    g_autoptr (GstBuffer) result = gst_harness_pull (converter->harness);

    fail_unless (result != NULL);
    g_autoptr (RefFrame) got = read_frame (caps, result);
    assert_same_samples (got, expected, inputs[i / 5]);
    assert_matches_reference (got, in, "", inputs[i / 5]);
  }
  fail_unless (
      g_async_queue_timeout_pop (freed, 60 * G_USEC_PER_SEC), "the first pool's memory lives on");
}

static void
expect_refusal (
    const char *in_caps, const char *out_caps, const char *properties, const char *cause)
{
  g_autoptr (RefFrame) in = frame_from_shorthand (in_caps, REF_NOISE);
  g_autoptr (Converter) converter = converter_new (in_caps, out_caps, properties);
  g_autofree char *complaint = converter_refusal (converter, ref_frame_to_buffer (in));

  assert_contains (complaint, cause);
}

static void
refusals_say_why (void)
{
  use_generic_kernels ();
  expect_refusal ("NV12 40x30", "RGB", "crop-left=30 crop-right=10", "crop");
  expect_refusal ("NV12 40x30", "RGB", "crop-top=2147483647 crop-bottom=2147483647", "crop");
  expect_refusal ("NV12 40x30 interlace-mode=interleaved", "RGB interlace-mode=interleaved",
      "video-direction=90r", "nterlaced");
  expect_refusal ("NV12 40x30", "float32 8:8:4:1", "", "8:8:4:1");
  expect_refusal ("NV12 40x30", "float32 8:8:3:2", "", "8:8:3:2");
  expect_refusal ("NV12 40x30", "float32 8:8:3:1", "std=<1.0,0.0,1.0>", "std");
  expect_refusal ("NV12 40x30", "float32 8:8:3:1", "std=<1e-42>", "std");
  expect_refusal ("NV12 40x30", "float32 8:8:3:1 colorimetry=vivid", "", "vivid");
  expect_refusal ("NV12 40x30", "RGBA64_LE 32768x32768", "", "4 GiB");
}

static void
a_crop_meta_outside_the_frame_is_refused (void)
{
  const guint crops[][4] = { { 30, 0, 20, 30 }, { 0, G_MAXUINT, 40, 2 }, { 0, 0, 0, 0 } };
  g_autoptr (RefFrame) in = frame_from_shorthand ("NV12 40x30", REF_NOISE);

  use_generic_kernels ();
  for (guint i = 0; i < G_N_ELEMENTS (crops); i++) {
    g_autoptr (Converter) converter = converter_new ("NV12 40x30", "RGB", "");
    g_autofree char *complaint = converter_refusal (
        converter, with_crop_meta (in, crops[i][0], crops[i][1], crops[i][2], crops[i][3]));

    assert_contains (complaint, "crop");
  }
}

static void
assert_last_orientation (Converter *converter, const char *expected)
{
  g_autoptr (GstEvent) event =
      gst_pad_get_sticky_event (converter->harness->sinkpad, GST_EVENT_TAG, 0);
  g_autofree char *orientation = NULL;
  GstTagList *tags = NULL;

  gst_event_parse_tag (event, &tags);
  fail_unless (gst_tag_list_get_string (tags, GST_TAG_IMAGE_ORIENTATION, &orientation));
  assert_equals_string (orientation, expected);
}

static void
the_tag_follows_a_change_of_direction (void)
{
  use_generic_kernels ();
  g_autoptr (RefFrame) in = frame_from_shorthand ("RGB 20x12", REF_NOISE);
  g_autoptr (Converter) converter = converter_new ("RGB 20x12", "RGBA", "");

  send_orientation (converter, "rotate-90");
  check_next (converter, in, "", 20, 12);
  converter_set (converter, "video-direction=auto");
  check_next (converter, in, "video-direction=90r", 12, 20);
  assert_last_orientation (converter, "rotate-0");
  converter_set (converter, "video-direction=identity");
  check_next (converter, in, "", 20, 12);
  assert_last_orientation (converter, "rotate-90");
}

static void
a_key_gets_a_format_with_alpha (void)
{
  const guint8 green[] = { 0, 255, 0, 0 };
  g_autoptr (Converter) converter = converter_new_around (
      "cudapipeupload ! cudaprocess name=process effects=chromakey ! cudapipedownload");

  gst_harness_set_sink_caps_str (converter->harness, "video/x-raw,format={RGBx,RGBA}");
  gst_harness_set_src_caps (converter->harness, caps_from_shorthand ("RGBx 1x1"));
  g_autoptr (GstBuffer) out =
      converter_run (converter, gst_buffer_new_memdup (green, sizeof green));
  fail_if (gst_buffer_memcmp (out, 0, green, sizeof green), "the pixel is not transparent");
}

static gboolean
keeps_gap_flag (const char *out_caps, const char *properties)
{
  g_autoptr (Converter) converter = converter_new_started_with ("RGBx 8x4", out_caps, properties);
  GstBuffer *black = gst_buffer_new_allocate (NULL, 8 * 4 * 4, NULL);

  gst_buffer_memset (black, 0, 0, gst_buffer_get_size (black));
  GST_BUFFER_FLAG_SET (black, GST_BUFFER_FLAG_GAP);
  g_autoptr (GstBuffer) out = converter_run (converter, black);
  return GST_BUFFER_FLAG_IS_SET (out, GST_BUFFER_FLAG_GAP);
}

static void
only_a_blank_frame_keeps_the_gap_flag (void)
{
  use_generic_kernels ();
  fail_unless (keeps_gap_flag ("RGBx", ""));
  fail_unless (keeps_gap_flag ("NV12 4x2", ""));
  fail_if (keeps_gap_flag ("RGBx", "effects=invert"));
  fail_if (keeps_gap_flag ("RGBx 8x8 pixel-aspect-ratio=1/1", "border-color=0xffff0000"));
  fail_if (keeps_gap_flag ("float32 8:4:3:1", "mean=<0.5>"));
}

static void
results_can_stay_off_the_bus (void)
{
  g_autoptr (RefFrame) in = frame_from_shorthand ("RGBA 8x4", REF_NOISE);
  g_autoptr (Converter) converter =
      converter_new_started_with ("RGBA 8x4", "RGBA", "effects=histogram");

  for (guint second = 0; second < 2; second++) {
    GstBuffer *buffer = ref_frame_to_buffer (in);

    GST_BUFFER_PTS (buffer) = second * GST_SECOND;
    converter_set (converter, second ? "post-messages=true" : "post-messages=false");
    g_autoptr (GstBuffer) out = converter_run (converter, buffer);
    g_autoptr (GstStructure) results = cudapipe_buffer_get_results (out, NULL);
    fail_unless (results && gst_structure_has_field (results, "histogram"));
  }

  /* Messages come in the order of their frames. */
  g_autoptr (GstMessage) first =
      gst_bus_timed_pop_filtered (converter->bus, 60 * GST_SECOND, GST_MESSAGE_ELEMENT);
  GstClockTime timestamp = 0;
  fail_unless (first &&
      gst_structure_get_clock_time (gst_message_get_structure (first), "timestamp", &timestamp));
  assert_equals_uint64 (timestamp, GST_SECOND);
}

TEST_MAIN (TEST (the_tag_follows_a_change_of_direction), TEST (a_key_gets_a_format_with_alpha),
    TEST (the_crop_meta_picks_the_picture), TEST (the_crop_meta_applies_between_equal_caps),
    TEST (tags_turn_the_picture_on_request), TEST (a_followed_tag_goes_no_further),
    TEST (a_stream_tag_outranks_a_global_one), TEST (only_a_blank_frame_keeps_the_gap_flag),
    TEST (results_can_stay_off_the_bus), TEST (regions_and_timing_go_with_the_picture),
    TEST (navigation_comes_back_in_the_inputs_coordinates), TEST (properties_change_between_frames),
    TEST (properties_renegotiate_and_leave_passthrough), TEST (nothing_to_do_copies_nothing),
    TEST (caps_change_while_frames_are_queued), TEST (refusals_say_why),
    TEST (a_crop_meta_outside_the_frame_is_refused))
