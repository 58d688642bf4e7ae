/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Has the toolkit's NVRTC compile the kernels for batches, crops and drawing. It needs no GPU. */
#include "render/pass.h"
#include "render/program.h"
#include "render/rows/crop.h"
#include "support/ledger.h"

static void
compile (const char *source)
{
  const CudapipeTarget target = { 90, 13000 };
  g_autoptr (GError) error = NULL;

  hide_emulated_nvrtc ();
  if (!cudapipe_compiler_is_available (&target, NULL))
    skip_test ("needs the CUDA Toolkit's NVRTC");
  GST_INFO ("Compiling %s", source);
  g_autoptr (GBytes) code = cudapipe_compile (source, &target, &error);
  fail_unless (code != NULL, "%.2000s", error ? error->message : "");
}

static CudapipeRequest
make_request (const char *from, const char *to)
{
  g_autofree char *video = g_strconcat ("video/x-raw,width=1920,height=1080,format=", from, NULL);
  g_autofree char *tensor = g_strconcat ("other/tensors,types=", to, NULL);
  g_autoptr (GstCaps) in_caps = gst_caps_from_string (video);
  g_autoptr (GstCaps) out_caps = gst_caps_from_string (tensor);
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();
  g_autoptr (GError) error = NULL;
  CudapipeSettings settings;
  CudapipeLayout in, out;
  CudapipeRequest request;

  cudapipe_settings_init (&settings);
  assert_ok (cudapipe_layout_from_caps (&in, in_caps, &error));
  assert_ok (cudapipe_layout_from_caps (&out, out_caps, &error));
  assert_ok (cudapipe_request_for_buffer (
      &request, buffer, &in, in_caps, &out, out_caps, &settings, &error));
  return request;
}

static void
batches_and_crops (void)
{
  static const char *const cases[][2] = {
    { "NV12", "float16,dimensions=640:640:3:1" },
    { "P010_10LE,colorimetry=bt2100-pq", "float32,dimensions=3:224:224:1" },
    { "v210", "uint8,dimensions=3:300:300:1" },
    { "BGRA", "uint8,dimensions=1920:1080:3:1" },
  };

  for (guint i = 0; i < test_length (1, G_N_ELEMENTS (cases)); i++) {
    CudapipeRequest request = make_request (cases[i][0], cases[i][1]);

    for (CudapipeCropKind kind = 0; kind <= CUDAPIPE_CROP_THUMBNAILS; kind++) {
      g_autofree char *source = cudapipe_crop_source (&request, kind);
      compile (source);
    }
    for (int general = 0; general < 2; general++) {
      CudapipePass pass;

      cudapipe_row_work_out (&pass, &request, general ? CUDAPIPE_PLAN_GENERAL : 0);
      CudapipeRecipe recipe = cudapipe_pass_compiled_recipe (&pass);
      g_autofree char *batch = cudapipe_row_source ("batch", &recipe, pass.sampler);
      compile (batch);
    }
  }
}

static void
drawing (void)
{
  compile ("#include <cudapipe/rows/annotate.cu>\n");
}

TEST_MAIN (TEST (batches_and_crops), TEST (drawing))
