/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A build tool: compiles a kernel with the toolkit's NVRTC, into a file for the library to embed.
 */
#include "render/prebuilt.h"

/* `form` is an architecture, or "ptx". An architecture that this NVRTC lacks gives no code. */
static CudapipeCodeForm
choose_form (const CudapipeNvrtcAbilities *abilities, const char *form)
{
  if (g_str_equal (form, "ptx"))
    return cudapipe_code_form_portable (abilities);
  for (int i = 0; i < abilities->n_architectures; i++) {
    if (abilities->architectures[i] == g_ascii_strtoll (form, NULL, 10))
      return (CudapipeCodeForm){ abilities->architectures[i] };
  }
  return (CudapipeCodeForm){ 0 };
}

static gboolean
embed (const char *input, const char *form_name, const char *output, GError **error)
{
  const CudapipeNvrtc *nvrtc = cudapipe_nvrtc_of_toolkit (BUILD_TOOLKIT, error);
  g_autofree char *source = NULL;

  if (!nvrtc || !g_file_get_contents (input, &source, NULL, error))
    return FALSE;
  CudapipeCodeForm form = choose_form (&nvrtc->abilities, form_name);
  CudapipePrebuiltHeader header = { nvrtc->abilities.version, form.architecture };
  g_autoptr (GBytes) code = form.architecture ? cudapipe_compile_with (nvrtc, form, source, error)
                                              : g_bytes_new (NULL, 0);
  if (!code)
    return FALSE;

  g_autoptr (GString) file = g_string_new_len ((const char *) &header, sizeof header);
  g_string_append_len (file, g_bytes_get_data (code, NULL), g_bytes_get_size (code));
  return g_file_set_contents (output, file->str, file->len, error);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  if (argc != 4) {
    g_printerr ("usage: embed-kernels INPUT.cu ARCHITECTURE|ptx OUTPUT\n");
    return 2;
  }
  /* A build writes nothing outside its own folder. */
  g_setenv ("CUDAPIPE_CACHE_MIB", "0", TRUE);
  g_setenv ("CUDA_CACHE_DISABLE", "1", TRUE);
  if (!embed (argv[1], argv[2], argv[3], &error)) {
    g_printerr ("%s: %s\n", argv[1], error->message);
    return 1;
  }
  return 0;
}
