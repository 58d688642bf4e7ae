/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Strides, padding and short buffers: cudaprocess reads and writes the samples, and nothing else.
 */
#include "support/converter.h"

#include <gst/cuda/gstcudamemory.h>

#define GUARD 0x3c

static GstCaps *
on_device (GstCaps *caps)
{
  gst_caps_set_features (caps, 0, gst_caps_features_new ("memory:CUDAMemory", NULL));
  return caps;
}

/* The same bytes and video meta in device memory, as a foreign producer might lay them out. */
static GstBuffer *
copy_to_device (GstBuffer *buffer)
{
  g_autofree char *row =
      g_strdup_printf ("GRAY8 %" G_GSIZE_FORMAT "x1", gst_buffer_get_size (buffer));
  GstHarness *upload = gst_harness_new ("cudapipeupload");
  GstBuffer *bytes = gst_buffer_copy_region (buffer, GST_BUFFER_COPY_MEMORY, 0, -1);

  gst_harness_set_caps (upload, caps_from_shorthand (row), on_device (caps_from_shorthand (row)));
  g_autoptr (GstBuffer) uploaded = gst_harness_push_and_pull (
      upload, gst_buffer_append (bytes, gst_buffer_new_allocate (NULL, 3, NULL)));
  fail_unless (uploaded != NULL);
  gst_harness_teardown (upload);

  GstBuffer *result = gst_buffer_copy_region (uploaded, GST_BUFFER_COPY_MEMORY, 0, -1);
  GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);
  gst_buffer_add_video_meta_full (result, 0, meta->format, meta->width, meta->height,
      meta->n_planes, meta->offset, meta->stride);
  return result;
}

static Converter *
converter_from_device (const char *in, const char *out)
{
  Converter *converter = converter_new_around ("cudaprocess name=process ! cudapipedownload");

  gst_harness_set_sink_caps (converter->harness, caps_from_shorthand (out));
  gst_harness_set_src_caps (converter->harness, on_device (caps_from_shorthand (in)));
  return converter;
}

static void
check_device_layout (const char *in_caps, const char *out_caps, int row_padding, gsize gap)
{
  g_autoptr (RefFrame) in = frame_from_shorthand (in_caps, REF_NOISE);
  g_autoptr (Converter) converter = converter_from_device (in_caps, out_caps);

  ref_frame_pad (in, row_padding, gap);
  g_autoptr (GstBuffer) on_host = ref_frame_to_buffer (in);
  g_autoptr (GstBuffer) result = converter_run (converter, copy_to_device (on_host));
  g_autoptr (GstCaps) caps = converter_output_caps (converter);
  g_autoptr (RefFrame) got = read_frame (caps, result);
  assert_matches_reference (got, in, "", in_caps);
}

static void
every_format_at_odd_strides (void)
{
  guint n;
  const RefFormat *formats = ref_formats (&n);

  use_generic_kernels ();
  for (guint i = 0; i < n; i++) {
    g_autofree char *in_caps = g_strconcat (formats[i].name, " 29x9", NULL);
    g_autoptr (RefFrame) in = frame_from_shorthand (in_caps, REF_NOISE);
    g_autoptr (Converter) converter = converter_new (in_caps, "RGB10A2_LE 29x8", "");
    int word_size =
        ref_format_address (&formats[i], ref_format_letter (&formats[i], 0), 0).word_size;

    ref_frame_pad (in, 5, 3);
    g_autoptr (RefFrame) got = converter_convert (converter, in);
    assert_matches_reference (got, in, "", in_caps);
    check_device_layout (in_caps, "RGB10A2_LE 29x8", 3 * word_size, word_size);
  }
}

static void
vector_loads_respect_the_alignment (void)
{
  for (int step = 1; step <= 8; step *= 2) {
    check_device_layout ("NV12 288x12", "RGBA", step, 0);
    check_device_layout ("NV12 288x12", "RGBA", 0, step);
    check_device_layout ("NV12 288x12", "RGBA 144x6", step, step);
    check_device_layout ("RGBA 288x12", "NV12", step, 0);
    check_device_layout ("RGBA 288x12", "NV12", 0, step);
  }
}

static void
assert_guards_intact (const RefFrame *frame, GstBuffer *buffer, const char *what)
{
  g_autofree guint8 *bytes = NULL;
  gsize size;

  gst_buffer_extract_dup (buffer, 0, gst_buffer_get_size (buffer), (gpointer *) &bytes, &size);
  for (int plane = 0; plane < 4; plane++) {
    int rows = ref_frame_rows (frame, plane);

    /* The bottom field's last row of chroma is no padding. */
    if (frame->interlaced && rows < frame->height)
      rows = GST_ROUND_UP_2 (rows);
    for (int y = 0; y < rows; y++)
      memset (bytes + frame->offsets[plane] + (gsize) y * frame->strides[plane], GUARD,
          ref_frame_row_bytes (frame, plane));
  }
  for (gsize i = 0; i < size; i++) {
    if (bytes[i] != GUARD)
      ck_abort_msg ("%s: padding byte %" G_GSIZE_FORMAT " was written", what, i);
  }
}

/* Fills each output with guard bytes before it returns to the pool, until one comes out again. */
static void
check_guards (const char *in_caps, const char *out_caps)
{
  g_autoptr (RefFrame) in = frame_from_shorthand (in_caps, REF_NOISE);
  g_autoptr (Converter) converter =
      converter_new_around ("cudapipeupload ! cudaprocess name=process");
  GQuark guarded = g_quark_from_static_string ("guarded");

  gst_harness_set_sink_caps (converter->harness, on_device (caps_from_shorthand (out_caps)));
  gst_harness_set_src_caps (converter->harness, caps_from_shorthand (in_caps));
  for (int i = 0; i < 16; i++) {
    g_autoptr (GstBuffer) result = converter_run (converter, ref_frame_to_buffer (in));
    GstMiniObject *memory = GST_MINI_OBJECT (gst_buffer_peek_memory (result, 0));
    gsize size = gst_buffer_get_size (result);

    if (gst_mini_object_get_qdata (memory, guarded)) {
      g_autoptr (GstCaps) caps = converter_output_caps (converter);
      g_autoptr (RefFrame) got = read_frame (caps, result);

      assert_matches_reference (got, in, "", out_caps);
      assert_guards_intact (got, result, out_caps);
      return;
    }
    assert_equals_uint64 (gst_buffer_memset (result, 0, GUARD, size), size);
    /* What the CPU wrote reaches the device with the next CUDA map. */
    GstMapInfo map;
    fail_unless (gst_buffer_map (result, &map, GST_MAP_READ | GST_MAP_CUDA));
    gst_buffer_unmap (result, &map);
    gst_mini_object_set_qdata (memory, guarded, memory, NULL);
  }
  ck_abort_msg ("no memory was used twice");
}

static void
no_format_writes_its_padding (void)
{
  guint n;
  const RefFormat *formats = ref_formats (&n);

  use_generic_kernels ();
  for (guint i = 0; i < n; i++) {
    g_autofree char *out_caps = g_strconcat (formats[i].name, i % 2 ? " 37x11" : " 67x5", NULL);
    check_guards ("RGBA 37x10", out_caps);
  }
  check_guards ("RGBA 37x10 interlace-mode=interleaved", "I420 37x10 interlace-mode=interleaved");
}

static void
vector_stores_stop_at_the_edge (void)
{
  check_guards ("NV12 301x37", "RGBA 301x37");
  check_guards ("RGBA 301x37", "NV12 301x37");
  check_guards ("NV12 501x133 chroma-site=mpeg2", "RGBA 187x61");
}

static void
check_black (const char *out_caps)
{
  const char *in_caps = "NV12 1279x719";
  g_autoptr (RefFrame) in = frame_from_shorthand (in_caps, REF_NOISE);
  g_autoptr (RefFrame) black = frame_from_shorthand (out_caps, REF_NOISE);
  g_autoptr (Converter) converter = converter_new (in_caps, out_caps, "");

  ref_frame_pad (in, 33, 1312);
  ref_frame_fill_flat (in, 16, 128, 128, 0);
  ref_frame_fill_flat (black, 0, 0, 0, 0);
  g_autoptr (RefFrame) got = converter_convert (converter, in);
  assert_same_samples (got, black, out_caps);
}

static void
junk_in_the_padding_never_shows (void)
{
  check_black ("RGB 1279x719");
  check_black ("RGB 640x640 pixel-aspect-ratio=1/1");
}

static void
check_default_layout (const RefFrame *in, const char *in_caps, const char *out_caps)
{
  g_autoptr (Converter) converter = converter_new (in_caps, out_caps, "");
  g_autoptr (GstBuffer) result = converter_run (converter, ref_frame_to_buffer (in));
  g_autoptr (GstCaps) caps = converter_output_caps (converter);
  g_autoptr (GstBuffer) bare = gst_buffer_copy_region (result, GST_BUFFER_COPY_MEMORY, 0, -1);
  g_autoptr (RefFrame) got = read_frame (caps, bare);

  assert_equals_uint64 (gst_buffer_get_size (bare), got->size);
  assert_matches_reference (got, in, "", in_caps);
}

static void
a_sink_without_video_meta_gets_the_default_layout (void)
{
  g_autoptr (RefFrame) gray = frame_from_shorthand ("GRAY8 1282x720", REF_NOISE);
  g_autoptr (RefFrame) nv12 = frame_from_shorthand ("NV12 1920x1080", REF_NOISE);

  ref_frame_pad (gray, 0, 0);
  assert_equals_int (gray->strides[0], 1282);
  check_default_layout (gray, "GRAY8 1282x720", "GRAY8");
  check_default_layout (gray, "GRAY8 1282x720", "RGB");

  ref_frame_pad (nv12, 0, 0);
  nv12->offsets[1] = 1920 * 1088;
  nv12->size += 1920 * 8;
  check_default_layout (nv12, "NV12 1920x1080", "I420");
}

static void
short_buffers_are_refused (void)
{
  const char *inputs[] = { "NV12 64x48", "v210 48x4", "rggb 64x48" };

  use_generic_kernels ();
  for (guint i = 0; i < G_N_ELEMENTS (inputs); i++) {
    g_autoptr (RefFrame) in = frame_from_shorthand (inputs[i], REF_NOISE);
    g_autoptr (Converter) converter = converter_new (inputs[i], "RGBA", "");
    g_autofree char *complaint =
        converter_refusal (converter, gst_buffer_new_allocate (NULL, in->size - 1, NULL));

    assert_contains (complaint, "bytes");
  }
}

static void
short_device_buffers_are_refused (void)
{
  g_autoptr (RefFrame) in = frame_from_shorthand ("NV12 64x48", REF_NOISE);

  use_generic_kernels ();
  ref_frame_pad (in, 0, 0);
  g_autoptr (GstBuffer) on_host = ref_frame_to_buffer (in);

  for (int fault = 0; fault < 4; fault++) {
    g_autoptr (Converter) converter = converter_from_device ("NV12 64x48", "RGBA");
    GstBuffer *buffer = copy_to_device (on_host);
    GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);

    meta->offset[1] += fault == 0 ? 1 << 20 : 0;
    meta->stride[0] = fault == 1 ? 1 << 20 : fault == 2 ? 63 : 64;
    meta->height -= fault == 3;
    g_autofree char *complaint = converter_refusal (converter, buffer);
    assert_contains (complaint, fault == 3 ? "64x47" : "bytes");
  }
}

TEST_MAIN (TEST (every_format_at_odd_strides), TEST (vector_loads_respect_the_alignment),
    TEST (no_format_writes_its_padding), TEST (vector_stores_stop_at_the_edge),
    TEST (junk_in_the_padding_never_shows),
    TEST (a_sink_without_video_meta_gets_the_default_layout), TEST (short_buffers_are_refused),
    TEST (short_device_buffers_are_refused))
