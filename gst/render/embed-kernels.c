/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A build tool: compiles a .cu file with the toolkit's NVRTC and writes the PTX as a C string. */
#include "compiler/compiler.h"

static char *
as_c_string (const char *text)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  GString *literal = g_string_new (NULL);

  for (guint i = 0; lines[i]; i++) {
    g_autofree char *escaped = g_strescape (lines[i], NULL);
    g_string_append_printf (literal, "\"%s\\n\"\n", escaped);
  }
  return g_string_free (literal, FALSE);
}

static gboolean
embed (const char *input, const char *output, GError **error)
{
  const CudapipeNvrtc *nvrtc = cudapipe_nvrtc_of_toolkit (CUDAPIPE_TOOLKIT, error);
  g_autofree char *source = NULL;

  if (!nvrtc || !g_file_get_contents (input, &source, NULL, error))
    return FALSE;
  g_autoptr (GBytes) ptx =
      cudapipe_compile_with (nvrtc, cudapipe_code_form_portable (&nvrtc->abilities), source, error);
  if (!ptx)
    return FALSE;
  g_autofree char *literal = as_c_string (g_bytes_get_data (ptx, NULL));
  return g_file_set_contents (output, literal, -1, error);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  if (argc != 3) {
    g_printerr ("usage: embed-ptx INPUT.cu OUTPUT.h\n");
    return 2;
  }
  /* A build writes nothing outside its own folder. */
  g_setenv ("CUDAPIPE_CACHE_MIB", "0", TRUE);
  g_setenv ("CUDA_CACHE_DISABLE", "1", TRUE);
  if (!embed (argv[1], argv[2], &error)) {
    g_printerr ("%s: %s\n", argv[1], error->message);
    return 1;
  }
  return 0;
}
