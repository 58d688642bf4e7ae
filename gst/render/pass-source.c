/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/pass-source.h"

#include "render/samplers/sampler.h"

void
cudapipe_append_initialiser (GString *text, gconstpointer integers, gsize size)
{
  g_string_append_c (text, '{');
  for (gsize i = 0; i < size / sizeof (int); i++)
    g_string_append_printf (text, "%d,", ((const int *) integers)[i]);
  g_string_append_c (text, '}');
}

/* One kernel serves all of an effect's buffers, and is told which by the number of its member. */
static void
list_buffers (const CudapipeKernel *kernel, GString *text)
{
  g_string_append (text, "\n#define CUDAPIPE_BUFFERS(X)");
  for (guint i = 0; i < kernel->n_fields; i++) {
    if (kernel->fields[i].buffer.has_function)
      g_string_append_printf (text, " X (%u, %s)", i, kernel->fields[i].name);
  }
}

/* A built-in kernel is told its format, so that it need not compile the code for the others. */
static char *
frame_source (const CudapipePass *pass, const CudapipeKernel *kernel)
{
  g_autofree char *source = cudapipe_kernel_standalone_source (kernel);

  if (!pass->is_for_one_format)
    return g_steal_pointer (&source);

  GString *text = g_string_new ("#define CUDAPIPE_BUILT_IN_LAYOUT ");
  cudapipe_append_initialiser (text, &pass->argument.recipe.in, sizeof (CudapipeFormat));
  g_string_append_printf (
      text, "\n#define CUDAPIPE_BUILT_IN_FORMAT %d\n%s", pass->format_index, source);
  return g_string_free (text, FALSE);
}

/* What kernels/pass/entry.cuh asks for. */
char *
cudapipe_pass_source (const CudapipePass *pass, const CudapipeChain *chain)
{
  if (pass->code == CUDAPIPE_CODE_FRAME)
    return frame_source (pass, chain->links[pass->first_link].kernel);

  CudapipeRecipe recipe = cudapipe_pass_compiled_recipe (pass);
  gboolean has_filter = pass->kept || pass->sampler == &cudapipe_filter_sampler ||
      pass->sampler == &cudapipe_window_sampler;
  GString *text = g_string_new (NULL);

  if (has_filter && recipe.in.packing != CUDAPIPE_PACKING_FLOAT)
    g_string_append (text, "#define CUDAPIPE_NATIVE_IMAGE\n");
  if (!recipe.sees_hdr)
    g_string_append (text, "#define CUDAPIPE_ONLY_SDR\n");
  g_string_append (text, "#include <cudapipe/kernel.cuh>\n");
  for (guint i = 0; i < pass->n_links; i++) {
    g_autofree char *scope = g_strdup_printf ("effect%u", i);
    cudapipe_kernel_append_source (chain->links[pass->first_link + i].kernel, scope, text);
  }

  g_string_append (text, "#line 1 \"cudapipe\"\n#define CUDAPIPE_RECIPE ");
  cudapipe_append_initialiser (text, &recipe, sizeof recipe);
  g_string_append (text, "\n#define CUDAPIPE_EFFECTS(X)");
  for (guint i = has_filter; i < pass->n_links; i++)
    g_string_append_printf (text, " X (effect%u)", i);
  if (has_filter)
    g_string_append (text, "\n#define CUDAPIPE_FILTER effect0");
  if (pass->buffer)
    list_buffers (chain->links[pass->first_link].kernel, text);
  g_string_append_printf (text,
      "\n#define CUDAPIPE_SAMPLE sample_%s\n#include <cudapipe/samplers/%s.cuh>\n"
      "#include <cudapipe/pass/entry.cuh>\n",
      pass->sampler->name, pass->sampler->name);
  return g_string_free (text, FALSE);
}
