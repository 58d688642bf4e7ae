/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Has the toolkit's NVRTC compile the launches that cudaprocess would make. It needs no GPU, and
 * finds what the emulator's more tolerant compiler lets through. */
#include "render/pass-source.h"
#include "render/program.h"
#include "support/suite.h"

#define VIDEO(format, size) "video/x-raw,format=" format "," size
#define HD "width=1920,height=1080"
#define SMALL "width=640,height=360"

static const CudapipeTarget target = { 90, 13000 };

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

static void
compile_launches (CudapipeRequest request, CudapipeChainSettings settings)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CudapipeChain) chain = cudapipe_chain_new (&settings, NULL, TRUE, NULL, &error);

  assert_ok (chain);
  hide_emulated_nvrtc ();
  if (!cudapipe_compiler_is_available (&target, NULL))
    skip_test ("needs the CUDA Toolkit's NVRTC");

  for (int general = 0; general < 2; general++) {
    g_auto (CudapipePlan) plan = { 0 };

    cudapipe_plan_init (&plan, &request, chain, general ? CUDAPIPE_PLAN_GENERAL : 0);
    fail_unless (plan.passes->len > 0);
    for (guint i = 0; i < plan.passes->len; i++) {
      g_autofree char *source = cudapipe_pass_source (cudapipe_plan_pass (&plan, i), chain);
      g_autoptr (GBytes) code = cudapipe_compile (source, &target, &error);

      fail_unless (code != NULL, "%.2000s", error ? error->message : "");
    }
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

  assert_equals_int (g_strv_length (names), 25);
  for (guint i = 0; names[i]; i++)
    compile_launches (same_size (VIDEO ("RGBA", HD), VIDEO ("RGBA", HD)),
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
  const char *sources[] = { "#include <cudapipe/deinterlace/deinterlace.cu>\n",
    "#include <cudapipe/graphics/paint.cu>\n" };

  hide_emulated_nvrtc ();
  if (!cudapipe_compiler_is_available (&target, NULL))
    skip_test ("needs the CUDA Toolkit's NVRTC");
  for (guint i = 0; i < G_N_ELEMENTS (sources); i++) {
    g_autoptr (GError) error = NULL;
    g_autoptr (GBytes) code = cudapipe_compile (sources[i], &target, &error);

    fail_unless (code != NULL, "%.2000s", error ? error->message : "");
  }
}

TEST_MAIN (TEST (kernels_outside_plans), TEST (every_built_in_effect), TEST (fused_effects),
    TEST (every_example_kernel), TEST (each_kind_of_conversion))
