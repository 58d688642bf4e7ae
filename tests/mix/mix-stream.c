/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudamix in a running pipeline: its caps, its pads and its limits. */
#include "support/desk.h"
#include "support/scratch.h"

#include <gst/app/app.h>
#include <gst/controller/controller.h>
#include <sys/stat.h>
#include <unistd.h>

#define HD "colorimetry=bt709 chroma-site=mpeg2"

static guint64
compiles_of (Desk *desk)
{
  return stat_of_child (desk->playback, "mix", "compiles");
}

static void
ramp (GstPad *pad, const char *property, double from, double to)
{
  g_autoptr (GstControlSource) source = gst_interpolation_control_source_new ();

  g_object_set (source, "mode", GST_INTERPOLATION_MODE_LINEAR, NULL);
  gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (source), 0, from);
  gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (source), GST_SECOND, to);
  gst_object_add_control_binding (GST_OBJECT (pad),
      gst_direct_control_binding_new_absolute (GST_OBJECT (pad), property, source));
}

/* The pools of frames grow with the timing, so their part is taken out. */
static gint64
count_working_memories (Desk *desk)
{
  gint64 count = COUNT (DEVICE_ALLOCATIONS) - stat_of_child (desk->playback, "mix", "pool-frames");

  for (guint i = 0; i < desk->inputs->len; i++)
    count -= stat_of_child (((DeskInput *) desk->inputs->pdata[i])->source, "up", "pool-frames");
  return count;
}

static void
animation_compiles_and_allocates_nothing (void)
{
  g_autoptr (Desk) desk = desk_new ("NV12 150x76 " HD, "");
  DeskInput *zoom =
      desk_add_through (desk, "cudapipeupload name=up", "NV12 200x100 " HD, "method=lanczos");
  DeskInput *flier = desk_add_through (desk, "cudapipeupload name=up", "RGBA 60x40", "");
  int xpos = 0;

  ramp (zoom->pad, "width", 1, 400);
  ramp (zoom->pad, "height", 300, 1);
  ramp (zoom->pad, "crop-left", 0, 90);
  ramp (flier->pad, "xpos", -100, 140);
  ramp (flier->pad, "alpha", 0, 1);
  desk_check (desk, "the first frame");
  guint64 compiles = compiles_of (desk);
  gint64 memories = count_working_memories (desk), waits = COUNT (CONTEXT_WAITS);

  for (int frame = 1; frame <= DESK_FRAME_RATE; frame++)
    desk_check (desk, "a later frame");
  g_object_get (flier->pad, "xpos", &xpos, NULL);
  assert_equals_int (xpos, 140);
  assert_equals_uint64 (compiles_of (desk), compiles);
  assert_equals_uint64 (stat_of_child (desk->playback, "mix", "launches"), 1 + DESK_FRAME_RATE);
  assert_counted (count_working_memories (desk) == memories);
  assert_counted (COUNT (CONTEXT_WAITS) == waits);
}

/* After new caps, the base class goes on only once every pad has a further frame. */
static void
check_after_new_caps (Desk *desk, const char *what)
{
  desk_push (desk);
  desk_check (desk, what);
  desk_check_next (desk, what);
}

static void
pads_come_go_and_change_while_playing (void)
{
  g_autoptr (Desk) desk = desk_new ("NV12 150x76 " HD, "");
  DeskInput *first = desk_add (desk, "NV12 100x60 " HD, "");
  DeskInput *second = desk_add (desk, "RGBA 50x40", "xpos=70");

  desk_check (desk, "two");
  guint64 compiles = compiles_of (desk);
  desk_remove (desk, second);
  desk_check (desk, "one has gone");
  desk_add (desk, "BGRA 30x30", "xpos=20 ypos=20");
  desk_check (desk, "another has come");
  desk_change_caps (first, "NV12 64x90 colorimetry=bt601 chroma-site=jpeg");
  check_after_new_caps (desk, "another size and matrix");
  desk_change_caps (first, "RGBA 120x20");
  check_after_new_caps (desk, "another format");
  desk_remove (desk, first);
  desk_check (desk, "the first has gone");
  assert_equals_uint64 (compiles_of (desk), compiles);
}

/* The first input sends nothing meanwhile, so it cannot be the mixing thread that compiles. */
static void
a_new_format_is_compiled_on_its_own_thread (void)
{
  g_autoptr (Desk) desk = desk_new ("NV12 150x76 " HD, "");
  DeskInput *first = desk_add (desk, "NV12 100x60 " HD, "");

  desk_check (desk, "one");
  guint64 compiles = compiles_of (desk);
  DeskInput *second = desk_add (desk, "RGBA 50x40", "xpos=70");
  first->is_silent = TRUE;
  desk_push (desk);
  while (compiles_of (desk) == compiles)
    g_usleep (1000);

  first->is_silent = FALSE;
  second->is_silent = TRUE;
  desk->n_frames--;
  desk_check (desk, "two");
  assert_equals_uint64 (compiles_of (desk), compiles + 1);
}

static void
a_slower_input_keeps_its_old_caps_until_its_next_frame (void)
{
  g_autoptr (Desk) desk = desk_new ("RGBA 60x40", "");
  DeskInput *slow = desk_add (desk, "RGBA 30x30", "");

  desk_add (desk, "RGBA 20x20", "xpos=40");
  slow->next = ref_frame_to_buffer (slow->frame);
  GST_BUFFER_DURATION (slow->next) = GST_SECOND / 10;
  g_autoptr (RefFrame) first = desk_run (desk);

  desk_change_caps (slow, "RGBA 16x38");
  slow->next = ref_frame_to_buffer (slow->frame);
  GST_BUFFER_PTS (slow->next) = GST_SECOND / 10;
  for (int frame = 1; frame < 3; frame++) {
    g_autoptr (RefFrame) again = desk_run (desk);

    assert_same_samples (again, first, "the old frame");
    slow->is_silent = TRUE;
  }
  desk_push (desk);
  slow->is_silent = FALSE;
  desk_check (desk, "the new frame");
}

static void
an_input_that_ends_or_has_a_gap_is_left_out (void)
{
  g_autoptr (Desk) desk = desk_new ("RGBA 60x40", "");
  DeskInput *brief = desk_add (desk, "RGBA 30x30", "");
  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (brief->source), "source");

  desk_add (desk, "RGBA 20x20", "xpos=20");
  desk_check (desk, "both");
  brief->next = gst_buffer_new ();
  GST_BUFFER_FLAG_SET (brief->next, GST_BUFFER_FLAG_GAP);
  g_autoptr (RefFrame) with_gap = desk_run (desk);
  desk_check (desk, "both again");

  gst_app_src_end_of_stream (GST_APP_SRC (source));
  brief->is_silent = TRUE;
  g_autoptr (RefFrame) after_end = desk_run (desk);
  desk_set (brief->pad, "alpha=0");
  g_auto (RefCanvas) expected = desk_draw (desk, after_end, 0);
  assert_matches_canvas (with_gap, &expected, "a gap");
  assert_matches_canvas (after_end, &expected, "the end");
}

static gboolean
pull_is_red (Playback *playback)
{
  g_autoptr (GstSample) sample =
      gst_app_sink_pull_sample (GST_APP_SINK (child_named (playback, "sink")));

  fail_unless (sample != NULL);
  return gst_buffer_memcmp (gst_sample_get_buffer (sample), 0, "\xff\0\0\xff", 4) == 0;
}

/* If the mix waited for the stalled input, this would not end. */
static void
a_live_input_that_stalls_does_not_hold_the_others (void)
{
  g_autoptr (Playback) playback = playback_new (
      "cudamix name=mix latency=100000000 ! "
      "video/x-raw(memory:CUDAMemory),format=RGBA,width=32,height=16 ! "
      "cudapipedownload ! appsink name=sink sync=false max-buffers=1 "
      "videotestsrc is-live=true pattern=blue ! video/x-raw,format=RGBA,width=32,height=16 ! "
      "cudapipeupload ! mix. "
      "videotestsrc is-live=true pattern=red ! video/x-raw,format=RGBA,width=16,height=16 ! "
      "valve name=valve ! cudapipeupload ! mix.");

  gst_element_set_state (playback, GST_STATE_PLAYING);
  while (!pull_is_red (playback))
    ;
  g_object_set (child_named (playback, "valve"), "drop", TRUE, NULL);
  for (int frame = 0; frame < 10; frame++)
    fail_unless (pull_is_red (playback), "its last picture did not stay");

  playback_assert_no_error (playback);
}

static void
add_red_camera (Playback *playback, const char *format)
{
  g_autofree char *text =
      g_strdup_printf ("videotestsrc is-live=true pattern=red ! "
                       "video/x-raw,format=%s,width=16,height=16 ! cudapipeupload",
          format);
  GstElement *camera = gst_parse_bin_from_description (text, TRUE, NULL);

  gst_bin_add (GST_BIN (playback), camera);
  fail_unless (gst_element_link (camera, child_named (playback, "mix")));
  gst_element_sync_state_with_parent (camera);
}

/* Adds a camera, whose compile lasts until the file NAME.held is removed. */
static void
add_held_camera (Playback *playback, const char *format, const char *name)
{
  g_autofree char *held = g_strconcat (name, ".held", NULL);

  scratch_write (name, "");
  add_red_camera (playback, format);
  while (!g_file_test (held, G_FILE_TEST_EXISTS))
    fail_if (pull_is_red (playback));
}

/* If the mix waited for a compile that is held, this would not end. */
static void
a_live_mix_goes_on_while_several_inputs_compile (void)
{
  const char *compiler = scratch_write ("c++",
      "#!/bin/sh\nfor name in one two; do\n if mv $name $name.held 2>/dev/null; then\n"
      "  while [ -e $name.held ]; do sleep 0.02; done\n fi\ndone\nexec c++ \"$@\"\n");

  require_emulator ();
  use_empty_cache ();
  fail_unless (chmod (compiler, 0700) == 0 && chdir (scratch_path ("")) == 0);
  g_setenv ("CUDAPIPE_EMULATOR_CXX", compiler, TRUE);
  g_unsetenv ("CUDAPIPE_EMULATOR_CACHE");
  g_autoptr (Playback) playback = playback_new (
      "cudamix name=mix latency=100000000 ! "
      "video/x-raw(memory:CUDAMemory),format=RGBA,width=32,height=16 ! "
      "cudapipedownload ! appsink name=sink sync=false max-buffers=1 "
      "videotestsrc is-live=true pattern=blue ! video/x-raw,format=RGBA,width=32,height=16 ! "
      "cudapipeupload ! mix.");

  gst_element_set_state (playback, GST_STATE_PLAYING);
  fail_if (pull_is_red (playback));
  add_held_camera (playback, "RGB", "one");
  add_red_camera (playback, "RGB");
  for (gint64 end = g_get_monotonic_time () + G_USEC_PER_SEC; g_get_monotonic_time () < end;)
    fail_if (pull_is_red (playback));

  add_held_camera (playback, "NV12", "two");
  fail_unless (unlink ("one.held") == 0);
  while (!pull_is_red (playback))
    ;
  fail_unless (unlink ("two.held") == 0);
  playback_assert_no_error (playback);
}

static void
an_input_on_another_gpu_is_moved_in (void)
{
  g_setenv ("CUDAPIPE_EMULATOR_DEVICES", "2", TRUE);
  require_emulator ();
  g_autoptr (Desk) desk = desk_new ("RGBA 60x40", "cuda-device-id=0");
  DeskInput *far = desk_add_through (desk, "cudapipeupload cuda-device-id=1", "RGBA 32x30", "");

  desk_add (desk, "RGBA 20x20", "xpos=20");
  desk_check (desk, "the first frame");
  far->next = ref_frame_to_buffer (far->frame);
  GST_BUFFER_DURATION (far->next) = GST_SECOND;
  desk_check (desk, "a frame that lasts");
  gint64 moved = COUNT (BYTES_PEER) + COUNT (BYTES_BOUNCED);
  desk_check (desk, "the same frame again");
  assert_counted (moved >= 2 * 32 * 30 * 4 && COUNT (BYTES_PEER) + COUNT (BYTES_BOUNCED) == moved);
}

/* Caps can say CUDA memory of a frame that is in system memory, with any stride. */
static void
an_input_that_is_not_on_the_gpu_is_uploaded (void)
{
  g_autoptr (Desk) desk = desk_new ("RGBA 60x40", "");
  DeskInput *input = desk_add_through (desk, "identity", "RGBA 33x30", "xpos=5");
  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (input->source), "source");
  g_autoptr (GstCaps) caps = caps_from_shorthand ("RGBA 33x30");

  gst_caps_set_features_simple (caps, gst_caps_features_from_string ("memory:CUDAMemory"));
  g_object_set (source, "caps", caps, NULL);
  desk_check (desk, "system memory");
  assert_equals_uint64 (stat_of_child (desk->playback, "mix", "slow-frames"), 1);
}

static void
the_largest_input_gives_the_format_and_the_fastest_the_rate (void)
{
  g_autoptr (Playback) playback = playback_new (
      "cudamix name=mix sink_0::xpos=90 ! cudapipedownload ! appsink name=sink sync=false "
      "videotestsrc num-buffers=6 ! video/x-raw,format=RGBA,width=20,height=20,framerate=60/1 ! "
      "cudapipeupload ! mix. "
      "videotestsrc num-buffers=1 ! video/x-raw,format=NV12,width=64,height=48,framerate=10/1,"
      "colorimetry=bt709,chroma-site=mpeg2 ! cudapipeupload ! mix.");
  g_autoptr (GstCaps) expected = gst_caps_from_string (
      "video/x-raw,format=NV12,width=110,height=48,"
      "framerate=60/1,colorimetry=bt709,chroma-site=mpeg2,interlace-mode=progressive");
  guint n_frames = 0;

  gst_element_set_state (playback, GST_STATE_PLAYING);
  for (GstSample *sample;
       (sample = gst_app_sink_pull_sample (GST_APP_SINK (child_named (playback, "sink"))));
       n_frames++) {
    fail_unless (gst_caps_is_subset (gst_sample_get_caps (sample), expected), "%s",
        gst_caps_to_string (gst_sample_get_caps (sample)));
    gst_sample_unref (sample);
  }
  playback_assert_no_error (playback);
  assert_equals_int (n_frames, 6);
}

static void
a_mixed_stream_is_flagged_frame_by_frame (void)
{
  g_autoptr (Desk) desk = desk_new (NULL, "");
  DeskInput *input = desk_add (desk, "RGBA 40x30 interlace-mode=mixed", "height=18");
  const GstVideoBufferFlags both = GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF;
  const GstVideoBufferFlags flags[] = { both, 0, GST_VIDEO_BUFFER_FLAG_INTERLACED };

  for (guint i = 0; i < G_N_ELEMENTS (flags); i++) {
    input->next = ref_frame_to_buffer (input->frame);
    input->frame->interlaced = flags[i] != 0;
    GST_BUFFER_FLAG_SET (input->next, flags[i]);
    desk_check (desk, "mixed");
    assert_equals_int (GST_BUFFER_FLAGS (gst_sample_get_buffer (desk->sample)) & both, flags[i]);
  }
}

static void
fields_that_cannot_be_kept_are_refused (void)
{
  g_autoptr (Desk) turned = desk_new (NULL, "");
  desk_add (turned, "RGBA 40x30 interlace-mode=interleaved", "video-direction=90r");
  g_autofree char *turn = desk_refusal (turned);
  assert_contains (turn, "sink_0: Interlaced frames cannot be given a quarter turn");

  g_autoptr (Desk) desk = desk_new ("RGBA interlace-mode=progressive", "");
  g_autoptr (GstCaps) fields = gst_caps_from_string ("video/x-raw(ANY),interlace-mode=interleaved");
  g_autoptr (GstCaps) offered = gst_pad_query_caps (desk_add (desk, "RGBA 8x8", "")->pad, fields);
  fail_unless (gst_caps_is_empty (offered));
}

static void
it_takes_64_pads_and_no_more (void)
{
  g_autoptr (Desk) desk = desk_new ("RGBA 70x66", "");

  for (int i = 0; i < 64; i++)
    desk_set (desk_add (desk, "RGBA 12x12", "")->pad, "xpos=%d ypos=%d width=%d", i % 8 * 8,
        i / 8 * 8, 9 + i % 5);
  desk_set (((DeskInput *) desk->inputs->pdata[40])->pad,
      "xpos=0 ypos=0 width=64 height=32 operator=source");
  fail_if (gst_element_request_pad_simple (desk->mix, "sink_%u"));
  g_autofree char *warnings = desk_warnings (desk);
  assert_contains (warnings, "at most 64 inputs");
  desk_check (desk, "64 pads");
}

static void
an_output_past_the_limits_is_refused (void)
{
  g_autoptr (Desk) desk = desk_new ("RGBA", "");

  desk_add (desk, "RGBA 8x8", "width=32768 height=32768");
  g_autofree char *text = desk_refusal (desk);
  assert_contains (text, "32768x32768");

  g_autoptr (Playback) still = playback_new (
      "videotestsrc ! cudapipeupload ! cudamix ! video/x-raw(ANY),framerate=0/1 ! fakesink");
  g_autofree char *rate = playback_fail (still);
  assert_contains (rate, "A mix needs a frame rate");
}

static void
its_children_are_its_pads_and_effects (void)
{
  g_autoptr (Desk) desk = desk_new (NULL, "effects=invert");
  g_autoptr (GString) names = g_string_new (NULL);

  desk_add (desk, "RGBA 8x8", "");
  for (guint i = 0; i < gst_child_proxy_get_children_count (GST_CHILD_PROXY (desk->mix)); i++) {
    g_autoptr (GObject) child = gst_child_proxy_get_child_by_index (GST_CHILD_PROXY (desk->mix), i);
    g_string_append_printf (names, "%s ", GST_OBJECT_NAME (child));
  }
  assert_equals_string (names->str, "sink_0 invert ");
}

TEST_MAIN (TEST (animation_compiles_and_allocates_nothing),
    TEST (pads_come_go_and_change_while_playing), TEST (a_new_format_is_compiled_on_its_own_thread),
    TEST (a_slower_input_keeps_its_old_caps_until_its_next_frame),
    TEST (an_input_that_ends_or_has_a_gap_is_left_out),
    TEST (a_live_input_that_stalls_does_not_hold_the_others),
    TEST (a_live_mix_goes_on_while_several_inputs_compile),
    TEST (an_input_on_another_gpu_is_moved_in), TEST (an_input_that_is_not_on_the_gpu_is_uploaded),
    TEST (the_largest_input_gives_the_format_and_the_fastest_the_rate),
    TEST (a_mixed_stream_is_flagged_frame_by_frame), TEST (fields_that_cannot_be_kept_are_refused),
    TEST (it_takes_64_pads_and_no_more), TEST (an_output_past_the_limits_is_refused),
    TEST (its_children_are_its_pads_and_effects))
