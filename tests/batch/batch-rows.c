/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is in the rows of cudabatch's tensors, and in their meta. */
#include "batch/feeds.h"

#define ROW "float16 36:30:3:1"
#define OPTIONS "mean=<0.4,0.5,0.6> std=<0.2,0.3,0.4> channel-order=bgr border-color=0xff204080"

static void
assert_row_matches (
    GstSample *batch, guint number, const char *shorthand, Feed **feeds, const char *properties)
{
  GstBuffer *tensor = gst_sample_get_buffer (batch);
  g_autoptr (GstSample) row = cudapipe_buffer_get_row (tensor, number);
  const RefFrame *in = feeds[pad_of_row (row)]->frame;
  g_autoptr (RefFrame) got = read_row (tensor, number, shorthand);
  g_autoptr (RefFrame) original =
      read_frame (gst_sample_get_caps (row), gst_sample_get_buffer (row));

  assert_matches_reference (got, in, properties, "a row");
  assert_same_samples (original, in, "the original frame");
}

static void
any_sizes_matrices_and_common_formats_share_one_launch (void)
{
  const char *const sources[] = { "NV12 64x48 colorimetry=bt709", "YUY2 18x70 colorimetry=bt601",
    "NV21 401x37 colorimetry=1:4:7:1 chroma-site=mpeg2", "BGRA 36x30", "P010_10LE 2x2" };
  /* The build may have no machine code for this GPU. */
  g_setenv ("CUDAPIPE_PREBUILT_KERNELS", "0", TRUE);
  g_autoptr (Playback) playback = batch_new ("float16", "36:30:3:7", OPTIONS);
  Feed *feeds[G_N_ELEMENTS (sources)];

  for (guint i = 0; i < G_N_ELEMENTS (sources); i++)
    feeds[i] = feed_new (playback, sources[i]);
  for (guint i = 0; i < G_N_ELEMENTS (sources); i++)
    feed_push (feeds[i], 0);

  g_autoptr (GstSample) batch = pull_batch (playback);
  assert_equals_int (cudapipe_buffer_get_n_rows (gst_sample_get_buffer (batch)), 5);
  for (guint i = 0; i < 5; i++)
    assert_row_matches (batch, i, ROW, feeds, OPTIONS);
  for (guint i = 5; i < 7; i++) {
    assert_row_is_zero (gst_sample_get_buffer (batch), i, ROW);
    fail_if (cudapipe_buffer_get_row (gst_sample_get_buffer (batch), i));
  }
  assert_equals_int (stat_of_child (playback, "batch", "launches"), 1);

  /* A new size or common format loads nothing. */
  guint64 compiles = stat_of_child (playback, "batch", "compiles");
  feed_set_caps (feeds[0], "I420 99x131");
  for (guint i = 0; i < G_N_ELEMENTS (sources); i++)
    feed_push (feeds[i], 1);
  g_autoptr (GstSample) next = pull_batch (playback);
  assert_row_matches (next, 0, ROW, feeds, OPTIONS);
  assert_equals_int (stat_of_child (playback, "batch", "compiles"), compiles);
  for (guint i = 0; i < G_N_ELEMENTS (sources); i++)
    feed_free (feeds[i]);
}

/* The first batch runs the specialised kernel, and the second the common and a general one. */
static void
a_row_is_what_cudaprocess_makes_whatever_its_neighbours (void)
{
  g_autoptr (Playback) playback = batch_new ("float16", "36:30:3:3", OPTIONS);
  g_autoptr (Feed) first = feed_new (playback, "NV12 64x48 colorimetry=bt709");

  feed_push (first, 0);
  g_autoptr (GstSample) alone = pull_batch (playback);
  g_autoptr (Feed) second = feed_new (playback, "Y444 50x20");
  g_autoptr (Feed) third = feed_new (playback, "NV12 20x20");
  Feed *feeds[] = { first, second, third };
  for (guint i = 0; i < 3; i++)
    feed_push (feeds[i], 1);
  g_autoptr (GstSample) mixed = pull_batch (playback);
  for (guint i = 0; i < 3; i++)
    assert_row_matches (mixed, i, ROW, feeds, OPTIONS);
  assert_equals_int (stat_of_child (playback, "batch", "launches"), 1 + 2);

  use_kernels ("specialized");
  g_autoptr (Converter) converter = converter_new ("NV12 64x48 colorimetry=bt709", ROW, OPTIONS);
  g_autoptr (RefFrame) expected = converter_convert (converter, first->frame);
  for (int i = 0; i < 2; i++) {
    g_autoptr (RefFrame) got = read_row (gst_sample_get_buffer (i ? mixed : alone), 0, ROW);

    assert_same_samples (got, expected, i ? "among others" : "alone");
  }
}

static void
the_meta_gives_each_rows_time_and_letterbox (void)
{
  use_kernels ("general");
  g_autoptr (Playback) playback = batch_new ("float16", "36:30:3:2", "");
  g_autoptr (Feed) wide = feed_new (playback, "NV12 72x20");
  g_autoptr (Feed) cropped = feed_new (playback, "NV12 64x64");
  GstBuffer *buffer = ref_frame_to_buffer (cropped->frame);
  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (buffer);

  crop->x = 4, crop->y = 2, crop->width = 12, crop->height = 60;
  GST_BUFFER_PTS (buffer) = 5;
  feed_push (wide, 7);
  assert_equals_int (gst_pad_push (cropped->source, buffer), GST_FLOW_OK);

  g_autoptr (GstSample) batch = pull_batch (playback);
  g_autoptr (GstBuffer) copy = gst_buffer_copy (gst_sample_get_buffer (batch));
  assert_equals_uint64 (GST_BUFFER_PTS (copy), 7);
  for (guint i = 0; i < 2; i++) {
    g_autoptr (GstSample) row = cudapipe_buffer_get_row (copy, i);
    double scale_x = 0, scale_y = 0, pad_x = 0, pad_y = 0;

    fail_unless (gst_structure_get (gst_sample_get_info (row), "scale-x", G_TYPE_DOUBLE, &scale_x,
        "scale-y", G_TYPE_DOUBLE, &scale_y, "pad-x", G_TYPE_DOUBLE, &pad_x, "pad-y", G_TYPE_DOUBLE,
        &pad_y, NULL));
    assert_equals_int (pad_of_row (row), i);
    assert_equals_uint64 (GST_BUFFER_PTS (gst_sample_get_buffer (row)), i ? 5 : 7);
    fail_unless (scale_x == 0.5 && scale_y == 0.5);
    assert_equals_float (pad_x, i ? 13 : 0);
    assert_equals_float (pad_y, i ? -1 : 10);
  }
}

static void
other_formats_and_tensors (void)
{
  static const struct {
    const char *in, *type, *dimensions, *properties;
  } cases[] = {
    { "I420 70x50", "uint8", "3:21:17", "method=bicubic add-borders=false" },
    { "P010_10LE 90x44", "float32", "33:9:3", "method=area" },
    { "v210 96x20", "float32", "3:40:40", "method=lanczos" },
    { "NV12 40x30", "float32", "20:15:1", "channel-order=bgr" },
    { "GRAY8 31x33", "uint8", "31:33:3", "" },
    { "YUY2 1200x900", "float16", "3:8:8", "" },
  };

  for (guint i = 0; i < test_length (1, G_N_ELEMENTS (cases)); i++) {
    g_autofree char *whole = g_strconcat (cases[i].dimensions, ":2", NULL);
    g_autofree char *row = g_strdup_printf ("%s %s:1", cases[i].type, cases[i].dimensions);

    use_kernels (test_length (TRUE, FALSE) ? "general" : "");
    g_autoptr (Playback) playback = batch_new (cases[i].type, whole, cases[i].properties);
    g_autoptr (Feed) one = feed_new (playback, cases[i].in);
    g_autoptr (Feed) other = feed_new (playback, cases[i].in);
    ref_frame_fill (other->frame, REF_EXTREMES, 2);
    feed_push (one, 0);
    feed_push (other, 0);
    g_autoptr (GstSample) batch = pull_batch (playback);
    for (guint j = 0; j < 2; j++)
      assert_row_matches (batch, j, row, (Feed *[]){ one, other }, cases[i].properties);
  }
}

static void
wrong_tensors_and_settings_are_named (void)
{
  static const char *const cases[][3] = {
    { "", TENSORS, "must give the tensor's type and shape" },
    { "", TENSORS ",types=int32,dimensions=(string)8:8:3:2", "is not a batch of pictures" },
    { "", TENSORS ",types=uint8,dimensions=(string)8:8:3:2:2", "is not a batch of pictures" },
    { "", TENSORS ",types=uint8,dimensions=(string)8:8:3:4097", "the limit is 4096" },
    { "", TENSORS ",types=float32,dimensions=(string)4096:4096:3:64", "under 2 GiB" },
    { "std=<0.0>", TENSORS ",types=uint8,dimensions=(string)8:8:3:2", "cannot be 0" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Playback) playback = playback_new (
        "videotestsrc ! cudapipeupload ! cudabatch %s ! %s ! fakesink", cases[i][0], cases[i][1]);
    g_autofree char *text = playback_fail (playback);

    assert_contains (text, cases[i][2]);
  }
}

TEST_MAIN (TEST (any_sizes_matrices_and_common_formats_share_one_launch),
    TEST (a_row_is_what_cudaprocess_makes_whatever_its_neighbours),
    TEST (the_meta_gives_each_rows_time_and_letterbox), TEST (other_formats_and_tensors),
    TEST (wrong_tensors_and_settings_are_named))
