/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/layers/layer-kernel.h"

#include "cuda/right-of-way.h"
#include "render/layers/layer-pass.h"
#include "render/pass-source.h"
#include "render/pass.h"
#include "render/prebuilt.h"
#include "render/program.h"

/* A launch takes 4096 bytes of arguments, and each effect's are padded to 16. */
#define MAX_FUSED_PARAMS_SIZE (4096 - sizeof (CudapipeLayersArg) - 16)

typedef struct {
  CudapipeTarget target;
  const char *source; /* NULL for the kernel that fills the tables of taps */
  guint *n_loaded;
} Build;

/* An effect that writes anything must see each pixel once, which a tile's margin does not allow. */
static gboolean
is_plain_pixel_effect (const CudapipeKernel *kernel)
{
  return kernel->entry == CUDAPIPE_ENTRY_PIXEL && !kernel->by_field && !kernel->has_variables &&
      !cudapipe_kernel_has_field (kernel, CUDAPIPE_FIELD_RESULT) &&
      !cudapipe_kernel_has_field (kernel, CUDAPIPE_FIELD_BUFFER) &&
      !cudapipe_kernel_has_field (kernel, CUDAPIPE_FIELD_PREVIOUS);
}

gboolean
cudapipe_layer_kernel_can_fuse (const CudapipeChain *chain)
{
  gsize size = 0;

  for (guint i = 0; i < chain->n_links; i++) {
    if (!is_plain_pixel_effect (chain->links[i].kernel))
      return FALSE;
    size += GST_ROUND_UP_16 (chain->links[i].kernel->params_size);
  }
  return size <= MAX_FUSED_PARAMS_SIZE;
}

static int
compare_formats (gconstpointer one, gconstpointer other)
{
  return memcmp (one, other, sizeof (CudapipeFormat));
}

/* Sorted, so that the order of the layers makes no new kernel. It is never empty. */
static GArray *
list_formats (const CudapipePicture *canvas, const GArray *pictures)
{
  GArray *formats = g_array_new (FALSE, FALSE, sizeof (CudapipeFormat));

  for (guint i = 0; i < pictures->len; i++) {
    CudapipeFormat format =
        cudapipe_layer_recipe (&g_array_index (pictures, CudapipePicture, i), canvas).in;

    if (!g_array_binary_search (formats, &format, compare_formats, NULL)) {
      g_array_append_val (formats, format);
      g_array_sort (formats, compare_formats);
    }
  }
  if (formats->len == 0) {
    CudapipeFormat least = cudapipe_format_of_video (GST_VIDEO_FORMAT_GRAY8);
    g_array_append_val (formats, least);
  }
  return formats;
}

int
cudapipe_layer_kernel_find_format (const CudapipeLayerKernel *kernel, const CudapipeFormat *format)
{
  guint index = 0;

  if (!g_array_binary_search (kernel->formats, format, compare_formats, &index))
    g_return_val_if_reached (-1);
  return index;
}

/* What kernels/layers/entry.cuh asks for. */
char *
cudapipe_layer_kernel_source (
    const CudapipePicture *canvas, const GArray *pictures, const CudapipeChain *fused)
{
  guint n_links = fused ? fused->n_links : 0;
  CudapipePass stored = cudapipe_canvas_work_out (&(CudapipeLayerCanvas){ *canvas }, n_links);
  CudapipeRecipe recipe = cudapipe_pass_compiled_recipe (&stored);
  g_autoptr (GArray) formats = list_formats (canvas, pictures);
  GString *text = g_string_new (recipe.sees_hdr ? "" : "#define CUDAPIPE_ONLY_SDR\n");
  gboolean converts_light = FALSE;

  for (guint i = 0; i < pictures->len; i++) {
    CudapipeRecipe read =
        cudapipe_layer_recipe (&g_array_index (pictures, CudapipePicture, i), canvas);

    converts_light |= read.light != CUDAPIPE_LIGHT_UNCHANGED;
    recipe.may_weight |= read.may_weight;
  }

  g_string_append (text, "#include <cudapipe/kernel.cuh>\n");
  for (guint i = 0; i < n_links; i++) {
    g_autofree char *scope = g_strdup_printf ("effect%u", i);
    cudapipe_kernel_append_source (fused->links[i].kernel, scope, text);
  }
  g_string_append (text, "#line 1 \"cudapipe\"\n#define CUDAPIPE_RECIPE ");
  cudapipe_append_initialiser (text, &recipe, sizeof recipe);
  g_string_append (text, "\n#define CUDAPIPE_LAYER_FORMATS ");
  for (guint i = 0; i < formats->len; i++) {
    cudapipe_append_initialiser (
        text, &g_array_index (formats, CudapipeFormat, i), sizeof (CudapipeFormat));
    g_string_append_c (text, ',');
  }
  g_string_append_printf (
      text, "\n#define CUDAPIPE_LAYER_LIGHT %d\n#define CUDAPIPE_EFFECTS(X)", converts_light);
  for (guint i = 0; i < n_links; i++)
    g_string_append_printf (text, " X (effect%u)", i);
  g_string_append (text, "\n#include <cudapipe/layers/entry.cuh>\n");
  return g_string_free (text, FALSE);
}

static GBytes *
build_image (gpointer data, GError **error)
{
  const Build *build = data;

  ++*build->n_loaded;
  return build->source ? cudapipe_compile (build->source, &build->target, error)
                       : cudapipe_prebuilt_image (CUDAPIPE_CODE_WEIGHTS, &build->target, error);
}

gboolean
cudapipe_layer_kernel_load (CudapipeLayerKernel *kernel, CudapipeContext *context,
    const CudapipePicture *canvas, const GArray *pictures, const CudapipeChain *fused,
    guint *n_loaded, GError **error)
{
  g_autofree char *source = cudapipe_layer_kernel_source (canvas, pictures, fused);
  g_autofree char *key = g_compute_checksum_for_string (G_CHECKSUM_SHA256, source, -1);
  CudapipeTarget target = cudapipe_target_of_context (context);

  CUDAPIPE_OUT_OF_TRAFFIC;
  kernel->formats = list_formats (canvas, pictures);
  if (fused)
    kernel->suspect =
        cudapipe_pass_name_suspects (&(CudapipePass){ .n_links = fused->n_links }, fused);
  kernel->module = cudapipe_module_acquire (
      context, key, build_image, &(Build){ target, source, n_loaded }, error);
  if (!kernel->module ||
      !cudapipe_module_get_function (kernel->module, "cudapipe_layers", &kernel->function, error))
    return FALSE;
  kernel->weights_module =
      cudapipe_module_acquire (context, cudapipe_prebuilt_name (CUDAPIPE_CODE_WEIGHTS), build_image,
          &(Build){ target, NULL, n_loaded }, error);
  return kernel->weights_module &&
      cudapipe_module_get_function (
          kernel->weights_module, "cudapipe_weights", &kernel->weights_function, error);
}

void
cudapipe_layer_kernel_clear (CudapipeLayerKernel *kernel)
{
  g_clear_pointer (&kernel->module, cudapipe_module_release);
  g_clear_pointer (&kernel->weights_module, cudapipe_module_release);
  g_clear_pointer (&kernel->formats, g_array_unref);
}
