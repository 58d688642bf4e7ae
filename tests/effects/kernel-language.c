/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the real NVRTC makes of kernels that are written as CUDA programmers write. It needs no GPU:
 * the inputs are constants, so the results can be read in the PTX. */
#include "compiler/compiler.h"
#include "compiler/headers.h"
#include "effects/kernel.h"
#include "support/scratch.h"
#include "support/suite.h"

#define KERNELS SOURCE_DIR "/tests/kernels/"
#define PIXEL "__device__ float4 pixel (float4 c, Position at, Params p) { return c; }\n"

static const CudapipeNvrtc *
require_nvrtc (void)
{
  const CudapipeNvrtc *nvrtc = cudapipe_nvrtc_find (NULL, NULL, NULL);

  if (!nvrtc)
    skip_test ("needs NVRTC");
  return nvrtc;
}

static void
require_toolkit_headers (void)
{
  g_autoptr (GBytes) code =
      cudapipe_compile ("#include <math_constants.h>\n", &(CudapipeTarget){ 80, 13000 }, NULL);

  if (!code)
    skip_test ("needs the CUDA Toolkit's NVRTC and headers");
}

static CudapipeKernel *
load (const char *path)
{
  g_autoptr (GError) error = NULL;
  CudapipeKernel *kernel = cudapipe_kernel_from_file (path, NULL, &error);

  assert_ok (kernel);
  return kernel;
}

static GBytes *
compile (const char *source, GError **error)
{
  return cudapipe_compile_with (require_nvrtc (), (CudapipeCodeForm){ 80, TRUE }, source, error);
}

static GBytes *
compile_file (const char *path, GError **error)
{
  g_autoptr (CudapipeKernel) kernel = load (path);
  g_autofree char *source = cudapipe_kernel_launched_source (kernel);

  return compile (source, error);
}

/* The kernels lie in the namespaces k0, k1 and so on. `condition` must fold to true. */
static void
assert_holds (const char *const *paths, const char *condition)
{
  g_autoptr (GString) source = g_string_new ("#include <cudapipe/kernel.cuh>\n");
  g_autoptr (GError) error = NULL;

  for (guint i = 0; paths[i]; i++) {
    g_autoptr (CudapipeKernel) kernel = load (paths[i]);
    g_autofree char *scope = g_strdup_printf ("k%u", i);
    cudapipe_kernel_append_source (kernel, scope, source);
  }
  g_string_append_printf (source,
      "#define RUN(k, red) k::pixel (make_float4 (red, 0, 0, 1), {}, {})\n"
      "extern \"C\" __global__ void test (int *out) { *out = (%s) ? 123456 : 654321; }\n",
      condition);
  g_autoptr (GBytes) code = compile (source->str, &error);
  fail_unless (code != NULL, "%.2000s", error ? error->message : "");

  const char *ptx = g_bytes_get_data (code, NULL);
  fail_unless (strstr (ptx, " 123456") && !strstr (ptx, " 654321"), "%.2000s", ptx);
}

/* The last part shows that no kernel's max has replaced CUDA's for the code around it. */
static void
overloads_join_cudas_functions_in_each_fused_kernel (void)
{
  hide_emulated_nvrtc ();
  assert_holds ((const char *[]){ KERNELS "overloads.cu", KERNELS "redefinitions.cu",
                    KERNELS "overloads.cu", NULL },
      "RUN (k0, 0.625f).x == 0.625f && RUN (k0, 0).y == 0.25f && RUN (k1, 0).z == 0.75f && "
      "RUN (k2, 0.125f).x == 0.5f && max (2.0f, 3.0f) == 3");
}

static void
one_kernels_headers_do_not_reach_another (void)
{
  hide_emulated_nvrtc ();
  require_toolkit_headers ();
  assert_holds ((const char *[]){ KERNELS "ordinary.cu", KERNELS "redefinitions.cu",
                    KERNELS "ordinary.cu", NULL },
      "RUN (k1, 0).z == 0.75f");
}

static void
a_kernel_leaves_the_compilers_macros_and_packing_as_they_were (void)
{
  const char *shared_with_host = scratch_write ("k.cu",
      "#ifndef __CUDACC__\n#define __device__\n#define __global__\n#endif\n"
      "#include <stdint.h>\n#pragma pack (1)\n" PIXEL);
  const char *next = scratch_write ("next.cu", "struct Padded { char a; int b; };\n" PIXEL);

  hide_emulated_nvrtc ();
  assert_holds ((const char *[]){ shared_with_host, next, NULL }, "sizeof (k1::Padded) == 8");
}

static void
ordinary_cuda_needs_no_toolkit (void)
{
  g_autoptr (CudapipeKernel) kernel = load (KERNELS "ordinary.cu");
  g_autofree char *source = cudapipe_kernel_launched_source (kernel);
  g_autoptr (GPtrArray) options = g_ptr_array_new ();
  g_autoptr (GString) warnings = g_string_new (NULL);
  g_autoptr (GError) error = NULL;

  hide_emulated_nvrtc ();
  g_ptr_array_add (options, "--std=c++17");
  g_ptr_array_add (options, "--device-as-default-execution-space");
  g_autoptr (GBytes) code = cudapipe_nvrtc_compile (
      require_nvrtc (), source, cudapipe_headers (FALSE), options, TRUE, warnings, &error);
  fail_unless (code != NULL, "%.2000s", error ? error->message : "");
  assert_equals_string (warnings->str, "");
}

static void
toolkit_headers_can_be_included (void)
{
  const char *paths[] = { KERNELS "groups.cu",
    scratch_write ("k.cu",
        "#ifndef __CUDACC_RTC__\n#include <iostream>\n#endif\n#include <stdint.h>\n"
        "#include \"cuda.h\"\n#include \"cuda_fp16.h\"\n#include <cuda/std/cstdint>\n"
        "#include <cuda_pipeline.h>\nstatic_assert (sizeof (__half) == sizeof "
        "(uint16_t));\n" PIXEL) };

  hide_emulated_nvrtc ();
  require_toolkit_headers ();
  for (guint i = 0; i < G_N_ELEMENTS (paths); i++) {
    g_autoptr (GError) error = NULL;
    g_autoptr (GBytes) code = compile_file (paths[i], &error);
    fail_unless (code != NULL, "%.2000s", error ? error->message : "");
  }
}

static void
the_emulator_names_a_header_that_it_cannot_take (void)
{
  g_autoptr (GError) error = NULL;

  require_emulator ();
  require_toolkit_headers ();
  fail_if (compile_file (scratch_write ("k.cu", "#include <cuda_bf16.h>\n" PIXEL), &error));
  assert_contains (error->message, "the emulator cannot take <cuda_bf16.h>");
  fail_if (strchr (error->message, '\n'));
}

TEST_MAIN (TEST (overloads_join_cudas_functions_in_each_fused_kernel),
    TEST (a_kernel_leaves_the_compilers_macros_and_packing_as_they_were),
    TEST (one_kernels_headers_do_not_reach_another), TEST (ordinary_cuda_needs_no_toolkit),
    TEST (toolkit_headers_can_be_included), TEST (the_emulator_names_a_header_that_it_cannot_take))
