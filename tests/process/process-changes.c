/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Properties that change while frames flow: bad values, control sources, and their cost. */
#include "process/helpers.h"

#include <gst/controller/controller.h>

#define ZOOMED "RGB 20x16 pixel-aspect-ratio=1/1"

static void
assert_next_frame (Converter *converter, const RefFrame *in, const char *properties)
{
  g_autoptr (RefFrame) got = converter_convert (converter, in);

  assert_matches_reference (got, in, properties, properties);
}

static void
assert_property (Converter *converter, const char *name, const char *expected)
{
  g_auto (GValue) value = G_VALUE_INIT;
  g_auto (GValue) wanted = G_VALUE_INIT;
  GParamSpec *spec = g_object_class_find_property (G_OBJECT_GET_CLASS (converter->process), name);

  g_object_get_property (G_OBJECT (converter->process), name, &value);
  fail_unless (
      gst_value_deserialize_with_pspec (g_value_init (&wanted, spec->value_type), expected, spec));
  fail_unless (gst_value_compare (&value, &wanted) == GST_VALUE_EQUAL, "%s is %s", name,
      gst_value_serialize (&value));
}

static void
a_bad_value_warns_and_the_last_good_one_stays (void)
{
  const struct {
    const char *in, *out, *name, *good, *bad;
  } cases[] = {
    { "NV12 40x30", "RGB", "crop-left", "4", "40" },
    { "NV12 40x30", ZOOMED, "crop-bottom", "2", "2147483647" },
    { "NV12 40x30", "GRAY8 height=900 pixel-aspect-ratio=1/1", "crop-top", "0", "29" },
    { "NV12 40x32 interlace-mode=interleaved", "RGB interlace-mode=interleaved", "video-direction",
        "horiz", "90r" },
    { "NV12 40x30", "float32 8:6:3:1", "std", "<0.5,0.25,2.0>", "<1.0,0.0,1.0>" },
    { "NV12 40x30", "float32 8:6:3:1", "mean", "<0.5,0.25,0.125>", "<0.5,0.5>" },
    { "NV12 40x30", "RGB", "std", "<0.5,0.25,2.0>", "<1.0,1.0,1.0,1.0>" },
  };

  use_generic_kernels ();
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree char *good = g_strdup_printf ("%s=%s", cases[i].name, cases[i].good);
    g_autofree char *bad = g_strdup_printf ("%s=%s", cases[i].name, cases[i].bad);
    g_autoptr (RefFrame) in = frame_from_shorthand (cases[i].in, REF_NOISE);
    g_autoptr (Converter) converter = converter_new (cases[i].in, cases[i].out, good);
    g_autoptr (RefFrame) before = converter_convert (converter, in);

    converter_set (converter, bad);
    for (int frame = 0; frame < 2; frame++) {
      g_autoptr (RefFrame) after = converter_convert (converter, in);

      assert_same_samples (after, before, bad);
      assert_warning (converter, frame == 0 ? cases[i].name : NULL);
      assert_property (converter, cases[i].name, cases[i].good);
    }
  }
}

static void
values_are_judged_together_and_refused_alone (void)
{
  use_generic_kernels ();
  g_autoptr (RefFrame) in = frame_from_shorthand ("NV12 40x30", REF_NOISE);
  g_autoptr (Converter) converter = converter_new ("NV12 40x30", ZOOMED, "crop-right=30");

  assert_next_frame (converter, in, "crop-right=30");
  converter_set (converter, "crop-left=30 crop-right=0");
  assert_next_frame (converter, in, "crop-left=30");
  assert_warning (converter, NULL);

  converter_set (converter, "crop-left=0 crop-right=30");
  assert_next_frame (converter, in, "crop-right=30");
  converter_set (converter, "crop-left=30 crop-right=0 crop-top=30 method=nearest");
  assert_next_frame (converter, in, "crop-left=30 method=nearest");
  assert_warning (converter, "crop-top");
}

static void
a_value_set_with_new_caps_is_judged_by_them (void)
{
  use_generic_kernels ();
  g_autoptr (RefFrame) small = frame_from_shorthand ("NV12 20x16", REF_NOISE);
  g_autoptr (RefFrame) large = frame_from_shorthand ("NV12 40x30", REF_NOISE);
  g_autoptr (Converter) converter = converter_new ("NV12 20x16", ZOOMED, "");

  assert_next_frame (converter, small, "");
  converter_set (converter, "crop-left=24");
  gst_harness_set_src_caps (converter->harness, caps_from_shorthand ("NV12 40x30"));
  assert_next_frame (converter, large, "crop-left=24");
  converter_set (converter, "crop-left=2 crop-top=20");
  gst_harness_set_src_caps (converter->harness, caps_from_shorthand ("NV12 20x16"));
  assert_next_frame (converter, small, "crop-left=2");
  assert_warning (converter, "crop-top");
}

static GstPadProbeReturn
count_interruption (GstPad *pad, GstPadProbeInfo *info, gpointer count)
{
  if (info->type & GST_PAD_PROBE_TYPE_PUSH)
    (*(int *) count)++;
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
keep_blocking (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  return GST_PAD_PROBE_OK;
}

/* The download cannot get rid of the second frame, so to wait for it would be to hang. */
static void
a_new_input_size_does_not_wait_for_the_download (void)
{
  use_generic_kernels ();
  g_autoptr (RefFrame) small = frame_from_shorthand ("NV12 20x16", REF_NOISE);
  g_autoptr (RefFrame) large = frame_from_shorthand ("NV12 40x32", REF_NOISE);
  g_autoptr (Converter) converter = converter_new ("NV12 20x16", ZOOMED, "");
  g_autoptr (GstPad) pad = gst_pad_get_peer (converter->harness->sinkpad);
  g_autoptr (GstCaps) large_caps = caps_from_shorthand ("NV12 40x32");

  assert_next_frame (converter, small, "");
  gulong block = gst_pad_add_probe (
      pad, GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, keep_blocking, NULL, NULL);
  assert_equals_int (
      gst_harness_push (converter->harness, ref_frame_to_buffer (small)), GST_FLOW_OK);
  fail_unless (gst_harness_push_event (converter->harness, gst_event_new_caps (large_caps)));
  assert_equals_int (
      gst_harness_push (converter->harness, ref_frame_to_buffer (large)), GST_FLOW_OK);
  gst_pad_remove_probe (pad, block);

  g_autoptr (GstCaps) caps = converter_output_caps (converter);
  for (int i = 0; i < 2; i++) {
    g_autoptr (GstBuffer) buffer = gst_harness_pull (converter->harness);
    g_autoptr (RefFrame) got = read_frame (caps, buffer);

    assert_matches_reference (got, i ? large : small, "", "a frame that was held up");
  }
}

static void
a_new_output_size_does_not_wait_for_the_download (void)
{
  use_generic_kernels ();
  g_autoptr (RefFrame) in = frame_from_shorthand ("NV12 40x30", REF_NOISE);
  g_autoptr (Converter) converter = converter_new ("NV12 40x30", "RGB", "");
  g_autoptr (GstPad) pad = gst_pad_get_peer (converter->harness->sinkpad);

  assert_next_frame (converter, in, "");
  gulong block = gst_pad_add_probe (
      pad, GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, keep_blocking, NULL, NULL);
  for (int left = 0; left <= 8; left += 4) {
    g_object_set (converter->process, "crop-left", left, NULL);
    assert_equals_int (
        gst_harness_push (converter->harness, ref_frame_to_buffer (in)), GST_FLOW_OK);
  }
  while (gst_harness_events_in_queue (converter->harness))
    gst_event_unref (gst_harness_pull_event (converter->harness));
  g_autoptr (GstCaps) caps = converter_output_caps (converter);
  gst_pad_remove_probe (pad, block);

  for (int left = 0; left <= 8; left += 4) {
    g_autofree char *properties = g_strdup_printf ("crop-left=%d", left);
    g_autoptr (GstBuffer) buffer = gst_harness_pull (converter->harness);
    g_autoptr (GstEvent) event = left ? gst_harness_pull_event (converter->harness) : NULL;
    GstCaps *its_caps = caps;

    if (event)
      gst_event_parse_caps (event, &its_caps);
    g_autoptr (RefFrame) got = read_frame (its_caps, buffer);
    assert_equals_int (got->width, 40 - left);
    assert_matches_reference (got, in, properties, properties);
  }
}

static void
a_change_that_keeps_the_caps_sends_only_frames (void)
{
  const char *changes[] = { "crop-left=4", "crop-top=7", "video-direction=90r", "crop-right=11",
    "video-direction=vert" };
  g_autoptr (GString) so_far = g_string_new (NULL);
  int interruptions = 0;

  use_generic_kernels ();
  g_autoptr (RefFrame) in = frame_from_shorthand ("NV12 40x30", REF_NOISE);
  g_autoptr (Converter) converter = converter_new ("NV12 40x30", ZOOMED, "");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (converter->process, "src");

  assert_next_frame (converter, in, "");
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
      count_interruption, &interruptions, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (changes); i++) {
    converter_set (converter, changes[i]);
    g_string_append_printf (so_far, " %s", changes[i]);
    assert_next_frame (converter, in, so_far->str);
  }
  assert_equals_int (interruptions, 0);
}

static void
a_change_follows_what_downstream_allows_now (void)
{
  use_generic_kernels ();
  g_autoptr (RefFrame) in = frame_from_shorthand ("NV12 40x30", REF_NOISE);
  g_autoptr (Converter) converter = converter_new ("NV12 40x30", ZOOMED, "");

  assert_next_frame (converter, in, "");
  gst_harness_set_sink_caps (converter->harness, caps_from_shorthand ("RGB"));
  for (int left = 4; left <= 8; left += 4) {
    g_object_set (converter->process, "crop-left", left, NULL);
    g_autoptr (RefFrame) got = converter_convert (converter, in);
    assert_equals_int (got->width, 40 - left);
  }
}

/* Every frame is pushed before any is read, so several crops are in flight at once. */
static void
controlled_crops_and_crop_metas_apply_to_their_own_frame (void)
{
  const guint n_frames = 8;

  use_generic_kernels ();
  g_autoptr (RefFrame) in = frame_from_shorthand ("NV12 40x30", REF_NOISE);
  g_autoptr (Converter) converter = converter_new ("NV12 40x30", ZOOMED, "");
  GstControlSource *ramp = gst_interpolation_control_source_new ();
  g_autoptr (GstCaps) caps = NULL;

  g_object_set (ramp, "mode", GST_INTERPOLATION_MODE_LINEAR, NULL);
  gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (ramp), 0, 0);
  gst_timed_value_control_source_set (
      GST_TIMED_VALUE_CONTROL_SOURCE (ramp), n_frames * GST_SECOND, 3 * n_frames);
  gst_object_add_control_binding (GST_OBJECT (converter->process),
      gst_direct_control_binding_new_absolute (GST_OBJECT (converter->process), "crop-left", ramp));
  gst_object_unref (ramp);

  for (guint i = 0; i < n_frames; i++) {
    GstBuffer *buffer = ref_frame_to_buffer (in);

    GST_BUFFER_PTS (buffer) = i * GST_SECOND;
    if (i % 2) {
      GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (buffer);
      *crop = (GstVideoCropMeta){ crop->meta, 0, i, 40, 30 - i };
    }
    converter_push (converter, buffer);
  }
  for (guint i = 0; i < n_frames; i++) {
    g_autofree char *properties =
        g_strdup_printf ("crop-left=%u crop-top=%u", 3 * i, i % 2 ? i : 0);
    g_autoptr (GstBuffer) out = gst_harness_pull (converter->harness);

    if (!caps)
      caps = converter_output_caps (converter);
    g_autoptr (RefFrame) got = read_frame (caps, out);
    assert_matches_reference (got, in, properties, properties);
  }
}

TEST_MAIN (TEST (a_bad_value_warns_and_the_last_good_one_stays),
    TEST (values_are_judged_together_and_refused_alone),
    TEST (a_value_set_with_new_caps_is_judged_by_them),
    TEST (a_new_input_size_does_not_wait_for_the_download),
    TEST (a_new_output_size_does_not_wait_for_the_download),
    TEST (a_change_that_keeps_the_caps_sends_only_frames),
    TEST (a_change_follows_what_downstream_allows_now),
    TEST (controlled_crops_and_crop_metas_apply_to_their_own_frame))
