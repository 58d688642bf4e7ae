/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The emulator must run kernels as a GPU does, so the tests of results run on a GPU too. */
#include "support/driver-calls.h"

#include <nvrtc.h>

#define THREADS 128
#define BLOCKS 8
#define TABLE_SIZE 1000

#define NVRTC(name) ((__typeof__ (&(name))) find_in_nvrtc (#name))

static void *
find_in_nvrtc (const char *symbol)
{
  const char *path = g_getenv ("GST_CUDA_NVRTC_LIBNAME");
  void *library = dlopen (path ? path : "libnvrtc.so", RTLD_LAZY);

  if (!library)
    skip_test ("needs NVRTC");
  return dlsym (library, symbol);
}

/* Returns the cubin, or on failure the log. */
static char *
compile (const char *source, nvrtcResult expected)
{
  const char *header = "#define FROM_HEADER 100\n", *header_name = "nested/header.cuh";
  int major, minor;
  nvrtcProgram program;
  size_t size;

  on_emulator ();
  enter_primary_context (0);
  assert_cuda (cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
  assert_cuda (cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0);
  g_autofree char *arch = g_strdup_printf ("--gpu-architecture=sm_%d%d", major, minor);
  const char *options[] = { arch, "--std=c++17", "-DFROM_OPTION=10000" };

  fail_if (NVRTC (nvrtcCreateProgram) (&program, source, "test.cu", 1, &header, &header_name));
  nvrtcResult result = NVRTC (nvrtcCompileProgram) (program, G_N_ELEMENTS (options), options);
  fail_if ((result ? NVRTC (nvrtcGetProgramLogSize) : NVRTC (nvrtcGetCUBINSize)) (program, &size));
  char *output = g_malloc (size);
  fail_if ((result ? NVRTC (nvrtcGetProgramLog) : NVRTC (nvrtcGetCUBIN)) (program, output));
  fail_if (NVRTC (nvrtcDestroyProgram) (&program));
  fail_unless (result == expected, "%s", result ? output : "it compiled");
  return output;
}

static CUmodule module;

static CUfunction
load_kernel (const char *name)
{
  g_autofree char *source = NULL;
  CUfunction kernel;

  fail_unless (g_file_get_contents (SOURCE_DIR "/tests/kernels/emulator.cu", &source, NULL, NULL));
  g_autofree char *cubin = compile (source, NVRTC_SUCCESS);
  assert_cuda (cuModuleLoadData, &module, cubin);
  assert_cuda (cuModuleGetFunction, &kernel, module, name);
  return kernel;
}

static void
parameters_and_variables_arrive (void)
{
  CUfunction kernel = load_kernel ("look_up");
  struct {
    int values[TABLE_SIZE];
    int count;
  } table = { .count = TABLE_SIZE };
  char step = 3;
  CUdeviceptr out = allocate_on_device (sizeof table.values), offsets;
  void *parameters[] = { &table, &step, &out };
  size_t size;

  for (int i = 0; i < TABLE_SIZE; i++)
    table.values[i] = i * i;
  assert_cuda (cuModuleGetGlobal, &offsets, &size, module, "offsets");
  assert_equals_int (size, 2 * sizeof (int));
  assert_cuda (cuMemsetD32, offsets, 20, 2);
  assert_cuda (cuLaunchKernel, kernel, BLOCKS, 1, 1, THREADS, 1, 1, 0, NULL, parameters, NULL);
  step = 0;
  assert_cuda (cuMemcpyDtoH, table.values, out, sizeof table.values);
  for (int i = 0; i < TABLE_SIZE; i++)
    assert_equals_int (table.values[i], i * i + 10126);

  assert_cuda_fails (
      INVALID_VALUE, cuLaunchKernel, kernel, 1, 1, 1, THREADS + 1, 1, 1, 0, NULL, parameters, NULL);
  assert_cuda_fails (NOT_FOUND, cuModuleGetFunction, &kernel, module, "mangled");
}

static void
threads_cooperate (void)
{
  CUfunction kernel = load_kernel ("sum");
  int values[THREADS * BLOCKS], sums[4], expected = 0;
  CUdeviceptr in = allocate_on_device (sizeof values), out = allocate_on_device (sizeof sums);
  void *parameters[] = { &in, &out };

  for (int i = 0; i < THREADS * BLOCKS; i++)
    expected += values[i] = i * i % 251;
  assert_cuda (cuMemcpyHtoD, in, values, sizeof values);
  assert_cuda (cuMemsetD8, out, 0, sizeof sums);
  assert_cuda (cuLaunchKernel, kernel, BLOCKS, 1, 1, THREADS / 8, 8, 1, THREADS * sizeof (int),
      NULL, parameters, NULL);
  assert_cuda (cuMemcpyDtoH, sums, out, sizeof sums);
  for (int i = 0; i < 3; i++)
    assert_equals_int (sums[i], expected);
  assert_equals_int (sums[3], 0x11111);
}

static void
intrinsics_round_and_saturate (void)
{
  CUfunction kernel = load_kernel ("intrinsics");
  const guint32 expected[] = { 2, G_MAXINT, 0, 0x11557700, 0x3f800000, 10, 1641, 0xc4332211,
    0x7f20fd01, 260 };
  guint32 results[G_N_ELEMENTS (expected)];
  CUdeviceptr out = allocate_on_device (sizeof results);
  float half = 0.5f, huge = 1e20f;
  void *parameters[] = { &out, &half, &huge };

  assert_cuda (cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, NULL, parameters, NULL);
  assert_cuda (cuMemcpyDtoH, results, out, sizeof results);
  for (guint i = 0; i < G_N_ELEMENTS (expected); i++)
    assert_equals_int (results[i], expected[i]);
}

static void
assert_breaks_cuda (CUfunction kernel, CUdeviceptr out, CUresult error)
{
  void *parameters[] = { &out };

  require_leave_to_fault ();
  assert_cuda (cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, NULL, parameters, NULL);
  assert_equals_int (CUDA (cuStreamSynchronize) (NULL), error);
  assert_equals_int (CUDA (cuMemAlloc) (&out, 1), error);
  assert_cuda (cuCtxPopCurrent, NULL);
}

static void
a_null_pointer_breaks_cuda (void)
{
  assert_breaks_cuda (load_kernel ("store"), 0, CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void
a_misaligned_vector_breaks_cuda (void)
{
  CUfunction kernel = load_kernel ("store");

  assert_breaks_cuda (kernel, allocate_on_device (512) + 4, CUDA_ERROR_MISALIGNED_ADDRESS);
}

static void
a_trap_breaks_cuda (void)
{
  assert_breaks_cuda (load_kernel ("trap"), 0, CUDA_ERROR_LAUNCH_FAILED);
}

static void
an_overrun_breaks_cuda (void)
{
  require_emulator ();
  CUfunction kernel = load_kernel ("store");

  assert_breaks_cuda (kernel, allocate_on_device (512) + 512, CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void
a_small_overrun_is_seen_when_freeing (void)
{
  require_emulator ();
  CUfunction kernel = load_kernel ("store");
  CUdeviceptr out = allocate_on_device (15);
  void *parameters[] = { &out };

  assert_cuda (cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, NULL, parameters, NULL);
  assert_cuda_fails (ILLEGAL_ADDRESS, cuMemFree, out);
}

static void
another_contexts_pointer_breaks_cuda (void)
{
  require_emulator ();
  CUDAPIPE_EMULATOR (set_setting) (CUDAPIPE_EMULATOR_DEVICES, 2);
  enter_primary_context (1);
  CUdeviceptr foreign = allocate_on_device (512);

  assert_breaks_cuda (load_kernel ("store"), foreign, CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void
the_log_gives_file_and_line (void)
{
  g_autofree char *log =
      compile ("#line 2 \"my café.cu\"\n\nint x = tpyo;\n", NVRTC_ERROR_COMPILATION);

  assert_contains (log, "my café.cu(3): error: ");
  assert_contains (log, "tpyo");
}

static void
foreign_and_damaged_images_are_refused (void)
{
  require_emulator ();
  g_autofree char *cubin = compile ("", NVRTC_SUCCESS);

  assert_cuda_fails (INVALID_IMAGE, cuModuleLoadData, &module, ".version 8.0\n.target sm_75\n");
  CUDAPIPE_EMULATOR (set_setting) (CUDAPIPE_EMULATOR_DEVICE_ARCH, 80);
  assert_cuda_fails (NO_BINARY_FOR_GPU, cuModuleLoadData, &module, cubin);
  cubin[strlen (cubin) / 2] = '\0';
  assert_cuda_fails (INVALID_IMAGE, cuModuleLoadData, &module, cubin);
}

TEST_MAIN (TEST (parameters_and_variables_arrive), TEST (threads_cooperate),
    TEST (intrinsics_round_and_saturate), TEST (a_null_pointer_breaks_cuda),
    TEST (a_misaligned_vector_breaks_cuda), TEST (a_trap_breaks_cuda),
    TEST (an_overrun_breaks_cuda), TEST (a_small_overrun_is_seen_when_freeing),
    TEST (another_contexts_pointer_breaks_cuda), TEST (the_log_gives_file_and_line),
    TEST (foreign_and_damaged_images_are_refused))
