/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What cudaprocess draws on finished frames: overlay compositions, and the effect `boxes`. */
#include "process/helpers.h"
#include "support/driver-calls.h"
#include "support/playback.h"

#include <math.h>

#define PREMULTIPLIED GST_VIDEO_OVERLAY_FORMAT_FLAG_PREMULTIPLIED_ALPHA
#define WHITE_RGBA "RGBA 45x22"

/* Takes a frame's channels in the order R, G, B, A. */
static GstVideoOverlayRectangle *
new_rectangle (const RefFrame *image, int x, int y, int width, int height, guint flags)
{
  guint32 *pixels = g_new0 (guint32, (gsize) (image->width + 1) * image->height);
  GstBuffer *buffer =
      gst_buffer_new_wrapped (pixels, sizeof (guint32) * (image->width + 1) * image->height);

  for (int i = 0; i < 4 * image->width * image->height; i++) {
    int c = i % 4, pixel = i / 4;
    pixels[pixel + pixel / image->width] |= (guint32) image->channels[c].values[pixel]
        << (c == 3 ? 24 : 16 - 8 * c);
  }
  gst_buffer_add_video_meta_full (buffer, 0, GST_VIDEO_OVERLAY_COMPOSITION_FORMAT_RGB, image->width,
      image->height, 1, (gsize[4]){ 0 }, (gint[4]){ 4 * image->width + 4 });
  GstVideoOverlayRectangle *rectangle =
      gst_video_overlay_rectangle_new_raw (buffer, x, y, width, height, flags);
  gst_buffer_unref (buffer);
  return rectangle;
}

/* Takes the rectangle, and gives the buffer back. */
static GstBuffer *
with_overlay (GstBuffer *buffer, GstVideoOverlayRectangle *taken)
{
  g_autoptr (GstVideoOverlayRectangle) rectangle = taken;
  g_autoptr (GstVideoOverlayComposition) composition = gst_video_overlay_composition_new (taken);

  gst_buffer_add_video_overlay_composition_meta (buffer, composition);
  return buffer;
}

static GstBuffer *
with_image (GstBuffer *buffer, const RefFrame *image, int x, int y)
{
  return with_overlay (buffer, new_rectangle (image, x, y, image->width, image->height, 0));
}

/* Both are RGBA, with straight alpha. The result is not rounded. */
static void
blend (RefFrame *frame, const RefFrame *image, int left, int top, double opacity)
{
  for (int y = MAX (top, 0); y < MIN (top + image->height, frame->height); y++) {
    for (int x = MAX (left, 0); x < MIN (left + image->width, frame->width); x++) {
      double cover = *ref_at (&image->channels[3], x - left, y - top) / 255 * opacity;
      double below = *ref_at (&frame->channels[3], x, y) / 255 * (1 - cover);

      for (int c = 0; c < 3 && cover > 0; c++) {
        double *value = ref_at (&frame->channels[c], x, y);
        *value = (*ref_at (&image->channels[c], x - left, y - top) * cover + *value * below) /
            (cover + below);
      }
      *ref_at (&frame->channels[3], x, y) = 255 * (cover + below);
    }
  }
}

static RefFrame *
flat (const char *shorthand, double red, double green, double blue, double alpha)
{
  RefFrame *frame = frame_from_shorthand (shorthand, REF_NOISE);

  ref_frame_fill_flat (frame, red, green, blue, alpha);
  return frame;
}

static RefFrame *
run (Converter *converter, GstBuffer *buffer)
{
  g_autoptr (GstBuffer) out = converter_run (converter, buffer);
  g_autoptr (GstCaps) caps = converter_output_caps (converter);

  fail_if (gst_buffer_get_video_overlay_composition_meta (out), "it would be drawn twice");
  return read_frame (caps, out);
}

/* White is exact in every format, so only the blend is rounded. */
static void
check_on_white (const char *in, const char *out, const char *properties)
{
  g_autoptr (RefFrame) white = flat (in, 255, 255, 255, 255);
  g_autoptr (RefFrame) image = frame_from_shorthand ("RGBA 21x13", REF_NOISE);
  g_autoptr (Converter) converter = converter_new (in, out, properties);
  const int corners[][2] = { { -3, -2 }, { 11, 5 }, { 31, 11 } };
  GstBuffer *buffer = ref_frame_to_buffer (white);
  g_autoptr (GstVideoOverlayComposition) composition = gst_video_overlay_composition_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (corners); i++) {
    g_autoptr (GstVideoOverlayRectangle) rectangle =
        new_rectangle (image, corners[i][0], corners[i][1], image->width, image->height, 0);

    gst_video_overlay_composition_add_rectangle (composition, rectangle);
    blend (white, image, corners[i][0], corners[i][1], 1);
  }
  gst_buffer_add_video_overlay_composition_meta (buffer, composition);
  g_autoptr (RefFrame) got = run (converter, buffer);
  assert_matches_reference (got, white, properties, out);
}

static void
overlays_are_blended_in_every_format (void)
{
  guint n_formats;
  const RefFormat *formats = ref_formats (&n_formats);

  use_generic_kernels ();
  for (guint i = 0; i < n_formats; i++) {
    g_autofree char *out = g_strdup_printf ("%s 45x22", formats[i].name);
    check_on_white (WHITE_RGBA, out, "");
  }
  check_on_white (WHITE_RGBA, "NV12 45x22 chroma-site=dv", "");
  check_on_white (WHITE_RGBA, "v210 45x22 chroma-site=mpeg2", "");
  check_on_white (WHITE_RGBA, "Y41B 45x22 chroma-site=mpeg2", "");
  check_on_white ("RGBA 45x24 interlace-mode=interleaved", "I420 interlace-mode=interleaved", "");
  check_on_white (WHITE_RGBA, "float32 45:22:3:1", "channel-order=bgr mean=<0.1,0.2,0.3>");
  check_on_white (WHITE_RGBA, "uint8 3:45:22:1", "");
}

static void
alpha_is_honoured (void)
{
  g_autoptr (RefFrame) in = frame_from_shorthand ("RGBA 80x20", REF_NOISE);
  g_autoptr (RefFrame) image = frame_from_shorthand ("RGBA 60x9", REF_NOISE);
  g_autoptr (RefFrame) multiplied = flat ("RGBA 5x5", 40, 20, 10, 51);
  g_autoptr (RefFrame) straight = flat ("RGBA 5x5", 200, 100, 50, 51);
  GstVideoOverlayRectangle *faded = new_rectangle (image, 7, 3, 60, 9, 0);

  use_generic_kernels ();
  g_autoptr (Converter) converter = converter_new ("RGBA 80x20", "RGBA", "");
  gst_video_overlay_rectangle_set_global_alpha (faded, 0.25f);
  g_autoptr (RefFrame) got = run (converter,
      with_overlay (with_overlay (ref_frame_to_buffer (in), faded),
          new_rectangle (multiplied, 70, 14, 5, 5, PREMULTIPLIED)));

  blend (in, image, 7, 3, 0.25);
  blend (in, straight, 70, 14, 1);
  assert_matches_reference (got, in, "", "two overlays");
  assert_equals_int (converter_statistic (converter, "launches"), 1);
}

static void
rectangles_are_scaled_to_their_render_size (void)
{
  const char *sizes[] = { "RGBA 50x31", "RGBA 7x5" };
  g_autoptr (RefFrame) image = frame_from_shorthand ("RGBA 20x12", REF_NOISE);
  RefOptions options = ref_options_parse ("alpha-mode=weighted add-borders=false");

  use_generic_kernels ();
  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
    g_autoptr (RefFrame) in = flat ("RGBA 60x40", 10, 90, 200, 255);
    g_autoptr (RefFrame) scaled = frame_from_shorthand (sizes[i], REF_NOISE);
    g_autoptr (Converter) converter = converter_new ("RGBA 60x40", "RGBA", "");
    g_autoptr (RefFrame) got = run (converter,
        with_overlay (ref_frame_to_buffer (in),
            new_rectangle (image, 4, 3, scaled->width, scaled->height, 0)));

    ref_convert (image, &options, scaled);
    blend (in, scaled, 4, 3, 1);
    assert_matches_reference (got, in, "", sizes[i]);
  }
}

static void
overlays_follow_the_picture (void)
{
  use_generic_kernels ();
  for (int direction = 0; direction < GST_VIDEO_ORIENTATION_AUTO; direction++) {
    g_autofree char *properties = g_strdup_printf ("video-direction=%s crop-left=5 crop-bottom=4",
        (const char *[]){
            "identity", "90r", "180", "90l", "horiz", "vert", "ul-lr", "ur-ll" }[direction]);

    check_on_white (WHITE_RGBA, "RGB 40x40 pixel-aspect-ratio=1/1", properties);
  }
}

static void
check_white (const char *caps, int luma, int grey)
{
  g_autoptr (RefFrame) in = frame_from_shorthand (caps, REF_NOISE);
  g_autoptr (RefFrame) white = flat ("RGBA 2x2", 255, 255, 255, 255);
  g_autoptr (Converter) converter = converter_new (caps, caps, "");
  g_autoptr (RefFrame) got = run (converter, with_image (ref_frame_to_buffer (in), white, 2, 2));

  for (int i = 0; i < 4; i++)
    *ref_at (&in->channels[0], 2 + i % 2, 2 + i / 2) = luma;
  *ref_at (&in->channels[1], 1, 1) = *ref_at (&in->channels[2], 1, 1) = grey;
  assert_same_samples (got, in, caps);
}

static void
overlays_are_sdr_graphics (void)
{
  use_generic_kernels ();
  check_white ("P010_10LE 8x4 colorimetry=bt2100-pq", 573, 512);
  check_white ("NV12 8x4 colorimetry=bt2100-hlg", 180, 128);
}

static void
a_field_gets_its_own_lines (void)
{
  g_autoptr (GstCaps) caps = caps_from_shorthand ("NV12 4x40 interlace-mode=alternate");
  g_autoptr (GstCaps) field = caps_from_shorthand ("NV12 4x20");
  g_autoptr (RefFrame) in = flat ("NV12 4x20", 0, 0, 0, 0);
  g_autoptr (RefFrame) white = flat ("RGBA 4x3", 255, 255, 255, 255);

  use_generic_kernels ();
  g_autoptr (Converter) converter =
      converter_new_around ("cudapipeupload ! cudaprocess name=process ! cudapipedownload");
  gst_caps_set_features (caps, 0, gst_caps_features_from_string ("format:Interlaced"));
  gst_harness_set_src_caps (converter->harness, gst_caps_ref (caps));
  for (int bottom = 0; bottom < 2; bottom++) {
    GstBuffer *buffer = with_image (ref_frame_to_buffer (in), white, 0, 34);

    GST_BUFFER_FLAG_SET (
        buffer, bottom ? GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD : GST_VIDEO_BUFFER_FLAG_TOP_FIELD);
    g_autoptr (GstBuffer) out = converter_run (converter, buffer);
    g_autoptr (RefFrame) got = read_frame (field, out);
    for (int y = 0; y < 20; y++)
      assert_equals_float (
          *ref_at (&got->channels[0], 1, y), 2 * y + bottom >= 34 && 2 * y + bottom < 37 ? 235 : 0);
    /* Only the lower line of this sample is white, and that is the nearer one in a bottom field. */
    assert_equals_float (*ref_at (&got->channels[1], 1, 8), bottom ? 96 : 32);
  }
}

static void
a_shared_frame_is_left_alone (void)
{
  g_autoptr (RefFrame) in = flat ("RGBA 8x8", 1, 2, 3, 255);
  g_autoptr (RefFrame) image = flat ("RGBA 8x8", 9, 9, 9, 255);
  g_autoptr (GstCaps) caps = caps_from_shorthand ("RGBA 8x8");

  use_generic_kernels ();
  g_autoptr (Converter) converter =
      converter_new_around ("cudapipeupload ! cudaprocess name=process ! cudapipedownload");
  GstHarness *uploader = gst_harness_new_parse ("cudapipeupload");

  gst_harness_set_sink_caps_str (uploader, "video/x-raw(memory:CUDAMemory)");
  gst_harness_set_src_caps (uploader, gst_caps_ref (caps));
  g_autoptr (GstBuffer) held = gst_harness_push_and_pull (uploader, ref_frame_to_buffer (in));
  gst_harness_set_src_caps (converter->harness, gst_pad_get_current_caps (uploader->sinkpad));
  g_autoptr (RefFrame) got = run (converter, with_image (gst_buffer_copy (held), image, 0, 0));
  g_autoptr (RefFrame) after = read_frame (caps, held);

  assert_same_samples (got, image, "the output");
  assert_same_samples (after, in, "the input");
  gst_clear_buffer (&held);
  gst_harness_teardown (uploader);
}

static GstPadProbeReturn
read_on_cpu (GstPad *pad, GstPadProbeInfo *info, gpointer first_byte)
{
  assert_equals_int (gst_buffer_extract (info->data, 0, first_byte, 1), 1);
  return GST_PAD_PROBE_OK;
}

static void
a_map_sees_what_was_drawn_in_place (void)
{
  g_autoptr (RefFrame) in = flat ("RGBA 8x8", 1, 2, 3, 255);
  g_autoptr (RefFrame) image = flat ("RGBA 8x8", 9, 9, 9, 255);
  guint8 before = 0, after = 0;

  use_generic_kernels ();
  g_autoptr (Converter) converter = converter_new ("RGBA 8x8", "RGBA", "");
  g_autoptr (GstPad) sink = gst_element_get_static_pad (converter->process, "sink");
  g_autoptr (GstPad) source = gst_element_get_static_pad (converter->process, "src");

  gst_pad_add_probe (sink, GST_PAD_PROBE_TYPE_BUFFER, read_on_cpu, &before, NULL);
  gst_pad_add_probe (source, GST_PAD_PROBE_TYPE_BUFFER, read_on_cpu, &after, NULL);
  ref_frame_free (run (converter, with_image (ref_frame_to_buffer (in), image, 0, 0)));
  assert_equals_int (before, 1);
  assert_equals_int (after, 9);
}

static void
pixels_are_uploaded_only_when_they_change (void)
{
  g_autoptr (RefFrame) in = flat ("GRAY8 64x4", 0, 0, 0, 0);
  g_autoptr (RefFrame) image = flat ("RGBA 64x64", 0, 0, 0, 255);
  const gint64 image_bytes = (gint64) 4 * 64 * 64;

  require_emulator ();
  use_generic_kernels ();
  g_autoptr (Converter) converter = converter_new ("GRAY8 64x4", "GRAY8", "");
  for (int n = 0; n < 6; n++) {
    gint64 before = CUDAPIPE_EMULATOR (get_count) (CUDAPIPE_EMULATOR_BYTES_TO_DEVICE, 0);
    int level = n < 3 ? 100 : 200;

    ref_frame_fill_flat (image, level, level, level, 255);
    g_autoptr (RefFrame) got = run (converter, with_image (ref_frame_to_buffer (in), image, n, 0));
    gint64 sent = CUDAPIPE_EMULATOR (get_count) (CUDAPIPE_EMULATOR_BYTES_TO_DEVICE, 0) - before;

    assert_equals_int (sent / image_bytes, n % 3 == 0);
    for (int x = 0; x < 8; x++)
      assert_equals_float (*ref_at (&got->channels[0], x, 1), x < n ? 0 : level);
  }
}

static void
odd_rectangles_do_no_harm (void)
{
  g_autoptr (RefFrame) in = frame_from_shorthand ("RGB 16x8", REF_NOISE);
  g_autoptr (RefFrame) image = flat ("RGBA 300x2", 7, 8, 9, 255);
  g_autoptr (RefFrame) covered = flat ("RGB 16x8", 7, 8, 9, 0);

  use_generic_kernels ();
  g_autoptr (Converter) converter = converter_new ("RGB 16x8", "RGB", "");
  g_autoptr (RefFrame) outside =
      run (converter, with_image (ref_frame_to_buffer (in), image, G_MAXINT, G_MININT));
  g_autoptr (RefFrame) vast = run (converter,
      with_overlay (
          ref_frame_to_buffer (in), new_rectangle (image, -1000000, -9, G_MAXINT, G_MAXINT, 0)));
  g_autoptr (RefFrame) tiny = run (
      converter, with_overlay (ref_frame_to_buffer (in), new_rectangle (image, 3, 2, 1, 1, 0)));

  assert_same_samples (outside, in, "off the frame");
  assert_same_samples (vast, covered, "far larger than the frame");
  assert_equals_float (*ref_at (&tiny->channels[2], 3, 2), 9);

  GstVideoOverlayRectangle *cut = new_rectangle (image, 0, 0, 4, 4, 0);
  gst_buffer_get_video_meta (gst_video_overlay_rectangle_get_pixels_unscaled_raw (cut, 0))
      ->stride[0] = 2000;
  g_autofree char *why =
      converter_refusal (converter, with_overlay (ref_frame_to_buffer (in), cut));
  assert_contains (why, "not within its buffer");
}

static RefFrame *
draw_text (const char *chain)
{
  g_autoptr (RefFrame) in = flat ("RGBA 160x90", 20, 60, 100, 255);
  g_autoptr (Converter) converter = converter_new_around (chain);
  GstBuffer *buffer = ref_frame_to_buffer (in);

  gst_harness_set_sink_caps (converter->harness, caps_from_shorthand ("RGBA"));
  gst_harness_set_src_caps (converter->harness, caps_from_shorthand ("RGBA 160x90"));
  GST_BUFFER_PTS (buffer) = GST_SECOND;
  GST_BUFFER_DURATION (buffer) = GST_SECOND / 30;
  RefFrame *got = run (converter, buffer);

  assert_equals_int (converter_statistic (converter, "launches"), g_str_has_prefix (chain, "cuda"));
  return got;
}

#define TEXT \
  "clockoverlay time-format=Hello valignment=bottom ypad=0 font-desc=\"Sans 60\" ! timeoverlay ! " \
  "timeoverlay halignment=right"

/* GStreamer's own blending rounds down, twice. */
static void
text_after_the_upload_matches_text_before_it (void)
{
  require_element ("clockoverlay");
  use_generic_kernels ();
  g_autoptr (RefFrame) on_cpu =
      draw_text (TEXT " ! cudapipeupload ! cudaprocess name=process ! cudapipedownload");
  g_autoptr (RefFrame) on_gpu =
      draw_text ("cudapipeupload ! " TEXT " ! cudaprocess name=process ! cudapipedownload");
  int n_white = 0;

  for (int i = 0; i < 3 * 160 * 90; i++) {
    double value = on_gpu->channels[i % 3].values[i / 3];

    fail_unless (fabs (value - on_cpu->channels[i % 3].values[i / 3]) <= 3,
        "sample %d is %g, not %g", i, value, on_cpu->channels[i % 3].values[i / 3]);
    n_white += value > 240;
  }
  fail_unless (n_white > 100);
}

static GstVideoOverlayComposition *
draw_dot (GstElement *element, GstSample *sample, RefFrame *dot)
{
  g_autoptr (GstVideoOverlayRectangle) rectangle = new_rectangle (dot, 2, 1, 1, 1, 0);

  return gst_video_overlay_composition_new (rectangle);
}

static void
overlaycomposition_is_drawn_after_the_effects (void)
{
  g_autoptr (RefFrame) in = flat ("RGBA 4x4", 0, 0, 0, 255);
  g_autoptr (RefFrame) dot = flat ("RGBA 1x1", 10, 20, 30, 255);

  require_element ("overlaycomposition");
  g_autoptr (Converter) converter = converter_new_around (
      "cudapipeupload ! overlaycomposition name=overlay ! cudaprocess name=process effects=invert "
      "! cudapipedownload");
  g_signal_connect (child_named (GST_ELEMENT (GST_OBJECT_PARENT (converter->process)), "overlay"),
      "draw", G_CALLBACK (draw_dot), dot);
  gst_harness_set_src_caps (converter->harness, caps_from_shorthand ("RGBA 4x4"));
  g_autoptr (RefFrame) got = run (converter, ref_frame_to_buffer (in));

  ref_frame_fill_flat (in, 255, 255, 255, 255);
  blend (in, dot, 2, 1, 1);
  assert_same_samples (got, in, "a dot on an inverted picture");
}

static gboolean
set_image (Converter *converter, const char *name, const char *shorthand, GstBuffer *taken)
{
  g_autoptr (GObject) overlay =
      gst_child_proxy_get_child_by_name (GST_CHILD_PROXY (converter->process), "overlay");
  g_autoptr (GstBuffer) buffer = taken;
  g_autoptr (GstCaps) caps = buffer ? caps_from_shorthand (shorthand) : NULL;
  g_autoptr (GstSample) sample = buffer ? gst_sample_new (buffer, caps, NULL, NULL) : NULL;
  gboolean accepted;

  g_signal_emit_by_name (overlay, "set-image", name, sample, &accepted);
  return accepted;
}

static void
overlay_takes_an_image_from_memory (void)
{
  g_autoptr (RefFrame) in = frame_from_shorthand ("RGBA 16x12", REF_NOISE);
  g_autoptr (RefFrame) expected = frame_from_shorthand ("RGBA 16x12", REF_NOISE);
  g_autoptr (RefFrame) cursor = frame_from_shorthand ("BGRA 5x7", REF_NOISE);
  g_autoptr (Converter) converter =
      converter_new_started_with ("RGBA 16x12", "RGBA", "watch=true effects=\"overlay, x=3, y=2\"");

  fail_if (set_image (converter, "x", "BGRA 5x7", ref_frame_to_buffer (cursor)));
  fail_unless (set_image (converter, "file", "BGRA 5x7", ref_frame_to_buffer (cursor)));
  fail_if (set_image (converter, "file", "BGRA 5x8", ref_frame_to_buffer (cursor)));
  assert_warning (converter, "does not hold a 5x8 image");
  fail_if (set_image (converter, "file", "NV12 4x4", ref_frame_to_buffer (cursor)));
  assert_warning (converter, "RGB format");
  g_autoptr (RefFrame) shown = converter_convert (converter, in);
  fail_unless (set_image (converter, "file", NULL, NULL));
  g_autoptr (RefFrame) hidden = converter_convert (converter, in);

  blend (expected, cursor, 3, 2, 1);
  assert_matches_reference (shown, expected, "", "a cursor");
  assert_same_samples (hidden, in, "no cursor");
}

static RefFrame *
run_with_region (Converter *converter, const RefFrame *in, const char *label, int y)
{
  GstBuffer *buffer = ref_frame_to_buffer (in);

  gst_buffer_add_video_region_of_interest_meta (buffer, label, 20, y, 100, 30);
  return run (converter, buffer);
}

static void
boxes_are_outlined (void)
{
  g_autoptr (RefFrame) in = flat ("RGBA 200x80", 0, 0, 0, 255);
  g_autoptr (Converter) converter = converter_new_started_with ("RGBA 200x80", "RGBA",
      "crop-left=10 effects=\"boxes, color=#ff8000, thickness=3, text-size=0\"");
  g_autoptr (RefFrame) got = run_with_region (converter, in, "face", 25);

  for (int i = 0; i < 190 * 80; i++) {
    int x = i % 190 - 10, y = i / 190 - 25, depth = MIN (MIN (x, 99 - x), MIN (y, 29 - y));

    fail_unless (got->channels[1].values[i] == (depth >= 0 && depth < 3 ? 128 : 0), "%d,%d", x, y);
  }
}

/* The pixels in these rows that are neither the background, which is blue, nor the plate. */
static int
count_ink (const RefFrame *frame, int first_row, int end_row)
{
  int count = 0;

  for (int i = first_row * frame->width; i < end_row * frame->width; i++)
    count += frame->channels[0].values[i] < 128 && frame->channels[2].values[i] < 128;
  return count;
}

static void
boxes_have_labels (void)
{
  g_autoptr (RefFrame) in = flat ("RGBA 200x80", 0, 0, 255, 255);
  g_autoptr (Converter) converter =
      converter_new_started_with ("RGBA 200x80", "RGBA", "effects=\"boxes, color=#ffff00\"");
  g_autoptr (RefFrame) plain = run_with_region (converter, in, "H", 40);

  if (!HAVE_PANGO) {
    assert_warning (converter, "without Pango");
    return;
  }
  g_autofree char *endless = g_strnfill (100000, '\xff');
  g_autoptr (RefFrame) markup = run_with_region (converter, in, "<b>H</b>", 40);
  g_autoptr (RefFrame) at_top = run_with_region (converter, in, "H", 0);
  g_autoptr (RefFrame) invalid = run_with_region (converter, in, endless, 40);

  fail_unless (count_ink (plain, 0, 40) > 10);
  assert_equals_int (count_ink (plain, 40, 80), 0);
  fail_unless (count_ink (markup, 0, 40) > 4 * count_ink (plain, 0, 40));
  assert_equals_int (count_ink (at_top, 0, 30), count_ink (plain, 0, 40));
  fail_unless (count_ink (invalid, 0, 40) > 10);
  assert_warning (converter, NULL);
}

/* More than one launch takes. */
static void
thousands_of_boxes_are_drawn (void)
{
  g_autoptr (RefFrame) in = flat ("RGBA 100x90", 0, 0, 0, 255);
  g_autoptr (RefFrame) filled = flat ("RGBA 100x90", 255, 0, 0, 255);
  g_autoptr (Converter) converter = converter_new_started_with (
      "RGBA 100x90", "RGBA", "effects=\"boxes, color=#ff0000, text-size=0\"");
  GstBuffer *buffer = ref_frame_to_buffer (in);

  for (int i = 0; i < 100 * 90; i++)
    gst_buffer_add_video_region_of_interest_meta (buffer, "dot", i % 100, i / 100, 1, 1);
  g_autoptr (RefFrame) got = run (converter, buffer);
  assert_same_samples (got, filled, "a box on every pixel");
}

TEST_MAIN (TEST (overlays_are_blended_in_every_format), TEST (alpha_is_honoured),
    TEST (rectangles_are_scaled_to_their_render_size), TEST (overlays_follow_the_picture),
    TEST (overlays_are_sdr_graphics), TEST (a_field_gets_its_own_lines),
    TEST (a_shared_frame_is_left_alone), TEST (a_map_sees_what_was_drawn_in_place),
    TEST (pixels_are_uploaded_only_when_they_change), TEST (odd_rectangles_do_no_harm),
    TEST (text_after_the_upload_matches_text_before_it),
    TEST (overlaycomposition_is_drawn_after_the_effects), TEST (overlay_takes_an_image_from_memory),
    TEST (boxes_are_outlined), TEST (boxes_have_labels), TEST (thousands_of_boxes_are_drawn))
