/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layer kernel's arguments and source, which need no GPU. */
#include "render/layers/layer-kernel.h"
#include "render/layers/layer-pass.h"
#include "render/program.h"
#include "support/ledger.h"

static CudapipePicture
picture_of (GstVideoFormat format, int width, int height, const char *colorimetry)
{
  CudapipePicture picture = { cudapipe_format_of_video (format), width, height, .peak = 1000 };

  gst_video_colorimetry_from_string (&picture.colorimetry, colorimetry);
  picture.cosited_x = picture.format.sub_x;
  return picture;
}

/* Small and large are as likely as each other. */
static int
random_length (GRand *random, int most)
{
  int limit = 1 << g_rand_int_range (random, 0, 21);

  return g_rand_int_range (random, 1, MIN (limit, most) + 1);
}

static CudapipePicture
random_picture (GRand *random)
{
  guint n_formats = 0;
  const GstVideoFormat *formats = cudapipe_video_formats (&n_formats);
  GstVideoFormat format = formats[g_rand_int_range (random, 0, n_formats)];
  int width = random_length (random, CUDAPIPE_MAX_DIMENSION);
  CudapipePicture picture =
      picture_of (format, width, random_length (random, CUDAPIPE_MAX_DIMENSION), "bt709");

  picture.cosited_y = picture.format.sub_y && g_rand_boolean (random);
  return picture;
}

static void
every_layer_fits_the_memory_that_is_kept_for_it (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  guint n_cases = test_length (5000, 500000), n_seen = 0;

  for (guint i = 0; i < n_cases; i++) {
    CudapipeLayerCanvas canvas = { random_picture (random), g_rand_boolean (random) };
    CudapipeLayer layer = { random_picture (random) };
    GstVideoRectangle *source = &layer.placement.source, *target = &layer.placement.target;
    CudapipePass stored = cudapipe_canvas_work_out (&canvas, 0);
    CudapipeLayerPass pass;

    layer.method = g_rand_int_range (random, 0, CUDAPIPE_METHOD_AREA + 1);
    layer.interlaced = canvas.interlaced && g_rand_boolean (random);
    layer.placement.direction = layer.interlaced ? 0 : g_rand_int_range (random, 0, 8);
    source->w = i % 2 ? layer.picture.width : random_length (random, layer.picture.width);
    source->h = i % 2 ? layer.picture.height : random_length (random, layer.picture.height);
    target->w = random_length (random, G_MAXINT);
    target->h = random_length (random, G_MAXINT);
    target->x = g_rand_int_range (random, -target->w, canvas.picture.width);
    target->y = g_rand_int_range (random, -target->h, canvas.picture.height) & ~layer.interlaced;
    layer.visible = cudapipe_rectangle_intersect (
        target, &(GstVideoRectangle){ 0, 0, canvas.picture.width, canvas.picture.height });
    if (layer.visible.w == 0)
      continue;

    cudapipe_layer_work_out (&pass, &layer, &canvas, &stored, 1 << 20);
    if (pass.tables_size > cudapipe_layer_tables_size (&layer.picture, &canvas.picture) ||
        pass.shared_bytes > CUDAPIPE_LAYER_SHARED_BYTES)
      ck_abort_msg ("case %u needs %zu bytes of tables and %u shared", i, pass.tables_size,
          pass.shared_bytes);
    n_seen++;
  }
  fail_unless (n_seen > n_cases / 3);
}

static void
compile_for (CudapipePicture out, const CudapipePicture *inputs, guint n_inputs, char *effects)
{
  static const CudapipeTarget target = { 90, 13000 };
  g_autoptr (GError) error = NULL;
  g_autoptr (GArray) pictures = g_array_new (FALSE, FALSE, sizeof (CudapipePicture));
  g_autoptr (CudapipeChain) chain =
      cudapipe_chain_new (&(CudapipeChainSettings){ effects }, NULL, TRUE, NULL, &error);

  assert_ok (chain && cudapipe_layer_kernel_can_fuse (chain));
  hide_emulated_nvrtc ();
  if (!cudapipe_compiler_is_available (&target, NULL))
    skip_test ("needs the CUDA Toolkit's NVRTC");
  g_array_append_vals (pictures, inputs, n_inputs);
  g_autofree char *source = cudapipe_layer_kernel_source (&out, pictures, chain);
  g_autoptr (GBytes) code = cudapipe_compile (source, &target, &error);
  fail_unless (code != NULL, "%.2000s", error ? error->message : "");
}

static void
the_toolkits_nvrtc_compiles_it (void)
{
  const CudapipePicture inputs[] = { picture_of (GST_VIDEO_FORMAT_NV12, 1920, 1080, "bt709"),
    picture_of (GST_VIDEO_FORMAT_RGBA64_LE, 1920, 1080, "bt2100-pq"),
    picture_of (GST_VIDEO_FORMAT_v210, 1920, 1080, "bt709") };
  const CudapipePicture packed = picture_of (GST_VIDEO_FORMAT_UYVY, 1920, 1080, "bt709");

  compile_for (inputs[0], inputs, 1, NULL);
  compile_for (packed, &packed, 1, NULL);
  for (guint i = 0; i < test_length (0, G_N_ELEMENTS (inputs)); i++)
    compile_for (inputs[i], inputs, G_N_ELEMENTS (inputs), "key; transition");
}

TEST_MAIN (
    TEST (every_layer_fits_the_memory_that_is_kept_for_it), TEST (the_toolkits_nvrtc_compiles_it))
