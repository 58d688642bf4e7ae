/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Streams with interlace-mode=alternate, in which each buffer holds one field. */
#include "support/converter.h"

#include <math.h>

static GstCaps *
alternate_caps (const char *shorthand)
{
  GstCaps *caps = caps_from_shorthand (shorthand);

  gst_caps_set_simple (caps, "interlace-mode", G_TYPE_STRING, "alternate", NULL);
  gst_caps_set_features (
      caps, 0, gst_caps_features_from_string (GST_CAPS_FEATURE_FORMAT_INTERLACED));
  return caps;
}

static Converter *
field_converter (const char *in, const char *out, const char *properties)
{
  use_generic_kernels ();
  Converter *converter =
      converter_new_around ("cudapipeupload ! cudaprocess name=process ! cudapipedownload");

  converter_set (converter, properties);
  gst_harness_set_sink_caps (converter->harness, out ? alternate_caps (out) : gst_caps_new_any ());
  gst_harness_set_src_caps (converter->harness, alternate_caps (in));
  return converter;
}

static GstBuffer *
flagged (GstBuffer *buffer, GstVideoBufferFlags parity)
{
  GST_BUFFER_FLAG_SET (buffer, parity);
  return buffer;
}

/* Runs one field, and reads the result as a progressive picture of the caps `as`. */
static RefFrame *
convert_field (Converter *converter, const RefFrame *in, GstVideoBufferFlags parity, const char *as)
{
  g_autoptr (GstBuffer) out = converter_run (converter, flagged (ref_frame_to_buffer (in), parity));
  g_autoptr (GstCaps) caps = converter_output_caps (converter);
  g_autoptr (GstCaps) picture = caps_from_shorthand (as);
  GstVideoFrame mapped;
  GstVideoInfo info;

  fail_unless (gst_video_info_from_caps (&info, caps));
  assert_equals_int (info.interlace_mode, GST_VIDEO_INTERLACE_MODE_ALTERNATE);
  assert_equals_int (gst_buffer_get_size (out), info.size);
  assert_equals_int (GST_BUFFER_FLAGS (out) & GST_VIDEO_BUFFER_FLAG_TOP_FIELD, parity);
  fail_unless (gst_video_frame_map (&mapped, &info, out, GST_MAP_READ));
  gst_video_frame_unmap (&mapped);

  RefFrame *got = read_frame (picture, out);
  assert_equals_int (got->height, GST_VIDEO_INFO_FIELD_HEIGHT (&info));
  return got;
}

static void
fields_are_carried (void)
{
  g_autoptr (RefFrame) in = frame_from_shorthand ("NV12 24x8", REF_NOISE);
  g_autoptr (Converter) converter = field_converter ("NV12 24x16", NULL, "");
  g_autoptr (RefFrame) got =
      convert_field (converter, in, GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD, "NV12 24x8");

  assert_same_samples (got, in, "a field");
}

/* The default matrix is that of the frame's height, and not the field's. */
static void
fields_are_converted_and_cropped_in_frame_lines (void)
{
  g_autoptr (RefFrame) in =
      frame_from_shorthand ("UYVY 8x300 colorimetry=bt709 chroma-site=mpeg2", REF_NOISE);
  g_autoptr (Converter) converter =
      field_converter ("UYVY 8x600", "RGB", "crop-top=20 crop-bottom=4");
  g_autoptr (RefFrame) got =
      convert_field (converter, in, GST_VIDEO_BUFFER_FLAG_TOP_FIELD, "RGB 8x288");

  assert_matches_reference (got, in, "crop-top=10 crop-bottom=2", "a field");
}

/* 16x16 becomes 8x8 between borders of 4 frame lines, which are 2 lines of each field. */
static void
fields_are_scaled_between_borders (void)
{
  g_autoptr (RefFrame) in = frame_from_shorthand ("GRAY8 16x8", REF_NOISE);
  g_autoptr (Converter) converter =
      field_converter ("GRAY8 16x16", "GRAY8 8x16 pixel-aspect-ratio=1/1", "");

  for (int bottom = 0; bottom < 2; bottom++) {
    ref_frame_fill_flat (in, 100 + bottom, 0, 0, 0);
    g_autoptr (RefFrame) got = convert_field (converter, in,
        bottom ? GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD : GST_VIDEO_BUFFER_FLAG_TOP_FIELD, "GRAY8 8x8");
    for (int y = 0; y < 8; y++)
      assert_equals_float (*ref_at (&got->channels[0], 3, y), y >= 2 && y < 6 ? 100 + bottom : 0);
  }
}

static RefFrame *
take_field (const RefFrame *frame, const char *as, int bottom)
{
  RefFrame *field = frame_from_shorthand (as, REF_NOISE);

  for (int c = 0; c < 3; c++) {
    for (int y = 0; y < field->channels[c].height; y++) {
      memcpy (ref_at (&field->channels[c], 0, y), ref_at (&frame->channels[c], 0, 2 * y + bottom),
          field->channels[c].width * sizeof (double));
    }
  }
  return field;
}

static void
assert_field_is_near (const RefFrame *got, const RefFrame *frame, const char *as, int bottom)
{
  g_autoptr (RefFrame) expected = take_field (frame, as, bottom);

  for (int c = 0; c < 3; c++) {
    for (int i = 0; i < got->channels[c].width * got->channels[c].height; i++)
      fail_unless (fabs (got->channels[c].values[i] - expected->channels[c].values[i]) <= 0.75,
          "sample %d of channel %d in field %d", i, c, bottom);
  }
}

/* So each field, and its chroma, is sampled at its own place in the frame. */
static void
fields_are_scaled_as_those_of_an_interleaved_frame (void)
{
  g_autoptr (RefFrame) frame =
      frame_from_shorthand ("NV12 24x40 interlace-mode=interleaved", REF_NOISE);
  g_autoptr (RefFrame) expected =
      frame_from_shorthand ("I420 18x28 interlace-mode=interleaved", REF_NOISE);
  g_autoptr (Converter) converter =
      field_converter ("NV12 24x40", "I420 18x28", "add-borders=false");
  RefOptions options = ref_options_parse ("add-borders=false");

  ref_convert (frame, &options, expected);
  for (int bottom = 0; bottom < 2; bottom++) {
    g_autoptr (RefFrame) in = take_field (frame, "NV12 24x20", bottom);
    g_autoptr (RefFrame) got = convert_field (converter, in,
        bottom ? GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD : GST_VIDEO_BUFFER_FLAG_TOP_FIELD,
        "I420 18x14");

    assert_field_is_near (got, expected, "I420 18x14", bottom);
  }
}

/* Frame lines 3 to 6 touch rows 1 to 3 of a field. A field is never denoised with the other. */
static void
effects_see_one_field_and_its_own_past (void)
{
  g_autoptr (RefFrame) in = frame_from_shorthand ("GRAY8 2x8", REF_NOISE);
  g_autoptr (Converter) converter = converter_new_around (
      "cudapipeupload ! cudaprocess name=process "
      "effects=\"denoise, threshold=2; pixelate, size=2, area=regions\" ! cudapipedownload");
  g_autoptr (GstCaps) picture = caps_from_shorthand ("GRAY8 2x8");

  gst_harness_set_src_caps (converter->harness, alternate_caps ("GRAY8 2x16"));
  for (int n = 0; n < 4; n++) {
    for (int i = 0; i < 16; i++)
      in->channels[0].values[i] = 100 * (n % 2) + 20 * (i % 2);
    GstBuffer *buffer = flagged (ref_frame_to_buffer (in),
        n % 2 ? GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD : GST_VIDEO_BUFFER_FLAG_TOP_FIELD);

    gst_buffer_add_video_region_of_interest_meta (buffer, "face", 0, 3, 2, 4);
    g_autoptr (GstBuffer) out = converter_run (converter, buffer);
    g_autoptr (RefFrame) got = read_frame (picture, out);
    for (int y = 0; y < 8; y++)
      assert_equals_float (
          *ref_at (&got->channels[0], 0, y), 100 * (n % 2) + (y >= 1 && y <= 3 ? 10 : 0));
  }
}

static void
refusals_say_why (void)
{
  g_autoptr (RefFrame) in = frame_from_shorthand ("GRAY8 16x8", REF_NOISE);
  g_autoptr (Converter) plain = field_converter ("GRAY8 16x16", "RGB", "");
  g_autoptr (Converter) turning = field_converter ("GRAY8 16x16", "RGB", "video-direction=90l");
  g_autofree char *unflagged = converter_refusal (plain, ref_frame_to_buffer (in));
  g_autofree char *turned = converter_refusal (
      turning, flagged (ref_frame_to_buffer (in), GST_VIDEO_BUFFER_FLAG_TOP_FIELD));

  assert_contains (unflagged, "neither the top nor the bottom");
  assert_contains (turned, "quarter turn");
}

TEST_MAIN (TEST (fields_are_carried), TEST (fields_are_converted_and_cropped_in_frame_lines),
    TEST (fields_are_scaled_between_borders),
    TEST (fields_are_scaled_as_those_of_an_interleaved_frame),
    TEST (effects_see_one_field_and_its_own_past), TEST (refusals_say_why))
