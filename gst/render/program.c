/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/program.h"

#define GENERIC_KEY "generic"

typedef struct {
  CudapipeTarget target;
  const char *text;
} Source;

CudapipeTarget
cudapipe_target_of_context (const CudapipeContext *context)
{
  return (CudapipeTarget){ context->device.architecture, cudapipe_driver.version };
}

static GBytes *
compile_source (gconstpointer data, GError **error)
{
  const Source *source = data;
  return cudapipe_compile (source->text, &source->target, error);
}

static GBytes *
use_binary (gconstpointer binary, GError **error)
{
  return g_bytes_ref ((GBytes *) binary);
}

/* Where there is a compiler, the generic kernel is only used on request, and is built like any
 * other. */
static GBytes *
find_generic_kernel (gconstpointer data, GError **error)
{
  const CudapipeTarget *target = data;
  GBytes *built_in =
      cudapipe_compiler_is_available (target, NULL) ? NULL : cudapipe_generic_kernels ();

  return built_in ? built_in
                  : cudapipe_compile ("#include <cudapipe/pass/generic.cu>\n", target, error);
}

/* What kernels/pass/specialised.cuh asks for. */
static char *
write_pass_source (const CudapipeStep *step, const CudapipeChain *chain)
{
  const CudapipeLink *links = step->n_links ? chain->links + step->first_link : NULL;
  gboolean has_filter = step->recipe.source == CUDAPIPE_SOURCE_FILTER;
  const gint32 *numbers = (const gint32 *) &step->recipe;
  GString *text = g_string_new (NULL);

  if (has_filter && step->recipe.in.packing != CUDAPIPE_PACKING_FLOAT)
    g_string_append (text, "#define CUDAPIPE_NATIVE_IMAGE\n");
  g_string_append (text, "#include <cudapipe/kernel.cuh>\n");
  for (guint i = 0; i < step->n_links; i++)
    g_string_append_printf (text, "%s\nnamespace effect%u {\n%s\n}\n", links[i].kernel->includes, i,
        links[i].kernel->code);

  g_string_append (text, "#line 1 \"cudapipe\"\n#define CUDAPIPE_RECIPE {");
  for (gsize i = 0; i < sizeof step->recipe / sizeof *numbers; i++)
    g_string_append_printf (text, "%d,", numbers[i]);
  g_string_append_printf (
      text, "}\n#define CUDAPIPE_SOURCE %d\n#define CUDAPIPE_EFFECTS(X)", step->recipe.source);
  for (guint i = has_filter; i < step->n_links; i++)
    g_string_append_printf (text, " X (effect%u)", i);
  if (has_filter)
    g_string_append (text, "\n#define CUDAPIPE_FILTER effect0");
  g_string_append (text, "\n#include <cudapipe/pass/specialised.cuh>\n");
  return g_string_free (text, FALSE);
}

char *
cudapipe_step_source (const CudapipeStep *step, const CudapipeChain *chain)
{
  if (step->is_frame_kernel)
    return cudapipe_kernel_standalone_source (chain->links[step->first_link].kernel);
  return write_pass_source (step, chain);
}

static CudapipeModule *
acquire_module (const CudapipeProgram *program, const CudapipeStep *step, GError **error)
{
  const CudapipeKernel *kernel =
      step->is_frame_kernel ? program->chain->links[step->first_link].kernel : NULL;
  CudapipeTarget target = cudapipe_target_of_context (program->context);

  if (step->generic)
    return cudapipe_module_acquire (
        program->context, GENERIC_KEY, find_generic_kernel, &target, error);
  if (kernel && kernel->binary) {
    g_autofree char *key = g_compute_checksum_for_bytes (G_CHECKSUM_SHA256, kernel->binary);
    return cudapipe_module_acquire (program->context, key, use_binary, kernel->binary, error);
  }

  g_autofree char *text = cudapipe_step_source (step, program->chain);
  g_autofree char *key = g_compute_checksum_for_string (G_CHECKSUM_SHA256, text, -1);
  return cudapipe_module_acquire (
      program->context, key, compile_source, &(Source){ target, text }, error);
}

static const char *
name_suspects (const CudapipeStep *step, const CudapipeChain *chain)
{
  g_autoptr (GString) names = g_string_new (NULL);

  for (guint i = step->first_link; i < step->first_link + step->n_links; i++) {
    const CudapipeLink *link = &chain->links[i];
    if (!link->kernel->built_in)
      g_string_append_printf (names, "%s\"%s\" (%s)", names->len ? " or " : "",
          GST_OBJECT_NAME (link->effect), link->kernel->origin);
  }
  return names->len ? g_intern_string (names->str) : NULL;
}

/* A frame kernel's static shared memory counts against the default limit too. */
static gboolean
allow_shared_memory (
    CudapipeProgram *program, guint index, const CudapipeStep *step, GError **error)
{
  if (!step->is_frame_kernel || step->shared_bytes == 0)
    return TRUE;
  CUDAPIPE_GUARD_OR_RETURN (program->context, error, FALSE);
  return CUDAPIPE_CALL (error, cuFuncSetAttribute, program->functions[index],
      CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, step->shared_bytes);
}

static gboolean
load_step (CudapipeProgram *program, guint index, GError **error)
{
  const CudapipeStep *step = &g_array_index (program->plan.steps, CudapipeStep, index);
  const char *name = step->is_frame_kernel ? "frame"
      : step->generic                      ? "cudapipe_generic"
                                           : "cudapipe_pass";
  g_autoptr (GError) cause = NULL;

  program->suspects[index] = name_suspects (step, program->chain);
  program->modules[index] = acquire_module (program, step, &cause);
  if (program->modules[index] &&
      cudapipe_module_get_function (
          program->modules[index], name, &program->functions[index], &cause) &&
      allow_shared_memory (program, index, step, &cause))
    return TRUE;
  if (program->suspects[index] && g_error_matches (cause, CUDAPIPE_ERROR, CUDAPIPE_ERROR_DRIVER))
    g_prefix_error (&cause, "Cannot load %s: ", program->suspects[index]);
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

CudapipeProgram *
cudapipe_program_new (
    CudapipeContext *context, const CudapipeRequest *request, CudapipeChain *chain, GError **error)
{
  g_autoptr (CudapipeProgram) program = g_new0 (CudapipeProgram, 1);

  program->context = g_object_ref (context);
  program->request = *request;
  program->chain = cudapipe_chain_ref (chain);
  cudapipe_plan_init (&program->plan, request, chain);

  guint n_steps = program->plan.steps->len;
  program->modules = g_new0 (CudapipeModule *, n_steps);
  program->functions = g_new0 (CUfunction, n_steps);
  program->suspects = g_new0 (const char *, n_steps);
  for (guint i = 0; i < n_steps; i++) {
    if (!load_step (program, i, error))
      return NULL;
  }
  return g_steal_pointer (&program);
}

void
cudapipe_program_free (CudapipeProgram *program)
{
  for (guint i = 0; i < program->plan.steps->len; i++)
    g_clear_pointer (&program->modules[i], cudapipe_module_release);
  g_free (program->modules);
  g_free (program->functions);
  g_free (program->suspects);
  cudapipe_plan_clear (&program->plan);
  cudapipe_chain_unref (program->chain);
  g_object_unref (program->context);
  g_free (program);
}

gboolean
cudapipe_check_chain (CudapipeContext *context, const CudapipeChain *chain, GError **error)
{
  CudapipeTarget target = cudapipe_target_of_context (context);

  for (guint i = 0; i < chain->n_links; i++) {
    const CudapipeKernel *kernel = chain->links[i].kernel;
    if (kernel->binary)
      continue;
    if (!cudapipe_compiler_is_available (&target, error))
      return FALSE;
    if (kernel->built_in)
      continue;
    g_autofree char *text = cudapipe_kernel_standalone_source (kernel);
    g_autoptr (GBytes) image = cudapipe_compile (text, &target, error);
    if (!image)
      return FALSE;
  }
  return TRUE;
}
