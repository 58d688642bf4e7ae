/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The cudapipe command. */
#include "support/scratch.h"
#include "support/suite.h"

#include <sys/wait.h>

#define KERNELS "'" SOURCE_DIR "/tests/kernels/'"

/* Runs it in the scratch folder. `words` must be in its output, or on failure in its errors. */
static void
assert_says (const char *arguments, int expected_status, const char *words)
{
  g_autofree char *line = g_strconcat ("'" BUILD_DIR "/tools/command/cudapipe' ", arguments, NULL);
  g_autofree char *output = NULL;
  g_autofree char *errors = NULL;
  g_autoptr (GError) error = NULL;
  int status;

  fail_unless (chdir (scratch_path ("")) == 0);
  assert_ok (g_spawn_command_line_sync (line, &output, &errors, &status, &error));
  if (strstr (errors, "needs NVRTC") && !g_getenv ("GST_CUDA_NVRTC_LIBNAME"))
    skip_test ("needs NVRTC");
  fail_unless (WIFEXITED (status) && WEXITSTATUS (status) == expected_status, "%s: %.2000s",
      arguments, errors);
  assert_contains (expected_status ? errors : output, words);
}

static void
effects_are_listed (void)
{
  assert_says ("effects", 0, "\nwarp: ");
  assert_says ("effects blur", 0, "sigma = 2 (a number from 0 to 20)");
  assert_says ("effects blurr", 1, "the effects are autolevels");
}

static void
bad_usage_is_explained (void)
{
  assert_says ("--help", 0, "Usage:");
  assert_says ("", 2, "Usage:");
  assert_says ("chek a.cu", 2, "no such command");
  assert_says ("compile a.cu", 2, "Usage:");
}

static void
files_are_checked (void)
{
  scratch_write ("caf\xc3\xa9.cu",
      "__device__ float4 pixel (float4 c, Position at, Params p) { return typo; }");
  scratch_write ("a.cube", "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n");

  assert_says ("check " KERNELS "gain.cu", 0, "a pixel kernel\n  gain = 1 (a number from 0 to 8)");
  assert_says ("check caf\xc3\xa9.cu", 1, "typo");
  assert_says ("check a.cube", 0, "a 1D table of size 2");
  assert_says ("check a.cube absent.png", 1, "absent.png");
  assert_says ("check --arch 12 " KERNELS "gain.cu", 1, "It knows");
}

static void
frame_kernels_are_compiled (void)
{
  hide_emulated_nvrtc ();
  assert_says ("compile " KERNELS "mirror-runs.cu -o k.ptx", 0, "");
  assert_says ("check k.ptx", 0, "a precompiled frame kernel\n  lift = 0");
  assert_says ("compile " KERNELS "mirror-runs.cu --arch 86 -o k.cubin", 0, "");
  assert_says ("check k.cubin", 0, "a precompiled frame kernel\n  lift = 0");

  assert_says ("compile " KERNELS "mirror-runs.cu -o k.cubin", 1, "--arch");
  assert_says ("compile " KERNELS "gain.cu -o k.ptx", 1, "not a frame kernel");
}

#define FRAME(bounds, body) \
  "extern \"C\" __global__ void " bounds " frame (Frame in, Frame out, Params p) {" body "}\n"

static void
assert_check_fails (const char *source, const char *words)
{
  scratch_write ("k.cu", source);
  assert_says ("check k.cu", 1, words);
}

static void
check_fails_where_the_run_would (void)
{
  assert_check_fails (
      "__device__ float4 absent (float4 c);\n"
      "__device__ float4 pixel (float4 c, Position at, Params p) { return absent (c); }",
      "absent");
  hide_emulated_nvrtc ();
  assert_says ("check k.cu", 1, "absent");
  assert_check_fails ("//!block 32 8\n" FRAME ("__launch_bounds__ (128)", ""),
      "its //!block has 256 threads, but its __launch_bounds__ allow 128");
  assert_says ("compile k.cu -o k.ptx", 1, "__launch_bounds__ allow 128");
  assert_check_fails ("//!block 32 32\n" FRAME ("",
                          "volatile float *row = in.row<float> (0, threadIdx.x); float kept[90];\n"
                          "for (int i = 0; i < 90; i++) kept[i] = row[i];\n"
                          "for (int i = 0; i < 90; i++) row[i] = kept[89 - i];"),
      "registers do not fit");
  assert_check_fails (
      "#if 0\n" FRAME ("", "") "#endif\n__device__ void frame (Frame, Frame, Params) {}",
      "no extern \"C\" __global__ function");
#define FILLS_BUFFER(value) \
  "//!buffer I\nconstexpr float red = 1;\n" \
  "__device__ float4 I (Image in, Position at, Params p) { return { " value \
  " }; }\n" FRAME ("", "")
  assert_check_fails (FILLS_BUFFER ("::red"), "red");
  scratch_write ("k.cu", FILLS_BUFFER ("red"));
  assert_says ("check k.cu", 0, "buffer I");

#define FILLS_SHARED FRAME ("", "__shared__ volatile char a[4096]; in.planes[0][0] = a[in.width];")
  assert_check_fails ("//!shared 228353\n" FILLS_SHARED, "needs 232449 bytes of shared memory");
  scratch_write ("k.cu", "//!shared 228352\n" FILLS_SHARED);
  assert_says ("check k.cu", 0, "a frame kernel");
  assert_says ("check --arch 86 k.cu", 1, "needs 232448 bytes");
}

/* The second time too, when a cache might have answered. */
static void
check_shows_warnings (void)
{
  hide_emulated_nvrtc ();
  scratch_write ("k.cu", FRAME ("", "int unused;"));
  for (int i = 0; i < 2; i++)
    assert_says ("check k.cu absent.cu", 1, "k.cu(1): warning");
}

static void
info_says_which_nvrtc_an_old_gpu_needs (void)
{
  require_emulator ();
  use_empty_cache ();
  g_setenv ("CUDAPIPE_EMULATOR_DEVICE_ARCH", "61", TRUE);
  assert_says ("info", 0, "compute capability 6.1. Install NVRTC 12");
}

static void
the_emulators_code_is_never_saved_as_ptx (void)
{
  require_emulator ();
  assert_says ("compile " KERNELS "mirror-runs.cu -o k.ptx", 1, "real NVRTC");
  fail_if (g_file_test ("k.ptx", G_FILE_TEST_EXISTS));
}

static void
info_reports_what_is_there_and_what_is_not (void)
{
  on_emulator ();
  assert_says ("info", 0, "  0: ");
  assert_says ("info", 0, "cudapipeupload    cudapipe, ");
  g_setenv ("GST_CUDA_NVRTC_LIBNAME", "libnvrtc-absent.so", TRUE);
  assert_says ("info", 0, "libnvrtc-absent.so, which was not found");
}

TEST_MAIN (TEST (effects_are_listed), TEST (bad_usage_is_explained), TEST (files_are_checked),
    TEST (check_fails_where_the_run_would), TEST (check_shows_warnings),
    TEST (info_says_which_nvrtc_an_old_gpu_needs), TEST (frame_kernels_are_compiled),
    TEST (the_emulators_code_is_never_saved_as_ptx),
    TEST (info_reports_what_is_there_and_what_is_not))
