/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a machine with no driver, or no GPU, sees. */
#include "support/playback.h"
#include "support/scratch.h"

/* Runs a GStreamer tool for which libcuda.so.1 cannot be loaded, and gives all that it printed. */
static char *
run_without_driver (const char *command, gboolean should_succeed)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  skip_test ("GStreamer's tools cannot load a plugin that was built with a sanitizer");
#endif
  g_autofree char *folder = g_path_get_dirname (scratch_write ("libcuda.so.1", ""));
  g_autofree char *libraries = g_strjoin (":", folder, g_getenv ("LD_LIBRARY_PATH"), NULL);
  g_autofree char *out = NULL, *err = NULL;
  g_autoptr (GError) error = NULL;
  int status = 0;

  g_setenv ("LD_LIBRARY_PATH", libraries, TRUE);
  g_setenv ("GST_REGISTRY_1_0", scratch_path ("registry"), TRUE);
  g_setenv ("GST_PLUGIN_SYSTEM_PATH_1_0", "", TRUE);
  assert_ok (g_spawn_command_line_sync (command, &out, &err, &status, &error));
  fail_unless (
      WIFEXITED (status) && (status == 0) == should_succeed, "%s: %s%s", command, out, err);
  return g_strconcat (out, err, NULL);
}

static void
gst_inspect_explains_every_element (void)
{
  static const char *const elements[] = { "cudaupload", "cudadownload", "cudapipeupload",
    "cudapipedownload", "cudaprocess" };
  g_autofree char *list = run_without_driver ("gst-inspect-1.0 cudapipe", TRUE);

  for (guint i = 0; i < G_N_ELEMENTS (elements); i++) {
    g_autofree char *command = g_strconcat ("gst-inspect-1.0 ", elements[i], NULL);
    g_autofree char *page = run_without_driver (command, TRUE);

    assert_contains (list, elements[i]);
    assert_contains (page, "memory:CUDAMemory");
    assert_contains (page, "cuda-device-id");
    assert_contains (page, "cuda-device-uuid");
    fail_if (strstr (page, "CRITICAL") || strstr (page, "WARNING"), "%s", page);
  }
}

static void
starting_says_that_the_driver_is_missing (void)
{
  g_autofree char *output = run_without_driver ("gst-launch-1.0 cudaupload ! cudadownload", FALSE);

  assert_contains (output, "The NVIDIA driver is not installed");
  assert_contains (output, "cudapipe-emulate");
}

static void
starting_says_that_there_is_no_gpu (void)
{
  g_setenv ("CUDA_VISIBLE_DEVICES", "", TRUE);
  if (on_emulator ())
    CUDAPIPE_EMULATOR (set_setting) (CUDAPIPE_EMULATOR_DEVICES, 0);
  g_autoptr (Playback) playback = playback_new ("numberedsrc ! " UP_AND_DOWN " ! numberedsink");
  g_autofree char *error = playback_fail (playback);

  assert_contains (error, "CUDA_ERROR_NO_DEVICE");
  assert_contains (error, "cudapipe-emulate");
}

static void
loading_the_plugin_calls_no_cuda (void)
{
  require_emulator ();
  g_autoptr (Playback) playback = playback_new (UP_AND_DOWN);
  g_autoptr (GstCaps) caps = gst_pad_query_caps (pad_of_child (playback, "up", "sink"), NULL);

  fail_if (gst_caps_is_empty (caps));
  assert_equals_int64 (ledger_calls (NULL), 0);
}

TEST_MAIN (TEST (gst_inspect_explains_every_element),
    TEST (starting_says_that_the_driver_is_missing), TEST (starting_says_that_there_is_no_gpu),
    TEST (loading_the_plugin_calls_no_cuda))
