/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every kind of frame goes up and comes down unchanged, however its bytes are laid out. */
#include "reference/frame.h"
#include "support/rig.h"

#include <gst/cuda/gstcudamemory.h>
#include <sys/mman.h>

static const int sizes[][2] = { { 1, 1 }, { 2, 2 }, { 7, 3 }, { 67, 35 }, { 128, 16 } };

static GstBuffer *
new_noise (const RefFrame *layout, GRand *random)
{
  guint8 *bytes = g_malloc (layout->size);
  guint n_planes = 0;

  for (gsize i = 0; i < layout->size; i++)
    bytes[i] = g_rand_int (random);
  while (n_planes < 4 && ref_frame_rows (layout, n_planes))
    n_planes++;
  GstBuffer *buffer = gst_buffer_new_wrapped (bytes, layout->size);
  if (layout->needs_meta)
    gst_buffer_add_video_meta_full (buffer, 0,
        *layout->mosaic ? GST_VIDEO_FORMAT_GRAY8
                        : gst_video_format_from_string (layout->format.name),
        layout->width, layout->height, n_planes, (gsize *) layout->offsets,
        (int *) layout->strides);
  return buffer;
}

static void
assert_same_rows (GstBuffer *in, const RefFrame *from, GstBuffer *out, const RefFrame *to)
{
  GstMapInfo a, b;

  fail_unless (gst_buffer_map (in, &a, GST_MAP_READ) && gst_buffer_map (out, &b, GST_MAP_READ));
  for (int plane = 0; plane < 4; plane++) {
    for (gsize y = 0; y < (gsize) ref_frame_rows (from, plane); y++) {
      if (memcmp (a.data + from->offsets[plane] + y * from->strides[plane],
              b.data + to->offsets[plane] + y * to->strides[plane],
              ref_frame_row_bytes (from, plane)) != 0)
        fail ("%s %dx%d with stride %d: plane %d, row %zu differs", from->format.name, from->width,
            from->height, from->strides[0], plane, y);
    }
  }
  gst_buffer_unmap (in, &a);
  gst_buffer_unmap (out, &b);
}

/* The second push of a buffer takes the other way up: registered, not staged. */
static void
check_round_trip (Rig *rig, int row_padding, gsize gap)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (row_padding);
  g_autoptr (RefFrame) from = ref_frame_new (rig->caps);
  g_autoptr (RefFrame) to = ref_frame_new (rig->caps);
  guint64 bytes_before = stat_of_child (rig->bin, "down", "bytes");

  if (row_padding)
    ref_frame_pad (from, row_padding, gap);
  g_autoptr (GstBuffer) in = new_noise (from, random);
  for (int pass = 0; pass < 2; pass++) {
    g_autoptr (GstBuffer) out = rig_run (rig, gst_buffer_ref (in));
    assert_equals_uint64 (gst_buffer_get_size (out), to->size);
    assert_same_rows (in, from, out, to);
    gst_buffer_unref (rig_run (rig, new_noise (from, random))); /* soils the pools */
  }
  fail_unless (stat_of_child (rig->bin, "down", "bytes") > bytes_before, "it only passed through");
}

static void
check_sizes (Rig *rig, const char *media_type, const char *format)
{
  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
    GstCaps *caps = numbered_caps (format, sizes[i][0], sizes[i][1]);
    gst_structure_set_name (gst_caps_get_structure (caps, 0), media_type);
    rig_set_caps (rig, caps);
    check_round_trip (rig, 0, 0);
    check_round_trip (rig, 13, 77);
  }
}

static Rig *
new_rig (void)
{
  return rig_new (UP_AND_DOWN, numbered_caps ("NV12", 64, 48));
}

static void
every_video_format_comes_back (void)
{
  g_autoptr (Rig) rig = new_rig ();
  guint n_formats = 0;
  const RefFormat *formats = ref_formats (&n_formats);

  fail_unless (n_formats >= 50);
  for (guint i = 0; i < n_formats; i++)
    check_sizes (rig, "video/x-raw", formats[i].name);
  assert_counted (COUNT (BYTES_PAGEABLE) == 0);
}

static void
every_bayer_format_comes_back (void)
{
  static const char *const patterns[] = { "rggb", "grbg", "gbrg", "bggr" };
  static const char *const depths[] = { "", "10le", "10be", "12le", "12be", "14le", "14be", "16le",
    "16be" };
  g_autoptr (Rig) rig = new_rig ();

  for (guint i = 0; i < G_N_ELEMENTS (depths); i++) {
    g_autofree char *format = g_strconcat (patterns[i % 4], depths[i], NULL);
    check_sizes (rig, "video/x-bayer", format);
  }
}

static void
tensors_come_back (void)
{
  static const struct {
    const char *type, *dimensions;
    gsize size;
  } tensors[] = { { "float32", "7:5:3:1", 420 }, { "float16", "3:7:5:1", 210 }, { "uint8", "1", 1 },
    { "int64", "1001:1", 8008 }, { "uint8", "640:640:3:1", 1228800 } };
  g_autoptr (Rig) rig = new_rig ();
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint i = 0; i < G_N_ELEMENTS (tensors); i++) {
    rig_set_caps (rig,
        gst_caps_new_simple ("other/tensors", "format", G_TYPE_STRING, "static", "num_tensors",
            G_TYPE_INT, 1, "types", G_TYPE_STRING, tensors[i].type, "dimensions", G_TYPE_STRING,
            tensors[i].dimensions, "framerate", GST_TYPE_FRACTION, 0, 1, NULL));
    guint8 *bytes = g_malloc (tensors[i].size);
    for (gsize j = 0; j < tensors[i].size; j++)
      bytes[j] = g_rand_int (random);
    g_autoptr (GstBuffer) in = gst_buffer_new_wrapped (bytes, tensors[i].size);
    g_autoptr (GstBuffer) out = rig_run (rig, gst_buffer_ref (in));
    fail_unless (out != in);
    assert_equals_uint64 (gst_buffer_get_size (out), tensors[i].size);
    fail_unless (gst_buffer_memcmp (out, 0, bytes, tensors[i].size) == 0);
  }
}

static void
frames_on_the_gpu_can_be_mapped_written_and_copied (void)
{
  g_autoptr (Rig) up = rig_new ("cudapipeupload", numbered_caps ("I420", 67, 35));
  GstBuffer *frame = rig_run (up, new_numbered (up->caps, 1));
  g_autoptr (Rig) down =
      rig_new ("cudapipedownload", gst_pad_get_current_caps (up->harness->sinkpad));

  fail_unless (gst_is_cuda_memory (gst_buffer_peek_memory (frame, 0)));
  assert_numbered (frame, up->caps, 1);
  GstBuffer *copy = gst_buffer_copy_deep (frame);
  fail_unless (gst_is_cuda_memory (gst_buffer_peek_memory (copy, 0)));
  fill_numbered (frame, up->caps, 2);
  GstBuffer *shallow = gst_buffer_copy (frame);
  fill_numbered (shallow, up->caps, 3);

  rig_push (down, copy);
  rig_push (down, frame);
  rig_push (down, shallow);
  rig_expect_numbered (down, 1, 4);
}

/* Cuts a frame into memories at the given offsets, as views of it or as copies. */
static GstBuffer *
cut (GstBuffer *taken, const gsize *cuts, GstBufferCopyFlags deep)
{
  g_autoptr (GstBuffer) whole = taken;
  GstBuffer *pieces = gst_buffer_new ();

  gst_buffer_copy_into (pieces, whole, GST_BUFFER_COPY_METADATA, 0, -1);
  for (gsize start = 0;; start = *cuts++) {
    gst_buffer_copy_into (
        pieces, whole, GST_BUFFER_COPY_MEMORY | deep, start, *cuts ? *cuts - start : (gsize) -1);
    if (!*cuts)
      return pieces;
  }
}

static void
buffers_of_several_memories_come_back (void)
{
  static const gsize cuts[][6] = { { 3072, 3840 }, { 3072 }, { 100 },
    { 1, 3000, 3100, 3839, 4607 } };
  g_autoptr (Rig) rig = rig_new (UP_AND_DOWN, numbered_caps ("I420", 64, 48));

  for (guint i = 0; i < 2 * G_N_ELEMENTS (cuts); i++) {
    g_autoptr (GstBuffer) in =
        cut (new_numbered (rig->caps, i), cuts[i / 2], i % 2 ? GST_BUFFER_COPY_DEEP : 0);
    guint n_memories = gst_buffer_n_memory (in);

    for (int pass = 0; pass < 3; pass++) {
      rig_push (rig, gst_buffer_ref (in));
      rig_expect_numbered (rig, i, i + 1);
    }
    fail_unless (n_memories > 1 && gst_buffer_n_memory (in) == n_memories);
  }
}

static void
read_only_memory_comes_back (void)
{
  g_autoptr (Rig) rig = new_rig ();
  g_autoptr (GstBuffer) model = new_numbered (rig->caps, 5);
  gsize size = gst_buffer_get_size (model);
  guint8 *pages = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  gst_buffer_extract (model, 0, pages, size);
  assert_equals_int (mprotect (pages, size, PROT_READ), 0);
  g_autoptr (GstBuffer) in =
      gst_buffer_new_wrapped_full (GST_MEMORY_FLAG_READONLY, pages, size, 0, size, NULL, NULL);
  GST_BUFFER_OFFSET (in) = 5;
  for (int pass = 0; pass < 3; pass++) {
    rig_push (rig, gst_buffer_ref (in));
    rig_expect_numbered (rig, 5, 6);
  }
}

static void
a_crop_meta_keeps_its_larger_frame (void)
{
  g_autoptr (Rig) rig = new_rig ();
  g_autoptr (GstCaps) whole = numbered_caps ("NV12", 100, 80);
  GstBuffer *in = new_numbered (whole, 0);

  gst_buffer_add_video_meta (in, 0, GST_VIDEO_FORMAT_NV12, 100, 80);
  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (in);
  *crop = (GstVideoCropMeta){ crop->meta, 10, 20, 64, 48 };
  g_autoptr (GstBuffer) out = rig_run (rig, in);

  assert_numbered (out, whole, 0);
  crop = gst_buffer_get_video_crop_meta (out);
  fail_unless (crop && crop->x == 10 && crop->y == 20 && crop->width == 64 && crop->height == 48);
}

static void
check_refusal (GstBuffer *buffer, const char *cause)
{
  g_autoptr (Rig) rig = new_rig ();
  g_autofree char *error = rig_refusal (rig, buffer);

  assert_contains (error, cause);
}

static GstBuffer *
new_described (GstVideoFormat format, int height, gsize chroma_offset, int stride)
{
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, 4608, NULL);

  gst_buffer_add_video_meta_full (
      buffer, 0, format, 64, height, 2, (gsize[4]){ 0, chroma_offset }, (int[4]){ stride, stride });
  return buffer;
}

static void
buffers_that_contradict_their_caps_are_refused (void)
{
  check_refusal (gst_buffer_new (), "too short");
  check_refusal (gst_buffer_new_allocate (NULL, 4607, NULL), "too short");
  check_refusal (new_described (GST_VIDEO_FORMAT_NV12, 48, 3073, 64), "too short");
  check_refusal (new_described (GST_VIDEO_FORMAT_NV12, 48, G_MAXSIZE - 8, 64), "too short");
  check_refusal (new_described (GST_VIDEO_FORMAT_NV12, 48, 3072, G_MAXINT), "too short");
  check_refusal (new_described (GST_VIDEO_FORMAT_NV12, 48, 3072, 63), "stride of 63");
  check_refusal (new_described (GST_VIDEO_FORMAT_NV12, 48, 3072, -64), "stride of -64");
  check_refusal (new_described (GST_VIDEO_FORMAT_NV12, 24, 3072, 64), "video meta says");
  check_refusal (new_described (GST_VIDEO_FORMAT_NV21, 48, 3072, 64), "video meta says");
}

TEST_MAIN (TEST (every_video_format_comes_back), TEST (every_bayer_format_comes_back),
    TEST (tensors_come_back), TEST (frames_on_the_gpu_can_be_mapped_written_and_copied),
    TEST (buffers_of_several_memories_come_back), TEST (read_only_memory_comes_back),
    TEST (a_crop_meta_keeps_its_larger_frame),
    TEST (buffers_that_contradict_their_caps_are_refused))
