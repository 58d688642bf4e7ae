/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel interface, through cudaprocess: each entry point and each declaration. */
#include "reference/effects.h"
#include "support/scratch.h"

#include <cudapipe/cudapipe.h>
#include <gst/app/app.h>
#include <math.h>

#define KERNELS SOURCE_DIR "/tests/kernels/"
#define PIXEL "__device__ float4 pixel (float4 color, Position at, Params p)"
#define FILTER "__device__ float4 filter (Image in, Position at, Params p)"
#define RGBA GST_VIDEO_FORMAT_RGBA

static void
a_pixel_kernel_sees_its_parameters_and_its_place (void)
{
  g_autoptr (Stage) stage = stage_new ("kernel", KERNELS "show-params.cu", NULL);
  g_autoptr (Picture) in = picture_new_random (5, 3, 1);
  g_autoptr (Picture) first = stage_run (stage, in);
  g_autoptr (GObject) child =
      gst_child_proxy_get_child_by_name (GST_CHILD_PROXY (stage->process), "kernel");

  assert_color (first, 0, 0, (Color){ { 0.25, 0.3, 0, 0 } });
  assert_color (first, 1, 0, (Color){ { 0.2, 0.4, 0.6, 1 } });
  assert_color (first, 2, 0, (Color){ { 0.5, 0.25, 1, 1 } });
  assert_color (first, 3, 2, (Color){ { 0.3, 0.2, 0.5, 0.3 } });
  assert_color (first, 4, 0, (Color){ { 0, 0, 1 / 20.0, 13 / 20.0 } });

  g_object_set (child, "level", 0.75, "count", 9, "flag", TRUE, "tint", 0x33ff0066, NULL);
  gst_util_set_object_arg (child, "mode", "very-slow");
  gst_util_set_object_arg (child, "turn", "<0,0.1,0,0.2,0,0,0,0,0.3>");
  g_autoptr (Picture) second = stage_run (stage, in);
  assert_color (second, 0, 0, (Color){ { 0.75, 0.9, 1, 1 } });
  assert_color (second, 1, 0, (Color){ { 1, 0, 0.4, 0.2 } });
  assert_color (second, 2, 0, (Color){ { 0.1, 0.2, 0.3, 1 } });
  assert_color (second, 4, 0, (Color){ { 0.1, 0.1, 1 / 20.0, 13 / 20.0 } });
}

static DECLARE_MODEL (shifted)
{
  return picture_at (in, x + p[0], y + p[1]);
}

static void
a_filter_reads_anywhere_and_is_clamped (void)
{
  g_autoptr (Stage) stage =
      stage_new ("kernel-source", FILTER "{ return in.at (at.x + 7, at.y - 5); }", NULL);
  g_autoptr (Picture) in = picture_new_random (19, 11, 1);

  stage_assert_gives (stage, in, shifted, (double[]){ 7, -5 }, 0);
}

static void
each_pass_reads_the_last (void)
{
  g_autoptr (Stage) stage = stage_new (
      "kernel-source", "//!passes 3\n" FILTER "{ return in.at (at.x + 1, at.y + at.pass); }", NULL);
  g_autoptr (Picture) in = picture_new_random (19, 11, 1);

  stage_assert_gives (stage, in, shifted, (double[]){ 3, 3 }, 0);
}

static DECLARE_MODEL (mirrored_runs)
{
  Color color = picture_at (in, x ^ 15, y);

  color.c[0] += p[0] / 255;
  return color;
}

/* In one of its own formats, and in one that has to be converted. */
static void
assert_mirrors_runs (const char *kernel)
{
  g_autoptr (Stage) stage = stage_new ("kernel", kernel, "kernel::lift", 9, NULL);
  g_autoptr (Picture) in = picture_new_random (48, 11, 1);

  stage_set_caps (stage, RGBA, RGBA, in->width, in->height);
  stage_assert_gives (stage, in, mirrored_runs, (double[]){ 9 }, 0.01);
  assert_equals_uint64 (stage_launches (stage), 1);
  stage_set_caps (
      stage, GST_VIDEO_FORMAT_RGBA64_LE, GST_VIDEO_FORMAT_RGBA64_LE, in->width, in->height);
  stage_assert_gives (stage, in, mirrored_runs, (double[]){ 9 }, 0.01);
}

static void
a_frame_kernel_gets_its_block_its_memory_and_its_formats (void)
{
  assert_mirrors_runs (KERNELS "mirror-runs.cu");
}

static void
a_frame_kernel_may_be_precompiled (void)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *info = NULL;
  int status;

  require_gpu ();
  assert_ok (g_spawn_sync (NULL, (char *[]){ BUILD_DIR "/tools/command/cudapipe", "info", NULL },
      NULL, 0, NULL, NULL, &info, NULL, NULL, &error));
  assert_contains (info, "cubins for sm_");
  const char *number = strstr (info, "cubins for sm_") + strlen ("cubins for sm_");
  g_autofree char *architecture =
      g_strdup_printf ("--arch=%.*s", (int) strcspn (number, ","), number);

  for (int cubin = 0; cubin < 2; cubin++) {
    const char *output = scratch_path (cubin ? "k.cubin" : "k.ptx");
    const char *command[] = { BUILD_DIR "/tools/command/cudapipe", "compile",
      KERNELS "mirror-runs.cu", "-o", output, cubin ? architecture : NULL, NULL };
    assert_ok (
        g_spawn_sync (NULL, (char **) command, NULL, 0, NULL, NULL, NULL, NULL, &status, &error));
    assert_equals_int (status, 0);
    assert_mirrors_runs (output);
  }
}

static void
writing_in_place_leaves_another_branch_alone (void)
{
  g_autoptr (Stage) stage =
      stage_new_around ("cudapipeupload ! tee name=t ! cudaprocess name=process ! cudapipedownload "
                        "t. ! queue ! appsink name=other sync=false async=false",
          "kernel", KERNELS "mark-corner.cu", NULL);
  g_autoptr (GstElement) other = gst_bin_get_by_name (GST_BIN (stage->harness->element), "other");

  stage_set_caps (stage, RGBA, RGBA, 33, 9);
  for (int frame = 0; frame < 5; frame++) {
    g_autoptr (Picture) in = picture_new_random (33, 9, frame);
    g_autoptr (Picture) marked = stage_run (stage, in);
    g_autoptr (GstSample) sample = gst_app_sink_pull_sample (GST_APP_SINK (other));
    g_autoptr (Picture) untouched = stage_unpack (stage, gst_sample_get_buffer (sample));

    assert_pictures_close (untouched, in, 0);
    in->pixels[0] = (Color){ { 0 } };
    assert_pictures_close (marked, in, 0);
  }
}

static void
a_float_image_is_not_clamped (void)
{
  static const char pfm[] = "Pf\n2 1\n1\n\xc0\0\0\0\x40\x40\0\0"; /* -2 and 3 */

  scratch_write_data ("map.pfm", pfm, sizeof pfm - 1);
  g_autoptr (Stage) stage = stage_new ("kernel",
      scratch_write ("k.cu",
          "//!image map = map.pfm\n" PIXEL "{ return p.map.sample (0.5f + at.x / 20.0f, 0); }"),
      NULL);
  g_autoptr (Picture) in = picture_new_random (2, 1, 1);
  g_autoptr (Picture) got = stage_run (stage, in);

  assert_color (got, 0, 0, (Color){ { 0.5, 0.5, 0.5, 1 } });
  assert_color (got, 1, 0, (Color){ { 0.75, 0.75, 0.75, 1 } });
}

static void
assert_previous_is (Stage *stage, int width, guint seed, guint previous_seed)
{
  g_autoptr (Picture) in = picture_new_random (width, 7, seed);
  g_autoptr (Picture) previous = picture_new_random (width, 7, previous_seed);
  g_autoptr (Picture) inverted = picture_apply (previous, ref_invert, NULL);
  g_autoptr (Picture) expected = picture_apply (inverted, shifted, (double[]){ 1, 0 });
  g_autoptr (Picture) got = stage_run (stage, in);

  assert_pictures_close (got, expected, 0.01);
}

static void
previous_is_the_effects_own_last_input (void)
{
  g_autoptr (Stage) stage = stage_new ("effects", "invert", "kernel-source",
      "//!previous\n" PIXEL "{ return p.previous.at (at.x + 1, at.y); }", NULL);
  GstSegment segment;

  assert_previous_is (stage, 9, 1, 1);
  assert_previous_is (stage, 9, 2, 1);
  assert_previous_is (stage, 9, 3, 2);

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (stage->harness, gst_event_new_flush_start ());
  gst_harness_push_event (stage->harness, gst_event_new_flush_stop (TRUE));
  gst_harness_push_event (stage->harness, gst_event_new_segment (&segment));
  assert_previous_is (stage, 9, 4, 4);
  assert_previous_is (stage, 9, 5, 4);

  assert_previous_is (stage, 12, 6, 6);
  assert_previous_is (stage, 12, 7, 6);
}

static void
regions_follow_the_crop (void)
{
  g_autoptr (Stage) stage =
      stage_new ("crop-left", 4, "crop-right", 6, "add-borders", FALSE, "kernel-source",
          "//!regions\n" PIXEL "{ Box b = p.regions.boxes[0]; return make_float4 (b.x / 100.0f,"
          "b.y / 100.0f, b.width / 100.0f, p.regions.count / 100.0f); }",
          NULL);
  g_autoptr (Picture) in = picture_new_random (20, 10, 1);
  GstBuffer *buffer = stage_pack (stage, in);

  gst_buffer_add_video_region_of_interest_meta (buffer, "face", 7, 2, 5, 3);
  g_autoptr (GstBuffer) out = stage_run_buffer (stage, buffer);
  g_autoptr (Picture) got = stage_unpack (stage, out);
  assert_color (got, 0, 0, (Color){ { 0.06, 0.02, 0.10, 0.01 } });
}

static void
assert_counted (const GstStructure *results, int width)
{
  g_autofree char *text =
      g_strdup_printf ("kernel, pixels=(guint64)%d, rows=(int)<%d,%d,%d>, half=(float)%d",
          width * 22, -8 * width, -7 * width, -7 * width, width * 11);
  g_autoptr (GstStructure) expected = gst_structure_from_string (text, NULL);
  g_autoptr (GstStructure) got = NULL;

  fail_unless (gst_structure_get (results, "kernel", GST_TYPE_STRUCTURE, &got, NULL));
  gst_structure_set_name (got, "kernel");
  fail_unless (gst_structure_is_equal (got, expected), "%s", gst_structure_to_string (got));
}

/* Co-sited chroma is made from overlapping windows, which tempts a fused launch to count twice. */
static void
results_count_each_pixel_once (void)
{
  g_autoptr (Stage) stage = stage_new ("kernel", KERNELS "count.cu", NULL);
  g_autoptr (Picture) in = picture_new_random (37, 22, 1);

  stage_set_caps (stage, RGBA, GST_VIDEO_FORMAT_NV12, in->width, in->height);
  gst_harness_set_sink_caps_str (stage->harness, "video/x-raw,format=NV12,chroma-site=mpeg2");
  for (int frame = 0; frame < 8; frame++) {
    g_autoptr (GError) error = NULL;
    g_autoptr (GstBuffer) out = stage_run_buffer (stage, stage_pack (stage, in));
    g_autoptr (GstStructure) results = cudapipe_buffer_get_results (out, &error);
    g_autoptr (GstMessage) message =
        gst_bus_timed_pop_filtered (stage->bus, 60 * GST_SECOND, GST_MESSAGE_ELEMENT);

    assert_ok (results);
    assert_counted (results, in->width);
    fail_unless (message && gst_message_has_name (message, "cudapipe-results"));
    assert_counted (gst_message_get_structure (message), in->width);
  }
}

/* Every error and warning of a pipeline that has to fail, a line each. */
static char *
complaints_about (const char *properties, guint *count)
{
  g_autofree char *description = g_strdup_printf (
      "videotestsrc num-buffers=2 ! cudapipeupload ! cudaprocess %s ! fakesink", properties);
  g_autoptr (GstElement) pipeline = gst_object_ref_sink (gst_parse_launch (description, NULL));
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  GString *all = g_string_new (NULL);

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  assert_equals_int (gst_element_get_state (pipeline, NULL, NULL, -1), GST_STATE_CHANGE_FAILURE);
  gst_element_set_state (pipeline, GST_STATE_READY);
  *count = 0;
  for (GstMessage *message; (message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR)); ++*count) {
    g_autoptr (GError) error = NULL;
    gst_message_parse_error (message, &error, NULL);
    g_string_append_printf (all, "%s\n", error->message);
    gst_message_unref (message);
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return g_string_free (all, FALSE);
}

static void
assert_one_error (const char *properties, const char *pattern)
{
  guint count;
  g_autofree char *complaints = complaints_about (properties, &count);

  fail_unless (count == 1 && g_regex_match_simple (pattern, complaints, G_REGEX_DOTALL, 0),
      "%u errors: %.2000s", count, complaints);
}

static void
a_mistake_is_one_error_that_names_it (void)
{
  on_emulator ();
  fail_unless (chdir (scratch_path ("")) == 0);
  scratch_write ("typo.cu", PIXEL "\n{\n  return colour;\n}\n");
  assert_one_error ("kernel=typo.cu", "typo\\.cu[(:]3\\b.*colour");
  assert_one_error ("effects=\"invert; kernel, file=typo.cu; blur\"", "typo\\.cu[(:]3\\b.*colour");
  assert_one_error ("kernel=absent.cu", "absent\\.cu: No such file");
  assert_one_error ("effects=blurr", "the effects are autolevels");
  assert_one_error ("effects=blur blurr::sigma=1", "no effect named \"blurr\"");
  assert_one_error ("effects=lut3d lut3d::file=absent.cube", "absent\\.cube");
}

static void
with_no_nvrtc_conversion_works_and_a_kernel_says_what_to_install (void)
{
  g_autoptr (Picture) in = picture_new_random (19, 11, 1);

  /* The emulator cannot run the PTX of the generic kernels. */
  gboolean can_convert = !on_emulator ();
  g_setenv ("GST_CUDA_NVRTC_LIBNAME", "libnvrtc-absent.so", TRUE);
  assert_one_error ("effects=invert", "needs NVRTC.*Install");
  if (can_convert) {
    g_autoptr (Stage) stage = stage_new ("watch", FALSE, NULL);
    stage_set_caps (stage, RGBA, GST_VIDEO_FORMAT_RGBA64_LE, in->width, in->height);
    stage_assert_gives (stage, in, ref_identity, NULL, 0.01);
  }
}

TEST_MAIN (TEST (a_pixel_kernel_sees_its_parameters_and_its_place),
    TEST (a_filter_reads_anywhere_and_is_clamped), TEST (each_pass_reads_the_last),
    TEST (a_frame_kernel_gets_its_block_its_memory_and_its_formats),
    TEST (a_frame_kernel_may_be_precompiled), TEST (writing_in_place_leaves_another_branch_alone),
    TEST (a_float_image_is_not_clamped), TEST (previous_is_the_effects_own_last_input),
    TEST (regions_follow_the_crop), TEST (results_count_each_pixel_once),
    TEST (a_mistake_is_one_error_that_names_it),
    TEST (with_no_nvrtc_conversion_works_and_a_kernel_says_what_to_install))
