/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Kernels with buffers, lasting state, their own scaling or raw input, through cudaprocess. */
#include "reference/effects.h"

#include <cudapipe/cudapipe.h>
#include <math.h>

#define MATH "#include <cudapipe/math.cuh>\n"
#define PIXEL "__device__ float4 pixel (float4 color, Position at, Params p)"
#define STAGE(name) "__device__ float4 " name " (Image in, Position at, Params p)"
#define FRAME \
  "extern \"C\" __global__ void frame (Frame in, Frame out, Params p) {\n" \
  "  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;\n" \
  "  if (x >= out.width || y >= out.height) return;\n"
#define DEEP GST_VIDEO_FORMAT_RGBA64_LE

static Stage *
stage_of (const char *source)
{
  g_setenv ("CUDAPIPE_KERNELS", "specialized", FALSE);
  return stage_new ("kernel-source", source, NULL);
}

static void
flush (Stage *stage)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (stage->harness, gst_event_new_flush_start ());
  gst_harness_push_event (stage->harness, gst_event_new_flush_stop (TRUE));
  gst_harness_push_event (stage->harness, gst_event_new_segment (&segment));
}

/* Red has been through two buffers of other sizes. Green is the sum of the first one's reds, blue
 * tells its size, and alpha shows that a buffer is blank until it has been filled. */
static const char in_stages[] = MATH
    "//!result float sum\n//!buffer half scale=1/2\n//!buffer total size=1x1\n"
    "//!buffer doubled scale=2\n#include <cudapipe/results.cuh>\n" STAGE (
        "half") "{ float4 c = in.at (2 * at.x, 2 * at.y); add_to_result (p.sum, c.x);\n"
                "  return make_float4 (c.x, 0, at.width * at.height / 1000.0f, p.doubled.at (9, "
                "9).x); }\n" STAGE ("total") "{ return make_float4 (*p.sum / 1000); }\n" STAGE (
                    "doubled") "{ return p.half.at (at.x / 4, at.y / 4) + make_float4 (0, 0, 0, "
                               "0.5f); }\n" STAGE ("filter") "{ float4 c = p.doubled.at (2 * at.x "
                                                             "+ 1, 2 * at.y + 1);\n"
                                                             "  c.y = p.total.at (0, 0).x; return "
                                                             "c; }";

static DECLARE_MODEL (staged)
{
  int width = (in->width + 1) / 2, height = (in->height + 1) / 2;
  double sum = 0;

  for (int i = 0; i < width * height; i++)
    sum += picture_at (in, i % width * 2, i / width * 2).c[0];
  return (
      Color){ { picture_at (in, x & ~1, y & ~1).c[0], sum / 1000, width * height / 1000.0, 0.5 } };
}

static void
assert_runs_in_stages (void)
{
  g_autoptr (Stage) stage = stage_of (in_stages);

  for (guint frame = 0; frame < 3; frame++) {
    g_autoptr (Picture) in = picture_new_random (frame < 2 ? 67 : 12, 9, frame);
    stage_assert_gives (stage, in, staged, NULL, 1);
  }
}

static void
buffers_are_filled_in_order (void)
{
  assert_runs_in_stages ();
}

static void
buffers_work_in_a_general_plan (void)
{
  g_setenv ("CUDAPIPE_KERNELS", "general", TRUE);
  assert_runs_in_stages ();
}

/* Red counts frames in a function, and green in a buffer that the frame kernel writes. */
static const char counts_in_buffers[] =
    "//!buffer frames keep\n//!buffer own keep\n//!formats float4\n" STAGE (
        "frames") "{ return make_float4 (p.frames.at (at.x + 1, at.y).x + 0.1f, 0, 0, 0); }\n" FRAME
                  "float count = p.own.at (x, y).x + 0.2f; p.own.set (x, y, make_float4 (count, 0, "
                  "0, 0));\n"
                  "  out.row<float4> (0, y)[x] = make_float4 (p.frames.at (x, y).x, count, 0, 1); "
                  "}";

static void
assert_count (Stage *stage, int width, int count)
{
  g_autoptr (Picture) in = picture_new (width, 3);
  g_autoptr (Picture) out = stage_run (stage, in);

  for (int i = 0; i < 3 * width; i++)
    assert_color (out, i % width, i / width, (Color){ { 0.1 * count, 0.2 * count, 0, 1 } });
}

static void
a_kept_buffer_is_one_elements_until_a_flush_or_new_caps (void)
{
  g_autoptr (Stage) one = stage_of (counts_in_buffers);
  g_autoptr (Stage) other = stage_of (counts_in_buffers);

  for (int count = 1; count <= 3; count++) {
    assert_count (one, 8, count);
    assert_count (other, 8, count);
  }
  flush (one);
  assert_count (one, 8, 1);
  assert_count (other, 8, 4);
  assert_count (other, 40, 1);
  assert_count (other, 40, 2);
}

static void
variables_belong_to_one_element (void)
{
  static const char counts[] = "//!formats float4\n__device__ int counts[3][8];\n" FRAME
                               "int n = ++counts[y][x]; out.row<float4> (0, y)[x] = make_float4 "
                               "(0.1f * n, 0.2f * n, 0, 1); }";
  g_autoptr (Stage) one = stage_of (counts);
  g_autoptr (Stage) other = stage_of (counts);

  for (int count = 1; count <= 3; count++) {
    assert_count (one, 8, count);
    assert_count (other, 8, count);
  }
}

/* Both have the same code, and the smaller is loaded last. */
static void
kernels_that_differ_only_in_shared_memory_both_run (void)
{
#define WRITES_ONE \
  "//!formats float4\n" FRAME "out.row<float4> (0, y)[x] = make_float4 (0.1f, 0.2f, 0, 1); }"
  g_autoptr (Stage) large = stage_of ("//!shared 60000\n" WRITES_ONE);
  g_autoptr (Stage) small = stage_of ("//!shared 16\n" WRITES_ONE);

  assert_count (large, 8, 1);
  assert_count (small, 8, 1);
  assert_count (large, 8, 1);
}

/* Each field's buffer holds that field's first pixel. */
static void
each_field_has_its_own_buffers (void)
{
  g_autoptr (Stage) stage = stage_of ("//!fields\n//!buffer first size=1x1\n" STAGE (
      "first") "{ return in.at (0, 0); }\n" PIXEL "{ return p.first.at (0, 5); }");
  g_autoptr (Picture) in = picture_new_random (4, 6, 1);

  stage_set_caps (stage, DEEP, DEEP, in->width, in->height);
  stage->in.interlace_mode = stage->out.interlace_mode = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
  gst_harness_set_caps (
      stage->harness, gst_video_info_to_caps (&stage->in), gst_video_info_to_caps (&stage->out));
  g_autoptr (Picture) out = stage_run (stage, in);
  for (int y = 0; y < in->height; y++)
    assert_color (out, 3, y, picture_at (in, 0, y % 2));
}

/* The crop and the turn come first, and so does the effect before it, at the input's size. */
static void
a_resizing_kernel_proposes_its_size_and_sees_the_input_unscaled (void)
{
  g_autoptr (Stage) stage = stage_of ("//!resize 3\n" STAGE (
      "filter") "{ return in.at (at.x * in.width / at.width, at.y * in.height / at.height); }");
  g_autoptr (Picture) in = picture_new_random (9, 5, 1);

  g_object_set (stage->process, "effects", "invert", "crop-left", 2, "video-direction",
      GST_VIDEO_ORIENTATION_90R, NULL);
  g_autoptr (GstMessage) on_air =
      gst_bus_timed_pop_filtered (stage->bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_ELEMENT);
  gst_video_info_set_format (&stage->in, DEEP, 9, 5);
  gst_video_info_set_format (&stage->out, DEEP, 3 * 5, 3 * 7);
  gst_harness_set_src_caps (stage->harness, gst_video_info_to_caps (&stage->in));
  gst_harness_set_sink_caps_str (stage->harness, "video/x-raw");
  g_autoptr (Picture) out = stage_run (stage, in);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (stage->harness->sinkpad);
  GstVideoInfo info;

  fail_unless (gst_video_info_from_caps (&info, caps) && info.width == 15 && info.height == 21);
  for (int i = 0; i < 15 * 21; i++)
    assert_color (out, i % 15, i / 15, ref_invert (in, 2 + i / 15 / 3, 4 - i % 15 / 3, NULL));
}

static void
regions_have_classes_and_time_is_exact (void)
{
  g_autoptr (Stage) stage =
      stage_of ("//!regions face, \"traffic light\"\n" PIXEL
                "{ return make_float4 ((p.regions.class_of (at.x) + 1) / 10.0f, "
                "p.regions.boxes[at.x].x / 10.0f,\n"
                "  at.time_ns % 1000 / 1000.0f, at.time_ns / 86400000000000 / 10.0f); }");
  static const char *const labels[] = { "traffic light", "car", "face" };
  static const int classes[] = { 1, -1, 0 };
  g_autoptr (Picture) in = picture_new (3, 2);
  GstBuffer *buffer = stage_pack (stage, in);

  for (int i = 0; i < 3; i++)
    gst_buffer_add_video_region_of_interest_meta (buffer, labels[i], i, 0, 1, 1);
  GST_BUFFER_PTS (buffer) = 4 * 86400 * GST_SECOND + 16683333;
  g_autoptr (GstBuffer) result = gst_harness_push_and_pull (stage->harness, buffer);
  g_autoptr (Picture) out = stage_unpack (stage, result);
  for (int i = 0; i < 3; i++)
    assert_color (out, i, 0, (Color){ { (classes[i] + 1) / 10.0, i / 10.0, 0.333, 0.4 } });
}

/* It paints the mosaic by its sites, which the demosaic makes one colour, before the crop. */
static const char paints_mosaic[] =
    "//!formats rggb gbrg\n" FRAME "out.row (0, y)[x] = x % 2 == y % 2 ? in.row (0, y)[x] : y % 2 "
    "? 10 * in.width : 51 * in.format; }";

static void
a_frame_kernel_may_take_the_raw_mosaic (void)
{
  g_autoptr (Stage) stage = stage_of (paints_mosaic);

  g_object_set (stage->process, "crop-left", 3, NULL);
  gst_video_info_set_format (&stage->out, DEEP, 5, 4);
  gst_harness_set_src_caps_str (
      stage->harness, "video/x-bayer,format=gbrg,width=8,height=4,framerate=0/1");
  gst_harness_set_sink_caps (stage->harness, gst_video_info_to_caps (&stage->out));
  g_autoptr (GstBuffer) result =
      stage_run_buffer (stage, gst_buffer_new_wrapped (g_strnfill (32, 102), 32));
  g_autoptr (Picture) out = stage_unpack (stage, result);
  for (int i = 0; i < 20; i++)
    assert_color (out, i % 5, i / 5, (Color){ { 80 / 255.0, 0.4, 0.2, 1 } });
}

static void
a_kernel_for_mosaics_refuses_other_input (void)
{
  g_autoptr (Stage) stage = stage_of (paints_mosaic);
  g_autoptr (Picture) in = picture_new (8, 4);

  assert_equals_int (gst_harness_push (stage->harness, stage_pack (stage, in)), GST_FLOW_ERROR);
  g_autofree char *complaint = stage_pop_complaint (stage, GST_MESSAGE_ERROR);
  assert_contains (complaint, "takes only Bayer formats");
}

TEST_MAIN (TEST (buffers_are_filled_in_order), TEST (buffers_work_in_a_general_plan),
    TEST (a_kept_buffer_is_one_elements_until_a_flush_or_new_caps),
    TEST (variables_belong_to_one_element),
    TEST (kernels_that_differ_only_in_shared_memory_both_run),
    TEST (each_field_has_its_own_buffers),
    TEST (a_resizing_kernel_proposes_its_size_and_sees_the_input_unscaled),
    TEST (regions_have_classes_and_time_is_exact), TEST (a_frame_kernel_may_take_the_raw_mosaic),
    TEST (a_kernel_for_mosaics_refuses_other_input))
