/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Has the toolkit's NVRTC compile the launches that cudaprocess would make. It needs no GPU, and
 * finds what the emulator's more tolerant compiler lets through. It also sees that they
 * fit the cards that users have, in registers and shared memory. */
#include "compiler/headers.h"
#include "render/pass-source.h"
#include "render/program.h"
#include "support/ledger.h"

#define VIDEO(format, size) "video/x-raw,format=" format "," size
#define HD "width=1920,height=1080"
#define SMALL "width=640,height=360"

/* ptxas spills a few registers by choice, where that lets another block fit. */
#define MAX_SPILLED_BYTES 64
#define MAX_REGISTERS_IN_BLOCK 65536
#define MAX_SHARED_BYTES (48 << 10)

static const CudapipeTarget target = { 120, 13000 };
static const int architectures[] = { 75, 86, 120 };

static CudapipeRequest
make_request (const char *from, const char *to, CudapipeMethod method)
{
  g_autoptr (GstCaps) in_caps = gst_caps_from_string (from);
  g_autoptr (GstCaps) out_caps = gst_caps_from_string (to);
  g_autoptr (GError) error = NULL;
  CudapipeRequest request = { .options = { method, .antialias = TRUE,
                                  .tone_map = CUDAPIPE_TONE_MAP_BT2390, .std = { 1, 1, 1 } } };
  CudapipeLayout in, out;

  assert_ok (cudapipe_layout_from_caps (&in, in_caps, &error));
  assert_ok (cudapipe_layout_from_caps (&out, out_caps, &error));
  assert_ok (cudapipe_request_set_caps (&request, &in, in_caps, &out, out_caps, &error));
  assert_ok (cudapipe_request_place (&request, &(GstVideoRectangle){ 0, 0, in.width, in.height },
      &(CudapipeFraming){ .add_borders = TRUE }, &in.info, &out.info, &error));
  return request;
}

/* The largest number in ptxas's report that these words follow. */
static guint64
read_figure (const char *report, const char *words)
{
  guint64 most = 0;

  for (const char *found = report; (found = strstr (found, words)); found++) {
    const char *digits = found;

    while (digits > report && g_ascii_isdigit (digits[-1]))
      digits--;
    most = MAX (most, g_ascii_strtoull (digits, NULL, 10));
  }
  return most;
}

static void
assert_fits (const CudapipePass *pass, const char *source, int architecture, const char *what)
{
  g_autoptr (GPtrArray) options = g_ptr_array_new ();
  g_autofree char *for_card = g_strdup_printf ("--gpu-architecture=sm_%d", architecture);
  g_autoptr (GString) report = g_string_new (NULL);
  g_autoptr (GError) error = NULL;
  const char *const flags[] = { "--std=c++17", "--device-as-default-execution-space",
    "--diag-error=940", "--ptxas-options=--verbose", for_card };

  for (guint i = 0; i < G_N_ELEMENTS (flags); i++)
    g_ptr_array_add (options, (char *) flags[i]);
  g_autoptr (GBytes) code = cudapipe_nvrtc_compile (cudapipe_compiler_for_target (&target, NULL),
      source, cudapipe_headers (FALSE), options, FALSE, report, &error);
  fail_unless (code != NULL, "%.2000s", error ? error->message : "");

  guint64 registers = read_figure (report->str, " registers");
  fail_unless (registers > 0 && read_figure (report->str, " bytes spill") <= MAX_SPILLED_BYTES &&
          registers * pass->block[0] * pass->block[1] <= MAX_REGISTERS_IN_BLOCK &&
          read_figure (report->str, " bytes smem") + pass->shared_bytes <= MAX_SHARED_BYTES,
      "%s, for sm_%d:\n%.1500s", what, architecture, report->str);
}

/* In a short run, the kernels take turns at the architectures. */
static void
compile_once (const CudapipePass *pass, const CudapipeChain *chain, const char *what)
{
  static GHashTable *seen;
  char *source = cudapipe_pass_source (pass, chain);

  if (!seen)
    seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  if (!g_hash_table_add (seen, source))
    return;
  for (guint i = 0; i < test_length (1, G_N_ELEMENTS (architectures)); i++)
    assert_fits (pass, source,
        architectures[(g_hash_table_size (seen) + i) % G_N_ELEMENTS (architectures)], what);
}

static void
compile_launches (CudapipeRequest request, CudapipeChainSettings settings)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CudapipeChain) chain = cudapipe_chain_new (&settings, NULL, TRUE, NULL, &error);

  assert_ok (chain);
  hide_emulated_nvrtc ();
  /* The driver's cache does not keep the report. */
  g_setenv ("CUDA_CACHE_DISABLE", "1", TRUE);
  if (!cudapipe_compiler_is_available (&target, NULL) ||
      cudapipe_compiler_for_target (&target, NULL)->abilities.version < 12080)
    skip_test ("needs the NVRTC of CUDA 12.8 or later");

  for (int general = 0; general < 2; general++) {
    g_auto (CudapipePlan) plan = { 0 };

    cudapipe_plan_init (&plan, &request, chain, general ? CUDAPIPE_PLAN_GENERAL : 0);
    fail_unless (plan.passes->len > 0);
    g_autofree char *what = cudapipe_plan_describe (&plan, chain);
    for (guint i = 0; i < plan.passes->len; i++)
      compile_once (cudapipe_plan_pass (&plan, i), chain, what);
  }
}

static CudapipeRequest
same_size (const char *from, const char *to)
{
  return make_request (from, to, CUDAPIPE_METHOD_BILINEAR);
}

static void
every_built_in_effect (void)
{
  g_auto (GStrv) names = cudapipe_built_in_names ();

  assert_equals_int (g_strv_length (names), 27);
  for (guint i = 0; names[i]; i++)
    compile_launches (same_size (VIDEO ("NV12", HD), VIDEO ("NV12", HD)),
        (CudapipeChainSettings){ .effects = names[i] });
}

static void
fused_effects (void)
{
  compile_launches (same_size (VIDEO ("NV12", HD), VIDEO ("NV12", HD)),
      (CudapipeChainSettings){ .effects = "balance; gamma; lut3d; sharpen; overlay; gamma" });
}

static void
every_example_kernel (void)
{
  g_autoptr (GDir) listing = g_dir_open (SOURCE_DIR "/examples/kernels", 0, NULL);
  guint count = 0;

  for (const char *name; (name = g_dir_read_name (listing));) {
    g_autofree char *path = g_build_filename (SOURCE_DIR "/examples/kernels", name, NULL);
    if (!g_str_has_suffix (name, ".cu"))
      continue;
    compile_launches (same_size (VIDEO ("NV12", HD), VIDEO ("RGBA", HD)),
        (CudapipeChainSettings){ .kernel = path });
    count++;
  }
  fail_unless (count > 0);
}

static void
each_kind_of_conversion (void)
{
  static const struct {
    const char *from, *to;
    CudapipeMethod method;
  } cases[] = {
    { VIDEO ("RGBA", HD), VIDEO ("NV12", HD) },
    { VIDEO ("v210", HD), VIDEO ("RGB10A2_LE", HD) },
    { VIDEO ("GRAY16_BE", HD), VIDEO ("v210", HD) },
    { VIDEO ("YUY2", HD), VIDEO ("I420", SMALL), CUDAPIPE_METHOD_NEAREST },
    { VIDEO ("NV12", HD), VIDEO ("RGBA", SMALL), CUDAPIPE_METHOD_BILINEAR },
    { VIDEO ("NV12", HD), VIDEO ("NV12", "width=854,height=480"), CUDAPIPE_METHOD_BILINEAR },
    { VIDEO ("RGB", HD), VIDEO ("RGBx", "width=512,height=288"), CUDAPIPE_METHOD_BILINEAR },
    { VIDEO ("RGB", SMALL), VIDEO ("Y41B", HD), CUDAPIPE_METHOD_LANCZOS },
    { VIDEO ("P010_10LE", HD) ",colorimetry=bt2100-pq", VIDEO ("NV12", HD) ",colorimetry=bt709" },
    { "video/x-bayer,format=rggb," HD, VIDEO ("BGRx", HD) },
    { VIDEO ("NV12", HD),
        "other/tensors,format=static,num_tensors=1,types=float16,dimensions=640:640:3:1",
        CUDAPIPE_METHOD_BILINEAR },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    compile_launches (
        make_request (cases[i].from, cases[i].to, cases[i].method), (CudapipeChainSettings){ 0 });
}

static void
kernels_outside_plans (void)
{
  const char *sources[] = { "#include <cudapipe/tensors/unpack.cu>\n",
    "#include <cudapipe/deinterlace/deinterlace.cu>\n", "#include <cudapipe/graphics/paint.cu>\n" };

  hide_emulated_nvrtc ();
  /* The driver's cache does not keep the report. */
  g_setenv ("CUDA_CACHE_DISABLE", "1", TRUE);
  if (!cudapipe_compiler_is_available (&target, NULL) ||
      cudapipe_compiler_for_target (&target, NULL)->abilities.version < 12080)
    skip_test ("needs the NVRTC of CUDA 12.8 or later");
  for (guint i = 0; i < G_N_ELEMENTS (sources); i++) {
    g_autoptr (GError) error = NULL;
    g_autoptr (GBytes) code = cudapipe_compile (sources[i], &target, &error);

    fail_unless (code != NULL, "%.2000s", error ? error->message : "");
  }
}

TEST_MAIN (TEST (kernels_outside_plans), TEST (every_built_in_effect), TEST (fused_effects),
    TEST (every_example_kernel), TEST (each_kind_of_conversion))
