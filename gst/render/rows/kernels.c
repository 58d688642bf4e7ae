/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/rows/kernels.h"

#include "cuda/right-of-way.h"
#include "render/pass-source.h"
#include "render/prebuilt.h"
#include "render/program.h"
#include "render/samplers/sampler.h"

#define ENTRY_POINT "cudapipe_rows"

typedef struct {
  CudapipeModule *module;
  CUfunction function;
} Loaded;

typedef struct {
  CudapipeRowKernels *kernels;
  const char *source;
  const char *folder, *name; /* of a prebuilt kernel, which has no source */
} Build;

static void
free_loaded (gpointer data)
{
  g_autofree Loaded *loaded = data;

  cudapipe_module_release (loaded->module);
}

CudapipeRowKernels *
cudapipe_row_kernels_new (CudapipeContext *context)
{
  CudapipeRowKernels kernels = { g_object_ref (context),
    g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_loaded) };

  return g_memdup2 (&kernels, sizeof kernels);
}

void
cudapipe_row_kernels_free (CudapipeRowKernels *kernels)
{
  g_hash_table_unref (kernels->modules);
  g_object_unref (kernels->context);
  g_free (kernels);
}

char *
cudapipe_row_source (const char *name, const CudapipeRecipe *recipe, const CudapipeSampler *sampler)
{
  GString *text = g_string_new ("#define CUDAPIPE_RECIPE ");

  cudapipe_append_initialiser (text, recipe, sizeof *recipe);
  g_string_append_c (text, '\n');
  if (sampler)
    g_string_append_printf (text,
        "#define CUDAPIPE_SAMPLE sample_%s\n#include <cudapipe/samplers/%s.cuh>\n", sampler->name,
        sampler->name);
  g_string_append_printf (text, "#include <cudapipe/rows/%s.cuh>\n", name);
  return g_string_free (text, FALSE);
}

static GBytes *
build_image (gpointer data, GError **error)
{
  const Build *build = data;
  CudapipeTarget target = cudapipe_target_of_context (build->kernels->context);

  CUDAPIPE_OUT_OF_TRAFFIC;
  build->kernels->n_compiles++;
  return build->source ? cudapipe_compile (build->source, &target, error)
                       : cudapipe_prebuilt_image_in (build->folder, build->name, &target, error);
}

/* With no `build`, it takes only a module that is loaded. */
static CUfunction
find (CudapipeRowKernels *kernels, const char *key, const char *name, Build *build, GError **error)
{
  const Loaded *known = g_hash_table_lookup (kernels->modules, key);

  if (known)
    return known->function;

  Loaded loaded = { build
        ? cudapipe_module_acquire (kernels->context, key, build_image, build, error)
        : cudapipe_module_acquire_loaded (kernels->context, key) };
  if (!loaded.module)
    return NULL;
  if (!cudapipe_module_get_function (loaded.module, name, &loaded.function, error)) {
    cudapipe_module_release (loaded.module);
    return NULL;
  }
  g_hash_table_insert (kernels->modules, g_strdup (key), g_memdup2 (&loaded, sizeof loaded));
  return loaded.function;
}

CUfunction
cudapipe_row_kernels_load (CudapipeRowKernels *kernels, const char *source, GError **error)
{
  return find (kernels, source, ENTRY_POINT, &(Build){ kernels, source }, error);
}

CUfunction
cudapipe_row_kernels_load_weights (CudapipeRowKernels *kernels, GError **error)
{
  Build build = { kernels, NULL, "pass", cudapipe_prebuilt_name (CUDAPIPE_CODE_WEIGHTS) };

  return find (kernels, build.name, "cudapipe_weights", &build, error);
}

CUfunction
cudapipe_row_kernels_load_common (CudapipeRowKernels *kernels, GError **error)
{
  Build build = { kernels, NULL, "rows", "common-rows" };

  return find (kernels, build.name, ENTRY_POINT, &build, error);
}

CUfunction
cudapipe_row_kernels_adopt (CudapipeRowKernels *kernels, const char *source)
{
  return find (kernels, source, ENTRY_POINT, NULL, NULL);
}
