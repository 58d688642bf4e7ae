/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* convert, crop and draw, with no pipeline. */
#include "batch/feeds.h"

#include <math.h>

#define SIDE 12
#define ROW "float16 12:12:3:1"

static CudapipeContext *context;

static CudapipeConverter *
new_converter (void)
{
  g_autoptr (GError) error = NULL;
  CudapipeConverter *converter = cudapipe_converter_new (context = shared_context (), &error);

  assert_ok (converter);
  use_kernels ("general");
  return converter;
}

static void
free_on_device (gpointer pointer)
{
  assert_cuda (cuMemFree, (CUdeviceptr) pointer);
}

/* Dense, and so mostly not aligned as kernels need it. */
static GstSample *
wrap_bytes (GstCaps *caps, gconstpointer bytes, gsize size, gsize pitch)
{
  g_autoptr (GError) error = NULL;
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;

  assert_ok (cudapipe_guard_enter (&guard, context, &error));
  CUdeviceptr pointer = allocate_on_device (size);
  assert_cuda (cuMemcpyHtoD, pointer, bytes, size);
  g_autoptr (GstBuffer) buffer = cudapipe_buffer_new_wrapped (
      context, caps, pointer, pitch, NULL, free_on_device, (gpointer) pointer, &error);
  assert_ok (buffer);
  return gst_sample_new (buffer, caps, NULL, NULL);
}

/* For a format whose planes have one stride. */
static GstSample *
upload (const char *shorthand, const RefFrame *frame)
{
  g_autoptr (GstCaps) caps = device_caps_from_shorthand (shorthand);
  g_autoptr (GstBuffer) buffer = ref_frame_to_buffer (frame);
  g_autofree gpointer bytes = NULL;
  gsize size = 0;

  gst_buffer_extract_dup (buffer, 0, frame->size, &bytes, &size);
  return wrap_bytes (caps, bytes, size, frame->strides[0]);
}

static RefFrame *
download (GstSample *sample)
{
  return read_frame (gst_sample_get_caps (sample), gst_sample_get_buffer (sample));
}

static GstSample *
numbers (const char *shorthand, gconstpointer values, gsize size, gboolean on_gpu)
{
  g_autoptr (GstCaps) caps = caps_from_shorthand (shorthand);
  g_autoptr (GstBuffer) buffer = gst_buffer_new_memdup (values, size);

  return on_gpu ? wrap_bytes (caps, values, size, 0) : gst_sample_new (buffer, caps, NULL, NULL);
}

/* From "name=value name=value". */
static GstStructure *
options_of (const char *properties)
{
  GstStructure *options = gst_structure_new_empty ("options");
  g_auto (GStrv) words = g_strsplit_set (properties, " =", 0);

  for (char **word = words; *word; word += 2)
    gst_structure_set (options, word[0], G_TYPE_STRING, word[1], NULL);
  return options;
}

static GstSample *
convert (CudapipeConverter *converter, GstSample *frame, const char *to, GstBuffer *out,
    const char *properties, gpointer stream, GError **error)
{
  g_autoptr (GstCaps) caps = device_caps_from_shorthand (to);
  g_autoptr (GstStructure) options = options_of (properties);

  return cudapipe_converter_convert (converter, frame, caps, out, options, stream, error);
}

static gpointer
convert_many (gpointer converter)
{
  g_auto (OwnStream) stream = own_stream_new (context);

  for (guint i = 0; i < test_length (6, 300); i++) {
    g_autoptr (GError) error = NULL;
    g_autofree char *from = g_strdup_printf ("NV12 %ux%u", 32 + 2 * (i % 50), 18 + 4 * (i % 7));
    const char *properties =
        i % 2 ? "video-direction=90r crop-left=3" : "mean=<0.5,0.4,0.3> method=area";
    g_autoptr (RefFrame) in = frame_from_shorthand (from, REF_NOISE);
    g_autoptr (GstSample) frame = upload (from, in);
    g_autoptr (GstSample) result =
        convert (converter, frame, ROW, NULL, properties, i % 3 ? stream.handle : NULL, &error);
    double letterbox[4];

    assert_ok (result);
    g_autoptr (RefFrame) got = download (result);
    assert_matches_reference (got, in, properties, from);
    fail_unless (cudapipe_buffer_get_letterbox (
        gst_sample_get_buffer (result), letterbox, letterbox + 1, letterbox + 2, letterbox + 3));
  }
  return NULL;
}

static void
threads_convert_at_once_with_no_compile_for_a_size (void)
{
  g_autoptr (CudapipeConverter) converter = new_converter ();
  GThread *threads[3];

  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new (NULL, convert_many, converter);
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);
  assert_counted (ledger_calls ("cuModuleLoadData") == 2);
}

static GstSample *
crop (CudapipeConverter *converter, GstSample **frames, guint n_frames, GstSample *boxes,
    guint n_rows, const char *properties, GError **error)
{
  g_autofree char *to = g_strdup_printf ("float16 12:12:3:%u", n_rows);
  g_autoptr (GstCaps) caps = device_caps_from_shorthand (to);
  g_autoptr (GstStructure) options = options_of (properties);

  return cudapipe_converter_crop (
      converter, frames, n_frames, boxes, caps, NULL, options, NULL, error);
}

static double
filter_channel (const RefFrame *in, int c, const double place[2], const double scale[2])
{
  const RefPlane *plane = &in->channels[c];
  const int lengths[] = { plane->width, plane->height }, full[] = { in->width, in->height };
  double centre[2], radius[2], sum = 0, total = 0;

  for (int axis = 0; axis < 2; axis++) {
    int group = lengths[axis] < full[axis] ? 2 : 1;

    centre[axis] = (place[axis] - 0.5 - (in->cosited[axis] ? 0 : (group - 1) / 2.0)) / group;
    if (group > 1)
      centre[axis] = CLAMP (centre[axis], 0, lengths[axis] - 1);
    radius[axis] = fmax (fmin (scale[axis], 32) / group, 1);
  }
  for (int y = 0; y < plane->height; y++) {
    for (int x = 0; x < plane->width; x++) {
      double weight =
          fmax (radius[0] - fabs (x - centre[0]), 0) * fmax (radius[1] - fabs (y - centre[1]), 0);

      sum += weight * *ref_at (plane, x, y);
      total += weight;
    }
  }
  return sum / total;
}

/* Filters as docs/cameras.md says, and leaves the colours to the reference. Borders are black. */
static void
assert_crop (GstSample *tensor, guint row, const RefFrame *in, const double m[6], const char *what)
{
  g_autoptr (RefFrame) got = read_row (gst_sample_get_buffer (tensor), row, ROW);
  gboolean is_yuv = in->color.matrix != GST_VIDEO_COLOR_MATRIX_RGB;
  g_autoptr (RefFrame) filtered =
      frame_from_shorthand (is_yuv ? "Y444 12x12" : "RGB 12x12", REF_NOISE);
  const double scale[] = { hypot (m[0], m[1]), hypot (m[3], m[4]) };

  filtered->color = in->color;
  for (int i = 0; i < SIDE * SIDE; i++) {
    int column = i % SIDE, line = i / SIDE;
    double x = column + 0.5, y = line + 0.5;
    const double place[] = { m[0] * x + m[1] * y + m[2], m[3] * x + m[4] * y + m[5] };
    gboolean inside =
        place[0] >= 0 && place[0] < in->width && place[1] >= 0 && place[1] < in->height;

    for (int c = 0; c < 3; c++)
      filtered->channels[c].values[i] =
          inside ? filter_channel (in, c, place, scale) : is_yuv * (c ? 128 : 16);
  }
  assert_matches_reference (got, filtered, "", what);
}

#define YUV_FRAME "NV12 64x48 colorimetry=bt709 chroma-site=mpeg2"
#define RGB_FRAME "RGB 37x29"

static void
boxes_of_any_size_are_cut_from_any_frames (void)
{
  static const float boxes[][5] = { { 0, 0, 0, 64, 48 }, { 1, 3.25F, 2.5F, 30.75F, 20 },
    { 0, 10.5F, 7.25F, 13, 11 }, { 0, -20, 30, 27, 71 }, { 1, 100, 100, 120, 130 },
    { 0, -700, -700, 620, 620 }, { 1, 0, 0, 37, 29 } };
  g_autoptr (CudapipeConverter) converter = new_converter ();
  g_autoptr (GError) error = NULL;
  g_autoptr (RefFrame) yuv = frame_from_shorthand (YUV_FRAME, REF_NOISE);
  g_autoptr (RefFrame) rgb = frame_from_shorthand (RGB_FRAME, REF_NOISE);
  g_autoptr (GstSample) one = upload (YUV_FRAME, yuv), other = upload (RGB_FRAME, rgb);
  g_autoptr (GstSample) given = numbers ("float32 5:7", boxes, sizeof boxes, TRUE);
  g_autoptr (GstSample) tensor =
      crop (converter, (GstSample *[]){ one, other }, 2, given, 7, "", &error);

  assert_ok (tensor);
  for (guint i = 0; i < G_N_ELEMENTS (boxes); i++) {
    const float *box = boxes[i];

    assert_crop (tensor, i, box[0] != 0 ? rgb : yuv,
        (double[]){ (box[3] - box[1]) / (double) SIDE, 0, box[1], 0,
            (box[4] - box[2]) / (double) SIDE, box[2] },
        "a box");
  }
  g_autoptr (RefFrame) whole = read_row (gst_sample_get_buffer (tensor), 6, ROW);
  assert_matches_reference (whole, rgb, "add-borders=false", "a whole frame");

  static const gint64 wide[] = { 0, 0, 0, 36, 18 };
  g_autoptr (RefFrame) exact = frame_from_shorthand ("RGB 36x18", REF_NOISE);
  g_autoptr (GstSample) frame = upload ("RGB 36x18", exact);
  g_autoptr (GstSample) on_host = numbers ("int64 5:1", wide, sizeof wide, FALSE);
  const char *properties =
      "add-borders=true border-color=0xff804020 std=<0.5,0.6,0.7> channel-order=bgr";
  gint64 n_loads = ledger_calls ("cuModuleLoadData");
  g_autoptr (GstSample) boxed = crop (converter, &frame, 1, on_host, 1, "antialias=false", &error);
  assert_ok (boxed);
  g_autoptr (RefFrame) aliased = download (boxed);
  assert_matches_reference (aliased, exact, "antialias=false add-borders=false", "no antialias");
  assert_counted (ledger_calls ("cuModuleLoadData") == n_loads);

  g_autoptr (GstSample) fitted = crop (converter, &frame, 1, on_host, 1, properties, &error);
  assert_ok (fitted);
  g_autoptr (RefFrame) letterboxed = download (fitted);
  assert_matches_reference (letterboxed, exact, properties, "with borders");

  /* With pixels half as wide as they are high, that box is square. */
  g_autoptr (GstSample) narrow = upload ("RGB 36x18 pixel-aspect-ratio=1/2", exact);
  g_autoptr (GstSample) filled =
      crop (converter, &narrow, 1, on_host, 1, "add-borders=true", &error);
  assert_ok (filled);
  g_autoptr (RefFrame) square = download (filled);
  assert_matches_reference (square, exact, "add-borders=false", "narrow pixels");
}

static void
a_matrix_turns_and_shears_a_crop (void)
{
  static const double rows[][7] = { { 0, 1.5, -1.25, 20, 1.25, 1.5, 3 }, { 0, -1, 0, 30, 0, 1, 4 },
    { 0, 0.25, 0.125, 59, 0, 3, -4 }, { 0, 0, 0, 5.25, 0, 0, 6 } };
  g_autoptr (CudapipeConverter) converter = new_converter ();
  g_autoptr (GError) error = NULL;
  g_autoptr (RefFrame) in = frame_from_shorthand (YUV_FRAME, REF_NOISE);
  g_autoptr (GstSample) frame = upload (YUV_FRAME, in);
  g_autoptr (GstSample) given = numbers ("float64 7:4", rows, sizeof rows, TRUE);
  g_autoptr (GstSample) tensor = crop (converter, &frame, 1, given, 4, "", &error);

  assert_ok (tensor);
  for (guint i = 0; i < G_N_ELEMENTS (rows); i++)
    assert_crop (tensor, i, in, rows[i] + 1, "a matrix");
}

static GPtrArray *
draw (CudapipeConverter *converter, GstSample **frames, guint n_frames, GstSample *boxes,
    GstSample *classes, const char *properties, GError **error)
{
  g_autoptr (GstStructure) options = options_of (properties);

  return cudapipe_converter_draw (converter, frames, n_frames, boxes, classes,
      (const char *[]){ "", "<b>I", "face", NULL }, (int[]){ 2 }, 1, NULL, 0, options, NULL, error);
}

static void
senseless_boxes_give_zeros_and_draw_nothing (void)
{
  static const float boxes[][5] = { { 0, 5, 5, 5, 9 }, { 0, 9, 9, 2, 2 }, { 0, NAN, 0, 9, 9 },
    { NAN, 0, 0, 9, 9 }, { 1, 0, 0, 9, 9 }, { -1, 0, 0, 9, 9 }, { 0.5F, 0, 0, 9, 9 },
    { 3e38F, 0, 0, 9, 9 }, { 0, INFINITY, 0, INFINITY, 9 } };
  g_autoptr (CudapipeConverter) converter = new_converter ();
  g_autoptr (GError) error = NULL;
  g_autoptr (RefFrame) in = frame_from_shorthand (YUV_FRAME, REF_NOISE);
  g_autoptr (GstSample) frame = upload (YUV_FRAME, in);
  g_autoptr (GstSample) given = numbers ("float32 5:9", boxes, sizeof boxes, TRUE);
  g_autoptr (GstSample) tensor = crop (converter, &frame, 1, given, 9, "mean=<0.5>", &error);

  assert_ok (tensor);
  for (guint i = 0; i < G_N_ELEMENTS (boxes); i++)
    assert_row_is_zero (gst_sample_get_buffer (tensor), i, ROW);
  g_autoptr (GPtrArray) drawn = draw (converter, &frame, 1, given, NULL, "text-size=0", &error);
  assert_ok (drawn);
  g_autoptr (RefFrame) got = download (drawn->pdata[0]);
  assert_same_samples (got, in, "a frame with senseless boxes");
}

/* On a GPU, a mistake here would be a fault. */
static void
random_bits_for_boxes_reach_no_other_memory (void)
{
  require_emulator ();
  g_autoptr (CudapipeConverter) converter = new_converter ();
  g_autoptr (GRand) random = g_rand_new_with_seed (test_seed ());
  g_autoptr (RefFrame) in = frame_from_shorthand (YUV_FRAME, REF_NOISE);
  g_autoptr (GstSample) frame = upload (YUV_FRAME, in);

  for (guint round = 0; round < test_length (2, 200); round++) {
    g_autoptr (GError) error = NULL;
    guint n_columns = round % 2 ? 7 : 5;
    guint16 halves[7 * 100];

    for (guint i = 0; i < G_N_ELEMENTS (halves); i++)
      halves[i] = i % n_columns ? g_rand_int (random) : 0;
    g_autoptr (GstSample) boxes = numbers (
        round % 2 ? "float16 7:100" : "float16 5:100", halves, (gsize) 200 * n_columns, TRUE);
    g_autoptr (GstSample) classes = numbers ("float16 100", halves + 1, 200, TRUE);
    g_autoptr (GstSample) tensor = crop (converter, &frame, 1, boxes, 100, "", &error);
    assert_ok (tensor && cudapipe_buffer_wait (gst_sample_get_buffer (tensor), &error));
    for (guint row = 0; row < 100; row++) {
      g_autoptr (RefFrame) got = read_row (gst_sample_get_buffer (tensor), row, ROW);

      for (int i = 0; i < SIDE * SIDE; i++)
        fail_unless (got->channels[0].values[i] >= 0 && got->channels[0].values[i] <= 1);
    }
    if (n_columns == 5) {
      g_autoptr (GPtrArray) drawn =
          draw (converter, &frame, 1, boxes, classes, "text-size=0", &error);
      assert_ok (drawn && cudapipe_buffer_wait (gst_sample_get_buffer (drawn->pdata[0]), &error));
    }
  }
}

static gboolean
is_within (const float *box, int x, int y, int inset)
{
  return x >= floorf (box[1]) + inset && x < ceilf (box[3]) - inset &&
      y >= floorf (box[2]) + inset && y < ceilf (box[4]) - inset;
}

static void
boxes_are_outlined_or_hidden_on_a_copy (void)
{
  static const float boxes[][5] = { { 1, 2.5F, 3, 20, 17.5F }, { 0, 8, 4, 56, 44 } };
  static const gint32 classes[] = { 0, 2 };
  g_autoptr (CudapipeConverter) converter = new_converter ();
  g_autoptr (GError) error = NULL;
  g_autoptr (RefFrame) yuv = frame_from_shorthand (YUV_FRAME, REF_MUTED);
  g_autoptr (RefFrame) rgb = frame_from_shorthand (RGB_FRAME, REF_NOISE);

  for (int i = 0; i < 64 * 48; i++)
    yuv->channels[0].values[i] = (i + i / 64) % 2 ? 60 : 180;
  g_autoptr (GstSample) one = upload (YUV_FRAME, yuv), other = upload (RGB_FRAME, rgb);
  g_autoptr (GstSample) given = numbers ("float32 5:2", boxes, sizeof boxes, TRUE);
  g_autoptr (GstSample) kinds = numbers ("int32 2", classes, sizeof classes, FALSE);
  g_autoptr (GPtrArray) drawn = draw (
      converter, (GstSample *[]){ one, other }, 2, given, kinds, "thickness=3 text-size=0", &error);
  assert_ok (drawn);

  g_autoptr (RefFrame) hidden = download (drawn->pdata[0]), outlined = download (drawn->pdata[1]);
  for (int i = 0; i < 64 * 48; i++) {
    double got = hidden->channels[0].values[i];

    if (is_within (boxes[1], i % 64, i / 64, 0))
      fail_unless (fabs (got - 120) <= 2, "%g is not the mean of the checks", got);
    else
      assert_equals_float (got, yuv->channels[0].values[i]);
  }
  for (int i = 0; i < 37 * 29; i++) {
    gboolean on_line =
        is_within (boxes[0], i % 37, i / 37, 0) && !is_within (boxes[0], i % 37, i / 37, 3);

    for (int c = 0; c < 3; c++)
      assert_equals_float (outlined->channels[c].values[i],
          on_line ? ((int[]){ 0x00, 0xC8, 0x53 })[c] : rgb->channels[c].values[i]);
  }
  g_autoptr (RefFrame) original = download (one);
  assert_same_samples (original, yuv, "the frame that was given");
}

static double
mean_of_cell (const RefFrame *frame, int c, int left, int top, int width, int height)
{
  double sum = 0;

  for (int y = top; y < top + height; y++) {
    for (int x = left; x < left + width; x++)
      sum += frame->channels[c].values[y * frame->width + x];
  }
  return sum / (width * height);
}

/* It has 4x2 cells, and ends at the frame's corner. */
static void
the_corners_of_a_hidden_box_show_the_means_of_its_cells (void)
{
  static const float box[] = { 0, 11, 4, 311, 44 };
  g_autoptr (CudapipeConverter) converter = new_converter ();
  g_autoptr (GError) error = NULL;
  g_autoptr (RefFrame) in = frame_from_shorthand ("RGB 311x44", REF_NOISE);

  for (int i = 0; i < 311 * 44; i++) {
    in->channels[0].values[i] = floor (i % 311 * 0.75);
    in->channels[1].values[i] = 100 + floor (i / 311.0);
  }
  g_autoptr (GstSample) frame = upload ("RGB 311x44", in);
  g_autoptr (GstSample) boxes = numbers ("float32 5:1", box, sizeof box, TRUE);
  g_autoptr (GstSample) classes = numbers ("uint8 1", (guint8[]){ 2 }, 1, TRUE);
  g_autoptr (GPtrArray) drawn = draw (converter, &frame, 1, boxes, classes, "text-size=0", &error);
  assert_ok (drawn);

  g_autoptr (RefFrame) got = download (drawn->pdata[0]);
  for (int i = 0; i < 4 * 3; i++) {
    int right = i & 1, low = i >> 1 & 1, c = i / 4;
    double wanted = mean_of_cell (in, c, right ? 236 : 11, low ? 24 : 4, 75, 20);
    double shown = got->channels[c].values[(low ? 43 : 4) * 311 + (right ? 310 : 11)];

    fail_unless (fabs (shown - wanted) <= 1.5, "corner %d has %g, not %g", i % 4, shown, wanted);
  }
}

static void
a_label_stands_on_its_box_and_is_not_markup (void)
{
  static const float box[] = { 0, 10, 40, 30, 60 };
  g_autoptr (CudapipeConverter) converter = new_converter ();
  g_autoptr (GError) error = NULL;
  g_autoptr (RefFrame) in = frame_from_shorthand ("RGBA 96x64", REF_NOISE);

  ref_frame_fill_flat (in, 0, 0, 0, 255);
  g_autoptr (GstSample) frame = upload ("RGBA 96x64", in);
  g_autoptr (GstSample) boxes = numbers ("float32 5:1", box, sizeof box, FALSE);
  g_autoptr (GstSample) classes = numbers ("uint8 1", (guint8[]){ 1 }, 1, TRUE);
  g_autoptr (GPtrArray) drawn = draw (converter, &frame, 1, boxes, classes, "thickness=0", &error);
  if (g_error_matches (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_UNAVAILABLE))
    skip_test ("needs a build with Pango");
  assert_ok (drawn);

  g_autoptr (RefFrame) got = download (drawn->pdata[0]);
  int plate_width = 0, n_inked = 0;
  for (int i = 0; i < 96 * 64; i++) {
    gboolean on_plate = got->channels[0].values[i] == 255;

    fail_if (on_plate && (i % 96 < 10 || i / 96 >= 40));
    plate_width += on_plate && i / 96 == 39;
    n_inked += got->channels[1].values[i] > 200;
  }
  fail_unless (plate_width > 28, "the label is %d wide, as if it had one letter", plate_width);
  fail_unless (n_inked > 10);
}

static void
no_call_waits_for_the_gpu (void)
{
  static const float box[] = { 0, 1, 1, 30, 30 };
  require_emulator ();
  g_autoptr (CudapipeConverter) converter = new_converter ();
  g_autoptr (RefFrame) in = frame_from_shorthand (YUV_FRAME, REF_NOISE);
  g_autoptr (GstSample) frame = upload (YUV_FRAME, in);
  g_autoptr (GstSample) boxes = numbers ("float32 5:1", box, sizeof box, TRUE);

  /* The first round loads the kernels. A wait in a later one would never end. */
  for (int round = 0; round < 8; round++) {
    g_autoptr (GError) error = NULL;

    if (round == 1)
      CUDAPIPE_EMULATOR (pause) ();
    g_autoptr (GstSample) tensor = crop (converter, &frame, 1, boxes, 1, "", &error);
    assert_ok (tensor);
    g_autoptr (GPtrArray) drawn = draw (converter, &frame, 1, boxes, NULL, "text-size=0", &error);
    assert_ok (drawn);
    g_autoptr (GstSample) small = convert (converter, drawn->pdata[0], ROW, NULL, "", NULL, &error);
    assert_ok (small);
  }
  CUDAPIPE_EMULATOR (resume) ();
}

static void
a_failed_call_is_reported_and_the_next_one_works (void)
{
  static const char *const functions[] = { "cuLaunchKernel", "cuMemcpyHtoDAsync", "cuMemAlloc" };
  static const float box[] = { 0, 0, 0, 64, 48 };
  require_emulator ();
  g_autoptr (CudapipeConverter) first = new_converter ();
  g_autoptr (RefFrame) in = frame_from_shorthand (YUV_FRAME, REF_NOISE);
  g_autoptr (GstSample) frame = upload (YUV_FRAME, in);
  g_autoptr (GstSample) boxes = numbers ("float32 5:1", box, sizeof box, FALSE);

  for (guint i = 0; i < 3 * G_N_ELEMENTS (functions); i++) {
    g_autoptr (GError) error = NULL;

    cudapipe_wait_for_cleanup ();
    g_autoptr (CudapipeConverter) converter = cudapipe_converter_new (context, NULL);
    CUDAPIPE_EMULATOR (fail_call) (functions[i / 3], 1 + i % 3, CUDA_ERROR_UNKNOWN);
    assert_refused (
        draw (converter, &frame, 1, boxes, NULL, "text-size=0", &error), DRIVER, functions[i / 3]);
    g_autoptr (GstSample) tensor = crop (converter, &frame, 1, boxes, 1, "", &error);
    assert_ok (tensor);
    assert_crop (tensor, 0, in, (double[]){ 64.0 / SIDE, 0, 0, 0, 4, 0 }, "after a failure");
  }
}

static void
misuse_is_named (void)
{
  static const float values[5 * 4097];
  g_autoptr (CudapipeConverter) converter = new_converter ();
  g_autoptr (GError) error = NULL;
  g_autoptr (RefFrame) in = frame_from_shorthand (YUV_FRAME, REF_NOISE);
  g_autoptr (GstSample) frame = upload (YUV_FRAME, in);
  g_autoptr (GstSample) boxes = numbers ("float32 5:2", values, 40, FALSE);
  g_autoptr (GstSample) narrow = numbers ("float32 4:2", values, 32, FALSE);
  g_autoptr (GstSample) many = numbers ("float32 5:4097", values, sizeof values, FALSE);
  g_autoptr (GstSample) shorts = numbers ("int16 5:2", values, 20, FALSE);
  g_autoptr (GstSample) cut_off = numbers ("float32 5:2", values, 39, FALSE);
  g_autoptr (GstSample) on_host = numbers ("GRAY8 4x4", values, 16, FALSE);
  GstBuffer *own = gst_sample_get_buffer (frame);

  assert_refused (convert (converter, frame, ROW, NULL, "effects=blur", NULL, &error), MISUSE,
      "no option effects");
  assert_refused (convert (converter, frame, ROW, NULL, "method=best", NULL, &error), MISUSE,
      "method cannot be best");
  assert_refused (convert (converter, frame, ROW, NULL, "crop-top=-1", NULL, &error), MISUSE,
      "crop-top cannot be -1");
  assert_refused (
      convert (converter, frame, ROW, NULL, "std=<0>", NULL, &error), MISUSE, "cannot be 0");
  assert_refused (
      convert (converter, on_host, ROW, NULL, "", NULL, &error), MISUSE, "not on a GPU");
  assert_refused (
      convert (converter, frame, YUV_FRAME, own, "", NULL, &error), MISUSE, "its own memory");
  assert_refused (
      convert (converter, frame, "NV12 640x480", own, "", NULL, &error), FRAME, "video meta says");
  g_autoptr (GstBuffer) shared = gst_buffer_ref (own);
  assert_refused (convert (converter, frame, YUV_FRAME, shared, "", NULL, &error), MISUSE,
      "Something else holds");

  assert_refused (crop (converter, &frame, 0, boxes, 2, "", &error), MISUSE, "from 1 to 4096");
  assert_refused (crop (converter, &frame, 1, boxes, 3, "", &error), MISUSE, "2 boxes, but");
  assert_refused (crop (converter, &frame, 1, narrow, 2, "", &error), MISUSE, "5 or 7 numbers");
  assert_refused (crop (converter, &frame, 1, shorts, 2, "", &error), MISUSE, "type of boxes");
  assert_refused (crop (converter, &frame, 1, cut_off, 2, "", &error), FRAME, "too short");
  assert_refused (
      crop (converter, &frame, 1, boxes, 2, "method=area", &error), MISUSE, "no option method");
  assert_refused (draw (converter, &frame, 1, many, NULL, "", &error), MISUSE, "limit is 4096");
  assert_refused (
      draw (converter, &frame, 1, boxes, narrow, "", &error), MISUSE, "one class for each");
  assert_refused (draw (converter, &frame, 1, boxes, NULL, "text-size=999", &error), MISUSE,
      "text-size cannot be");
}

TEST_MAIN (TEST (threads_convert_at_once_with_no_compile_for_a_size),
    TEST (boxes_of_any_size_are_cut_from_any_frames), TEST (a_matrix_turns_and_shears_a_crop),
    TEST (senseless_boxes_give_zeros_and_draw_nothing),
    TEST (random_bits_for_boxes_reach_no_other_memory),
    TEST (boxes_are_outlined_or_hidden_on_a_copy),
    TEST (the_corners_of_a_hidden_box_show_the_means_of_its_cells),
    TEST (a_label_stands_on_its_box_and_is_not_markup), TEST (no_call_waits_for_the_gpu),
    TEST (a_failed_call_is_reported_and_the_next_one_works), TEST (misuse_is_named))
