/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GL memory in and out. On a GPU no frame may cross through the host; on the emulator, with Mesa's
 * software GL, every frame does. */
#include "support/samples.h"

#include <gst/app/gstappsrc.h>
#include <gst/gl/gl.h>

#define IN_GL "video/x-raw(memory:GLMemory)"
#define N_FRAMES 12
#define FROM_GL "gldownload ! video/x-raw"
#define FRACTAL \
  "gltestsrc name=source num-buffers=12 pattern=mandelbrot ! " IN_GL ",width=162,height=91"

static void
require_gl (void)
{
  audit_at_exit ();
  require_element ("gltestsrc");
  g_setenv ("GST_GL_PLATFORM", "egl", FALSE);
  g_setenv ("GST_GL_WINDOW", "egl-device", FALSE);

  g_autoptr (GstGLDisplay) display = gst_gl_display_new ();
  g_autoptr (GstGLContext) context = gst_gl_context_new (display);
  if (!context || !gst_gl_context_create (context, NULL, NULL))
    skip_test ("needs OpenGL through EGL, such as Mesa's");
  shared_context ();
}

static void
assert_route (Playback *playback, GPtrArray *notices, const char *name, guint64 n_frames)
{
  gboolean through_host = on_emulator ();

  assert_equals_uint64 (stat_of_child (playback, name, "frames"), n_frames);
  assert_equals_uint64 (stat_of_child (playback, name, "slow-frames"), through_host ? n_frames : 0);
  assert_equals_int (notices->len, through_host);
  if (through_host)
    assert_contains ((char *) notices->pdata[0], "OpenGL frames cross through host memory");
}

/* `crossing` names the element of ours that crosses, if one does. */
static void
check_numbered (const char *frame, const char *chain, const char *crossing, guint n_frames)
{
  g_autoptr (Playback) playback =
      playback_new ("appsrc name=source format=time caps=\"video/x-raw,framerate=%d/1,%s\" ! %s ! "
                    "numberedsink name=sink hold=3",
          NUMBERED_FPS, frame, chain);
  GstAppSrc *source = GST_APP_SRC (child_named (playback, "source"));
  g_autoptr (GstCaps) caps = gst_app_src_get_caps (source);
  GPtrArray *notices = crossing ? collect_notices (playback, crossing) : NULL;

  gst_element_set_state (playback, GST_STATE_PAUSED);
  for (guint i = 0; i < n_frames; i++)
    gst_app_src_push_buffer (source, new_numbered (caps, i));
  gst_app_src_end_of_stream (source);
  playback_finish (playback);
  assert_equals_uint64 (frames_checked (playback, "sink"), n_frames);
  if (crossing)
    assert_route (playback, notices, crossing, n_frames);
}

/* Every format in the template whose pixels are whole bytes, at a width that needs padding. The
 * height is even because glupload misplaces the chroma of other frames. */
static void
check_every_format (const char *chain, const char *crossing)
{
  g_autoptr (GstElement) upload = gst_element_factory_make ("cudapipeupload", NULL);
  g_autoptr (GstCaps) all = gst_pad_get_pad_template_caps (upload->sinkpads->data);
  g_autoptr (GstCaps) textures = gst_caps_from_string (IN_GL);
  g_autoptr (GstCaps) caps = gst_caps_intersect (all, textures);
  const GValue *formats = gst_structure_get_value (gst_caps_get_structure (caps, 0), "format");

  fail_unless (gst_value_list_get_size (formats) >= 25);
  for (guint i = 0; i < gst_value_list_get_size (formats); i++) {
    const char *format = g_value_get_string (gst_value_list_get_value (formats, i));
    g_autofree char *frame = g_strdup_printf ("format=%s,width=70,height=36", format);

    GST_INFO ("%s", frame);
    if (!g_str_equal (format, "v210"))
      check_numbered (frame, chain, crossing, 6);
  }
}

static void
every_format_comes_in_from_gl (void)
{
  require_gl ();
  check_every_format ("glupload ! " IN_GL " ! " UP_AND_DOWN, "up");
}

static void
every_format_goes_out_to_gl (void)
{
  require_gl ();
  check_every_format (UP_AND_DOWN " ! " IN_GL " ! " FROM_GL, "down");
}

#define REDRAW "glcolorconvert ! " IN_GL ",format=BGRA ! glcolorconvert ! " IN_GL ",format=RGBA"

/* A control, with none of our elements. Where it fails, so will each test in which GL draws. */
static void
gl_draws_correctly_by_itself (void)
{
  require_gl ();
  check_numbered (
      "format=RGBA,width=320,height=180", "glupload ! " REDRAW " ! " FROM_GL, NULL, 100);
}

/* Past 64 frames, so that the advice on staged frames would show too. */
static void
frames_that_gl_draws_arrive_whole_and_in_order (void)
{
  const char *frame = "format=RGBA,width=320,height=180";

  require_gl ();
  check_numbered (frame, "glupload ! " REDRAW " ! queue ! " UP_AND_DOWN, "up", 100);
  check_numbered (frame, UP_AND_DOWN " ! queue ! " REDRAW " ! " FROM_GL, "down", 100);
}

static void
textures_wait_for_a_slow_kernel (void)
{
  require_gl ();
  check_numbered ("format=RGBA,width=67,height=35",
      "cudapipeupload ! cudaprocess " WITH_MASK " kernel::mask=0 kernel::pause=20000 ! "
      "cudapipedownload name=down ! " IN_GL " ! " REDRAW " ! " FROM_GL,
      "down", 8);
}

static void
rectangle_textures_work_both_ways (void)
{
  const char *frame = "format=RGBA,width=67,height=35";

  require_gl ();
  check_numbered (frame,
      "glupload ! glcolorconvert ! " IN_GL ",texture-target=rectangle ! " UP_AND_DOWN, "up", 6);
  check_numbered (frame,
      UP_AND_DOWN " ! " IN_GL ",texture-target=rectangle ! glcolorconvert ! " IN_GL
                  ",texture-target=2D ! " FROM_GL,
      "down", 6);
}

static void
a_passthrough_neighbor_finds_our_context (void)
{
  require_gl ();
  g_autoptr (Playback) playback =
      playback_new ("numberedsrc num-buffers=3 ! video/x-raw,format=RGBA ! " UP_AND_DOWN " ! " IN_GL
                    " ! gldownload ! videoconvert ! " TO_SAMPLES);
  g_autoptr (Playback) direct =
      playback_new ("numberedsrc num-buffers=3 ! video/x-raw,format=RGBA ! " TO_SAMPLES);
  g_autoptr (GPtrArray) expected = play_for_samples (direct), got = play_for_samples (playback);

  assert_similar_samples (got, expected, 0);
}

/* In the second chain, gldownload passes the textures through and has no context of its own. */
static void
gltestsrc_gives_the_pixels_that_gldownload_does (void)
{
  static const char *const chains[] = { UP_AND_DOWN, "gldownload ! " IN_GL " ! " UP_AND_DOWN };

  require_gl ();
  g_autoptr (Playback) direct = playback_new (FRACTAL " ! " FROM_GL " ! " TO_SAMPLES);
  g_autoptr (GPtrArray) expected = play_for_samples (direct);

  for (guint i = 0; i < G_N_ELEMENTS (chains); i++) {
    g_autoptr (Playback) playback = playback_new (FRACTAL " ! %s ! " TO_SAMPLES, chains[i]);
    GPtrArray *notices = collect_notices (playback, "up");
    g_autoptr (GPtrArray) got = play_for_samples (playback);

    assert_similar_samples (got, expected, 0);
    assert_route (playback, notices, "up", N_FRAMES);
  }
}

static GstPadProbeReturn
note_gl_context (GstPad *pad, GstPadProbeInfo *info, gpointer context)
{
  GstMemory *memory = gst_buffer_peek_memory (info->data, 0);

  fail_unless (gst_is_gl_memory (memory));
  fail_unless (gst_buffer_get_gl_sync_meta (info->data) != NULL);
  *(gpointer *) context = GST_GL_BASE_MEMORY_CAST (memory)->context;
  return GST_PAD_PROBE_OK;
}

static void
watch_gl_context (Playback *playback, const char *name, gpointer *context)
{
  gst_pad_add_probe (pad_of_child (playback, name, "src"), GST_PAD_PROBE_TYPE_BUFFER,
      note_gl_context, context, NULL);
}

static void
both_ends_share_one_gl_context_and_gl_is_preferred (void)
{
  gpointer before = NULL, after = NULL;

  require_gl ();
  g_autoptr (Playback) playback =
      playback_new (FRACTAL " ! " UP_AND_DOWN " ! glupload ! " FROM_GL " ! " TO_SAMPLES);

  watch_gl_context (playback, "source", &before);
  watch_gl_context (playback, "down", &after);
  g_autoptr (GPtrArray) frames = play_for_samples (playback);
  assert_equals_int (frames->len, N_FRAMES);
  fail_unless (before && before == after);
}

static void
the_applications_display_and_context_are_used (void)
{
  gpointer used = NULL;

  require_gl ();
  g_autoptr (GstGLDisplay) display = gst_gl_display_new ();
  g_autoptr (GstGLContext) own = gst_gl_context_new (display);
  g_autoptr (GstContext) for_display = gst_context_new (GST_GL_DISPLAY_CONTEXT_TYPE, TRUE);
  g_autoptr (GstContext) for_sharing = gst_context_new ("gst.gl.app_context", TRUE);
  g_autoptr (Playback) playback =
      playback_new ("numberedsrc num-buffers=3 ! " UP_AND_DOWN " ! " IN_GL " ! fakesink");

  fail_unless (gst_gl_context_create (own, NULL, NULL));
  gst_context_set_gl_display (for_display, display);
  gst_structure_set (
      gst_context_writable_structure (for_sharing), "context", GST_TYPE_GL_CONTEXT, own, NULL);
  gst_element_set_context (playback, for_display);
  gst_element_set_context (playback, for_sharing);
  watch_gl_context (playback, "down", &used);
  playback_finish (playback);
  fail_unless (GST_GL_CONTEXT (used)->display == display);
  fail_unless (gst_gl_context_can_share (used, own));
}

static void
sizes_change_and_seeks_flush_while_playing (void)
{
  require_gl ();
  g_autoptr (Playback) playback = playback_new (
      "numberedsrc ! capsfilter name=size caps=video/x-raw,format=NV12 caps-change-mode=delayed ! "
      "cudapipeupload ! cudapipedownload ! " IN_GL " ! " UP_AND_DOWN " ! numberedsink name=sink");

  playback_set_state (playback, GST_STATE_PLAYING);
  for (int i = 1; i <= 4; i++) {
    g_autoptr (GstCaps) caps = numbered_caps (i % 2 ? "RGBA" : "NV12", 50 * i, 200 / i / 2 * 2);

    g_object_set (child_named (playback, "size"), "caps", caps, NULL);
    wait_for_frames (playback, "sink", 20);
    playback_seek (playback, 1000 * i);
    wait_for_frames (playback, "sink", 5);
  }
  playback_assert_no_error (playback);
}

static void
upload_offers_a_gl_pool (void)
{
  g_autoptr (GstBufferPool) pool = NULL;

  require_gl ();
  GstHarness *harness = gst_harness_new ("cudapipeupload");
  g_autoptr (GstCaps) caps =
      gst_caps_from_string (IN_GL ",format=NV12,width=64,height=48,framerate=1/1");
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);

  gst_harness_set_src_caps (harness, gst_caps_ref (caps));
  fail_unless (gst_pad_peer_query (harness->srcpad, query));
  gst_query_parse_nth_allocation_pool (query, 0, &pool, NULL, NULL, NULL);
  fail_unless (GST_IS_GL_BUFFER_POOL (pool));
  gst_harness_teardown (harness);
}

static void
gl_caps_with_no_opengl_give_an_error (void)
{
  g_setenv ("GST_GL_PLATFORM", "none", TRUE);
  g_setenv ("GST_GL_WINDOW", "none", TRUE);
  g_autoptr (Playback) playback =
      playback_new ("numberedsrc num-buffers=3 ! " UP_AND_DOWN " ! " IN_GL " ! fakesink");
  g_autofree char *error = playback_fail (playback);

  assert_contains (error, "no OpenGL context can be made");
}

TEST_MAIN (TEST (gl_draws_correctly_by_itself), TEST (every_format_comes_in_from_gl),
    TEST (every_format_goes_out_to_gl), TEST (frames_that_gl_draws_arrive_whole_and_in_order),
    TEST (textures_wait_for_a_slow_kernel), TEST (rectangle_textures_work_both_ways),
    TEST (a_passthrough_neighbor_finds_our_context),
    TEST (gltestsrc_gives_the_pixels_that_gldownload_does),
    TEST (both_ends_share_one_gl_context_and_gl_is_preferred),
    TEST (the_applications_display_and_context_are_used),
    TEST (sizes_change_and_seeks_flush_while_playing), TEST (upload_offers_a_gl_pool),
    TEST (gl_caps_with_no_opengl_give_an_error))
