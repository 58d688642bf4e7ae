/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Changes while cudaprocess plays, and what it compiles and when. */
#include "cudapipe-emulator.h"
#include "reference/effects.h"
#include "support/scratch.h"

#include <gst/controller/controller.h>
#include <math.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define GAIN SOURCE_DIR "/tests/kernels/gain.cu"
#define PIXEL "__device__ float4 pixel (float4 color, Position at, Params p)"
#define FILLS_WITH(level) PIXEL "{ return make_float4 (" level ", 0, 0, 1); }\n"

/* The red that a frame of 0.2 comes out as, which must be the same all over. */
static double
next_red (Stage *stage)
{
  g_autoptr (Picture) in = picture_new (40, 20);

  for (int i = 0; i < in->width * in->height; i++)
    in->pixels[i] = (Color){ { 0.2, 0.2, 0.2, 1 } };
  g_autoptr (Picture) out = stage_run (stage, in);
  for (int i = 0; i < in->width * in->height; i++)
    in->pixels[i] = out->pixels[0];
  assert_pictures_close (out, in, 0);
  return round (out->pixels[0].c[0] * 1000) / 1000;
}

/* Frames keep coming, each as it was before, until the change arrives. */
static void
await_change (Stage *stage, double before, double after)
{
  for (double red; (red = next_red (stage)) != after; g_usleep (10000)) {
    g_autofree char *complaint =
        stage_pop_complaint (stage, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR);
    assert_equals_float (red, before);
    fail_if (complaint, "%.2000s", complaint);
  }
  assert_equals_float (next_red (stage), after);
}

static void
await_warning (Stage *stage, double red, const char *words)
{
  g_autofree char *warning = NULL;

  for (; !(warning = stage_pop_complaint (stage, GST_MESSAGE_WARNING)); g_usleep (10000))
    assert_equals_float (next_red (stage), red);
  assert_contains (warning, words);
  assert_equals_float (next_red (stage), red);
}

/* Each compile leaves a file, on a GPU as on the emulator. */
static guint
count_files (const char *folder)
{
  g_autoptr (GDir) listing = g_dir_open (folder, 0, NULL);
  guint count = 0;

  while (listing && g_dir_read_name (listing))
    count++;
  return count;
}

static void
ramp_gain (Stage *stage)
{
  g_autoptr (GstControlSource) source = gst_interpolation_control_source_new ();
  g_autoptr (GstObject) child =
      GST_OBJECT (gst_child_proxy_get_child_by_name (GST_CHILD_PROXY (stage->process), "kernel"));

  g_object_set (source, "mode", GST_INTERPOLATION_MODE_LINEAR, NULL);
  gst_timed_value_control_source_set ((GstTimedValueControlSource *) source, 0, 0);
  gst_timed_value_control_source_set (
      (GstTimedValueControlSource *) source, 1600 * STAGE_FRAME_DURATION, 8);
  gst_object_add_control_binding (
      child, gst_direct_control_binding_new_absolute (child, "gain", source));
}

static void
values_change_on_the_next_frame_and_compile_nothing (void)
{
  const char *cache = use_empty_cache ();
  g_autoptr (Stage) stage = stage_new ("kernel", GAIN, NULL);

  assert_equals_float (next_red (stage), 0.2);
  guint compiled = count_files (cache);
  fail_unless (compiled > 0);

  for (int gain = 0; gain <= 5; gain++) {
    gst_child_proxy_set (GST_CHILD_PROXY (stage->process), "kernel::gain", (double) gain, NULL);
    assert_equals_float (next_red (stage), 0.2 * gain);
  }
  ramp_gain (stage);
  for (int i = 0; i < 5; i++) {
    double expected = stage->n_pushed / 1000.0;
    assert_equals_float (next_red (stage), expected);
  }
  assert_equals_int (count_files (cache), compiled);
}

static void
each_property_swaps_between_frames (void)
{
  g_autoptr (Stage) stage = stage_new ("watch", FALSE, NULL);

  assert_equals_float (next_red (stage), 0.2);
  g_object_set (stage->process, "effects", "invert", NULL);
  await_change (stage, 0.2, 0.8);

  g_object_set (stage->process, "kernel-source", FILLS_WITH ("color.x / 2"), NULL);
  await_change (stage, 0.8, 0.4);

  g_object_set (stage->process, "kernel", GAIN, NULL);
  await_change (stage, 0.4, 0.8);
  gst_child_proxy_set (GST_CHILD_PROXY (stage->process), "kernel::gain", 0.75, NULL);

  g_object_set (stage->process, "effects", "blur", NULL);
  await_change (stage, 0.6, 0.15);

  g_object_set (stage->process, "effects", NULL, "kernel", NULL, NULL);
  await_change (stage, 0.15, 0.2);
}

static void
a_broken_edit_warns_and_the_old_kernel_goes_on (void)
{
  const char *path = scratch_write ("k.cu", "#include \"level.h\"\n" FILLS_WITH ("LEVEL"));

  scratch_write ("level.h", "#define LEVEL 0.1f");
  g_autoptr (Stage) stage = stage_new ("kernel", path, "watch", TRUE, NULL);
  assert_equals_float (next_red (stage), 0.1);

  scratch_write ("level.h", "#define LEVEL 0.3f");
  await_change (stage, 0.1, 0.3);

  scratch_write ("k.cu", FILLS_WITH ("typo"));
  await_warning (stage, 0.3, "typo");
  g_object_set (stage->process, "effects", "blurr", NULL);
  await_warning (stage, 0.3, "unknown effect");

  scratch_write ("k.cu", FILLS_WITH ("0.5f"));
  await_change (stage, 0.3, 0.5);
}

static void
a_control_source_survives_new_declarations (void)
{
  g_autoptr (Stage) stage = stage_new ("kernel", GAIN, NULL);

  ramp_gain (stage);
  g_object_set (stage->process, "kernel-source",
      "//!param int other = 1\n//!param float gain = 1 [0, 9]\n" FILLS_WITH ("0.5f + p.gain / 5"),
      NULL);
  for (gboolean swapped = FALSE; !swapped; g_usleep (50000)) {
    double ramp = stage->n_pushed / 1000.0, red = next_red (stage);
    swapped = red != ramp;
    assert_equals_float (red, swapped ? 0.5 + ramp : ramp);
  }
}

/* Each compile is held until a frame has gone by, so one on the streaming thread would never end.
 */
static void
no_frame_waits_for_a_compile (void)
{
  const char *compiler = scratch_write ("c++",
      "#!/bin/sh\nif [ -e armed ]; then\n touch held\n"
      " while [ -e held ]; do sleep 0.02; done\nfi\nexec c++ \"$@\"\n");
  guint n_held = 0;

  require_emulator ();
  use_empty_cache ();
  fail_unless (chmod (compiler, 0700) == 0 && chdir (scratch_path ("")) == 0);
  g_setenv ("CUDAPIPE_EMULATOR_CXX", compiler, TRUE);
  g_unsetenv ("CUDAPIPE_EMULATOR_CACHE");
  g_autoptr (Stage) stage = stage_new ("kernel", GAIN, NULL);
  assert_equals_float (next_red (stage), 0.2);

  scratch_write ("armed", "");
  g_object_set (stage->process, "effects", "invert; sharpen; blur", NULL);
  for (gboolean swapped = FALSE; !swapped; g_usleep (10000)) {
    gboolean held = g_file_test ("held", G_FILE_TEST_EXISTS);
    swapped = next_red (stage) == 0.8;
    n_held += held && unlink ("held") == 0;
  }
  fail_unless (n_held > 0);
}

static void
elements_in_a_context_share_their_code (void)
{
  require_emulator ();
  g_autoptr (Stage) plain = stage_new ("kernel", GAIN, NULL);
  assert_equals_float (next_red (plain), 0.2);
  gint64 loads = CUDAPIPE_EMULATOR (get_calls) ("cuModuleLoadData");

  g_autoptr (Stage) doubled = stage_new ("kernel", GAIN, "kernel::gain", 2.0, NULL);
  assert_equals_float (next_red (doubled), 0.4);
  assert_equals_float (next_red (plain), 0.2);
  assert_equals_int (CUDAPIPE_EMULATOR (get_calls) ("cuModuleLoadData"), loads);
}

/* Runs the kernel in a new process. TRUE if that had to load a compiler. */
static gboolean
process_compiles (const char *kernel, double red)
{
  int status;
  pid_t child = fork ();

  if (child == 0) {
    g_autofree char *maps = NULL;
    Stage *stage = stage_new ("kernel", kernel, NULL);
    gboolean right = next_red (stage) == red;
    /* libgstcuda may load NVRTC for itself, but only a compile brings in the built-ins. */
    g_file_get_contents ("/proc/self/maps", &maps, NULL, NULL);
    gboolean compiled = on_emulator () ? CUDAPIPE_EMULATOR (get_calls) ("nvrtcCompileProgram") > 0
                                       : strstr (maps, "libnvrtc-builtins") != NULL;
    _exit (right ? 10 + compiled : 1);
  }
  waitpid (child, &status, 0);
  if (status == 0)
    skip_test ("there is no CUDA driver; use cudapipe-emulate");
  fail_unless (WIFEXITED (status) && WEXITSTATUS (status) >= 10);
  return WEXITSTATUS (status) == 11;
}

static void
the_cache_serves_later_processes (void)
{
  const char *cache = use_empty_cache ();
  const char *path = scratch_write ("k.cu", "#include \"level.h\"\n" FILLS_WITH ("LEVEL"));

  scratch_write ("level.h", "#define LEVEL 0.1f");
  fail_unless (process_compiles (path, 0.1));
  fail_if (process_compiles (path, 0.1));

  scratch_write ("level.h", "#define LEVEL 0.3f");
  fail_unless (process_compiles (path, 0.3));

  g_autoptr (GDir) listing = g_dir_open (cache, 0, NULL);
  for (const char *name; (name = g_dir_read_name (listing));) {
    g_autofree char *entry = g_build_filename (cache, name, NULL);
    fail_unless (truncate (entry, 100) == 0);
  }
  fail_unless (process_compiles (path, 0.3));
  fail_if (process_compiles (path, 0.3));
}

TEST_MAIN (TEST (values_change_on_the_next_frame_and_compile_nothing),
    TEST (each_property_swaps_between_frames),
    TEST (a_broken_edit_warns_and_the_old_kernel_goes_on),
    TEST (a_control_source_survives_new_declarations), TEST (no_frame_waits_for_a_compile),
    TEST (elements_in_a_context_share_their_code), TEST (the_cache_serves_later_processes))
