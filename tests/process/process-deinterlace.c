/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The deinterlacer: its samples, the times of its frames, and that it loses none. */
#include "process/helpers.h"
#include "reference/deinterlace.h"
#include "support/driver-calls.h"
#include "support/playback.h"

#include <gst/controller/controller.h>
#include <math.h>

#define TOP_FIRST " interlace-mode=interleaved field-order=top-field-first"
#define SINGLE "interlace-mode=progressive"
#define DOUBLE "framerate=60/1"
#define FIELD_FLAGS \
  (GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF | GST_VIDEO_BUFFER_FLAG_RFF | \
      GST_VIDEO_BUFFER_FLAG_ONEFIELD)
#define N_FRAMES 3
/* The buffers' own times count, whatever the caps' rate is. */
#define FRAME_TIME (60 * GST_MSECOND)
#define FIELD_TIME (FRAME_TIME / 2)

static Converter *
deinterlacer (const char *picture, const char *in, const char *out, const char *properties)
{
  g_autofree char *from = g_strconcat (picture, in, NULL);
  g_autofree char *to = g_strconcat (picture, " ", out, NULL);

  use_generic_kernels ();
  return converter_new (from, to, properties);
}

static RefFrame *
noise (const char *picture, guint seed)
{
  RefFrame *frame = frame_from_shorthand (picture, REF_NOISE);

  ref_frame_fill (frame, seed % 2 ? REF_MUTED : REF_NOISE, seed);
  return frame;
}

static GstBuffer *
timed (GstBuffer *buffer, GstClockTime pts, GstClockTime duration, guint flags)
{
  GST_BUFFER_PTS (buffer) = pts;
  GST_BUFFER_DURATION (buffer) = duration;
  GST_BUFFER_FLAG_SET (buffer, flags);
  return buffer;
}

static void
push_frame (Converter *converter, const RefFrame *frame, int number, guint flags)
{
  converter_push (
      converter, timed (ref_frame_to_buffer (frame), number * FRAME_TIME, FRAME_TIME, flags));
}

static void
push_noise (Converter *converter, const char *picture, int number, guint flags)
{
  g_autoptr (RefFrame) frame = noise (picture, number);
  push_frame (converter, frame, number, flags);
}

/* The download hands over its frames before the event, so the count is final. */
static void
finish (Converter *converter, guint n_waiting)
{
  fail_unless (gst_harness_push_event (converter->harness, gst_event_new_eos ()));
  for (gboolean ended = FALSE; !ended;) {
    g_autoptr (GstEvent) event = gst_harness_pull_event (converter->harness);
    ended = GST_EVENT_TYPE (event) == GST_EVENT_EOS;
  }
  assert_equals_int (gst_harness_buffers_in_queue (converter->harness), n_waiting);
}

static RefFrame *
pull (Converter *converter, const char *as, GstClockTime pts, GstClockTime duration)
{
  g_autoptr (GstBuffer) out = gst_harness_pull (converter->harness);
  g_autoptr (GstCaps) caps = caps_from_shorthand (as);

  fail_unless (out != NULL);
  assert_equals_uint64 (GST_BUFFER_PTS (out), pts);
  assert_equals_uint64 (GST_BUFFER_DURATION (out), duration);
  assert_equals_int (GST_BUFFER_FLAGS (out) & FIELD_FLAGS, 0);
  return read_frame (caps, out);
}

static void
skip_frames (Converter *converter, const char *as, int first, int end, GstClockTime duration)
{
  for (int n = first; n < end; n++)
    ref_frame_free (pull (converter, as, n * duration, duration));
}

/* What field number `field` should become, in a stream of `n_frames` frames of noise. */
static RefFrame *
expect_field (const char *picture, int field, int n_frames, gboolean bottom_first)
{
  RefFrame *window[5] = { NULL }, *expected = noise (picture, 0);

  for (int i = 0; i < 5; i++) {
    if (field + i - 2 >= 0 && field + i - 2 < 2 * n_frames)
      window[i] = noise (picture, (field + i - 2) / 2);
  }
  ref_deinterlace ((const RefFrame **) window, field % 2 != bottom_first, expected);
  for (int i = 0; i < 5; i++)
    g_clear_pointer (&window[i], ref_frame_free);
  return expected;
}

static void
assert_rounds_to (const RefFrame *got, const RefFrame *expected, const char *what)
{
  for (int c = 0; c < 4; c++) {
    for (int i = 0; i < got->channels[c].width * got->channels[c].height; i++) {
      double value = got->channels[c].values[i], exact = expected->channels[c].values[i];

      if (!(fabs (value - exact) <= 0.55))
        ck_abort_msg ("%s: sample %d of channel %d is %g, not %g", what, i, c, value, exact);
    }
  }
}

/* `step` is 1 at double rate, and 2 at single. */
static void
expect_stream (Converter *converter, const char *picture, int step, gboolean bottom_first)
{
  finish (converter, 2 * N_FRAMES / step);
  for (int field = 0; field < 2 * N_FRAMES; field += step) {
    g_autoptr (RefFrame) got = pull (converter, picture, field * FIELD_TIME, step * FIELD_TIME);
    g_autoptr (RefFrame) expected = expect_field (picture, field, N_FRAMES, bottom_first);

    assert_rounds_to (got, expected, picture);
  }
}

static void
check_stream (const char *picture, const char *in, const char *properties, guint flags, int step,
    gboolean bottom_first)
{
  g_autoptr (Converter) converter =
      deinterlacer (picture, in, step == 1 ? DOUBLE : SINGLE, properties);

  for (int n = 0; n < N_FRAMES; n++)
    push_noise (converter, picture, n, flags | (n ? 0 : GST_BUFFER_FLAG_DISCONT));
  expect_stream (converter, picture, step, bottom_first);
  assert_equals_int (converter_statistic (converter, "launches"), 2 * N_FRAMES / step);
}

static void
every_format_matches_the_reference (void)
{
  guint n_formats;
  const RefFormat *formats = ref_formats (&n_formats);

  for (guint i = 0; i < n_formats; i++) {
    g_autofree char *picture = g_strdup_printf ("%s 13x12", formats[i].name);
    check_stream (picture, TOP_FIRST, "", 0, 1, FALSE);
  }
}

static void
any_size_works (void)
{
  const char *pictures[] = { "GRAY8 1x1", "GRAY8 3x2", "RGB 99x3", "YUY2 300x19" };

  for (guint i = 0; i < G_N_ELEMENTS (pictures); i++)
    check_stream (pictures[i], TOP_FIRST, "", 0, 1, FALSE);
}

static void
the_field_order_is_followed (void)
{
  const char *picture = "NV12 8x12";
  guint top_first = GST_VIDEO_BUFFER_FLAG_TFF, interlaced = GST_VIDEO_BUFFER_FLAG_INTERLACED;

  check_stream (picture, TOP_FIRST, "", 0, 2, FALSE);
  check_stream (
      picture, " interlace-mode=interleaved field-order=bottom-field-first", "", 0, 2, TRUE);
  check_stream (picture, " interlace-mode=interleaved", "", 0, 1, TRUE);
  check_stream (picture, " interlace-mode=interleaved", "", top_first, 1, FALSE);
  check_stream (picture, " interlace-mode=mixed", "", interlaced, 1, TRUE);
  check_stream (picture, " interlace-mode=mixed", "", interlaced | top_first, 2, FALSE);
  check_stream (picture, "", "deinterlace=always", 0, 1, FALSE);
  check_stream (picture, " interlace-mode=mixed", "deinterlace=always", 0, 2, FALSE);
}

/* Each is copied to the GPU once, though it is in several windows. */
static void
frames_that_kernels_cannot_read_are_copied (void)
{
  const char *picture = "GRAY8 64x64";
  GstCaps *caps = caps_from_shorthand ("GRAY8 64x64" TOP_FIRST);

  require_emulator ();
  use_generic_kernels ();
  g_autoptr (Converter) converter =
      converter_new_around ("cudaprocess name=process ! cudapipedownload");
  gst_caps_set_features (caps, 0, gst_caps_features_from_string ("memory:CUDAMemory"));
  gst_harness_set_sink_caps (converter->harness, caps_from_shorthand ("GRAY8 " DOUBLE));
  gst_harness_set_src_caps (converter->harness, caps);
  for (int n = 0; n < N_FRAMES; n++)
    push_noise (converter, picture, n, 0);
  expect_stream (converter, picture, 1, FALSE);
  assert_equals_int (
      CUDAPIPE_EMULATOR (get_count) (CUDAPIPE_EMULATOR_BYTES_TO_DEVICE, 0) / 64 / 64, N_FRAMES);
}

static void
a_still_picture_is_untouched (void)
{
  const char *picture = "P010_10LE 16x16";
  g_autoptr (RefFrame) still = noise (picture, 0);
  g_autoptr (Converter) converter = deinterlacer (picture, TOP_FIRST, DOUBLE, "");

  for (int n = 0; n < 2; n++)
    push_frame (converter, still, n, 0);
  finish (converter, 4);
  for (int field = 0; field < 4; field++) {
    g_autoptr (RefFrame) got = pull (converter, picture, field * FIELD_TIME, FIELD_TIME);
    assert_same_samples (got, still, "a still picture");
  }
}

static GstBuffer *
one_field (const char *picture, const char *half, int number, gboolean bottom)
{
  g_autoptr (RefFrame) frame = noise (picture, number / 2);
  g_autoptr (RefFrame) field = noise (half, 0);

  for (int c = 0; c < 3; c++) {
    const RefPlane *plane = &field->channels[c];

    for (int i = 0; i < plane->width * plane->height; i++)
      plane->values[i] =
          *ref_at (&frame->channels[c], i % plane->width, i / plane->width * 2 + bottom);
  }
  return timed (ref_frame_to_buffer (field), number * FIELD_TIME, FIELD_TIME,
      bottom ? GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD : GST_VIDEO_BUFFER_FLAG_TOP_FIELD);
}

static Converter *
alternate_deinterlacer (const char *in, const char *out)
{
  GstCaps *caps = caps_from_shorthand (in);

  use_generic_kernels ();
  Converter *converter =
      converter_new_around ("cudapipeupload ! cudaprocess name=process ! cudapipedownload");
  gst_caps_set_simple (caps, "interlace-mode", G_TYPE_STRING, "alternate", NULL);
  gst_caps_set_features (caps, 0, gst_caps_features_from_string ("format:Interlaced"));
  gst_harness_set_sink_caps (converter->harness, caps_from_shorthand (out));
  gst_harness_set_src_caps (converter->harness, caps);
  return converter;
}

static void
alternate_fields_give_the_same_frames (void)
{
  for (int i = 0; i < 4; i++) {
    int step = 1 + i % 2, bottom_first = i / 2;
    g_autoptr (Converter) converter =
        alternate_deinterlacer ("I420 10x16", step == 1 ? "I420 " DOUBLE : "I420 " SINGLE);

    for (int field = 0; field < 2 * N_FRAMES; field++)
      converter_push (
          converter, one_field ("I420 10x16", "I420 10x8", field, field % 2 != bottom_first));
    expect_stream (converter, "I420 10x16", step, bottom_first);
  }
}

static void
fields_may_have_the_times_of_their_frame (void)
{
  for (int step = 1; step <= 2; step++) {
    g_autoptr (Converter) converter =
        alternate_deinterlacer ("RGB 4x8", step == 1 ? "RGB " DOUBLE : "RGB " SINGLE);

    for (int field = 0; field < 2 * N_FRAMES; field++)
      converter_push (converter,
          timed (one_field ("RGB 4x8", "RGB 4x4", field, field % 2), field / 2 * FRAME_TIME,
              FRAME_TIME, 0));
    expect_stream (converter, "RGB 4x8", step, FALSE);
  }
}

static void
a_lost_field_costs_no_frame (void)
{
  g_autoptr (Converter) converter =
      alternate_deinterlacer ("RGB 4x8 field-order=top-field-first", "RGB " SINGLE);

  for (int field = 0; field < 8; field++) {
    if (field != 2 && field != 5)
      converter_push (converter, one_field ("RGB 4x8", "RGB 4x4", field, field % 2));
  }
  finish (converter, 4);
  skip_frames (converter, "RGB 4x8", 0, 1, FRAME_TIME);
  ref_frame_free (pull (converter, "RGB 4x8", 3 * FIELD_TIME, FIELD_TIME));
  skip_frames (converter, "RGB 4x8", 2, 4, FRAME_TIME);
}

/* Film in a mixed stream: its frames are whole, and one of them lasts for three fields. */
static void
progressive_frames_are_repeated (void)
{
  const char *picture = "UYVY 8x8";
  g_autoptr (RefFrame) film = noise (picture, 0);
  g_autoptr (Converter) converter = deinterlacer (picture, " interlace-mode=mixed", DOUBLE, "");
  GstBuffer *buffer = timed (ref_frame_to_buffer (film), 0, 3 * FIELD_TIME,
      GST_VIDEO_BUFFER_FLAG_RFF | GST_VIDEO_BUFFER_FLAG_TFF);

  converter_push (converter, buffer);
  for (int field = 0; field < 3; field++) {
    g_autoptr (RefFrame) got = pull (converter, picture, field * FIELD_TIME, FIELD_TIME);
    assert_same_samples (got, film, "a progressive frame");
  }
  finish (converter, 0);
  assert_equals_int (converter_statistic (converter, "launches"), 0);
}

static void
captions_and_discont_come_once (void)
{
  g_autoptr (RefFrame) frame = noise ("GRAY8 4x4", 0);
  g_autoptr (Converter) converter = deinterlacer ("GRAY8 4x4", TOP_FIRST, DOUBLE, "");

  for (int n = 0; n < 3; n++) {
    GstBuffer *buffer = timed (ref_frame_to_buffer (frame), n * FRAME_TIME, FRAME_TIME,
        n == 1 ? 0 : GST_BUFFER_FLAG_DISCONT);

    gst_buffer_add_video_caption_meta (
        buffer, GST_VIDEO_CAPTION_TYPE_CEA608_RAW, (guint8[]){ 1, 2 }, 2);
    converter_push (converter, buffer);
  }
  finish (converter, 6);
  for (int field = 0; field < 6; field++) {
    g_autoptr (GstBuffer) out = gst_harness_pull (converter->harness);

    assert_equals_int (gst_buffer_get_video_caption_meta (out) != NULL, field % 2 == 0);
    assert_equals_int (GST_BUFFER_IS_DISCONT (out), field == 0 || field == 4);
  }
}

static void
a_turned_clip_becomes_upright_tensors (void)
{
  const char *picture = "RGB 12x16", *tensor = "float32 8:6:3:1";
  const char *properties = "video-direction=90r";

  use_generic_kernels ();
  g_autoptr (Converter) converter =
      converter_new ("RGB 12x16" TOP_FIRST, tensor, "video-direction=auto");
  g_autoptr (Converter) plain = deinterlacer (picture, TOP_FIRST, SINGLE, "");
  gst_harness_push_event (converter->harness,
      gst_event_new_tag (gst_tag_list_new (GST_TAG_IMAGE_ORIENTATION, "rotate-90", NULL)));
  for (int n = 0; n < N_FRAMES; n++) {
    push_noise (converter, picture, n, 0);
    push_noise (plain, picture, n, 0);
  }
  finish (converter, N_FRAMES);
  finish (plain, N_FRAMES);
  for (int n = 0; n < N_FRAMES; n++) {
    g_autoptr (RefFrame) got = pull (converter, tensor, n * FRAME_TIME, FRAME_TIME);
    g_autoptr (RefFrame) whole = pull (plain, picture, n * FRAME_TIME, FRAME_TIME);

    assert_matches_reference (got, whole, properties, "a tensor");
  }
}

static void
no_frame_is_lost_at_new_caps_or_a_new_segment (void)
{
  g_autoptr (Converter) converter = deinterlacer ("GRAY8", " 8x8" TOP_FIRST, DOUBLE, "");
  GstSegment segment;

  push_noise (converter, "GRAY8 8x8", 0, 0);
  gst_harness_set_src_caps (converter->harness, caps_from_shorthand ("GRAY8 4x6" TOP_FIRST));
  skip_frames (converter, "GRAY8 8x8", 0, 2, FIELD_TIME);

  push_noise (converter, "GRAY8 4x6", 1, 0);
  gst_segment_init (&segment, GST_FORMAT_TIME);
  fail_unless (gst_harness_push_event (converter->harness, gst_event_new_segment (&segment)));
  skip_frames (converter, "GRAY8 4x6", 2, 4, FIELD_TIME);

  /* After a flush, nothing is left of the frames before it. */
  push_noise (converter, "GRAY8 4x6", 9, 0);
  fail_unless (gst_harness_push_event (converter->harness, gst_event_new_flush_start ()));
  fail_unless (gst_harness_push_event (converter->harness, gst_event_new_flush_stop (TRUE)));
  fail_unless (gst_harness_push_event (converter->harness, gst_event_new_segment (&segment)));
  for (int n = 0; n < N_FRAMES; n++)
    push_noise (converter, "GRAY8 4x6", n, 0);
  expect_stream (converter, "GRAY8 4x6", 1, FALSE);
}

static void
a_drain_leaves_a_closed_pad_alone (void)
{
  g_autoptr (Converter) converter = deinterlacer ("GRAY8 4x6", TOP_FIRST, SINGLE, "");
  g_autoptr (GstPad) sink = gst_element_get_static_pad (converter->process, "sink");
  g_autoptr (GstQuery) drain = gst_query_new_drain ();

  push_noise (converter, "GRAY8 4x6", 0, 0);
  gst_pad_query (sink, drain);
  assert_equals_int (converter_statistic (converter, "launches"), 1);

  /* This is how another thread begins to stop the element. */
  push_noise (converter, "GRAY8 4x6", 1, 0);
  GST_OBJECT_LOCK (sink);
  GST_PAD_SET_FLUSHING (sink);
  GST_OBJECT_UNLOCK (sink);
  gst_pad_query (sink, drain);
  assert_equals_int (converter_statistic (converter, "launches"), 1);
}

static void
fields_run_backwards_in_reverse (void)
{
  g_autoptr (Converter) converter = deinterlacer ("GRAY8 4x8", TOP_FIRST, DOUBLE, "");
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.rate = -1;
  segment.stop = N_FRAMES * FRAME_TIME;
  fail_unless (gst_harness_push_event (converter->harness, gst_event_new_segment (&segment)));
  for (int n = N_FRAMES - 1; n >= 0; n--)
    push_noise (converter, "GRAY8 4x8", n, 0);
  finish (converter, 2 * N_FRAMES);
  for (int field = 2 * N_FRAMES - 1; field >= 0; field--) {
    g_autoptr (RefFrame) got = pull (converter, "GRAY8 4x8", field * FIELD_TIME, FIELD_TIME);
    g_autoptr (RefFrame) expected = expect_field ("GRAY8 4x8", field, N_FRAMES, FALSE);

    assert_rounds_to (got, expected, "a field in reverse");
  }
}

static GstClockTime
latency_of (Converter *converter)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  g_autoptr (GstPad) pad = gst_element_get_static_pad (converter->process, "src");
  GstClockTime least;

  fail_unless (gst_pad_query (pad, query));
  gst_query_parse_latency (query, NULL, &least, NULL);
  return least;
}

static void
the_mode_changes_while_playing (void)
{
  const char *changes[] = { "", "deinterlace=always", "", "deinterlace=auto", "video-direction=90r",
    "", "video-direction=identity", "" };
  const gboolean is_held[] = { FALSE, TRUE, TRUE, FALSE, TRUE, TRUE, FALSE, FALSE };
  g_autoptr (Converter) converter = deinterlacer ("GRAY8 8x8", TOP_FIRST, "", "");
  g_autoptr (GstMessage) early = gst_bus_pop_filtered (converter->bus, GST_MESSAGE_LATENCY);

  for (guint n = 0; n < G_N_ELEMENTS (changes); n++) {
    converter_set (converter, changes[n]);
    push_noise (converter, "GRAY8 8x8", n, 0);
    assert_equals_uint64 (latency_of (converter), is_held[n] ? GST_SECOND / 30 + 1 : 0);
  }
  g_autoptr (GstMessage) message = gst_bus_pop_filtered (converter->bus, GST_MESSAGE_LATENCY);
  fail_unless (message && !early);
  finish (converter, G_N_ELEMENTS (changes));
  for (guint n = 0; n < G_N_ELEMENTS (changes); n++)
    skip_frames (converter, "GRAY8 8x8", n, n + 1, FRAME_TIME);
  assert_warning (converter, NULL);
}

static void
a_mode_that_downstream_refuses_is_not_taken (void)
{
  g_autoptr (Converter) converter = deinterlacer ("GRAY8 4x8", TOP_FIRST, DOUBLE, "");

  for (int n = 0; n < N_FRAMES; n++) {
    converter_set (converter, n == 2 ? "deinterlace=never" : "");
    push_noise (converter, "GRAY8 4x8", n, 0);
  }
  expect_stream (converter, "GRAY8 4x8", 1, FALSE);
  assert_warning (converter, "deinterlace stays as it was");
}

static void
controlled_values_meet_their_own_field (void)
{
  g_autoptr (GstControlSource) source = gst_interpolation_control_source_new ();
  g_autoptr (RefFrame) frame = noise ("RGB 4x4", 0);

  use_generic_kernels ();
  g_autoptr (Converter) converter =
      converter_new ("RGB 4x4" TOP_FIRST, "RGB 8x4 pixel-aspect-ratio=1/1 " DOUBLE, "");
  gst_object_add_control_binding (GST_OBJECT (converter->process),
      gst_direct_control_binding_new_absolute (
          GST_OBJECT (converter->process), "border-color", source));
  for (int field = 0; field < 4; field++)
    gst_timed_value_control_source_set (
        GST_TIMED_VALUE_CONTROL_SOURCE (source), field * FIELD_TIME, 10 + field);
  for (int n = 0; n < 2; n++)
    push_frame (converter, frame, n, 0);
  finish (converter, 4);
  for (int field = 0; field < 4; field++) {
    g_autoptr (RefFrame) got = pull (converter, "RGB 8x4", field * FIELD_TIME, FIELD_TIME);
    assert_equals_float (*ref_at (&got->channels[2], 0, 0), 10 + field);
  }
}

#define BUSY \
  "videotestsrc num-buffers=6 ! video/x-raw,format=NV12,width=32,height=32,framerate=30/1," \
  "interlace-mode=interleaved ! cudapipeupload ! timeoverlay ! cudaprocess name=process " \
  "! cudapipedownload ! video/x-raw,format=RGBA,framerate=60/1 ! fakesink"

/* The playbacks are audited for leaks. */
static void
a_failed_call_is_one_error (void)
{
  const char *calls[] = { "cuLaunchKernel", "cuMemcpyHtoDAsync", "cuModuleGetFunction" };

  require_emulator ();
  require_element ("timeoverlay");
  use_generic_kernels ();
  for (guint i = 0; i < 4 * G_N_ELEMENTS (calls); i++) {
    g_autoptr (Playback) playback = playback_new (BUSY);

    CUDAPIPE_EMULATOR (fail_call) (calls[i / 4], 1 + i % 4, CUDA_ERROR_UNKNOWN);
    g_autofree char *why = playback_fail (playback);
    assert_contains (why, calls[i / 4]);
  }
  g_autoptr (Playback) playback = playback_new (BUSY);
  playback_finish (playback);
  assert_equals_int (stat_of_child (playback, "process", "frames"), 12);
}

TEST_MAIN (TEST (every_format_matches_the_reference), TEST (any_size_works),
    TEST (frames_that_kernels_cannot_read_are_copied), TEST (the_field_order_is_followed),
    TEST (a_still_picture_is_untouched), TEST (alternate_fields_give_the_same_frames),
    TEST (fields_may_have_the_times_of_their_frame), TEST (a_lost_field_costs_no_frame),
    TEST (progressive_frames_are_repeated), TEST (captions_and_discont_come_once),
    TEST (a_turned_clip_becomes_upright_tensors),
    TEST (no_frame_is_lost_at_new_caps_or_a_new_segment), TEST (a_drain_leaves_a_closed_pad_alone),
    TEST (fields_run_backwards_in_reverse), TEST (the_mode_changes_while_playing),
    TEST (a_mode_that_downstream_refuses_is_not_taken),
    TEST (controlled_values_meet_their_own_field), TEST (a_failed_call_is_one_error))
